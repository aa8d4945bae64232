"""The command line with which a script is taken to be run. The description of `argparse` asks it for each option."""

from __future__ import annotations

from attrs import Factory, define, frozen

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.values import Value
from anfer.ops.python.library import world_of


@frozen
class Option:
    """One that a parser has met."""

    dest: str
    flag: str  # as it is typed. Empty for a positional argument
    values: tuple[Value, ...]  # the other values that it is declared to take
    kind: type | None  # of its one value, if that is a number or a string


Setting = tuple[Option, Value]


@define(eq=False, repr=False)
class CommandLine:
    settings: tuple[Setting, ...] | None = None  # the options that it gives. None stands for any command line
    options: dict[Option, None] = Factory(dict)  # those that have been asked for, in order
    questions: int = 0

    def __str__(self) -> str:
        def words(option: Option, value: Value) -> str:
            return f"{option.flag} {getattr(value, 'value', value)}".strip() if option.kind else option.flag

        return " ".join(words(*setting) for setting in self.settings or ())

    def value_of(self, option: Option) -> Value | None:
        self.options[option] = None
        self.questions += 1
        return next((value for given, value in self.settings or () if given.dest == option.dest), None)


def command_line(context: RuleContext) -> CommandLine:
    """A function that a top level hands to unknown code is analysed only for its effects, so any will do for it."""
    world = world_of(context)
    has_escaped = getattr(world, "running", None) and context.site().foreign
    process = None if has_escaped else getattr(world, "process", None)
    return process.command_line if process else CommandLine()
