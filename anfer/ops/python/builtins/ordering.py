"""`min`, `max` and sorting."""

import functools
from collections.abc import Sequence
from typing import Any

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.core_rules import is_exact_key
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import as_many, join, join_all
from anfer.analysis.lattice.values import (
    FALSE,
    NEVER,
    NONE,
    TRUE,
    Array,
    Items,
    Many,
    Value,
    integer,
    members,
    scalar_kind,
    size_of,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir import core
from anfer.ir.graph import Apply, Node
from anfer.ir.primitive import always
from anfer.ir.schema import split_keywords
from anfer.ir.traits import Trait
from anfer.ops.declare import SORTS, function
from anfer.ops.numpy.common.operands import give_up_on_objects
from anfer.ops.python.builtins.folds import item_nodes
from anfer.ops.python.evaluation import as_fault, data_of, is_data
from anfer.ops.python.protocols.callbacks import COMPARING, GATHERS, map_values, may_call_methods
from anfer.ops.python.protocols.iteration import collect
from anfer.ops.python.protocols.operators import BINARY


def _compared_keys(context: RuleContext, name: str, items: Items | Many, key: Value) -> Step[list[Any] | None]:
    """Compute and compare the keys of the items. Gives them if all are constants."""
    keys = items if key is NONE else (yield from map_values(context, name, key, items))
    context.expose(items, keys)
    yield from may_call_methods(context, [keys], COMPARING)
    if isinstance(keys, Items) and isinstance(items, Items) and is_data(*keys.items):
        return list(map(data_of, keys.items))
    if isinstance(keys, Items) and all(type(row) is Items and row.items for row in keys.items):
        firsts = [row.parts[0] for row in keys.items]
        if all(map(is_exact_key, firsts)) and len(set(firsts)) == len(firsts):  # distinct first items decide the order
            return list(map(data_of, firsts))
    many = as_many(keys)
    if sizes.less(1, many.length) and not many.item.holds_references:
        first, second = keys.items[:2] if isinstance(keys, Items) else (many.item, many.item)
        yield from context.truth((yield from context.apply_values(BINARY["<"], second, first)))
    return None


def _by_keys(run: Any, keys: list[Any], **options: Any) -> Any:
    try:
        return run(range(len(keys)), key=keys.__getitem__, **options)
    except TypeError as error:
        raise as_fault(error, f"{run.__name__}()", ()) from None


def sorted_contents(context: RuleContext, items: Items | Many, key: Value, reverse: Value) -> Step[Items | Many]:
    give_up_on_objects(reverse)
    source = tuple_of(*items.items) if isinstance(items, Items) else Many(tuple, items.item, items.length)
    keys = yield from _compared_keys(context, "sorted", source, key)
    if keys is not None and isinstance(items, Items) and reverse in (TRUE, FALSE):
        return Items(list, tuple(items.parts[i] for i in _by_keys(sorted, keys, reverse=reverse is TRUE)))
    many = as_many(items)
    return (
        Items(list, (many.item,) * len(items.items)) if isinstance(items, Items) else Many(list, many.item, many.length)
    )


@function(sorted, kind="stateful_eval", effects=GATHERS, raises=always, **SORTS)
def sorted_(context: RuleContext, iterable: Value, /, *, key: Value = NONE, reverse: Value = FALSE) -> Step[Value]:
    context.expose(iterable)
    return (yield from sorted_contents(context, (yield from collect(context, iterable)), key, reverse))


def _extreme_value(context: RuleContext, run: Any, items: Items | Many, key: Value, default: Value) -> Step[Value]:
    many = as_many(items)
    if many.length == 0 and default is NEVER:
        raise Fault(ValueError, "value", f"{run.__name__}() of an empty sequence")
    if many.item is NEVER:
        if default is NEVER:
            raise Unknown("the sequence has no item yet")
        return default
    if (keys := (yield from _compared_keys(context, run.__name__, items, key))) and isinstance(items, Items):
        return items.parts[_by_keys(run, keys)]  # type: ignore[no-any-return]
    if key is NONE and isinstance(items, Items) and all(scalar_kind(item) is int for item in items.items):
        known = [size for size in map(size_of, items.items) if size is not None]
        return integer(functools.reduce(sizes.maximum if run is max else sizes.minimum, known))
    return many.item if sizes.less(0, many.length) else join(many.item, default)


def _are_floats(values: Sequence[Value]) -> bool:
    """Whether these are numbers, of which a gradient may be wanted."""
    options = members(join_all(values))
    numbers = all(scalar_kind(x) in (bool, int, float) or (type(x) is Array and x.shape == ()) for x in options)
    inexact = [scalar_kind(x) is float or getattr(getattr(x, "dtype", None), "kind", None) == "f" for x in options]
    return numbers and any(inexact) and not is_data(*values)


def _extreme_may_fail(operands: Sequence[Value]) -> bool:
    return len(operands) < 2 or not all(scalar_kind(x) in (bool, int, float) for v in operands for x in members(v))


def _only_operand(node: Apply) -> Sequence[int]:
    return [0] if len(node.operands) == 1 else []


def _declare_extreme(run: Any, beats: str) -> None:
    @function(
        run,
        kind="elaborate",
        splits=(),
        effects=GATHERS,
        raises=_extreme_may_fail,
        traits={Trait.MOVES, Trait.SORTS},
        iterates=_only_operand,
    )
    def extreme(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        given, options = split_keywords(args, keywords)
        named = {name: arg.type for name, arg in options.items()}
        if not given or named.keys() - ({"key", "default"} if len(given) == 1 else {"key"}):
            raise Fault(TypeError, "arity", f"{run.__name__}() cannot take these arguments")
        context.expose(*[arg.type for arg in args])
        items: Items | Many = tuple_of(*[arg.type for arg in given])
        if len(given) == 1:
            items = yield from context.aside(collect(context, given[0].type))
        if not named and isinstance(items, Items) and _are_floats(items.items):
            nodes = list(given) if len(given) > 1 else (yield from item_nodes(context, given[0]))
            if nodes:  # choices pass a gradient on, and treat ties and NaN as the builtin does
                best = nodes[0]
                for node in nodes[1:]:
                    test = yield from context.apply(BINARY[beats], [node, best])
                    best = yield from context.apply(core.switch, [test, node, best])
                return best
        key, default = named.get("key", NONE), named.get("default", NEVER)
        value = yield from context.aside(_extreme_value(context, run, items, key, default))
        return context.emit(extreme, args, value, keywords)


_declare_extreme(min, "<")
_declare_extreme(max, ">")
