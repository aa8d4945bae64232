"""Finding what a gradient cannot pass through."""
