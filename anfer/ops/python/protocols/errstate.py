"""`@np.errstate(...)` as a decorator. It is followed as a `with` around a call of the function."""

import functools
import types
from collections.abc import Sequence
from typing import Any

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import NONE
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.services.assumptions import made_once
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, Signature
from anfer.ir.language import OPS
from anfer.ir.primitive import BY_KEY
from anfer.ir.source import Span
from anfer.ops.originals import np

_PLAIN: Any = np.errstate()
_WRAPPER_CODE = _PLAIN(iter).__code__
_MODES = ("all", "divide", "over", "under", "invalid")


def under_errstate(real: types.FunctionType) -> tuple[Any, dict[str, str]] | None:
    """The function inside such a wrapper, and its modes. One that has a `call` function is not followed."""
    if real.__code__ is not _WRAPPER_CODE:
        return None
    cells = {name: cell.cell_contents for name, cell in zip(_WRAPPER_CODE.co_freevars, real.__closure__ or ())}
    if cells["self"]._call is not _PLAIN._call:
        return None
    return cells["func"], {name: mode for name in _MODES if (mode := getattr(cells["self"], f"_{name}")) is not None}


def wrapper_graph(name: str, span: Span, keywords: Keywords, known: Sequence[Constant] = ()) -> Graph:
    """`with np.errstate(**modes): return function(*args, **kwargs)`

    The function and then the modes are `known`, or else captured.
    """
    graph, body = Graph(name, span=span, signature=Signature(rest="args", extra="kwargs")), Graph()

    def parameters(*names: str) -> list[Node]:
        return [graph.add_parameter(each, span=span) for each in names]

    function, *modes = known or parameters("function", *keywords)
    graph.captures = len(graph.parameters)
    call = Apply(BY_KEY["call_spread"], [function, *parameters("args", "kwargs")], ("*", "**"), span, body)
    body.add_parameter(span=span)
    body.body = [call, Apply(core.return_, [call], (), span, body)]
    manager = Apply(OPS.errstate, [*modes], keywords, span, graph)
    statement = body.owner = Apply(core.with_, [manager], (), span, graph)
    statement.regions = (body,)
    graph.body = [manager, statement, Apply(core.return_, [Constant(None, NONE)], (), span, graph)]
    return graph


def decorate(context: RuleContext, manager: Node, args: Sequence[Node]) -> Step[Node]:
    """The analysed code itself applies the decorator."""
    if type(manager) is not Apply or manager.primitive is not OPS.errstate or "call" in manager.keywords:
        raise Unknown("the modes of np.errstate are not known")
    if len(args) != 1 or type(args[0].type) is not Closure:
        raise Unknown("the function that is wrapped is not followed")
    place = _WRAPPER_CODE.co_name, context.site().span, manager.keywords
    graph = made_once(context, (wrapper_graph, *place), lambda: wrapper_graph(*place))
    wrapper = yield from context.apply(core.closure, [Constant(graph, Closure(graph)), *args, *manager.args])
    yield from context.call(context.constant(functools.update_wrapper), [wrapper, *args])
    return wrapper
