"""Declaring a function of PyTorch by its rule.

A rule has the parameters of the real function. It gets each argument as its annotation says, by `values.READERS`, and
so its file must postpone annotations. Where the annotation ends in `| None`, None is passed on as it is.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from anfer import kit
from anfer.kit import NONE, Fault, Primitive, Tensor, Unknown, Value
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.values import PRESUMED, READERS, TORCH, Unranked

Rule = Callable[..., Any]
R = TypeVar("R", bound=Rule)
torch = kit.Library("torch")  # its members have dotted names
_PREFIXES = {"torch": "", "F": "nn.functional."}
_OF_NUMPY = {"axis": "dim", "keepdims": "keepdim"}  # PyTorch takes these names too
_WITHOUT_EFFECT = frozenset({"device", "generator", "inplace", "non_blocking", "pin_memory", "requires_grad"})


class Refusal(RuntimeError, ValueError, IndexError, TypeError, AssertionError):
    """Which of these PyTorch raises varies with the function and the device, so a handler of any may catch it."""


class Signature(NamedTuple):
    positional: tuple[str, ...]
    readers: dict[str, Callable[[Value], Any]]  # for every named parameter
    defaults: dict[str, Any]
    takes_rest: bool
    takes_options: bool


@functools.cache
def signature(rule: Rule) -> Signature:
    """`inspect` would take longer than most analyses of a model."""
    code, listed = rule.__code__, rule.__defaults__ or ()
    names, positional = (
        code.co_varnames[: code.co_argcount + code.co_kwonlyargcount],
        code.co_varnames[: code.co_argcount],
    )
    readers = {name: _reader(rule.__annotations__.get(name, "Value")) for name in names}
    defaults = dict(zip(positional[len(positional) - len(listed) :], listed)) | (rule.__kwdefaults__ or {})
    return Signature(positional, readers, defaults, bool(code.co_flags & 0x04), bool(code.co_flags & 0x08))


def _reader(annotation: str) -> Callable[[Value], Any]:
    read = READERS[annotation.removesuffix(" | None")]
    return (lambda value: None if value is NONE else read(value)) if annotation.endswith(" | None") else read


def bind(rule: Rule, args: Sequence[Value], named: dict[str, Value]) -> dict[str, Value]:
    """The arguments by name, without those that a `*` parameter takes."""
    positional, readers, defaults, takes_rest, takes_options = signature(rule)
    given = dict(zip(positional, args))
    for name, value in named.items():
        name = name if name in readers else _OF_NUMPY.get(name, name)
        if (name in readers or (takes_options and name != "out")) and name not in given:
            given[name] = value
        elif name not in _WITHOUT_EFFECT:
            raise Unknown(f"the argument {name} is not described")
    if (len(args) > len(positional) and not takes_rest) or not readers.keys() <= given.keys() | defaults.keys():
        raise Unknown("this form of the call is not described")
    return given


def apply(rule: Rule, /, *args: Value, **named: Value) -> Any:
    positional, readers = signature(rule)[:2]
    try:
        bound = bind(rule, args, named).items()
        given = {name: readers[name](value) if name in readers else value for name, value in bound}
        if len(args) > len(positional):
            return rule(*[given.pop(name) for name in positional], *args[len(positional) :], **given)
        return rule(**given)
    except Unranked:
        return PRESUMED
    except Fault as fault:
        fault.exception = Refusal
        raise


def primitive(rule: Rule, name: str = "") -> Primitive:
    made: Primitive = kit.intrinsic(lambda *args, **named: apply(rule, *args, **named), name or rule.__name__)
    made.key, made.traits = f"torch.{made.name}", {kit.Trait.DIALECT}
    return made


def declare(made: Any, places: str, name: str) -> None:
    """A place is "torch", "F", "Tensor", or a module within `torch`."""
    for place in places.split():
        if place == "Tensor":
            TORCH.method(name, made)
        else:
            torch.members[_PREFIXES.get(place, f"{place}.") + name] = made


def op(places: str, names: str = "") -> Callable[[R], R]:
    """Decorate the rule of one function or several. The place "Tensor_" adds the methods that work in place."""

    def decorate(rule: R) -> R:
        for name in names.split() or [re.sub("(?<=[a-z])_$", "", rule.__name__)]:
            declare(primitive(rule, name), places.replace("Tensor_", ""), name)
            if "Tensor_" in places:
                TORCH.method(f"{name}_", in_place(rule, f"{name}_"))
        return rule

    return decorate


def in_place(rule: Rule, name: str) -> Primitive:
    def checked(self: Value, *args: Value, **named: Value) -> Value:
        result = apply(rule, self, *args, **named)
        if type(self) is not Tensor or kit.is_presumed_tensor(self):
            return PRESUMED
        try:
            kit.check_fits(result.shape, self.shape, "the tensor that is changed in place")
            dtypes.need_cast(result.dtype, self.dtype)
        except Fault as fault:
            fault.exception = Refusal
            raise
        return self

    made = primitive(rule, name)
    made.abstract_eval = checked
    return made


def reshaping(rule: Rule, name: str) -> None:
    """Declare a method that changes the shape of its tensor in place."""
    typing = primitive(rule, name)

    def change(context: kit.RuleContext, args: Sequence[kit.Node], keywords: kit.Keywords) -> kit.Step[kit.Node]:
        result = yield from context.apply(typing, args, keywords)
        kit.change_form(context, args[0], result.type)
        return result

    TORCH.method(name, kit.elaboration(change, name))
