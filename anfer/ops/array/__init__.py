"""The core array operations: what every dialect decomposes into, and all that a back end has to implement.

They know no library. An array is an immutable value, nothing is promoted, axes are constants counted from 0, and a
Python number counts as an array of rank 0. docs/lowering.md lists them.
"""

import functools
import importlib

from anfer.ir.primitive import BY_KEY, Primitive

_FAMILIES = ("boundary", "contractions", "elementwise", "indexing", "layout", "reductions", "sequences")


@functools.cache
def operations() -> frozenset[Primitive]:
    """All of them. They are declared on first use, since a plain analysis needs only `shapes`."""
    for family in _FAMILIES:
        importlib.import_module(f"{__name__}.{family}")
    return frozenset(op for key, op in BY_KEY.items() if key.startswith("array."))


def __getattr__(name: str):  # type: ignore[no-untyped-def]  # in an import cycle mypy cannot use the result's type
    """`array.add` and the others."""
    is_module = name.startswith("_") or name in (*_FAMILIES, "declaring", "shapes", "tracing")
    if is_module or not (operations() and f"array.{name}" in BY_KEY):
        raise AttributeError(f"there is no core array operation {name!r}")
    return globals().setdefault(name, BY_KEY[f"array.{name}"])
