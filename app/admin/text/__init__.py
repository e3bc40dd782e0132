"""Training a language model or word vectors, on text or a catalogue's names."""
