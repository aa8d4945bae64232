"""Diagnostics as text for people, and in the forms that other programs read."""

import json
import urllib.parse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from anfer.checking.codes import CODES, HELP
from anfer.checking.regions import FileRegions
from anfer.ir.errors import Diagnostic
from anfer.ir.source import Span

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_COLOURS = {"error": "red", "warning": "yellow", "note": "blue"}
_CONTROLS = {code: "\N{REPLACEMENT CHARACTER}" for code in (*range(32), *range(127, 160)) if code != ord("\n")}


def as_text(diagnostics: Sequence[Diagnostic]) -> str:
    """With colours, which `click.echo` leaves out unless it writes to a terminal."""
    return "\n\n".join(map(_coloured, diagnostics))


def printable(text: str) -> str:
    """A file's text must not steer the terminal."""
    return text.translate(_CONTROLS).encode(errors="replace").decode()


def _coloured(diagnostic: Diagnostic) -> str:
    colour, label = _COLOURS[diagnostic.severity], f"{diagnostic.severity}:"
    head, *rest = printable(str(diagnostic)).split("\n")
    before, _, after = head.partition(label)
    rest = [click.style(line, fg=colour) if set(line) == {" ", "^"} else line for line in rest]
    return "\n".join([click.style(before, bold=True) + click.style(label, fg=colour, bold=True) + after, *rest])


def _place(span: Span) -> dict[str, Any]:
    return {"file": span.source.path, "cell": span.source.cell, "line": span.line, "column": span.column}


def as_json(diagnostics: Sequence[Diagnostic]) -> str:
    entries = [
        {
            **_place(each.span),
            "end_line": each.span.end_line,
            "end_column": each.span.end_column,
            "severity": each.severity,
            "code": each.code,
            "message": each.message,
            "notes": each.notes,
            "calls": [{"callee": call.callee, **_place(call.span)} for call in each.chain],
        }
        for each in diagnostics
    ]
    return json.dumps(entries, indent=2)


def _details(diagnostic: Diagnostic) -> str:
    """A notebook's reader knows its cells, and not the lines of its file."""
    place = (
        "" if diagnostic.span.source.cell is None else f"cell {diagnostic.span.source.cell}, line {diagnostic.line}: "
    )
    calls = (f"in {call.callee}, called at {call.span}" for call in diagnostic.chain)
    return "\n".join([place + diagnostic.message, *diagnostic.notes, *calls])


def as_github(diagnostics: Sequence[Diagnostic]) -> str:
    def escaped(text: object, special: str) -> str:
        return printable(str(text).translate({ord(c): f"%{ord(c):02X}" for c in "%\r\n" + special}))

    def command(each: Diagnostic) -> str:
        region = regions.of(each.span)
        fields = {"title": f"anfer [{each.code}]", "file": each.file, "line": region.line, "endLine": region.end_line}
        if region.line == region.end_line:  # GitHub takes columns only within one line
            fields |= {"col": region.column, "endColumn": region.end_column}
        listed = ",".join(f"{key}={escaped(value, ':,')}" for key, value in fields.items())
        return f"::{'notice' if each.severity == 'note' else each.severity} {listed}::{escaped(_details(each), '')}"

    regions = FileRegions()
    return "\n".join(map(command, diagnostics))


def _location(span: Span, regions: FileRegions) -> dict[str, Any]:
    path = Path(span.source.path)
    uri = path.as_uri() if path.is_absolute() else urllib.parse.quote(path.as_posix(), errors="surrogateescape")
    region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), regions.of(span)))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _message(text: str) -> dict[str, str]:
    """In SARIF a single brace begins a placeholder."""
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _rule(code: str) -> dict[str, Any]:
    return {
        "id": code,
        "shortDescription": _message(CODES[code]),
        "fullDescription": _message(f"{CODES[code]}. {HELP[code]}"),
        "help": _message(f"{HELP[code]} The comment `# anfer: ignore[{code}]` silences it for one statement."),
    }


def as_sarif(diagnostics: Sequence[Diagnostic]) -> str:
    regions = FileRegions()
    results = [
        {
            "ruleId": each.code,
            "level": each.severity,
            "message": _message(_details(each)),
            "locations": [_location(each.span, regions)],
            "relatedLocations": [
                {"id": i, **_location(call.span, regions), "message": _message(f"{call.callee} is called here")}
                for i, call in enumerate(each.chain)
            ],
        }
        for each in diagnostics
    ]
    driver = {"name": "anfer", "rules": list(map(_rule, CODES))}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


FORMATS: dict[str, Callable[[Sequence[Diagnostic]], str]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "sarif": as_sarif,
}
