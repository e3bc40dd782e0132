"""Rebuilding the shipped models from a folder of public data."""
