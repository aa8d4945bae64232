"""Typed constants, for code that writes typed programs."""

from typing import Any

from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import Value, abstract, concrete
from anfer.ir.graph import Constant, Graph


def constant(real: Any) -> Constant:
    return Constant(real, abstract(real))


def constant_for(graph: Graph) -> Constant:
    return Constant(graph, Closure(graph))


def constant_of_type(value: Value) -> Constant:
    """For a type that has only one value."""
    return Constant(concrete(value), value)
