"""The kinds of abstract value for data. They are immutable and interned, so equality is identity."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar, dataclass_transform

import numpy as np
from attrs import define

from anfer.analysis.lattice.dialects import CORE, DTYPES, NUMPY, Dialect, DType
from anfer.analysis.lattice.interning import Interned, InternedByBits
from anfer.analysis.lattice.sizes import UNKNOWN, Expression, Size
from anfer.ir import core

V = TypeVar("V", bound="Value")
_SERIALS = itertools.count()


class Value(metaclass=Interned):
    """A set of run-time values. Give constructors their fields by position."""

    __slots__ = ("__weakref__", "depth", "holds_contents", "holds_references", "identity", "refs", "serial", "weight")
    refs: tuple[Ref, ...]  # the objects in the store that it mentions, in order
    holds_references: bool  # it holds an object or a function whose effects we must not lose sight of
    holds_contents: bool  # it holds a mutable object by its contents, and not by a `Ref`
    weight: int  # the values in it, counted as a tree
    depth: int
    serial: int  # orders the members of a union
    identity: tuple[Any, ...]  # its key in the table

    @property
    def parts(self) -> tuple[Value, ...]:
        """The values directly inside this one."""
        return ()

    @property
    def mutable(self) -> bool:
        """Whether this describes the contents of an object that belongs in the store."""
        return False

    def rebuild(self, parts: Sequence[Value]) -> Value:
        return self

    def map(self, change: Callable[[Value], Value]) -> Value:
        parts = self.parts
        return self.rebuild([change(part) for part in parts]) if parts else self

    def measure(self) -> None:
        """Fill in the slots above, from those of the parts."""
        refs: list[Ref] = []
        holds_references, holds_contents, weight, depth = False, self.mutable, 1, 0
        for part in self.parts:
            weight += part.weight
            if part.depth > depth:
                depth = part.depth
            if part.holds_contents:
                holds_contents = True
            if part.holds_references:
                holds_references = True
                refs += part.refs
        self.refs, self.weight, self.depth = tuple(refs), weight, depth + 1
        self.holds_references, self.holds_contents = holds_references, holds_contents
        self.serial = next(_SERIALS)

    def __repr__(self) -> str:
        from anfer.analysis.lattice.notation import show

        return show(self)

    def arguments(self) -> tuple[Any, ...]:
        """What its class makes it from."""
        return tuple([getattr(self, name) for name in self.__match_args__])  # type: ignore[attr-defined]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.arguments()

    def __deepcopy__(self, memo: object) -> Value:
        return self


@dataclass_transform(eq_default=False)
def record(cls: type[V]) -> type[V]:
    return define(cls, eq=False, repr=False, weakref_slot=False)


@record
class Extreme(Value):
    """The top and the bottom of the lattice."""

    name: str


ANY = Extreme("Any")
NEVER = Extreme("Never")


@record
class Const(Value, metaclass=InternedByBits):
    """One immutable Python object that has no parts: a number, a string, None, a dtype, a library class or module."""

    value: Any

    def measure(self) -> None:
        self.refs, self.holds_references, self.holds_contents, self.weight, self.depth = (), False, False, 1, 1
        self.serial = next(_SERIALS)


@record
class Scalar(Value):
    """Any Python `bool`, `int`, `float`, `complex`, `str` or `bytes`."""

    kind: type
    facts: Any = None  # what users' own domains know


@record
class Symbolic(Value):
    """A Python `int` that is an expression in named sizes."""

    size: Expression


class Shaped(Value):
    """An array of any dialect. None stands for an unknown dtype or rank."""

    __slots__ = ()
    __match_args__ = ("dtype", "shape")
    dtype: Any  # NumPy's own for NumPy's arrays; `element` is ours for all
    shape: tuple[Size, ...] | None
    last: tuple[Size, ...]  # the sizes that the shape ends in, if the rank is unknown
    dialect: Dialect

    @property
    def element(self) -> DType | None:
        raise NotImplementedError

    def with_shape(self, shape: tuple[Size, ...] | None, last: tuple[Size, ...] = ()) -> Self:
        raise NotImplementedError


@record
class Tensor(Shaped):
    """An array of any dialect but NumPy's."""

    dtype: DType | None
    shape: tuple[Size, ...] | None
    dialect: Dialect = CORE
    last: tuple[Size, ...] = ()
    # These two are lost in a merge, and are not part of the notation.
    strides: tuple[Size, ...] | None = None  # in elements. Empty for the row-major layout, and None if unknown
    subclass: str = ""  # the name of its class, if that is known to be a special one

    def with_shape(self, shape: tuple[Size, ...] | None, last: tuple[Size, ...] = ()) -> Self:
        return type(self)(self.dtype, shape, self.dialect, last)

    @property
    def element(self) -> DType | None:
        return self.dtype


@record
class Array(Shaped):
    """An `ndarray` or a NumPy scalar. None stands for an unknown dtype, rank or answer."""

    dtype: np.dtype[Any] | None
    shape: tuple[Size, ...] | None
    scalar: bool | None = False  # a NumPy scalar, which is immutable, and not an array of rank 0
    known: Const | Symbolic | None = None  # a scalar's value, as the Python number that it equals
    facts: Any = None
    last: tuple[Size, ...] = ()
    dialect = NUMPY

    def with_shape(self, shape: tuple[Size, ...] | None, last: tuple[Size, ...] = ()) -> Self:
        return type(self)(self.dtype, shape, False if last else self.scalar, self.known, self.facts, last)

    @property
    def element(self) -> DType | None:
        return None if self.dtype is None else DTYPES[f"{self.dtype.kind}{self.dtype.itemsize * 8}"]


@record
class Items(Value):
    """A fixed sequence, with a type for each item. `kind` is `tuple`, `list`, or a named tuple's class."""

    kind: Any
    items: tuple[Value, ...]

    @property
    def mutable(self) -> bool:
        return self.kind is list

    @property
    def parts(self) -> tuple[Value, ...]:
        return self.items

    def rebuild(self, parts: Sequence[Value]) -> Value:
        return Items(self.kind, tuple(parts))

    def measure(self) -> None:
        Value.measure(self)
        self.holds_references |= not isinstance(self.kind, type | str)  # the user's class, whose methods it leads to


@record
class Many(Value):
    """A homogeneous `tuple`, `list`, `set` or other collection, with one type for all its items.

    It certainly holds an array of each shape in `samples`, which tells what stacking the items must come to.
    """

    kind: Any
    item: Value
    length: Size = UNKNOWN
    samples: frozenset[tuple[Size, ...]] = frozenset()

    @property
    def mutable(self) -> bool:
        return self.kind is not tuple and self.kind is not frozenset

    @property
    def parts(self) -> tuple[Value, ...]:
        return (self.item,)

    def rebuild(self, parts: Sequence[Value]) -> Value:
        return Many(self.kind, parts[0], self.length)


@record
class Record(Value):
    """A fixed dict: its keys are constants, or tuples of constants, known in their order."""

    keys: tuple[Value, ...]
    values: tuple[Value, ...]
    mutable = True

    @property
    def parts(self) -> tuple[Value, ...]:
        return self.values

    def rebuild(self, parts: Sequence[Value]) -> Value:
        return Record(self.keys, tuple(parts))


@record
class Table(Value):
    """A homogeneous dict. If `keys` are given, it has some of those and no others, each with its own type."""

    key: Value
    value: Value
    keys: tuple[Value, ...] = ()
    values: tuple[Value, ...] = ()
    mutable = True

    @property
    def parts(self) -> tuple[Value, ...]:
        return self.key, self.value, *self.values

    def rebuild(self, parts: Sequence[Value]) -> Value:
        return Table(parts[0], parts[1], self.keys, tuple(parts[2:]))


@record
class Instance(Value):
    """An object of a user's class. Fields are sorted by name; one that may be missing includes `UNBOUND`."""

    kind: Any  # a `Class`
    names: tuple[str, ...]
    values: tuple[Value, ...]
    mutable = True

    @property
    def parts(self) -> tuple[Value, ...]:
        return self.values

    def rebuild(self, parts: Sequence[Value]) -> Value:
        return Instance(self.kind, self.names, tuple(parts))


@record
class Sealed(Value):
    """The contents of an object of which only the class is known. Looking at them lets the object escape."""

    kind: Any  # a `Class`


@record
class Opaque(Value):
    """An object of exactly this library class, with whatever parts its rules keep: a slice, a range, a file."""

    kind: Any
    fields: tuple[Value, ...] = ()

    @property
    def parts(self) -> tuple[Value, ...]:
        return self.fields

    def rebuild(self, parts: Sequence[Value]) -> Value:
        return Opaque(self.kind, tuple(parts))


@record
class Ref(Value):
    """The identity of a mutable object, whose contents are in the store. Only the engine sees these."""

    address: int
    summary: bool = False  # a summary object stands for several, so a write to it is a weak update

    def measure(self) -> None:
        self.refs, self.holds_references, self.holds_contents, self.weight, self.depth = (self,), True, False, 1, 1
        self.serial = self.address - 2**62


@record
class NamespaceValue(Value):
    """A user's module or class."""

    namespace: Any

    def measure(self) -> None:
        Value.measure(self)
        self.holds_references = True


@record
class Union(Value):
    """Two or more values, none a union. Make one with `order.join`."""

    members: tuple[Value, ...]

    @property
    def parts(self) -> tuple[Value, ...]:
        return self.members

    def rebuild(self, parts: Sequence[Value]) -> Value:
        from anfer.analysis.lattice.order import join_all

        return join_all(parts)


class Cell:
    """The `Opaque` kind of a variable that lives in the store."""


NONE, TRUE, FALSE, UNBOUND = Const(None), Const(True), Const(False), Const(core.UNBOUND)
BOOL, INT, FLOAT, COMPLEX, STR = (Scalar(kind) for kind in (bool, int, float, complex, str))
SCALAR_KINDS = frozenset({bool, int, float, complex, str, bytes})


def members(value: Value) -> tuple[Value, ...]:
    return value.members if type(value) is Union else () if value is NEVER else (value,)


def inside(value: Value) -> list[Value]:
    """The value and every distinct value within it."""
    found = [value]
    if value.depth > 1:
        seen = {value}
        for each in found:
            for part in each.parts if each.depth > 1 else ():
                if part not in seen:
                    seen.add(part)
                    found.append(part)
    return found


def is_foreign_array(value: Value) -> bool:
    """Whether it belongs to a library other than NumPy."""
    return type(value) is Tensor and value.dialect is not CORE


def is_presumed_tensor(value: Value) -> bool:
    """Nothing is known of it but that a library's rule took it for an array, so it may be any object."""
    return type(value) is Tensor and value.dtype is None and value.shape is None and not value.last


def tuple_of(*items: Value) -> Items:
    return Items(tuple, items)


def integer(size: Size) -> Value:
    """The Python `int` that equals a size."""
    return Const(size) if isinstance(size, int) else INT if size is UNKNOWN else Symbolic(size)


def boolean(answer: bool | None) -> Value:
    return BOOL if answer is None else TRUE if answer else FALSE


def scalar_kind(value: Value) -> type | None:
    """The class of a Python number or string, constant or not."""
    if type(value) is Scalar:
        return value.kind
    if type(value) is Const:
        return type(value.value) if type(value.value) in SCALAR_KINDS else None
    return int if type(value) is Symbolic else None


def is_number(value: Value) -> bool:
    """Whether it is a number or an array of them."""
    return type(value) is Array or scalar_kind(value) in (bool, int, float, complex)


def is_leaf(value: Value) -> bool:
    """Whether it is certainly a leaf of a nest."""
    return all(map(is_number, members(value)))


def size_of(value: Value) -> Size | None:
    """The size that a Python or NumPy integer equals, or None if the value is not certainly an integer."""
    match value:
        case Const(int(number)):
            return int(number)
        case Symbolic(size):
            return size
        case Scalar(kind) if kind is int or kind is bool:
            return UNKNOWN
        case Array(dtype, (), _, known) if dtype is not None and dtype.kind in "iu":
            return UNKNOWN if known is None else size_of(known)
        case Tensor(dtype, (), dialect) if dialect is CORE and dtype is not None and dtype.kind in "iu":
            return UNKNOWN
        case Union(options) if all(size_of(option) is not None for option in options):
            return UNKNOWN
    return None


class NotConstant(Exception):
    pass


def concrete(value: Value) -> Any:
    """The one immutable object that the value stands for. Raises `NotConstant` if there is none."""
    if isinstance(value, Const):
        return value.value
    if isinstance(value, Items) and value.kind is tuple:
        return tuple(map(concrete, value.items))
    if isinstance(value, Opaque) and (value.kind is slice or value.kind is range):
        return value.kind(*map(concrete, value.fields))
    match value:
        case Array(dtype, (), True, Const(number)) if dtype is not None:
            return dtype.type(number)
    raise NotConstant


def is_constant(value: Value) -> bool:
    if type(value) is Const or (type(value) is Array and value.known is None):  # the common cases, quickly
        return type(value) is Const
    try:
        concrete(value)
    except NotConstant:
        return False
    return True


def abstract(constant: Any) -> Value:
    """The exact value of an immutable object: the inverse of `concrete`."""
    kind = type(constant)
    if kind is tuple:
        return Items(tuple, tuple(map(abstract, constant)))
    if kind is slice or kind is range:
        return Opaque(kind, tuple(map(abstract, (constant.start, constant.stop, constant.step))))
    if isinstance(constant, np.generic):
        if not is_numeric(constant.dtype):
            return ANY
        return Array(constant.dtype, (), True, Const(constant.item()))
    return Const(constant)


def is_numeric(dtype: np.dtype[Any]) -> bool:
    """Whether the notation has a name for the dtype. Arrays of other dtypes are `Any`."""
    return dtype.char in "?bBhHiIlLqQefdFD" and dtype.isnative


def map_leaves(value: Value, change: Callable[[Value], Value]) -> Value:
    return value.map(lambda part: map_leaves(part, change)) if value.parts else change(value)
