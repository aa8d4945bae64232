"""Graphs, nodes and the core primitives."""

from anfer.ir.builder import Builder
from anfer.ir.graph import Apply, Constant, Graph, Imported, Node, Parameter, Result, functions
from anfer.ir.primitive import Effects, Primitive
from anfer.ir.source import Source, Span

__all__ = [
    "Apply",
    "Builder",
    "Constant",
    "Effects",
    "Graph",
    "Imported",
    "Node",
    "Parameter",
    "Primitive",
    "Result",
    "Source",
    "Span",
    "functions",
]
