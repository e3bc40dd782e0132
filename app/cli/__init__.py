"""The `samesku` command. Commands import what they need when they run, so that it starts fast."""
