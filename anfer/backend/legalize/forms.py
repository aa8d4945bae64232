"""Forms: what values that meet after a branch, or at the head of a loop, have in common.

They are a small lattice. What is the same on every path stays out of the program, and each `Leaf` becomes a result of
the branch or a variable of the loop.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import reduce
from typing import Any

from attrs import frozen

from anfer import limits
from anfer.analysis.lattice.order import erase
from anfer.analysis.lattice.values import INT, Array, Symbolic, Value, abstract, scalar_kind
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term
from anfer.backend.legalize.memory import Columns, Maybe, Object, Stale, View, parts_of
from anfer.backend.legalize.promotion import common_type
from anfer.ir import core


@frozen(eq=False, repr=False)
class Same:
    """One value on every path so far. `otherwise` is its form once another differs, if it can have one."""

    value: Any
    otherwise: Form | None = None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Same):
            return False
        if isinstance(self.value, Term) and isinstance(other.value, Term):
            return self.value.node is other.value.node
        return self.value is other.value or (_is_plain(self.value) and abstract(self.value) is abstract(other.value))


@frozen
class Leaf:
    type: Value


@frozen
class Compound:
    kind: Hashable
    parts: tuple[Form, ...]


@frozen
class Place:
    """An array or a container that is another object on each path."""

    contents: Form


@frozen
class Series:
    """The contents of a list whose length differs. With no item yet, that has no form."""

    item: Form | None


@frozen
class Optional:
    absent: Any
    form: Form


Form = Same | Leaf | Compound | Place | Series | Optional


def _is_plain(value: Any) -> bool:
    return not isinstance(value, Term | View | Object | Columns | Maybe | Stale)


def _is_number(value: Value) -> bool:
    return type(value) is Array or scalar_kind(value) in (bool, int, float, complex)


def form_of(value: Any, depth: int = 0) -> Form:
    match value:
        case Term():
            return Same(value, Leaf(value.node.type))
        case View():
            return Same(value, Place(Leaf(value.type)))
        case Object():
            return Same(value, Place(form_of(value.contents, depth + 1)) if depth < limits.GROWING_DEPTH else None)
        case Columns():
            return Same(value, Series(value.item))
        case Maybe():
            return Same(value, Optional(value.absent, general(form_of(value.value, depth))))
    if parts := parts_of(value):
        return Compound(parts.kind, tuple(form_of(item, depth) for item in parts.items))
    return Same(value, Leaf(abstract(value)) if _is_plain(value) and _is_number(abstract(value)) else None)


def general(form: Form) -> Form:
    """The form of other values like this one, which names no term or object of the path that it came from."""
    match form:
        case Same(value, None) if not _is_plain(value):
            return _opened(form)
        case Same(_, otherwise) if otherwise is not None:
            return general(otherwise)
        case Leaf(value):
            return Leaf(INT if isinstance(value, Symbolic) else erase(value))
        case Compound(kind, parts):
            return Compound(kind, tuple(map(general, parts)))
        case Place(contents):
            return Place(general(contents))
    return form


def merged(a: Form, b: Form) -> Form:
    """Raises `Unknown` if no form covers both."""
    if a == b:
        return a
    for one in (a, b):
        if isinstance(one, Same) and isinstance(one.value, Stale):
            return one
    for absent in (core.UNBOUND, None):
        present = [_present(each, absent) for each in (a, b)]
        if present[0] is not a or present[1] is not b:
            return Optional(absent, reduce(merged, [general(each) for each in present if each is not None]))
    match _opened(a), _opened(b):
        case Leaf(one_type), Leaf(other_type):
            return Leaf(common_type(one_type, other_type))
        case Place(mine), Place(theirs):
            return Place(merged(mine, theirs))
        case (Place(Leaf() as one), Leaf() as other) | (Leaf() as one, Place(Leaf() as other)):
            return merged(one, other)  # an array of rank 0 and a scalar, which nothing can then write
        case Compound(kind, parts), Compound(other_kind, others) if kind == other_kind and len(parts) == len(others):
            return Compound(kind, tuple(map(merged, parts, others)))
        case (Compound(kind) | Series(kind)) as one, (Compound() | Series()) as other if _are_lists(one, other):
            items = [*_items(one), *_items(other)]
            return Series(reduce(merged, items) if items else None)
    raise Unknown("a value whose structure depends on the path")


def _present(form: Form, absent: Any) -> Form | None:
    """The form where the value is not `absent`: the form itself if it never is, and None if it always is."""
    inner = form.otherwise if isinstance(form, Same) else form
    if isinstance(inner, Optional) and inner.absent is absent:
        return inner.form
    return None if isinstance(form, Same) and form.value is absent else form


def _opened(form: Form) -> Form:
    if not isinstance(form, Same):
        return form
    if form.otherwise is None:
        stale = isinstance(form.value, Stale)
        raise Unknown(form.value.reason if stale else f"a {type(form.value).__name__} that depends on the path")
    return form.otherwise


def _are_lists(*forms: Form) -> bool:
    return all(isinstance(form, Series) or (isinstance(form, Compound) and form.kind is list) for form in forms)


def _items(form: Compound | Series) -> list[Form]:
    return list(map(general, form.parts)) if isinstance(form, Compound) else [form.item] if form.item else []
