"""Restating some forms in others whose gradients are known, or cheaper. The values stay the same."""

from anfer.analysis.lattice.values import NEVER, Items, Many, Union
from anfer.autodiff.plain_forms import iteration  # noqa: F401
from anfer.autodiff.plain_forms.operands import with_plain_operands
from anfer.autodiff.plain_forms.table import FORMS
from anfer.autodiff.plain_forms.writes import with_out
from anfer.autodiff.writer import Writer
from anfer.ir.graph import Constant, Graph, Node
from anfer.ir.regions import substitute

_COMPOUND = frozenset({Union, Many, Items})


def restate(function: Graph) -> None:
    """It reads the use lists, and leaves them for the caller to rebuild."""
    replaced: dict[Node, Node] = {}
    _restate_region(function, replaced)
    substitute(function, replaced)


def _restate_region(region: Graph, replaced: dict[Node, Node]) -> None:
    writer = Writer()
    for node in region.body:
        form = FORMS.get(node.primitive.key) or (with_out if "out" in node.keywords else None)
        if form is None and not _COMPOUND.isdisjoint([type(arg.type) for arg in node.args]):
            form = with_plain_operands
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
