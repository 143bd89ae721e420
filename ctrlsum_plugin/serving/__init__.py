"""The web server: its routes and page, what it refuses, and the processes that hold the models."""
