"""Which functions are inlined: those that fit a size budget, or all that can be."""

from collections.abc import Callable, Sequence

from anfer import limits
from anfer.analysis.effects import surely_has_finalizer
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.values import NONE, is_constant
from anfer.ir import core
from anfer.ir.callgraph import CallGraph, callee_of
from anfer.ir.graph import Apply, Graph, link_users
from anfer.ir.inlining import Extent, inline_calls
from anfer.ir.language import OPS
from anfer.ir.regions import LOOPS, owners, returns, without_assumptions
from anfer.ir.source import inlined
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.dataflow.lifetimes import ends_a_lifetime
from anfer.optimizer.dataflow.mod_ref import is_load
from anfer.optimizer.editing import Editor, retyped_in
from anfer.optimizer.single_exit import needs_flag, return_once
from anfer.optimizer.writer import GraphWriter


def inline(effects: ProgramEffects, eager: bool = False) -> bool:
    """Unless `eager`, a function that is worth a name stays one where inlining would remove only the call."""
    calls = effects.calls()
    absorbed = _absorb_main(calls, effects)
    if len(calls.functions) == 1:
        return absorbed
    has_finalizers = effects.has_finalizers

    def choose(function: Graph, extent: Extent) -> Extent | None:
        sites = calls.sites[function]
        if function in calls.address_taken or not _is_worth_its_size(extent.size, sites, eager):
            return None
        if has_finalizers and ends_a_lifetime(function, sites):
            return None
        return _with_one_return(function, extent, sites) if extent.nesting else extent

    changed = inline_calls(calls, choose, retyped_in)
    for function in changed:
        link_users(function)
    return absorbed or bool(changed)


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

    inline_calls(calls, choose, retyped_in)


def _release_locals(function: Graph) -> None:
    """Its return would have closed the files that it opened."""
    end = function.exit
    if end.primitive is core.return_ and not surely_has_finalizer(end.args[0].type):
        writer = GraphWriter(span=end.span)
        for node in function.body:
            is_local = node.name and node.primitive is not core.assume
            if is_local and surely_has_finalizer(node.type) and not node.type.holds_contents:
                writer.emit(OPS.release, [node], NONE)
        function.body[-1:-1] = writer.emitted


def _absorb_main(calls: CallGraph, effects: ProgramEffects) -> bool:
    """An entry that only makes a call takes over the callee's body as it is, early returns and all."""
    entry = calls.entry
    call, last = entry.body[0], entry.exit
    main = callee_of(call)
    if len(entry.body) != 2 or main is None or main in calls.address_taken or len(calls.sites[main]) > 1:
        return False
    if last.args != [call] and last.primitive is not core.unreachable:
        return False
    editor = Editor(effects)
    for parameter in entry.parameters:
        parameter.users = []
    entry.body = main.body
    for node in entry.body:
        node.graph = entry
    for node in entry.walk():
        node.span = inlined(node.span, call.span)
    for parameter, arg in zip(main.parameters, call.args[1:]):
        editor.replace(parameter, editor.retyped(arg, parameter.type, entry.body[0]))
    editor.flush()
    calls.functions.remove(main)
    return True


def _is_worth_its_size(size: int, sites: Sequence[Apply], eager: bool) -> bool:
    if size <= limits.INLINED_SIZE:
        return True
    if size * (len(sites) - 1) > limits.INLINED_GROWTH:
        return False
    in_loop = any(owner.primitive in LOOPS for owner in owners(sites[0].graph))
    repeats = len(sites) > 1 or (size > limits.INLINED_GROWTH and in_loop)
    return eager or not repeats or any(map(_passes_a_carrier, sites))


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


def _passes_a_carrier(call: Apply) -> bool:
    """Whether a tuple, a container or a closure is built for the call or by it, and could then be taken apart."""
    made = [arg for arg in map(without_assumptions, call.args[1:]) if type(arg) is Apply and not is_load(arg)]
    closures = [arg for arg in call.args[1:] if isinstance(arg.type, Function) and arg.type.parts]
    return bool(closures) or any(
        (value.type.parts and not is_constant(value.type)) or value.type.mutable for value in (call, *made)
    )
