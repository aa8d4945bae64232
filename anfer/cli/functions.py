"""`anfer infer`, `anfer opt` and `anfer grad`."""

from __future__ import annotations

import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import anfer
from anfer.checking.formats import printable
from anfer.cli.targets import Command, deliver, read_target, takes_output, takes_target
from anfer.ir.errors import AnferError, refusal

if TYPE_CHECKING:
    from collections.abc import Callable

    from anfer.program import Program


def _as_dot(program: Program) -> str:
    from anfer.explorer.dot import as_dot

    return str(as_dot(program.graph))


FORMS: dict[str, Callable[[Program], str]] = {"python": lambda program: program.source, "ir": str, "dot": _as_dot}


def _takes_form(command: Command) -> Command:
    choice = click.Choice(list(FORMS))
    return click.option("--emit", type=choice, default="python", show_default=True, help="What to print.")(command)


def takes_optimizer_options(command: Command) -> Command:
    about = "The passes to run, separated by commas; 'none' for only your rules."
    command = click.option("--passes", metavar="NAMES", help=about)(command)
    about = "A Python file of rewrite rules, which is run. It may list them in RULES."
    kind = click.Path(exists=True, dir_okay=False, path_type=Path)
    return click.option("--rules", multiple=True, type=kind, help=about)(command)


def optimizer_options(rules: Sequence[Path], passes: str | None) -> dict[str, Any]:
    return {
        "rules": [rule for path in rules for rule in _rules_in(path)],
        "passes": None if passes is None else [name for name in passes.replace(",", " ").split() if name != "none"],
    }


@click.command()
@takes_target
@click.option("-v", "--verbose", is_flag=True, help="Also show every variable of every call, and what was not known.")
def infer(function: str, types: Sequence[str], verbose: bool) -> None:
    """Print the type of a function's result.

    \b
    anfer infer model.py:forward 'f32[B, 784]' 'f32[784, 10]' train=False
    """
    from anfer.results import Analysis
    from anfer.subjects import analyse

    target = read_target(function, types)
    request = target.subject, target.args, target.kwargs
    analysis = Analysis(*request, analyse(*request))
    lines = [str(analysis.result)]
    if verbose:
        for context in analysis.contexts:
            variables = (f"  {n}: {value}" for n, value in context.variables.items() if n not in context.parameters)
            lines += ["", f"{context.span}: {context!r}", *variables]
        lines += ["", *(f"{span}: {reason}" for span, reason in analysis.losses.items())] if analysis.losses else []
    click.echo(printable("\n".join(lines)))


@click.command()
@takes_target
@_takes_form
@takes_optimizer_options
@click.option("--stats", is_flag=True, help="Print what each rule and pass did, on standard error.")
@takes_output
def opt(
    function: str,
    types: Sequence[str],
    emit: str,
    rules: Sequence[Path],
    passes: str | None,
    stats: bool,
    output: Path | None,
) -> None:
    """Print a function optimized for these types, or optimize a file of text IR.

    \b
    anfer opt model.py:forward 'f32[B, 784]' --emit ir -o forward.ir
    anfer opt forward.ir --rules fusions.py --stats
    """
    from anfer.compiling import build

    options = optimizer_options(rules, passes)
    if Path(function).is_file() and Path(function).suffix not in (".py", ".ipynb"):
        program, inputs = build(_read_program(Path(function), types), (), {}, options), [Path(function)]
    else:
        target = read_target(function, types)
        program, inputs = build(target.subject, target.args, target.kwargs, options), list(target.inputs())
    deliver(FORMS[emit](program), output, [*inputs, *rules])
    if stats:
        click.echo(str(program.report), err=True)


def _read_program(path: Path, types: Sequence[str]) -> Program:
    from anfer.frontend.files import read_text

    if types:
        raise refusal("usage", "text IR already has its types, so give none")
    return anfer.parse_ir(read_text(path), str(path))


def _rules_in(path: Path) -> list[Any]:
    from anfer.optimizer import Rule

    names = run_users_file(path)
    found = names.get("RULES", [value for value in names.values() if isinstance(value, Rule)])
    if not (isinstance(found, list | tuple) and found):
        raise refusal("usage", f"{path} has no rules: define each as a variable, or list them in RULES")
    return list(found)


def run_users_file(path: Path) -> dict[str, Any]:
    """The globals of a file that extends anfer. Its failure is reported at its own line."""
    import importlib.machinery
    import importlib.util
    import sys

    loader = importlib.machinery.SourceFileLoader(path.stem, str(path))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(path.stem, loader, origin=str(path)))
    module.__file__ = str(path)
    sys.modules.setdefault(path.stem, module)
    sys.path.append(str(path.parent))
    try:
        loader.exec_module(module)
    except AnferError:
        raise
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path}:{lines[-1]}" if lines else path
        raise refusal("usage", f"{place} raised {type(error).__name__}: {error}") from None
    return vars(module)


def _positions(context: click.Context, parameter: click.Parameter, text: str) -> int | tuple[int, ...]:
    numbers = tuple(click.INT(word, parameter, context) for word in text.replace(",", " ").split() or [text])
    return numbers if "," in text or len(numbers) > 1 else numbers[0]


@click.command()
@takes_target
@click.option("--argnums", default="0", callback=_positions, help="The arguments to differentiate by, such as 0,2.")
@_takes_form
@takes_output
def grad(function: str, types: Sequence[str], argnums: int | tuple[int, ...], emit: str, output: Path | None) -> None:
    """Print the gradient of a function with a scalar result, as standalone Python.

    \b
    anfer grad model.py:loss 'f64[D]' 'f64[B, D]' 'f64[B]'
    """
    from anfer.gradients import gradient_program

    target = read_target(function, types)
    if target.kwargs:
        raise refusal("usage", "give the types for a gradient by position")
    deliver(FORMS[emit](gradient_program(target.subject, target.args, argnums)), output, target.inputs())
