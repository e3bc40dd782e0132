"""Training the multi-task tagger."""
