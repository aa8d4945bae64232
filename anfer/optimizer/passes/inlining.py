"""Which functions are inlined: those that fit a size budget, or all that can be."""

from collections.abc import Callable, Sequence

from anfer import limits
from anfer.analysis.effects import surely_has_finalizer
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.values import NONE, is_constant
from anfer.ir import core
from anfer.ir.callgraph import CallGraph
from anfer.ir.graph import Apply, Graph, link_users
from anfer.ir.language import OPS
from anfer.ir.regions import LOOPS, owners, returns, without_assumptions
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.dataflow.lifetimes import ends_a_lifetime
from anfer.optimizer.dataflow.mod_ref import is_load
from anfer.optimizer.inliner import Extent, inline_calls
from anfer.optimizer.single_exit import needs_flag, return_once
from anfer.optimizer.writer import GraphWriter


def inline(effects: ProgramEffects, eager: bool = False) -> bool:
    """Unless `eager`, a function that is worth a name stays one where inlining would remove only the call."""
    calls = effects.calls()
    if len(calls.functions) == 1:
        return False
    has_finalizers = effects.has_finalizers

    def choose(function: Graph, extent: Extent) -> Extent | None:
        sites = calls.sites[function]
        if function in calls.address_taken:
            return None
        if len(sites) == 1 and _only_forwards(calls.entry, sites[0]):
            return extent  # its early returns become the entry's own
        if not _is_worth_its_size(extent.size, sites, eager) or (has_finalizers and ends_a_lifetime(function, sites)):
            return None
        return _with_one_return(function, extent, sites) if extent.nesting else extent

    changed = inline_calls(calls, choose)
    for function in changed:
        link_users(function)
    return bool(changed)


def inline_all(calls: CallGraph, stays: Callable[[Graph, Extent, Sequence[Apply]], bool] = lambda *_: False) -> None:
    """Inline every direct call that is not recursive, in place, unless `stays(function, extent, its calls)`.

    Use lists are left for the caller to rebuild.
    """

    def choose(function: Graph, extent: Extent) -> Extent | None:
        if stays(function, extent, calls.sites[function]):
            return None
        if extent.nesting:
            return_once(function)
        _release_locals(function)
        return extent

    inline_calls(calls, choose)


def _release_locals(function: Graph) -> None:
    """Release its locals that have finalizers, such as open files, where its return would have."""
    end = function.exit
    if end.primitive is core.return_ and not surely_has_finalizer(end.args[0].type):
        writer = GraphWriter(span=end.span)
        for node in function.body:
            is_local = node.name and node.primitive is not core.assume
            if is_local and surely_has_finalizer(node.type) and not node.type.holds_contents:
                writer.emit(OPS.release, [node], NONE)
        function.body[-1:-1] = writer.emitted


def _only_forwards(function: Graph, call: Apply) -> bool:
    """Whether the function does nothing but make this call and return its value."""
    last = function.exit
    return function.body == [call, last] and (last.args == [call] or last.primitive is core.unreachable)


def _is_worth_its_size(size: int, sites: Sequence[Apply], eager: bool) -> bool:
    if size <= limits.INLINED_SIZE:
        return True
    if size * (len(sites) - 1) > limits.INLINED_GROWTH:
        return False
    in_loop = any(owner.primitive in LOOPS for owner in owners(sites[0].graph))
    repeats = len(sites) > 1 or (size > limits.INLINED_GROWTH and in_loop)
    return eager or not repeats or any(map(_passes_an_aggregate, sites))


def _with_one_return(function: Graph, extent: Extent, sites: Sequence[Apply]) -> Extent | None:
    """Each early return becomes one more level of branches. None, with nothing changed, if that would read badly."""
    early = sum(node is not function.exit for node in returns(function))
    around = max(len(list(owners(site.graph))) for site in sites)
    if extent.nesting + early + around > limits.INLINED_NESTING or early > limits.INLINED_RETURNS:
        return None
    if early:
        if needs_flag(function.body):
            return None
        return_once(function)
    return extent._replace(nesting=extent.nesting + early)


def _passes_an_aggregate(call: Apply) -> bool:
    """Whether a tuple, a container or a closure is built for the call or by it, and could then be taken apart."""
    made = [arg for arg in map(without_assumptions, call.args[1:]) if type(arg) is Apply and not is_load(arg)]
    closures = [arg for arg in call.args[1:] if isinstance(arg.type, Function) and arg.type.parts]
    return bool(closures) or any(
        (value.type.parts and not is_constant(value.type)) or value.type.mutable for value in (call, *made)
    )
