"""Strings and formatting."""

import operator

from anfer.analysis.values import STR, Const, Value
from anfer.ops.declare import primitive
from anfer.ops.spelling import Operator, Syntax


def _format(value: object, conversion: str, spec: str) -> str:
    return format({"r": repr, "s": str, "a": ascii}[conversion](value) if conversion else value, spec)


@primitive("format", "format_value", _format, Syntax("format"))
def format_value(value: Value, conversion: Const, spec: Value) -> Value:
    return STR


@primitive("join_strings", "join_strings", lambda *parts: "".join(parts), Syntax("join_strings"))
def join_strings(*parts: Value) -> Value:
    return STR


@primitive("remainder", "str.__mod__", operator.mod, Operator("%"))
def percent(template: Value, values: Value) -> Value:
    return STR
