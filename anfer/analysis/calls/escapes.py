"""What unknown code may do with the functions that it is given: call them at any time, with anything."""

from collections.abc import Hashable

from anfer.analysis.calls.evaluators import captured_values
from anfer.analysis.calls.summaries import follow
from anfer.analysis.context import Step
from anfer.analysis.frames import PathEnds
from anfer.analysis.heap.store import skeleton
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import ANY, NamespaceValue, Value
from anfer.analysis.machine import Machine
from anfer.analysis.services.errors import catching
from anfer.analysis.services.variables import give_up_variables, read_slot
from anfer.ir.errors import AnferError
from anfer.ir.graph import Constant, Graph


def settle(machine: Machine) -> Step[None]:
    """Analyse the escaped functions for what they let escape in turn. Their errors depend on calls we cannot see."""
    frame, span = machine.frame, machine.span
    found, guarded, foreign = len(frame.findings), frame.guarded, frame.foreign
    frame.guarded, frame.foreign = False, True
    machine.undecided_depth += 1
    seen: set[Value] = set()
    while machine.escaping:
        # Escaped objects are all alike. A function that makes another of itself, around new cells, would never end.
        fresh = {form: value for value in machine.escaping if (form := skeleton(value)) not in seen}
        pending, machine.escaping = list(fresh.values()), []
        seen.update(fresh)
        machine.steps += len(pending)
        later: list[Value] = []
        for value in pending:
            if type(value) is NamespaceValue:
                _share(machine, value)
            elif type(value) is Closure:
                yield from catching(machine, _call_with_unknowns(machine, value), ())  # it may write and then raise
            later += machine.escaping
            machine.escaping = []
        machine.escaping = later
    machine.undecided_depth -= 1
    frame.guarded, frame.foreign, machine.span = guarded, foreign, span
    del frame.findings[found:]
    machine.may_raise_here()


def _share(machine: Machine, given: NamespaceValue) -> None:
    """Unknown code has a module or a class, and with it all that its variables hold."""
    for namespace in getattr(given.namespace, "mro", [given.namespace]):
        machine.exposure.namespaces[namespace] = None
        give_up_variables(machine, namespace, machine.exposure.assigned)
        for name in namespace.names():
            value = read_slot(machine, namespace.slot(name))
            if type(value) is not NamespaceValue:
                machine.escape(value)


def _body_of(machine: Machine, function: Graph) -> Graph:
    """The function, or its worst case if it cannot be lowered."""
    stand_ins: dict[Hashable, Graph] = machine.restart_state.made
    if function in stand_ins:
        return stand_ins[function]
    try:
        return function.open()
    except AnferError:
        assert function.worst_case is not None
        return stand_ins.setdefault(function, function.worst_case())


def _call_with_unknowns(machine: Machine, closure: Closure) -> Step[None]:
    graph = _body_of(machine, closure.graph)
    if any(summary.foreign for summary in machine.running.get(graph, ())):
        return
    values = [*captured_values(machine, closure), *[ANY] * (len(graph.parameters) - graph.captures)]
    for default in closure.graph.signature.defaults.values() if closure.graph.signature else ():
        if isinstance(default, Constant):
            machine.escape(default.type or machine.world.value_of(machine, default.value))
    before = machine.store.fork()
    try:
        node = yield from machine.aside(follow(machine, graph, [Constant(None, value) for value in values]))
        machine.escape(node.type)
    except PathEnds:
        pass
    machine.store = machine.heap.merge(before, machine.store)
