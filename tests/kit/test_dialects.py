"""An array dialect from outside the package: examples/own_dialect.py, which imports only public names."""

import copy
import pickle

import numpy as np
import pytest

import anfer
from anfer import kit, spec
from anfer.ops import array
from anfer.optimizer import Rule, call, matches, var
from examples import own_dialect
from examples.own_dialect import Grid, grid, relu, score

COUNTS, WEIGHTS = Grid(np.arange(12).reshape(2, 2, 3), "i64"), Grid(np.linspace(-1, 1, 24).reshape(6, 4), "f32")
V = Grid([1, -2, 3], "f32")


def wrapped(elements):
    return Grid(elements, f"f{8 * elements.itemsize}")


def length(a, axis):
    return a.shape[axis]


grid.function(wrapped)(lambda elements: array.cast(elements, f"f{elements.dtype.bits}"))
grid.function(length)(lambda a, axis: a.shape[axis])


@pytest.mark.parametrize(
    "function, types, result",
    [
        (score, ["grid.i64[B, 2, 3]", "grid.bf16[6, 4]"], "grid.bf16[B]"),
        (lambda a, b: a + b, ["grid.i64[N, 1]", "grid.f32[M]"], "grid.f32[N, M]"),  # NumPy would give f64
        (lambda a, k: k * a, ["grid.i64[3]", "float"], "grid.f32[3]"),
        (lambda a: a * 2, ["grid.bf16[3] | grid.i64[2]"], "grid.bf16[3] | grid.i64[2]"),
        (lambda a: a.total(along=0).total(0), ["grid.f64[N, 3]"], "grid.f64"),
        (lambda a: np.zeros((len(a), a.shape[1] * 2)), ["grid.f32[N, M]"], "f64[N, 2 * M]"),
        (lambda a, n: a if n else a.view(-1, 1), ["grid.f32[N]", "int"], "grid.f32[N, 1] | grid.f32[N]"),
        (lambda a: a.total(0), ["grid.f32[...]"], "Any"),
        (lambda a, b: a + b, ["f32[3]", "grid.f32[3]"], "Any"),  # NumPy is asked first
        (lambda a, b: a + b, ["grid.f32[3]", "f64[3]"], "Any"),
        (lambda a, k: a.total(k), ["grid.f32[3, 4]", "int"], "Any"),  # its decomposition tests the axis
        (lambda a: wrapped(a * 2), ["f32[N]"], "grid.f32[N]"),
        (lambda a: a.elements, ["grid.f32[3]"], "Any"),
    ],
)
def test_types(function, types, result):
    assert str(anfer.infer(function, *map(spec, types)).result) == result


def test_sizes_widen_in_a_loop():
    def grown(a, n):
        for _ in range(n):
            a = a.view(-1, 1) @ a.view(1, -1)
        return a

    assert str(anfer.infer(grown, spec("grid.f32[2, 1]"), spec("int")).result) == "grid.f32[_, _]"


@pytest.mark.parametrize(
    "function, says",
    [
        (lambda a: a @ a, "4 is not 6"),
        (lambda a: a.view(5, -1), "cannot reshape"),
        (lambda a: a.total(2), "a grid of rank 2 has no axis 2"),
        (lambda a: a.total(axis=0), r"total\(\) cannot take these arguments"),
        (lambda a: length(a, 7), r"a decomposition of grid, given \(grid.f32\[6, 4\], 7\), raised IndexError"),
    ],
)
def test_errors(function, says):
    with pytest.raises(anfer.AnferError, match=says):
        anfer.infer(function, WEIGHTS)


@pytest.mark.parametrize(
    "declare, says",
    [
        (lambda: kit.Dialect("class", Grid, None, None), "cannot be the name"),
        (lambda: kit.Dialect("mesh", V, None, None), "needs the class"),
        (lambda: kit.Dialect("mesh", np.ndarray, None, None), "needs the class"),
        (lambda: grid.method("totl"), "no method 'totl'"),
    ],
)
def test_a_wrong_declaration_is_refused(declare, says):
    with pytest.raises(anfer.AnferError, match=says):
        declare()


def test_an_argument_that_is_not_a_constant_is_left_to_the_library():
    assert anfer.optimize(lambda a, k: length(a, k) * len(a.total(k).elements), WEIGHTS, 0)(WEIGHTS, 1) == 24


def test_check_takes_a_dialect_as_a_plug_in(tmp_path):
    (script := tmp_path / "model.py").write_text('def squared(a: "grid.f32[6, 4]"):\n    return a @ a\n')
    assert [found.code for found in anfer.check(script, plugins=[own_dialect])] == ["shape"]


def test_notation_reads_back():
    assert anfer.typeof(COUNTS) is spec("grid.i64[2, 2, 3]")
    assert [str(spec(text)) for text in ("grid.bf16[...]", "grid.f32")] == ["grid.bf16[...]", "grid.f32"]
    for text, says in (("mesh.f32[3]", "no dialect named mesh"), ("grid.f31[3]", "f31 is not a dtype")):
        with pytest.raises(anfer.AnferError, match=says):
            spec(text)


def from_source(program):
    exec(program.source, namespace := {})
    return namespace["score"]


@pytest.mark.parametrize(
    "form", [lambda p: p, from_source, lambda p: anfer.parse_ir(str(p)), lambda p: pickle.loads(pickle.dumps(p))]
)
def test_a_program_calls_the_library(form):
    got = form(anfer.optimize(score, spec("grid.i64[B, 2, 3]"), WEIGHTS))(COUNTS, WEIGHTS)
    assert (got.dtype, got.elements.tolist()) == ("f32", score(COUNTS, WEIGHTS).elements.tolist())


def test_a_program_checks_its_arguments():
    with pytest.raises(anfer.AnferError, match=r"grid\.f32\[6, 4\]"):
        anfer.optimize(score, COUNTS, WEIGHTS)(COUNTS, Grid(WEIGHTS.elements, "f64"))


def changes_elements(a):
    before = a.total(0)
    a.elements[0] += 5
    return before.elements, a.total(0).elements


@pytest.mark.parametrize(
    "function",
    [
        changes_elements,
        lambda a: (isinstance(a, Grid), isinstance(a, np.ndarray), type(a).__name__, hasattr(a, "total"), a is None),
        lambda a: (np.asarray(a).tolist(), np.sum(a), bool(a), callable(a), a == a, a in [a], relu(a).dtype),
        lambda a: (copy.copy(a).shape, f"{a.dtype}", [each.shape for each in (a, a + a)], {a: 1}[a]),
    ],
)
def test_what_is_not_described_runs_as_it_is(function):
    assert anfer.jit(function)(copy.deepcopy(V)) == function(copy.deepcopy(V))


def written_between(a):
    first = a * 2
    a.elements[0] = 7
    return first + a * 2


def one_is_written(a):
    first, second = a * 2, a * 2
    first.elements[0] = 7
    return first + second


def view_is_written(a):
    first, second = a * 2, a * 2
    second.view(-1, 1).elements[0] = 7
    return first + second


@pytest.mark.parametrize(
    "function, name, count",
    [
        (lambda a: relu(a) + relu(a), "relu", 1),
        (lambda a: (a * 2).total(0) + (a * 2).total(0), "total", 1),
        (lambda a: a.view(-1, 1) * a.view(-1, 1), "view", 1),
        (lambda a: a * 2 + 2 * a, "multiply", 2),  # the library's product need not commute
        (lambda a: a * 1 + 0, "multiply", 1),  # nor need it have a unit
        (written_between, "multiply", 2),
        (one_is_written, "multiply", 2),
        (view_is_written, "multiply", 2),
    ],
)
def test_equal_operations_are_merged(function, name, count):
    program = anfer.optimize(function, V)
    assert program.counts()[name] == count
    assert program(copy.deepcopy(V)).elements.tolist() == function(copy.deepcopy(V)).elements.tolist()


def test_two_results_stay_two_arrays():
    first, second = anfer.optimize(lambda a: (relu(a), relu(a).view(-1)), V)(V)
    assert not np.shares_memory(first.elements, second.elements)


@pytest.mark.parametrize(
    "pattern, count",
    [
        (lambda a, b: a @ b + 1, 1),
        (lambda a, b: 1 + a @ b, 0),
        (lambda a, b: np.matmul(a, b), 0),
        (lambda a: relu(a).total(-1), 1),
        (lambda a: call(relu, a).total(along=-1), 1),
        (lambda a: a.total(0), 0),
        (lambda a, n: a.view(n, -1), 1),
        (lambda b: var("a", dtype="i8", ndim=2) @ b, 1),
        (lambda b: var("a", dtype="f4") @ b, 0),
    ],
)
def test_patterns_match_its_operations(pattern, count):
    assert len(matches(pattern, anfer.specialize(score, COUNTS, WEIGHTS))) == count


@pytest.mark.parametrize(
    "rule, left",
    [
        (Rule(lambda a: relu(relu(a)), lambda a: relu(a)), {"relu": 1}),
        (Rule(lambda a: relu(relu(a)), lambda a: call(relu, a)), {"relu": 1}),
        (Rule(lambda a: (a * 2).total(0), lambda a: a.total(0) + a.total(0)), {"multiply": 0, "total": 1}),
        (Rule(lambda a: a * 2, lambda a: a + a, lambda a: a.shape[0] == 3), {"multiply": 0}),
        (Rule(lambda a: a * 2, lambda a: a + a, lambda a: a.shape[0] == 4), {"multiply": 1}),
        (Rule(lambda a: a * 2, lambda a: np.ldexp(a, 1)), {"multiply": 1}),  # it would give one of NumPy's arrays
    ],
)
def test_rules_rewrite_its_operations(rule, left):
    program = anfer.optimize(lambda a: (relu(relu(a)) * 2).total(0), V, rules=[rule])
    assert {name: program.counts()[name] for name in left} == left and program(V).elements == 8


def test_a_gradient_through_the_library_is_refused():
    with pytest.raises(anfer.AnferError):
        anfer.grad(lambda x, a: np.asarray((a * x).total(0)) + x)(2.0, V)


def test_lowering_spells_out_the_promotion():
    program = anfer.lower(anfer.optimize(score, spec("grid.i64[B, 2, 3]"), WEIGHTS))
    got = program(COUNTS, WEIGHTS)
    assert got.dtype == "f32" and np.allclose(got.elements, score(COUNTS, WEIGHTS).elements)
    assert "core.f32[B, 6] = array.cast" in str(program)


def test_bf16_is_rounded():
    program = anfer.lower(anfer.optimize(lambda a, b: a + b, spec("grid.i64[2]"), spec("grid.bf16[2]")))
    assert program(Grid([257, 3], "i64"), Grid([0, 0.5], "bf16")).elements.tolist() == [256, 3.5]
