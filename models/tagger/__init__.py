"""The multi-task tagger: parts of speech, chunks, entities and semantic roles.

The same network reads product titles. Start at `extraction` for that.
"""
