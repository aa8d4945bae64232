"""The layouts of real projects, whose packages `check` finds with no settings."""

import os
import subprocess
import sys

import pytest

from tests.checking.trees import marked, reported, write

OPS = "def project(rows, basis):\n    return rows @ basis  # ! shape\n"
CALL = "project(np.ones((5, 3)), np.ones((4, 2)))\n"
HERE = "os.path.dirname(os.path.abspath(__file__))"

# The module's file, the script's file and imports, `PYTHONPATH`, and the working folder.
LAYOUTS = {
    "root": ("kit/ops.py kit/__init__.py", "demos/run.py", "from kit.ops import *", ".", "."),
    "module at the root": ("ops.py", "a/b/c/run.py", "from ops import *", ".", "."),
    "namespace package": ("kit/ops.py", "demos/run.py", "from kit.ops import *", ".", "."),
    "src": ("src/kit/ops.py src/kit/__init__.py", "tests/test_it.py", "from kit.ops import *", "src", "."),
    "tests that mirror it": (
        "src/kit/ops.py src/kit/__init__.py tests/kit/a.txt tests/kit.yaml",
        "tests/run.py", "from kit.ops import *", "src", ".",
    ),
    "src as a package": ("src/ops.py", "scripts/run.py", "from src.ops import project", ".", "."),
    "module in src": ("src/ops.py", "run.py", "from ops import *", "src", "."),
    "namespace in src": ("src/kit/ops.py", "demos/run.py", "import kit.ops as o\nproject = o.project", "src", "."),
    "not src": ("python/kit/ops.py python/kit/__init__.py", "run.py", "from kit.ops import *", "python", "."),
    "monorepo": (
        "libs/kit/src/kit/ops.py libs/kit/src/kit/__init__.py libs/kit/pyproject.toml apps/one/pyproject.toml",
        "apps/one/run.py", "from kit import ops\nproject = ops.project", "libs/kit/src", ".",
    ),
    "script in a package": ("kit/ops.py tools/__init__.py", "tools/run.py", "from kit.ops import *", ".", "."),
    "chapter": ("book/common/ops.py", "book/ch1/run.py", "from common.ops import project", "book", "."),
    "pardir": ("kit/ops.py", "ch1/run.py", "sys.path.append(os.pardir)\nfrom kit.ops import *", "", "ch1"),
    "two dots": ("kit/ops.py", "ch1/run.py", "sys.path.insert(0, '..')\nfrom kit.ops import *", "", "ch1"),
    "sibling": ("lib/ops.py", "ch1/run.py", "sys.path.append('../lib')\nfrom ops import *", "", "ch1"),
    "dot": ("kit/ops.py", "a/b/c/d/run.py", "sys.path.append('.')\nfrom kit.ops import *", "", "."),
    "getcwd": ("kit/ops.py", "a/run.py", "sys.path.append(os.getcwd())\nfrom kit.ops import *", "", "."),
    "above getcwd": (
        "kit/ops.py", "a/run.py", "sys.path.append(os.path.dirname(os.getcwd()))\nfrom kit.ops import *", "", "a",
    ),
    "abspath": (
        "lib/ops.py", "a/run.py", "sys.path.insert(0, os.path.abspath('../lib'))\nfrom ops import *", "", "a",
    ),
    "guarded": (
        "lib/ops.py", "a/run.py",
        f"LIB = os.path.join({HERE}, '..', 'lib')\nif LIB not in sys.path:\n    sys.path.append(LIB)\n"
        "from ops import *",
        "", ".",
    ),
    "parents": (
        "lib/ops.py", "a/b/run.py",
        "sys.path += [str(Path(__file__).resolve().parents[2] / 'lib')]\nfrom ops import *", "", ".",
    ),
    "Path.cwd": (
        "lib/ops.py", "a/run.py", "sys.path.append(str(Path.cwd().parent / 'lib'))\nfrom ops import *", "", "a",
    ),
    "first entry": (
        "lib/ops.py", "a/run.py",
        "sys.path.insert(1, os.path.join(sys.path[0], '..', 'lib'))\nfrom ops import *", "", ".",
    ),
    "argv": (
        "lib/ops.py", "a/run.py",
        "sys.path.append(os.path.dirname(sys.argv[0]) + '/../lib')\nfrom ops import *", "", ".",
    ),
    "inspect": (
        "lib/ops.py", "a/run.py",
        "import inspect\nhere = os.path.dirname(os.path.abspath(inspect.getfile(inspect.currentframe())))\n"
        "sys.path.insert(0, os.path.dirname(here) + '/lib')\nfrom ops import *", "", ".",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_package_is_found(name, tmp_path):
    files, script, imports, python_path, working = LAYOUTS[name]
    module, *others = files.split()
    text = "".join(f"--- {other}\n" for other in others) + f"--- {module}\n{OPS}"
    write(tmp_path, f"{text}--- {script}\nimport os, sys\nfrom pathlib import Path\n{imports}\n{CALL}").unlink()
    environment = os.environ | {"PYTHONPATH": python_path}
    command = [sys.executable, "-B", tmp_path / script]
    done = subprocess.run(command, cwd=tmp_path / working, env=environment, capture_output=True, text=True)
    assert "matmul" in done.stderr
    assert reported(tmp_path) == marked(tmp_path)


@pytest.mark.parametrize("root", ["pyproject.toml", "working folder"])
def test_a_single_file_finds_its_root(root, tmp_path, monkeypatch):
    write(tmp_path, f"--- {root}\n--- src/kit/ops.py\n{OPS}--- demos/run.py\nfrom kit.ops import project\n{CALL}")
    if root == "working folder":
        monkeypatch.chdir(tmp_path)
    assert reported(tmp_path / "demos/run.py") == marked(tmp_path)


WRONG_GUESSES = {
    "an example named after an installed package": """
        --- yaml.py
        print("how to use it")
        --- demos/run.py
        import yaml
        from yaml import safe_load
        from yaml import *
        load_all("a: 1")
        yaml.dump(safe_load("a: 1"))
    """,
    "the path comes first": """
        --- ops.py
        SIZE = 2
        --- lib/ops.py
        SIZE = 3
        --- demos/run.py
        import os, sys
        sys.path.append(os.path.dirname(__file__) + "/../lib")
        from ops import SIZE
        np.ones(SIZE) + np.ones(3)
    """,
    "two packages of one name": """
        --- one/kit/__init__.py
        SIZE = 2
        --- two/kit/__init__.py
        SIZE = 4
        --- demos/run.py
        from kit import SIZE
        np.ones(SIZE) + np.ones(3)
    """,
    "the standard library comes first": """
        --- math.py
        pi = None
        --- demos/run.py
        import math
        math.pi + 1
    """,
    "a folder that cannot be computed": """
        --- ops.py
        SIZE = 2
        --- demos/run.py
        import os, sys
        sys.path.append(os.environ["TOOLS"])
        from ops import SIZE
        np.ones(SIZE) + np.ones(3)
    """,
}


@pytest.mark.parametrize("name", WRONG_GUESSES)
def test_a_guess_gives_no_false_error(name, tmp_path):
    write(tmp_path, WRONG_GUESSES[name]).unlink()
    assert reported(tmp_path) == set()
