"""The core packages know no library, and each package works when it is the first to be imported."""

import ast
import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest
from attrs import fields

from anfer import ops
from anfer.ir import core
from anfer.ir.language import OPS, Language
from anfer.ir.primitive import BY_KEY

ROOT = Path(ops.__file__).parents[1]
CORE_FILES = [
    path for name in ("ir", "analysis", "optimizer", "autodiff") for path in sorted(ROOT.glob(f"{name}/**/*.py"))
]
REPRESENTATIONS = {"dtype", "generic"}  # of an array's dtype, and of its constants
WORDS = {"import"}  # keys that are also plain words


@pytest.fixture(scope="module")
def foreign_keys():
    for module in pkgutil.walk_packages(ops.__path__, "anfer.ops."):
        importlib.import_module(module.name)
    return BY_KEY.keys() - {getattr(each, "key", None) for each in vars(core).values()} - WORDS


def mentions(tree, keys):
    """Of NumPy's functions, of these keys, and of the means to import by a string."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name("np" | "numpy"), name) if name not in REPRESENTATIONS:
                yield node
            case ast.ImportFrom(str(module)) if module.partition(".")[0] in ("numpy", "importlib"):
                yield node
            case ast.Constant(str(text)) if text in keys or text.startswith(
                ("numpy.", "ndarray.", "builtins.", "operator.")
            ):
                yield node
            case ast.Name("importlib" | "__import__"):
                yield node


def test_the_core_names_no_op_of_a_library(foreign_keys):
    found = [
        f"{path.relative_to(ROOT)}:{node.lineno}: {ast.unparse(node)}"
        for path in CORE_FILES
        for node in mentions(ast.parse(path.read_text()), foreign_keys)
    ]
    assert found == []


@pytest.mark.parametrize(
    "source", ["np.sum(x)", "from numpy import sum", "'list.append'", "f'ndarray.{x}'", "importlib.f"]
)
def test_a_mention_is_found(source, foreign_keys):
    assert list(mentions(ast.parse(source), foreign_keys))


def test_the_record_of_ops_is_complete():
    assert [field.name for field in fields(Language) if not hasattr(OPS, field.name)] == []


FRESH_PROCESSES = {
    "a rule": """
from anfer.optimizer import Rule
import numpy as np
repr(Rule(lambda x: np.exp(x).sum() + 1, lambda x: x))""",
    "a builder": """
from anfer.ir import Builder
import numpy as np
builder = Builder()
builder.graph("f", ["x"], lambda x: builder.apply(np.fft.fft, x))""",
    "a bare import": """
import sys, anfer
assert not {"numpy", "attrs"} & set(sys.modules)""",
    "an analysis": """
import sys, anfer
anfer.infer(abs, 1.0)
assert not {"anfer.optimizer", "anfer.autodiff"} & set(sys.modules)""",
}


@pytest.mark.parametrize("source", FRESH_PROCESSES.values(), ids=FRESH_PROCESSES)
def test_what_is_needed_is_loaded_and_no_more(source):
    subprocess.run([sys.executable, "-c", source], check=True, cwd=ROOT.parent)
