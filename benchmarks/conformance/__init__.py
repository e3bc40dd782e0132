"""Schemathesis over the whole OpenAPI document, against a real server."""
