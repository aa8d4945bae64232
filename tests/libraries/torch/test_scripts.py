"""Whole scripts. The line that raises is marked, and tests/with_torch holds the marks against PyTorch."""

import pytest

import anfer
from tests.checking.trees import marked_lines
from tests.judge import PROGRAMS


@pytest.mark.parametrize("path", sorted((PROGRAMS / "torch_scripts").glob("*.py")), ids=lambda path: path.stem)
def test_the_errors_are_at_the_marks(path):
    found = anfer.check(path)
    assert {each.line for each in found if each.severity == "error" or each.code == "internal"} == marked_lines(path)
