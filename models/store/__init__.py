"""Where trained models are kept: versions in the database, and bundle files."""
