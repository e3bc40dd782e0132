"""Finding, linking and clustering products. Nothing here needs a database or a server."""
