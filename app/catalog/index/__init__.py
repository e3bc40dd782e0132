"""The search index that each host derives from a catalogue. Start at `indexes`."""
