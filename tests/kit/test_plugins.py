import sys

import numpy as np
import pytest
import scipy.special
from scipy.special import itstruve0

import anfer
from anfer import AnferError, spec

SIGNATURES = {
    "fastlib.linalg.gram": ["f32[B, N] -> f32[N, N]", "f64[B, N] -> f64[N, N]"],
    "fastlib.noise": "int[N] -> f64[N]",
}
PLUGIN = f"open('loaded', 'w').close()\nSIGNATURES = {SIGNATURES}\n"
SCRIPT = "import numpy as np\nimport fastlib.linalg\nfastlib.linalg.gram(np.ones((5, 3))) + np.ones(5)\n"


def codes(path="script.py", **options):
    return [each.code for each in anfer.check(path, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("import fastlib.linalg\nfastlib.linalg.gram(X) + V", ["broadcast"]),
        ("import fastlib as fl\nfl.linalg.gram(X) + V", ["broadcast"]),
        ("import fastlib.linalg as la\nla.gram(X) + V", ["broadcast"]),
        ("from fastlib import linalg\nlinalg.gram(X) + V", ["broadcast"]),
        ("from fastlib.linalg import gram as g\ng(X) + V", ["broadcast"]),
        ("def f():\n    from fastlib import noise\n    return noise(4) + V", ["broadcast"]),
        ("from fastlib.linalg import gram\ngram(V)", ["signature"]),
        ("from fastlib.linalg import gram\ngram(X.T) + V", []),
        ("from fastlib.linalg import gram\ngram(X, True) + V\ngram(X, rows=True) + V", []),
        ("from fastlib.linalg import other\nother(X) + V", []),
        ("import fastlib.io\nfastlib.io.read(X) + fastlib.version\nprint(fastlib)", []),
        ("from fastlib import *\nanything(X) + V", []),
    ],
)
def test_a_library_is_known_however_it_is_imported(folder, text, expected):
    folder.write("script.py", f"import numpy as np\nX, V = np.ones((5, 3)), np.ones(5)\n{text}\n")
    assert codes() == []
    assert codes(plugins=[SIGNATURES]) == expected
    assert codes() == []


def test_the_command_line_names_a_file_or_a_module(folder, monkeypatch):
    folder.write("script.py", SCRIPT)
    folder.write("stubs/shapes.py", PLUGIN)
    path = list(sys.path)
    assert folder.anfer("check", "script.py", "--plugin", "stubs/shapes.py").exit_code == 1
    assert sys.path == path
    folder.write("site/more_shapes.py", PLUGIN)
    monkeypatch.syspath_prepend(folder.path / "site")
    assert folder.anfer("check", "script.py", "--plugin", "more_shapes").exit_code == 1
    assert folder.anfer("check", "script.py").exit_code == 0


def test_every_process_has_the_plugin(folder):
    folder.write("shapes.py", PLUGIN)
    for name in "ab":
        folder.write(f"src/{name}.py", SCRIPT + "#" * 400_000)
    assert "2 errors" in folder.python("-m", "anfer", "check", "src", "-j", "2", "--plugin", "shapes.py").stdout


def test_every_command_takes_one(folder):
    folder.write("shapes.py", PLUGIN)
    folder.write("model.py", "import fastlib\ndef f(x):\n    return x * (fastlib.noise(3) - fastlib.noise(3)).sum()\n")

    def run(command, *more):
        return folder.anfer(command, "model.py:f", "f64", "--plugin", "shapes.py", *more)

    assert run("infer").stdout == "f64\n"
    assert run("opt").stdout.count("noise(3)") == run("grad").stdout.count("noise(3)") == 2
    assert "f64[3]" in run("explore").stdout
    assert run("opt", "-o", "shapes.py").exit_code == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "[tool.anfer]\nplugins = ['shapes.py']"),
        ("setup.cfg", "[anfer]\nplugin = shapes"),
        ("script.py", "# anfer: plugin=shapes.py\nimport anfer, shapes\nanfer.check('.', plugins=['shapes.py'])"),
        ("shapes-1.dist-info/entry_points.txt", "[anfer.plugins]\nfastlib = shapes"),
    ],
)
def test_checked_files_cannot_ask_for_one(folder, name, text):
    folder.write("shapes.py", PLUGIN)
    folder.write("script.py", SCRIPT)
    folder.write(name, text)
    done = folder.python("-m", "anfer", "check", "script.py")
    assert "no errors" in done.stdout or "is not a setting" in done.stderr
    assert not (folder.path / "loaded").exists()


def install(folder, monkeypatch, text):
    folder.write("site/installed_shapes.py", text)
    folder.write("site/shapes-1.dist-info/METADATA", "Name: shapes\nVersion: 1\n")
    folder.write("site/shapes-1.dist-info/entry_points.txt", "[anfer.plugins]\nfastlib = installed_shapes\n")
    monkeypatch.syspath_prepend(folder.path / "site")


def test_an_installed_plugin_waits_for_an_unknown_module(folder, monkeypatch):
    install(folder, monkeypatch, PLUGIN)
    folder.write("plain.py", "import argparse, numpy, sibling\n")
    folder.write("sibling.py", "")
    assert codes("plain.py") == [] and not (folder.path / "loaded").exists()
    folder.write("script.py", SCRIPT)
    assert codes() == ["broadcast"]
    assert codes(plugins={"fastlib.linalg.gram": "f64[B, N] -> f64[B, B]"}) == []


def test_a_broken_installed_plugin_ends_the_check(folder, monkeypatch):
    install(folder, monkeypatch, "1 / 0")
    folder.write("script.py", SCRIPT)
    done = folder.anfer("check", "script.py")
    assert done.exit_code == 2 and "installed_shapes raised ZeroDivisionError" in done.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "is not there"),
        ("x = 1\nraise ValueError('no')", "shapes.py:2 raised ValueError: no"),
        ("def f(:", "SyntaxError"),
        ("x = 1", "no dict SIGNATURES"),
        ("SIGNATURES = {'gram': 'f32 -> f32'}", "not the dotted name"),
        ("SIGNATURES = {'a.b': 'f32'}", "a.b: 'f32' is not a signature"),
        ("SIGNATURES = {'a.b': 3}", "a.b: 3 is not a signature"),
        ("SIGNATURES = {'numpy.exp': 'f32 -> f32'}", "its own model of numpy"),
    ],
)
def test_a_bad_plugin_is_named(folder, text, words):
    folder.write("script.py", SCRIPT)
    if text:
        folder.write("shapes.py", text)
    done = folder.anfer("check", "script.py", "--plugin", "shapes.py")
    assert done.exit_code == 2 and words in done.stderr


@anfer.primitive(infer=lambda x, n: x)
def diric_model(x, n): ...


@pytest.mark.parametrize(
    "function", [lambda x: itstruve0(x), lambda x: scipy.special.itstruve0(x), lambda x: scipy.special.diric(x, n=3)]
)
def test_live_inference(function):
    plugin = {"scipy.special.itstruve0": "f64[N] -> f64[N]", "scipy.special.diric": diric_model}
    assert anfer.infer(function, np.ones(3)).result is spec("Any")
    assert anfer.infer(function, np.ones(3), plugins=[plugin]).result is anfer.typeof(function(np.ones(3)))
    assert anfer.infer(function, np.ones(3)).result is spec("Any")


def test_a_plugin_of_the_wrong_kind():
    with pytest.raises(AnferError, match="not int"):
        anfer.infer(abs, 1, plugins=[3])
