"""The parameters of an op, and the binding of a call's arguments to them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import takewhile
from typing import Any, Generic, TypeVar

from attrs import Factory, define, frozen

T = TypeVar("T")


def positional_count(args: Sequence[object], keywords: Sequence[str]) -> int:
    """How many arguments are given by position. The keywords name the last ones."""
    return len(args) - len(keywords)


def places(args: Sequence[object], keywords: Sequence[str]) -> list[int | str]:
    """For each argument, its position or its keyword."""
    return [*range(positional_count(args, keywords)), *keywords]


def split_keywords(args: Sequence[T], keywords: Sequence[str]) -> tuple[Sequence[T], dict[str, T]]:
    """The arguments that are given by position, and those that are named."""
    if not keywords:
        return args, {}
    count = positional_count(args, keywords)
    return args[:count], dict(zip(keywords, args[count:]))


@define(eq=False, repr=False)
class BoundArguments(Generic[T]):
    """The arguments of a call as they stand in it, to be found by their parameters' names however they were given."""

    values: Sequence[T]
    count: int  # of those given by position
    positions: Mapping[str, int]  # in `values`, of each parameter that is given
    first: int  # that of the first parameter

    def get(self, name: str, default: T) -> T:
        return self.values[self.positions[name]] if name in self.positions else default


@frozen(eq=False, repr=False)
class Schema:
    """Operands, then named attributes with defaults. A call may give the first attributes by position too."""

    operands: tuple[str, ...] = ()
    positional: tuple[str, ...] = ()  # the operands, and then those attributes
    rest: str | None = None  # takes any further operands
    defaults: Mapping[str, Any] = Factory(dict)  # in the order of the parameters

    @staticmethod
    def of(function: Callable[..., Any] | None, absent: Any = inspect.Parameter.empty) -> Schema:
        """An attribute can be named and has a default. The default `absent` marks an operand that may be left out."""
        try:
            listed = inspect.signature(function).parameters.values()  # type: ignore[arg-type]
        except (TypeError, ValueError):
            return Schema(rest="operands")
        defaults = {p.name: p.default for p in listed if p.default is not p.empty and p.default is not absent}
        rest = next((p.name for p in listed if p.kind is p.VAR_POSITIONAL), None)
        positional = [p for p in listed if p.kind <= p.POSITIONAL_OR_KEYWORD]
        operands = takewhile(lambda p: rest or p.kind is p.POSITIONAL_ONLY or p.name not in defaults, positional)
        return Schema(tuple(p.name for p in operands), tuple(p.name for p in positional), rest, defaults)

    def place(self, name: str) -> int | str:
        """What identifies a parameter however it is given: its position, if it has one."""
        return self.positional.index(name) if name in self.positional else name

    def locate(self, args: Sequence[T], keywords: Sequence[str]) -> BoundArguments[T]:
        """Unlike `bind`, it takes a call that does not fit."""
        count = positional_count(args, keywords)
        positions = _positions(self.positional, count, tuple(keywords))
        return BoundArguments(args, count, positions, positions.get(self.positional[0], 0) if self.positional else 0)

    def bind(self, args: Sequence[Any], keywords: Sequence[str]) -> dict[str, Any] | None:
        """The arguments by name, with a tuple for `rest`. None if the call does not fit."""
        given, named = split_keywords(args, keywords)
        bound = dict(zip(self.positional, given))
        if self.rest is not None:
            bound[self.rest] = tuple(given[len(self.positional) :])
        elif len(given) > len(self.positional):
            return None
        return bound | named if bound.keys().isdisjoint(named) else None

    def arrange(self, bound: Mapping[str, Any]) -> tuple[list[Any], tuple[str, ...]]:
        """The one way to write a call with these arguments: operands by position, and attributes by name in order."""
        named, operands = dict(bound), []
        for name in self.operands:
            if name not in named:
                break
            operands.append(named.pop(name))
        operands += named.pop(self.rest or "", ())
        order = [name for name in self.defaults if name in named]
        order += [name for name in named if name not in self.defaults]  # as written, since `**options` sees their order
        return operands + [named[name] for name in order], tuple(order)


@cache
def _positions(parameters: tuple[str, ...], count: int, keywords: tuple[str, ...]) -> Mapping[str, int]:
    return dict(zip(parameters, range(count))) | {name: at for at, name in enumerate(keywords, count)}
