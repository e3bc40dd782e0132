"""The multi-task tagger: parts of speech, chunks, entities and semantic roles."""
