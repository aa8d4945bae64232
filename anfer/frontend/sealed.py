"""Instances of the user's subclasses of built-in containers: their methods are followed, and their contents are not.

Such an object is `Sealed` for as long as no attribute of its own hides a member of its class, and no unknown code has
it. The operations here keep it so. Any other lets it escape, with all the methods of its class.
"""

import gc
from collections.abc import Sequence
from typing import Any

from anfer.analysis.context import Keywords, Step
from anfer.analysis.engine import Engine
from anfer.analysis.lattice.functions import Closure, Partial
from anfer.analysis.lattice.values import ANY, NONE, NamespaceValue, Opaque, Sealed, concrete
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.services.nodes import retyped
from anfer.analysis.services.variables import load_slot
from anfer.ir import core
from anfer.ir.graph import Node, member_name
from anfer.ir.primitive import Primitive
from anfer.ops.python.builtins.scalars import len_
from anfer.ops.python.objects.classes import Class, sealed_class
from anfer.ops.python.objects.data_model import is_special, special_names
from anfer.ops.python.objects.members import accessor, binding, is_a
from anfer.ops.python.protocols.subscripts import delitem, getitem, setitem
from anfer.ops.python.protocols.truth import in_, not_, not_in

# The operations that the container carries out itself, each with the position of the container among its operands.
_ON_CONTENTS = {getitem: 0, setitem: 0, delitem: 0, len_: 0, core.truth: 0, not_: 0, in_: 1, not_in: 1}
# All that those operations, and the container's methods, look up in a subclass.
_HOOKS = sorted(special_names("getitem setitem delitem missing contains iter len bool setattr"))
_CALL_THE_CLASS = ("copy", "fromkeys")


def hides_no_member(real: Any) -> bool:
    fields = getattr(real, "__dict__", {})
    return type(fields) is dict and not any(type(name) is not str or hasattr(type(real), name) for name in fields)


def held_by(real: Any) -> list[Any]:
    """Its items and the values of its attributes."""
    fields = getattr(real, "__dict__", {})
    own = id(fields), id(type(real))
    return [*fields.values(), *(each for each in gc.get_referents(real) if id(each) not in own)]


def elaborate(engine: Engine, primitive: Primitive, args: Sequence[Node], keywords: Keywords) -> Step[Node] | None:
    """None if the application is not one of those that keep an object sealed."""
    position = _ON_CONTENTS.get(primitive, 0)
    if position >= len(args):
        return None
    owner = args[position].type
    if primitive is core.call and type(owner) is NamespaceValue and getattr(owner.namespace, "container", None):
        return _construct(engine, owner.namespace, args, keywords)
    is_super = type(owner) is Opaque and owner.kind is super
    if (cls := sealed_class(engine, owner.parts[1] if is_super else owner)) is None:
        return None
    if primitive in (core.attribute, core.method) or (primitive is core.set_attribute and not is_super):
        return _use_attribute(engine, cls, primitive, args, keywords)
    if is_super:
        return None
    if primitive is core.call:
        return _use_attribute(engine, cls, core.method, [args[0], engine.constant("__call__"), *args[1:]], keywords)
    return _leave_to_container(engine, cls, primitive, args, keywords) if primitive in _ON_CONTENTS else None


def _find(engine: Engine, cls: Class, name: str, after: int = 0) -> Node | None:
    """The member that one of the user's classes defines. Raises `Unknown` if that may change."""
    for owner in cls.mro[after:]:
        if owner.abandoned or owner.slot(name).volatile:
            raise Unknown(f"{owner.name} is changed in a way that is not followed")
        if (found := load_slot(engine, owner.slot(name))) or name in owner.stored:
            return found
    return None


def _construct(engine: Engine, cls: Class, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    callee, *args = operands
    if (initialiser := _find(engine, cls, "__init__")) is None:
        _check_no_hooks(engine, cls)
        engine.run_unknown_code(*[arg.type for arg in args])
        return engine.residualize(core.call, operands, engine.allocate(Sealed(cls)), keywords)
    if type(initialiser.type) is not Closure:
        raise Unknown(f"the constructor of {cls.name} is not followed")
    new = [callee, engine.constant("__new__"), callee]
    instance = engine.residualize(core.method, new, engine.allocate(Sealed(cls)))
    if (yield from engine.call(initialiser, [instance, *args], keywords)).type is not NONE:
        cls.abandon()
    return instance


def _use_attribute(
    engine: Engine, cls: Class, primitive: Primitive, operands: Sequence[Node], keywords: Keywords
) -> Step[Node]:
    (receiver, _, *args), name = operands, member_name(operands)
    is_super, is_call = type(receiver.type) is Opaque, primitive is core.method
    found = _find(engine, cls, name, concrete(receiver.type_as(Opaque).fields[0]) if is_super else 0)
    if found is None:
        is_inherited = hasattr(cls.container, name) or is_special(name)
        if is_inherited and not (is_call and _stays_inside(name)):
            raise Unknown(f"{cls.name}.{name} is not modelled")
        return (yield from _leave_to_container(engine, cls, primitive, operands, keywords))
    if args and not is_call:
        raise Unknown(f"an attribute hides {cls.name}.{name}")
    if is_super:
        receiver = engine.emit(core.receiver, [receiver], receiver.type_as(Opaque).fields[1])
    if is_a(property, found):
        found = yield from engine.call(accessor(engine, found, "getter", name), [receiver])
    elif bound := binding(engine, found, receiver, cls, is_call):
        found, leading = bound
        if leading and not is_call:
            hidden = retyped(engine, operands[0], ANY)
            return engine.residualize(
                primitive, [hidden, operands[1]], Partial(found.type, (leading[0].type,), (), True)
            )
        args = [*leading, *args]
    return (yield from engine.call(found, args, keywords)) if is_call else found


def _stays_inside(name: str) -> bool:
    """Whether a method of the container neither runs the user's constructor nor hands out the object."""
    return name == "__init__" or not (is_special(name) or name in _CALL_THE_CLASS)


def _leave_to_container(
    engine: Engine, cls: Class, primitive: Primitive, args: Sequence[Node], keywords: Keywords
) -> Step[Node]:
    """Apply an op that the built-in container carries out. The other operands escape, and the object does not."""
    _check_no_hooks(engine, cls)
    position, operands = _ON_CONTENTS.get(primitive, 0), list(args)
    operands[position] = retyped(engine, args[position], ANY)
    return (yield from engine.apply(primitive, operands, keywords))


def _check_no_hooks(engine: Engine, cls: Class) -> None:
    if hook := next((name for name in _HOOKS if _find(engine, cls, name)), None):
        raise Unknown(f"{cls.name} overrides {hook}")
