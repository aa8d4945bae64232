"""The `with` statement."""

import contextlib
import io

from anfer.analysis.calls.generators import PAUSES_UNSEEN
from anfer.analysis.context import RuleContext, Step
from anfer.analysis.control.managers import Manager, enter_generator, enter_unknown
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.order import as_many
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    Items,
    Many,
    Opaque,
    Value,
)
from anfer.ir import core
from anfer.ops.python.library import Wrapping, real_class
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.generators import run_generator


@core.enter.stateful_rule
def _enter(context: RuleContext, manager: Value) -> Step[Manager]:
    contents = context.load(manager)
    if type(contents) is Opaque and contents.kind is Wrapping.MANAGER:
        return (yield from _enter_generator(context, contents.fields[0]))
    if type(contents) is Opaque and contents.kind is not contextlib.suppress:
        # The managers that have rules do not swallow exceptions.
        return Manager(manager if _is_file(contents) else ANY)
    enter, exit_ = (_plain_method(context, manager, name) for name in ("__enter__", "__exit__"))
    if not (enter and exit_):
        return (yield from enter_unknown(context, manager, contents.fields if type(contents) is Opaque else [ANY]))

    def leave(raised: bool) -> Step[bool | None]:
        answer = yield from context.call_values(exit_, manager, *[ANY if raised else NONE] * 3)
        return (yield from context.truth(answer))

    return Manager((yield from context.call_values(enter, manager)), leave)


def _enter_generator(context: RuleContext, pending: Value) -> Step[Manager]:
    graph = getattr(getattr(pending, "callee", None), "graph", None)
    swallows = graph is None or any(each.primitive in (core.try_, core.with_) for each in graph.walk())
    context.refute((PAUSES_UNSEEN, graph), relied_on=False)

    def run() -> Step[Value]:
        items = yield from run_generator(context, pending, True, ANY)
        return as_many(items).item if isinstance(items, Items | Many) and items.parts else ANY

    return enter_generator(context, run, swallows)


def _is_file(contents: Value) -> bool:
    return issubclass(real_class(contents) or object, io.IOBase)


def _plain_method(context: RuleContext, value: Value, name: str) -> Value | None:
    cls = class_of(context.load(value))
    found = cls and cls.find(context, name)
    return found.type if found and type(found.type) is Closure and not found.type.graph.generator else None
