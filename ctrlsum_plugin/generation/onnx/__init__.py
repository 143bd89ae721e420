"""A `multitask_pretrained` model on the light runtime: int8 and numpy, and no torch."""
