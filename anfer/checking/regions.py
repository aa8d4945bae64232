"""Where a span lies in its file. For a notebook that is inside a string of its JSON, which is what code hosts show."""

import bisect
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from attrs import Factory, define

from anfer.ir.source import Span

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"(\s*:)?')  # with a colon it is a key
# What stands for one character of a cell: a line end, a surrogate pair, another escape, or the character itself.
_CHARACTER = re.compile(r'\\r\\n|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|[^"]|(")')


class FileRegion(NamedTuple):
    """Lines and columns count from 1, and the end is just past the last character."""

    line: int
    column: int
    end_line: int
    end_column: int


@define
class FileRegions:
    """Reads each notebook once."""

    _notebooks: dict[str, "_Layout"] = Factory(dict)

    def of(self, span: Span) -> FileRegion:
        start = max(span.line, 1), span.column
        end = max(start, (span.end_line, span.end_column))
        if span.source.cell is None:
            return FileRegion(*start, *end)
        if span.source.path not in self._notebooks:
            self._notebooks[span.source.path] = _Layout.read(Path(span.source.path))
        first, last = (
            sum(len(text) + 1 for text in span.source.lines[: row - 1]) + column - 1 for row, column in (start, end)
        )
        return self._notebooks[span.source.path].region(span.source.cell, first, last)


@define
class _Layout:
    text: str
    cells: list[Any]  # as in the notebook, with each string's offset in the text in place of the string
    line_starts: list[int]

    @staticmethod
    def read(path: Path) -> "_Layout":
        from anfer.frontend.static.notebooks import notebook_text

        text = notebook_text(path)
        offsets = json.loads(_STRING.sub(lambda found: found[0] if found[1] else str(found.start()), text))
        return _Layout(text, offsets["cells"], [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text))])

    def region(self, cell: int, first: int, last: int) -> FileRegion:
        """`first` and `last` count the characters of the cell's text."""
        strings, characters = self.cells[cell - 1]["source"], []
        for offset in strings if isinstance(strings, list) else [strings]:
            for found in _CHARACTER.finditer(self.text, offset + 1):
                if found[1]:
                    break
                characters.append(found.span())
        characters.append(characters[-1] if characters else (0, 0))  # for a place just past the end
        start = characters[min(first, len(characters) - 1)][0]
        end = characters[min(last, len(characters)) - 1][1] if last > first else start
        return FileRegion(*self._place(start), *self._place(end))

    def _place(self, offset: int) -> tuple[int, int]:
        line = bisect.bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1
