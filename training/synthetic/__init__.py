"""Pairs made from real names by edits that keep their meaning, or change it."""
