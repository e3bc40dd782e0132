"""The default matcher: word vectors, token alignment and named evidence under one network."""
