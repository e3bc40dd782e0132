"""Retraining: uploaded datasets, training jobs, and the gate that a new version must pass."""
