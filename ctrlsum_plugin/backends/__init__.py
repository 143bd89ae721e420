"""What runs a network on the hardware at hand."""
