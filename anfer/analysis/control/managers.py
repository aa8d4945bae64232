"""The `with` statement. A language enters the manager, by `OPS.enter`, and says how it is left."""

from collections.abc import Callable, Sequence

from attrs import frozen

from anfer.analysis.context import RuleContext, Step
from anfer.analysis.control.exceptions import attempt, clean_up, finish_normally
from anfer.analysis.control.regions import emit_structured, resume, run_region
from anfer.analysis.frames import PathEnds
from anfer.analysis.heap.store import Store
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.values import ANY, Ref, Value
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.services.errors import drop_handled, unreported
from anfer.analysis.services.unknown_code import forget
from anfer.ir.graph import Apply, Node
from anfer.ir.language import OPS


@frozen
class Manager:
    """A context manager that has been entered."""

    entered: Value
    # Runs its exit, given whether the body may have raised, and answers whether it swallows that exception.
    # None for an exit that runs no code of the user's and swallows nothing.
    leave: Callable[[bool], Step[bool | None]] | None = None
    catches: Sequence[Value] = (ANY,)  # the classes that it may swallow


def run_with(machine: Machine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    machine.expose(args[0].type)
    machine.may_raise_here()
    manager = yield from OPS.enter(machine, args[0].type)
    if (leave := manager.leave) is None:
        typed, state = yield from run_region(machine, node.regions[0], [manager.entered])
        emit_structured(machine, node, args, [typed])
        return resume(machine, [state.store] if state else [])
    body = yield from attempt(machine, node, args, [manager.entered])
    swallows: bool | None = None

    def cleanup() -> Step[bool]:
        nonlocal swallows
        try:
            swallows = yield from leave(body.raised is not None)
        except PathEnds:
            return False
        return True

    completes = yield from clean_up(machine, body, cleanup)
    if swallows is not False:
        drop_handled(machine, body.found, manager.catches)
    emit_structured(machine, node, args, [body.typed])
    if completes and body.raised and swallows is not False:
        return True
    return (yield from finish_normally(machine, body, cleanup, completes))


def enter_unknown(context: RuleContext, manager: Value, catches: Sequence[Value]) -> Step[Manager]:
    """Enter a manager whose methods are not followed."""

    def leave(raised: bool) -> Step[None]:
        yield from ()

    context.escape(manager)
    yield machine_of(context).settle_escapes()
    return Manager(ANY, leave, catches)


def enter_generator(context: RuleContext, run: Callable[[], Step[Value]], swallows: bool) -> Step[Manager]:
    """Enter a manager that is a generator, which `run` analyses from end to end for what it yields.

    It is run on each side of the body, from a store that covers all that its two halves may see.
    """
    machine = machine_of(context)
    heap, moment = machine.heap, machine.heap.clock

    def run_from(seen: Store) -> Step[Value]:
        before = machine.store.fork()
        start = heap.merge(before, seen)
        machine.store = start.fork()
        with unreported(machine):
            item = yield from run()
        changes, machine.store = machine.store.changes(start), before
        for address, contents in changes.items():
            older = type(address) is not Ref or address in before.cells or address in heap.base
            machine.overwrite(address, join(heap.read(before, address), contents) if older else contents)
        return item

    entered = yield from run_from(machine.store.fork())
    if heap.reachable_young(machine.store, [entered], moment):
        entered = forget(machine, entered)  # the second run would not change these very objects
    inside = machine.store.fork()

    def leave(raised: bool) -> Step[bool]:
        yield from run_from(inside)
        return swallows

    return Manager(entered, leave)
