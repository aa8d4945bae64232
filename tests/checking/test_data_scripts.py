"""Whole scripts that read data. `prepare.py` makes the files, and the line that raises is marked."""

import runpy
import shutil
from pathlib import Path

import pytest

import anfer
from tests.checking.trees import marked_lines

FOLDERS = sorted(each.parent for each in (Path(__file__).parents[1] / "programs" / "data").glob("*/script.py"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_marked_line_is_the_first_error(folder, tmp_path, monkeypatch):
    pytest.importorskip("pandas")
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "project"))
    if Path("prepare.py").exists():
        runpy.run_path("prepare.py")
    assert {each.line for each in anfer.check("script.py")[:1]} == marked_lines(Path("script.py"))
