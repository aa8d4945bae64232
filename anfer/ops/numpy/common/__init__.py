"""What the families of NumPy's operations share."""
