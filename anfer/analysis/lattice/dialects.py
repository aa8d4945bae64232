"""What an array is made of, and whose it is, in terms that need no library."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from attrs import Factory, define, frozen

from anfer import hooks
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

    # For a library that is only described, and never run.
    members: dict[str, Any] = Factory(dict)  # the rules of the class by name, special methods and "__new__" too
    shape_members: dict[str, Any] = Factory(dict)  # what a shape has, beyond the methods of a tuple
    adjustable: Collection[DType] = ()  # the dtypes of results that a setting of the library can change

    def member(self, name: str) -> Primitive | None:
        return self.members.get(name) or self.ops.get(Method(name)) or self.ops.get(Attribute(name))

    def __reduce__(self) -> tuple[Any, ...]:
        return _declared, (self.name,)  # types compare it by identity

    def __repr__(self) -> str:
        return f"<dialect {self.name}>"


NUMPY = Dialect("numpy")  # the default. Its arrays have scalars and known values, and so a class of their own
CORE = Dialect("core")  # immutable arrays, as `anfer.ops.array` makes them
BY_NAME = {CORE.name: CORE}
BY_CLASS: dict[type, Dialect] = {}


def named(name: str) -> Dialect | None:
    """One that comes with anfer is declared when it is first asked for."""
    if name not in BY_NAME:
        hooks.array_library(name)
    return BY_NAME.get(name)


def _declared(name: str) -> Dialect:
    if (dialect := named(name)) is None:
        raise refusal("usage", f"no dialect named {name} has been declared")
    return dialect
