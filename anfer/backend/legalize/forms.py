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
from anfer.analysis.lattice.values import INT, Array, Symbolic, Value, abstract, is_constant, scalar_kind
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term
from anfer.backend.legalize.memory import Bound, Choice, Columns, Object, Stale, View, parts_of
from anfer.backend.legalize.promotion import common_type
from anfer.ir.graph import Graph
from anfer.ops.numpy.common.operands import as_array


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
        return self.value is other.value or (_is_constant(self.value) and abstract(self.value) is abstract(other.value))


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
class Cases:
    """That of a `Choice`, whose tag is a position among these. No two are of one `case_of`."""

    options: tuple[Form, ...]


Form = Same | Leaf | Compound | Place | Series | Cases


def _is_constant(value: Any) -> bool:
    return not isinstance(value, Term | View | Object | Columns | Choice | Stale) and is_constant(abstract(value))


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
        case Choice():
            return Same(value, Cases(tuple(general(form_of(each, depth)) for each in value.options.values())))
    if parts := parts_of(value):
        return Compound(parts.kind, tuple(form_of(item, depth) for item in parts.items))
    return Same(value, Leaf(abstract(value)) if _is_constant(value) and _is_number(abstract(value)) else None)


def general(form: Form) -> Form:
    """The form of other values like this one, which names no term or object of the path that it came from."""
    match form:
        case Same(value, None) if not (_is_constant(value) or callable(value)):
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
    options = [*_options(a), *_options(b)]
    if len(cases := dict.fromkeys(map(case_of, options))) > 1:
        return Cases(
            tuple(reduce(merged, [general(each) for each in options if case_of(each) == case]) for case in cases)
        )
    match _opened(a), _opened(b):
        case Leaf(one_type), Leaf(other_type):
            return Leaf(common_type(one_type, other_type))
        case Place(mine), Place(theirs):
            return Place(merged(mine, theirs))
        case (Place(Leaf() as one), Leaf() as other) | (Leaf() as one, Place(Leaf() as other)):
            both = common_type(one.type, other.type)  # of an array of rank 0 and a scalar, which nothing can then write
            return Place(Leaf(Array(as_array(both).dtype, (), None)))
        case Compound(kind, parts), Compound(other_kind, others) if kind == other_kind and len(parts) == len(others):
            return Compound(kind, tuple(map(merged, parts, others)))
        case (Compound(kind) | Series(kind)) as one, (Compound() | Series()) as other if _are_lists(one, other):
            items = [*_items(one), *_items(other)]
            return Series(reduce(merged, items) if items else None)
    raise Unknown("a value whose structure depends on the path")


def case_of(form: Form) -> Hashable:
    """What tells the options of a choice apart: the constant or the function that each is. All data are one case."""
    match form:
        case Same(value, None) if _is_constant(value):
            return abstract(value)
        case Same(value, None) if callable(value):
            return id(value)
        case Compound(Graph() | Bound() as kind, parts):
            return kind, case_of(parts[0]) if isinstance(kind, Bound) else None
    return None


def _options(form: Form) -> tuple[Form, ...]:
    inner = form.otherwise if isinstance(form, Same) else form
    return inner.options if isinstance(inner, Cases) else (form,)


def _opened(form: Form) -> Form:
    if not isinstance(form, Same):
        return form
    if form.otherwise is None:
        stale = isinstance(form.value, Stale)
        raise Unknown(form.value.reason if stale else "an iterator or another object that depends on the path")
    return form.otherwise


def _are_lists(*forms: Form) -> bool:
    return all(isinstance(form, Series) or (isinstance(form, Compound) and form.kind is list) for form in forms)


def _items(form: Compound | Series) -> list[Form]:
    return list(map(general, form.parts)) if isinstance(form, Compound) else [form.item] if form.item else []
