"""Each selector's network once more, in numpy, so that summarizing need not import torch."""
