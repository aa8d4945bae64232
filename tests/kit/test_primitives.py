import copy
import pickle

import numpy as np
import pytest
import scipy.special

import anfer
from anfer import AnferError, kit, spec
from anfer.ir.primitive import BY_KEY
from anfer.optimizer import Rule

LOG = []
A, V = np.arange(6.0).reshape(2, 3) / 5, np.array([0.5, -1.0, 2.0])


@anfer.primitive(
    "f32[B, N], f32[N] -> f32[B]",
    "f64[B, N], f64[N] -> f64[B]",
    gradient={"m": lambda g, out, m, v: g[:, None] * v, "v": lambda g, out, m, v: g @ m},
)
def project(m, v):
    """Rows times a vector."""
    return m @ v


@anfer.primitive("f64[N], float -> f64[N]", gradient=lambda g, out, x, by, note: g * by * out)
def stretch(x, by=2.0, *, note=None):
    return np.exp(by * x)


@anfer.primitive("f64[N] -> f64[N]", gradient=lambda g, out, x: g * wave(x + np.pi / 2), raises=False)
def wave(x):
    return np.sin(x)


@anfer.primitive("f64[N] -> f64[M]")
def positives(x):
    return x[x > 0]


def _stacked(x, times):
    x = kit.as_array(x)
    if x.shape == ():
        raise kit.Fault(ValueError, "shape", "a scalar cannot be stacked")
    return kit.array(x.dtype, (kit.as_size(times), *x.shape))


@anfer.primitive(infer=_stacked)
def stacked(x, times=2):
    return np.stack([x] * times)


@anfer.primitive("f64[N] -> f64[N]")
def same(x):
    return x


@anfer.primitive("f64[N], f64[N] -> None", effects=kit.Effects(writes=(1,)))
def double_into(x, out):
    out[:] = 2 * x


@anfer.primitive("list[float] -> None", effects=kit.Effects(writes=(0,)))
def grow(items):
    items.append(1.0)


@anfer.primitive("list[float] -> list[float]")
def same_list(items):
    return items


@anfer.primitive("f64[N] -> float", effects=kit.Effects(world=True))
def logged(x):
    LOG.append(len(x))
    return float(len(LOG))


@anfer.primitive("Any, f64[N] -> f64[N]")
def twice(f, x):
    return f(f(x))


@anfer.primitive("int, int -> bool")
def equal(a, b):
    return a % 2 == b % 2


@pytest.mark.parametrize(
    ("function", "types", "expected"),
    [
        (project, ["f32[T, 3]", "f32[3]"], "f32[T]"),
        (project, ["f64[N, B]", "f64[B]"], "f64[N]"),
        (project, ["Any", "f32[3]"], "f32[_]"),
        (project, ["Any", "Any"], "f32[_] | f64[_]"),
        (lambda m, v: project(v=v, m=m), ["f32[T, 3]", "f32[3]"], "f32[T]"),
        (lambda ms, v: [project(m, v) for m in ms], ["(f32[2, 3], f32[4, 3])", "f32[3]"], "[f32[2], f32[4]]"),
        (stretch, ["f64[K]"], "f64[K]"),
        (lambda x: stretch(x, by=3.0), ["f64[K]"], "f64[K]"),
        (lambda x: stretch(x, note="unheard of"), ["f64[K]"], "Any"),
        (positives, ["f64[M]"], "f64[_]"),
        (stacked, ["i8[N]"], "i8[2, N]"),
        (lambda x: stacked(x, times=len(x) + 1), ["i8[N]"], "i8[N + 1, N]"),
        (stacked, ["f32[2] | f64[3]"], "f32[2, 2] | f64[2, 3]"),
        (stacked, ["Any"], "Any"),
    ],
)
def test_types(function, types, expected):
    assert anfer.infer(function, *map(spec, types)).result is spec(expected)


@pytest.mark.parametrize(
    ("function", "types", "code", "words"),
    [
        (lambda m, v: project(m, v), ["f64[B, 3]", "f64[4]"], "signature", "argument 2 must be f64[3], not f64[4]"),
        (lambda m, v: project(m, v), ["i64[B, 3]", "i64[3]"], "signature", "none of its 2 signatures"),
        (lambda m: project(m), ["f64[B, 3]"], "arity", "'v'"),
        (lambda x: stacked(x), ["f32"], "shape", "a scalar cannot be stacked"),
        (lambda x: stacked(x), ["f32[...]"], "rule", "the inference rule of stacked"),
    ],
)
def test_errors(function, types, code, words):
    with pytest.raises(AnferError) as caught:
        anfer.infer(function, *map(spec, types))
    (found,) = caught.value.diagnostics
    assert (found.code, found.file) == (code, __file__) and words in found.message


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: anfer.primitive(lambda x: x), "needs a signature"),
        (lambda: anfer.primitive(), "needs a signature"),
        (lambda: anfer.primitive("f32[N]"), "is not a signature"),
        (lambda: anfer.primitive("f33 -> f32"), "f33"),
        (lambda: anfer.primitive("f32 -> f32", effects="pure"), "Effects"),
        (lambda: anfer.primitive("f32 -> f32")(3), "a function is needed"),
        (lambda: anfer.primitive("f32 -> f32")(lambda x, y: x), "does not take the arguments"),
        (lambda: anfer.primitive("f32 -> f32", gradient={"y": abs})(lambda x: x), "cannot map 'y'"),
        (lambda: anfer.infer(anfer.primitive(infer=lambda x: "f32")(lambda x: x), 1), "must return an abstract value"),
    ],
)
def test_bad_declarations(declare, words):
    with pytest.raises(AnferError, match=words):
        declare()


def test_it_is_still_the_function():
    assert np.array_equal(project(A, v=V), A @ V)
    assert (project.__name__, project.__doc__) == ("project", "Rows times a vector.")
    assert pickle.loads(pickle.dumps(project)) is copy.deepcopy(project) is project


def test_two_users_may_use_one_name():
    def declare(signature, factor):
        @anfer.primitive(signature, effects=kit.Effects())
        def scale(x):
            return x * factor if factor else x.sum()

        return scale

    known = set(BY_KEY)
    first, second = declare("f64[N] -> f64[N]", 3), declare("f64[N] -> f64", 0)
    assert set(BY_KEY) == known
    program = anfer.optimize(lambda x: (first(x), second(x)), V, rules=[Rule(lambda x: first(x), lambda x: x + x + x)])
    assert (str(program.result), program.counts()["scale"]) == ("(f64[3], f64)", 1)
    assert program(V)[1] == V.sum()


def view_is_written(x):
    y = x + 1
    before = y * 2
    same(y)[0] = 7
    return before, y * 2


def output_is_written(x):
    y = np.zeros(3)
    before = y + 1
    double_into(out=y, x=x)
    return before, y + 1


def list_is_written(x):
    items = [0.5]
    grow(items)
    return x * len(items)


def list_is_shared(x):
    items = [0.5]
    same_list(items).append(2.0)
    return x * len(items)


def world_is_changed(x):
    LOG.clear()
    logged(x)
    return logged(x) - logged(x), len(LOG)


def function_is_called(x):
    calls = []

    def step(y):
        calls.append(1)
        return y + x

    return twice(step, x), len(calls)


def name_is_ours(x):
    n = int(x[2]) + 2
    return n if equal(n, 2) else -1


@pytest.mark.parametrize(
    "function",
    [
        view_is_written,
        output_is_written,
        list_is_written,
        list_is_shared,
        world_is_changed,
        function_is_called,
        name_is_ours,
    ],
)
@pytest.mark.parametrize("make", [anfer.specialize, anfer.optimize])
def test_effects_are_respected(function, make):
    np.testing.assert_equal(make(function, V)(V.copy()), function(V.copy()))


def test_only_what_cannot_raise_is_dropped():
    def function(x):
        wave(x), same(x)
        return wave(x + 1) + wave(x + 1)

    counts = anfer.optimize(function, V).counts()
    assert (counts["wave"], counts["same"]) == (1, 1)


def test_as_pattern_and_as_replacement():
    fused = anfer.optimize(lambda m, v: np.tanh(m @ v), A, V, rules=[Rule(lambda m, v: m @ v, project)])
    assert (fused.counts()["project"], fused.counts()["matmul"]) == (1, 0)
    for form in (fused, str(fused)):
        back = anfer.optimize(form, rules=[Rule(lambda m, v: project(m, v), lambda m, v: m @ v)])
        assert (back.counts()["project"], back.counts()["matmul"]) == (0, 1)
        assert np.allclose(back(A, V), np.tanh(A @ V))
    assert np.allclose(fused(A, V), np.tanh(A @ V))


@pytest.mark.parametrize(
    ("function", "args", "order"),
    [
        (project, (A, V), 2),
        (lambda m, v: np.tanh(project(v=v, m=m * m)), (A, V), 2),
        (lambda x: stretch(x) + stretch(x, by=0.5), (V,), 2),
        (lambda x: wave(x * x), (V,), 3),
    ],
)
def test_gradients(function, args, order):
    anfer.check_grads(function, args, order)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (None, "its declaration gives none"),
        (lambda g, out, m: g, r"its rule for f64\[2, 3\] gives f64\[2\]"),
        (lambda g, out, m: g + m, "do not broadcast"),
        (lambda g, out, m: 1 / 0, "ZeroDivisionError"),
        (lambda g, out, m: None, "returns None"),
        (lambda g, out, m: m if g.sum() > 0 else -m, "truth"),
    ],
)
def test_a_bad_gradient_is_refused(rule, words):
    total = anfer.primitive("f64[B, N] -> f64[B]", gradient=rule)(lambda m: m.sum(1))
    with pytest.raises(AnferError, match=words):
        anfer.grad(lambda m: total(m).sum())(A)


def test_a_compiled_function():
    erf = anfer.primitive("f64[N] -> f64[N]")(scipy.special.erf)
    program = anfer.optimize(lambda x: erf(x) + 1, V)
    assert "from scipy.special import erf" in program.source
    for form in (program, anfer.parse_ir(str(program))):
        assert np.array_equal(form(V), scipy.special.erf(V) + 1)


def test_a_local_primitive_runs_but_has_no_source():
    negated = anfer.primitive("f64[N] -> f64[N]")(lambda x: -x)
    program = anfer.optimize(lambda x: negated(x) + 1, V)
    assert np.array_equal(program(V), 1 - V)
    with pytest.raises(AnferError, match="no name to import it by"):
        _ = program.source
