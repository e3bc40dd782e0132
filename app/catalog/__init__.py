"""Live catalogues: products and clusters in the database, and the index derived from them."""
