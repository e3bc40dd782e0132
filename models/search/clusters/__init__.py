"""Listings that are one item: average linkage, with conflicts binding whole clusters."""
