"""Declaring a layer: a class whose constructor and `forward` are both rules.

The constructor keeps its arguments as fields, as PyTorch does, and its rule gives the fields that differ from those.
`forward` is the rule of the functional form, which gets each field for which it has a parameter.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from anfer import kit
from anfer.kit import (
    NONE,
    TRUE,
    Const,
    Fault,
    Items,
    Keywords,
    Node,
    Primitive,
    RuleContext,
    Size,
    Step,
    Tensor,
    Unknown,
    Value,
)
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.declaring import R, Rule, apply, bind, primitive, signature, torch
from anfer.libraries.torch.dtypes import F32
from anfer.libraries.torch.nn.module import Fields, initialise, own_fields
from anfer.libraries.torch.values import PARAMETER, TORCH, as_text


def parameter(dtype: Value, *shape: Size, present: Value = TRUE) -> Value:
    """None unless it is `present`, as a bias may not be."""
    made = Tensor(dtypes.named(dtype, F32), shape, TORCH, (), (), PARAMETER)
    return {True: made, False: NONE, None: kit.join_all([made, NONE])}[kit.flag(present)]


def all_fields(constructor: Rule, /, *args: Value, **named: Value) -> Fields:
    defaults = signature(constructor).defaults.items()
    fields = {key: each if isinstance(each, Value) else kit.abstract(each) for key, each in defaults}
    fields |= bind(constructor, args, named) | apply(constructor, *args, **named)
    return {key: value for key, value in fields.items() if key not in ("device", "dtype")}


def _constructor(name: str, rule: Rule, lazy: bool) -> Primitive:
    def typed_fields(*args: Value, **named: Value) -> Value:
        """As pairs, which unlike a dict the engine can remember."""
        return kit.tuple_of(*[kit.tuple_of(Const(key), each) for key, each in all_fields(rule, *args, **named).items()])

    typing = kit.intrinsic(typed_fields, name)

    def __init__(context: RuleContext, self: Value, *args: Value, **named: Value) -> Step[Value]:
        try:
            pairs = yield from context.apply_values(typing, *[kit.INT] * lazy, *args, **named)
        except Fault as fault:
            fault.message = f"{name}: {fault.message}"
            raise
        if not isinstance(pairs, Items):
            raise Unknown(f"{name} is not described for these arguments")
        return initialise(context, self, **{as_text(pair.parts[0]): pair.parts[1] for pair in pairs.items})

    return kit.intrinsic(__init__, name)  # type: ignore[no-any-return]


def _forward(name: str, rule: Rule, typing: Primitive) -> Primitive:
    def forward(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        fields = own_fields(context, args[0].type)
        taken = [each for each in signature(rule).readers if each in fields]
        held = [kit.field_node(context, fields, each) for each in taken]
        return context.apply(typing, [*args[1:], *held], (*keywords, *taken))

    return kit.elaboration(forward, name)  # type: ignore[no-any-return]


def layer(
    names: str, rule: Rule, base: str = "Module", lazy: bool = False, typing: Primitive | None = None
) -> Callable[[R], R]:
    """Decorate the rule of a constructor. `rule` is that of `forward`, whose primitive may be given too.

    A `lazy` layer is not given its first argument, which it takes from its input.
    """

    def decorate(constructor: R) -> R:
        for name in names.split():
            methods = {"__init__": _constructor(name, constructor, lazy), "__module__": __name__}
            methods["forward"] = _forward(name, rule, typing or primitive(rule, name))
            torch.members[f"nn.{name}"] = kit.extensible(type(name, (torch.members[f"nn.{base}"],), methods))
        return constructor

    return decorate


def described(cls: type) -> Any:
    """Decorate a layer that is written as code, as one that is made of other layers is."""
    torch.members[f"nn.{cls.__name__}"] = cls
    return kit.extensible(cls)


def class_of_layer(name: str) -> Any:
    return torch.members[f"nn.{name}"]


def stateless(*args: Value, **named: Value) -> Fields:
    """The constructor of a layer whose options do not matter."""
    return {}
