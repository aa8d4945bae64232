"""Notebooks, with IPython as the oracle. In a cell, «» enclose what raises."""

import json
import os
import re
import subprocess
import sys

import pytest

import anfer
from anfer import limits
from anfer.checking.formats import as_github, as_sarif

FIRST = "import numpy as np\nx = np.ones(2)"
BESIDE = {
    "other.py": "import numpy as np\nfrom datetime import datetime\nx, xs, fresh = np.ones(9), [1], 1\ndef f(a): ...\n"
    "def clear(items): items.append(1)",
    **dict.fromkeys(["shared.py", "shared.ipy"], "def grow():\n    global x\n    x = np.ones(9)"),
    "extension.py": "def load_ipython_extension(shell):\n"
    "    shell.push({'pushed': 1})\n"
    "    shell.register_magic_function(lambda line: None, 'line', 'greet')\n"
    "    shell.register_magic_function(lambda line, cell: shell.push({line: [0] * 9}), 'cell', 'sql')",
}
RUN = {
    "shell and help": ["%env A=1\n!echo it's \\\n  here\nx?\ndisplay(x)\n«x.reshape(3)»"],
    "help of all kinds": ["np.ones??", "?np.ones", "np.*ones*?", "%time?", "%%time?", "x[0]?", "«x[2]»"],
    "brackets in a command": ["!echo '(' \"[\"\n«x[2]»", "!ls 01_raw 0x || true\n«x[3]»"],
    "commands in blocks": ["for i in range(2):\n    !echo {i} $i\nif x[0]:\n    %pwd\nelse:\n    !ls\n«x[2]»"],
    "command in a function": ["def f():\n    found = !ls\n    %pwd\n    return «x.reshape(3)»", "f()"],
    "assigned commands": ["x = !ls\nx.grep('a')", "y = %pwd\ny.upper()", "a, b = !echo 1; echo 2\na + b", "!!ls"],
    "assigned to an item": ["d = {}\nd['a'] = !ls\nd['b'] = %pwd\nd['a'], d['b']", "«d['c']»"],
    "continued assignment": ["y = !echo a \\\n b \\\n c\n«x[2]»"],
    "not magics": ["y = (5\n% x)\nz = '''\n!a\n%b\n'''\nw = (1\n!= 2)\n«y[2]»"],
    "a string beside a magic": ["%pwd\nz = '''\n!a\n'''\n«z.foo»"],
    "automagic": ["pwd", "ls", "ls -l", "whos", "cd .", "env A=1", "mkdir -p a/b", "\n\nhistory -n", "«x[2]»"],
    "automagic that runs code": ["time y = x[:1]", "time  «y[1]»", "timeit -n1 -r1 x + 1", "time(«x[2]»)"],
    "automagic that binds": ["run other.py", "x[5], fresh"],
    "a variable hides a magic": ["time = ls = x", "time * 2", "«ls[2]»", "who, cat = 1, 2", "env = 3", "«env[0]»"],
    "a global hides a magic": ["def f():\n    global time\n    time = 2\nf()", "time * 2"],
    "automagic needs one line": ["y = 1\n«pwd»"],
    "a misspelt name": ["%pwd", "«pwdd»"],
    "indent": ["  y = 1\n  z = 2", "  !echo hi", "\n\n    größe = x; «größe[2]»", "\tif y:\n\t\t«x[3]»"],
    "doctest prompts": [">>> y = 1", ">>> for i in range(2):\n...     y += i\n>>> «x[2]»"],
    "ipython prompts": ["In [1]: y = x", "In [2]: def f():\n   ...:     return «y.reshape(3)»", "In [3]: f()"],
    "autocall escapes": ["/print 1 2", ",print a b", ";print a b", "«x[2]»"],
    "time": ["%%time\ny = x[:1]", "%time «y[1]»", "%time\nz = 1", "%time for i in range(2): z = i", "«z[0]»"],
    "time gives a value": ["y = %time x[:1]", "«y[1]»", "é = %time   «x[2]»", "n = %time z = 1\nprint(n, z)"],
    "time in a block": ["for i in range(2):\n    %time y = x[i:]\n    z = 1\nif z:\n    %time «x[2]»"],
    "time in a function": ["def f():\n    %time x = x + 1\n    r = %time x * 2\n    return r", "f()"],
    "time continued": ["%time y = x + \\\n   «x[2]»"],
    "time of magics": ["%time !echo hi", "%time %time y = x", "%%time\n%%bash\necho a b", "%time %time «y[2]»"],
    "time indented": ["\n%%time\n\n  y = x\n  !ls\n  «y[2]»"],
    "time of a definition": ["%%time\nfrom math import *\ndef f(a):\n    return «a.reshape(3)»", "sqrt(2), f(x)"],
    "timeit": ["%timeit -n1 -r 1 x = np.ones(9)", "«x[2]»", "%timeit -n 1 -r1 -q «x.reshape(3)»"],
    "timeit with setup": ["%%timeit -n1 -r1 y = x[:1]\nz = y\n«z[1]»", "t = %timeit -o -n1 -r1 x\nt.best", "«z»"],
    "timeit repeats": ["xs = []", "%timeit -n3 -r1 xs.append(1)", "xs[2]", "ys = [1]", "%timeit -n1 -r1 ys.pop()"],
    "timeit sets a global": ["def f():\n    global x\n    x = np.ones(len(x) + 1)", "%%timeit -n3 -r1\nf()", "x[4]"],
    "run under timeit": ["%%timeit -n1 -r1\n%run other.py", "x[5]"],
    "prun": ["%prun -q a = x", "%prun -s cumulative -l 3 -q b = a", "%%prun -q\nc = b", "%prun -q «c[2]»"],
    "capture": ["%%capture out\ny = x", "out.stdout", "%%capture --no-stderr x\n!ls", "x.show()", "«y[2]»"],
    "capture of magics": ["%%capture\n%%time\ny = x", "%%capture\n%run other.py", "fresh, x[5]"],
    "scripts": ["%%bash --out x --err=e\necho hi", "x.strip(), e", "%%script sh --out o\nls | wc", "o", "«p»"],
    "other languages": ["%%html\n<b>it's</b>", "%%js\nlet a;", "%%latex\n$a$", "%%markdown\n# a", "%%!\nls", "«x[2]»"],
    "writefile": ["%%writefile made.py\nx = ((", "%%file -a made.py\n))", "«x[2]»"],
    "run": ["xs = []\ndef f(): ...\nimport datetime", "«x[2]»", "%run other.py", "x[5], xs[0], f(1), datetime.now()"],
    "after run": ["%run other.py\ny = np.ones(2)\nprint(fresh)", "«y[2]»", "if y[0]:\n    %run other.py\nx[5]"],
    "run in a loop": ["for i in range(2):\n    if i:\n        x[5]\n    x = np.ones(2)\n    %run other.py"],
    "run in a function": ["def f():\n    %run other.py\nf()", "x[5], fresh"],
    "run in our namespace": ["%run -i shared.py", "x = np.ones(2)\ngrow()\nx[5]"],
    "run of a notebook": ["%run shared.ipy", "x = np.ones(2)\ngrow()\nx[5]"],
    "a function hides a magic": ["from other import *", "ys = []", "clear(ys)", "ys[0]"],
    "store": ["y = np.ones(9)\n%store y\ny = x", "%store -r y\ny[5]", "«x[2]»", "y = x\n%store -r\ny[5]"],
    "sc": ["%sc x=echo hi", "x.upper()"],
    "reset": ["%reset -f", "try:\n    x\nexcept NameError:\n    x = [0] * 9\nx[5]"],
    "autoreload": ["%load_ext autoreload\n%autoreload 0", "«x[2]»", "«missing»"],
    "extension": ["%load_ext extension", "pushed", "greet the world", "%%sql x\nSELECT * FROM t", "x[5]"],
    "alias": ["%alias say echo", "say hello there", "%say hi"],
    "written-out calls": ["get_ipython().run_line_magic('time', 'x = np.ones(9)')", "x[5]"],
    "written-out cell": ["get_ipython().run_cell_magic('capture', 'o', '%%capture\\ny = 1')", "y, o"],
    "written-out command": ["get_ipython().system('ls')\nget_ipython().run_line_magic('pwd', '')", "«x[2]»"],
    "the shell itself": ["shell = get_ipython()\nshell.run_cell('x = np.ones(9)')\nshell.user_ns['y'] = 1", "x[5], y"],
    "history": ["1", "2", "3", "_, __, ___, _2, _i, _ii, _i1, In[1], Out[2], _ih, _oh, _dh", "!true\n_exit_code"],
    "await": ["import asyncio\nx = await asyncio.sleep(0, np.ones(9))\nx[5]", "!ls\nawait asyncio.sleep(0)"],
    "compiled one by one": ["y = 1\nfrom __future__ import annotations\nglobal y"],
    "return": ["«return x»", "%time «break»"],
    "syntax": ["!ls\ndef broken(«:»", "%%time\n  é = 1 «1»", "«np.ones(2)[2]»"],
    "empty cells": ["", "\n", "# nothing", "%%time\n# nothing", "«x[2]»"],
    "line ends": ["!ls\r\n%time y = x\r\n«y[2]»\r\n", "# \u2028 \f\n%pwd\n«x[2]»"],
}
# These need libraries, or an IPython, that the tests do not install.
NOT_RUN = {
    "pylab": ["import random\nfrom math import sqrt", "%pylab inline", "plot(sqrt(x), random.rand(2), sum(x, axis=0))"],
    "matplotlib": ["%matplotlib inline\n%pip install -q a", "pip install numpy", "conda install -y b", "«x[2]»"],
    "R": ["%load_ext rpy2.ipython", "x = np.ones(2)", "%%R -o x -o y\nx <- 1:9", "x[5], y"],
    "cython": ["%%cython\ncpdef int f(int a): return a", "f(1)"],
    "line profilers": ["%lprun -s -f np.sum -u 1e-6 y = x", "%mprun -r -f np.sum «y[2]»", "«x[2]»"],
    "memit": ["%memit -q y = x", "%%memit\nz = y", "«z[2]»", "xs = []\n%memit -r 2 xs.append(1)", "xs[1]"],
    "timeit saves": ["%timeit -v t x", "t.best"],
    "ignore": ["x[2]  # anfer: ignore", "raise ValueError", "«x[3]»"],
    "ignore beside magics": ["!ls data/01_raw it's\nx[2]  # anfer: ignore", "%time x[2]  # anfer: ignore[index]"],
    "ignore under a cell magic": ["%%time\n  !ls (\n  x[2]  # anfer: ignore\n", ">>> x[2]  # anfer: ignore"],
    "ignore a call": ["def f(a): return a[2]", "f(x)  # anfer: ignore"],
    "ignore-file": ["x[2]", "%pwd\n# anfer: ignore-file[index]", "x[3]", "«x.reshape(3)»"],
}
ORACLE = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell

shell, failed = InteractiveShell.instance(), {}
shell.extension_manager.load_extension("storemagic")  # as a kernel does
for name, cells in json.load(sys.stdin).items():
    shell.reset()
    failed[name] = sum(not shell.run_cell(cell, store_history=True).success for cell in cells)
with open("failed.json", "w") as stream:
    json.dump(failed, stream)
"""


def unmarked(text):
    return re.sub("[«»]", "", text)


def code(text, **metadata):
    return {"cell_type": "code", "metadata": metadata, "source": re.findall(r".*\n|.+", text)}


def save(path, *cells, **metadata):
    cells = [{"cell_type": "markdown", "source": "# Title"}, *(code(c) if type(c) is str else c for c in cells)]
    path.write_text(json.dumps({"cells": cells, "metadata": metadata}, indent=1))
    return path


def marks(cells):
    lines = ((n, *line) for n, cell in enumerate(cells, 3) for line in enumerate(cell.split("\n"), 1))
    return [(cell, row, text.index("«") + 1, text.index("»")) for cell, row, text in lines if "«" in text]


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ipython")
    for name, text in BESIDE.items():
        (folder / name).write_text(text)
    given = json.dumps({name: [FIRST, *map(unmarked, cells)] for name, cells in RUN.items()})
    environment = os.environ | {"IPYTHONDIR": str(folder / "settings"), "PAGER": "cat"}
    subprocess.run([sys.executable, "-c", ORACLE], input=given, text=True, cwd=folder, env=environment, check=True)
    return json.loads((folder / "failed.json").read_text())


@pytest.mark.parametrize("name", RUN)
def test_ipython_fails_once_for_each_mark(name, failures):
    assert failures[name] == len(marks(RUN[name]))


def test_a_module_that_the_notebook_writes_is_unknown(tmp_path):
    (tmp_path / "helper.py").write_text("def f(): pass")
    save(tmp_path / "a.ipynb", "%%writefile ./helper.py\ndef g(): pass", "from helper import g")
    save(tmp_path / "b.ipynb", "from helper import g")
    assert [(os.path.basename(each.file), each.code) for each in anfer.check(tmp_path)] == [("b.ipynb", "import")]


@pytest.mark.parametrize("name", [*RUN, *NOT_RUN])
def test_notebook(name, tmp_path):
    cells = (RUN | NOT_RUN)[name]
    found = anfer.check(save(tmp_path / "work.ipynb", FIRST, *map(unmarked, cells)))
    spans = [each.span for each in found if each.severity != "note"]
    assert [(span.source.cell, span.line, span.column, span.end_column) for span in spans] == marks(cells), found


@pytest.mark.parametrize(
    ("metadata", "is_checked"),
    [
        ({}, True),
        ({"kernelspec": {"name": "iris"}, "language_info": None}, True),
        ({"kernelspec": {"language": "Python"}}, True),
        ({"kernelspec": {"language": "R"}}, False),
        ({"kernelspec": {"name": "ir"}}, False),
        ({"language_info": {"name": "julia"}}, False),
    ],
)
def test_language_of_a_notebook(metadata, is_checked, tmp_path):
    save(tmp_path / "WORK.IPYNB", "x <- c(1, 2) %*% y", **metadata)
    assert [found.code for found in anfer.check(tmp_path)] == ["syntax"] * is_checked


def test_a_notebook_of_a_newer_python(tmp_path):
    path = save(
        tmp_path / "a.ipynb", "!ls\nnew syntax", "return", language_info={"name": "python", "version": "3.99.0"}
    )
    assert [found.severity for found in anfer.check(path)] == ["note", "error"]


def test_cells_that_are_not_reported(tmp_path):
    sql, python = code("SELECT * FROM t", vscode={"languageId": "sql"}), code("x[3]", vscode={"languageId": "python"})
    path = save(tmp_path / "a.Ipynb", FIRST, sql, code("x[2]", tags=["raises-exception"]), "display(x)", python)
    assert [found.span.source.cell for found in anfer.check(path)] == [6]


def test_the_size_limit_counts_code(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SOURCE_BYTES", 100)
    picture = code("None.x") | {"outputs": [{"data": {"image/png": "A" * 1000}}]}
    assert [found.code for found in anfer.check(save(tmp_path / "a.ipynb", picture))] == ["none"]
    assert [found.code for found in anfer.check(save(tmp_path / "a.ipynb", "#" * 60, "#" * 60))] == ["read"]


def test_only_magics_need_ipython(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "IPython.core.inputtransformer2", None)
    assert [found.code for found in anfer.check(save(tmp_path / "a.ipynb", FIRST, "x[2]"))] == ["index"]
    (found,) = anfer.check(save(tmp_path / "a.ipynb", "!ls", "%pwd"))
    assert found.code == "read" and "pip install ipython" in str(found) and "\n" not in str(found)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("style", [{"indent": 1, "ensure_ascii": False}, {"separators": (",", ":")}])
@pytest.mark.parametrize("split", [True, False])
def test_the_region_is_the_code_in_the_file(encoding, newline, style, split, tmp_path):
    source = f'{FIRST}\n!echo "source": \\\\ a\nprint("é\t😀", x.reshape(3))\n'.replace("\n", newline)
    cell = {"outputs": [{"source": ["a"]}], **code(source)} | ({} if split else {"source": source})
    text = json.dumps({"cells": [code("1"), cell]}, **style)
    (tmp_path / "a.ipynb").write_text(text, encoding, newline=newline)
    found = anfer.check(tmp_path)
    (result,) = json.loads(as_sarif(found))["runs"][0]["results"]
    line, column, end_line, end_column = result["locations"][0]["physicalLocation"]["region"].values()
    assert line == end_line and text.split("\n")[line - 1][column - 1 : end_column - 1] == "x.reshape(3)"
    assert f"line={line},endLine={line},col={column},endColumn={end_column}::cell 2, line 4: " in as_github(found)
