"""The work of `samesku train`, with a module for each family of models."""
