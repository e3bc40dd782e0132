"""Training the equivalence network."""
