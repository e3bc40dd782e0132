"""Language models and word vectors, served with numpy alone."""
