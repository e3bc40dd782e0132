"""Training data, which arrives by upload and is kept as it came."""
