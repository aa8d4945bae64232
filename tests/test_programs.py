"""Every program under tests/programs, in every form, against CPython."""

import re
import traceback

import numpy as np
import pytest

import anfer
from anfer.analysis.lattice.order import includes
from anfer.ir.verify import verify
from tests.judge import PROGRAMS, behaviours, inputs, judge, load, truth


def programs(*groups, having="main"):
    paths = [path for group in groups for path in sorted((PROGRAMS / group).glob("*.py"))]
    chosen = [path for path in paths if f"\n{having} =" in path.read_text() or having == "main"]
    return pytest.mark.parametrize("path", chosen, ids=lambda path: f"{path.parent.name}/{path.stem}")


SAMPLES = ("core", "effects", "rewrites", "grad", "unusual")


@programs(*SAMPLES, "emitter")
@pytest.mark.parametrize("form", ["call", "source", "text"])
@pytest.mark.parametrize("make", ["specialize", "optimize"])
def test_behaves_as_the_original(path, make, form):
    if form in getattr(load(path), "REFUSES", ()):
        with pytest.raises(anfer.AnferError):
            judge(path, getattr(anfer, make), form)
    else:
        judge(path, getattr(anfer, make), form)


@programs(*SAMPLES, "emitter")
def test_graphs_are_well_formed(path):
    module = load(path)
    for make in (anfer.specialize, anfer.optimize):
        verify(make(module.main, *inputs(module)[0]).graph)


def printed(value):
    """The type as the notation has it, which does not tell a NumPy scalar from an array of rank 0."""
    return anfer.spec(str(value))


@programs(*SAMPLES)
def test_inferred_type_holds_the_results_and_little_else(path):
    module, results = load(path), []
    inferred = printed(anfer.infer(module.main, *inputs(module)[0]).result)
    for args, behaviour in zip(inputs(module), truth(path)):
        if not behaviour.raised:
            results.append(getattr(module, "expected", module.main)(*args))
    assert all(includes(inferred, printed(anfer.const(result))) for result in results)
    exact = re.sub(
        r"'[^']*'(:?)", lambda text: text[0] if text[1] else "str", str(anfer.typeof(results[0]))
    )  # an example string stands for itself
    widest = anfer.spec(getattr(module, "RESULT", exact))
    assert includes(widest, inferred)


@programs(*SAMPLES, having="AT_MOST")
def test_optimize_removes(path):
    module = load(path)
    before, after = (make(module.main, *inputs(module)[0]).counts() for make in (anfer.specialize, anfer.optimize))
    for name, most in module.AT_MOST.items():
        assert before[name] > 0
        assert after[name] <= most


@programs(*SAMPLES, having="SYMBOLIC")
def test_symbolic_sizes(path):
    wanted, module = truth(path), load(path)
    texts, result = module.SYMBOLIC
    program = anfer.optimize(module.main, *map(anfer.spec, texts))
    assert printed(program.result) is anfer.spec(result)
    assert behaviours(program, module) == wanted


def leaves(value):
    parts = value.values() if isinstance(value, dict) else value
    return [leaf for part in parts for leaf in leaves(part)] if isinstance(value, dict | tuple | list) else [value]


def shifted(value, steps):
    if isinstance(value, dict):
        return {key: shifted(item, steps) for key, item in value.items()}
    return (
        type(value)(shifted(item, steps) for item in value) if isinstance(value, tuple | list) else value + next(steps)
    )


@programs(*SAMPLES, having="GRAD")
def test_gradient(path):
    module, rng = load(path), np.random.default_rng(1)
    gradient = anfer.grad(module.main, argnums=module.GRAD)
    for case in range(len(inputs(module))):
        found = gradient(*inputs(module)[case])
        if hasattr(module, "gradient"):
            for got, wanted in zip(leaves(found), leaves(module.gradient(*inputs(module)[case])), strict=True):
                np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-7)
            continue
        for position, part in zip(module.GRAD, found, strict=True):
            direction = [rng.normal(size=np.shape(leaf) or None) for leaf in leaves(inputs(module)[case][position])]
            ends = []
            for step in (1e-6, -1e-6):
                args = list(inputs(module)[case])
                args[position] = shifted(args[position], (step * each for each in direction))
                ends.append(module.main(*args))
            slope = sum(np.sum(leaf * each) for leaf, each in zip(leaves(part), direction, strict=True))
            assert slope == pytest.approx((ends[0] - ends[1]) / 2e-6, rel=1e-4, abs=1e-6)


@programs("errors")
def test_errors_are_at_the_lines_that_raise(path):
    module, lines = load(path), set()
    for args in inputs(module):
        try:
            module.main(*args)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines.add([frame.lineno for frame in frames if frame.filename == str(path)][-1])
    with pytest.raises(anfer.AnferError) as caught:
        anfer.infer(module.main, *inputs(module)[0])
    assert {diagnostic.line for diagnostic in caught.value.diagnostics if diagnostic.severity == "error"} == lines
    assert all(word in str(caught.value) for word in getattr(module, "SAYS", ()))
