"""What an intrinsic needs to make and change described objects itself."""

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.values import Instance, Value
from anfer.analysis.machine import machine_of
from anfer.ir.source import Span
from anfer.ops.python.objects.classes import with_fields


def new_object(context: RuleContext, name: str, /, **fields: Value) -> Value:
    """An object of the described class of this dotted name. Its `__init__` is not run."""
    described = machine_of(context).world.described  # type: ignore[attr-defined]
    cls = described.code.value_of(described.member(name)).namespace
    return context.allocate(with_fields(Instance(cls, (), ()), fields))


def set_fields(context: RuleContext, owner: Value, /, **fields: Value) -> None:
    if isinstance(contents := context.load(owner), Instance):
        context.write(owner, with_fields(contents, fields))


def users_span(context: RuleContext) -> Span:
    """Where the user's code calls the description that is running."""
    machine = machine_of(context)
    span, frame = machine.span, machine.frame
    while span.source.is_description and frame.caller:
        span, frame = frame.call, frame.caller
    return span
