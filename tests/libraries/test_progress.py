"""A loop over a progress bar is as exact as one over its items."""

import pytest

from tests.libraries.oracle import Oracle

HEAD = """
import numpy as np, tqdm as package, tqdm.auto, tqdm.notebook, rich.progress
from tqdm import tqdm, trange
x = np.ones((50, 3))
def rows():
    for row in x:
        yield row
"""


@pytest.fixture
def oracle(tmp_path):
    return Oracle(tmp_path, HEAD)


@pytest.mark.parametrize(
    "case",
    [
        "np.array([row for row in tqdm(x, desc='rows')])",
        "np.array([x[i] for i in trange(2, 40, leave=False)])",
        "np.array([row for row in package.auto.tqdm(rows(), total=50)])",
        "np.array([row for row in package.notebook.tqdm(iterable=x, disable=True)])",
        "np.array([row for row in rich.progress.track(x, description='rows')])",
        "[np.zeros(n) for n in package.tqdm([1, 2, 3])]",
        "[np.zeros((i, n)) for i, n in enumerate(tqdm({4: 0, 5: 1}))]",
        "[np.zeros((i, n)) for i, n in tqdm(zip((1, 2), (3, 4)))]",
        "y = x\nfor _ in trange(3):\n y = y[1:]\ny, np.zeros(len(trange(4)))",
        """
        kept = []
        with tqdm(x) as bar:
            for row in bar:
                kept.append(row)
                bar.set_description(f'{bar.n}'); bar.set_postfix(kept=kept); tqdm.write('.')
        np.array(kept)
        """,
        "bar = tqdm(total=2); bar.update(1); bar.close(); x",
    ],
)
def test_exact(oracle, case):
    oracle.exact(case)


@pytest.mark.parametrize(
    "case",
    [
        "for i in trange(100, 151):\n x[i - 100]\n0",
        "w = np.ones(3)\nfor _ in tqdm(range(1000)):\n w = x @ w\nw",
    ],
)
def test_fault_in_one_iteration(oracle, case):
    oracle.fails(case)


def test_iterator_is_used_up(oracle):
    oracle.sound("items = iter([1, 2]); list(tqdm(items)); len(list(items))", "int")
