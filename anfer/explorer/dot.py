"""A typed program as a Graphviz drawing: a frame for each function and region, and an arrow for each use."""

from __future__ import annotations

import itertools
import reprlib
from collections import defaultdict

import graphviz

from anfer.analysis.lattice.values import ANY
from anfer.explorer.text import clipped, type_text
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, functions
from anfer.jobs import working

_LABEL_CHARACTERS = 60
_REGION_NAMES = {core.cond: ("then", "otherwise"), core.finally_: ("body", "cleanup")}


def as_dot(entry: Graph) -> graphviz.Digraph:
    """Its `source` is the DOT text. Only drawing it needs the Graphviz programs."""
    with working():
        return _Drawing(entry).whole


class _Drawing:
    def __init__(self, entry: Graph) -> None:
        serials = itertools.count()
        self.ids: dict[Node | Graph, str] = defaultdict(lambda: f"n{next(serials)}")
        font = {"fontname": "monospace", "fontsize": "10"}
        self.whole = graphviz.Digraph(
            graph_attr={**font, "labeljust": "l", "color": "gray60", "style": "rounded"},
            node_attr={**font, "shape": "box", "style": "filled", "fillcolor": "white"},
            edge_attr={**font, "arrowsize": "0.6"},
        )
        for function in functions(entry):
            self.whole.subgraph(self.frame(function, function.name))

    def frame(self, graph: Graph, title: str) -> graphviz.Digraph:
        frame = graphviz.Digraph(f"cluster_{self.ids[graph]}")
        frame.node(self.ids[graph], _label(title), shape="plaintext", style="", fontcolor="gray30")
        for parameter in graph.parameters:
            frame.node(self.ids[parameter], _label(_typed(parameter)), shape="ellipse", fillcolor="azure2")
        for node in graph.body:
            self.application(frame, node)
        return frame

    def application(self, frame: graphviz.Digraph, node: Apply) -> None:
        named = [f"{word}={_operand(arg)}" for word, arg in zip(node.keywords, node.args[len(node.operands) :])]
        operands = ", ".join([*map(_operand, node.operands), *named])
        has_value = not node.regions and node.primitive not in core.EXITS
        lines = [f"{node.primitive.name}({operands})", *([_typed(node)] if has_value else [])]
        frame.node(self.ids[node], _label(*lines), fillcolor=None if has_value else "gray92")
        for arg in dict.fromkeys(node.args):
            if not isinstance(arg, Constant):
                self.whole.edge(self.ids[arg], self.ids[node])
            elif isinstance(arg.value, Graph):
                self.whole.edge(self.ids[node], self.ids[arg.value], style="dashed", constraint="false")
        titles = _REGION_NAMES.get(node.primitive) or itertools.chain(["body"], itertools.repeat("handler"))
        for region, title in zip(node.regions, titles):
            frame.subgraph(self.frame(region, title))
            self.whole.edge(self.ids[node], self.ids[region], style="dotted")
        for result in node.results:
            frame.node(self.ids[result], _label(_typed(result)), shape="ellipse")
            self.whole.edge(self.ids[node], self.ids[result])


def _operand(node: Node) -> str:
    if isinstance(node, Constant) and isinstance(node.value, Graph):
        return node.value.name
    if isinstance(node, Constant) and not node.name:
        return type_text(node.type) if node.type and not isinstance(node.value, slice) else reprlib.repr(node.value)
    return node.name or "·"


def _typed(node: Node) -> str:
    return (f"{node.name}: " if node.name else "") + type_text(node.type or ANY)


def _label(*lines: str) -> str:
    """DOT reads backslashes, entities and enclosing angle brackets in a label."""
    texts = (graphviz.escape(clipped(line, _LABEL_CHARACTERS).replace("&", "&amp;")) for line in lines)
    return graphviz.nohtml(r"\n".join(texts))  # type: ignore[no-any-return]
