"""From Python's syntax trees to untyped graphs."""
