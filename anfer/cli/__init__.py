"""The `anfer` command. Each subcommand is a function in a module here, which imports what it needs when it runs."""

import atexit
import gc
import os
from typing import Any

import click

from anfer import limits
from anfer.checking.formats import as_text
from anfer.cli.check import check
from anfer.cli.explore import explore
from anfer.cli.functions import grad, infer, opt
from anfer.ir.errors import AnferError

# These say that the command could not be carried out, and not that the program has an error.
_MISUSE = frozenset({"usage", "settings", "notation", "read", "write"})


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AnferError as error:
            click.echo(as_text(error.diagnostics), err=True)
            ctx.exit(2 if any(each.code in _MISUSE for each in error.diagnostics) else 1)


@click.group(
    cls=_Commands, commands=[check, infer, opt, grad, explore], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="anfer", prog_name="anfer")
def commands() -> None:
    """Types, shapes, rewrites and gradients for plain Python and NumPy. Files are read, and never run."""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing is multiplied, and starting threads takes time
    # What outlives one piece of work is mostly syntax trees and graphs, which stay to the end and are slow to scan.
    gc.set_threshold(limits.UNCOLLECTED_OBJECTS, 2**30)
    atexit.register(gc.freeze)
    commands(prog_name="anfer")
