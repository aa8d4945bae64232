"""Taking a node apart as a compound pattern asks: one argument for each of the pattern's parts.

This does it for calls, displays and instances, and `spellings.py` for the applications of ops.
"""

import inspect
import os
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any

from anfer.analysis.constants import constant, constant_of_type
from anfer.analysis.lattice.values import UNBOUND, Instance, Items, Opaque, Value, is_constant, members
from anfer.analysis.world import World
from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.language import OPS
from anfer.ir.regions import without_assumptions
from anfer.ir.schema import Schema, split_keywords
from anfer.ir.traits import Trait
from anfer.optimizer.rewriting.captures import SYNTHESIZED
from anfer.optimizer.rewriting.patterns import Call, Compound, Display, Optional, Rest

Split = Callable[[Node], Iterable[Sequence[Any]]]  # each way to take the node apart; none if it does not fit
Arguments = dict[int | str, Any]  # by `Schema.place`
ABSENT = Constant(None)  # an optional operand that was left out


def by_place(schema: Schema, args: Sequence[Any], keywords: Sequence[str]) -> Arguments:
    positional, named = split_keywords(args, keywords)
    return {**dict(enumerate(positional)), **{schema.place(name): arg for name, arg in named.items()}}


def defaults_of(schema: Schema) -> Arguments:
    values = {name: d if isinstance(d, Value) else World.plain_value(d) for name, d in schema.defaults.items()}
    return {schema.place(name): constant_of_type(v) for name, v in values.items() if is_constant(v)}


def selector(pattern: Compound, schema: Schema) -> Callable[[Arguments], list[Any] | None]:
    """Picks the argument for each part. It gives None if one is missing, or if one is left that the pattern lacks."""
    wanted, defaults = by_place(schema, pattern._parts, pattern._keywords), defaults_of(schema)

    def select(given: Arguments) -> list[Any] | None:
        picked: list[Any] = []
        for place, part in wanted.items():
            if type(part) is Rest:
                picked.append([given.pop(at) for at in list(given) if isinstance(at, int) and at >= int(place)])
            elif (found := given.pop(place, ABSENT if type(part) is Optional else defaults.get(place))) is None:
                return None
            else:
                picked.append(found)
        only_defaults = all(place in defaults and defaults[place].type is node.type for place, node in given.items())
        return picked if only_defaults or pattern._extras else None

    return select


def splitter(pattern: Compound) -> Split:
    head = pattern._head
    schema, names = (Schema.of(head), inspect.signature(head).parameters) if type(pattern) is Call else (Schema(), {})
    select = selector(pattern, schema)

    def split(node: Node) -> Iterable[Sequence[Any]]:
        if type(pattern) is Call:
            given = _arguments_of(node, head, schema, names)
        else:
            given = _items_of(node, head) if type(pattern) is Display else _fields_of(node, pattern)
        picked = None if given is None else select(given)
        return () if picked is None else (picked,)

    return split


def _arguments_of(node: Node, function: Any, schema: Schema, names: Container[str]) -> Arguments | None:
    """`names` are the function's own parameters. The callee also has one for each value that it captures."""
    if type(node) is not Apply or (callee := callee_of(node)) is None or not _is_specialization(callee, function):
        return None
    given: Arguments = {}
    for parameter, arg in zip(callee.parameters, node.args[1:]):
        if schema.rest is not None and parameter.name == schema.rest:
            given.update(enumerate((_items_of(arg, (tuple,)) or {}).values(), len(schema.positional)))
        elif parameter.name is not None and parameter.name in names:
            given[schema.place(parameter.name)] = arg
    return given


def _is_specialization(typed: Graph, function: Any) -> bool:
    """A graph that was read from source, or a nested function's, is known only by where it is defined."""
    real = getattr(typed.origin, "origin", None)
    if inspect.isfunction(real):
        return real is function
    code = function.__code__
    if typed.name != code.co_name or os.path.realpath(typed.span.source.path) != os.path.realpath(code.co_filename):
        return False
    return bool(code.co_firstlineno <= typed.span.line <= max(line or 0 for _, _, line in code.co_lines()))


def _items_of(node: Node, kinds: Sequence[type]) -> Arguments | None:
    """Of a tuple, a list or a slice that is built in view or is a constant."""
    made, value = without_assumptions(node), node.type
    if type(made) is Apply and _class_made_by(made) in kinds:
        return dict(enumerate(made.args))
    if isinstance(value, Items | Opaque) and value.kind in kinds and is_constant(value):
        return dict(enumerate(map(constant_of_type, value.parts)))
    return None


def _class_made_by(node: Apply) -> type | None:
    if Trait.DISPLAY in node.primitive.traits:
        return tuple if node.primitive is core.make_tuple else list
    return slice if node.primitive is OPS.make_slice else None


def _fields_of(node: Node, pattern: Compound) -> Arguments | None:
    """Loads of the attributes that the pattern names. One enters the program only if the replacement uses it."""
    contents, names = node.type, pattern._keywords
    if not (isinstance(contents, Instance) and _is_subclass(contents.kind, pattern._head)):
        return None
    types = {name: value for name, value in zip(contents.names, contents.values) if UNBOUND not in members(value)}
    if not types.keys() >= set(names):
        return None
    return {name: Apply(core.field, [node, constant(name)], (), node.span, SYNTHESIZED, types[name]) for name in names}


def _is_subclass(kind: Any, cls: type) -> bool:
    return any(each.real is cls if isinstance(each.real, type) else each.name == cls.__name__ for each in kind.mro)
