"""Back-pressure: which requests work now, which wait, and which are refused."""
