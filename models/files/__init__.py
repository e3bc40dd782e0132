"""Users' tables and feeds, read one row at a time for training and catalogues alike."""
