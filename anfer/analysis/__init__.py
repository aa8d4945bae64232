"""Abstract interpretation of graphs, which also writes their typed form."""
