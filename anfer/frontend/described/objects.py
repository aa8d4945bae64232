"""What an intrinsic needs to make and change described objects itself."""

from collections.abc import Sequence

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.values import Const, Instance, Value, concrete
from anfer.analysis.machine import machine_of
from anfer.analysis.reporting.explain import MADE_AT
from anfer.ir import core
from anfer.ir.graph import Constant, Node
from anfer.ir.source import Span
from anfer.ops.libraries import intrinsic
from anfer.ops.python.objects.classes import class_of, with_fields


def new_object(context: RuleContext, name: str, /, **fields: Value) -> Value:
    """An object of the described class of this dotted name. Its `__init__` is not run."""
    described = machine_of(context).world.described  # type: ignore[attr-defined]
    cls = described.code.value_of(described.member(name)).namespace
    return context.allocate(with_fields(Instance(cls, (), ()), fields))


@intrinsic
def member(context: RuleContext, path: Value) -> Value:
    """What another description says of a dotted name, so that neither imports the other."""
    return machine_of(context).world.described.value_at(concrete(path))  # type: ignore[attr-defined, no-any-return]


def fields_of(context: RuleContext, value: Value, cls: type) -> dict[str, Value] | None:
    """None unless it is an object of the described class, or of a subclass."""
    contents = context.load(value)
    if type(contents) is Instance and any(each.real is cls for each in contents.kind.mro):
        facts = machine_of(context).store.path_facts  # an array in a field may have been changed in place
        return dict(zip(contents.names, map(facts.view, contents.values) if facts else contents.values))
    return None


def field_node(context: RuleContext, fields: dict[str, Value], name: str) -> Node:
    """An operand from among an object's fields. A message traces its sizes to the line that made the object."""
    node = context.node_for(fields[name])
    if type(place := fields.get(MADE_AT)) is Const:
        node.name, node.span = MADE_AT, place.value
    return node


def class_name(context: RuleContext, value: Value) -> str:
    return cls.name if (cls := class_of(context.load(value))) else ""


def call_method(
    context: RuleContext, owner: Node, name: str, args: Sequence[Node] = (), keywords: Keywords = ()
) -> Step[Node]:
    return context.apply(core.method, [owner, Constant(name, Const(name)), *args], keywords)


def expect_layers(context: RuleContext, count: int) -> None:
    """So many layers are made, called or listed here. `check` allows itself the steps that they take."""
    machine = machine_of(context)
    machine.call_policy.expect(machine.span, count)


def users_variables(context: RuleContext) -> dict[str, Value]:
    """The parameters of the running function, by which a message can name an object. None of a description's."""
    machine = machine_of(context)
    parameters = () if machine.span.source.is_description else machine.frame.typed.parameters
    return {each.name: each.type for each in parameters if each.name}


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
