"""Abstract values, and the engine that evaluates graphs over them."""
