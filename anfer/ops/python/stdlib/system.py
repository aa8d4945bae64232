"""The world outside the program: the console, files, clocks, warnings and exiting."""

import builtins
import contextlib
import io
import sys
import time
import warnings
from collections.abc import Sequence
from typing import Any

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.frames import PathEnds
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    ANY,
    FALSE,
    FLOAT,
    INT,
    NEVER,
    NONE,
    STR,
    Const,
    Many,
    Opaque,
    Scalar,
    Value,
    size_of,
)
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.services.unknown_code import run_hooks
from anfer.ir.graph import Node
from anfer.ir.primitive import HOLDS, WORLD, always, never
from anfer.ir.traits import Trait
from anfer.ops.declare import function, method
from anfer.ops.python.builtins.scalars import FLAT
from anfer.ops.python.protocols.callbacks import SHOWING, consuming, honours, may_call_methods
from anfer.ops.python.protocols.iteration import collect

OUTSIDE: dict[str, Any] = {"effects": WORLD, "raises": always, "gradient": FLAT}
_FILES = {io.TextIOWrapper: STR, io.BufferedReader: Scalar(bytes), io.BufferedWriter: Scalar(bytes)}
_READING = Const("r")


def giving(result: Value) -> Any:
    """The rule of a function whose result has one type, whatever it is given."""
    return lambda *operands, **named: result


def _write_to_stream(context: RuleContext, *operands: Value, **named: Value) -> Value:
    """`sys.stdout`, or the function that shows warnings, may be the user's own."""
    run_hooks(context, *operands, *named.values())
    return NONE


@function(print, path="builtins:print", kind="stateful_eval", splits=(), **OUTSIDE)
def print_(
    context: RuleContext,
    /,
    *values: Value,
    sep: Value = NONE,
    end: Value = NONE,
    file: Value = NONE,
    flush: Value = FALSE,
) -> Step[Value]:
    context.expose(*values)
    _write_to_stream(context, file)
    yield from may_call_methods(context, values, SHOWING[1:])
    return NONE


honours(function(input, path="builtins:input", **OUTSIDE)(giving(STR)), SHOWING)


@function(open, path="builtins:open", kind="stateful_eval", splits=(), **OUTSIDE)
def open_(context: RuleContext, file: Value, mode: Value = _READING, **options: Value) -> Value:
    letters = mode.value if type(mode) is Const else None
    if not isinstance(letters, str) or options.keys() - {"encoding", "errors", "newline"} or {"b", "+"} <= {*letters}:
        raise Unknown("the kind of file is not known")
    context.escape(file)
    return Opaque(
        io.TextIOWrapper if "b" not in letters else io.BufferedReader if "r" in letters else io.BufferedWriter
    )


def _write_lines(context: RuleContext, file: Value, lines: Value, /) -> Step[Value]:
    context.expose(lines)
    yield from collect(context, lines)
    return NONE


def _line_count(file: Value) -> Size:
    """A description may have counted those of a data file."""
    return (size_of(file.parts[1]) if file.parts[1:] else None) or UNKNOWN


def _declare_file(kind: type, text: Value) -> None:
    results = {"read": text, "readline": text, "seek": INT, "tell": INT}
    for name, result in (results | {"flush": NONE, "close": NONE}).items():
        method(kind, name, **OUTSIDE)(giving(result))
    method(kind, "write", traits={Trait.WRITES_FILE}, **OUTSIDE)(giving(INT))
    method(kind, "__iter__", **OUTSIDE)(lambda file: Many(tuple, text, _line_count(file)))
    method(kind, "readlines", **OUTSIDE)(lambda file, *hint: Many(list, text, _line_count(file)))
    method(
        kind, "writelines", kind="stateful_eval", effects=consuming(WORLD), raises=always, traits={Trait.WRITES_FILE}
    )(_write_lines)


for _kind, _text in _FILES.items():
    _declare_file(_kind, _text)


def _declare_exit(run: object, path: str) -> None:
    @function(run, path=path, kind="elaborate", splits=(), **OUTSIDE)
    def leave(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Node:
        context.residualize(leave, args, NEVER, keywords)
        raise PathEnds


_declare_exit(sys.exit, "sys:exit")
for _name in ("exit", "quit"):
    if hasattr(builtins, _name):  # `site` adds them
        _declare_exit(getattr(builtins, _name), f"builtins:{_name}")

_CLOCKS = ("time", "perf_counter", "monotonic", "process_time")
_OF_TIME = {"sleep": NONE, "strftime": STR} | dict.fromkeys(_CLOCKS, FLOAT) | {f"{name}_ns": INT for name in _CLOCKS}
for _name, _result in _OF_TIME.items():
    function(getattr(time, _name), path=f"time:{_name}", **OUTSIDE)(giving(_result))
function(warnings.warn, path="warnings:warn", kind="stateful_eval", splits=(), **OUTSIDE)(_write_to_stream)


def _may_make_errors(arguments: ArgumentTypes) -> bool:
    action = arguments.get("action", next(iter(arguments.values), ANY))
    return type(action) is not Const or action.value == "error"


for _name in ("simplefilter", "filterwarnings"):
    function(getattr(warnings, _name), path=f"warnings:{_name}", sets_traps=_may_make_errors, **OUTSIDE)(giving(NONE))


@function(contextlib.suppress, effects=HOLDS, raises=never)
def suppress(*exceptions: Value) -> Value:
    return Opaque(contextlib.suppress, exceptions)
