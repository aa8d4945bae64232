"""Libraries that are known by their descriptions, and are never imported."""
