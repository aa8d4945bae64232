"""`anfer explore`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from anfer.checking.formats import as_text
from anfer.cli.functions import optimizer_options, takes_optimizer_options, with_primitives_of
from anfer.cli.targets import deliver, read_target, takes_output, takes_target

if TYPE_CHECKING:
    from anfer.runtime.entry_points import EntryPoint


@click.command()
@takes_target
@takes_optimizer_options
@takes_output
def explore(
    function: str,
    types: Sequence[str],
    plugins: Sequence[str],
    rules: Sequence[Path],
    passes: str | None,
    output: Path | None,
) -> None:
    """Write a web page that shows the types, errors, calls and optimization of a function.

    The page works offline. A program with errors gets one too, and the exit status is then still 0.

    \b
    anfer explore model.py:forward 'f32[B, 784]' 'f32[784, 10]' -o page.html
    """
    from anfer.explorer.page import page_for

    if output is None and sys.stdout.isatty():
        raise click.UsageError("Name a file for the page, as in -o page.html.")
    options = optimizer_options(rules, passes)
    described = with_primitives_of(options, plugins)
    target = read_target(function, types, described, only_types=True)

    def as_written() -> EntryPoint:
        return read_target(function, types, described).entry_point

    page = page_for(target.entry_point, target.args, target.kwargs, options, as_written=as_written)
    deliver(page.html, output, [*target.inputs(), *rules, *map(Path, plugins)])
    if page.diagnostics:
        click.echo(as_text(page.diagnostics), err=True)
