"""The parameters of an op, and the binding of a call's arguments to them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any, TypeVar

from attrs import Factory, frozen

T = TypeVar("T")


def split_keywords(args: Sequence[T], keywords: Sequence[str]) -> tuple[Sequence[T], dict[str, T]]:
    """The arguments that are given by position, and those that are named. The keywords name the last ones."""
    if not keywords:
        return args, {}
    count = len(args) - len(keywords)
    return args[:count], dict(zip(keywords, args[count:]))


@frozen(eq=False)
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
        order = [name for name in self.defaults if name in named] + sorted(named.keys() - self.defaults.keys())
        return operands + [named[name] for name in order], tuple(order)
