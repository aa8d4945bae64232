"""Python's and NumPy's primitives. Each is also callable on real values."""
