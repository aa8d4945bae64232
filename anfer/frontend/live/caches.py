"""What the `functools` caches of a running program hold.

An entry may come from a time when the globals were different, or from an equal argument of another type. So a call has
the type of the function's body joined with the types of the entries that it may find.
"""

from __future__ import annotations

import functools
import gc
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import Factory, define

from anfer import limits
from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.order import join, join_all
from anfer.analysis.lattice.values import NEVER, NONE, Const, Value, scalar_kind
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.services.unknown_code import forget

Call = tuple[Value | None, ...]  # the leading arguments, with None for one that is not a plain constant


@define(eq=False, repr=False)
class LiveCache:
    wrapper: Any
    results: dict[Call, Value] = Factory(dict)  # what the analysis took each call to give

    def result_of(self, context: RuleContext, args: Sequence[Value], computed: Value) -> Value:
        """`args` are the positional ones, and `computed` is what the body gives for them."""
        if (entries := self.entries()) is None:
            raise Unknown("the cache holds too many results to look at")
        call = tuple(arg if type(arg) is Const and (arg is NONE or scalar_kind(arg)) else None for arg in args)
        found = [context.constant(result).type for result in found_by(call, entries)]
        value = forget(context, join_all([computed, *found]))
        self.results[call] = join(self.results.get(call, NEVER), value)
        return value

    def entries(self) -> list[tuple[Any, Any]] | None:
        """None if there are too many to look at."""
        return None if self.wrapper.cache_info().currsize > limits.CACHED_RESULTS else entries_of(self.wrapper)


def entries_of(wrapper: Any) -> list[tuple[Any, Any]] | None:
    """Keys and results, from the oldest on. Only the garbage collector is told of these."""
    parts = gc.get_referents(wrapper)
    end = max(at for at, part in enumerate(parts) if type(part) is dict and part is not vars(wrapper))
    table = parts[end]
    if wrapper.cache_info().maxsize is None:
        return list(table.items())
    # A bounded cache keeps its results in a linked list, and shows each between its key and the class of a link.
    link = next(map(type, table.values()), None)
    entries = [(parts[at - 2], parts[at - 1]) for at, part in enumerate(parts[:end]) if link and part is link]
    return entries if len(entries) == len(table) else None


def call_behind(key: Any, is_typed: bool) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A key has the positional arguments, a mark, the others' names and values, and if typed all their classes."""
    parts = key if type(key) is tuple else (key,)
    mark = next((at for at, part in enumerate(parts) if part is _KEYWORD_MARK), None)
    if mark is None:
        return parts[: len(parts) // (1 + is_typed)], {}
    count = (len(parts) - 1 - mark * (1 + is_typed)) // (2 + is_typed)
    named = parts[mark + 1 :][: 2 * count]
    return parts[:mark], dict(zip(named[::2], named[1::2]))


def _keyword_mark() -> object:
    (probe := functools.cache(lambda name: None))(name=None)
    return (entries_of(probe) or [])[0][0][0]


_KEYWORD_MARK = _keyword_mark()


def found_by(call: Call, entries: Sequence[tuple[Any, Any]]) -> Iterator[Any]:
    """The results whose keys the call may equal. A key starts with the positional arguments, or is the only one."""
    for key, result in entries:
        given = key if type(key) is tuple else (key,)
        if all(_may_equal(wanted, found) for wanted, found in zip(call, given)):
            yield result


def _may_equal(wanted: Any, found: Any) -> bool:
    """An object of any other class may define its own equality."""
    return wanted is None or type(found) not in (int, float, bool, str, bytes) or bool(found == wanted.value)
