"""What a class's member is to an instance: data, a method or another descriptor."""

import functools

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.functions import Function, Partial, PrimitiveFunction
from anfer.analysis.lattice.values import ANY, NONE, Const, NamespaceValue, Opaque, Value, members
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir import core
from anfer.ir.graph import Node
from anfer.ops.python.library import is_wrapper, real_class
from anfer.ops.python.objects.classes import GENERATED, Class, class_of, is_method

ACCESSORS = "getter", "setter", "deleter"  # the parts of a property


def class_member(context: RuleContext, owner: Node, name: str) -> tuple[Node | None, Node | None, Class | None]:
    """What the class says about the name, the object to bind it to (None for the class itself), and the class."""
    match context.load(owner.type):
        case NamespaceValue(Class() as cls):
            return cls.find(context, name), None, cls
        case Opaque(kind, (Const(int(after)), value)) if kind is super:
            receiver = owner.args[-1] if hasattr(owner, "args") else context.emit(core.receiver, [owner], value)
            if actual := class_of(context.load(value)):
                return actual.find(context, name, after), receiver, actual
            raise Unknown("super() of an unknown object")
        case contents if found := class_of(contents):
            return found.find(context, name), owner, found
    return None, None, None


def is_a(kind: type, found: Node | None) -> bool:
    return found is not None and type(found.type) is Opaque and found.type.kind is kind


def accessor(context: RuleContext, found: Node, role: str, name: str) -> Node:
    """One of the functions of a property."""
    function = found.type_as(Opaque).fields[ACCESSORS.index(role)]
    if function is NONE:
        raise Fault(AttributeError, "attribute", f"the property {name!r} has no {role}")
    return _inner(context, function)


def _inner(context: RuleContext, function: Value) -> Node:
    node = context.node_for(function)
    if function is ANY or (node.value is core.UNNAMED and context.site().building):
        raise Unknown("a member wraps an unknown function")
    return node


def binding(
    context: RuleContext, found: Node, receiver: Node | None, cls: Class, calling: bool = False
) -> tuple[Node, list[Node]] | None:
    """The function behind a class's member, and the operands that it is bound to. None if it is plain data."""
    match found.type:
        case member if is_method(member):
            return found, [receiver] if receiver else []
        case Opaque() if is_wrapper(found.type):
            if not (calling and receiver) or (
                getattr(found, "value", None) is core.UNNAMED and context.site().building
            ):
                raise Unknown("a wrapped method is used as a value")
            return found, [receiver]
        case Opaque(kind, (function,)) if kind is staticmethod:
            return _inner(context, function), []
        case Opaque(kind, (function,)) if kind is classmethod:
            return _inner(context, function), [context.node_for(NamespaceValue(cls))]
        case Opaque(kind) if kind is property and not receiver:
            return None
    if may_bind(found.type):
        raise Unknown("a class attribute that may be a method or a descriptor")
    return None


def may_bind(member: Value) -> bool:
    """Whether reading the member through an instance may give something else than the member."""
    return any(map(_may_bind, members(member)))


def _may_bind(member: Value) -> bool:
    match member:
        case PrimitiveFunction(primitive):
            return hasattr(type(primitive.run), "__get__")
        case Partial(_, _, _, is_method):
            return not is_method and hasattr(functools.partial, "__get__")  # from Python 3.13
    if member is ANY or member is GENERATED or isinstance(member, Function) or is_wrapper(member):
        return True
    return hasattr(real_class(member), "__get__")
