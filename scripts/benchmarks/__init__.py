"""The cases of benchmark.py. `programs/` holds what runs in a process of its own."""
