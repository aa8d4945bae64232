"""NumPy's operations, by family. Importing the package declares all but those in `LAZY`."""

from anfer.ops.numpy import attributes, creation, files, housekeeping, ranges, tricks  # noqa: F401
from anfer.ops.numpy.aggregates import (  # noqa: F401
    calculus,
    covariance,
    histograms,
    reductions,
    scans,
    sets,
    sorting,
    statistics,
    ufunc_methods,
)
from anfer.ops.numpy.algebra import einsum, factorizations, linalg, norms, polynomials, products  # noqa: F401
from anfer.ops.numpy.basic import indexing, ufuncs  # noqa: F401
from anfer.ops.numpy.gradients import gradient_ops  # noqa: F401
from anfer.ops.numpy.pointwise import (  # noqa: F401
    complex_parts,
    dtypes,
    elementwise,
    encodings,
    operators,
    predicates,
    ufunc_gradients,
)
from anfer.ops.numpy.selection import positions, storing, taking  # noqa: F401
from anfer.ops.numpy.shapes import diagonals, joining, layout, padding, repeating, reshaping, splitting, transposing  # noqa: F401

# isort: split
from anfer.ops.numpy import synonyms  # noqa: F401 (it ties the others together)

# NumPy loads these on first use, and so do we.
LAZY = {f"numpy.{name}": f"{__name__}.{name}" for name in ("fft", "random", "testing")}
