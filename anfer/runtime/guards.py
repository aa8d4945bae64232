"""Checking real objects against abstract values: a program's signature, and what its analysis relied on.

A check is put together once, from one small function for each part of the type.
"""

from __future__ import annotations

import functools
import itertools
import operator
import types
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.functions import Backward, Closure, Function, Partial, PrimitiveFunction, TypedPrimitive
from anfer.analysis.lattice.values import (
    ANY,
    NEVER,
    UNBOUND,
    Array,
    Const,
    Instance,
    Items,
    Many,
    NamespaceValue,
    Opaque,
    Record,
    Ref,
    Scalar,
    Sealed,
    Symbolic,
    Table,
    Tensor,
    Union,
    Value,
    concrete,
    members,
)
from anfer.frontend.live.objects import MAPPINGS, container_method, contents_of, is_container
from anfer.frontend.sealed import held_by, hides_no_member
from anfer.ir import core
from anfer.ir.graph import Graph, Imported
from anfer.ir.primitive import primitive_for
from anfer.ir.schema import positional_count
from anfer.ops.nests import instance_fields
from anfer.ops.python.library import Wrapping
from anfer.ops.python.objects.classes import Class
from anfer.ops.python.protocols.wrappers import kind_of_wrapper

# What one call has met so far: sizes by name or by expression, and objects by id and by `Ref`.
Notes: TypeAlias = dict[Any, Any]
UNKNOWN_OBJECTS = ANY  # under this key, the objects that the types say nothing of
Check: TypeAlias = Callable[[Any, Notes], bool]

_bounds = operator.attrgetter("start", "stop", "step")


class Checks:
    """`contents` describes the objects behind `Ref`s. If `strict`, they must be one object exactly where they were."""

    def __init__(self, contents: Mapping[Any, Value], strict: bool) -> None:
        self.contents, self.strict = contents, strict
        self.made: dict[Value, Check] = {}
        self.has_formulas = False

    def of(self, value: Value) -> Check:
        if value not in self.made:
            fits, facts = self._make(value), getattr(value, "facts", None)
            self.made[value] = (lambda real, notes: fits(real, notes) and not facts.broken_by(real)) if facts else fits
        return self.made[value]

    def _make(self, value: Value) -> Check:
        match value:
            case Array():
                return self._array(value)
            case Tensor():
                return self._tensor(value)
            case Ref():
                return self._object(value)
            case Const(constant):
                return _constant(value, constant)
            case Scalar(kind):
                return lambda real, notes: type(real) is kind
            case Symbolic(size):
                fits = self._sizes([size])
                return lambda real, notes: type(real) is int and fits((real,), notes)
            case Items(Class(has_dict=True) as kind, items):
                is_kind, each = _class_test(kind), self.each(items)
                return lambda real, notes: is_kind(type(real)) and not vars(real) and each(real, notes)
            case Items(kind, items):
                is_kind, each = _class_test(kind), self.each(items)
                return lambda real, notes: is_kind(type(real)) and len(real) == len(items) and each(real, notes)
            case Many(kind, item, length, samples) if samples:
                plain = self.of(Many(kind, item, length))
                return lambda real, notes: plain(real, notes) and samples <= {getattr(x, "shape", None) for x in real}
            case Many(kind, item, length):
                is_kind, fits, every = _class_test(kind), self._sizes([length]), self._every(item)
                return lambda real, notes: is_kind(type(real)) and fits((len(real),), notes) and every(real, notes)
            case Record():
                return self._record(value)
            case Table(key, item):
                keys, values = self._every(key), self._every(item)
                return lambda real, notes: type(real) is dict and keys(real, notes) and values(real.values(), notes)
            case Instance():
                return self._instance(value)
            case Sealed(cls):
                return lambda real, notes: (
                    type(real) is cls.real and hides_no_member(real) and _note_unknown(held_by(real), notes)
                )
            case Union(options):
                return functools.partial(_any_of, [self.of(option) for option in options])
            case Opaque(kind, fields) if kind in (slice, range):
                each = self.each(fields)
                return lambda real, notes: type(real) is kind and each(_bounds(real), notes)
            case Opaque(Wrapping() as kind, (function,)):
                is_inner = self.of(function)
                return lambda real, notes: kind_of_wrapper(real) is kind and is_inner(real.__wrapped__, notes)
            case Opaque(kind, (*factory, entries)) if kind in MAPPINGS or kind is types.SimpleNamespace:
                return self._around_dict(kind, self.each(factory), entries)
            case Opaque(type() as kind):
                return lambda real, notes: type(real) is kind
            case NamespaceValue(namespace):
                return lambda real, notes: real is namespace.real or type(namespace.real) is Imported
            case Function():
                return self._function(value)
        return _note_unknown if value is ANY else lambda real, notes: value is not NEVER

    def each(self, values: Sequence[Value]) -> Check:
        checks = [self.of(value) for value in values]

        def check(reals: Iterable[Any], notes: Notes) -> bool:
            for one, real in zip(checks, reals):  # noqa: SIM110  (a generator would double the time)
                if not one(real, notes):
                    return False
            return True

        return check

    def _every(self, value: Value) -> Check:
        one = self.of(value)
        return lambda reals, notes: all(map(one, reals, itertools.repeat(notes)))

    def _array(self, value: Array) -> Check:
        dtype, shape, scalar, ndarray = value.dtype, value.shape, value.scalar, np.ndarray
        if scalar is False and dtype is not None and shape is not None and all(type(size) is int for size in shape):
            return lambda real, notes: type(real) is ndarray and real.shape == shape and real.dtype == dtype
        fits, known = self._sizes(shape or ()), self.of(value.known) if value.known else None

        def check(real: Any, notes: Notes) -> bool:
            if not (
                scalar is not True if type(real) is ndarray else scalar is not False and isinstance(real, np.generic)
            ):
                return False
            if shape is not None and not (real.ndim == len(shape) and fits(real.shape, notes)):
                return False
            return (dtype is None or real.dtype == dtype) and (known is None or known(real.item(), notes))

        return check

    def _tensor(self, value: Tensor) -> Check:
        dialect, fits = value.dialect, self._sizes(value.shape or ())

        def check(real: Any, notes: Notes) -> bool:
            if type(real) is not dialect.array_class or dialect.type_of is None:
                return False
            dtype, shape = dialect.type_of(real)
            has_shape = value.shape is None or (len(shape) == len(value.shape) and fits(shape, notes))
            return has_shape and value.dtype in (None, dtype) and _note_unknown(real, notes)

        return check

    def _sizes(self, wanted: Sequence[sizes.Size]) -> Check:
        fixed = [(axis, size) for axis, size in enumerate(wanted) if isinstance(size, int)]
        named = [(axis, size) for axis, size in enumerate(wanted) if not isinstance(size, int) and sizes.names(size)]
        keys = [(axis, str(size) if str(size).isidentifier() else size) for axis, size in named]
        self.has_formulas |= any(type(key) is not str for _, key in keys)

        def check(found: Sequence[int], notes: Notes) -> bool:
            for axis, size in fixed:
                if found[axis] != size:
                    return False
            for axis, key in keys:
                if notes.setdefault(key, size := found[axis]) != size or (size < 1 and type(key) is str):
                    return False
            return True

        return check

    def _around_dict(self, kind: type, factory: Check, entries: Value) -> Check:
        by_contents = self._object(entries, contents_of) if type(entries) is Ref else self.of(entries)
        is_own = type(entries) is Ref and kind in MAPPINGS  # the object itself stands for its entries

        def check(real: Any, notes: Notes) -> bool:
            if type(real) is not kind or not is_container(real):
                return False
            given = real if is_own else contents_of(real)
            return factory([getattr(real, "default_factory", None)], notes) and by_contents(given, notes)

        return check

    def _object(self, ref: Ref, view: Callable[[Any], Any] | None = None) -> Check:
        if ref in self.made:
            return self.made[ref]
        strict, single = self.strict, not ref.summary

        def check(real: Any, notes: Notes) -> bool:
            earlier = notes.get(id(real))
            if earlier is ref:
                return True
            if strict and (earlier is not None or (single and notes.setdefault(ref, real) is not real)):
                return False
            notes[id(real)] = ref
            return inside(real if view is None else view(real), notes)

        self.made[ref] = check  # its contents may hold it
        inside = self.of(self.contents[ref])
        return check

    def _record(self, value: Record) -> Check:
        keys, values = list(map(concrete, value.keys)), self.each(value.values)
        if all(type(key) is str for key in keys):
            return lambda real, notes: type(real) is dict and list(real) == keys and values(real.values(), notes)
        exact = self.each(value.keys)  # 1, 1.0 and True are equal
        return lambda real, notes: (
            type(real) is dict and len(real) == len(keys) and exact(real, notes) and values(real.values(), notes)
        )

    def _instance(self, value: Instance) -> Check:
        is_kind, names, values = _class_test(value.kind), value.names, self.each(value.values)
        allowed = set(names)
        required = {name for name, field in zip(names, value.values) if UNBOUND not in members(field)}
        bases = getattr(getattr(value.kind, "real", None), "__mro__", None)
        fields_of = vars if bases and not any("__slots__" in vars(base) for base in bases) else instance_fields

        def check(real: Any, notes: Notes) -> bool:
            if not (is_kind(type(real)) and type(fields := fields_of(real)) is dict):
                return False
            if not required <= fields.keys() <= allowed:
                return False
            return values([fields.get(name, core.UNBOUND) for name in names], notes)

        return check

    def _function(self, value: Function) -> Check:
        match value:
            case PrimitiveFunction(primitive) | TypedPrimitive(primitive):
                return lambda real, notes: primitive_for(_modelled(real)) is primitive
            case Closure(graph) if isinstance(graph.origin, types.FunctionType):
                return lambda real, notes: _modelled(real) is graph.origin
            case Partial(PrimitiveFunction(method), (owner,), _, True):
                is_owner = self.of(owner)
                return lambda real, notes: container_method(real) is method and is_owner(real.__self__, notes)
            case Backward(maker=Graph()):
                return lambda real, notes: _modelled(real) is value
            case Partial(_, _, _, True):
                parts = self.each(value.parts)
                return lambda real, notes: (
                    type(real := _modelled(real)) is types.MethodType and parts((real.__func__, real.__self__), notes)
                )
            case Partial(_, args, keywords):
                parts, count = self.each(value.parts), positional_count(args, keywords)
                return lambda real, notes: (
                    type(real := _modelled(real)) is functools.partial
                    and (len(real.args), tuple(real.keywords)) == (count, keywords)
                    and parts((real.func, *real.args, *real.keywords.values()), notes)
                )
        return lambda real, notes: callable(real) and _note_unknown(real, notes)


def _note_unknown(real: Any, notes: Notes) -> bool:
    notes.setdefault(UNKNOWN_OBJECTS, []).append(real)
    return True


def _modelled(real: Any) -> Any:
    while hasattr(type(real), "__anfer_model__"):
        real = real.__anfer_model__
    return real


def _constant(value: Const, constant: Any) -> Check:
    kind = type(constant)
    if kind in (float, complex):
        return lambda real, notes: real is constant or (type(real) is kind and Const(real) is value)  # by its bits
    if kind in (int, str, bytes) or isinstance(constant, np.dtype):
        return lambda real, notes: type(real) is kind and real == constant
    return lambda real, notes: real is constant or kind is Imported


def _class_test(kind: Any) -> Callable[[type], bool]:
    """A class that was read as text or source is known only by its name."""
    real = kind if isinstance(kind, type) else getattr(kind, "real", None)
    if isinstance(real, type):
        return lambda found: found is real
    return lambda found: found.__name__ == getattr(kind, "name", kind)


def _any_of(options: Sequence[Check], real: Any, notes: Notes) -> bool:
    for option in options:
        if option(real, attempt := dict(notes)):
            notes.update(attempt)
            return True
    return False


def formulas_hold(notes: Notes) -> bool:
    """Whether the sizes that were given as expressions agree with the named ones, and with each other."""
    known = tuple([(key, size) for key, size in notes.items() if type(key) in (str, sizes.Expression)])
    return _are_solvable(known)


@functools.lru_cache(1024)
def _are_solvable(found: tuple[tuple[Any, int], ...]) -> bool:
    values: dict[str, sizes.Size] = {key: size for key, size in found if type(key) is str}
    formulas = [(key, size) for key, size in found if type(key) is not str]
    for _ in formulas:  # each round may find a name that the next one needs
        for formula, size in formulas:
            rest = sizes.substitute(formula, values)
            if len(names := sizes.names(rest)) == 1:
                name = names.pop()
                slope = sizes.substitute(rest, {name: sizes.symbol(name) + 1}) - rest
                if isinstance(slope, int) and slope:
                    values[name] = max(1, 1 + (size - sizes.substitute(rest, {name: 1})) // slope)
    return all(sizes.equal(sizes.substitute(formula, values), size) is not False for formula, size in formulas)
