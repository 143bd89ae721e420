"""A BART or a T5 on ONNX Runtime. Its conversion needs no torch either.

Shapes: B documents, N input tokens of a step, K the most of them in one document, S source
tokens, C slots of the key-value cache, V vocabulary, D hidden size, H heads, d head size.
"""
