"""Multi-task generation (Nishino et al., 2019): a category, a headline and a summary at once.

Shapes in docstrings: B documents, S source tokens, T target tokens, K beams, V vocabulary,
H hidden size.
"""
