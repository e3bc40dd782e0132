"""A catalogue's clusters: `deduping` makes them afresh, and `following` keeps them up."""
