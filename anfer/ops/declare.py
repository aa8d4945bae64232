"""Declaring an op: its evaluation, inference, effects, traits, gradient and spelling, in one place.

    @function(np.tril, raises=unless_named, traits={Trait.PADS_WITH_ZEROS})
    def tril(m: Value, k: Value = ZERO) -> Value: ...       # the inference rule; the name becomes the primitive

    @differentiates(tril)
    def _(g: Any, out: Any, m: Any, k: Any = 0) -> Any:
        return np.tril(g, k)

An inference rule takes abstract values where the real function takes real ones, under the same names. It sees no
union at the top of an operand, and lists and dicts by their contents. It returns a value, or raises `Fault` or
`Unknown`. A call that the rule's signature does not fit is an error if it does not fit the real function either,
and unknown code otherwise, so a rule may leave out parameters that it does not model.

The rule's parameters are also the op's `Schema`: those that have a default are its attributes. If the effects depend on
the arguments, `effects` is a function that finds their types by name, as in `arguments.get("copy", TRUE)`.

A gradient rule takes the result's cotangent, the result, the operands, and by name the attributes that were given. It
gives one argument's cotangent. It is plain NumPy, run on `Term`s (and on real arrays by the tests); constants arrive as
themselves. The transform sums the cotangent back to the argument's shape if `broadcasts` is set, and casts it to the
argument's dtype.
"""

from __future__ import annotations

import inspect
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Sequence
from typing import Any

from attrs import evolve

from anfer.analysis.lattice.values import Array, Value, members
from anfer.ir import spelling
from anfer.ir.graph import Apply, Node
from anfer.ir.primitive import BY_KEY, PURE, Gradient, Primitive, Synonym, register
from anfer.ir.traits import Trait
from anfer.ops.failures import unless_static
from anfer.ops.originals import is_patch, np

Declare = Callable[[Callable[..., Any]], Primitive]
Restating = Callable[[Any, Apply], Node | None]
CONTAINERS = (list, dict, deque, OrderedDict, defaultdict)  # their methods only move items
_ITERABLES = ("iterable", "data")  # the names under which the standard library takes one


def primitive(
    name: str,
    key: str,
    run: Any,
    written: spelling.Spelling | None,
    *synonyms: object,
    kind: str = "abstract_eval",
    **fields: Any,
) -> Declare:
    """Decorate a rule to declare a primitive. `kind` is the field of `Primitive` that the rule fills."""
    fields = {"raises": unless_static, "effects": PURE, **fields}
    if fields.pop("takes_sequences", False):
        fields["gradient"] = Gradient(takes_sequences=True)

    def declare(rule: Callable[..., Any]) -> Primitive:
        fields[kind] = rule
        return register(Primitive(name, key, run, spelling=written, **fields), *synonyms)

    return declare


def function(real: Any, *synonyms: object, path: str | None = None, name: str | None = None, **fields: Any) -> Declare:
    """A library function. `path` is "module:name" where the function does not tell it. Synonyms behave identically."""
    module, dotted = path.split(":") if path else (real.__module__, real.__name__)
    written = spelling.Function(module, dotted)
    meant = [] if module in sys.stdlib_module_names and is_patch(real) else [real]
    if module.partition(".")[0] == "numpy":
        fields["traits"] = {Trait.ARRAY_LIKES, *fields.get("traits", ())}
    return primitive(name or dotted, f"{module}.{dotted}", real, written, *meant, *synonyms, **fields)


def method(owner: type, name: str, takes: Callable[..., Any] | None = None, **fields: Any) -> Declare:
    """A method of a library class. NumPy scalars have most methods of `np.ndarray`.

    `takes` has the method's true parameters, where the signature that the library publishes is wrong.
    """

    def run(self: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(self, name)(*args, **kwargs)

    run.__wrapped__ = getattr(owner, name)  # type: ignore[attr-defined]
    if takes:
        run.__signature__ = inspect.signature(takes)  # type: ignore[attr-defined]
    shown, written = fields.pop("shown", name), spelling.Method(name)
    if owner in CONTAINERS:
        fields["traits"] = {Trait.CONTAINER, *fields.get("traits", ())}
    return primitive(shown, f"{owner.__name__}.{name}", run, written, getattr(owner, name), owner=owner, **fields)


def method_like(owner: type, name: str, like: Primitive, rule: Callable[..., Value] | None = None) -> Primitive:
    """The method that does what a function does. It needs a `rule` of its own if it has fewer parameters."""
    rule = rule or like.abstract_eval
    assert rule is not None
    fields: dict[str, Any] = {"effects": like.effects, "raises": like.raises, "gradient": like.gradient}
    synonym = Synonym(like, has_array_receiver if hasattr(np.generic, name) else _has_no_scalar_receiver)
    return method(owner, name, shown=like.name, synonym=synonym, traits=like.traits, **fields)(rule)


def function_like(real: Any, like: Primitive) -> Primitive:
    """Another function that does the same. It stays apart if an operand is unknown: `__array_function__` can tell."""
    assert like.abstract_eval is not None
    fields: dict[str, Any] = {"effects": like.effects, "raises": like.raises, "gradient": like.gradient}
    return function(real, name=like.name, synonym=Synonym(like), traits=like.traits, **fields)(like.abstract_eval)


def has_array_receiver(operands: Sequence[Value]) -> bool:
    return all(type(each) is Array for each in members(operands[0]))


def _has_no_scalar_receiver(operands: Sequence[Value]) -> bool:
    return all(type(each) is Array and each.scalar is False for each in members(operands[0]))


def every_operand(node: Apply) -> Sequence[int]:
    """And what is passed by name in place of one, as in `enumerate(iterable=x)`."""
    count, op = len(node.operands), node.primitive
    named = [at for at, name in enumerate(node.keywords, count) if name in _ITERABLES and _takes_by_name(op, name)]
    return [*range(count), *named]


def _takes_by_name(op: Primitive, name: str) -> bool:
    """To `dict`, every name is only a key."""
    parameter = inspect.signature(op.stateful_eval).parameters.get(name) if op.stateful_eval else None
    return parameter is not None and parameter.kind is not parameter.POSITIONAL_ONLY


def first_operand(node: Apply) -> Sequence[int]:
    return range(len(node.operands))[:1]


# Fields for the builtins that hand on the items of their operands.
ITERATES: dict[str, Any] = {"traits": {Trait.CONTAINER}, "iterates": every_operand}
ITERATES_LAZILY: dict[str, Any] = ITERATES | {"traits": {Trait.CONTAINER, Trait.LAZY}}
SORTS: dict[str, Any] = ITERATES | {"traits": {Trait.CONTAINER, Trait.SORTS}}


def attribute(owner: type, name: str, **fields: Any) -> Declare:
    shown = fields.pop("shown", name)
    return primitive(shown, f"{owner.__name__}.{name}", lambda x: getattr(x, name), spelling.Attribute(name), **fields)


def helper(real: Callable[..., Any], **fields: Any) -> Declare:
    """An op of our own, such as a piece of a gradient. Emitted code carries a copy of its source."""
    name = real.__name__.lstrip("_")
    return primitive(name, f"anfer.{name}", real, spelling.Helper(real), **fields)


def member(owner: type, name: str) -> Primitive | None:
    """The declared method or attribute of a library class."""
    return BY_KEY.get(f"{owner.__name__}.{name}")


def differentiates(
    op: Primitive, parameter: int | str = 0, broadcasts: bool = False
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Decorate the gradient rule for a parameter, which is given by its position or by its name."""

    def attach(rule: Callable[..., Any]) -> Callable[..., Any]:
        op.gradient.rules[parameter if isinstance(parameter, int) else op.schema.place(parameter)] = rule
        op.gradient.broadcasts |= broadcasts
        return rule

    return attach


def restates(*keys: str) -> Callable[[Restating], Restating]:
    """Decorate a `Gradient.restate`. Other ops may share these ops' rules, and do not get it."""

    def attach(form: Restating) -> Restating:
        for key in keys:
            BY_KEY[key].gradient = evolve(BY_KEY[key].gradient, restate=form)
        return form

    return attach


def without_gradient(reason: str, ops: Sequence[Primitive], constant: bool = False) -> None:
    for op in ops:
        op.gradient.reason, op.gradient.constant = reason, constant
