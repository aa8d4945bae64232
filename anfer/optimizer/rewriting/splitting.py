"""Taking a node apart as a compound pattern asks: one operand for each of the pattern's parts."""

import inspect
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from attrs import frozen

from anfer.analysis.lattice.values import (
    UNBOUND,
    Instance,
    Items,
    Opaque,
    Value,
    concrete,
    is_constant,
    members,
    tuple_of,
)
from anfer.analysis.machine import World
from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import BY_KEY, Primitive
from anfer.ir.regions import without_assumptions
from anfer.optimizer.library import LIBRARY
from anfer.optimizer.rewriting.captures import IMAGINED
from anfer.optimizer.rewriting.patterns import (
    ANY_CONSTANT,
    Application,
    Call,
    Compound,
    Display,
    Literal,
    Optional,
    Rest,
)

Split = Callable[[Node], Sequence[Sequence[Any]]]  # each way to take the node apart; none if it does not fit
ABSENT = Constant(None)  # an optional operand that was left out
_MAKERS = {"make_tuple": tuple, "make_list": list, "passing_list": list, "make_slice": slice}


@frozen
class _Parameters:
    """Operands are compared by place: a position if the parameter has one, and otherwise its name."""

    positions: dict[str, int]
    defaults: dict[int | str, Constant]
    starred: tuple[int, str] | None


@cache
def _parameters_of(function: Any) -> _Parameters:
    try:
        listed = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        listed = []
    positions = {p.name: at for at, p in enumerate(listed) if p.kind <= p.POSITIONAL_OR_KEYWORD}
    defaults: dict[int | str, Constant] = {}
    for parameter in listed:
        value = parameter.default if isinstance(parameter.default, Value) else World.plain_value(parameter.default)
        if parameter.default is not parameter.empty and is_constant(value):
            defaults[positions.get(parameter.name, parameter.name)] = Constant(concrete(value), value)
    starred = next(((at, p.name) for at, p in enumerate(listed) if p.kind is p.VAR_POSITIONAL), None)
    return _Parameters(positions, defaults, starred)


@cache
def _gathers_from(primitive: Primitive) -> int | None:
    """Where a method takes one by one what its namesake takes as a tuple, as `x.reshape(2, 3)` does."""
    starred = _parameters_of(primitive.abstract_eval).starred
    if starred and starred[0] and primitive.key in LIBRARY.namesakes:
        namesakes = [BY_KEY[key] for key in LIBRARY.namesakes if BY_KEY[key].name == primitive.name]
        if any(starred[1] in _parameters_of(other.abstract_eval).positions for other in namesakes):
            return starred[0]
    return None


def _by_place(parameters: _Parameters, operands: Sequence[Any], keywords: Sequence[str]) -> dict[int | str, Any]:
    places = [*range(len(operands) - len(keywords)), *[parameters.positions.get(name, name) for name in keywords]]
    return dict(zip(places, operands))


def operands_by_place(node: Apply) -> dict[int | str, Node]:
    args, first, count = node.args, _gathers_from(node.primitive), len(node.args) - len(node.keywords)
    if first is not None and count > first + 1:
        items = args[first:count]
        gathered = Apply(core.make_tuple, items, (), node.span, IMAGINED, tuple_of(*[item.type for item in items]))
        args = [*args[:first], gathered, *args[count:]]
    return _by_place(_parameters_of(node.primitive.abstract_eval), args, node.keywords)


def normalised(pattern: Compound) -> Compound:
    """The pattern with its operands gathered as a node's are."""
    first = _gathers_from(pattern._head) if type(pattern) is Application else None
    parts, count = pattern._parts, len(pattern._parts) - len(pattern._keywords)
    if first is None or count <= first + 1:
        return pattern
    gathered = (*parts[:first], Display((tuple, list), parts[first:count]), *parts[count:])
    return Application(pattern._head, gathered, pattern._keywords, pattern._extras)


def _selector(pattern: Compound, parameters: _Parameters) -> Callable[[dict[int | str, Node]], list[Any] | None]:
    """Picks the operand for each part, from operands by place."""
    wanted, defaults = _by_place(parameters, pattern._parts, pattern._keywords), parameters.defaults

    def select(given: dict[int | str, Node]) -> list[Any] | None:
        picked: list[Any] = []
        for place, part in wanted.items():
            if type(part) is Rest:
                picked.append([given.pop(at) for at in list(given) if isinstance(at, int) and at >= int(place)])
            elif (found := given.pop(place, ABSENT if type(part) is Optional else defaults.get(place))) is None:
                return None
            else:
                picked.append(found)
        idle = all(place in defaults and defaults[place].type is node.type for place, node in given.items())
        return picked if idle or pattern._extras else None

    return select


def splitter(pattern: Compound, commute: bool) -> Split:
    if type(pattern) is Application:
        return _split_application(pattern, commute)
    return (_split_call if type(pattern) is Call else _split_display if type(pattern) is Display else _split_fields)(
        pattern
    )


def _split_application(pattern: Compound, commute: bool) -> Split:
    wanted: Primitive = pattern._head
    family, count = LIBRARY.family(wanted), len(pattern._parts)
    rests = [at for at, part in enumerate(pattern._parts) if type(part) is Rest]
    plain = not (pattern._keywords or rests or _gathers_from(wanted))
    all_rest = rests == [0] and count == 1
    swaps = LIBRARY.commutes.get(wanted.key) if commute and count == 2 and plain else None
    select = None if all_rest else _selector(pattern, _parameters_of(wanted.abstract_eval))

    related: dict[Primitive, bool] = {}

    def split(node: Node) -> Sequence[Sequence[Any]]:
        if type(node) is not Apply:
            return ()
        found = node.primitive
        if found is not wanted:
            if found is core.assume:
                return split(node.args[0])
            if found not in related:
                related[found] = LIBRARY.family(found) == family
            if not related[found] or not _does_the_same(found, wanted, node):
                return ()
        args: list[Any] | None = node.args
        if select is None:
            return () if node.keywords and not pattern._extras else ((args,),)
        if not plain or node.keywords or len(node.args) != count:
            args = select(operands_by_place(node))
        if args is None:
            return ()
        return _both_orders(args, swaps) if swaps else (args,)

    return split


def _both_orders(args: Sequence[Node], commutes: Callable[[Sequence[Value]], bool]) -> Any:
    yield args
    a, b = args
    if a is not b and a is not ABSENT and b is not ABSENT and commutes((a.type, b.type)):
        yield b, a


def _does_the_same(found: Primitive, wanted: Primitive, node: Apply) -> bool:
    if found.key not in LIBRARY.namesakes:
        return True
    types = [arg.type for arg in node.args]
    return LIBRARY.namesakes[found.key](types) and LIBRARY.namesakes[wanted.key](types)


def _split_call(pattern: Compound) -> Split:
    function = pattern._head
    parameters = _parameters_of(function)
    select = _selector(pattern, parameters)
    names = list(inspect.signature(function).parameters)

    def split(node: Node) -> Sequence[Sequence[Any]]:
        callee = callee_of(node) if type(node) is Apply else None
        if callee is None or not _is_instance_of(callee, function):
            return ()
        assert isinstance(node, Apply)
        given: dict[int | str, Node] = {}
        for parameter, arg in zip(callee.parameters, node.args[1:]):
            if parameters.starred and parameter.name == parameters.starred[1]:
                given.update(enumerate(_items_of(arg, (tuple,)) or (), parameters.starred[0]))
            elif parameter.name is not None and parameter.name in names:
                given[parameters.positions.get(parameter.name, parameter.name)] = arg
        picked = select(given)
        return () if picked is None else (picked,)

    return split


def _is_instance_of(typed: Graph, function: Any) -> bool:
    """A graph that was read from source, or a nested function's, is known only by where it is defined."""
    real = getattr(typed.origin, "origin", None)
    if inspect.isfunction(real):
        return real is function
    code = function.__code__
    if typed.name != code.co_name or os.path.realpath(typed.span.source.path) != os.path.realpath(code.co_filename):
        return False
    return bool(code.co_firstlineno <= typed.span.line <= max(line or 0 for _, _, line in code.co_lines()))


def _items_of(node: Node, kinds: Sequence[type]) -> Sequence[Node] | None:
    made = without_assumptions(node)
    if type(made) is Apply and _MAKERS.get(made.primitive.key) in kinds:
        return made.args
    value = node.type
    if isinstance(value, Items | Opaque) and value.kind in kinds and is_constant(value):
        return [Constant(concrete(part), part) for part in value.parts]
    return None


def _split_display(pattern: Compound) -> Split:
    select = _selector(pattern, _Parameters({}, {}, None))

    def split(node: Node) -> Sequence[Sequence[Any]]:
        items = _items_of(node, pattern._head)
        picked = None if items is None else select(dict(enumerate(items)))
        return () if picked is None else (picked,)

    return split


def _split_fields(pattern: Compound) -> Split:
    def split(node: Node) -> Sequence[Sequence[Any]]:
        contents = node.type
        if not (isinstance(contents, Instance) and LIBRARY.field and _is_subclass(contents.kind, pattern._head)):
            return ()
        fields = {name: v for name, v in zip(contents.names, contents.values) if UNBOUND not in members(v)}
        if not fields.keys() >= set(pattern._keywords):
            return ()
        return (
            [Apply(LIBRARY.field(name), [node], (), node.span, IMAGINED, fields[name]) for name in pattern._keywords],
        )

    return split


def _is_subclass(kind: Any, cls: type) -> bool:
    return any(each.real is cls if isinstance(each.real, type) else each.name == cls.__name__ for each in kind.mro)


def literal_test(pattern: Literal) -> Callable[[Node], bool]:
    wanted, tolerance = pattern._value, pattern._tolerance
    if wanted is ANY_CONSTANT:
        return lambda node: type(node) is Constant or _is_fixed(node.type)
    if tolerance is not None:
        return lambda node: _is_fixed(node.type) and _is_close(_fixed(node.type), wanted, *tolerance)
    exact = World.plain_value(wanted)
    if not is_constant(exact):
        return lambda node: type(node) is Constant and node.value is wanted
    if isinstance(wanted, np.dtype) or (isinstance(wanted, type) and issubclass(wanted, np.generic)):
        dtype = np.dtype(wanted)
        return lambda node: is_constant(node.type) and any(concrete(node.type) is x for x in (dtype, dtype.type))
    return lambda node: node.type is exact or (type(node) is Constant and node.value is wanted)


def _is_fixed(value: Value) -> bool:
    return all(map(_is_fixed, value.items)) if type(value) is Items else is_constant(value)


def _fixed(value: Value) -> Any:
    return list(map(_fixed, value.items)) if type(value) is Items else concrete(value)


def _is_close(found: Any, wanted: Any, relative: float, absolute: float) -> bool:
    if isinstance(wanted, list | tuple):
        alike = isinstance(found, list) and len(found) == len(wanted)
        return alike and all(_is_close(a, b, relative, absolute) for a, b in zip(found, wanted))
    if not isinstance(found, int | float | complex | np.number):
        return False
    number = found.item() if isinstance(found, np.number) else found
    return bool(number == wanted or abs(number - wanted) <= absolute + relative * abs(wanted) < float("inf"))
