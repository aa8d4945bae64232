"""The arguments that the commands about one function share, and where their output goes."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from attrs import frozen

import anfer
from anfer.cli.facts import read_type
from anfer.ir.errors import refusal

if TYPE_CHECKING:
    from anfer.analysis.lattice.values import Value
    from anfer.runtime.entry_points import EntryPoint
    from anfer.runtime.program import Program

Command = TypeVar("Command", bound=Callable[..., Any])
_KEYWORD = re.compile(r"\s*(\w+)\s*=(.*)", re.DOTALL)


@frozen
class Target:
    """A call of a function that is read from its file."""

    entry_point: EntryPoint
    args: Sequence[Value]
    kwargs: dict[str, Value]
    inputs: Callable[[], Iterable[Path]]  # the files read so far, its imports too
    program: Program | None = None  # if it is text IR, with the types that it has


def takes_plugins(command: Command) -> Command:
    about = "A module or a Python file that describes libraries or declares primitives. It is run."
    return click.option("--plugin", "plugins", multiple=True, metavar="MODULE|FILE", help=about)(command)


def takes_target(command: Command) -> Command:
    command = takes_plugins(command)
    command = click.argument("types", nargs=-1, metavar="[NAME=]TYPE...")(command)
    return click.argument("function", metavar="FILE:FUNCTION")(command)


def takes_output(command: Command) -> Command:
    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option("-o", "--output", type=kind, help="Write to this file, and not to standard output.")(command)


def read_target(function: str, types: Sequence[str], plugins: Sequence[Any] = (), only_types: bool = False) -> Target:
    """Without types, the function's annotations give them. A file that is not Python is text IR."""
    from anfer.checking.entries import FunctionInFile

    keywords = [_KEYWORD.fullmatch(text) for text in types]
    args = [read_type(text) for text, keyword in zip(types, keywords) if not keyword]
    kwargs = {keyword[1]: read_type(keyword[2]) for keyword in keywords if keyword}
    if os.path.isfile(function) and Path(function).suffix.lower() not in (".py", ".ipynb"):
        return _text_ir(Path(function), args, kwargs, plugins)
    path, name = _split(function)
    if not (path and name):
        raise refusal("usage", f"name the function as FILE:FUNCTION, such as model.py:forward; got {function!r}")
    entry = FunctionInFile.read(Path(path), name, plugins, only_types)
    return Target(entry.entry_point, args if types else entry.annotated_arguments(), kwargs, entry.module.project.paths)


def _split(function: str) -> tuple[str, str]:
    """Both the file's name and the expression may have a colon."""
    splits = [(function[:at], function[at + 1 :].strip()) for at, sign in enumerate(function) if sign == ":"]
    return next((split for split in splits if os.path.isfile(split[0])), splits[0] if splits else ("", ""))


def _text_ir(path: Path, args: Sequence[Value], kwargs: dict[str, Value], plugins: Sequence[Any]) -> Target:
    from anfer.frontend.static.files import read_text
    from anfer.plugins import described_by
    from anfer.runtime.entry_points import entry_point_of

    described_by(plugins)  # the text finds the primitives that are loaded
    program = anfer.parse_ir(read_text(path), str(path))
    entry_point = entry_point_of(program)
    return Target(
        entry_point, args or entry_point.arguments, kwargs, lambda: [path], None if args or kwargs else program
    )


def deliver(text: str, output: Path | None, inputs: Iterable[Path]) -> None:
    data = (text.rstrip("\n") + "\n").encode()
    if output is None or str(output) == "-":
        click.echo(data, nl=False)
        return
    try:
        if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
            raise refusal("usage", f"{output} is an input of this command, so it is not overwritten")
        _replace(output, data)
    except OSError as error:
        raise refusal("write", f"cannot write {output}: {error.strerror}") from None


def _replace(path: Path, data: bytes) -> None:
    """The file is whole or untouched, whatever happens meanwhile."""
    if path.exists() and not path.is_file():  # a device or a pipe is not to be renamed over
        path.write_bytes(data)
        return
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".anfer-") as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
