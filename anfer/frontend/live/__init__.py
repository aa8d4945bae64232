"""The objects of a running program, as the analysis sees them."""
