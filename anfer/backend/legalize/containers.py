"""Python's containers and iterators, which are followed here and leave nothing in the program."""

import builtins
import operator
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from attrs import define, evolve, frozen

from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import Array, Many, Shaped
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term, declared
from anfer.backend.legalize.boundary import Boundary, Fields, Keys
from anfer.backend.legalize.forms import Compound, Leaf, Place, Series
from anfer.backend.legalize.joins import core_type
from anfer.backend.legalize.memory import Bundle, Choice, Columns, Object, Stale, View, without
from anfer.ir import core
from anfer.ir.graph import Node
from anfer.ir.primitive import Effects, Primitive
from anfer.ir.schema import split_keywords
from anfer.ops import array
from anfer.ops.array.declaring import as_tensor
from anfer.ops.numpy.common.operands import as_array
from anfer.ops.originals import np
from anfer.ops.python.protocols.subscripts import make_slice

_TRACED = (Term, View, Object, Bundle, Choice)


class NoArray(Unknown):
    pass


@frozen
class Elements:
    """What an iterable gives. If they are `listed` their number is a constant, and they may differ in any way."""

    count: Any
    at: Callable[[Any], Any]
    listed: bool = False


@frozen
class DictView:
    """The kind of `keys()`, `values()` or `items()`, whose one item is the dict."""

    pick: Callable[[Any, Any], Any]  # from a key and its value


@frozen
class Pending:
    """The contents of a generator that has not started. It is run to its end, with a function that takes each item."""

    run: Callable[[Callable[[Any], None]], Any]


@define
class Containers(Boundary):
    def apply(self, op: Primitive, values: Sequence[Any], keywords: tuple[str, ...] = ()) -> Any:
        raise NotImplementedError

    def call(self, function: Any, *values: Any) -> Any:
        """Apply a primitive, or a function that has one."""
        return self.apply(declared(function), values)

    def call_value(self, callee: Any, values: Sequence[Any], keywords: tuple[str, ...] = ()) -> Any:
        """Call a function of the program's."""
        raise NotImplementedError

    def contents(self, value: Any) -> Any:
        return self.memory.read(value) if isinstance(value, Object) else value

    def new_list(self, items: Sequence[Any]) -> Object:
        return self.memory.allocate(Bundle(list, tuple(items)))

    def stand_in(self, value: Any) -> Node:
        """For an argument of an operation on arrays."""
        writer = self.writer
        match self.contents(value := without(value, core.UNBOUND)):
            case View():
                return self.read(value)
            case tuple(items) | Bundle(Fields(), items) if not isinstance(value, Object):
                return writer.apply(core.make_tuple, [self.stand_in(item) for item in items])
            case Bundle(builtins.list, items):
                return writer.apply(core.passing_list, [self.stand_in(item) for item in items])
            case slice():
                return writer.apply(make_slice, [self.stand_in(each) for each in (value.start, value.stop, value.step)])
            case Bundle(builtins.range, bounds):
                return self.stand_in(self.call(np.arange, *bounds))
            case Columns() as listed:
                return self._stacked(listed)
            case Bundle() | Choice() | Elements() | Pending():
                raise NoArray("an operand that is not certainly an array, a number or a sequence of them")
        return writer.node(value)

    def _stacked(self, listed: Columns) -> Node:
        writer, leaf = self.writer, listed.item.contents if isinstance(listed.item, Place) else listed.item
        if leaf is None:
            return self.stand_in(self.new_list(()))
        if isinstance(leaf, Compound | Series):
            rows = self.mapped(self.memory.allocate(listed), lambda item: self.call(np.array, item))
            return self.stand_in(rows)
        if not isinstance(leaf, Leaf) or (isinstance(leaf.type, Shaped) and type(leaf.type) is not Array):
            raise Unknown("a list of unknown length whose items are not arrays or numbers")
        self.memory.read(listed.memory)
        column = writer.stand_in(listed.columns[0].node, Many(tuple, core_type(leaf.type)))
        value = Array(as_array(leaf.type).dtype, (UNKNOWN, *as_tensor(leaf.type)[1]))
        stacked = self.branch(
            listed.length > 0,
            lambda: writer.term(writer.stand_in(writer.apply(array.sequence_stack, [column]), value)),
            lambda: writer.term(writer.stand_in(self.placeholder(value), value)),
        )
        return writer.node(stacked)

    def truth(self, value: Any) -> Any:
        """A bool, or a term for one."""
        match contents := self.contents(value):
            case Term() | View():
                return self.call(core.truth, value)
            case Choice():
                return self.split(value, self.truth)
            case Columns() | Bundle(builtins.list | builtins.range | Keys() | DictView()):
                return self.truth(self.elements(value).count)
            case Bundle(Fields()):
                raise Unknown("the truth of an instance, which its class decides")
        return isinstance(contents, Bundle | Elements | Pending) or bool(contents)

    def run(self, op: Primitive, values: Sequence[Any], keywords: Sequence[str]) -> Any:
        """Run an op that only moves items, on a real container that holds our values."""
        (subject, *others), named = split_keywords(values, keywords)
        contents = self.contents(subject)
        real = _real(contents, isinstance(subject, Object))
        if isinstance(real, dict) and others and isinstance(others[0], _TRACED):
            raise Unknown("a key that is not a constant")
        try:
            result = op(real, *others, **named) if op.run is None else op.run(real, *others, **named)
        except (TypeError, LookupError, AttributeError, ValueError) as error:
            raise Unknown(f"{op.name} of this container, or with an index that is not a constant") from error
        if isinstance(subject, Object) and (not isinstance(op.effects, Effects) or op.effects.writes):
            self.memory.write(subject, _bundled(real, contents), self.writer.span.line)
        if result is real:
            return subject
        if isinstance(result, list | dict):
            return self.memory.allocate(_bundled(result))
        return result

    def elements(self, iterable: Any) -> Elements:
        match contents := self.contents(iterable):
            case Elements():
                self.memory.write(iterable, Stale("an iterator that is used twice"), self.writer.span.line)
                return contents
            case Bundle(builtins.range, (start, stop, step)):
                return self._range(start, stop, step)
            case range():
                return self._range(contents.start, contents.stop, contents.step)
            case Bundle(Keys(keys)):
                return Elements(len(keys), keys.__getitem__, True)
            case Bundle(DictView(pick), (table,)):
                keys = self.contents(table).kind.keys
                return Elements(len(keys), lambda at: pick(keys[at], self._unchanged(table, len(keys))[at]), True)
            case Bundle(Fields()) if isinstance(iterable, Object):
                pass  # its class decides
            case Bundle(builtins.list | Fields(), items) | tuple(items) | str(items):
                return Elements(len(items), lambda at: self._unchanged(iterable, len(items))[at], True)
            case Columns():
                return Elements(contents.length, lambda at: self.item(self._unchanged(iterable, contents), at))
            case View() | Term():
                return Elements(self.call(len, iterable), lambda at: self.call(operator.getitem, iterable, at))
        raise Unknown("an iterable that is not a sequence, or a generator that is not run to its end by itself")

    def _unchanged(self, iterable: Any, wanted: Any) -> Any:
        contents = self.contents(iterable)
        items = contents.items if isinstance(contents, Bundle) else contents
        if items is not wanted and (isinstance(items, Columns) or len(items) != wanted):
            raise Unknown("a list that changes its length in a loop over it")
        return items

    def _range(self, *bounds: Any) -> Elements:
        start, stop, step = (each if isinstance(each, int) else self.call(int, each) for each in bounds)
        if not isinstance(step, int):
            self.require(self.truth(step), ValueError)
        span = stop if _is(start, 0) else stop - start
        count = span if _is(step, 1) else -(-span // step)

        def at(number: Any) -> Any:
            offset = number if _is(step, 1) else number * step
            return offset if _is(start, 0) else start + offset

        return Elements(self.call(max, count, 0), at)

    def iterator(self, elements: Elements) -> Object:
        return self.memory.allocate(elements)

    def collected(self, iterable: Any, count: int | None = None) -> list[Any]:
        """All the items. `count` is how many there must be."""
        if isinstance(self.contents(iterable), Pending):
            iterable = self.mapped(iterable)
        found = self.elements(iterable)
        if isinstance(found.count, int):
            return [found.at(number) for number in range(found.count)]
        if count is None:
            raise Unknown("a sequence whose length is not a constant")
        self.require(found.count == count, ValueError)
        return [found.at(number) for number in range(count)]

    def folded(self, iterable: Any, step: Callable[[Any, Any], Any], start: Any) -> Any:
        return self.for_each(iterable, lambda item, totals: (False, (step(totals[0], item),)), (start,))[0]

    def mapped(self, iterable: Any, function: Callable[[Any], Any] = lambda item: item) -> Object:
        """A new list."""
        items = self.new_list(())
        self.folded(iterable, lambda _, item: self.append(items, function(item)), None)
        return items

    def for_each(self, iterable: Any, body: Callable[[Any, Any], Any], values: tuple[Any, ...]) -> Any:
        if isinstance(self.contents(iterable), Pending):
            return self._driven(iterable, body, values)
        found = self.elements(iterable)

        def iteration(number: Any, carried: tuple[Any, ...]) -> Any:
            outcome = body(found.at(number), carried)
            if found.listed:
                found.at(number)  # which fails if the body has changed the list's length
            return outcome

        return (self.unrolled if found.listed else self.repeat)(found.count, iteration, values)

    def _driven(self, generator: Object, body: Callable[[Any, Any], Any], values: tuple[Any, ...]) -> Any:
        """The body runs at each `yield`. Its variables are in an object, which the generator's own loops then carry."""
        pending, variables, span = generator.contents, self.memory.allocate(values), self.writer.span
        self.memory.write(generator, Stale("a generator that is used twice"), span.line)

        def take(item: Any) -> None:
            stop, after = body(item, variables.contents)
            if isinstance(stop, Term) or stop:
                self.writer.span = span
                raise Unknown("a loop that may stop before its generator ends")
            self.memory.restore(variables, after)

        pending.run(take)
        self.writer.span = span
        return variables.contents

    def append(self, items: Object, item: Any) -> None:
        contents = self.memory.read(items)
        grown = (
            self.appended(contents, item)
            if isinstance(contents, Columns)
            else evolve(contents, items=(*contents.items, item))
        )
        self.memory.write(items, grown, self.writer.span.line)


def _is(number: Any, wanted: int) -> bool:
    return isinstance(number, int) and number == wanted


def is_container(value: Any) -> bool:
    return isinstance(value, tuple | Object | Bundle)


def _real(contents: Any, is_mutable: bool) -> Any:
    match contents:
        case Bundle(builtins.list, items):
            return list(items)
        case Bundle(Keys(keys), items):
            return dict(zip(keys, items))
        case Bundle(Fields(), items) if not is_mutable:
            return items
        case Bundle(Fields(names), items):
            return SimpleNamespace(**dict(zip(names, items)))
        case tuple():
            return contents
    raise Unknown("an operation on a list whose length is not a constant, or on an iterator")


def _bundled(real: Any, before: Any = None) -> Bundle:
    if isinstance(real, SimpleNamespace):
        return Bundle(evolve(before.kind, names=tuple(vars(real))), tuple(vars(real).values()))
    return Bundle(Keys(tuple(real)), tuple(real.values())) if isinstance(real, dict) else Bundle(list, tuple(real))
