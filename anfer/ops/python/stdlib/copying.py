"""`copy`, and the functions of `dataclasses` that copy."""

import copy
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from anfer.analysis.calls.cases import in_each_case
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import (
    UNBOUND,
    Array,
    Const,
    Instance,
    NamespaceValue,
    Opaque,
    Record,
    Value,
    inside,
    members,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.objects import copy_reachable
from anfer.ir import core
from anfer.ir.graph import Constant, Node
from anfer.ir.primitive import OPAQUE, PURE, VIEW, Effects, always
from anfer.ir.schema import positional_count
from anfer.ir.traits import Trait
from anfer.ops.declare import differentiates, function
from anfer.ops.python.objects.classes import Class, class_of

_CUSTOM = ("__copy__", "__deepcopy__", "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")


def _plain_contents(context: RuleContext, value: Value) -> Value:
    """The contents of an object that is copied in the ordinary way."""
    contents = context.load(value)
    cls = class_of(contents)
    if (cls and any(cls.find(context, name) for name in _CUSTOM)) or (
        type(contents) is Opaque and value.holds_references
    ):
        raise Unknown("the object copies itself in its own way")
    return contents


def _all_arrays(operands: Sequence[Value]) -> bool:
    return all(type(option) is Array for option in members(operands[0]))


def _shallow(arguments: ArgumentTypes) -> Effects:
    return PURE if _all_arrays(arguments.values) else VIEW


@function(
    copy.copy,
    kind="stateful_eval",
    effects=_shallow,
    raises=lambda operands: not _all_arrays(operands),
    traits={Trait.REARRANGES},
)
def shallow_copy(context: RuleContext, x: Value) -> Value:
    return _plain_contents(context, x)


@function(copy.deepcopy, kind="stateful_eval", raises=lambda operands: not _all_arrays(operands))
def deep_copy(context: RuleContext, x: Value) -> Value:
    return copy_reachable(context, x, lambda original: _plain_contents(context, original))


@differentiates(shallow_copy)
@differentiates(deep_copy)
def _(g: Any, out: Any, x: Any) -> Any:
    return g


def _record_class(cls: Class | None) -> Class:
    """The named tuple or the dataclass that gives the class its fields."""
    owner = next((each for each in (cls.mro if cls else ()) if (each.field_names, each.fields) != (None, None)), None)
    if owner is None or owner.fields is None:
        raise Unknown("the fields of the object are not known")
    return owner


@function(dataclasses.replace, kind="elaborate", splits=(), effects=OPAQUE, raises=always)
def replace(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    if positional_count(args, keywords) != 1:
        raise Fault(TypeError, "arity", "replace() takes one object, and its changes by name")
    options, given = members(args[0].type), dict(zip(keywords, args[1:]))
    cls, *others = {class_of(context.load(option)) for option in options}
    if others:  # objects of one class are not told apart, so that their constructor is called directly
        cases = [[Constant(None, option), *args[1:]] for option in options]
        return (yield from in_each_case(context, replace, args, keywords, cases))
    fields = _record_class(cls).fields or ()
    if not all(field.is_stored and (field.is_parameter or field.name not in given) for field in fields):
        raise Unknown("a field is not both given and stored")
    for field in fields:
        if field.is_parameter and field.name not in given:
            given[field.name] = yield from context.apply(core.attribute, [args[0], context.constant(field.name)])
    return (yield from context.call(context.node_for(NamespaceValue(cls)), list(given.values()), tuple(given)))


def _declare_conversion(run: Any, make: Callable[[list[str], list[Value]], Value]) -> None:
    def converted(value: Value) -> Value:
        if not isinstance(value, Instance):
            return value.map(converted)
        names, stored = list(_record_class(value.kind).field_names or ()), dict(zip(value.names, value.values))
        if sorted(names) != list(value.names) or any(UNBOUND in members(each) for each in value.values):
            raise Unknown("the object has other attributes than its constructor's")
        return make(names, [converted(stored[name]) for name in names])

    @function(run, kind="stateful_eval", raises=always)
    def conversion(context: RuleContext, obj: Value) -> Value:
        whole = context.export(obj)
        plain = not any(type(part) is Opaque or isinstance(part, Closure) for part in inside(whole))
        if not isinstance(whole, Instance) or not plain:
            raise Unknown(f"{run.__name__}() of an unknown object")
        return converted(whole)


_declare_conversion(dataclasses.asdict, lambda names, values: Record(tuple(map(Const, names)), tuple(values)))
_declare_conversion(dataclasses.astuple, lambda names, values: tuple_of(*values))
