"""Folders and files that are written safely and carry a version. It knows neither method."""
