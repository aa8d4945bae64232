"""Code for a newer Python than this one. What this parser refuses may be right there, so it is not an error."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from anfer import disk
from anfer.frontend.static.notebooks import NotebookCell
from anfer.ir.errors import Diagnostic
from anfer.ir.source import Source

# Each finds the versions that a file asks for, such as `>=3.12,<4`.
_DECLARATIONS = {
    "pyproject.toml": re.compile(r"""^\s*(?:requires-python|python)\s*=\s*["'](.*?)["']""", re.MULTILINE),
    "setup.cfg": re.compile(r"^python_requires\s*[=:](.*)", re.MULTILINE),
    "setup.py": re.compile(r"""\bpython_requires\s*=\s*["'](.*?)["']"""),
    ".python-version": re.compile(r"^(?:[a-z]+[-@]?)?(\d.*)", re.MULTILINE),
}
_IN_A_SCRIPT = re.compile(r"""^# requires-python\s*=\s*["'](.*?)["']""", re.MULTILINE)  # PEP 723
_LOWER_BOUND = re.compile(r"(?:^|[,|])\s*(?:>=?|~=?|={1,3}|\^)?\s*(\d+)\.(\d+)")


def excused(problem: Diagnostic) -> Diagnostic:
    """The parser's error as a note, if its file is meant for a newer Python."""
    for place, versions in _requirements(problem.span.source):
        least = min(((int(major), int(minor)) for major, minor in _LOWER_BOUND.findall(versions)), default=(0, 0))
        if least > sys.version_info[:2]:
            advice = f"{place} asks for Python {least[0]}.{least[1]}: run anfer with that to check this code"
            return evolve(problem, message=f"{problem.message}; {advice}", severity="note")
    return problem


def _requirements(source: Source) -> Iterator[tuple[str, str]]:
    """Those of the file itself, and of the nearest folder that has any."""
    if isinstance(source, NotebookCell):
        yield "the notebook", source.python_version
    yield from (("the script", versions) for versions in _IN_A_SCRIPT.findall(source.text))
    for folder in Path(os.path.abspath(source.path)).parents:
        found = []
        for name, declaration in _DECLARATIONS.items():
            disk.note_read(folder / name)
            with contextlib.suppress(OSError):
                text = (folder / name).read_text("utf-8-sig", "replace")
                found += [(name, versions) for versions in declaration.findall(text)[:1]]
        if found:
            yield from found
            return
