"""Whole scripts that read data. `prepare.py` makes the files, and the line that raises is marked."""

import runpy
import shutil
from pathlib import Path

import pytest

import anfer

FOLDERS = sorted(each.parent for each in (Path(__file__).parents[1] / "programs" / "data").glob("*/script.py"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_marked_line_is_the_first_error(folder, tmp_path, monkeypatch):
    pytest.importorskip("pandas")
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "project"))
    if Path("prepare.py").exists():
        runpy.run_path("prepare.py")
    lines = enumerate(Path("script.py").read_text().split("\n"), 1)
    marked = [number for number, line in lines if line.endswith("# raises")]
    assert [each.line for each in anfer.check("script.py")][:1] == marked
