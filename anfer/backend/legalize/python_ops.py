"""What Python's own operations do to the partial evaluator's values.

A rule gets the evaluator and the arguments. It gives `NotImplemented` to leave the operation to its decomposition.
"""

import builtins
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term, declared
from anfer.backend.legalize.boundary import Keys
from anfer.backend.legalize.containers import Containers, Elements, Pending, is_container
from anfer.backend.legalize.memory import Bundle, Columns, Maybe, Object, View
from anfer.ir import core
from anfer.ir.primitive import BY_KEY, Primitive

Rule = Callable[..., Any]
RULES: dict[Primitive, Rule] = {}
_CELL = "cell"


def rule(*ops: Any) -> Callable[[Rule], Rule]:
    """The ops are primitives, their keys, or functions that have one."""

    def attach(function: Rule) -> Rule:
        RULES.update({BY_KEY[op] if isinstance(op, str) else declared(op): function for op in ops})
        return function

    return attach


# Making and moving.

rule(core.make_tuple)(lambda cx, *items: items)
rule(core.make_list, core.passing_list)(lambda cx, *items: cx.new_list(items))
rule("make_slice")(lambda cx, *bounds: slice(*bounds))
rule(core.depend)(lambda cx, value, after: value)
rule("release")(lambda cx, value: None)
rule(core.closure)(lambda cx, function, *captured: Bundle(function.kind, captured))
rule(core.captured)(lambda cx, closure, index: closure.items[index])
rule(core.make_cell)(lambda cx, value: cx.memory.allocate(Bundle(_CELL, (value,))))
rule(core.cell_get)(lambda cx, cell: cx.memory.read(cell).items[0])
rule(core.cell_set)(lambda cx, cell, value: cx.memory.write(cell, Bundle(_CELL, (value,)), cx.writer.span.line))
rule(core.switch)(lambda cx, test, yes, no: cx.branch(cx.truth(test), lambda: yes, lambda: no))


@rule(core.make_dict)
def _make_dict(cx: Containers, *flat: Any) -> Any:
    if any(isinstance(key, Term | View | Object | Bundle | Maybe) for key in flat[::2]):
        raise Unknown("a key that is not a constant")
    entries = dict(zip(flat[::2], flat[1::2]))
    return cx.memory.allocate(Bundle(Keys(tuple(entries)), tuple(entries.values())))


@rule(core.check_bound)
def _check_bound(cx: Containers, value: Any, *name: Any) -> Any:
    is_maybe = isinstance(value, Maybe) and value.absent is core.UNBOUND
    cx.require(value.present if is_maybe else value is not core.UNBOUND, UnboundLocalError)
    return value.value if is_maybe else value


@rule(core.truth, bool)
def _truth(cx: Containers, value: Any) -> Any:
    return NotImplemented if isinstance(value, Term | View) else cx.truth(value)


@rule("operator.not")
def _not(cx: Containers, value: Any) -> Any:
    truth = cx.truth(value)
    return cx.call(operator.xor, truth, True)


@rule("operator.is")
def _is(cx: Containers, a: Any, b: Any) -> Any:
    if a is not None and b is not None:
        raise Unknown("a test of identity with something other than None")
    other = b if a is None else a
    return _not(cx, other.present) if isinstance(other, Maybe) and other.absent is None else other is None


rule("operator.is_not")(lambda cx, a, b: _not(cx, _is(cx, a, b)))


# Lists and tuples.


@rule(len, "container_len")
def _len(cx: Containers, items: Any) -> Any:
    return cx.elements(items).count if is_container(items) else NotImplemented


@rule(operator.getitem, "list_getitem", core.tuple_getitem)
def _item(cx: Containers, items: Any, index: Any) -> Any:
    if not is_container(items):
        return NotImplemented
    contents = cx.contents(items)
    listed = Bundle(list, contents) if isinstance(contents, tuple) else contents
    if isinstance(listed, Columns) or (isinstance(index, Term) and listed.kind is list):
        return cx.item(cx.as_columns(listed), index)
    return cx.run(declared(operator.getitem), [items, index], ())


rule("list.append")(lambda cx, items, item: cx.append(items, item))


@rule("list.extend")
def _extend(cx: Containers, items: Any, more: Any) -> None:
    if more is items:
        more = tuple(cx.collected(more))
    cx.folded(more, lambda _, item: cx.append(items, item), None)


@rule(list)
def _list(cx: Containers, source: Any = ()) -> Any:
    _extend(cx, items := cx.new_list(()), source)
    return items


rule(tuple)(lambda cx, source=(): tuple(cx.collected(source)))


@rule("unpack")
def _unpack(cx: Containers, source: Any, before: int, after: int | None = None) -> Any:
    items = cx.collected(source, before if after is None else None)
    cx.require(len(items) == before if after is None else len(items) >= before + after, ValueError)
    end = len(items) - (after or 0)
    return tuple(items) if after is None else (*items[:before], cx.new_list(items[before:end]), *items[end:])


@rule(operator.add)
def _concatenated(cx: Containers, a: Any, b: Any) -> Any:
    if not (is_container(a) and is_container(b)):
        return NotImplemented
    if not isinstance(a, Object):
        return (*cx.collected(a), *cx.collected(b))
    _extend(cx, joined := _list(cx, a), b)
    return joined


@rule(operator.mul)
def _repeated(cx: Containers, a: Any, b: Any) -> Any:
    items, times = (a, b) if is_container(a) else (b, a)
    return (
        cx.run(declared(operator.mul), [items, times], ())
        if is_container(items) and isinstance(times, int)
        else NotImplemented
    )


# Iteration.


@rule(range)
def _range(cx: Containers, *bounds: Any) -> Any:
    full = (0, *bounds, 1)[:3] if len(bounds) == 1 else (*bounds, 1)[:3]
    return Bundle(range, tuple(each if isinstance(each, int) else cx.call(int, each) for each in full))


rule(core.make_iterator)(
    lambda cx, source: (
        source if isinstance(cx.contents(source), Elements | Pending) else cx.iterator(cx.elements(source))
    )
)


@rule(zip)
def _zip(cx: Containers, *sources: Any, strict: Any = False) -> Any:
    each = list(map(cx.elements, sources))
    for other in each[1:] if strict else ():
        cx.require(other.count == each[0].count, ValueError)
    count = reduce(lambda a, b: cx.call(min, a, b), [one.count for one in each])
    if (listed := any(one.listed for one in each)) and not isinstance(count, int):
        raise Unknown("a list that is zipped with something of unknown length")
    return cx.iterator(Elements(count, lambda at: tuple(one.at(at) for one in each), listed))


@rule(enumerate)
def _enumerate(cx: Containers, iterable: Any, start: Any = 0) -> Any:
    found = cx.elements(iterable)
    numbers = cx.elements(Bundle(range, (start, start, 1)))  # which goes on past its end
    return cx.iterator(Elements(found.count, lambda at: (numbers.at(at), found.at(at)), found.listed))


@rule(reversed)
def _reversed(cx: Containers, source: Any) -> Any:
    found = cx.elements(source)
    last = found.count - 1
    return cx.iterator(Elements(found.count, lambda at: found.at(last - at), found.listed))


@rule(sum)
def _sum(cx: Containers, source: Any, start: Any = 0) -> Any:
    return cx.folded(source, lambda total, item: cx.call(operator.add, total, item), start)


def _extreme(pick: Any) -> Rule:
    def picked(cx: Containers, *given: Any) -> Any:
        if len(given) == 2:
            return NotImplemented if any(isinstance(each, Term | View) for each in given) else pick(given)
        source = given[0] if len(given) == 1 else given
        if isinstance(cx.contents(source), Pending | Elements):
            source = _list(cx, source)
        return cx.folded(source, lambda best, item: cx.call(pick, best, item), cx.call(operator.getitem, source, 0))

    return picked


for _pick in (builtins.max, builtins.min):
    rule(_pick)(_extreme(_pick))
