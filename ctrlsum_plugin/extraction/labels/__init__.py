"""What a selector is taught to pick."""
