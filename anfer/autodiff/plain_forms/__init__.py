"""Restating some forms in others whose gradients are known, or cheaper. The values stay the same."""

from collections.abc import Callable

from anfer.analysis.lattice.values import NEVER, Items, Many, Union
from anfer.autodiff.plain_forms.operands import as_branch, with_plain_operands
from anfer.autodiff.plain_forms.writes import with_out, without_write
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.regions import substitute
from anfer.ir.traits import Trait

_COMPOUND = frozenset({Union, Many, Items})


def restate(function: Graph) -> None:
    """It reads the use lists, and leaves them for the caller to rebuild."""
    replaced: dict[Node, Node] = {}
    _restate_region(function, replaced)
    substitute(function, replaced)


def _form_for(node: Apply) -> Callable[[Writer, Apply], Node | None] | None:
    op = node.primitive
    if own := (core.make_iterator if op.iterates else op).gradient.restate:
        return own
    if op is core.switch:
        return as_branch
    if Trait.IN_PLACE in op.traits:
        return without_write
    if "out" in node.keywords:
        return with_out
    return None if _COMPOUND.isdisjoint([type(arg.type) for arg in node.args]) else with_plain_operands


def _restate_region(region: Graph, replaced: dict[Node, Node]) -> None:
    writer = Writer()
    for node in region.body:
        form = _form_for(node)
        writer.span = node.span
        result = form(writer, node) if form and node.type is not NEVER else None
        for inner in node.regions:
            _restate_region(inner, replaced)
        if result is None:
            writer.emitted.append(node)
        else:
            replaced[node] = result = writer.retyped(result, node.type)
            result.name = result.name or (None if type(result) is Constant else node.name)
    region.body = writer.emitted
