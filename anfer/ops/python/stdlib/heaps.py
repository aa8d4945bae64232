"""`heapq` and `bisect`. A list that they rearrange has one type for all its items."""

import bisect
import heapq
from typing import Any

from anfer.analysis.context import RuleContext, Step
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import as_many, join
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import FALSE, INT, NEVER, NONE, Array, Many, Value, size_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import always
from anfer.ir.traits import Trait
from anfer.ops.declare import SORTS, function
from anfer.ops.python.builtins.containers import STORES, sequence_in
from anfer.ops.python.builtins.ordering import sorted_contents
from anfer.ops.python.builtins.scalars import FLAT
from anfer.ops.python.protocols.callbacks import COMPARING, GATHERS, may_call_methods
from anfer.ops.python.protocols.iteration import collect


def _rearranged(context: RuleContext, items: Value, added: Value, gain: int) -> Step[Value]:
    """Give the list one more kind of item and a new length. The result is any of its items."""
    context.expose(items, added)
    yield from may_call_methods(context, [items, added], COMPARING)
    old = as_many(sequence_in(context, items))
    if old.kind is not list:
        raise Unknown("the heap is not a list")
    if old.length == 0 and gain < 0:
        raise Fault(IndexError, "index", "the heap is empty")
    if join(old.item, added) is NEVER and gain < 0:
        raise Unknown("the heap has no item yet")
    context.write(items, Many(list, join(old.item, added), old.length + gain))
    return join(old.item, added)


def _declare_change(module: Any, name: str, gain: int, gives_item: bool) -> None:
    @function(
        getattr(module, name),
        path=f"{module.__name__}:{name}",
        kind="stateful_eval",
        effects=STORES,
        raises=always,
        traits={Trait.CONTAINER},
    )
    def change(context: RuleContext, items: Value, item: Value = NEVER, /) -> Step[Value]:
        any_item = yield from _rearranged(context, items, item, gain)
        return any_item if gives_item else NONE


_declare_change(heapq, "heapify", 0, False)
_declare_change(heapq, "heappush", 1, False)
_declare_change(heapq, "heappop", -1, True)
_declare_change(heapq, "heappushpop", 0, True)
_declare_change(heapq, "heapreplace", 0, True)


def _best(context: RuleContext, n: Value, iterable: Value, key: Value = NONE) -> Step[Value]:
    context.expose(iterable)
    items = as_many((yield from collect(context, iterable, eager=False)))
    if (wanted := size_of(n)) != 0:
        yield from sorted_contents(context, Many(tuple, items.item), key, FALSE)
    return Many(list, items.item, UNKNOWN if wanted is None else sizes.minimum(items.length, sizes.maximum(wanted, 0)))


def _position(context: RuleContext, a: Value, x: Value, lo: Value = NONE, hi: Value = NONE) -> Step[Value]:
    if type(a) is not Array:
        sequence_in(context, a)
    context.expose(a, x)
    yield from may_call_methods(context, [a, x], COMPARING)
    return INT


for _run in (heapq.nsmallest, heapq.nlargest):
    function(_run, kind="stateful_eval", effects=GATHERS, raises=always, **SORTS)(_best)
for _side in ("left", "right"):
    _declare_change(bisect, f"insort_{_side}", 1, False)
    _name = f"bisect_{_side}"
    function(getattr(bisect, _name), path=f"bisect:{_name}", kind="stateful_eval", raises=always, gradient=FLAT)(
        _position
    )
