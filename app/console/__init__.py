"""The web pages at `/`. They are plain files, and know only the public API."""
