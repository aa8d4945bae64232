"""Holding a rewrite rule against real execution."""

import copy
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from anfer import limits
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.reading import parse
from anfer.analysis.lattice.values import Array, Items, Record, Scalar, Value, concrete, is_constant
from anfer.ir.errors import refusal
from anfer.ops.nests import branches, leaves
from anfer.optimizer import explain, rewrite
from anfer.optimizer.rewriting.rules import as_rules
from anfer.runtime.compiling import specialize
from anfer.testing.examples import example_graphs

_SPECIAL = (np.nan, 0.0, -0.0, np.inf, -np.inf, 1.0, -1.0)


def check_rule(
    rule: Any,
    *types: Any,
    function: Callable[..., Any] | None = None,
    rtol: float | None = None,
    special: bool = True,
    trials: int = limits.RULE_TRIALS,
    seed: int = 0,
) -> None:
    """Raise `AnferError` unless a program behaves the same before and after the rule rewrites it.

    The program is `function`, or else the pattern itself, in each of its alternatives. `types` describe its
    arguments, in notation or as abstract values; anything else is passed as it is. Results must agree in every bit,
    or within `rtol`. With `special`, inputs include NaN, infinities, both zeros and the ends of the dtype's range.
    """
    wanted = [parse(each) if isinstance(each, str) else each for each in types]
    tested = 0
    for each in as_rules(rule):
        for subject in [function] if function else example_graphs(each, wanted):
            before, after = specialize(subject, *wanted), specialize(subject, *wanted)
            if rewrite(after, [each]):
                tested += 1
                _compare(each.name, before, after, _trials(wanted, trials, special, seed), rtol)
            else:
                reason = explain(each, before, 1)
        if not tested:
            raise refusal("rule", f"there is nothing to test: {reason}")


def _compare(name: str, before: Any, after: Any, trials: Iterator[list[Any]], rtol: float | None) -> None:
    for args in trials:
        wanted, found = _observe(before, args), _observe(after, args)
        for aspect in wanted:
            if not _agree(wanted[aspect], found[aspect], rtol):
                shown = ", ".join(map(_shown, args))
                change = f"{_shown(wanted[aspect])} to {_shown(found[aspect])}"
                raise refusal("rule", f"`{name}` changes {aspect} from {change} on the input {shown}")


def _shown(value: Any) -> str:
    with np.printoptions(floatmode="unique", threshold=limits.LISTED_ITEMS):
        return " ".join(repr(value).split())


def _observe(program: Callable[..., Any], given: Sequence[Any]) -> dict[str, Any]:
    args, result, raised = copy.deepcopy(list(given)), None, None
    with np.errstate(all="ignore"):
        try:
            result = program(*args)
        except Exception as error:
            raised = type(error).__name__
    arrays = [leaf for leaf in leaves([result, args], [result, args]) if isinstance(leaf, np.ndarray)]
    overlaps = [bool(np.shares_memory(a, b)) for a, b in itertools.combinations(arrays, 2)]
    return {"the exception": raised, "the result": result, "the arguments": args, "which arrays overlap": overlaps}


def _agree(a: Any, b: Any, rtol: float | None) -> bool:
    if type(a) is not type(b):
        return False
    if isinstance(a, np.ndarray | np.inexact | float | complex):
        return _same_numbers(np.asarray(a), np.asarray(b), rtol)
    ours, theirs = branches(a), branches(b)
    if ours is None or theirs is None:
        return bool(a == b) or (hasattr(a, "__dict__") and _agree(vars(a), vars(b), rtol))
    if type(ours) is dict:
        ours, theirs = list(ours.items()), list(theirs.items())
    return len(ours) == len(theirs) and all(_agree(p, q, rtol) for p, q in zip(ours, theirs))


def _same_numbers(a: Any, b: Any, rtol: float | None) -> bool:
    if (a.dtype, a.shape) != (b.dtype, b.shape):
        return False
    if rtol is not None:
        return bool(np.allclose(a, b, rtol=rtol, atol=rtol, equal_nan=True))
    if a.dtype.kind == "c":
        return _same_numbers(a.real, b.real, None) and _same_numbers(a.imag, b.imag, None)
    signs = a.dtype.kind != "f" or np.array_equal(np.signbit(a) | np.isnan(a), np.signbit(b) | np.isnan(b))
    return signs and np.array_equal(a, b, equal_nan=a.dtype.kind == "f")


def _trials(types: Sequence[Any], count: int, special: bool, seed: int) -> Iterator[list[Any]]:
    """Ordinary numbers, mixed with more and more special ones."""
    rng = np.random.default_rng(seed)
    for trial in range(count):
        maker = _Maker(rng, (0.0, 0.3, 1.0)[trial % 3] * special)
        yield [maker.value(each) if isinstance(each, Value) else each for each in types]


class _Maker:
    def __init__(self, rng: np.random.Generator, share: float) -> None:
        self.rng, self.share = rng, share
        self.sizes: dict[str, Any] = {}

    def value(self, of: Value) -> Any:
        match of:
            case _ if is_constant(of):
                return concrete(of)
            case Array(dtype, shape, scalar) if dtype is not None and shape is not None:
                array = self.array(dtype, tuple(map(self.size, shape)))
                return array if scalar is False else array[()]
            case Scalar(kind) if kind in (bool, int, float, complex):
                return self.array(np.dtype(kind if kind is not int else np.int8), ()).item()
            case Items(kind, items) if kind in (tuple, list):
                return kind(map(self.value, items))
            case Record(keys, values):
                return dict(zip(map(concrete, keys), map(self.value, values)))
        raise refusal("usage", f"inputs of type {of} cannot be generated; give a dtype and a rank, or a real value")

    def size(self, size: sizes.Size) -> int:
        if size is sizes.UNKNOWN:
            return int(self.rng.integers(5))
        for name in sorted(sizes.names(size)):
            self.sizes.setdefault(name, int(self.rng.integers(1, 6)))
        known = sizes.substitute(size, self.sizes)
        assert isinstance(known, int)
        return max(known, 0)

    def array(self, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Any:
        rng = self.rng
        if dtype.kind == "c":
            array = np.empty(shape, dtype)
            array.real, array.imag = (self.array(array.real.dtype, shape) for _ in range(2))
            return array
        if dtype.kind == "b":
            return np.array(rng.random(shape) < 0.5)
        plain: Any
        if dtype.kind == "f":
            info = np.finfo(dtype)
            plain, odd = (
                rng.normal(size=shape),
                np.array([*_SPECIAL, info.max, -info.max, info.smallest_subnormal], dtype),
            )
        else:
            ends = np.iinfo(dtype)
            plain, odd = rng.integers(max(ends.min, -9), 10, shape), np.array([0, 1, ends.min, ends.max], dtype)
        return np.where(rng.random(shape) < self.share, rng.choice(odd, shape), np.asarray(plain, dtype))
