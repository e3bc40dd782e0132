"""Retraining: uploaded datasets, training jobs, and the gate that a new version must pass.

Start at `training_job`. Each family of models has a folder, in which `data` chooses what it learns
from, `gate` judges the new version, and `trainer`, which only a worker imports, trains it.
"""
