"""NumPy's operations, and Python's on numbers, in terms of simpler ones. Only `lower` loads and uses these.

`anfer.ops.array.tracing` says how one is written. The tests hold each against the real function.
"""

from anfer.ops.decompositions import (  # noqa: F401
    algebra,
    assembling,
    cotangents,
    creation,
    diagonals,
    elementwise,
    fourier,
    indexing,
    layout,
    numbers,
    products,
    reductions,
    statistics,
    storing,
)
