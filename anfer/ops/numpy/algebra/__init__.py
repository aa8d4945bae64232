"""Linear algebra and polynomials."""
