"""NumPy's operations, by family. Importing the package declares them all."""

from anfer.ops.numpy import einsum, products  # noqa: F401
from anfer.ops.numpy import attributes, creation, indexing, joining, reshaping, splitting, transposing  # noqa: F401
from anfer.ops.numpy import operators, slopes, ufunc_gradients, ufuncs  # noqa: F401
from anfer.ops.numpy import diagonals, files, padding, positions, ranges, repeating, storing, taking, tricks  # noqa: F401
from anfer.ops.numpy import calculus, decompositions, linalg, norms, reductions, scans, statistics, ufunc_methods  # noqa: F401
from anfer.ops.numpy import covariance, encodings, histograms, housekeeping, polynomials, sets, sorting  # noqa: F401

LAZY = {"numpy.random": "anfer.ops.numpy.random", "numpy.fft": "anfer.ops.numpy.fft", "numpy.testing": "anfer.ops.numpy.testing"}
from anfer.ops.numpy import complex_parts, dtypes, elementwise, predicates  # noqa: F401
