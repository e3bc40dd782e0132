"""Training an autoencoder, on trees, text or paraphrases."""
