"""What a path knows of mutable state, and which of it unknown code can reach."""
