"""A test suite for any domain: the laws of its lattice, and its soundness against real runs."""

from __future__ import annotations

import copy
import itertools
import math
import operator
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from anfer import limits
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.values import Array, Items, Record, Value, concrete, scalar_kind
from anfer.domains.facts import NUMBERS, ask, joined
from anfer.domains.interface import Domain
from anfer.ir.errors import AnferError, Diagnostic
from anfer.runtime.entry_points import analyse, entry_point_of
from anfer.runtime.inference import typeof

_NUMBERS = (0, 1, -1, 2, 7, -(2**70), 0.0, -0.0, 0.1, 1.0, -2.5, 4.0, 1e-320, 1e308, math.inf, -math.inf, math.nan)
_ARRAYS = (
    np.zeros(3),
    np.array([0.1, 0.7, 3.0]),
    np.array([-2.0, 0.0, 4.0]),
    np.array([-np.inf, 1e308, np.nan]),
    np.array([1e-30, 0.1, 3e38], np.float32),
    np.array([-128, 2, 127], np.int8),
    np.array([1, 2, 128], np.uint8),
)
_UNARY = """negative absolute square sqrt exp log tanh sin floor ceil sign reciprocal sum mean max min cumsum copy
zeros_like ones_like float32"""
_BINARY = "add subtract multiply divide floor_divide remainder power maximum minimum matmul less"
_ON_NUMBERS = (operator.add, operator.sub, operator.mul, operator.truediv, operator.mod, max, min)


def check_domain(domain: Domain[Any], facts: Iterable[Any] = (), runs: Iterable[Sequence[Any]] = ()) -> None:
    """Raise `AnferError`, with a counterexample for each law that the domain breaks and each function it gets wrong.

    The laws are tried on `facts` and on the facts of some awkward numbers. Each of `runs` is a function followed by
    real arguments. Common operations are run on awkward operands in any case.
    """
    if not isinstance(domain, Domain):
        raise AnferError([Diagnostic("usage", "check_domain() takes an instance of Domain")])
    reals = [*_NUMBERS, *_ARRAYS]
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        found = [*facts, *(ask(domain, "constant", real) for real in reals)]
        samples = [fact for i, fact in enumerate(found) if fact is not None and fact not in found[:i]]
        problems = _first_of_each(_broken_laws(domain, samples, reals))
        if not problems:  # an analysis need not end on a lattice that is none
            problems = _first_of_each(_unsound_runs(domain, _common_runs(), False))
            problems += _first_of_each(_unsound_runs(domain, _checked(runs), True))
    if problems:
        raise AnferError(Diagnostic("domain", f"{type(domain).__name__}: {problem}") for problem in problems)


def _first_of_each(failures: Iterable[tuple[str, str]]) -> list[str]:
    first: dict[str, str] = {}
    for what, example in failures:
        first.setdefault(what, example)
    return [f"{what}: {example}" for what, example in first.items()]


def _broken_laws(domain: Domain[Any], facts: Sequence[Any], reals: Sequence[Any]) -> Iterator[tuple[str, str]]:
    def covers(wide: Any, narrow: Any) -> bool:
        return wide is None or (narrow is not None and ask(domain, "includes", wide, narrow))

    def holds(fact: Any, real: Any) -> bool:
        return fact is None or ask(domain, "holds", fact, real)

    def lub(a: Any, b: Any) -> Any:
        return None if a is None or b is None else ask(domain, "join", a, b)

    laws: dict[str, Callable[..., bool]] = {
        "a fact does not include itself": lambda a: covers(a, a),
        "join is not idempotent": lambda a: lub(a, a) == a,
        "join is not commutative": lambda a, b: lub(a, b) == lub(b, a),
        "join is not an upper bound": lambda a, b: covers(lub(a, b), a) and covers(lub(a, b), b),
        "includes disagrees with join": lambda a, b: covers(a, b) == (lub(a, b) == a),
        "widen is not an upper bound": lambda a, b: all(covers(ask(domain, "widen", a, b), x) for x in (a, b)),
        "includes disagrees with holds": lambda a, b: not covers(a, b) or all(holds(a, r) for r in truths[b]),
        "join is not associative": lambda a, b, c: lub(lub(a, b), c) == lub(a, lub(b, c)),
    }
    truths = {fact: [real for real in reals if holds(fact, real)] for fact in facts}
    for failure, law in laws.items():
        cases = itertools.product(facts, repeat=law.__code__.co_argcount)
        if (case := next((case for case in cases if not law(*case)), None)) is not None:
            yield failure, ", ".join(map(repr, case))
    for real in reals:
        if not holds(fact := ask(domain, "constant", real), real):
            yield "the fact of a constant does not hold for it", f"{fact!r}, {real!r}"
    for low, high in ((0, 3), (1, math.inf), (-math.inf, math.inf)):
        for number in (n for n in range(-3, 4) if low <= n <= high):
            if not holds(fact := ask(domain, "integers", low, high), number):
                yield "the fact of some integers does not hold for one", f"{fact!r}, {number}"
    for sign in (1, -1):
        chain = [ask(domain, "constant", sign * n) for n in range(2 * limits.FACT_WIDENINGS)]
        widened = list(itertools.accumulate(chain, lambda old, new: joined(domain, old, new, widening=True)))
        if len(set(widened)) > limits.FACT_WIDENINGS:
            yield "widening does not end", f"{', '.join(map(repr, widened[:4]))}, ..."


def _common_runs() -> Iterator[Sequence[Any]]:
    for name in _UNARY.split():
        yield from ((getattr(np, name), array) for array in _ARRAYS)
    for name in _BINARY.split():
        yield from ((getattr(np, name), *pair) for pair in itertools.product(_ARRAYS, repeat=2))
    for function in _ON_NUMBERS:
        yield from ((function, *pair) for pair in itertools.product(_NUMBERS[::2], repeat=2))


def _checked(runs: Iterable[Sequence[Any]]) -> list[Sequence[Any]]:
    runs = list(runs)
    if not all(isinstance(run, tuple | list) and run and callable(run[0]) for run in runs):
        raise AnferError([Diagnostic("usage", "each run is a tuple of a function and its arguments")])
    return runs


def _unsound_runs(domain: Domain[Any], runs: Iterable[Sequence[Any]], own: bool) -> Iterator[tuple[str, str]]:
    """Each call is analysed with the facts of its arguments, and then with those joined over the calls so far."""
    earlier: dict[Any, list[Value]] = {}
    for function, *args in runs:
        name = getattr(function, "__name__", repr(function))
        call = f"{name}({', '.join(map(repr, args))})"
        try:
            real = function(*copy.deepcopy(args))
        except Exception as error:
            if own:
                yield f"{name} cannot be run", f"{call} raised {type(error).__name__}: {error}"
            continue
        exact = [_abstracted(domain, arg) for arg in args]
        key = function, *map(typeof, args)
        earlier[key] = list(map(join, earlier.get(key, exact), exact))
        for given in dict.fromkeys([tuple(exact), tuple(earlier[key])] if own else [tuple(exact)]):
            run = analyse(entry_point_of(function), given, {}, tolerates=lambda run: True, domains=[domain])
            for fact, part in _contradictions(domain, run.result, real):
                yield f"unsound on {name}", f"{call} gives {part!r}, of which {fact!r} does not hold"


def _abstracted(domain: Domain[Any], real: Any) -> Value:
    value = typeof(real)
    if isinstance(value, Items | Record):
        return value.rebuild([_abstracted(domain, item) for item in (real.values() if type(real) is dict else real)])
    numeric = isinstance(value, Array) or scalar_kind(value) in NUMBERS
    return domain.assume(value, ask(domain, "constant", real)) if numeric else value


def _contradictions(domain: Domain[Any], value: Value, real: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, Items) and isinstance(real, tuple | list):
        parts = list(zip(value.items, real))
    elif isinstance(value, Record) and isinstance(real, dict):
        parts = [(part, real[concrete(key)]) for key, part in zip(value.keys, value.values)]
    elif isinstance(real, tuple | list | dict):
        parts = [(value, item) for item in (real.values() if isinstance(real, dict) else real)]
    else:
        fact, parts = domain.of(value), []
        numeric = isinstance(real, (*NUMBERS, np.generic, np.ndarray))
        if numeric and fact is not None and not ask(domain, "holds", fact, real):
            yield fact, real
    for part, item in parts:
        yield from _contradictions(domain, part, item)
