"""Coverage-guided fuzzing of the name reader and the file readers, with atheris."""
