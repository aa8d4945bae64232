"""Python's own operations, containers and standard library."""
