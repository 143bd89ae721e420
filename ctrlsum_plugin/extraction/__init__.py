"""The first paper: picking sentences under a control code.

Shapes in docstrings: B documents, N sentences, D input size, H hidden size.
"""
