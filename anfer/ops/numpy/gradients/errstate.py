"""Arithmetic that the forward pass silenced must not raise in the reverse pass, which runs under the caller's traps."""

from collections.abc import Iterable, Sequence

from anfer.analysis.constants import constant
from anfer.analysis.lattice.values import ANY, tuple_of
from anfer.analysis.traps import has_traps, sets_traps
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.language import OPS
from anfer.ir.regions import without_assumptions


def silenced(
    back: Writer, start: int, results: Sequence[Node], statement: Apply | None, functions: Sequence[Graph]
) -> Sequence[Node]:
    """What was written from `start` on is the reverse pass of a statement, or else of all the functions.

    Gives the `results` of that code as they are seen after it.
    """
    if statement is None:
        return _silence(back, start, results) if _may_silence_anywhere(functions) else results
    errstate = _quiet_errstate(statement)
    return _silence(back, start, results, errstate) if errstate and has_traps(functions) else results


def _quiet_errstate(statement: Apply) -> Apply | None:
    """The manager of a `with np.errstate(...)` that only turns traps off."""
    manager = without_assumptions(statement.args[0]) if statement.primitive is core.with_ else None
    if type(manager) is Apply and manager.primitive is OPS.errstate and not sets_traps(manager):
        return manager
    return None


def _may_silence_anywhere(functions: Iterable[Graph]) -> bool:
    """Whether they may turn traps off by other means, which do not show what is silenced, or for how long."""
    return any(_may_silence(node) for function in functions for node in function.walk())


def _may_silence(node: Apply) -> bool:
    if node.primitive is core.with_ or node.primitive is OPS.errstate:
        return sets_traps(node)  # an unknown manager, or modes that are mixed or computed
    return node.primitive.sets_traps is not None and node.primitive is not core.try_


def _silence(back: Writer, start: int, results: Sequence[Node], like: Apply | None = None) -> Sequence[Node]:
    """Put that code under an `np.errstate` like this one, or else one that ignores everything."""
    region = Graph(body=back.emitted[start:])
    del back.emitted[start:]
    region.add_parameter(None, ANY)
    box = back.new_list(packed := tuple_of(*[each.type for each in results]))  # a `with` has no results of its own
    with back.into(region.body):
        back.append(box, back.packed(results))
        back.emit(core.yield_, [])
    modes, keywords = (like.args, like.keywords) if like else ([constant("ignore")], ("all",))
    back.structured(core.with_, [back.apply(OPS.errstate, modes, keywords)], [region])
    return back.unpacked(back.emit(OPS.list_getitem, [box, constant(0)], packed))
