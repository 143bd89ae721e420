"""What trains a checker: its prepared folder, and its network in torch."""
