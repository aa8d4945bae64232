"""`random`, as functions and as methods of a `Random`, and `statistics`."""

import random
import statistics
from collections.abc import Callable
from typing import Any

from anfer.analysis import rules
from anfer.analysis.context import RuleContext, Step
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import as_many, join, join_all
from anfer.analysis.lattice.values import (
    FLOAT,
    INT,
    NEVER,
    NONE,
    Array,
    Const,
    Many,
    Opaque,
    Value,
    members,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import EVERY, WORLD, Effects, always
from anfer.ops.declare import function, method
from anfer.ops.numpy.common.operands import as_size
from anfer.ops.python.builtins.containers import sequence_in
from anfer.ops.python.protocols.callbacks import READS
from anfer.ops.python.protocols.iteration import collect, elements

_PICKS, _SHUFFLES = Effects(aliases=EVERY, world=True), Effects(writes=EVERY, world=True)
_ONE = Const(1)


def _declare(name: str, effects: Effects, rule: Callable[..., Value]) -> None:
    fields: dict[str, Any] = {"kind": "stateful_eval", "effects": effects, "raises": always}
    drawn = function(getattr(random, name), path=f"random:{name}", **fields)(rule)

    @method(random.Random, name, **fields)
    def _(context: RuleContext, source: Value, /, *args: Value, **named: Value) -> Any:
        return rules.call_rule(drawn, rule, (context,), [*args, *named.values()], tuple(named))


def _are_real(*values: Value) -> bool:
    return all(scalar_kind(option) in (bool, int, float) for value in values for option in members(value))


def _real_draw(context: RuleContext, /, *args: Value, **named: Value) -> Value:
    if not _are_real(*args, *named.values()):
        raise Unknown("the draw takes the type of its parameters")
    return FLOAT


def _drawing(result: Value) -> Callable[..., Value]:
    def rule(context: RuleContext, /, *args: Value, **named: Value) -> Value:
        context.escape(*args, *named.values())
        return result

    return rule


def _population(context: RuleContext, sequence: Value) -> Many:
    contents = context.load(sequence)
    known = isinstance(contents, Array) or scalar_kind(contents) is str or getattr(contents, "kind", None) is range
    found = elements(context, contents if known else sequence_in(context, sequence))
    if found.item is NEVER and found.length != 0:
        raise Unknown("the sequence has no item yet")
    return Many(tuple, found.item, found.length)


def _choice(context: RuleContext, seq: Value) -> Value:
    population = _population(context, seq)
    if population.length == 0:
        raise Fault(IndexError, "index", "there is nothing to choose from")
    return population.item


def _choices(context: RuleContext, population: Value, weights: Value = NONE, *, k: Value = _ONE) -> Value:
    if type(context.load(weights)) is Opaque or context.load(weights).holds_references:
        context.escape(weights)
    return Many(list, _population(context, population).item, sizes.maximum(as_size(k), 0))


def _sample(context: RuleContext, population: Value, k: Value) -> Value:
    items, count = _population(context, population), as_size(k)
    if sizes.less(items.length, count):
        raise Fault(ValueError, "value", f"{count} items cannot be sampled from {items.length}")
    return Many(list, items.item, count)


def _shuffle(context: RuleContext, x: Value) -> Value:
    if type(x) is not Array:
        context.write(x, as_many(sequence_in(context, x)))
    return NONE


for _name in ("random", "uniform", "gauss", "normalvariate", "lognormvariate", "expovariate", "betavariate"):
    _declare(_name, WORLD, _real_draw)
for _name in ("randint", "randrange", "getrandbits"):
    _declare(_name, WORLD, _drawing(INT))
_declare("seed", WORLD, _drawing(NONE))
_declare("choice", _PICKS, _choice)
_declare("choices", _PICKS, _choices)
_declare("sample", _PICKS, _sample)
_declare("shuffle", _SHUFFLES, _shuffle)
function(random.Random, kind="stateful_eval", effects=WORLD, raises=always)(_drawing(Opaque(random.Random)))


def _declare_statistic(name: str, result: Callable[[Value], Value]) -> None:
    @function(getattr(statistics, name), kind="stateful_eval", effects=READS, raises=always)
    def statistic(context: RuleContext, data: Value) -> Step[Value]:
        item = as_many((yield from collect(context, data))).item
        if item is NEVER or not all(scalar_kind(option) in (int, float) for option in members(item)):
            raise Unknown(f"{name}() of other than Python's numbers")
        return result(join_all(INT if scalar_kind(option) is int else FLOAT for option in members(item)))


for _name in ("mean", "median", "variance", "pvariance"):  # an exact result of integers stays an integer
    _declare_statistic(_name, lambda item: join(item, FLOAT))
for _name in ("fmean", "stdev", "pstdev", "geometric_mean"):
    _declare_statistic(_name, lambda item: FLOAT)
for _name in ("median_low", "median_high", "mode"):
    _declare_statistic(_name, lambda item: item)
