"""One self-contained page about one call of a function."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

from attrs import field, frozen

from anfer.explorer.findings import findings
from anfer.explorer.passes import passes_of
from anfer.ir.errors import AnferError, Diagnostic
from anfer.jobs import working
from anfer.runtime.causes import CauseRecorder
from anfer.runtime.entry_points import analyse, entry_point_for_types
from anfer.runtime.results import layers_of

_SCRIPTS = ("elements", "listing", "model", "source", "inspector", "calls", "passes", "layers", "main")


@frozen
class Page:
    """`html` needs no other file and no network. In Jupyter the page displays itself."""

    html: str = field(repr=False)
    diagnostics: list[Diagnostic]

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        frame = (
            'title="anfer explorer" sandbox="allow-scripts" style="width: 100%; height: 640px; border: 1px solid gray"'
        )
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def explore(
    fn: Any,
    /,
    *args: Any,
    rules: Iterable[Any] = (),
    passes: Sequence[str] | None = None,
    domains: Sequence[Any] = (),
    **kwargs: Any,
) -> Page:
    """A page that shows the analysis of a call, and what the optimizer makes of it. Errors are shown, not raised."""
    return page_for(fn, args, kwargs, {"rules": list(rules), "passes": passes}, domains)


def page_for(
    fn: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    options: Mapping[str, Any],
    domains: Sequence[Any] = (),
    as_written: Callable[[], Any] | None = None,
) -> Page:
    """`options` are the optimizer's. If descriptions stand for libraries' code in `fn`, it gets `as_written()`."""
    entry_point, recorder = entry_point_for_types(fn), CauseRecorder()
    with working():
        try:
            run = analyse(entry_point, args, kwargs, tolerates=lambda run: True, recorder=recorder, domains=domains)
            diagnostics, data = run.diagnostics, findings(recorder, run.diagnostics)
            layers = layers_of(entry_point, args, kwargs)
        except AnferError as error:
            if not all(diagnostic.span.source.text for diagnostic in error.diagnostics):
                raise  # there is no source to show it in
            diagnostics, data, layers = error.diagnostics, findings(None, error.diagnostics), {}
        data["layers"] = [(path, *layer.texts) for path, layer in layers.items()]
        failed = any(diagnostic.severity == "error" for diagnostic in diagnostics)
        data["passes"] = (
            {"refusal": _HAS_ERRORS} if failed else passes_of(as_written or (lambda: fn), args, kwargs, options)
        )
    return Page(_written(entry_point.name, data), diagnostics)


_HAS_ERRORS = "A program with errors is not optimized."


def _written(name: str, data: Mapping[str, Any]) -> str:
    def asset(file: str) -> str:
        return resources.files("anfer.explorer").joinpath("assets", file).read_text(encoding="utf-8")

    style, script = asset("page.css"), "\n".join(asset(f"{part}.js") for part in _SCRIPTS)
    return Template(asset("page.html")).substitute(
        title=html.escape(name).encode("ascii", "xmlcharrefreplace").decode(),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # Without a `<`, no text of the user's can end the element that holds it.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
