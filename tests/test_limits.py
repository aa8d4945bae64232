"""The programs of tests/analysis/test_limits.py through the other commands, in a process whose memory is capped."""

import multiprocessing
import resource
import runpy
import sys

import numpy as np
import pytest

import anfer
from tests.analysis.test_limits import PROGRAMS, X

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")

SPARE_BYTES = 2**30
CPU_SECONDS = 60
# Those whose result has a gradient, and its value. The call tree's would take 2**40 steps to run.
SLOPES = {"elifs": 1, "long sum": 900, "deep calls": 1, "call tree": None}


def optimize(path, name):
    compile(anfer.optimize(runpy.run_path(str(path))["main"], X).source, "optimized.py", "exec")


def check(path, name):
    assert [found for found in anfer.check(path) if found.severity == "error" or found.code == "internal"] == []


def grad(path, name):
    program = anfer.optimize(anfer.grad(runpy.run_path(str(path))["total"]), X)
    assert str(program.result) == "f64[3]"
    if SLOPES[name]:
        assert np.array_equal(program(X), SLOPES[name] * X)


def capped(job, *args):
    with open("/proc/self/statm") as usage:
        size = int(usage.read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    job(*args)


def assert_answers(job, *args):
    process = multiprocessing.get_context("fork").Process(target=capped, args=(job, *args))
    process.start()
    process.join()
    assert process.exitcode == 0


@pytest.mark.parametrize(
    ("job", "name"), [(job, name) for job in (optimize, check, grad) for name in (SLOPES if job is grad else PROGRAMS)]
)
def test_there_is_an_answer(job, name, tmp_path):
    path = tmp_path / "program.py"
    ending = "def total(x): return np.sum(main(x))\nif __name__ == '__main__': main(np.ones(3))\n"
    path.write_text(f"import numpy as np\n{PROGRAMS[name][0]}\n{ending}")
    assert_answers(job, path, name)


def test_a_ring_of_imports_gets_an_answer(tmp_path):
    for i in range(150):
        (tmp_path / f"ring{i}.py").write_text(f"import ring{(i + 1) % 150} as after\ndef f(x): return after.f(x)\n")
    assert_answers(check, tmp_path / "ring0.py", None)
