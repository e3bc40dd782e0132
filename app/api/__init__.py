"""The HTTP service: a thin router and its schemas for each resource."""
