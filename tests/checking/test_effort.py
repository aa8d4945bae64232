"""The work of `check` grows with the code, and not with how its loops, calls and unions multiply."""

import numpy as np
import pytest

import anfer
from anfer import limits
from anfer.analysis.engine import Engine
from anfer.frontend.static.projects import Project
from tests.checking.trees import assert_agrees_with_python, marked, reported, write
from tests.judge import PROGRAMS

SLOW = sorted((PROGRAMS / "slow").glob("*.py"))
MOST_STEPS = 20_000  # applications, and members of unions that are taken one by one
FAULT = "\nimport numpy\nnumpy.ones((2, 3)) @ numpy.ones(4)\n"


@pytest.mark.parametrize("path", SLOW, ids=lambda path: path.stem)
def test_a_blow_up_takes_few_steps_and_hides_no_later_fault(path, tmp_path, monkeypatch):
    steps, run, either = [], Engine.run, Engine.either
    monkeypatch.setattr(Engine, "run", lambda self, region: steps.append(len(region.body)) or run(self, region))
    monkeypatch.setattr(Engine, "either", lambda self, *given: steps.append(len(given[0])) or either(self, *given))
    (script := tmp_path / path.name).write_text(text := path.read_text() + FAULT)
    assert [(found.line, found.code) for found in anfer.check(script)] == [(text.count("\n"), "shape")]
    assert sum(steps) < MOST_STEPS


STILL_FOUND = {
    "a matrix from nested comprehensions": """
        class Kernel:
            def __init__(self):
                self.x = np.zeros((20, 3))
            def at(self, i, j):
                d = self.x[i] - self.x[j]
                return 1.0 if i == j else np.exp(-np.sum(d * d)) * (i + 1) / (j + 1)
        kernel = Kernel()
        gram = np.array([[kernel.at(i, j) for j in range(20)] for i in range(20)])
        gram @ np.ones(4)  # ! shape
    """,
    "a matrix from nested loops that call a function": """
        def entry(i, j):
            total = 0.0
            for k in range(5):
                total += (i * k + j) % 7 / 3
            return total
        rows = []
        for i in range(19):
            row = []
            for j in range(18):
                row.append(entry(i, j))
            rows.append(row)
        np.array(rows) @ np.ones(4)  # ! shape
    """,
    "an index that runs out in the last iteration": """
        table = np.zeros((20, 20))
        for i in range(20):
            for j in range(20):
                weight = sum((i * k + j) % 7 for k in range(6)) / (i + j + 1)
                table[i + 1, j] = weight  # ! index
    """,
    "a shape that changes in each of many iterations": """
        def shrink(x):
            return x[1:] + x[:-1]
        x = np.zeros(120)
        for _ in range(100):
            x = shrink(x)
        x + np.ones(21)  # ! broadcast
    """,
    "a new function after the steps are spent": """
        count = 0
        for a in range(20):
            for b in range(20):
                for c in range(20):
                    count += (a * b + c) % 3 + (a + b * c) % 5
        def forward(x, sizes):
            for size in sizes:
                x = x @ np.zeros((x.shape[1], size))
            return x
        forward(np.zeros((2, 3)), [4, 5, 6]) + np.ones(5)  # ! broadcast
    """,
}


@pytest.mark.parametrize("text", STILL_FOUND.values(), ids=STILL_FOUND)
def test_faults_in_repeated_code_are_still_found(tmp_path, text):
    assert_agrees_with_python(tmp_path, text)


LIBRARY = "\n--- common/__init__.py\nimport sizes\nw = np.ones(sizes.N)\ndef top(a):\n    return np.linalg.qr(a)\n"
OTHER_CIRCUMSTANCES = {
    "another folder on the path": ("import sys\nsys.path.append('/nowhere')\n", 1),
    "a patch that the module does not read": ("np.linalg.svd = None\n", 1),
    "a patch that it reads": ("np.ones = np.zeros\n", 2),
    "a folder that changes what it imports": ("import sys\nsys.path.insert(0, __file__[:-7] + 'other')\n", 2),
}


@pytest.mark.parametrize(("change", "runs"), OTHER_CIRCUMSTANCES.values(), ids=OTHER_CIRCUMSTANCES)
def test_a_module_runs_again_only_if_it_could_see_a_difference(tmp_path, monkeypatch, change, runs):
    names, run = [], Project.run
    monkeypatch.setattr(Project, "run", lambda self, *given: names.append(given[0].name) or run(self, *given))
    size = 4 if "other" in change else 3
    others = "--- sizes.py\nN = 3\n--- other/sizes.py\nN = 4\n--- a.py\nimport common\n"
    write(tmp_path, f"{change}import common\ncommon.w + np.zeros({size}){LIBRARY}{others}")
    assert anfer.check(tmp_path) == []
    assert names.count("common") == runs


def test_a_conftest_runs_once_for_its_folder_and_patches_every_test(tmp_path, monkeypatch):
    names, run = [], Project.run
    monkeypatch.setattr(Project, "run", lambda self, *given: names.append(given[0].name) or run(self, *given))
    test = "import sizes\nnp.helper(sizes.N) + np.ones(4)  # ! broadcast\n"
    conftest = "--- conftest.py\nimport sizes\nsizes.N, np.helper = 3, np.zeros\n--- sizes.py\nN = 4\n"
    write(tmp_path, conftest + "".join(f"--- test_{name}.py\n{test}" for name in "abc"))
    assert reported(tmp_path) == marked(tmp_path)
    assert names.count("conftest") == 1


def test_an_imported_submodule_of_a_library_is_an_attribute_of_its_package(tmp_path):
    assert_agrees_with_python(tmp_path, "import numpy.linalg.lapack_lite\nnp.linalg.lapack_lite.dgeqrf\n")


def test_a_large_package_that_reads_data_is_not_run_again_for_every_script(tmp_path, monkeypatch):
    names, run = [], Project.run
    monkeypatch.setattr(Project, "run", lambda self, *given: names.append(given[0].name) or run(self, *given))
    monkeypatch.setattr(limits, "FOLLOWED_LINES", 1)
    np.save(tmp_path / "table.npy", np.zeros(3))
    scripts = "".join(f"--- {name}.py\nimport tables\n" for name in "abcde")
    write(tmp_path, f"--- tables.py\ntable = np.load('table.npy')\n{scripts}")
    assert anfer.check(tmp_path) == []
    assert names.count("tables") == 2
