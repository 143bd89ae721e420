"""The second paper's design on a pretrained encoder and decoder, such as BART or T5."""
