"""Rewrite rules: their patterns, the matcher, and the driver that applies them."""
