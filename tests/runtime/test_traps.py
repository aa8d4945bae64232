"""Floating-point traps and warnings that are errors, whether the function or its caller sets them."""

import contextlib
import warnings

import numpy as np
import pytest

import anfer
from tests.judge import defined

ZEROS = np.zeros(2)


def unused(x):
    1 / x
    return "ok"


def handled(x):
    try:
        y = 1 / x
    except Exception:
        return "bad"
    return y.tolist()


def never_reached(x, trips=()):
    total = 0.0
    for _ in range(int(x.sum())):
        total = total + (1 / x).sum()
    return total


def folded(x):
    np.float64(1) / np.float64(0)
    return "ok"


def cleaned_up(x):
    stage = "before"
    try:
        try:
            np.log(x)
            stage = "after"
        finally:
            seen = stage
    except Exception:
        pass
    return seen


def unused_in_helper(x):
    unused(x)
    return "ok"


def bad_cast(x):
    (x + np.nan).astype(int)
    return "ok"


def in_errstate(x):
    with np.errstate(divide="raise"):
        return handled(x)


def unused_in_errstate(x):
    with np.errstate(all="raise"):
        return unused(x)


def after_seterr(x):
    first = handled(x)
    old = np.seterr(divide="raise")
    try:
        return first, handled(x)
    finally:
        np.seterr(**old)


def repeated_in_errstate(x):
    y = (1 / x).sum()
    with np.errstate(all="raise"):
        return y + (1 / x).sum()


def under_filter(x):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return handled(x)


def under_manager(x):
    with warnings.catch_warnings(action="error"):
        return handled(x), unused(x)


def recorded(x):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        1 / x
        1 / x
    return len(caught)


@contextlib.contextmanager
def strictly():
    with np.errstate(all="raise"):
        yield


def under_own_manager(x):
    with strictly():
        return handled(x), unused(x)


def suppressed(x):
    stage = "before"
    with np.errstate(all="raise"), contextlib.suppress(FloatingPointError):
        1 / x
        stage = "after"
    return stage


def with_chosen_mode(x, modes=("ignore", "raise")):
    with np.errstate(all=modes[int(x.sum()) + 1]):
        return unused(x)


CALLERS = {
    "quiet": lambda: warnings.catch_warnings(action="ignore"),
    "errstate": lambda: np.errstate(all="raise"),
    "filter": lambda: warnings.catch_warnings(action="error"),
}
FUNCTIONS = [
    *(unused, handled, never_reached, folded, cleaned_up, unused_in_helper, bad_cast, in_errstate, unused_in_errstate),
    *(after_seterr, repeated_in_errstate, under_filter, under_manager, recorded, under_own_manager, suppressed),
    with_chosen_mode,
]


def outcome(function, caller):
    with warnings.catch_warnings(action="ignore"), CALLERS[caller]():
        try:
            return function(ZEROS)
        except (FloatingPointError, RuntimeWarning) as error:
            return type(error)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("make", [anfer.specialize, anfer.optimize, lambda function, x: anfer.jit(function)])
def test_each_caller_gets_what_the_original_gives(function, make):
    compiled = make(function, ZEROS)
    for caller in (*CALLERS, "quiet"):
        assert outcome(compiled, caller) == outcome(function, caller), caller


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("caller", CALLERS)
def test_source_keeps_to_the_traps_that_it_was_made_under(function, caller):
    with CALLERS[caller]():
        source = anfer.optimize(function, ZEROS).source
    assert outcome(defined(source, function.__name__), caller) == outcome(function, caller)


def test_a_handler_that_names_the_error_stays_in_the_source():
    def careful(x):
        try:
            1 / x
        except FloatingPointError:
            return "bad"
        return "ok"

    assert outcome(defined(anfer.optimize(careful, ZEROS).source, "careful"), "errstate") == "bad"


def test_ignoring_errors_costs_no_optimization():
    def quiet(x):
        with np.errstate(divide="ignore"):
            return unused(x)

    assert "divide" in anfer.specialize(quiet, ZEROS).counts()
    assert "divide" not in anfer.optimize(quiet, ZEROS).counts()


def test_gradient_follows_the_handler():
    def guarded_log(x):
        with np.errstate(all="raise"):
            try:
                return np.log(x).sum()
            except FloatingPointError:
                return (3 * x).sum()

    assert anfer.grad(guarded_log)(ZEROS).tolist() == [3, 3]
    assert anfer.grad(guarded_log)(ZEROS + 2).tolist() == [0.5, 0.5]


def roots_after_seterr(x):
    old = np.seterr(all="ignore")
    try:
        return np.sqrt(x).sum()
    finally:
        np.seterr(**old)


def roots_under_filter(x):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        roots = np.sqrt(x)
    return roots.sum()


def roots_under_manager(x):
    with warnings.catch_warnings(action="ignore"):
        return np.sqrt(x).sum()


def roots_under_mixed_modes(x):
    with np.errstate(all="ignore", over="raise"):
        return np.sqrt(x).sum()


@np.errstate(all="ignore")
def decorated_roots(x):
    return np.sqrt(x).sum()


@pytest.mark.parametrize(
    ("roots", "caller"),
    [
        *((each, "errstate") for each in (roots_after_seterr, roots_under_mixed_modes, decorated_roots)),
        *((each, "filter") for each in (roots_after_seterr, roots_under_filter, roots_under_manager, decorated_roots)),
    ],
)
def test_what_the_function_silences_does_not_raise_in_the_reverse_pass(roots, caller):
    x = np.array([0.0, 4.0])
    with CALLERS[caller]():
        settings = np.geterr()
        assert anfer.grad(roots)(x).tolist() == [np.inf, 0.25]
        assert anfer.vjp(roots, x)[1](2.0)[0].tolist() == [np.inf, 0.5]
        assert anfer.hessian(roots)(x + 1)[0, 0] == -0.25
        assert np.geterr() == settings


def test_errstate_as_a_decorator_is_followed():
    class Model:
        @np.errstate(divide="raise")
        def inverse(self, x):
            return 1 / x

    def main(x):
        return Model().inverse(x)

    assert str(anfer.infer(decorated_roots, ZEROS).result) == "f64"
    assert str(anfer.infer(main, ZEROS).result) == "f64[2]"
    assert anfer.jit(main)(ZEROS + 2).tolist() == [0.5, 0.5]
    with pytest.raises(FloatingPointError):
        anfer.jit(main)(ZEROS)


def test_what_errstate_ignores_is_ignored_in_the_reverse_pass():
    def roots(x):
        total = 0.0
        for scale in (1.0, 4.0):
            with np.errstate(divide="ignore", invalid="ignore"):
                total = total + np.sqrt(scale * x).sum()
        return total

    gradient, x = anfer.grad(roots), np.array([0.0, 4.0])
    with np.errstate(all="ignore"):
        assert gradient(x).tolist() == [np.inf, 0.75]
    with np.errstate(all="raise"):
        assert gradient(x).tolist() == [np.inf, 0.75]
        assert anfer.grad(lambda x: gradient(x).sum())(x + 1)[0] == -0.75
        with pytest.raises(FloatingPointError):
            anfer.grad(lambda x: np.sqrt(x).sum())(x)
