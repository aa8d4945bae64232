"""What the gradient transform must know of Python. It is imported when a gradient is first expanded."""
