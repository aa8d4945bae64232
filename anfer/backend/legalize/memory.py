"""The values of the partial evaluator, and the objects that it follows so that the program need not have them.

A value is a constant, a term for an immutable array or number, a tuple or slice of values, or one of the classes below.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from attrs import define, frozen

from anfer.analysis.lattice.values import Array
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term
from anfer.ir.graph import Node
from anfer.ir.primitive import Primitive


@frozen(eq=False, repr=False)
class Bundle:
    """Immutable parts: the contents of a list, a dict or an instance, a closure, a range."""

    kind: Hashable
    items: tuple[Any, ...]


@frozen
class Bound:
    """The kind of a partial, whose items are a function and arguments, or with a `method` of its receiver alone."""

    keywords: tuple[str, ...] = ()
    method: str | None = None


@define(eq=False, repr=False)
class Object:
    """A container, or the memory of an array, whose contents are then a term.

    Where it is not certain whether two objects are one, they are `partners`: a write to one makes the other stale.
    """

    contents: Any
    born: int
    origin: Node | None = None  # for one of the caller's, the node that it was read from
    partners: frozenset[Object] = frozenset()


@frozen(eq=False, repr=False)
class Stale:
    """Contents that cannot be told. That is an obstacle only if they are read."""

    reason: str


@frozen(eq=False, repr=False)
class Step:
    """How a view is taken: by this op of the array and these other arguments. It may give several views."""

    op: Primitive
    others: Sequence[Node]
    keywords: tuple[str, ...]
    item: int | None = None


@frozen(eq=False, repr=False)
class View:
    """A NumPy array: some of the elements of a memory."""

    memory: Object
    type: Array
    steps: tuple[Step, ...] = ()
    first: tuple[Term, Term] | None = None  # what the memory held when the view was taken, and what the view showed
    contiguous: bool = False  # it is known to lie in row-major order without gaps, so that a reshape is a view


@frozen(eq=False, repr=False)
class Columns:
    """The contents of a list whose length is not a constant: one core sequence for each leaf of its items' form."""

    item: Any  # the form, or None before the first item
    length: Any
    columns: tuple[Term, ...]
    memory: Object  # stands for all the objects among the items


@frozen(eq=False, repr=False)
class Choice:
    """One of several values that no array could stand for, such as None or an array, or one of two functions."""

    tag: Any  # a term
    options: dict[int, Any]  # by the value of the tag


class Change(NamedTuple):
    target: Object
    field: str
    old: Any
    new: Any


class Memory:
    """Every change is logged, so that a branch or an iteration can be taken back."""

    def __init__(self, advice: str = "copy it first, or use one name for it") -> None:
        self.clock, self._advice = 0, advice
        self._log: list[Change] = []

    def allocate(self, contents: Any, partners: Iterable[Object] = ()) -> Object:
        """It may also be whatever its partners may be."""
        self.clock += 1
        made = Object(contents, self.clock)
        for other in with_partners(partners):
            self.pair(made, other)
        return made

    def pair(self, a: Object, b: Object) -> None:
        if a is not b and b not in a.partners:
            self._change(a, "partners", a.partners | {b})
            self._change(b, "partners", b.partners | {a})

    def read(self, source: Object) -> Any:
        if isinstance(source.contents, Stale):
            raise Unknown(source.contents.reason)
        return source.contents

    def write(self, target: Object, contents: Any, line: int) -> None:
        self.restore(target, contents)
        stale = Stale(f"an object that the write at line {line} may or may not have changed; {self._advice}")
        for other in target.partners:
            self.restore(other, stale)

    def restore(self, target: Object, contents: Any) -> None:
        """Set the contents, where the program writes nothing."""
        self._change(target, "contents", contents)

    def _change(self, target: Object, field: str, new: Any) -> None:
        self._log.append(Change(target, field, getattr(target, field), new))
        setattr(target, field, new)

    def mark(self) -> int:
        return len(self._log)

    def since(self, mark: int) -> list[Change]:
        return self._log[mark:]

    def rewind(self, mark: int) -> list[Change]:
        changes, self._log[mark:] = self._log[mark:], []
        for change in reversed(changes):
            setattr(change.target, change.field, change.old)
        return changes

    def replay(self, changes: Iterable[Change]) -> None:
        for change in changes:
            self._change(change.target, change.field, change.new)


def with_partners(objects: Iterable[Object]) -> set[Object]:
    return {each for one in objects for each in (one, *one.partners)}


def written(changes: Iterable[Change], born: int) -> list[Object]:
    """The objects from this time or before whose contents changed."""
    return list(
        {change.target: None for change in changes if change.field == "contents" and change.target.born <= born}
    )


def parts_of(value: Any) -> Bundle | None:
    if type(value) is tuple:
        return Bundle(tuple, value)
    if type(value) is slice:
        return Bundle(slice, (value.start, value.stop, value.step))
    return value if isinstance(value, Bundle) else None


def from_parts(kind: Hashable, items: Sequence[Any]) -> Any:
    return tuple(items) if kind is tuple else slice(*items) if kind is slice else Bundle(kind, tuple(items))


def objects_in(value: Any) -> set[Object]:
    """All that can be reached from the value."""
    found, pending = set[Object](), [value]
    while pending:
        match each := pending.pop():
            case View(memory) | Columns(memory=memory):
                found.add(memory)
            case Object() if each not in found:
                found.add(each)
                pending.append(each.contents)
            case Choice():
                pending += each.options.values()
            case _ if parts := parts_of(each):
                pending += parts.items
    return found


def without(value: Any, *markers: Any) -> Any:
    """The value, where it is known to be none of these."""
    if not isinstance(value, Choice):
        return value
    options = {at: each for at, each in value.options.items() if not any(each is marker for marker in markers)}
    return next(iter(options.values())) if len(options) == 1 else Choice(value.tag, options) if options else value
