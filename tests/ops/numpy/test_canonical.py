"""One op for one meaning: spellings come to one canonical form, and that form computes the very same bits."""

from types import SimpleNamespace

import numpy as np
import pytest

import anfer
from anfer.analysis import rules
from anfer.analysis.canonical import canonicalize
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.domains import Intervals
from anfer.ir import Apply, Constant, Graph
from anfer.ir.source import NOWHERE
from anfer.optimizer import Rule, matches, rewrite, var
from tests.judge import fingerprint
from tests.ops import oracle
from tests.ops.spellings import respelled

TRIALS = 12
OPS, CASES = oracle.numpy_ops(), oracle.generators()
X = np.arange(12.0).reshape(3, 4) + 1
COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")

SPELLINGS = {
    "sum": [
        lambda x: x.sum(0),
        lambda x: np.sum(x, axis=-2),
        lambda x: np.add.reduce(x),
        lambda x: x.sum(np.int64(0), keepdims=0),
        lambda x: np.sum(a=x, keepdims=False, axis=(0,), dtype=None),
    ],
    "max": [lambda x: x.max(), lambda x: np.amax(x, (1, 0)), lambda x: np.maximum.reduce(x, None)],
    "mean": [
        lambda x: x.mean(-1, keepdims=True),
        lambda x: np.mean(x, 1, None, None, True),
        lambda x: x.mean(1, keepdims=1),
    ],
    "var": [lambda x: x.var(ddof=1), lambda x: np.var(x, correction=1), lambda x: np.var(x, ddof=0, correction=1)],
    "nanstd": [lambda x: np.nanstd(x), lambda x: np.nanstd(x, correction=0)],
    "logaddexp.reduce": [lambda x: np.logaddexp.reduce(x, 1), lambda x: np.logaddexp.reduce(x, axis=(-1,))],
    "hypot.reduce": [lambda x: np.hypot.reduce(x, None), lambda x: np.hypot.reduce(x, (-1, 0))],
    "subtract.reduce": [lambda x: np.subtract.reduce(x), lambda x: np.subtract.reduce(x, -2, keepdims=False)],
    "logaddexp.accumulate": [lambda x: np.logaddexp.accumulate(x, 1), lambda x: np.logaddexp.accumulate(x, -1)],
    "cumsum": [lambda x: x.cumsum(0), lambda x: np.add.accumulate(x), lambda x: np.cumsum(x, axis=-2)],
    "transpose": [
        lambda x: x.T,
        lambda x: x.mT,
        lambda x: x.transpose(1, 0),
        lambda x: np.transpose(x, [-1, 0]),
        lambda x: x.swapaxes(0, 1),
        lambda x: np.moveaxis(x, 0, -1),
        lambda x: np.linalg.matrix_transpose(x),
    ],
    "reshape": [lambda x: x.reshape(2, 6), lambda x: x.reshape((2, -1)), lambda x: np.reshape(x, (-1, 6), "C")],
    "astype": [lambda x: x.astype("f4"), lambda x: x.astype(dtype=np.float32), lambda x: np.astype(x, np.dtype("f4"))],
    "add": [lambda x: x + 2, lambda x: np.add(x, 2)],
    "power": [lambda x: x**3, lambda x: np.power(x, 3)],
    "absolute": [lambda x: abs(x), lambda x: np.abs(x)],
    "clip": [lambda x: x.clip(max=5), lambda x: np.clip(x, None, 5)],
    "norm": [lambda x: np.linalg.norm(x, axis=1), lambda x: np.linalg.norm(x, None, (-1,))],
    "expand_dims": [lambda x: np.expand_dims(x, 2), lambda x: np.expand_dims(x, (-1,))],
    "diagonal": [lambda x: x.diagonal(), lambda x: np.diagonal(x, 0, -2, -1)],
    "rfft": [lambda x: np.fft.rfft(x), lambda x: np.fft.rfft(x, axis=1)],
    "roll": [lambda x: np.roll(x, 1, 1), lambda x: np.roll(x, shift=1, axis=-1)],
    "ravel": [lambda x: x.ravel(), lambda x: x.ravel("C"), lambda x: np.ravel(x, order="C")],
    "partition": [lambda x: np.partition(x, 1), lambda x: np.partition(x, 1, 1), lambda x: np.partition(x, 1, -1)],
    "nanargmax": [lambda x: np.nanargmax(x, 1), lambda x: np.nanargmax(x, axis=-1, keepdims=False)],
    "maximum.accumulate": [lambda x: np.maximum.accumulate(x), lambda x: np.maximum.accumulate(x, -2)],
    "sort": [lambda x: np.sort(x), lambda x: np.sort(x, 1), lambda x: np.sort(x, axis=-1)],
    "concatenate": [lambda x: np.vstack((x, x)), lambda x: np.concatenate((x, x)), lambda x: np.concat((x, x), -2)],
    "any": [lambda x: x.any(0), lambda x: np.logical_or.reduce(x)],
    "all": [lambda x: np.all(x), lambda x: np.logical_and.reduce(x, None)],
    "dot": [lambda x: x.dot(x.T), lambda x: np.dot(x, x.T)],
    "vecdot": [lambda x: np.vecdot(x, x), lambda x: np.linalg.vecdot(x, x, axis=-1)],
    "tensordot": [lambda x: np.tensordot(x, x), lambda x: np.linalg.tensordot(x, x, axes=2)],
    "outer": [lambda x: np.outer(x[0], x[1]), lambda x: np.linalg.outer(x[0], x[1])],
    "rad2deg": [lambda x: np.rad2deg(x), lambda x: np.degrees(x)],
    "deg2rad": [lambda x: np.deg2rad(x), lambda x: np.radians(x)],
}
if hasattr(np, "cumulative_sum"):
    SPELLINGS["clip"].append(lambda x: np.clip(x, max=5))
    SPELLINGS["cumsum"].append(lambda x: np.cumulative_sum(x, axis=0, include_initial=False))
    SPELLINGS["cumprod"] = [lambda x: x.cumprod(1), lambda x: np.cumulative_prod(x, axis=-1)]


def last_line(function):
    return str(anfer.optimize(function, X)).splitlines()[-2]


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings_of_one_meaning_are_one_application(name):
    assert len({last_line(spelling) for spelling in SPELLINGS[name]}) == 1
    assert all(anfer.specialize(spelling, X).counts()[name] == 1 for spelling in SPELLINGS[name])


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_pattern_matches_every_spelling(name):
    for pattern in SPELLINGS[name]:
        assert [len(matches(pattern, anfer.specialize(each, X))) for each in SPELLINGS[name]] == [1] * len(
            SPELLINGS[name]
        )


@pytest.mark.parametrize(
    "one, other",
    [
        (lambda x: x.sum(0), lambda x: x.sum(1)),
        (lambda x: x.sum(0), lambda x: x.sum(0, initial=None)),
        (lambda x: x.copy(), lambda x: np.copy(x)),  # their layouts differ
        (lambda x: x.conj(), lambda x: np.conjugate(x)),  # the method gives a real array back
        (lambda x: x**0.5, lambda x: np.power(x, 0.5)),  # the operator takes a square root
        (lambda x: x[0, 0] * x[0, 1], lambda x: np.multiply(x[0, 0], x[0, 1])),  # scalars warn in other ways
    ],
)
def test_what_may_differ_stays_apart(one, other):
    assert last_line(one) != last_line(other)


@pytest.mark.parametrize(
    "one, other",
    [
        (lambda x: np.zeros(3), lambda x: np.zeros(3, dtype=float)),
        (lambda x: np.ones(3, "f4"), lambda x: np.ones(3, dtype=np.float32)),
        (lambda x: np.full(3, 2, "f8"), lambda x: np.full(3, 2, dtype=float)),
        (lambda x: np.arange(3, dtype="i4"), lambda x: np.arange(3, dtype=np.int32)),
    ],
)
def test_a_new_array_has_one_name_for_its_dtype(one, other):
    assert last_line(one) == last_line(other)


@anfer.primitive(infer=lambda x, **factors: x, effects=anfer.kit.Effects())
def times_first(x, **factors):
    return x * next(iter(factors.values()))


def averaged_both_ways(x):
    cube, weights = x.reshape(2, 2, 3), x[:2, :2]
    return np.average(cube, (0, 1), weights) - np.average(cube, (1, 0), weights)


def sum_of_a_scalar_is_out(x):
    out = np.zeros(())
    return type(np.add.reduce(x[0, 0], out=out)) is np.ndarray, out


@pytest.mark.parametrize(
    "function",
    [
        averaged_both_ways,
        sum_of_a_scalar_is_out,
        lambda x: np.average(x, (1, 0), x.T),
        lambda x: times_first(x, z=1, a=2) - times_first(x, a=2, z=1),
        lambda x: x.astype(np.longlong).sum().__class__.__name__,
        lambda x: x.reshape(True, -1),
        lambda x: np.var(x, ddof=1, correction=1),
        lambda x: x.var(correction=1),
        lambda x: x.std(0, correction=1),
        lambda x: np.var(x, correction=x.ndim - x[0, 0]),
        lambda x: x.sum(np.uint8(1)) - x.sum((np.int32(-1),)),
    ],
)
def test_a_canonical_form_loses_nothing_that_matters(function):
    program, call = anfer.optimize(function, X), oracle.Call((X,), {})
    wanted, *found = (
        behaviour(SimpleNamespace(run=each), call) for each in (function, program, anfer.parse_ir(str(program)))
    )
    assert found == [wanted, wanted]


class Overriding:
    def __array_function__(self, function, types, args, kwargs):
        return function.__name__


def test_an_object_that_overrides_numpy_sees_the_function_that_was_called():
    names = anfer.jit(lambda x: [np.amax(x), np.max(x), np.amin(x), np.around(x), np.round(x)])(Overriding())
    assert names == ["amax", "max", "amin", "around", "round"]


@pytest.mark.parametrize(
    "function, given, products",
    [
        (lambda x: np.sin(2 * x) + np.cos(x * 2), X, 1),
        (lambda x: np.sin(0.5 * x) + np.cos(np.multiply(x, 0.5)), X.astype("i1"), 1),
        (lambda x: np.sin(2 * x) + np.cos(x * 2), X + 1j, 2),
        (lambda x: np.sin(np.nan * x) + np.cos(x * np.nan), X, 2),
    ],
)
def test_an_ordinary_constant_may_stand_on_either_side(function, given, products):
    program = anfer.optimize(function, given)
    assert program.counts()["multiply"] == products and program(given).tobytes() == function(given).tobytes()


@pytest.mark.parametrize(
    "function, comparisons",
    [
        (lambda x: (x > 1) & (1 < x), 1),  # noqa: SIM300
        (lambda x: np.less_equal(x, x[0]) & (x[0] >= x), 1),
        (lambda x: (x != x[0]) & (x[0] != x), 1),
        (lambda x: (x[0, 0] > x[0, 1]) & (x[0, 1] < x[0, 0]), 1),
        (lambda x: (x > 1) & (x < 1), 2),
        (lambda x: (x > 1) & (1 <= x), 2),  # noqa: SIM300
    ],
)
def test_a_comparison_is_merged_with_its_mirror_image(function, comparisons):
    program = anfer.optimize(function, X)
    assert sum(program.counts()[name] for name in COMPARISONS) == comparisons
    assert np.array_equal(program(X), function(X))


@pytest.mark.parametrize(
    "function, commute, captured",
    [
        (lambda v: (v > 1).sum(), True, ["v", None]),
        (lambda v: np.less(1, v).sum(), True, ["v", None]),
        (lambda v: (v < 1).sum(), True, [None, "v"]),
        (lambda v: np.less(1, v).sum(), False, []),
        (lambda v: (v >= 1).sum(), True, []),
    ],
)
def test_a_pattern_matches_the_mirror_image_of_a_comparison(function, commute, captured):
    for pattern in (lambda a, b: a > b, lambda a, b: np.greater(a, b).sum()):
        found = matches(Rule(pattern, commute=commute), anfer.specialize(function, X))
        assert [match[name].name for match in found for name in "ab"] == captured


def test_a_rule_may_mirror_a_comparison():
    program = anfer.specialize(lambda x: x > 5, X)
    assert rewrite(program, [Rule(lambda a, b: a > b, lambda a, b: np.less(b, a))]) == 1
    assert np.array_equal(program(X), X > 5)


def test_a_list_and_a_tuple_of_arrays_are_joined_once():
    def function(x, y):
        return np.sin(np.stack([x, y])) + np.cos(np.stack((x, y))) + np.tan(np.stack([y, x]))

    program = anfer.optimize(function, X, -X)
    assert program.counts()["stack"] == 2 and np.array_equal(program(X, -X), function(X, -X))


def test_emitted_code_keeps_the_spelling():
    source = anfer.optimize(lambda x: np.add.reduce(x.T + 1).reshape(-1, 1).sum(axis=-1), X).source
    assert "np.add.reduce(x.T + 1).reshape(-1, 1).sum(axis=-1)" in source


def test_an_option_is_captured_as_it_was_written():
    (match,) = matches(lambda a: np.sum(a, axis=var("axis")), anfer.specialize(lambda v: v.sum(-1), X[0]))
    assert match["axis"].value == -1


def test_a_rule_may_change_only_the_spelling():
    program = anfer.specialize(lambda x: x.swapaxes(0, 1), X)
    assert rewrite(program, [Rule(lambda a: np.swapaxes(a, 0, 1), lambda a: a.T)]) == 1
    assert "x.T" in program.source


def test_intervals_do_not_depend_on_the_spelling():
    intervals = Intervals()
    found = {intervals.of(anfer.infer(each, intervals.within("f64[3, 4]", 1, 2)).result) for each in SPELLINGS["sum"]}
    assert len(found) == 1 and None not in found


def canonical_call(op, real, abstraction):
    args = [Constant(each, abstraction(each)) for each in real.operands]
    value, unresolved = rules.infer(op, [arg.type for arg in args], tuple(real.kwargs))
    canonicalize(node := Apply(op, args, tuple(real.kwargs), NOWHERE, Graph(), value, unresolved=unresolved))
    given = {name: arg.value for name, arg in node.attributes.items()}
    return node.primitive, oracle.Call(tuple(arg.value for arg in node.operands), given)


def behaviour(op, real):
    real, arrays = oracle.copied(real), []
    np.random.seed(0)
    outcome = oracle.run(op, real)
    if isinstance(outcome, Exception):
        return type(outcome)
    return fingerprint(outcome, arrays), [(each.flags.c_contiguous, each.flags.f_contiguous) for each in arrays]


_REPEATABLE = [key for key in OPS if not ("empty" in key or "random" in key or key == "numpy.ndarray")]


@pytest.mark.parametrize("key", _REPEATABLE)
def test_the_canonical_form_gives_the_same_bits(key):
    op, draw = OPS[key], oracle.draw_for(key)
    for given in (CASES[key](draw) for _ in range(TRIALS)):
        for args, kwargs in [(given.args, given.kwargs), *respelled([op.run], given.args, given.kwargs)]:
            real = oracle.Call(args, kwargs)
            try:
                meant, call = canonical_call(op, real, oracle.Abstraction("exact", draw))
            except (Fault, Unknown):
                continue
            if (meant is not op or list(call.kwargs) != list(kwargs)) and (wanted := behaviour(op, real)) == behaviour(
                op, real
            ):
                assert behaviour(meant, call) == wanted, f"{real} became {meant.key} of {call}"
