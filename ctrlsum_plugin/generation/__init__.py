"""The second paper: a category, a headline and a summary from one encoder.

Shapes in docstrings: B documents, S source tokens, T target tokens, K beams, V vocabulary,
H hidden size.
"""
