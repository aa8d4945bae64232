"""NumPy's operations, by family. Importing the package declares them all."""

from anfer.ops.numpy import einsum, products  # noqa: F401
from anfer.ops.numpy import attributes, creation, indexing, joining, reshaping, splitting, transposing  # noqa: F401
from anfer.ops.numpy import operators, slopes, ufunc_gradients, ufuncs  # noqa: F401
from anfer.ops.numpy import diagonals, files, padding, positions, ranges, repeating, storing, taking, tricks  # noqa: F401
