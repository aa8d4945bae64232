import itertools
import math
import runpy
from pathlib import Path

import numpy as np
import pytest

import anfer
from anfer.domains import Domain, Interval, Intervals, Unit, Units, check_domain
from tests.domains.programs import PROGRAMS

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_domain.py"
ARGUMENTS = [(np.array([0.5, 1.0, 2.0]), 2.0), (np.array([-3.0, 0.0, 0.25]), -0.5), (np.array([1.0, 1.0, 4.0]), 0.75)]
EDGES = [-math.inf, -3e38, -7.0, -1.0, -0.3, -1e-40, 0.0, 1e-40, 0.3, 1.0, 2.0, 100.0, 6e4, 1e300, math.inf, math.nan]
UNARY = """exp exp2 expm1 log log2 log1p sqrt cbrt tanh sinh cosh arcsin arccos arctan arctanh arccosh sin square
absolute reciprocal rint trunc sign negative sum mean cumsum var min float16 int8 int64 uint8"""
BINARY = "add subtract multiply divide floor_divide remainder power maximum minimum dot outer hypot"


@pytest.fixture
def only_own_runs(monkeypatch):
    monkeypatch.setattr("anfer.domains.suite._common_runs", list)
    monkeypatch.setattr("anfer.domains.suite._broken_laws", lambda *_: [])


@pytest.mark.parametrize(
    ("domain", "facts"),
    [
        (
            Intervals(),
            [Interval(0, math.inf, zero=False), Interval(-1, 1, zero=False), Interval(1, 0), Interval(0, 1, True)],
        ),
        (Units(), [Unit.parse("m"), Unit.parse("m / s")]),
    ],
)
def test_the_shipped_domains_pass_the_suite(domain, facts):
    check_domain(domain, facts)


@pytest.mark.parametrize("program", PROGRAMS)
def test_no_fact_goes_stale(program, only_own_runs):
    check_domain(Intervals(), runs=[(program, *arguments) for arguments in ARGUMENTS])


def random_arrays(seed):
    rng = np.random.default_rng(seed)
    while True:
        dtype = np.dtype(rng.choice(["f8", "f8", "f4", "f2", "i1", "i8", "u1", "?"]))
        if dtype.kind == "f":
            start = rng.integers(len(EDGES))
            with np.errstate(all="ignore"):
                yield rng.choice(EDGES[start : start + rng.integers(1, 7)], 3).astype(dtype)
        else:
            yield rng.choice([0, 1, 2, 3, -1, -5, 100, 2**62, 2**63 - 1, -(2**63)][: rng.integers(2, 11)], 3).astype(
                dtype
            )


def runs_of(name, arity, count):
    arrays, function = random_arrays(len(name)), getattr(np, name)
    for _ in range(count):
        operands = list(itertools.islice(arrays, arity))
        try:
            with np.errstate(all="ignore"):
                function(*operands)
        except (TypeError, ValueError):
            continue
        yield function, *operands


@pytest.mark.parametrize(("name", "arity"), [(n, 1) for n in UNARY.split()] + [(n, 2) for n in BINARY.split()])
def test_intervals_hold_at_the_edges_of_each_dtype(name, arity, only_own_runs):
    check_domain(Intervals(), runs=runs_of(name, arity, 25 * arity**2))


class Signs(Domain):
    def constant(self, value):
        return "positive" if np.all(np.greater(value, 0)) else None


def broken(**methods):
    return type("Broken", (Signs,), methods)()


def largest(self, value):
    return None if np.any(value != value) else float(np.max(np.asarray(value, float)))


@pytest.mark.parametrize(
    ("domain", "complaint"),
    [
        (broken(join=lambda self, a, b: a), "join is not commutative"),
        (broken(join=lambda self, a, b: None), "join is not idempotent"),
        (broken(widen=lambda self, old, new: old), "widen is not an upper bound"),
        (broken(includes=lambda self, wide, narrow: True), "includes disagrees with join"),
        (
            broken(constant=largest, join=lambda self, a, b: max(a, b) if type(a) is type(b) else None),
            "widening does not end",
        ),
        (broken(integers=lambda self, low, high: "positive"), "integers does not hold"),
        (broken(transfer=lambda self, op: "positive" if op.name == "exp" else None), "unsound on exp"),
        (broken(transfer=lambda self, op: self.join_all(op.facts) if op.name == "add" else None), "unsound on add"),
    ],
)
def test_the_suite_finds_a_broken_domain(domain, complaint):
    with pytest.raises(anfer.AnferError, match=complaint):
        check_domain(domain, ["positive", "negative"])


def test_the_suite_runs_the_functions_that_it_is_given():
    def chosen(t):
        return t if t < 1 else 1.0

    careless = broken(narrow=lambda self, test, truth: ["positive"] * len(test.facts))
    with pytest.raises(anfer.AnferError, match=r"chosen\(-2.0\) gives -2.0"):
        check_domain(careless, runs=[(chosen, -2.0)])


def test_the_example(capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "cell_of is even" in capsys.readouterr().out
