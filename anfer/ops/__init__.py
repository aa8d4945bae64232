"""Python's and NumPy's primitives. Each is also callable on real values."""

from anfer.ir.core import J, depend, make_tuple, partial, switch, tuple_getitem, tuple_setitem
from anfer.ir.primitive import BY_KEY, Primitive
from anfer.ops import numpy, python  # noqa: F401

# isort: split
from anfer.ops import derivatives  # noqa: F401

# isort: split
from anfer.ops import language  # noqa: F401

__all__ = ["J", "depend", "make_tuple", "partial", "switch", "tuple_getitem", "tuple_setitem"]


def __getattr__(name: str) -> Primitive:
    """The array primitives, under NumPy's names."""
    for key in (f"numpy.{name}", f"numpy.linalg.{name}", f"ndarray.{name}"):
        if key in BY_KEY:
            return BY_KEY[key]
    raise AttributeError(f"anfer.ops has no primitive {name!r}")
