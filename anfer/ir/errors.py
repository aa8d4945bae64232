"""What anfer reports, and the exception that carries it."""

import unicodedata
from collections.abc import Iterable
from typing import Literal

from attrs import field, frozen

from anfer.ir.source import NOWHERE, Span

_CALLS_SHOWN = 6


@frozen
class Call:
    """One link of a call chain: `callee` was called at `span`."""

    callee: str
    span: Span


@frozen
class Diagnostic:
    code: str
    message: str
    span: Span = NOWHERE
    severity: Literal["error", "warning", "note"] = "error"
    notes: tuple[str, ...] = ()
    chain: tuple[Call, ...] = ()  # innermost call first
    origins: tuple[str, ...] = field(default=(), eq=False, repr=False)  # equal for errors that one value may cause

    @property
    def file(self) -> str:
        return self.span.source.path

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    def __str__(self) -> str:
        place = "" if self.span is NOWHERE else f"{self.span}: "
        head = f"{place}{self.severity}: {self.message} [{self.code}]"
        return "\n".join([head, *self._excerpt(), *(f"  {note}" for note in self.notes), *self._calls()])

    def _excerpt(self) -> list[str]:
        span = self.span
        text = span.source.line(span.line)
        if not text.strip():
            return []
        end = span.end_column - 1 if span.end_line == span.line else len(text)
        start, stop = (_width(text[:index].lstrip()) for index in (span.column - 1, end))
        return [f"    {text.strip().expandtabs(4)}", f"    {' ' * start}{'^' * max(1, stop - start)}"]

    def _calls(self) -> list[str]:
        lines = [f"  in {call.callee}, called at {call.span}" for call in self.chain]
        if len(lines) > _CALLS_SHOWN:
            lines[_CALLS_SHOWN - 2 : -1] = [f"  ... {len(lines) - _CALLS_SHOWN + 1} more calls"]
        return lines


def _width(text: str) -> int:
    """Terminal cells that the text takes."""
    visible = (c for c in text.expandtabs(4) if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


class AnferError(Exception):
    """Base of all our errors. `diagnostics` holds every error found."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def refusal(code: str, message: str, span: Span = NOWHERE) -> AnferError:
    """An error with a single diagnostic."""
    return AnferError([Diagnostic(code, message, span)])
