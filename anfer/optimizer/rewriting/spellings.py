"""Taking an application apart for a pattern that may spell its op in another way, or swap its operands."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from attrs import evolve

from anfer.analysis.canonical import same_arguments
from anfer.analysis.constants import constant
from anfer.analysis.entry import resolve
from anfer.analysis.lattice.values import Array, Value, is_constant, is_leaf, is_number, members, tuple_of
from anfer.analysis.reporting.faults import Fault
from anfer.analysis.world import World
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Node
from anfer.ir.primitive import Primitive
from anfer.ir.schema import split_keywords
from anfer.ir.traits import Trait
from anfer.optimizer.rewriting.captures import SYNTHESIZED
from anfer.optimizer.rewriting.patterns import ANY_CONSTANT, Application, Compound, Display, Literal, Pattern, Rest
from anfer.optimizer.rewriting.splitting import ABSENT, Arguments, Split, by_place, defaults_of, selector


def family(primitive: Primitive) -> Hashable:
    """Only primitives of one family can match one another: an op with its synonyms, overloads and mirror image."""
    op = primitive.overloads or primitive
    op = op if op.synonym is None else op.synonym.op
    return frozenset({op, op.mirror}) if op.mirror else op.run or op


def application_splitter(pattern: Compound, commute: bool, by_meaning: bool) -> Split:
    """Arguments are captured as the program wrote them. Failing that, the two are compared in canonical form."""
    wanted: Primitive = pattern._head
    op, its_family, count = wanted.synonym.op if wanted.synonym else wanted, family(wanted), len(pattern._parts)
    has_rest = any(type(part) is Rest for part in pattern._parts)
    is_positional = not (pattern._keywords or has_rest or _gathers(wanted))
    swaps = commute and count == 2 and is_positional and may_commute(wanted)
    select = selector(pattern, wanted.schema)
    constants = list(map(_constant_in, pattern._parts)) if by_meaning and not has_rest else None
    is_plain, takes_all = is_positional and not op.normalize, has_rest and count == 1
    usual = None if op is wanted else same_arguments(wanted, op)

    @cache
    def with_head(head: Primitive, step: int) -> Split:
        return application_splitter(evolve(pattern, head=head, parts=pattern._parts[::step]), False, by_meaning)

    def split(node: Node) -> Iterable[Sequence[Any]]:
        # Most often a node has the pattern's own spelling, and only operands.
        if type(node) is Apply and node.primitive is op and node.hint is usual and not node.keywords:
            if takes_all:
                return ((node.args,),)
            if is_plain and len(node.args) == count:
                return _both_orders(node.args, wanted) if swaps else (node.args,)
        while type(node) is Apply and node.primitive is core.assume and op is not core.assume:
            node = node.args[0]
        if type(node) is not Apply or (node.primitive is not op and family(node.primitive) != its_family):
            return ()
        written, given, keywords = node.as_written()
        if written.overloads and written is not wanted:  # a dialect's op has parameters of its own
            return with_head(written, 1)(node) if written.overloads is wanted else ()
        if wanted.mirror and written.name != wanted.name:
            may_mirror = commute and by_meaning and is_positional and all(is_leaf(arg.type) for arg in given)
            return [found[::-1] for found in with_head(wanted.mirror, -1)(node)] if may_mirror else ()
        args: list[Any] | None = given
        if written is not wanted and not _takes_the_same(written, wanted, given):
            args = None
        elif takes_all:  # the operands are not copied, so a long tuple costs no more than a short one
            return () if keywords and not pattern._extras else ((given,),)
        elif not is_positional or keywords or len(given) != count:
            args = select(_written_arguments(node))
        may_restate = op.normalize or (args is None and written is not wanted)
        if constants and may_restate and (args is None or _differ(constants, args)):
            args = _restated(pattern, constants, node) or args
        if args is None:
            return ()
        return _both_orders(args, wanted) if swaps else (args,)

    return split


def _takes_the_same(written: Primitive, wanted: Primitive, args: Sequence[Node]) -> bool:
    """Whether two primitives of a family do the same with these arguments."""
    synonyms = [each.synonym for each in (written, wanted) if each.synonym]
    types = [arg.type for arg in args]
    return not synonyms or (written.name == wanted.name and all(each.resembles(types) for each in synonyms))


# `x.reshape(2, 3)` is `x.reshape((2, 3))`, in a pattern and in a program.


def _gathers(primitive: Primitive) -> bool:
    return Trait.TUPLE_OR_ITEMS in primitive.traits


def with_items_gathered(pattern: Compound) -> Compound:
    parts, named = split_keywords(pattern._parts, pattern._keywords)
    if type(pattern) is not Application or len(parts) <= 2 or not _gathers(pattern._head):
        return pattern
    gathered = (parts[0], Display((tuple, list), tuple(parts[1:])), *named.values())
    return Application(pattern._head, gathered, pattern._keywords, pattern._extras)


def _written_arguments(node: Apply) -> Arguments:
    primitive, args, keywords = node.as_written()
    positional, named = split_keywords(args, keywords)
    if len(positional) > 2 and _gathers(primitive):
        first, *items = positional
        gathered = Apply(core.make_tuple, items, (), node.span, SYNTHESIZED, tuple_of(*[item.type for item in items]))
        args = [first, gathered, *named.values()]
    return by_place(primitive.schema, args, keywords)


# Comparing in canonical form.


def _constant_in(part: Pattern) -> Constant | None:
    if type(part) is Display and tuple in part._head:
        items = [_constant_in(item) for item in part._parts]
        return None if None in items else constant(tuple(item.value for item in items if item))
    is_exact = type(part) is Literal and part._value is not ANY_CONSTANT and part._tolerance is None
    return constant(part._value) if is_exact and is_constant(World.plain_value(part._value)) else None


def _differ(constants: Sequence[Constant | None], args: Sequence[Node]) -> bool:
    return any(each and each.type is not arg.type for each, arg in zip(constants, args))


def _restated(pattern: Compound, constants: Sequence[Constant | None], node: Apply) -> list[Node] | None:
    """Arguments for the pattern's spelling, with its own constants, that come to the node's canonical form."""
    schema = pattern._head.schema
    places, defaults = by_place(schema, constants, pattern._keywords), defaults_of(schema)
    own = {schema.place(name): arg for name, arg in node.attributes.items()}
    if pattern._head.name == node.primitive.name:
        own = by_place(node.primitive.schema, node.args, node.keywords)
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


def _is_same_operation(a: Apply, b: Apply) -> bool:
    """Whether two canonical applications apply one op to the same arguments."""
    if a.primitive is not b.primitive or a.keywords != b.keywords or len(a.args) != len(b.args):
        return False
    return all(x is y or (x.type is y.type and is_constant(x.type)) for x, y in zip(a.args, b.args))


# Commuting.


def may_commute(primitive: Primitive) -> bool:
    return Trait.COMMUTATIVE in primitive.traits or Trait.COMMUTATIVE_ON_REALS in primitive.traits


def _both_orders(args: Sequence[Node], op: Primitive) -> Iterator[Sequence[Node]]:
    yield args
    a, b = args
    if a is not b and a is not ABSENT and b is not ABSENT and _commutes(op, members(a.type) + members(b.type)):
        yield b, a


def _commutes(op: Primitive, options: Sequence[Value]) -> bool:
    if not all(map(is_number, options)):
        return False
    dtypes = [each.dtype for each in options if type(each) is Array]
    return Trait.COMMUTATIVE in op.traits or all(dtype is not None and dtype.kind != "c" for dtype in dtypes)
