"""Writing the reverse pass."""
