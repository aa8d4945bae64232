"""The rules for pandas' functions and methods, and how one is applied.

A rule is a pure function. It gets a `Table` for `self`, and other arguments by their contents. It gives a `Table`, a
value, or a `Change`. Where it raises `Unknown`, or does not take the arguments, the call is treated as any other is.
"""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from anfer import kit
from anfer.libraries.pandas.tables import FRAME, SERIES, Table, doubting_levels, fields_of, table_of, unknown

Rule = TypeVar("Rule", bound=Callable[..., Any])
RULES: dict[tuple[str, str], Callable[..., Any]] = {}  # by the class, which is empty for a function, and the name
BOTH = (FRAME, SERIES)
_CHANGE_THEIR_OBJECT = ("insert", "isetitem", "pop", "update", "__delitem__", "__setitem__", "columns=", "index=")
_GIVE_THEIR_KIND = (
    "add_prefix add_suffix asfreq assign astype combine_first drop drop_duplicates dropna explode fillna filter head "
    "interpolate join merge nlargest nsmallest query reindex rename replace sample select_dtypes set_axis set_index "
    "sort_index sort_values tail take truncate where"
)


class Change(NamedTuple):
    """The object becomes this table."""

    table: Table
    result: Table | kit.Value = kit.NONE


def rule(names: str, *kinds: str) -> Callable[[Rule], Rule]:
    def declare(function: Rule) -> Rule:
        RULES.update({(kind, name): function for kind in kinds or ("",) for name in names.split()})
        return function

    return declare


def _applied(function: Callable[..., Any] | None, /, *args: Any, **named: Any) -> Any:
    """None if the rule cannot tell."""
    try:
        if function is None or not inspect.signature(function).bind(*args, **named):
            return None
    except TypeError:
        return None
    try:
        return function(*args, **named)
    except kit.Unknown as gap:
        if type(gap) is not kit.Unknown:  # it has learnt a size, and the engine will ask again
            raise
        return None


def _made(context: kit.RuleContext, result: Table | kit.Value | None) -> kit.Value:
    if isinstance(result, Table):
        return kit.new_object(context, f"pandas.{result.kind}", **fields_of(context, result))
    return kit.ANY if result is None else result


def _contents(context: kit.RuleContext, args: Any, named: dict[str, kit.Value]) -> Any:
    kit.lend(context, *args, *named.values())
    return [context.export(each) for each in args], {name: context.export(each) for name, each in named.items()}


@kit.intrinsic
def call_function(context: kit.RuleContext, name: kit.Const, /, *args: kit.Value, **named: kit.Value) -> kit.Value:
    given, options = _contents(context, args, named)
    return _made(context, _applied(RULES.get(("", name.value)), *given, **options))


@kit.intrinsic
def initialise(context: kit.RuleContext, owner: kit.Value, /, *args: kit.Value, **named: kit.Value) -> kit.Value:
    given, options = _contents(context, args, named)
    kind = context.load(owner).kind.name  # type: ignore[attr-defined]
    table = _applied(RULES.get(("", kind)), *given, **options) or unknown(kind)
    kit.set_fields(context, owner, **fields_of(context, table))
    return kit.NONE


@kit.intrinsic
def call_method(
    context: kit.RuleContext, owner: kit.Value, name: kit.Value, /, *args: kit.Value, **named: kit.Value
) -> kit.Value:
    given, options = _contents(context, args, named)
    if not isinstance(name, kit.Const) or (table := table_of(context.export(owner))) is None:
        context.escape(owner)
        return kit.ANY
    table = doubting_levels(context, table)
    in_place = kit.flag(options.pop("inplace", kit.FALSE))
    result = None if in_place is None else _applied(RULES.get((table.kind, name.value)), table, *given, **options)
    if result is None and name.value in _GIVE_THEIR_KIND.split() and table.kind in BOTH and in_place is not None:
        result = unknown(table.kind)
    if in_place is not False:  # some such calls give None in one version, and the object in another
        changed = result if isinstance(result, Table) and result.kind == table.kind else None
        gives_none = changed and name.value.startswith(("drop", "rename", "reset_index", "set_index", "sort_"))
        result = Change(changed or unknown(table.kind), kit.NONE if gives_none else kit.ANY)
    elif result is None and name.value.endswith(_CHANGE_THEIR_OBJECT):
        result = Change(unknown(table.kind), kit.ANY)
    if isinstance(result, Change):
        kit.set_fields(context, owner, **fields_of(context, result.table))
        result = result.result
    return _made(context, result)
