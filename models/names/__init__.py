"""Reading a product name into tokens that carry a meaning, a role and perhaps a quantity."""
