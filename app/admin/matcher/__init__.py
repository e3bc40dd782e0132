"""Retraining a matcher, on uploaded labels and feedback."""
