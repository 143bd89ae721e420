"""The data types and errors that every layer uses. This package imports no other of ours."""
