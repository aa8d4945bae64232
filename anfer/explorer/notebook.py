"""How Jupyter shows an `Analysis` and a `Program`. There is no script, so the display survives in a saved notebook."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, tostring

from anfer import limits
from anfer.explorer.listings import Lister
from anfer.explorer.text import clipped, type_text
from anfer.ir.errors import AnferError
from anfer.jobs import working
from anfer.runtime.program import Program
from anfer.runtime.recording import Context
from anfer.runtime.results import Analysis


def html_of(shown: Analysis | Program) -> str:
    return _analysis_html(shown) if isinstance(shown, Analysis) else _program_html(shown)


def _analysis_html(analysis: Analysis) -> str:
    contexts = analysis.contexts
    shown = contexts[: limits.SHOWN_CONTEXTS]
    parts = [_element("pre", f"{analysis.name} -> {type_text(analysis.result)}", style="font-weight: bold")]
    parts += [_element("pre", str(diagnostic)) for diagnostic in analysis.diagnostics]
    parts += [_context(context, is_open=context is contexts[0]) for context in shown]
    if len(shown) < len(contexts):
        parts.append(_element("p", f"anfer.explore shows the other {len(contexts) - len(shown):,} contexts."))
    if analysis.losses:
        rows = [(str(span), reason) for span, reason in analysis.losses.items()]
        parts.append(_details("Where precision was lost", _table(rows)))
    return _html(parts)


def _program_html(program: Program) -> str:
    try:
        source = program.source
    except AnferError as error:
        source = f"This program cannot be written as a standalone module:\n{error}"
    with working():
        ir = [line.text for line in Lister().lines(program.graph)]
    counts = program.counts()
    parts = [
        _element("pre", clipped(repr(program)[1:-1]), style="font-weight: bold"),
        _details("Python", _listing(source.splitlines()), is_open=True),
        _details("Typed IR", _listing(ir)),
        _details(f"{counts.total():,} applications", _table((name, f"{n:,}") for name, n in counts.most_common())),
    ]
    if program.report is not None:
        parts.append(_details("What the optimizer did", _listing(str(program.report).splitlines())))
    return _html(parts)


def _context(context: Context, is_open: bool) -> Element:
    parameters = ", ".join(f"{name}: {clipped(type_text(value), 60)}" for name, value in context.parameters.items())
    title = f"{context.function}({parameters}) -> {clipped(type_text(context.result), 60)}"
    return _details(title, _table((name, type_text(value)) for name, value in context.variables.items()), is_open)


def _listing(lines: Sequence[str]) -> Element:
    rest = [f"... and {len(lines) - limits.SHOWN_LINES:,} more lines"] if len(lines) > limits.SHOWN_LINES else []
    return _element("pre", "\n".join([*map(clipped, lines[: limits.SHOWN_LINES]), *rest]), style="margin: 0.5em 1em")


def _table(rows: Iterable[Sequence[str]]) -> Element:
    def cell(text: str) -> Element:
        return _element("td", "", _element("code", text), style="text-align: left")

    return _element("table", "", *[_element("tr", "", *map(cell, row)) for row in rows], style="margin: 0.5em 1em")


def _details(title: str, body: Element, is_open: bool = False) -> Element:
    summary = _element("summary", "", _element("code", title), style="cursor: pointer")
    return _element("details", "", summary, body, **({"open": ""} if is_open else {}))


def _element(tag: str, text: str, *children: Element, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.text = text
    element.extend(children)
    return element


def _html(parts: Sequence[Element]) -> str:
    return tostring(_element("div", "", *parts), method="html").decode()
