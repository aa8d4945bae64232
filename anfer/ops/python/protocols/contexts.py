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
    Const,
    Items,
    Many,
    Opaque,
    Value,
    inside,
)
from anfer.ir import core
from anfer.ops.python.library import Wrapping, real_class
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.generators import run_generator


def enter(context: RuleContext, manager: Value) -> Step[Manager]:
    contents = context.load(manager)
    if type(contents) is Opaque and contents.kind is Wrapping.MANAGER:
        return (yield from _enter_generator(context, contents.fields[0]))
    if type(contents) is Opaque and contents.kind is not contextlib.suppress:
        # The managers that have rules do not swallow exceptions.
        return Manager(manager if _is_file(contents) else ANY)
    on_entry, on_exit = (_plain_method(context, manager, name) for name in ("__enter__", "__exit__"))
    if not (on_entry and on_exit):
        return (yield from enter_unknown(context, manager, contents.fields if type(contents) is Opaque else [ANY]))

    def leave(raised: bool) -> Step[bool | None]:
        answer = yield from context.call_values(on_exit, manager, *[ANY if raised else NONE] * 3)
        return (yield from context.truth(answer))

    return Manager((yield from context.call_values(on_entry, manager)), leave)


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


# A handler or a manager shows that the program expects arithmetic to raise.


def _names_trap(classes: Value) -> bool:
    caught = (part.value for part in inside(classes) if type(part) is Const and isinstance(part.value, type))
    return any(each is ArithmeticError or issubclass(each, FloatingPointError | Warning) for each in caught)


def _may_be_strict(manager: Value) -> bool:
    """A manager that has a rule was judged where it was made."""
    return _names_trap(manager) or not (type(manager) is Opaque and isinstance(manager.kind, type))


core.try_.sets_traps = lambda classes: any(map(_names_trap, classes.values))
core.with_.sets_traps = lambda managers: _may_be_strict(managers.values[0])
