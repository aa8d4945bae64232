"""One error for one fault, and the causes that `--verbose` names."""

import re

import pytest
from click.testing import CliRunner

import anfer
from anfer.cli import commands
from tests.checking.trees import failing_line, marked, reported, write

FAULTS = {
    "a wrong length, used with many arrays": """
        t = np.linspace(0, 1, 99)
        a, b = np.ones(100), np.zeros(100)
        c = np.arange(100)
        t * a  # ! broadcast
        np.dot(t, b)
        np.stack([c, t])
        np.sin(t) - c
    """,
    "a wrong rank": """
        def load():
            return np.ones(12)
        def main():
            table = load()
            x = table[:, 0]  # ! index
            y = table[:, 1]
            z = (table * 2)[:, 2]
        main()
    """,
    "a loop that fills a list": """
        def load(paths):
            return np.stack([np.ones(3) + np.ones(4) for path in paths])  # ! broadcast
        def collect(paths):
            rows = []
            for path in paths:
                rows.append(np.ones(3) @ np.ones(5))  # ! shape
            return np.concatenate(rows), rows[-1]
        import sys
        load(sys.path)
    """,
    "a missing key": """
        train, test = {"x": np.ones(3)}, {"x": np.ones(2)}
        train["y"]  # ! key
        test["y"]
    """,
    "None": """
        def build():
            np.ones(3)
        model = build()
        model.shape  # ! none
        model[0]
        model + 1
        len(model)
    """,
    "a name": """
        def one():
            return rate * 2
        def two():
            return rate + 1  # ! name
        two(), one()
        def three():
            return rate
    """,
    "a library's lost attribute": """
        np.ones(2, np.float)  # ! attribute
        np.zeros(2, np.float)
        np.int  # ! attribute
    """,
    "a changed signature": """
        def scale(x, factor): ...
        scale(1)  # ! arity
        scale(2)
        scale(1, 2, 3)  # ! arity
    """,
    "a field": """
        class Net:
            def __init__(self):
                self.w = np.ones((3, 4))
            def a(self):
                return self.w @ np.ones(3)  # ! shape
            def b(self):
                return self.w @ np.zeros((3, 2))
            def c(self):
                return self.w.dot(np.eye(3))
        net = Net()
        net.a(), net.b(), net.c()
    """,
    "two faults that share a right operand": """
        x = np.ones((5, 784))
        first, second = np.ones((10, 784)), np.zeros((10, 784))
        x @ first  # ! shape
        x @ second  # ! shape
    """,
    "different faults on one array": """
        x = np.ones((3, 4))
        x.reshape(5)  # ! shape
        x @ x  # ! shape
        x[0, 0, 0]  # ! index
        x.sum(axis=2)  # ! axis
        x + np.ones(7)  # ! broadcast
    """,
    "like faults on different arrays": """
        np.ones(2) + np.ones(3)  # ! broadcast
        np.ones(2) + np.ones(3)  # ! broadcast
        np.ones(2) + np.ones(3)  # ! broadcast
        def a(x: "f64[3]"):
            return x[0, 0]  # ! index
        def b(x: "f64[3]"):
            return x[0, 0]  # ! index
        def c(x: "f64[3]"):
            return x[0, 0]  # ! index
    """,
    "two faults, each with many uses": """
        short, flat, full = np.ones(9), np.ones(6), np.ones(10)
        short + full  # ! broadcast
        flat[:, 0]  # ! index
        short * full
        flat[:, 1]
        full @ short
    """,
}


@pytest.mark.parametrize("name", FAULTS)
def test_one_error_for_each_fault(name, tmp_path):
    main = write(tmp_path, FAULTS[name])
    assert reported(main) == marked(tmp_path)
    assert failing_line(main) in {each[:2] for each in marked(tmp_path)}


def test_the_other_uses_are_listed(tmp_path):
    (error,) = anfer.check(write(tmp_path, "x = np.ones(30)\n" + "".join(f"x[:, {i}]\n" for i in range(19))))
    assert error.notes[-1].startswith("it also fails at line 4, line 5,") and error.notes[-1].endswith(" and 10 more")


def causes(folder):
    output = CliRunner().invoke(commands, ["check", "-v", str(folder)], catch_exceptions=False).stdout
    return [(int(count), title) for count, title in re.findall(r"^ +(\d+)  (.+?), at \S+:\d", output, re.MULTILINE)]


CAUSES = [
    ("import frames as fr\nx = fr.read_csv('a').values", "frames.read_csv"),
    ("import sci.io.wav\nrate, x = sci.io.wav.read('a')", "sci.io.wav.read"),
    ("import sci.io as sio\nx = sio.loadmat('a')['x']", "sci.io.loadmat"),
    ("from sci import io\nx = io.loadmat('a')", "sci.io.loadmat"),
    ("from sci.io import loadmat as load\nx = load('a')", "sci.io.loadmat"),
    ("from sci import constants\nx = constants.table", "sci.constants.table"),
    ("import sci\nread = sci.io.read\nx = read('a')", "sci.io.read"),
    ("import sci\ndef load():\n    return sci.read('a')\nx = load()", "sci.read"),
    ("def load():\n    import sci.io\n    return sci.io.read('a')\nx = load()", "sci.io.read"),
    ("import sci\nx = sci.read('a') if input() else np.ones(3)", "sci.read"),
    ("import sci\nx = np.ones(3)\nfor _ in range(int(input())):\n    x = sci.step(x)", "sci.step"),
    ("import sci\nfor x in sci.rows():\n    break", "sci.rows"),
    ("import sci\nx = sci.Model().fit(1).coef_", "sci.Model"),
    ("import sci\nxs = [np.ones(3)]\nsci.shuffle(xs)\nx = xs[0]", "sci.shuffle"),
    ("import pickle\nx = pickle.load(open('a', 'rb'))", "pickle.load"),
    ("import json\nx = json.loads(input())['x']", "json.loads"),
    ("x = np.load(input())", "numpy.load"),
    ("import argparse as a\nx = a.ArgumentParser(prefix_chars='').parse_args()", "argparse.ArgumentParser.parse_args"),
    ("from json import dumps as d\nx = d(1)", "json.dumps"),
    ("import sci\nx = np.loadtxt(sci.path())", "numpy.loadtxt"),
    ("from data import x", "sci.read"),
    ("import data\nx = data.x", "sci.read"),
    ("from data import both\nx = both[1]", "sci.read"),
    ("import data\nx = data.load()", "sci.io.load"),
    ("from data import io\nx = io.fetch()", "sci.io.fetch"),
    ("import data\nx = data.io.fetch()", "sci.io.fetch"),
    ("import data\nx = data.read()", "sci.read"),
]
DATA = "from sci import io, read\nx = read('a')\nboth = [1, x]\ndef load():\n    return io.load()\n"


@pytest.mark.parametrize(("code", "name"), CAUSES)
def test_a_cause_has_its_full_name(code, name, tmp_path):
    main = write(tmp_path, f"{code}\nnp.exp(x) + 1\n--- data.py\n{DATA}")
    assert [title for _, title in causes(main)] == [name]


def test_causes_are_ranked_over_the_project(tmp_path):
    text = """
        import frames, sci
        a = sci.read()
        a * 2 + 1 - 3
        frames.read_csv() * 2 + 1
        print(sci.unused())
        --- other.py
        from frames import read_csv
        def load():
            return read_csv() * 2 + 1
        def scale(x):
            return x * 2
    """
    write(tmp_path, text)
    assert causes(tmp_path) == [
        (4, "frames.read_csv"),
        (3, "sci.read"),
        (1, "the arguments of functions that nothing calls"),
    ]
