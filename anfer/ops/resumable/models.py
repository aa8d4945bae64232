"""What Python's consumers of iterators do, as small graphs that use only `source`, `advance` and `for`."""

import copy
import functools
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import Factory, frozen

from anfer.ir import Builder, core
from anfer.ir.graph import Node
from anfer.ops.python.builtins.folds import refuse_empty_reduce
from anfer.ops.python.builtins.iterators import Emit, filtered, mapped
from anfer.ops.python.protocols.callbacks import Model, each, generator_model
from anfer.ops.python.protocols.truth import is_
from anfer.ops.python.protocols.unpacking import unpack
from anfer.ops.resumable.protocol import advance, source

Branch = Callable[..., Any]


def _pull(builder: Builder, items: Node, found: Branch, ended: Branch, position: Node | int = 0) -> Node:
    """`found(item)` if there is another item, and otherwise `ended()`. Only a sequence needs the position."""
    box = builder.apply(advance, items, position)
    is_over = builder.apply(is_, box, None)
    return builder.cond(is_over, ended, lambda: found(builder.apply(core.tuple_getitem, box, 0)))


def _fail(builder: Builder, kind: type[Exception], *message: str) -> None:
    builder.apply(core.raise_, builder.call(kind, *message))


# Consumers that give a value.


def _listed(builder: Builder, iterable: Node, keep: Branch) -> Node:
    items = builder.apply(core.make_list)
    each(builder, iterable, lambda item: builder.apply(core.method, items, "append", keep(item)))
    return items


def _as_list(builder: Builder, iterable: Node) -> Node:
    return _listed(builder, iterable, lambda item: item)


def _as_terms(builder: Builder, iterable: Node) -> Node:
    """A sum takes each array as it is when it comes, and the generator may write to it later."""

    def keep(item: Node) -> Node:
        is_array = builder.apply(isinstance, item, np.ndarray)
        return builder.cond(is_array, lambda: builder.apply(copy.copy, item), lambda: item)

    return _listed(builder, iterable, keep)


def _next(builder: Builder, iterator: Node, *default: Node) -> Node:
    return _pull(builder, iterator, lambda item: item, lambda: default[0] if default else _fail(builder, StopIteration))


def _reduced(builder: Builder, function: Node, iterable: Node, *initial: Node) -> Node:
    def fold(total: Node) -> Node:
        return builder.for_each(iterable, lambda item, total: [builder.call(function, total, item)], total)[0]

    return fold(*initial) if initial else _pull(builder, iterable, fold, lambda: refuse_empty_reduce(builder))


def _quantifier(stops_at: bool) -> Model:
    def model(builder: Builder, iterable: Node) -> bool:
        def visit(item: Node) -> None:
            decides = builder.apply(is_, builder.apply(bool, item), stops_at)
            builder.cond(decides, lambda: builder.apply(core.return_, stops_at), lambda: None)

        each(builder, iterable, visit)
        return not stops_at

    return model


def _extreme(beats: Any) -> Model:
    def model(builder: Builder, key: Node, iterable: Node) -> Node:
        def scored(item: Node) -> Node:
            score = builder.cond(builder.apply(is_, key, None), lambda: item, lambda: builder.call(key, item))
            return builder.apply(core.make_tuple, score, item)

        def step(item: Node, best: Node) -> list[Node]:
            pair = scored(item)
            scores = [builder.apply(core.tuple_getitem, each, 0) for each in (pair, best)]
            return [builder.cond(builder.apply(beats, *scores), lambda: pair, lambda: best)]

        def search(first: Node) -> Node:
            return builder.apply(core.tuple_getitem, builder.for_each(iterable, step, scored(first))[0], 1)

        return _pull(builder, iterable, search, lambda: _fail(builder, ValueError, "the iterable is empty"))

    return model


def _extend(builder: Builder, items: Node, iterable: Node) -> None:
    """One at a time, since the generator may read what it has added."""
    each(builder, iterable, lambda item: builder.apply(core.method, items, "append", item))


def _extended(builder: Builder, items: Node, iterable: Node) -> Node:
    _extend(builder, items, iterable)
    return items


def _update(builder: Builder, entries: Node, iterable: Node) -> None:
    def store(item: Node) -> None:
        pair = builder.apply(unpack, item, 2)
        builder.apply(operator.setitem, entries, *[builder.apply(core.tuple_getitem, pair, i) for i in range(2)])

    each(builder, iterable, store)


# Consumers that are iterators in their turn.


@generator_model
def _zipped(builder: Builder, emit: Emit, strict: Node, *iterables: Node) -> None:
    sources = [builder.apply(source, iterable) for iterable in iterables]

    def uneven(*item: Node) -> None:
        _fail(builder, ValueError, "the arguments of zip() differ in length")

    def check_end(position: Node, row: Sequence[Node]) -> None:
        if row:
            return uneven()
        for other in sources[1:]:
            _pull(builder, other, uneven, lambda: None, position)

    def extend(position: Node, *row: Node) -> Node | bool:
        def end() -> bool:
            builder.cond(strict, lambda: check_end(position, row), lambda: None)
            return False

        if len(row) < len(sources):
            return _pull(builder, sources[len(row)], lambda item: extend(position, *row, item), end, position)
        emit(builder.apply(core.make_tuple, *row))
        return True

    builder.loop(extend, lambda position: [builder.apply(operator.add, position, 1)], 0)


@generator_model
def _enumerated(builder: Builder, emit: Emit, start: Node, iterable: Node, *given: Node) -> None:
    def step(item: Node, count: Node) -> list[Node]:
        emit(builder.apply(core.make_tuple, count, item))
        return [builder.apply(operator.add, count, 1)]

    builder.for_each(iterable, step, builder.apply(operator.add, *given or [start], 0))


@generator_model
def _chained(builder: Builder, emit: Emit, *iterables: Node) -> None:
    for iterable in iterables:
        each(builder, iterable, emit)


@generator_model
def _flattened(builder: Builder, emit: Emit, iterables: Node) -> None:
    each(builder, iterables, lambda iterable: each(builder, iterable, emit))


@generator_model
def _sliced(builder: Builder, emit: Emit, iterable: Node, *bounds: Node) -> None:
    def bound(given: Any, default: int) -> Node:
        return builder.cond(builder.apply(is_, given, None), lambda: default, lambda: given)

    first, last, stride = (None, *bounds, None) if len(bounds) == 1 else (*bounds, None)[:3]
    start, stop, step = bound(first, 0), bound(last, sys.maxsize), bound(stride, 1)

    def offer(item: Node, position: Node) -> None:
        offset = builder.apply(operator.sub, position, start)
        is_early = builder.apply(operator.lt, offset, 0)
        is_skipped = builder.apply(operator.or_, is_early, builder.apply(operator.mod, offset, step))
        builder.cond(is_skipped, lambda: None, lambda: emit(item))

    def visit(position: Node) -> None:
        _pull(builder, iterable, lambda item: offer(item, position), lambda: builder.apply(core.return_, None))

    each(builder, builder.apply(range, builder.apply(max, start, stop)), visit)


@generator_model
def _taken_while(builder: Builder, emit: Emit, test: Node, iterable: Node) -> None:
    def visit(item: Node) -> None:
        builder.cond(builder.call(test, item), lambda: emit(item), lambda: builder.apply(core.return_, None))

    each(builder, iterable, visit)


@generator_model
def _paired(builder: Builder, emit: Emit, iterable: Node) -> None:
    def step(item: Node, box: Node) -> list[Node]:
        builder.cond(box, lambda: emit(builder.apply(operator.add, box, boxed(item))), lambda: None)
        return [boxed(item)]

    boxed = functools.partial(builder.apply, core.make_tuple)
    builder.for_each(iterable, step, boxed())


@frozen
class Consumer:
    """A function that iterates the operands at `positions`. Its model takes the `options` first."""

    model: Model
    positions: slice
    options: dict[str, Any] = Factory(dict)


_FIRST, _SECOND, _ALL = slice(1), slice(1, 2), slice(None)

# These take every item before they do anything else, so they can be given the list that the model makes.
GATHERING = {
    **dict.fromkeys(
        [
            *("unpack", "math.fsum", "collections.deque", "collections.OrderedDict", "numpy.fromiter"),
            *(f"builtins.{name}" for name in ("list", "tuple", "sorted", "dict", "set", "frozenset")),
            *(f"itertools.{name}" for name in ("combinations", "combinations_with_replacement", "permutations")),
        ],
        Consumer(_as_list, _FIRST),
    ),
    **dict.fromkeys(["builtins.sum", "math.prod"], Consumer(_as_terms, _FIRST)),
    **dict.fromkeys(["call_spread", "list_spread", "itertools.product"], Consumer(_as_list, _ALL)),
}
# A call of the model takes the place of these.
EAGER = {
    "builtins.next": Consumer(_next, _FIRST),
    "builtins.any": Consumer(_quantifier(True), _FIRST),
    "builtins.all": Consumer(_quantifier(False), _FIRST),
    "builtins.min": Consumer(_extreme(operator.lt), _FIRST, {"key": None}),
    "builtins.max": Consumer(_extreme(operator.gt), _FIRST, {"key": None}),
    "list.extend": Consumer(_extend, _SECOND),
    "deque.extend": Consumer(_extend, _SECOND),
    "operator.iadd": Consumer(_extended, _SECOND),
    "dict.update": Consumer(_update, _SECOND),
    "functools.reduce": Consumer(_reduced, _SECOND),
}
# And a generator takes the place of these.
LAZY = {
    "builtins.zip": Consumer(_zipped, _ALL, {"strict": False}),
    "builtins.enumerate": Consumer(_enumerated, _FIRST, {"start": 0}),
    "builtins.map": Consumer(mapped, slice(1, None)),
    "builtins.filter": Consumer(filtered, _SECOND),
    "itertools.chain": Consumer(_chained, _ALL),
    "itertools.chain.from_iterable": Consumer(_flattened, _FIRST),
    "itertools.islice": Consumer(_sliced, _FIRST),
    "itertools.pairwise": Consumer(_paired, _FIRST),
    "itertools.takewhile": Consumer(_taken_while, _SECOND),
}
