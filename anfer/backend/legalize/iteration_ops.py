"""Rules for the functions that make or consume iterators."""

import builtins
import functools
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.terms import Term
from anfer.backend.legalize.containers import Containers, Elements, Pending
from anfer.backend.legalize.memory import Bundle, Object, View
from anfer.backend.legalize.python_ops import Rule, negated, rule
from anfer.ir import core
from anfer.ops.originals import math, np
from anfer.ops.python.stdlib.itertools import product


@rule(range)
def ranged(cx: Containers, *bounds: Any) -> Any:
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
    def numbered(take: Callable[[Any], None]) -> None:
        def step(number: Any, item: Any) -> Any:
            take((number, item))
            return number + 1

        cx.folded(iterable, step, start)

    if isinstance(cx.contents(iterable), Pending):
        return cx.memory.allocate(Pending(numbered))
    found = cx.elements(iterable)
    numbers = cx.elements(Bundle(range, (start, start, 1)))  # which goes on past its end
    return cx.iterator(Elements(found.count, lambda at: (numbers.at(at), found.at(at)), found.listed))


@rule(reversed)
def _reversed(cx: Containers, source: Any) -> Any:
    found = cx.elements(source)
    last = found.count - 1
    return cx.iterator(Elements(found.count, lambda at: found.at(last - at), found.listed))


@rule(product)
def _product(cx: Containers, *sources: Any) -> Any:
    """It takes all the items at once, so later changes to a list do not show."""
    each = [cx.elements(cx.mapped(source) if isinstance(source, Object | View) else source) for source in sources]

    def at(number: Any) -> Any:
        items = []
        for one in reversed(each):
            items.append(one.at(number % one.count))
            number = number // one.count
        return tuple(reversed(items))

    count, listed = math.prod(one.count for one in each), any(one.listed for one in each)
    if listed and not isinstance(count, int):
        raise Unknown("the product of a list with something of unknown length")
    return cx.iterator(Elements(count, at, listed))


@rule(np.ndindex)
def _ndindex(cx: Containers, *shape: Any) -> Any:
    sizes = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape
    return _product(cx, *[ranged(cx, size) for size in sizes])


@rule(next)
def _next(cx: Containers, iterator: Any) -> Any:
    found = cx.elements(iterator)
    cx.require(found.count > 0, StopIteration)
    cx.memory.restore(iterator, Elements(found.count - 1, lambda at: found.at(at + 1), found.listed))
    return found.at(0)


def exists(cx: Containers, source: Any, test: Callable[[Any], Any]) -> Any:
    def body(item: Any, _: Any) -> Any:
        return (holds := cx.truth(test(item))), (holds,)

    return cx.for_each(source, body, (False,))[0]


rule(any)(lambda cx, source: exists(cx, source, lambda item: item))
rule(all)(lambda cx, source: negated(cx, exists(cx, source, partial(negated, cx))))


@rule(functools.reduce)
def _reduce(cx: Containers, function: Any, source: Any, *start: Any) -> Any:
    rest = source if start else cx.call(core.make_iterator, source)
    return cx.folded(rest, lambda *pair: cx.call_value(function, pair), start[0] if start else _next(cx, rest))


@rule(sum)
def _sum(cx: Containers, source: Any, start: Any = 0) -> Any:
    return cx.folded(source, lambda total, item: cx.call(operator.add, total, item), start)


def _extreme(pick: Any) -> Rule:
    def picked(cx: Containers, *given: Any) -> Any:
        if len(given) == 2:
            return NotImplemented if any(isinstance(each, Term | View) for each in given) else pick(given)
        source = given[0] if len(given) == 1 else given
        if isinstance(cx.contents(source), Pending | Elements):
            source = cx.mapped(source)
        return cx.folded(source, lambda best, item: cx.call(pick, best, item), cx.call(operator.getitem, source, 0))

    return picked


for _pick in (builtins.max, builtins.min):
    rule(_pick)(_extreme(_pick))
