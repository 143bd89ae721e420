"""A BART or a T5 on ONNX Runtime. Not even its conversion imports torch.

Shapes: B documents, K beams, S source tokens, C slots of a decoder's history, V vocabulary,
D hidden size, H heads, d head size.
"""
