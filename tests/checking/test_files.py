"""Files as people save them, code that Python refuses, and trees."""

import sys
import warnings
from pathlib import Path

import pytest

import anfer
from anfer import limits
from anfer.checking import trees
from anfer.checking.codes import CODES
from anfer.checking.settings import Settings
from anfer.ir.primitive import BY_KEY
from tests.checking.trees import failing_line, reported, write

ROOT = Path(__file__).parents[2]
BAD = "import numpy as np\nif True:\n    größe = np.ones(2); größe.reshape(3)\n"
SAVED = {
    "plain": BAD.encode(),
    "crlf": BAD.replace("\n", "\r\n").encode(),
    "cr": BAD.replace("\n", "\r").encode(),
    "byte-order mark": BAD.encode("utf-8-sig"),
    "coding line": ("# coding: latin-1\n" + BAD).encode("latin-1"),
    "tabs": BAD.replace("    ", "\t").encode(),
    "no final newline": BAD.rstrip().encode(),
    "form feed": BAD.replace("np\n", "np  # \f\u2028\n", 1).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_caret_is_under_the_call(form, tmp_path):
    path = tmp_path / "my script.py"
    path.write_bytes(SAVED[form])
    (error,) = anfer.check(path)
    _, line, carets, *_ = str(error).split("\n")
    assert line[carets.index("^") : carets.rindex("^") + 1] == "größe.reshape(3)"


@pytest.mark.parametrize(
    ("name", "data", "codes"),
    [
        ("a.py", b"", []),
        ("a.py", b"x = '\\d' is 1", []),
        ("a.py", b"def f(:\n", ["syntax"]),
        ("a.py", b"x = 1\0", ["syntax"]),
        ("a.py", b"x = " + b"(" * 1000, ["syntax"]),
        ("a.py", b"\n\n\nx = '\xe9'", ["read"]),
        ("a.py", b"# coding: nonsense\n", ["read"]),
        ("a.py", "x = 1".encode("utf-16"), ["read"]),
        ("a.ipynb", b"", ["read"]),
        ("a.ipynb", b"[]", ["read"]),
        ("a.ipynb", b'{"worksheets": []}', ["read"]),
    ],
)
def test_odd_file(name, data, codes, tmp_path):
    (tmp_path / name).write_bytes(data)
    with warnings.catch_warnings(action="error"):
        assert [found.code for found in anfer.check(tmp_path / name)] == codes


def test_a_fault_of_ours_costs_one_function(tmp_path, monkeypatch):
    monkeypatch.setattr(BY_KEY["numpy.tri"], "abstract_eval", lambda *operands: 1 / 0)
    write(tmp_path, "def f(): np.tri(987)\ndef g(): np.ones(2)[2]\n--- a.py\nnp.tri(987)\n--- b.py\n(")
    wanted = {("main.py", 2, "internal"), ("main.py", 3, "index"), ("a.py", 2, "internal"), ("b.py", 2, "syntax")}
    assert reported(tmp_path) == wanted


@pytest.mark.parametrize(("limit", "code"), [("FILE_SECONDS", "limit"), ("SOURCE_BYTES", "read")])
def test_limit(limit, code, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, -1)
    assert reported(write(tmp_path, "np.ones(2)")) == {("main.py", 1, code)}


def test_a_slow_function_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FUNCTION_SECONDS", -1)
    main = write(tmp_path, "def f(): np.ones(2)\nnp.ones(2)[2]")
    assert reported(main) == {("main.py", 2, "limit"), ("main.py", 3, "index")}


SCRIPTS = sorted((ROOT / "tests/programs/scripts").glob("*.py"))


def test_processes_agree_with_one(monkeypatch):
    monkeypatch.setattr(trees, "_BYTES_PER_PROCESS", 1)
    one, two = (trees.diagnostics_in(trees.check_files(SCRIPTS[:8], Settings(), jobs=jobs)) for jobs in (1, 2))
    assert one and list(map(str, one)) == list(map(str, two))


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.stem)
def test_script(path):
    found = anfer.check(path)
    errors = {(path.name, each.line) for each in found if each.severity == "error"}
    assert all(each.code in CODES and each.code != "internal" for each in found)
    if path.stem.endswith("_ok"):
        assert not errors
    else:
        assert failing_line(path) in errors and len(errors) <= 3


def test_every_code_is_documented():
    page = (ROOT / "docs/check.md").read_text()
    assert [code for code, meaning in CODES.items() if f"| `{code}` | {meaning}" not in page] == []


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        ("é = 1; return é", "return é"),
        ("class A:\n    yield 1", "yield 1"),
        ("def f(a, a): ...", "a"),
        ("def f():\n    nonlocal q", "nonlocal q"),
        ("def f(q):\n    global q", "global q"),
        ("import os\nfrom __future__ import annotations", "from __future__ import annotations"),
        ("def f():\n    break", "break"),
        ("def f():\n    from os import *", "*"),
        ("await f()", "await f()"),
        ("print(a=1, a=2)", "a=2"),
        ("*a, *b = 1, 2", "*a, *b"),
        ("assert (yield)", "yield"),
        ("match 1:\n    case a: ...\n    case 2: ...", "a"),
    ],
)
def test_what_compile_refuses(text, refused, tmp_path):
    with pytest.raises(SyntaxError) as raised:
        compile(text, "a.py", "exec")
    (tmp_path / "a.py").write_text(text, "utf-8")
    (error,) = anfer.check(tmp_path)
    assert (error.code, error.message, error.line) == ("syntax", raised.value.msg, raised.value.lineno)
    assert text.split("\n")[error.line - 1][error.column - 1 : error.span.end_column - 1] == refused


@pytest.mark.parametrize(
    ("name", "text", "severity"),
    [
        ("pyproject.toml", '[project]\nrequires-python = ">=3.99,<4"', "note"),
        ("pyproject.toml", '[project]\nrequires-python = ">= 3.9, != 3.98.*, < 3.99"', "error"),
        ("pyproject.toml", "[tool.poetry.dependencies]\npython = '^3.99'", "note"),
        ("setup.cfg", "[options]\npython_requires = ~=3.99.1", "note"),
        ("setup.py", "print(dict(python_requires='>=3.99'))", "note"),
        (".python-version", "3.99.2\n", "note"),
        (".python-version", "3.9\n", "error"),
        ("src/a.py", '# /// script\n# requires-python = ">=3.99"\n# ///\nnew syntax', "note"),
    ],
)
def test_code_for_a_newer_python(name, text, severity, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.py").write_text("new syntax")
    (tmp_path / name).write_text(text)
    (found,) = anfer.check(tmp_path / "src")
    assert found.severity == severity and f"Python 3.{sys.version_info.minor}" in found.message
    assert ("asks for Python 3.99" in found.message) == (severity == "note")
