"""Training a translation, on dictionaries."""
