"""PyTorch, and the parts of torchvision that feed it."""

PARTS = {"torch": "library", "torchvision": "library vision.transforms vision.datasets"}
