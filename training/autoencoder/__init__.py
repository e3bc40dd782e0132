"""Training the recursive autoencoder, its paraphrase score, and the plain one-layer case."""
