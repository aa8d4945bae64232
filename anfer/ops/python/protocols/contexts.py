"""The `with` statement."""

import contextlib
import io
from collections.abc import Sequence

from anfer.analysis.control.branches import (
    attempt,
    clean_up,
    controls,
    drop_handled,
    emit_structured,
    finish_normally,
    resume,
    run_region,
)
from anfer.analysis.engine import Engine
from anfer.analysis.frames import PathEnds, Step
from anfer.analysis.heap.store import Store
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.order import as_many, join
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    Items,
    Many,
    Opaque,
    Ref,
    Value,
)
from anfer.ir import core
from anfer.ir.graph import Apply, Node
from anfer.ops.python.library import real_class
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.generators import PAUSES_UNSEEN, run_generator
from anfer.ops.python.stdlib.wrappers import Wrapping


@controls(core.with_)
def _with(engine: Engine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    manager, contents = args[0].type, engine.load(args[0].type)
    engine.expose(manager)
    engine.may_raise_here()
    if type(contents) is Opaque and contents.kind is Wrapping.MANAGER:
        return (yield from _with_generator(engine, node, args, contents.fields[0]))
    if type(contents) is Opaque and contents.kind is not contextlib.suppress:
        # The managers that have rules do not swallow exceptions.
        typed, state = yield from run_region(engine, node.regions[0], [manager if _is_file(contents) else ANY])
        emit_structured(engine, node, args, [typed])
        return resume(engine, [state.store] if state else [])
    enter, leave = (_plain_method(engine, manager, name) for name in ("__enter__", "__exit__"))
    entered = (yield from engine.call_values(enter, manager)) if enter and leave else ANY
    if not (enter and leave):
        engine.escape(manager)
        yield engine.settle_escapes()
    body = yield from attempt(engine, node, args, [entered])
    swallows: bool | None = None

    def cleanup() -> Step[bool]:
        nonlocal swallows
        try:
            if enter and leave:
                details = [ANY if body.raised else NONE] * 3
                swallows = yield from engine.truth((yield from engine.call_values(leave, manager, *details)))
        except PathEnds:
            return False
        return True

    completes = yield from clean_up(engine, body, cleanup)
    if swallows is not False:
        drop_handled(engine, body.found, contents.fields if type(contents) is Opaque else [ANY])
    emit_structured(engine, node, args, [body.typed])
    if completes and body.raised and swallows is not False:
        return True
    return (yield from finish_normally(engine, body, cleanup, completes))


def _with_generator(engine: Engine, node: Apply, args: Sequence[Node], pending: Value) -> Step[bool]:
    """The whole generator is run on each side of the body, from a store that covers all that its halves may see."""
    graph = getattr(getattr(pending, "callee", None), "graph", None)
    swallows = graph is None or any(each.primitive in (core.try_, core.with_) for each in graph.walk())
    engine.restart_state.refuted.add((PAUSES_UNSEEN, graph))
    entry, moment = engine.store.fork(), engine.heap.clock

    def run_whole(seen: Store) -> Step[Value]:
        before, found = engine.store.fork(), len(engine.frame.findings)
        start = engine.heap.merge(before, seen)
        engine.store = start.fork()
        items = yield from run_generator(engine, pending, True, ANY)
        changes, engine.store = engine.store.changes(start), before
        for address, contents in changes.items():
            older = type(address) is not Ref or address in before.cells or address in engine.heap.base
            engine.overwrite(address, join(engine.heap.read(before, address), contents) if older else contents)
        del engine.frame.findings[found:]
        return as_many(items).item if isinstance(items, Items | Many) and items.parts else ANY

    entered = yield from run_whole(entry)
    born = engine.heap.reachable_young(engine.store, [entered], moment)
    entered = engine.forget(entered) if born else entered  # the second run would not change these very objects
    inside = engine.store.fork()
    body = yield from attempt(engine, node, args, [entered])

    def cleanup() -> Step[bool]:
        yield from run_whole(inside)
        return True

    yield from clean_up(engine, body, cleanup)
    if swallows:
        drop_handled(engine, body.found, [ANY])
    emit_structured(engine, node, args, [body.typed])
    return bool(swallows and body.raised) or (yield from finish_normally(engine, body, cleanup, True))


def _is_file(contents: Value) -> bool:
    return issubclass(real_class(contents) or object, io.IOBase)


def _plain_method(engine: Engine, value: Value, name: str) -> Value | None:
    cls = class_of(engine.load(value))
    found = cls and cls.find(engine, name)
    return found.type if found and type(found.type) is Closure and not found.type.graph.generator else None
