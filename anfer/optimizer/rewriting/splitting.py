"""Taking a node apart as a compound pattern asks: one operand for each of the pattern's parts."""

import inspect
import os
from collections.abc import Callable, Sequence
from numbers import Complex
from typing import Any

import numpy as np

from anfer.analysis.constants import constant, constant_of_type
from anfer.analysis.entry import resolve
from anfer.analysis.lattice.values import (
    UNBOUND,
    Array,
    Instance,
    Items,
    Opaque,
    Value,
    concrete,
    is_constant,
    is_number,
    members,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault
from anfer.analysis.world import World
from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.language import OPS
from anfer.ir.primitive import Primitive
from anfer.ir.regions import without_assumptions
from anfer.ir.schema import Schema, split_keywords
from anfer.ir.traits import Trait
from anfer.optimizer.rewriting.captures import IMAGINED
from anfer.optimizer.rewriting.patterns import (
    ANY_CONSTANT,
    Application,
    Call,
    Compound,
    Display,
    Literal,
    Optional,
    Pattern,
    Rest,
    family,
    may_commute,
)

Split = Callable[[Node], Sequence[Sequence[Any]]]  # each way to take the node apart; none if it does not fit
ABSENT = Constant(None)  # an optional operand that was left out


Places = dict[int | str, Any]  # arguments by `Schema.place`


def _by_place(schema: Schema, args: Sequence[Any], keywords: Sequence[str]) -> Places:
    positional, named = split_keywords(args, keywords)
    return {**dict(enumerate(positional)), **{schema.place(name): arg for name, arg in named.items()}}


def _defaults_of(schema: Schema) -> Places:
    values = {name: d if isinstance(d, Value) else World.plain_value(d) for name, d in schema.defaults.items()}
    return {schema.place(name): constant_of_type(v) for name, v in values.items() if is_constant(v)}


def _gathers(primitive: Primitive) -> bool:
    return Trait.TUPLE_OR_ITEMS in primitive.traits


def _as_written(node: Apply) -> Places:
    primitive, args, keywords = node.as_written()
    positional, named = split_keywords(args, keywords)
    if len(positional) > 2 and _gathers(primitive):
        first, *items = positional
        gathered = Apply(core.make_tuple, items, (), node.span, IMAGINED, tuple_of(*[item.type for item in items]))
        args = [first, gathered, *named.values()]
    return _by_place(primitive.schema, args, keywords)


def normalised(pattern: Compound) -> Compound:
    """The pattern with its operands gathered as a node's are."""
    parts, named = split_keywords(pattern._parts, pattern._keywords)
    if type(pattern) is not Application or len(parts) <= 2 or not _gathers(pattern._head):
        return pattern
    gathered = (parts[0], Display((tuple, list), tuple(parts[1:])), *named.values())
    return Application(pattern._head, gathered, pattern._keywords, pattern._extras)


def _selector(pattern: Compound, schema: Schema) -> Callable[[Places], list[Any] | None]:
    """Picks the argument for each part."""
    wanted, defaults = _by_place(schema, pattern._parts, pattern._keywords), _defaults_of(schema)

    def select(given: Places) -> list[Any] | None:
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


def splitter(pattern: Compound, commute: bool, by_meaning: bool) -> Split:
    if type(pattern) is Application:
        return _split_application(pattern, commute, by_meaning)
    return (_split_call if type(pattern) is Call else _split_display if type(pattern) is Display else _split_fields)(
        pattern
    )


def _split_application(pattern: Compound, commute: bool, by_meaning: bool) -> Split:
    """Arguments are captured as the program wrote them. Failing that, the two are compared in canonical form."""
    wanted: Primitive = pattern._head
    op, count = wanted.synonym.op if wanted.synonym else wanted, len(pattern._parts)
    rests = [at for at, part in enumerate(pattern._parts) if type(part) is Rest]
    plain = not (pattern._keywords or rests or _gathers(wanted))
    all_rest = rests == [0] and count == 1
    swaps = commute and count == 2 and plain and may_commute(wanted)
    select = None if all_rest else _selector(pattern, wanted.schema)
    constants = [_constant_for(part) for part in pattern._parts] if by_meaning and not rests else None
    related: dict[Primitive, bool] = {}

    def split(node: Node) -> Sequence[Sequence[Any]]:
        if type(node) is not Apply:
            return ()
        found = node.primitive
        if found is not op:
            if found is core.assume:
                return split(node.args[0])
            if not (related.get(found) or related.setdefault(found, family(found) == family(wanted))):
                return ()
        written, given, keywords = node.as_written()
        args: list[Any] | None = given
        if written is not wanted and not _takes_the_same(written, wanted, given):
            args = None
        elif select is None:
            return () if keywords and not pattern._extras else ((given,),)
        elif not plain or keywords or len(given) != count:
            args = select(_as_written(node))
        may_restate = op.normalize or (args is None and written is not wanted)
        if constants and may_restate and (args is None or _differ(constants, args)):
            args = _restated(pattern, constants, node) or args
        if args is None:
            return ()
        return _both_orders(args, wanted) if swaps else (args,)

    return split


def _differ(constants: Sequence[Constant | None], args: Sequence[Node]) -> bool:
    return any(each and each.type is not arg.type for each, arg in zip(constants, args))


def _constant_for(part: Pattern) -> Constant | None:
    if type(part) is Display and tuple in part._head:
        items = [_constant_for(item) for item in part._parts]
        return None if None in items else constant(tuple(item.value for item in items if item))
    is_exact = type(part) is Literal and part._value is not ANY_CONSTANT and part._tolerance is None
    return constant(part._value) if is_exact and is_constant(World.plain_value(part._value)) else None


def _restated(pattern: Compound, constants: Sequence[Constant | None], node: Apply) -> list[Node] | None:
    """Arguments for the pattern's spelling, with its own constants, that come to the node's canonical form."""
    schema = pattern._head.schema
    places, defaults = _by_place(schema, constants, pattern._keywords), _defaults_of(schema)
    own = {schema.place(name): arg for name, arg in node.attributes.items()}
    if pattern._head.name == node.primitive.name:
        own = _by_place(node.primitive.schema, node.args, node.keywords)
    own |= enumerate(node.operands[:1] if _gathers(node.primitive) else node.operands)
    args = [arg for place, given in places.items() if (arg := given or own.get(place) or defaults.get(place))]
    if len(args) < len(places):
        return None
    extras = {
        name: arg for name, arg in node.attributes.items() if pattern._extras and schema.place(name) not in places
    }
    try:
        _, meant = resolve(pattern._head, [*args, *extras.values()], (*pattern._keywords, *extras))
    except Fault:
        return None
    return args if type(meant) is Apply and _is_same_operation(meant, node) else None


def _both_orders(args: Sequence[Node], op: Primitive) -> Any:
    yield args
    a, b = args
    if a is not b and a is not ABSENT and b is not ABSENT and _commutes(op, members(a.type) + members(b.type)):
        yield b, a


def _commutes(op: Primitive, options: Sequence[Value]) -> bool:
    if not all(map(is_number, options)):
        return False
    dtypes = [each.dtype for each in options if type(each) is Array]
    return Trait.COMMUTATIVE in op.traits or all(dtype is not None and dtype.kind != "c" for dtype in dtypes)


def _takes_the_same(written: Primitive, wanted: Primitive, args: Sequence[Node]) -> bool:
    """Whether two primitives of a family do the same with these arguments."""
    synonyms = [each.synonym for each in (written, wanted) if each.synonym]
    types = [arg.type for arg in args]
    return not synonyms or (written.name == wanted.name and all(each.resembles(types) for each in synonyms))


def _split_call(pattern: Compound) -> Split:
    function = pattern._head
    schema = Schema.of(function)
    select = _selector(pattern, schema)
    names = list(inspect.signature(function).parameters)

    def split(node: Node) -> Sequence[Sequence[Any]]:
        callee = callee_of(node) if type(node) is Apply else None
        if callee is None or not _is_instance_of(callee, function):
            return ()
        assert isinstance(node, Apply)
        given: dict[int | str, Node] = {}
        for parameter, arg in zip(callee.parameters, node.args[1:]):
            if schema.rest is not None and parameter.name == schema.rest:
                given.update(enumerate(_items_of(arg, (tuple,)) or (), len(schema.positional)))
            elif parameter.name is not None and parameter.name in names:
                given[schema.place(parameter.name)] = arg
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


def _class_made_by(op: Primitive) -> type | None:
    if Trait.DISPLAY in op.traits:
        return tuple if op is core.make_tuple else list
    return slice if op is OPS.make_slice else None


def _items_of(node: Node, kinds: Sequence[type]) -> Sequence[Node] | None:
    made = without_assumptions(node)
    if type(made) is Apply and _class_made_by(made.primitive) in kinds:
        return made.args
    value = node.type
    if isinstance(value, Items | Opaque) and value.kind in kinds and is_constant(value):
        return [constant_of_type(part) for part in value.parts]
    return None


def _split_display(pattern: Compound) -> Split:
    select = _selector(pattern, Schema())

    def split(node: Node) -> Sequence[Sequence[Any]]:
        items = _items_of(node, pattern._head)
        picked = None if items is None else select(dict(enumerate(items)))
        return () if picked is None else (picked,)

    return split


def _split_fields(pattern: Compound) -> Split:
    def split(node: Node) -> Sequence[Sequence[Any]]:
        contents = node.type
        if not (isinstance(contents, Instance) and _is_subclass(contents.kind, pattern._head)):
            return ()
        fields = {name: v for name, v in zip(contents.names, contents.values) if UNBOUND not in members(v)}
        if not fields.keys() >= set(pattern._keywords):
            return ()
        return (
            [
                Apply(core.field, [node, constant(name)], (), node.span, IMAGINED, fields[name])
                for name in pattern._keywords
            ],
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
    if not isinstance(found, Complex):
        return False
    number: Any = found.item() if isinstance(found, np.generic) else found
    return bool(number == wanted or abs(number - wanted) <= absolute + relative * abs(wanted) < float("inf"))


def _is_same_operation(a: Apply, b: Apply) -> bool:
    """Whether two canonical applications apply one op to the same arguments."""
    if a.primitive is not b.primitive or a.keywords != b.keywords or len(a.args) != len(b.args):
        return False
    return all(x is y or (x.type is y.type and is_constant(x.type)) for x, y in zip(a.args, b.args))
