"""`anfer infer`, `anfer opt` and `anfer grad`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from anfer.checking.formats import printable
from anfer.cli.facts import DOMAINS, named_domains, with_its_facts
from anfer.cli.targets import Command, deliver, read_target, takes_output, takes_target
from anfer.ir.errors import refusal

if TYPE_CHECKING:
    from collections.abc import Callable

    from anfer.ops.library_arrays import Layer
    from anfer.runtime.program import Program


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
@click.option("--domain", multiple=True, type=click.Choice(DOMAINS), help="Also run this, as an @ after a type does.")
def infer(function: str, types: Sequence[str], plugins: Sequence[str], verbose: bool, domain: Sequence[str]) -> None:
    """Print the type of a function's result.

    \b
    anfer infer model.py:forward 'f32[B, 784]' 'f32[784, 10]' train=False
    anfer infer motion.py:speed 'f64[N] @ m' 'float @ 0.1..5 @ s'
    """
    from anfer.runtime.entry_points import analyse
    from anfer.runtime.results import Analysis

    target = read_target(function, types, plugins, only_types=True)
    request = target.entry_point, target.args, target.kwargs
    run = analyse(*request, domains=named_domains(domain))
    analysis = Analysis(*request, run)
    for warning in analysis.diagnostics:
        click.echo(printable(str(warning)), err=True)
    lines = [with_its_facts(analysis.result, run.engine.domain_policy.domains)]
    if verbose:
        lines += ["", *_table(analysis.layers)] if analysis.layers else []
        for context in analysis.contexts:
            variables = (f"  {n}: {value}" for n, value in context.variables.items() if n not in context.parameters)
            lines += ["", f"{context.span}: {context!r}", *variables]
        lines += ["", *(f"{span}: {reason}" for span, reason in analysis.losses.items())] if analysis.losses else []
    click.echo(printable("\n".join(lines)))


def _table(layers: Mapping[str, Layer]) -> list[str]:
    rows = [("layer", "class", "result", "parameters"), *((path, *layer.texts) for path, layer in layers.items())]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join([*map(str.ljust, row[:-1], widths), row[-1].rjust(widths[-1])]) for row in rows]


@click.command()
@takes_target
@_takes_form
@takes_optimizer_options
@click.option("--stats", is_flag=True, help="Print what each rule and pass did, on standard error.")
@takes_output
def opt(
    function: str,
    types: Sequence[str],
    plugins: Sequence[str],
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
    from anfer.runtime.compiling import build

    options = optimizer_options(rules, passes)
    target = read_target(function, types, with_primitives_of(options, plugins))
    program = build(target.program or target.entry_point, () if target.program else target.args, target.kwargs, options)
    deliver(FORMS[emit](program), output, [*target.inputs(), *rules, *map(Path, plugins)])
    if stats:
        click.echo(str(program.report), err=True)


def with_primitives_of(options: dict[str, Any], plugins: Sequence[str]) -> list[Any]:
    """The source's primitives must be the very ones that the rules' patterns mention."""
    from anfer.ops.own import OwnPrimitive
    from anfer.optimizer.rewriting.patterns import Application, within
    from anfer.optimizer.rewriting.rules import as_rules

    patterns = within(*[pattern for rule in as_rules(options["rules"]) for pattern in rule.patterns])
    heads = [pattern._head for pattern in patterns if type(pattern) is Application]
    return [*plugins, {head.path: head for head in heads if isinstance(head, OwnPrimitive)}]


def _rules_in(path: Path) -> list[Any]:
    from anfer.optimizer import Pass, Rule
    from anfer.plugins import run_users_file

    names = run_users_file(path)

    def is_own_pass(value: Any) -> bool:
        return isinstance(value, type) and issubclass(value, Pass) and value.__module__ == names["__name__"]

    found = names.get("RULES", [value for value in names.values() if isinstance(value, Rule) or is_own_pass(value)])
    if not (isinstance(found, list | tuple) and found):
        raise refusal("usage", f"{path} has no rules: define each as a variable, or list them in RULES")
    return list(found)


def _positions(context: click.Context, parameter: click.Parameter, text: str) -> int | tuple[int, ...]:
    numbers = tuple(click.INT(word, parameter, context) for word in text.replace(",", " ").split() or [text])
    return numbers if "," in text or len(numbers) > 1 else numbers[0]


@click.command()
@takes_target
@click.option("--argnums", default="0", callback=_positions, help="The arguments to differentiate by, such as 0,2.")
@_takes_form
@takes_output
def grad(
    function: str,
    types: Sequence[str],
    plugins: Sequence[str],
    argnums: int | tuple[int, ...],
    emit: str,
    output: Path | None,
) -> None:
    """Print the gradient of a function with a scalar result, as standalone Python.

    \b
    anfer grad model.py:loss 'f64[D]' 'f64[B, D]' 'f64[B]'
    """
    from anfer.runtime.gradients import gradient_program

    target = read_target(function, types, plugins)
    if target.kwargs:
        raise refusal("usage", "give the types for a gradient by position")
    deliver(
        FORMS[emit](gradient_program(target.entry_point, target.args, argnums)),
        output,
        [*target.inputs(), *map(Path, plugins)],
    )
