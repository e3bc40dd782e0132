"""The service and the `samesku` command."""
