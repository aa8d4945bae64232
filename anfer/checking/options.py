"""The command lines under which a script that parses its options is checked."""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence

from anfer import limits
from anfer.analysis.lattice.values import Const, Value
from anfer.frontend.static.clues import Clues, word
from anfer.frontend.static.command_lines import CommandLine, Option, Setting
from anfer.frontend.static.files import File

# The text makes up its own command line, so it never runs with the defaults.
_SETS_ARGUMENTS = Clues(
    r"sys\.argv(?:(?:\[.*\])? *\+?=[^=]|\.(?:append|extend|insert))",
    r"""argv["'](?:(?<=["']argv.)|(?<=["']sys\.argv.))""",
    r"_args\(.*split\(",
)


def sets_arguments(files: Sequence[File]) -> bool:
    return any(_SETS_ARGUMENTS.search(part.source.text) for file in files for part in file.parts)


def other_command_lines(tried: Sequence[CommandLine], files: Sequence[File]) -> Iterator[tuple[Setting, ...]]:
    """Each adds one option to an earlier one, with a value that may take the script another way.

    The caller appends to `tried` as it goes, since a command brings options of its own. Commands come first.
    """
    if not any(file.names_array_library for file in files):  # the exact values matter as sizes
        return iter(())
    return itertools.islice(_variations(tried, files), limits.COMMAND_LINES)


def _variations(tried: Sequence[CommandLine], files: Sequence[File]) -> Iterator[tuple[Setting, ...]]:
    varied: set[Option] = set()
    for line in tried:
        fresh = sorted((each for each in line.options if each not in varied), key=lambda each: bool(each.flag))
        varied.update(fresh)
        for option in fresh:
            for value in option.values or _compared(files, option.dest):
                if option.values or type(getattr(value, "value", None)) is option.kind:
                    yield (*(line.settings or ()), (option, value))


def _compared(files: Sequence[File], name: str) -> dict[Value, None]:
    """The constants that an attribute or a variable of this name is tested to equal."""
    found: dict[Value, None] = {}
    test = re.compile(rf"{word(re.escape(name))}[\s)]*(?:[=!]=|in\b)")
    parts = (part for file in files for part in file.parts if test.search(part.source.text))
    for node in (node for part in parts for node in ast.walk(part.tree)):
        match node:
            case ast.Compare(ast.Attribute(_, left) | ast.Name(left), [ast.Eq() | ast.NotEq() | ast.In()], [other]):
                constants = (each.value for each in getattr(other, "elts", [other]) if isinstance(each, ast.Constant))
                found.update(dict.fromkeys(map(Const, constants)) if left == name else {})
    return found
