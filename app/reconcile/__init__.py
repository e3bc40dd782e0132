"""The Reconciliation API 0.2, by which OpenRefine matches a column against a catalogue."""
