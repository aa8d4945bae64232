"""`itertools`."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from anfer import limits
from anfer.analysis.context import RuleContext, Step
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.facts import without_facts
from anfer.analysis.lattice.order import as_many, erase, join, join_all
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    INT,
    NEVER,
    NONE,
    Const,
    Items,
    Many,
    Symbolic,
    Value,
    is_constant,
    scalar_kind,
    size_of,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.errors import unreported
from anfer.ir import Builder, core
from anfer.ir.graph import Node
from anfer.ir.primitive import HOLDS, Primitive, always
from anfer.ir.traits import Trait
from anfer.ops.array.shapes import range_length
from anfer.ops.declare import ITERATES, ITERATES_LAZILY, function
from anfer.ops.numpy.common.operands import as_size, give_up_on_objects
from anfer.ops.python.builtins.iterators import WRAPS, Emit
from anfer.ops.python.evaluation import data_of, evaluate
from anfer.ops.python.protocols.callbacks import (
    GATHERS,
    Model,
    call_repeatedly,
    each,
    generator_model,
    lazily,
    model_result,
)
from anfer.ops.python.protocols.combining import concatenation
from anfer.ops.python.protocols.iteration import collect, iterator
from anfer.ops.python.protocols.operators import BINARY
from anfer.ops.python.protocols.spreading import call_spread

_ONE, _ZERO = Const(1), Const(0)
_EAGER: dict[str, Any] = {"kind": "stateful_eval", "effects": GATHERS, "raises": always, **ITERATES}
_LAZY: dict[str, Any] = {"kind": "stateful_eval", "splits": (), "effects": WRAPS, "raises": always}
_HANDS_ON: dict[str, Any] = _LAZY | ITERATES_LAZILY


def _collect_all(context: RuleContext, iterables: Iterable[Value], eager: bool) -> Step[list[Items | Many]]:
    pools = []
    for iterable in iterables:
        context.expose(iterable)
        pools.append((yield from collect(context, iterable, eager=eager)))
    return pools


def _rows(exact: Callable[[], Iterable[tuple[Value, ...]]] | None, row: Sequence[Value], count: Size) -> Items | Many:
    """Tuples of items: each of them if they are few and known, and otherwise `count` like this row."""
    if exact and isinstance(count, int) and count <= limits.RANGE_TRIPS:
        return Items(tuple, tuple(tuple_of(*each) for each in exact()))
    return Many(tuple, NEVER if NEVER in row else tuple_of(*row), count)


def _width(value: Value, what: str) -> int:
    width = as_size(value, what)
    if not isinstance(width, int) or width > limits.COLLECTED_ITEMS:
        raise Unknown(f"{what} is not a small constant")
    if width < 0:
        raise Fault(ValueError, "value", f"{what} is negative")
    return width


@function(itertools.product, **_EAGER)
def product(context: RuleContext, *iterables: Value, repeat: Value = _ONE) -> Step[Value]:
    pools = (yield from _collect_all(context, iterables, True)) * _width(repeat, "repeat")
    listed = all(isinstance(pool, Items) for pool in pools)
    exact = (lambda: itertools.product(*[pool.parts for pool in pools])) if listed else None
    count = sizes.product(as_many(pool).length for pool in pools)
    return iterator(context, _rows(exact, [as_many(pool).item for pool in pools], count))


def _declare_selection(run: Any, how_many: Callable[[int, int], int]) -> None:
    @function(run, **_EAGER)
    def selection(context: RuleContext, iterable: Value, r: Value = NONE) -> Step[Value]:
        (pool,) = yield from _collect_all(context, [iterable], True)
        many = as_many(pool)
        if r is NONE and run is not itertools.permutations:
            raise Fault(TypeError, "arity", f"{run.__name__}() needs the length of its tuples")
        if not isinstance(size := many.length if r is NONE else size_of(r), int):
            return iterator(context, Many(tuple, Many(tuple, many.item, UNKNOWN if size is None else size)))
        width = _width(Const(size), "the length of the tuples")
        count = how_many(many.length, width) if isinstance(many.length, int) else UNKNOWN
        exact = (lambda: run(pool.parts, width)) if isinstance(pool, Items) else None
        return iterator(context, _rows(exact, [many.item] * width, count))


_declare_selection(itertools.permutations, math.perm)
_declare_selection(itertools.combinations, math.comb)
_declare_selection(itertools.combinations_with_replacement, lambda n, r: math.comb(max(n + r - 1, 0), r))


@function(itertools.repeat, kind="stateful_eval", splits=(), effects=HOLDS, raises=always, traits={Trait.CONTAINER})
def repeat(context: RuleContext, object: Value, times: Value | None = None) -> Value:
    return iterator(context, Many(tuple, object, UNKNOWN if times is None else sizes.maximum(as_size(times), 0)))


@function(itertools.count, kind="stateful_eval", raises=always)
def count(context: RuleContext, start: Value = _ZERO, step: Value = _ONE) -> Step[Value]:
    if not (scalar_kind(start) and scalar_kind(step)):
        raise Unknown("count() of other than Python's numbers")
    later = yield from context.apply_values(BINARY["+"], start, step)
    item = join_all(INT if type(x) is Symbolic else erase(x) for x in (start, later))
    return iterator(context, Many(tuple, without_facts(item)))


def _deferred(rule: Callable[..., Step[Items | Many]]) -> Model:
    """The model of an iterator whose items the rule gives. The rule runs when they are first wanted."""

    def listed(context: RuleContext, *operands: Value) -> Step[Value]:
        items = yield from rule(context, *operands)
        return Items(list, items.items) if isinstance(items, Items) else Many(list, items.item, items.length)

    op = Primitive(rule.__name__.lstrip("_"), rule.__name__, stateful_eval=listed, splits=())
    return lambda builder, *nodes: builder.apply(op, *nodes)


@_deferred
def _chained(context: RuleContext, iterables: Value) -> Step[Items | Many]:
    outer = yield from collect(context, iterables, eager=False)
    pools = yield from _collect_all(context, [part for part in outer.parts if part is not NEVER], False)
    if isinstance(outer, Many):
        inner = as_many(pools[0]) if pools else outer
        return Many(tuple, inner.item, outer.length * inner.length)
    whole: Any = tuple_of()
    for pool in pools:
        whole = concatenation(tuple, whole, pool)
    return whole  # type: ignore[no-any-return]


@_deferred
def _sliced(context: RuleContext, iterable: Value, *bounds: Value) -> Step[Items | Many]:
    with unreported(context):  # an error may lie beyond the items that are taken
        pool = yield from collect(context, iterable, eager=False)
    if isinstance(pool, Items) and is_constant(tuple_of(*bounds)) and not any(hasattr(b, "dtype") for b in bounds):
        return Items(tuple, pool.items[slice(*map(data_of, bounds))])
    many = as_many(pool)
    given = (NONE, *bounds, NONE) if len(bounds) == 1 else (*bounds, NONE)[:3]
    start, stop, step = (usual if b is NONE else as_size(b) for b, usual in zip(given, (0, many.length, 1)))
    return Many(tuple, many.item, range_length(start, sizes.minimum(stop, many.length), step))


@_deferred
def _paired(context: RuleContext, iterable: Value) -> Step[Items | Many]:
    pool = yield from collect(context, iterable, eager=False)
    many = as_many(pool)
    exact = (lambda: itertools.pairwise(pool.parts)) if isinstance(pool, Items) else None
    return _rows(exact, [many.item] * 2, sizes.maximum(many.length - 1, 0))


@_deferred
def _padded(context: RuleContext, filler: Value, *iterables: Value) -> Step[Items | Many]:
    pools = yield from _collect_all(context, iterables, False)
    longest: Size = 0
    for pool in pools:
        longest = sizes.maximum(longest, as_many(pool).length)
    listed = all(isinstance(pool, Items) for pool in pools)
    exact = (lambda: itertools.zip_longest(*[pool.parts for pool in pools], fillvalue=filler)) if listed else None
    row = [many.item if sizes.equal(many.length, longest) else join(many.item, filler) for many in map(as_many, pools)]
    return _rows(exact, row, longest)


@_deferred
def _some_of(context: RuleContext, iterable: Value, *selectors: Value) -> Step[Items | Many]:
    pool, *_ = yield from _collect_all(context, [iterable, *selectors], False)
    context.escape(*[ref for selector in selectors for ref in context.load(selector).refs])  # their truth is taken
    return Many(tuple, as_many(pool).item)


@_deferred
def _tested(context: RuleContext, test: Value, iterable: Value) -> Step[Items | Many]:
    item = as_many((yield from collect(context, iterable, eager=False))).item
    if item is not NEVER:
        verdict = item if test is NONE else (yield from call_repeatedly(context, "test", test, item))
        yield from call_repeatedly(context, "test", Const(bool), verdict)
    return Many(tuple, item)


def _running_totals(builder: Builder, function: Node, first: Node, rest: Node) -> Node:
    totals = builder.apply(core.make_list, first)

    def step(item: Node, total: Node) -> list[Node]:
        total = builder.call(function, total, item)
        builder.apply(list.append, totals, total)
        return [total]

    builder.for_each(rest, step, first)
    return totals


@_deferred
def _accumulated(context: RuleContext, iterable: Value, combine: Value, initial: Value) -> Step[Items | Many]:
    pool: Any = yield from collect(context, iterable, eager=False)
    if initial is not NONE:
        pool = concatenation(tuple, tuple_of(initial), pool)
    many = as_many(pool)
    if many.item is NEVER:
        return many
    if isinstance(pool, Items):
        first, rest = pool.items[0], tuple_of(*pool.items[1:])
    else:
        first = many.item if initial is NONE else initial
        rest = Many(tuple, many.item, sizes.maximum(many.length - 1, 0))  # type: ignore[assignment]
    totals = context.load((yield from model_result(context, "accumulate", _running_totals, combine, first, rest)))
    if not isinstance(totals, Items | Many):
        raise Unknown("the running totals are not known")
    return totals if isinstance(pool, Items) else Many(tuple, as_many(totals).item, many.length)


@generator_model
def _star_mapped(builder: Builder, emit: Emit, function: Node, rows: Node) -> None:
    each(builder, rows, lambda row: emit(builder.apply(call_spread, function, **{"*": row})))


@function(itertools.chain, **_HANDS_ON)
def chain(context: RuleContext, *iterables: Value) -> Value:
    return lazily(context, "chain", _chained, tuple_of(*iterables))


@function(itertools.chain.from_iterable, path="itertools:chain.from_iterable", **_LAZY)
def from_iterable(context: RuleContext, iterables: Value, /) -> Value:
    return lazily(context, "chain", _chained, iterables)


@function(itertools.islice, **_HANDS_ON)
def islice(context: RuleContext, iterable: Value, first: Value, /, *others: Value) -> Value:
    give_up_on_objects(first, *others)
    evaluate("islice()", lambda *bounds: itertools.islice((), *bounds), [first, *others], by_class=())
    return lazily(context, "islice", _sliced, iterable, first, *others)


@function(itertools.pairwise, **_HANDS_ON)
def pairwise(context: RuleContext, iterable: Value, /) -> Value:
    return lazily(context, "pairwise", _paired, iterable)


@function(itertools.zip_longest, **_HANDS_ON)
def zip_longest(context: RuleContext, *iterables: Value, fillvalue: Value = NONE) -> Value:
    return lazily(context, "zip_longest", _padded, fillvalue, *iterables)


@function(itertools.cycle, **_HANDS_ON)
def cycle(context: RuleContext, iterable: Value, /) -> Value:
    return lazily(context, "cycle", _some_of, iterable)


@function(itertools.compress, **_LAZY)
def compress(context: RuleContext, data: Value, selectors: Value) -> Value:
    return lazily(context, "compress", _some_of, data, selectors)


@function(itertools.accumulate, **_LAZY)
def accumulate(context: RuleContext, iterable: Value, func: Value = NONE, *, initial: Value = NONE) -> Value:
    if initial is not NONE and join(initial, NONE) is initial:
        raise Unknown("the initial value may be None")
    combine = context.constant(operator.add).type if func is NONE else func
    return lazily(context, "accumulate", _accumulated, iterable, combine, initial)


@function(itertools.starmap, **_LAZY)
def starmap(context: RuleContext, function: Value, iterable: Value, /) -> Value:
    return lazily(context, "starmap", _star_mapped, function, iterable)


def _declare_filter(run: Any) -> None:
    @function(run, **_LAZY)
    def rule(context: RuleContext, predicate: Value, iterable: Value, /) -> Value:
        return lazily(context, run.__name__, _tested, predicate, iterable)


for _filter in (itertools.takewhile, itertools.dropwhile, itertools.filterfalse):
    _declare_filter(_filter)
