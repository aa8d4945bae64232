"""Source texts and places in them."""

from functools import cached_property
from typing import NamedTuple

from attrs import define, field


@define(eq=False)
class Source:
    """A named text, with `\\n` between its lines."""

    path: str
    text: str = field(repr=False)
    cell: int | None = None  # its number, if it is a cell of a notebook
    is_description: bool = False  # it describes a library, so no message may point into it

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    def span(self, line: int, column: int, end_line: int, end_column: int) -> "Span":
        """The span between two places whose lines and columns count characters from 1."""
        start = len(self.line(line)[: column - 1].encode())
        return Span(self, line, start, end_line, len(self.line(end_line)[: end_column - 1].encode()))


class Span(NamedTuple):
    """Lines count from 1. Offsets count UTF-8 bytes from 0, as parsers give them; columns are derived on demand."""

    source: Source
    line: int
    offset: int
    end_line: int
    end_offset: int

    @property
    def column(self) -> int:
        return self._column(self.line, self.offset)

    @property
    def end_column(self) -> int:
        return self._column(self.end_line, self.end_offset)

    def _column(self, line: int, offset: int) -> int:
        return len(self.source.line(line).encode()[:offset].decode(errors="ignore")) + 1

    def __str__(self) -> str:
        cell = "" if self.source.cell is None else f"cell {self.source.cell}:"
        return f"{self.source.path}:{cell}{self.line}:{self.column}"


class InlinedSpan(Span):
    """A span in a function that was inlined. It equals the plain span."""

    within: Span  # itself, as it was before
    call: Span


def inlined(span: Span, call: Span) -> Span:
    if call is NOWHERE:  # anfer made that call, so no traceback shows it
        return span
    made = tuple.__new__(InlinedSpan, span)
    made.within, made.call = span, call
    return made


NOWHERE = Span(Source("<unknown>", ""), 0, 0, 0, 0)
