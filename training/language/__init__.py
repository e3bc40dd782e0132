"""Training language models and word vectors on a streamed corpus."""
