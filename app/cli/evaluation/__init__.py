"""The work of `samesku evaluate`, with a module for each kind of test."""
