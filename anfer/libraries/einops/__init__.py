"""einops, for the arrays of NumPy and of PyTorch."""

PARTS = {"einops": "operations", "einops.layers.torch": "layers"}
