"""Holds anfer against CPython on one generated program. A judge gives a word for the outcome, or raises."""

import contextlib
import functools
import sys
import tempfile
import traceback
import types
from pathlib import Path

import numpy as np

import anfer
from anfer.analysis.lattice.identities import substitute
from anfer.analysis.lattice.order import includes
from anfer.analysis.lattice.values import ANY, Array, Items, map_leaves
from anfer.ir.verify import verify
from anfer.optimizer import optimize_graph
from tests import judge
from tests.backend.legalize.judging import assert_close, lowered
from tests.generated.generator import SYMBOLIC

SCRIPT = """
rng = np.random.default_rng()
n, flag = int(rng.integers(6)), bool(rng.integers(2))
call(main, rng.normal(size=4), rng.normal(size=(3, 4)), float(rng.normal()), n, flag)
"""


@contextlib.contextmanager
def written(sample, ending=""):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"generated_{sample.seed}.py")
        path.write_text(sample.text + ending)
        yield path


@contextlib.contextmanager
def loaded(sample):
    with written(sample) as path:
        module = judge.load(path)
        try:
            yield module
        finally:
            del sys.modules[module.__name__]


_compiled = functools.lru_cache(maxsize=1)(compile)


def untouched(sample):
    """A new copy of the module, which anfer never sees."""
    module = types.ModuleType("untouched")
    exec(_compiled(sample.text, "untouched", "exec"), vars(module))
    return module


def behaviours(sample, module, function):
    """What each call does, and what it leaves in the module."""
    call = functools.partial(module.call, function)
    return [(judge.observe(call, args), judge.observe(module.state, ())) for args in sample.inputs()]


def true_behaviours(sample):
    module = untouched(sample)
    return behaviours(sample, module, module.main)


def errors_in_script(sample):
    with written(sample, SCRIPT) as path:
        return [d for d in anfer.check(path) if d.severity == "error"]


def assert_holds(inferred, function, inputs):
    results = []
    for args in inputs:
        judge.observe(lambda *given: results.append(function(*given)), args)
    for real in results:
        assert _holds(inferred, real), f"unsound: {inferred} lacks {anfer.const(real)}"


def _holds(inferred, real):
    """A type that prints as `Any` for want of a dtype holds anything."""
    inferred = map_leaves(inferred, lambda leaf: ANY if isinstance(leaf, Array) and leaf.dtype is None else leaf)
    return includes(_plain(substitute(inferred, {"N": 4, "M": 3})), _plain(anfer.const(real)))


def _plain(value):
    """Each analysis has its own description of a named tuple's class."""
    value = value.map(_plain)
    return Items(tuple, value.items) if isinstance(value, Items) and value.kind is not list else value


def typed_or_rightly_refused(sample, module, args):
    """Dividing or indexing by `n` has no guard, so it may stand where it fails whenever it is reached."""
    try:
        return anfer.infer(module.main, *args).result
    except anfer.AnferError as error:
        for d in error.diagnostics:
            line = sample.text.splitlines()[d.line - 1]
            assert d.code in ("zero-division", "index") and line.endswith(("// n", "[n]")), f"false error: {error}"
        return None


def judge_program(sample, rules=()):
    """Types, errors, the optimized program, its source and its text."""
    with loaded(sample) as module:
        args = [anfer.spec(text) for text in SYMBOLIC] if sample.seed % 2 and not sample.edges else sample.inputs()[0]
        if (inferred := typed_or_rightly_refused(sample, module, args)) is None:
            return "refused"
        assert_holds(inferred, module.main, sample.inputs())
        program, wanted = anfer.specialize(module.main, *args), true_behaviours(sample)
        verify(program.graph)
        assert behaviours(sample, module, program) == wanted, "the specialized program differs"
        optimize_graph(program.graph, rules=rules, watch=lambda name, graph: verify(graph))
        program.changed()
        assert behaviours(sample, module, program) == wanted, "the optimized program differs"
        assert behaviours(sample, module, judge.defined(program.source)) == wanted, "the source differs"
        assert behaviours(sample, module, anfer.parse_ir(str(program))) == wanted, "the text IR differs"
    assert not (errors := errors_in_script(sample)), f"false error in check: {errors[0]}"
    return "with Any" if "Any" in str(inferred) else "typed"


def judge_calls(sample):
    """One `jit` function through all the calls, for a program that depends on its module or on its caller."""
    with loaded(sample) as module:
        assert behaviours(sample, module, anfer.jit(module.main)) == true_behaviours(sample), "the jit function differs"
        if any(edge.has_errors for edge in sample.edges):
            return "same"
        args = module.call(lambda *given: given, *sample.inputs()[0])
        if (inferred := typed_or_rightly_refused(sample, module, args)) is None:
            return "refused"
        assert_holds(inferred, module.main, [args])
    assert not (errors := errors_in_script(sample)), f"false error in check: {errors[0]}"
    return "same"


def judge_gradient(sample):
    """The value against CPython's, and the slope in a random direction against central differences."""
    with loaded(sample) as module:
        both, rng = anfer.value_and_grad(module.main, argnums=(0, 1, 2)), np.random.default_rng(sample.seed)
        for case, args in enumerate(sample.inputs()):
            way = [rng.normal(size=np.shape(arg)) for arg in args[:3]]
            try:
                value, gradient = module.call(both, *args)
            except anfer.AnferError as error:
                assert any(edge.may_refuse for edge in sample.edges), f"the gradient is refused: {error}"
                return "refused"
            moved = functools.partial(_moved_value, sample, case, way)
            assert np.isclose(value, moved(0.0), equal_nan=True), f"input {case}: value {value}, not {moved(0.0)}"
            fine, coarse = ((moved(step) - moved(-step)) / (2 * step) for step in (1e-7, 1e-5))
            if np.isclose(fine, coarse, rtol=1e-4, atol=1e-6) and abs(fine) < 1e4:  # else differences cannot tell
                ours = sum(np.sum(part * direction) for part, direction in zip(gradient, way))
                assert np.isclose(ours, fine, rtol=2e-3, atol=1e-4), f"input {case}: slope {ours}, not {fine}"
        return "right"


def _moved_value(sample, case, way, step):
    """CPython's result for one input, moved by `step` along `way`, after the calls that come before it."""
    module = untouched(sample)
    *earlier, (x, m, s, *rest) = sample.inputs()[: case + 1]
    for args in earlier:
        module.call(module.main, *args)
    return module.call(module.main, x + step * way[0], m + step * way[1], s + step * float(way[2]), *rest)


def judge_lowering(sample):
    """The lowered program, or that of the gradient of a smooth one, on each input for which the original returns."""
    with loaded(sample) as module, loaded(sample) as original:
        main, real = module.main, original.main
        if sample.smooth:
            main, real = (anfer.value_and_grad(each, argnums=(0, 1, 2)) for each in (main, real))
        args = [anfer.spec(text) for text in SYMBOLIC] if sample.seed % 2 else sample.inputs()[0]
        try:
            program = lowered(main, *args, build=anfer.optimize if sample.seed % 3 else anfer.specialize)
        except anfer.AnferError as error:
            assert all(d.line for d in error.diagnostics), f"refused at no line: {error}"
            return "refused"
        for ours, theirs in zip(sample.inputs(), sample.inputs()):
            with np.errstate(all="ignore"):
                try:
                    wanted = real(*theirs)
                except (ArithmeticError, IndexError, ValueError):
                    continue
                assert_close((program(*ours), ours), (wanted, theirs), exact_types=False)
    return "lowered"


def judge_fault(sample):
    line = sample.text[: sample.text.index("# fault")].count("\n") + 1
    if not any(_failing_line(untouched(sample), args) == line for args in sample.inputs()):
        return "not reached"
    return "found" if any(d.line == line for d in errors_in_script(sample)) else "missed"


def _failing_line(module, args):
    lines = []

    def run(*given):
        try:
            module.main(*given)
        except Exception as error:
            lines.extend(frame.lineno for frame in traceback.extract_tb(error.__traceback__)[1:2])

    judge.observe(run, args)
    return lines[0] if lines else None
