"""Recognising the closures that stand for generators in differentiated code. `anfer.ops.resumable` makes them."""

from anfer.analysis.context import RuleContext
from anfer.analysis.heap.store import Heap, Store
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import Value, inside, members
from anfer.ir.source import Span

RESUMABLE = "only differentiated code that is written into the typed program uses the generator"


class Sites(frozenset[Span]):
    """The origin of such a closure's graph: where the generator was made, or those that it draws on."""


def sites_of(value: Value) -> Sites | None:
    return value.graph.origin if type(value) is Closure and type(value.graph.origin) is Sites else None


def keep_native(context: RuleContext, *values: Value) -> None:
    """These go where a real generator is needed. If one is such a closure, start again without replacing it."""
    for site in (site for value in values for option in members(value) for site in sites_of(option) or ()):
        if not context.is_refuted((RESUMABLE, site)):
            context.refute((RESUMABLE, site))


def holds_new_generator(heap: Heap, store: Store, earlier: Store, moment: int) -> bool:
    """Whether an object from before the moment has come to hold such a closure that was made since."""
    changed = [contents for at, contents in store.changes(earlier).items() if not heap.is_young(at, moment)]
    closures = (part for each in changed if each.holds_references for part in inside(each) if sites_of(part))
    return any(heap.is_young(cell, moment) for closure in closures for cell in closure.refs)
