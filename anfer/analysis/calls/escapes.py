"""What unknown code may do with the functions that it is given: call them at any time, with anything."""

from anfer.analysis.calls.evaluators import captured_values
from anfer.analysis.calls.summaries import follow
from anfer.analysis.engine import Engine
from anfer.analysis.frames import PathEnds, Step
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import ANY, Scope, Value
from anfer.ir.errors import AnferError
from anfer.ir.graph import Constant, Graph


def settle(engine: Engine) -> Step[None]:
    """Analyse the escaped functions for what they let escape in turn. Their errors depend on calls we cannot see."""
    frame, span = engine.frame, engine.span
    found, guarded, foreign = len(frame.findings), frame.guarded, frame.foreign
    frame.guarded, frame.foreign = False, True
    engine.undecided_depth += 1
    seen: set[Value] = set()
    while engine.escaping:
        pending, engine.escaping = [value for value in dict.fromkeys(engine.escaping) if value not in seen], []
        seen.update(pending)
        later: list[Value] = []
        for value in pending:
            if type(value) is Scope:
                _share(engine, value)
            elif type(value) is Closure:
                yield from _call_blindly(engine, value)
            later += engine.escaping
            engine.escaping = []
        engine.escaping = later
    engine.undecided_depth -= 1
    frame.guarded, frame.foreign, engine.span = guarded, foreign, span
    del frame.findings[found:]
    engine.may_raise_here()


def _share(engine: Engine, scope: Scope) -> None:
    for namespace in getattr(scope.namespace, "mro", [scope.namespace]):
        engine.exposure.namespaces[namespace] = None
        engine.give_up_variables(namespace, engine.exposure.assigned)
        for name in namespace.names():
            value = engine.read_slot(namespace.slot(name))
            if type(value) is not Scope:
                engine.escape(value)


def _body_of(engine: Engine, function: Graph) -> Graph:
    """The function, or its worst case if it cannot be lowered."""
    stand_ins = engine.restart_state.meta_graphs
    if function in stand_ins:
        return stand_ins[function]
    try:
        return function.open()
    except AnferError:
        assert function.worst_case is not None
        return stand_ins.setdefault(function, function.worst_case())


def _call_blindly(engine: Engine, closure: Closure) -> Step[None]:
    graph = _body_of(engine, closure.graph)
    if any(summary.foreign for summary in engine.running.get(graph, ())):
        return
    values = [*captured_values(engine, closure), *[ANY] * (len(graph.parameters) - graph.captures)]
    for default in closure.graph.signature.defaults.values() if closure.graph.signature else ():
        if isinstance(default, Constant):
            engine.escape(default.type or engine.world.value_of(engine, default.value))
    before = engine.store.fork()
    try:
        node = yield from engine.aside(follow(engine, graph, [Constant(None, value) for value in values]))
        engine.escape(node.type)
    except PathEnds:
        pass
    engine.store = engine.heap.merge(before, engine.store)
