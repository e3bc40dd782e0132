"""Kills, restarts and full disks under load, each followed by an audit of what was promised."""
