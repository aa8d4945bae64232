"""NumPy's operations, by family. Importing the package declares them all."""
