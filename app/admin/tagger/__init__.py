"""Training a tagger, on CoNLL files."""
