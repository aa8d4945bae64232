"""Constants in place of the values whose types say what they are, and the taken branch in place of a conditional."""

import numpy as np

from anfer import limits
from anfer.analysis.constants import constant_of_type
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import Array, Const, Items, Opaque, Value, concrete, inside, is_constant, scalar_kind
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node, link_users
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.editing import Editor, stand_in


def fold(effects: ProgramEffects) -> bool:
    editor, changed = Editor(effects), False
    for function in effects.calls().functions:
        regions, structured, values = [function], list[Apply](), list[Node]()
        for region in regions:  # it grows
            values += [*region.parameters, *region.body]
            for node in [node for node in region.body if node.regions]:
                structured.append(node)
                regions += node.regions
                values += node.results
        for value in values:
            if _is_literal(value.type) and value.users:
                editor.replace(value, constant_of_type(value.type))
                changed = True
        if any(map(_taken, structured)):
            _take_branches(function, {})
            link_users(function)
            changed = True
    return changed


@remembered
def _is_literal(value: Value | None) -> bool:
    """Whether the value is a constant that any back end can write out."""
    if value is None or value.weight > limits.FOLDED_WEIGHT or not is_constant(value):
        return False
    return all(type(part) in (Array, Items, Opaque) or _is_plain(part) for part in inside(value))


def _is_plain(value: Value) -> bool:
    assert isinstance(value, Const)
    if type(value.value) in (float, complex) and value.value != value.value:
        return False  # containers tell one NaN from another by identity
    return bool(scalar_kind(value)) or value.value is None or value.value is ... or isinstance(value.value, np.dtype)


def _taken(node: Apply) -> Graph | None:
    if node.primitive is core.cond and _is_literal(test := node.args[0].type):
        return node.regions[not concrete(test)]
    return None


def _take_branches(region: Graph, substitutes: dict[Node, Node]) -> None:
    old, region.body = region.body, []
    for node in old:
        node.args = [substitutes.get(arg, arg) for arg in node.args]
        for inner in node.regions:
            _take_branches(inner, substitutes)
        branch = _taken(node)
        region.body += branch.body if branch else [node]
        if branch:
            if branch.exit.primitive is not core.yield_:
                return
            given = region.body.pop()
            for result, arg in zip(node.results, given.args):
                substitutes[result] = stand_in(region.body, arg, result, given)
