"""Shop exports in which a variant's row leans on the row of its parent product."""
