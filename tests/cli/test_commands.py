import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from anfer.cli import commands

MODEL = """
    import numpy as np
    from sizes import SCALE

    open("imported", "w")

    def pair(x, w):
        return x @ w, SCALE

    def forward(x, w, squash=True):
        y, scale = pair(x, w)
        return np.tanh(y) * scale if squash else -(-y)

    def loss(w: "f64[D]", x: "f64[B, D]"):
        return (forward(x, w) ** 2).sum()

    class Tools:
        @staticmethod
        def flip(x):
            return x.T

    class Net:
        def __init__(self, sizes, options=None):
            if len(sizes) < 2:
                raise ValueError("too few layers")
            self.weights = [np.full((m, n), 0.5) for m, n in zip(sizes, sizes[1:])]

        def forward(self, x: "f64[B, 784]"):
            for w in self.weights:
                x = np.tanh(x @ w)
            return x

        def __call__(self, x):
            return self.forward(x).sum()

    if __name__ == "__main__":
        def only_as_script(): ...
"""
RULES = "import numpy as np\nfrom anfer.optimizer import Rule\nswap = Rule(lambda a: np.tanh(a), lambda a: np.sin(a))"
X, W = np.arange(6.0).reshape(2, 3) / 9, np.array([0.5, -1.0, 0.25])


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "model.py": textwrap.dedent(MODEL),
        "sizes.py": "SCALE = 2.0",
        "rules.py": RULES,
        "bad 1.py": "import numpy as np\ndef f(x):\n    return x.reshape(3)\nf(np.ones(2))\n",
        "warns.py": "import numpy as np\nnp.ones(2, 'f') + np.ones(2)\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    yield
    sys.modules.pop("sizes", None)  # a printed program imports it, and other tests have a module of that name
    assert not Path("imported").exists()


def run(*words):
    return CliRunner().invoke(commands, words, catch_exceptions=False)


def function_in(source):
    names = {}
    exec(source, names)
    return [value for value in names.values() if type(value) is type(run)][-1]


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        (["model.py:forward", "f32[B, 3]", "float32[3,4]"], "f32[B, 4]"),
        (["model.py:forward", "i8[B, 3]", "squash=False", "w = i8[3]"], "i8[B]"),
        (["model.py:loss"], "f64"),
        (["model.py:Tools.flip", "u8[H, W]"], "u8[W, H]"),
        (["model.py:Net([784, 30, 10]).forward"], "f64[B, 10]"),
        (["model.py:Net(sizes=(3, 2 * int(SCALE)), options={'a': 1.5}).forward", "f32[N, 3]"], "f64[N, 4]"),
        (["model.py:Net([3, 2, 1][:2])", "f64[3]"], "f64"),
    ],
)
def test_infer(words, wanted):
    assert run("infer", *words).output == wanted + "\n"


@pytest.mark.parametrize(
    ("command", "wanted"), [("opt", 2 * np.tanh(W.sum() / 2)), ("grad", np.cosh(W.sum() / 2) ** -2)]
)
def test_a_program_makes_its_object(command, wanted):
    Path("net.py").write_text(Path("model.py").read_text().replace('open("imported", "w")', ""))
    assert run(command, "net.py:Net([3, 2])", "f64[3]", "-o", "made.py").exit_code == 0
    script = f"import made, numpy; print(made.main(numpy.array({W.tolist()})).tolist())"
    assert np.allclose(json.loads(subprocess.check_output([sys.executable, "-c", script])), wanted)


def test_infer_verbose():
    output = run("infer", "model.py:loss", "-v").output
    assert "pair(x: f64[B, D], w: f64[D]) -> (f64[B], 2.0)" in output and "  y: f64[B]" in output


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["infer", "model.py"], 2, "FILE:FUNCTION"),
        (["infer", "absent.py:f"], 2, "absent.py is not there"),
        (["infer", "model.py:forwrad"], 2, "did you mean forward?"),
        (["infer", "model.py:only_as_script"], 2, "when it is imported"),
        (["infer", "model.py:Tools.flop", "f32"], 2, "'flop'"),
        (["infer", "model.py:Net([3, 2].forward"], 2, "neither a name nor an expression"),
        (["infer", "model.py:Nett([3, 2]).forward"], 1, "Nett is not defined"),
        (["infer", "model.py:Net().forward"], 1, "missing 1 argument: sizes"),
        (["infer", "model.py:Net([3]).forward"], 2, "always raises"),
        (["infer", "model.py:Net([3, 2]).forward"], 1, "784 is not 3"),
        (["infer", "model.py:forward"], 2, "x has no annotation"),
        (["infer", "model.py:forward", "f33[2]"], 2, "f33[2] is not a type"),
        (["infer", "model.py:forward", "f32[2]"], 1, "missing 1 argument: w"),
        (["infer", "model.py:forward", "f32[B, 3]", "f32[4]"], 1, "in pair, called at model.py:11:16"),
        (["opt", "model.py:loss", "-o", "model.py"], 2, "not overwritten"),
        (["opt", "model.py:loss", "-o", "./sizes.py"], 2, "not overwritten"),
        (["opt", "model.py:loss", "-o", "no/folder.py"], 2, "cannot write"),
        (["opt", "model.py:loss", "--rules", "sizes.py"], 2, "has no rules"),
        (["opt", "model.py:loss", "--rules", "bad 1.py"], 2, "bad 1.py:3 raised ValueError"),
        (["opt", "model.py:loss", "--passes", "polish"], 2, "polish"),
        (["grad", "model.py:loss", "--argnums", "first"], 2, "not a valid integer"),
        (["grad", "model.py:forward", "f64[B, D]", "f64[D]"], 1, "scalar"),
        (["check", "absent.py"], 2, "absent.py is not there"),
        (["check", "--ignore", "shapes"], 2, "'shapes' is not a code"),
    ],
)
def test_error(words, status, cause):
    result = run(*words)
    assert (result.exit_code, result.stdout) == (status, "")
    assert cause in result.stderr and result.stderr.count("\n") <= 12


def test_opt_through_text_ir():
    assert run("opt", "model.py:forward", "f64[B, 3]", "f64[3]", "--emit", "ir", "-o", "forward.ir").exit_code == 0
    assert "tuple_getitem" not in Path("forward.ir").read_text()
    assert np.array_equal(function_in(run("opt", "forward.ir").stdout)(X, W), np.tanh(X @ W) * 2)
    result = run("opt", "forward.ir", "--rules", "rules.py", "--passes", "none", "--stats")
    assert np.array_equal(function_in(result.stdout)(X, W), np.sin(X @ W) * 2) and result.stderr


def test_state_that_outlives_a_call_is_not_folded(monkeypatch):
    text = """
        import enum
        TABLE, count = {"scale": 2.0}, 0
        class Mode(enum.Enum):
            FAST = 1
        class Tally:
            total = 0
        def step(x):
            global count
            count += 1
            TABLE["scale"] += 1
            Tally.total += 2
            return x * count * TABLE["scale"] * Tally.total * Mode.FAST.value
    """
    Path("stateful.py").write_text(textwrap.dedent(text))
    monkeypatch.syspath_prepend(Path.cwd())
    step = function_in(run("opt", "stateful.py:step", "float").stdout)
    assert [step(1.0), step(1.0)] == [6.0, 32.0]
    del sys.modules["stateful"]


def test_a_failure_leaves_the_output_as_it_was():
    Path("out.py").write_text("earlier")
    assert run("opt", "model.py:forward", "f64[2]", "f64[3]", "-o", "out.py").exit_code == 1
    assert Path("out.py").read_text() == "earlier"


def test_grad():
    by_w, by_x = function_in(run("grad", "model.py:loss", "--argnums", "0,1").stdout)(W, X)
    slope = 8 * np.tanh(X @ W) / np.cosh(X @ W) ** 2
    assert np.allclose(by_w, slope @ X) and np.allclose(by_x, np.outer(slope, W))


@pytest.mark.parametrize(
    ("words", "status", "summary"),
    [
        (["model.py"], 0, "no errors in 1 file"),
        ([], 1, "1 error and 1 warning in 5 files"),
        (["warns.py"], 0, "1 warning in 1 file"),
        (["warns.py", "--strict"], 1, "1 warning in 1 file"),
        ([".", "--exclude", "bad*", "--ignore", "widening"], 0, "no errors in 4 files"),
    ],
)
def test_check_status(words, status, summary):
    result = run("check", *words)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (status, f"Found {summary}.")
    assert "\x1b" not in result.output


def test_check_formats():
    assert run("check", "bad 1.py").stdout.startswith("bad 1.py:3:12: error: ")
    (entry,) = json.loads(run("check", "bad 1.py", "--format", "json").stdout)
    assert (entry["file"], entry["line"], entry["code"], entry["calls"][0]["line"]) == ("bad 1.py", 3, "shape", 4)
    (command,) = run("check", "bad 1.py", "--format", "github").stdout.splitlines()
    assert command.startswith("::error title=anfer [shape],file=bad 1.py,line=3,endLine=3,col=12,endColumn=24::")
    (result,) = json.loads(run("check", "bad 1.py", "--format", "sarif").stdout)["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["ruleId"], place["artifactLocation"]["uri"], place["region"]["startLine"]) == (
        "shape",
        "bad%201.py",
        3,
    )


def test_a_files_text_cannot_steer_the_terminal():
    Path("a.py").write_text("None.x  # \x1b]0;title\x07")
    assert "\x1b]" not in CliRunner().invoke(commands, ["check", "a.py"], color=True).output


def test_check_verbose():
    Path("a.py").write_text("import numpy as np\nfrom wavelets.fft import dct\nx = np.ones(4) * 2\ndct(x) + x\n")
    assert run("check", "a.py", "-v").stdout.splitlines()[:3] == [
        "a.py: 2 of 3 array operations had known shapes (66%)",
        "Where knowledge was lost, by the operations that it blinded:",
        "      1  wavelets.fft.dct, at a.py:4:1",
    ]


def test_verbose_counts_what_a_script_shows_of_a_module():
    Path("ops.py").write_text("def double(x):\n    return x * 2\ndef halve(x):\n    return x / 2")
    Path("a.py").write_text("import numpy as np, h5py, ops\nops.double(np.ones(4))\nops.halve(h5py.File('a'))")
    for _ in ("fresh", "from the cache"):
        assert run("check", "a.py", "ops.py", "-v").stdout.splitlines()[1:-1] == [
            "ops.py: 1 of 2 array operations had known shapes (50%)",
            "In 7 lines, 2 of 3 array operations had known shapes (66%)",
            "Where knowledge was lost, by the operations that it blinded:",
            "      1  h5py.File, at a.py:3:11",
        ]


def test_verbose_names_nothing_private():
    Path("a.py").write_text(
        "import numpy as np\ndef f(x):\n    h = x @ np.ones((3, 2)) + 1\n    return h.T * h.sum() + x\n"
    )
    output = run("check", "a.py", "-v").stdout
    assert "functions that nothing calls" in output and "_ArrayLike" not in output and "factor" not in output


def test_verbose_points_into_no_description():
    model = "from sklearn.linear_model import LogisticRegression\nm = LogisticRegression().fit([[1], [2]], [0, 1])\n"
    Path("a.py").write_text(f"{model}m.coef_ * 2\n")
    output = run("check", "a.py", "-v").stdout
    assert "at a.py:3:1" in output and "libraries" not in output


def test_as_a_module_whatever_the_hash_seed():
    def output(seed):
        command, env = [sys.executable, "-m", "anfer", "check", "-v"], {**os.environ, "PYTHONHASHSEED": seed}
        return subprocess.run(command, env=env, capture_output=True, text=True).stdout

    assert output("1") == output("2") == run("check", "-v").stdout
