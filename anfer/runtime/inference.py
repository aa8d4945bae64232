"""Inference, and abstract values from notation or examples."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from anfer.analysis.engine import Engine
from anfer.analysis.lattice.reading import parse
from anfer.analysis.lattice.values import Value
from anfer.jobs import working
from anfer.runtime.entry_points import analyse, entry_point_for_types
from anfer.runtime.results import Analysis

if TYPE_CHECKING:
    from anfer.domains import Domain


def infer(fn: Any, /, *args: Any, domains: Sequence[Domain[Any]] = (), plugins: Any = (), **kwargs: Any) -> Analysis:
    """Find the types in a call of `fn`, without running it. Each argument is an abstract value or an example."""
    entry_point = entry_point_for_types(fn, plugins)
    return Analysis(entry_point, args, kwargs, analyse(entry_point, args, kwargs, domains=domains))


def spec(text: str) -> Value:
    """The abstract value that the notation denotes, such as `f32[B, 3]`."""
    return parse(text)


def const(value: Any) -> Value:
    """The abstract value of exactly this number, string or container of them."""
    return _describe(value, exact=True)


def typeof(value: Any) -> Value:
    """The abstract value that an example stands for."""
    return _describe(value, exact=False)


def _describe(value: Any, exact: bool) -> Value:
    with working():
        world = entry_point_for_types(abs).examples
        engine = Engine(world)
        return engine.export(world.describe(engine, value, exact))
