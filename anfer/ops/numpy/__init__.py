"""NumPy's operations, by family. Importing the package declares them all."""

from anfer.ops.numpy import einsum, products  # noqa: F401
