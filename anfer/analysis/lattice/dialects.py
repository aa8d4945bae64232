"""What an array is made of, and whose it is, in terms that need no library."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from attrs import Factory, define, frozen

from anfer.ir.errors import refusal
from anfer.ir.primitive import Primitive
from anfer.ir.spelling import Attribute, Method, Spelling


@frozen(repr=False, cache_hash=True)
class DType:
    """The type of an array's elements. `kind` is one of "biufc": boolean, signed, unsigned, float or complex."""

    name: str
    kind: str
    bits: int

    def __repr__(self) -> str:
        return self.name


_WIDTHS = {"b": (8,), "i": (8, 16, 32, 64), "u": (8, 16, 32, 64), "f": (16, 32, 64), "c": (64, 128)}
DTYPES = {f"{kind}{bits}": DType(f"{kind}{bits}", kind, bits) for kind, widths in _WIDTHS.items() for bits in widths}
DTYPES["bf16"] = DType("bf16", "f", 16)


@define(eq=False, repr=False)
class Dialect:
    """A library of arrays. `anfer.ops.dialects` declares one, and its operations.

    Its `name` is the prefix of its arrays in the notation. They keep their dtype and shape for life.
    """

    name: str
    array_class: type | None = None
    type_of: Callable[[Any], tuple[DType | None, tuple[int, ...]]] | None = None  # of a real array
    from_numpy: Callable[[Any, str], Any] | None = None  # makes a real array from its elements and its dtype's name
    ops: dict[Primitive | Spelling, Primitive] = Factory(dict)  # by the operator, or by the method or the attribute

    def member(self, name: str) -> Primitive | None:
        return self.ops.get(Method(name)) or self.ops.get(Attribute(name))

    def __reduce__(self) -> tuple[Any, ...]:
        return _declared, (self.name,)  # types compare it by identity

    def __repr__(self) -> str:
        return f"<dialect {self.name}>"


NUMPY = Dialect("numpy")  # the default. Its arrays have scalars and known values, and so a class of their own
CORE = Dialect("core")  # immutable arrays, as `anfer.ops.array` makes them
BY_NAME = {CORE.name: CORE}
BY_CLASS: dict[type, Dialect] = {}


def _declared(name: str) -> Dialect:
    if name not in BY_NAME:
        raise refusal("usage", f"no dialect named {name} has been declared")
    return BY_NAME[name]
