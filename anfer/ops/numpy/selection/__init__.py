"""Reading and writing elements by position."""
