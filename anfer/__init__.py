"""Types, shapes, rewrites and gradients for plain Python and NumPy."""
