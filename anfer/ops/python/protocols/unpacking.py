"""Taking a known number of items out of an iterable."""

from collections.abc import Sequence

from anfer import limits
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.control.narrowing import refine
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import (
    INT,
    NEVER,
    Array,
    Items,
    Many,
    Shaped,
    Value,
    integer,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.sizes import new_size
from anfer.ir import core
from anfer.ir.graph import Apply, Node
from anfer.ir.primitive import Effects, always
from anfer.ir.spelling import Syntax
from anfer.ir.traits import Trait
from anfer.ops.declare import first_operand, primitive
from anfer.ops.python.protocols.iteration import common_length, elements, item_at, take


def spread_items(context: RuleContext, iterable: Node) -> Step[list[Node] | None]:
    """The nodes of the items of a tuple, a list or a short array, if their number is known."""
    contents = context.load(iterable.type)
    length = elements(context, contents).length if isinstance(contents, Items | Array) else common_length(contents)
    if not isinstance(length, int) or (isinstance(contents, Array) and length > limits.COLLECTED_ITEMS):
        return None
    items = []
    for i in range(length):
        if (item := (yield from item_at(context, iterable, context.constant(i)))) is None:
            return None
        items.append(item)
    return items


def _unpack(iterable: object, before: int, after: int | None = None) -> tuple[object, ...]:
    from itertools import islice

    if after is None:
        items = tuple(islice(iterable, before + 1))  # type: ignore[call-overload]
        if len(items) != before:
            raise ValueError(
                f"{'too many' if len(items) > before else 'not enough'} values to unpack (expected {before})"
            )
        return items
    items = tuple(iterable)  # type: ignore[arg-type]
    if len(items) < before + after:
        raise ValueError(f"not enough values to unpack (expected at least {before + after})")
    return (*items[:before], list(items[before : len(items) - after]), *items[len(items) - after :])


@primitive(
    "unpack",
    "unpack",
    _unpack,
    Syntax("unpack"),
    kind="elaborate",
    effects=Effects(writes=(0,), aliases=(0,)),
    raises=always,
    traits={Trait.CONTAINER},
    iterates=first_operand,
)
def unpack(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    """(iterable, targets before a starred one[, targets after it]): a tuple with one item for each target."""
    source, before, after = args[0], args[1].known_value, args[2].known_value if len(args) > 2 else None
    if after is None and type(source.type) is Items and source.type.kind is tuple and len(source.type.items) == before:
        return source
    if after is None and source.type is Many(tuple, INT) and (shape := _learn_rank(context, source, before)):
        return context.residualize(unpack, args, shape)
    found = elements(context, (yield from context.aside(take(context, source.type, eager=True))))
    length, least = found.length, before + (after or 0)
    if sizes.less(length, least) or (after is None and sizes.equal(length, before) is False):
        wanted = f"{'' if after is None else 'at least '}{least}"
        raise Fault(ValueError, "unpack", f"{length} values cannot be unpacked into {wanted} targets")
    if found.item is NEVER and least:
        raise Unknown("nothing is known to be unpacked")
    if (items := (yield from spread_items(context, source))) is not None:
        if after is not None:
            middle = slice(before, len(items) - after)
            items[middle] = [(yield from context.apply(core.make_list, items[middle]))]
        return (yield from context.apply(core.make_tuple, items))
    values = [found.at(i) for i in range(before)]
    if after is not None:
        values += [
            context.allocate(Many(list, found.item, length - least)),
            *(found.at(length - after + i) for i in range(after)),
        ]
    return context.residualize(unpack, args, tuple_of(*values))


def _learn_rank(context: RuleContext, source: Node, rank: int) -> Value | None:
    """`n, d = x.shape` succeeds only if `x` has two axes. Gives their sizes."""
    if context.site().building or type(source) is not Apply or source.primitive.name not in ("shape", "size"):
        return None
    array = source.args[0].type
    if not isinstance(array, Shaped) or array.shape is not None or not 0 < rank >= len(array.last):
        return None
    known = (UNKNOWN,) * (rank - len(array.last)) + array.last
    shape = tuple(new_size(context) if size is UNKNOWN else size for size in known)
    ranked = Array(array.dtype, shape, False, None, array.facts) if type(array) is Array else array.with_shape(shape)
    refine(context, source.args[0], ranked)
    return tuple_of(*map(integer, shape))
