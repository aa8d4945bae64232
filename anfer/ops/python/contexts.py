"""The `with` statement."""

import contextlib
import io
from collections.abc import Sequence

from anfer.analysis.control import (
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
from anfer.analysis.functions import Closure
from anfer.analysis.values import (
    ANY,
    NONE,
    Opaque,
    Value,
)
from anfer.ir import core
from anfer.ir.graph import Apply, Node
from anfer.ops.python.classes import class_of
from anfer.ops.python.library import real_class


@controls(core.with_)
def _with(engine: Engine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    manager, contents = args[0].type, engine.load(args[0].type)
    engine.expose(manager)
    engine.may_raise_here()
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
    body = yield from attempt(engine, node.regions[0], [entered])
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


def _is_file(contents: Value) -> bool:
    return issubclass(real_class(contents) or object, io.IOBase)


def _plain_method(engine: Engine, value: Value, name: str) -> Value | None:
    cls = class_of(engine.load(value))
    found = cls and cls.find(engine, name)
    return found.type if found and type(found.type) is Closure and not found.type.graph.generator else None
