"""Holds anfer against CPython on generated programs.

python -m tests.generated.harness FIRST_SEED COUNT      prints each failure, and then the totals
"""

import contextlib
import functools
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

import numpy as np

import anfer
from anfer.analysis.lattice import includes
from anfer.analysis.lens import map_leaves, substitute
from anfer.analysis.values import ANY, Array, Items
from anfer.ir.verify import verify
from anfer.optimizer import optimize_graph
from tests import judge
from tests.generated import generator

SCRIPT = """
rng = np.random.default_rng()
main(rng.normal(size=4), rng.normal(size=(3, 4)), float(rng.normal()), int(rng.integers(6)), bool(rng.integers(2)))
"""


@contextlib.contextmanager
def written(text, seed):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"generated_{seed}.py")
        path.write_text(text)
        module = judge.load(path)
        try:
            yield path, module
        finally:
            del sys.modules[module.__name__]


def behaviours(function, seed):
    return [judge.observe(function, args) for args in generator.inputs(seed)]


def results(function, seed):
    found = []
    for args in generator.inputs(seed):
        judge.observe(lambda *given: found.append(function(*given)), args)
    return found


def holds(inferred, real):
    """A type that prints as `Any` for want of a dtype holds anything."""
    inferred = map_leaves(inferred, lambda leaf: ANY if isinstance(leaf, Array) and leaf.dtype is None else leaf)
    return includes(_plain(substitute(inferred, {"N": 4, "M": 3})), _plain(anfer.const(real)))


def _plain(value):
    """Each analysis has its own description of a named tuple's class."""
    value = value.map(_plain)
    return Items(tuple, value.items) if isinstance(value, Items) and value.kind is not list else value


def typed_or_rightly_refused(module, args):
    """A program may have a line that fails whenever it is reached, such as a division by a variable that is zero."""
    try:
        return anfer.infer(module.main, *args).result
    except anfer.AnferError as error:
        assert all(d.code in ("zero-division", "index") for d in error.diagnostics), f"false error: {error}"
        return None


def judge_program(seed, rules=()):
    """Types, errors, the optimized program, its source and its text."""
    with written(generator.program(seed), seed) as (path, module):
        args = [anfer.spec(text) for text in generator.SYMBOLIC] if seed % 2 else generator.inputs(seed)[0]
        wanted = behaviours(module.main, seed)
        if (inferred := typed_or_rightly_refused(module, args)) is None:
            return "refused"
        for real in results(module.main, seed):
            assert holds(inferred, real), f"unsound: {inferred} lacks {anfer.const(real)}"
        program = anfer.specialize(module.main, *args)
        verify(program.graph)
        assert behaviours(program, seed) == wanted, "the specialized program differs"
        optimize_graph(program.graph, rules=rules, watch=lambda name, graph: verify(graph))
        program.changed()
        assert behaviours(program, seed) == wanted, "the optimized program differs"
        assert behaviours(judge.defined(program.source), seed) == wanted, "the source differs"
        assert behaviours(anfer.parse_ir(str(program)), seed) == wanted, "the text IR differs"
        path.write_text(path.read_text() + SCRIPT)
        errors = [d for d in anfer.check(path) if d.severity == "error"]
        assert not errors, f"false error in check: {errors[0]}"
        return "with Any" if "Any" in str(inferred) else "typed"


def judge_gradient(seed):
    with written(generator.program(seed, smooth=True), seed) as (_, module):
        gradient, rng = anfer.grad(module.main, argnums=(0, 1, 2)), np.random.default_rng(seed)
        for case, args in enumerate(generator.inputs(seed)):
            try:
                found = gradient(*args)
            except anfer.AnferError:
                return "refused"
            way = [rng.normal(size=np.shape(arg)) for arg in args[:3]]

            def slope(step, case=case, way=way):
                ends = []
                for sign in (step, -step):
                    x, m, s, *rest = generator.inputs(seed)[case]
                    ends.append(module.main(x + sign * way[0], m + sign * way[1], s + sign * float(way[2]), *rest))
                return (ends[0] - ends[1]) / (2 * step)

            fine, coarse = slope(1e-7), slope(1e-5)
            if np.isclose(fine, coarse, rtol=1e-4, atol=1e-6) and abs(fine) < 1e4:  # else differences cannot tell
                ours = sum(np.sum(part * direction) for part, direction in zip(found, way))
                assert np.isclose(ours, fine, rtol=2e-3, atol=1e-4), f"input {case}: slope {ours}, not {fine}"
        return "right"


def judge_fault(seed):
    text = generator.program(seed, faulty=True)
    line = text[: text.index("# fault")].count("\n") + 1
    with written(text, seed) as (path, module):
        if not any(_failing_line(module, args) == line for args in generator.inputs(seed)):
            return "not reached"
        path.write_text(text + SCRIPT)
        return "found" if any(d.line == line and d.severity == "error" for d in anfer.check(path)) else "missed"


def _failing_line(module, args):
    lines = []

    def run(*given):
        try:
            module.main(*given)
        except Exception as error:
            lines.extend(frame.lineno for frame in traceback.extract_tb(error.__traceback__)[1:2])

    judge.observe(run, args)
    return lines[0] if lines else None


def judge_for(seed):
    """Of ten seeds, seven are plain programs, two are gradients and one has a planted fault."""
    return functools.partial({7: judge_gradient, 8: judge_gradient, 9: judge_fault}.get(seed % 10, judge_program), seed)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    totals = Counter()
    for seed in range(first, first + count):
        trial = judge_for(seed)
        try:
            outcome = trial()
        except Exception as error:
            outcome, place = "FAILED", traceback.extract_tb(error.__traceback__)[-1]
            summary = " ".join(str(error).split())[:200]
            print(
                f"{seed}: {type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {summary}", flush=True
            )
        totals[f"{trial.func.__name__}: {outcome}"] += 1
    print(*(f"{name} {number}" for name, number in sorted(totals.items())), sep="\n")
