"""torchvision: its common transforms and data sets. Its models are unknown."""
