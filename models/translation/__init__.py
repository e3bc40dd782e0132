"""Translating words by a linear map between two tables that were trained apart."""
