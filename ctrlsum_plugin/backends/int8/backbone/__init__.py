"""A BART or a T5 on ONNX Runtime. Not even its conversion imports torch.

Shapes: B documents, N tokens that a step reads, K the most of them in one document, S source
tokens, C slots of a decoder's history, V vocabulary, D hidden size, H heads, d head size.
"""
