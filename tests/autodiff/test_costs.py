"""What a gradient computes and keeps."""

import runpy
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import anfer

X = np.array([0.5, -1.0, 2.0])
PLUMBING = ("make_tuple", "closure", "make_list", "append", "new_book", "shadow", "call", "J", "tuple_getitem")


def dense(p, x):
    return np.tanh(x @ p["w"] + p["b"])


def two_layers(params, x):
    def apply(i, v):
        return dense(params[i], v)

    first, second = np.split(apply(1, apply(0, x)), 2)
    out = np.zeros(3)
    out[1:] += first
    return np.sum(np.concatenate([out, second]) ** 2)


def test_straight_line_code_leaves_no_plumbing():
    layer = {"w": np.ones((4, 4)), "b": np.ones(4)}
    counts = anfer.optimize(anfer.grad(two_layers), (layer, dict(layer)), np.ones(4)).counts()
    # What stays reads the argument, builds its gradient, or is a list that `np.concatenate` takes.
    assert {name: counts[name] for name in PLUMBING if counts[name]} == {
        "make_tuple": 1,
        "make_list": 2,
        "tuple_getitem": 2,
    }


def test_only_what_is_asked_for_is_computed():
    counts = anfer.optimize(anfer.grad(lambda w, x: np.sum(np.sin(x) @ w)), X, np.ones((2, 3))).counts()
    assert (counts["cos"], counts["matmul"]) == (0, 1)


def test_a_tape_keeps_only_what_the_way_back_needs():
    def decay(x, n):
        for _ in range(n):
            x = x * 0.5 + 1.0
        return x.sum()

    slope, x = anfer.grad(decay), np.ones(1000)
    slope(x, 1)
    assert peak_of(slope, x, 2000) < 20 * x.nbytes


def peak_of(function, *args):
    tracemalloc.start()
    try:
        function(*args)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def reads(x, n):
    total = 0.0
    for i in range(n):
        total += x[i] * x[i]
    return total


def writes(x, n):
    out = np.zeros(len(x))
    for i in range(n):
        out[i] = x[i] * x[i] + 0.0 * out[i - 1]
    return out.sum()


def _put(state, i, value):
    state["out"][i] += value


def through_containers(x, n):
    state, inputs = {"out": np.zeros(len(x))}, [x]
    i = 0
    while i < n:
        _put(state, i, inputs[i % len(inputs)][i] ** 2)
        i += 1
    return state["out"].sum()


def carried(x, n):
    total, y = 0.0, x
    for i in range(n):
        y = y if i < n else x * 2
        total += y[i : i + 1].sum() ** 2
    return total


def through_views(x, n):
    total = 0.0
    for i in range(n):
        total += x.reshape(2, -1)[0][i] * x[None].T.squeeze().item(i)
    return total


def now_and_then(x, n):
    total, squares = 0.0, x * x
    for i in range(n):
        if i == 7:
            total += squares[:n].sum()
    return total


@pytest.mark.parametrize("function", [reads, writes, through_containers, carried, through_views, now_and_then])
def test_a_long_loop_over_a_large_array(function):
    """A copy of the array on each trip would take hours, or a terabyte."""
    x = np.linspace(0.0, 1.0, 2_000_000)
    gradient = anfer.grad(function)(x, 100_000)
    assert np.array_equal(gradient, np.where(np.arange(len(x)) < 100_000, 2 * x, 0))


def test_a_long_loop_at_second_order():
    x = np.linspace(0.0, 1.0, 2_000_000)
    curvature = anfer.grad(lambda v: anfer.grad(writes)(v, 20_000).sum())(x)
    assert np.array_equal(curvature, np.where(np.arange(len(x)) < 20_000, 2.0, 0))


@pytest.mark.parametrize("example", ["train_network", "minimize"])
def test_example(example, capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / f"{example}.py"), run_name="__main__")
    assert capsys.readouterr().out


def test_hundreds_of_early_exits(tmp_path):
    path = tmp_path / "steps.py"
    steps = "".join(f"    x = x + 1.0\n    if x > 150.0:\n        return x * {i}.0\n" for i in range(200))
    path.write_text(f"def steps(x):\n{steps}    return x\n")
    slope = anfer.grad(runpy.run_path(str(path))["steps"])
    assert [slope(0.5), slope(140.5), slope(-99.0)] == [149.0, 9.0, 1.0]


def test_a_large_function_with_many_callers_is_transformed_once(tmp_path):
    path = tmp_path / "layers.py"
    layer = "def layer(x):\n" + "    x = np.sin(x) * x\n" * 40 + "    return x\n"
    path.write_text(f"import numpy as np\n{layer}def network(x):\n" + "    x = layer(x) + 1\n" * 12 + "    return x\n")
    assert anfer.optimize(anfer.grad(runpy.run_path(str(path))["network"]), X[0]).counts()["cos"] == 40
