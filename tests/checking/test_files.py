"""Files as people save them, notebooks, settings and trees."""

import json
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


def notebook(folder, *cells, language="python"):
    code = [{"cell_type": "code", "source": text.splitlines(keepends=True)} for text in cells]
    metadata = {"kernelspec": {"language": language}}
    content = {"cells": [{"cell_type": "markdown", "source": "# Title"}, *code], "metadata": metadata}
    (folder / "work.ipynb").write_text(json.dumps(content))
    return [(found.span.source.cell, found.line, found.column, found.code) for found in anfer.check(folder)]


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["%matplotlib inline\n!echo it's \\\n  here\nx?\ndisplay(x)", "x.reshape(3)"], [(4, 1, 1, "shape")]),
        (["%%time\ny = x[:1]", "%time y[1]"], [(4, 1, 7, "index")]),
        (["%%bash\nls | wc", "pip install numpy", "for i in range(2):\n    !ls\nx[2]"], [(5, 3, 1, "index")]),
        (["x = !ls\nx.grep('a')", "y = %pwd\ny.upper()"], []),
        (["y = (5\n% x)\nz = '''\n!a\n'''\ny[2]"], [(3, 6, 1, "index")]),
        (["%run other.py\nx[2] + from_other"], []),
        (["def broken(:", "np.ones(2)[2], broken()"], [(3, 1, 12, "syntax"), (4, 1, 1, "index")]),
        (["x[2]  # anfer: ignore", "raise ValueError", "x[3]"], [(5, 1, 1, "index")]),
    ],
)
def test_notebook(cells, wanted, tmp_path):
    assert notebook(tmp_path, "import numpy as np\nx = np.ones(2)", *cells) == wanted


def test_notebook_in_another_language(tmp_path):
    assert notebook(tmp_path, "x <- c(1, 2) %*% y", language="R") == []


TREE = """
    import shared_sizes
    np.ones(shared_sizes.N).reshape(3)
    np.ones(2)[2]
    --- src/shared_sizes.py
    N = 2
    --- old/a.py
    np.ones(2).reshape(3)
    --- .hidden/a.py
    np.ones(2).reshape(3)
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.anfer]\nignore = ["index"]\nexclude = ["old/"]\nsearch-path = ["src"]'),
        ("setup.cfg", "[anfer]\nignore = index, key\nexclude =\n  old/*.py\nsearch_path = src"),
    ],
)
def test_settings(name, text, tmp_path):
    write(tmp_path, TREE)
    assert reported(tmp_path) == {("main.py", 4, "index"), ("a.py", 2, "shape")}
    (tmp_path / name).write_text(text)
    assert reported(tmp_path) == {("main.py", 3, "shape")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ignore = ['shapes']", "'shapes' is not a code"),
        ("ignor = []", "not a setting"),
        ("exclude = 'a'", "list"),
        ("=", "cannot read"),
    ],
)
def test_bad_settings(text, cause, tmp_path):
    (tmp_path / "pyproject.toml").write_text(f"[tool.anfer]\n{text}")
    with pytest.raises(anfer.AnferError, match=cause):
        anfer.check(tmp_path)


def test_a_fault_of_ours_costs_one_function(tmp_path, monkeypatch):
    monkeypatch.setattr(BY_KEY["numpy.tri"], "infer", lambda *operands: 1 / 0)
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
