"""Reading and parsing the files that are analysed without being imported."""

import ast
import tokenize
from pathlib import Path

from attrs import frozen

from anfer import limits
from anfer.frontend.notebooks import cells_of
from anfer.ir.errors import AnferError, Diagnostic, refusal
from anfer.ir.source import Source, Span


@frozen(eq=False)
class Part:
    """A whole Python file, or one cell of a notebook."""

    source: Source
    tree: ast.Module


@frozen(eq=False)
class File:
    path: Path
    parts: tuple[Part, ...]
    problems: tuple[Diagnostic, ...] = ()  # parts that are left out, since they cannot be read
    hides_code: bool = False  # a notebook's magic may bind any name

    @property
    def lines(self) -> int:
        return sum(part.source.text.count("\n") + 1 for part in self.parts)

    def mentions(self, text: str) -> bool:
        return any(text in part.source.text for part in self.parts)


def start_of(path: Path) -> Span:
    return Span(Source(str(path), ""), 1, 0, 1, 0)


def read_file(path: Path) -> File:
    try:
        text = read_text(path)
        cells = cells_of(str(path), text) if path.suffix == ".ipynb" else [(Source(str(path), text), text, False)]
    except AnferError as error:
        return File(path, (), tuple(error.diagnostics))
    parts, problems = [], []
    for source, code, _ in cells:
        try:
            parts.append(Part(source, _parse(source, code)))
        except AnferError as error:
            problems += error.diagnostics
    return File(path, tuple(parts), tuple(problems), bool(problems) or any(hides for _, _, hides in cells))


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > limits.SOURCE_BYTES:
            raise refusal("read", f"the file is larger than {limits.SOURCE_BYTES // 2**20} MiB", start_of(path))
        with tokenize.open(path) as stream:
            return stream.read()
    except OSError as error:
        raise refusal("read", f"cannot read the file: {error.strerror}", start_of(path)) from None
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise refusal("read", f"cannot decode the file: {error}", start_of(path)) from None


def _parse(source: Source, code: str) -> ast.Module:
    try:
        return ast.parse(code)
    except SyntaxError as error:
        line, column = error.lineno or 1, max(error.offset or 1, 1)
        span = source.span(line, column, error.end_lineno or line, max(error.end_offset or 1, 1))
        raise refusal("syntax", error.msg, span) from None
    except ValueError as error:
        raise refusal("syntax", str(error), source.span(1, 1, 1, 1)) from None
    except (RecursionError, MemoryError):
        raise refusal("syntax", "the code is nested too deeply for Python's parser", source.span(1, 1, 1, 1)) from None
