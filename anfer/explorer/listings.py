"""Text IR for reading: a value keeps its name from one printing to the next, and the data of arrays is left out."""

from __future__ import annotations

import functools
from collections import defaultdict
from typing import Any

import numpy as np
from attrs import frozen

from anfer.analysis.lattice.notation import show
from anfer.analysis.lattice.values import ANY
from anfer.explorer.text import abridged, clipped
from anfer.ir.graph import Graph
from anfer.ir_text.printer import IRPrinter, Names


@frozen
class Line:
    text: str
    function: Graph | None = None
    defines: object = None  # the node, if the line gives one its name


class _LastingNames(Names):
    def __init__(self) -> None:
        super().__init__()
        self.named: dict[str, object] = {}

    def give(self, thing: object, hint: str | None) -> str:
        if thing not in self.of:
            self.named[super().give(thing, hint)] = thing
        return self.of[thing]


class Lister(IRPrinter):
    def __init__(self) -> None:
        super().__init__()
        self.lasting: dict[Graph, _LastingNames] = defaultdict(_LastingNames)
        self.reached: dict[Graph, None] = {}
        self.shares_globals = False
        self.types = functools.cache(lambda value: show(abridged(value or ANY), exact=True))

    def lines(self, entry: Graph) -> list[Line]:
        self.pending, self.reached = [], {}
        self.function_name(entry)
        lines = []
        for graph in self.pending:
            for text in (*self.function(graph), ""):
                lines.append(Line(clipped(text), graph, self.lasting[graph].named.get(text.partition(":")[0].strip())))
        return [*(Line(clipped(text)) for text in (*self.data, *[""] * bool(self.data))), *lines[:-1]]

    def function_name(self, graph: Graph) -> str:
        if graph in self.shared.of and graph not in self.reached:
            self.pending.append(graph)
        self.reached[graph] = None
        return super().function_name(graph)

    def region(self, name: str, graph: Graph, depth: int) -> list[str]:
        if depth == 0:
            self.names = self.lasting[graph]
        return super().region(name, graph, depth)

    def datum(self, real: Any) -> str:
        return "array(...)" if type(real) is np.ndarray else super().datum(real)
