"""Graphviz, Jupyter, and the demo."""

import builtins
import re
import runpy
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import anfer
from anfer.cli import commands
from anfer.explorer.dot import as_dot
from tests.explorer import subjects
from tests.explorer.pages import data_of, spots

CELL = """\
import anfer, numpy as np
%config InteractiveShell.cache_size = 0
def outer(x):
    return inner(x)[x > 0], "<b>&amp;"
"""


@pytest.fixture
def notebook(tmp_path):
    """A real IPython, in which two cells have run. It gives what a third displays."""
    names = set(vars(builtins))
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}), ipython_dir=str(tmp_path))
    for cell in ("def inner(v):\n    doubled = v * 2\n    return doubled", CELL):
        shell.run_cell(cell, store_history=True).raise_error()
    yield shell
    shell.restore_sys_module_state()
    for added in vars(builtins).keys() - names:
        delattr(builtins, added)


def displayed(shell, cell):
    shell.display_formatter.formatters["text/html"].enabled = True
    outcome = shell.run_cell(cell, store_history=True)
    outcome.raise_error()
    return outcome.result, shell.display_formatter.format(outcome.result)[0]["text/html"]


@pytest.mark.parametrize(
    ("function", "texts"),
    [
        ("infer", ["outer -> (f32[_], '<b>&amp;')", "inner(v: f32[N]) -> f32[N]", "doubled"]),
        ("optimize", ["Program outer(x: f32[N])", "def outer(x)", "'<b>&amp;'", "multiply"]),
    ],
)
def test_display_in_a_notebook(notebook, function, texts):
    _, html = displayed(notebook, f"anfer.{function}(outer, anfer.spec('f32[N]'))")
    shown = "".join(ElementTree.fromstring(html).itertext())
    assert [text for text in texts if text not in shown] == []


def test_exploring_functions_from_several_cells(notebook):
    page, html = displayed(notebook, "anfer.explore(outer, anfer.spec('f32[N]'))")
    assert html.startswith("<iframe")
    assert (2, "v * 2", "f32[N]", []) in spots(data_of(page), "inner")
    assert (4, "inner(x)", "f32[N]", []) in spots(data_of(page), "outer")


@pytest.mark.parametrize("function", [anfer.infer, anfer.explore])
def test_a_function_without_source_is_refused(function):
    with pytest.raises(anfer.AnferError, match="<lambda> has no source"):
        function(eval("lambda x: x"), 1)


def test_dot_has_a_box_for_each_application_and_a_frame_for_each_function():
    program = anfer.specialize(subjects.everything, *map(anfer.spec, ("f32[B, 3]", "f64[3]", "int")))
    source = as_dot(program.graph).source
    assert len(re.findall(r'label="[\w.]+\(', source)) == program.counts().total()
    assert source.count("label=scale") == 2
    assert set(re.findall(r"\bn\d+\b", source)) == set(re.findall(r"^\s*(n\d+) \[label", source, re.MULTILINE))


def test_dot_keeps_the_users_text():
    source = as_dot(anfer.specialize(lambda x: (x, '<b>&lt;"\\N'), 1).graph).source
    assert r"""'<b>&amp;lt;\"\\\\N'""" in source


def test_dot_from_the_command_line():
    result = CliRunner().invoke(commands, ["opt", f"{subjects.__file__}:relu", "f32[B]", "--emit", "dot"])
    assert result.output.startswith("digraph")
    assert r'label="maximum(x, 0)\nf32[B]"' in result.output


def test_the_demo(capsys, tmp_path):
    demo = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "transformer.py"))
    demo["main"](tmp_path / "page.html")
    printed = capsys.readouterr().out
    for text in (
        "scores: f32[B, 4, T, T]",
        "transformer -> f32[B, T, 100]",
        "T - 1 is not T",
        "def transformer(",
        "(8, 64)",
    ):
        assert text in printed
    assert "a mask selects" in (tmp_path / "page.html").read_text(encoding="utf-8")
