"""The arguments that a gradient is asked of: finding their numbers, and giving the gradient their structure."""

from __future__ import annotations

from attrs import define

from anfer.analysis.lattice.order import erase, join_all
from anfer.analysis.lattice.values import FLOAT, Array, Instance, Items, Record, concrete, is_leaf
from anfer.autodiff.kinds import is_real, kind_of
from anfer.autodiff.language import Path
from anfer.autodiff.reverse.sweep import Sweep
from anfer.autodiff.roles import Role, handling_of, reads_item
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Node, Parameter
from anfer.ir.language import OPS
from anfer.ir.regions import without_assumptions


@define(eq=False, repr=False)
class Argument:
    """Where the function only reads items under constant keys, each number is an input. Otherwise the function gets
    a copy, and the one input is the list of that copy's numbers."""

    parameter: Node
    inputs: list[Apply]
    whole: bool
    copied: bool = True

    @classmethod
    def of(cls, parameter: Parameter, start: Writer, skipped: set[Node], replaced: dict[Node, Node]) -> Argument:
        """`start` writes the function's first applications."""
        reads: dict[Node, Path] = {}
        if not (OPS.gradients().is_fixed(parameter.type) and _trace_reads(parameter, (), reads)):
            leaves = start.leaves(parameter)
            skipped.add(leaves)
            copies = start.emit(OPS.fresh, [leaves], leaves.type)
            replaced[parameter] = copy = start.emit(OPS.rebuilt, [parameter, copies], parameter.type)
            copy.name = parameter.name
            return cls(parameter, [copies], True)
        count = len(start.emitted)
        numbers = dict(OPS.gradients().numbers_in(start, parameter))
        skipped.update(start.emitted[count:], reads)
        inputs = {path: start.emit(core.assume, [number], number.type) for path, number in numbers.items()}
        for node, path in reads.items():
            if path in inputs:
                inputs[path].name = inputs[path].name or node.name or _name_at(parameter, path)
                replaced[node] = inputs[path]
        return cls(parameter, list(inputs.values()), False)

    @classmethod
    def in_place(cls, parameter: Parameter, start: Writer, skipped: set[Node], replaced: dict[Node, Node]) -> Argument:
        """The function works on the argument itself, whose numbers the caller has made ready to be told apart."""
        leaves = start.leaves(parameter)
        assert isinstance(leaves, Apply)
        outline = start.emit(OPS.rebuilt, [parameter, leaves], parameter.type)  # the function may add to it
        if is_leaf(parameter.type):
            replaced[parameter] = outline  # the same object, but one that comes out of the input
        else:
            skipped.add(outline)
        return cls(outline, [leaves], True, copied=False)

    def isolate(self, sweep: Sweep) -> None:
        """Copy an input if its identity or its memory will matter, since it may be the same as another value."""
        sharing = sweep.sharing
        for node in self.inputs if self.copied else ():
            changes = kind_of(node.type).array and (sharing.group(node).changed or sharing.outside_changes)
            if changes or sweep.activity.needs_shadow_map:
                node.primitive = OPS.fresh

    def gradient(self, sweep: Sweep, claimed: set[Node]) -> Node:
        back, value = sweep.back, erase(self.parameter.type)
        if self.whole:
            (leaves,) = self.inputs
            found = back.new_list(erase(join_all(leaves.type.parts)))
            with back.for_each(leaves) as (leaf,):
                g = sweep.shadow_in_map(leaf) if sweep.activity.needs_shadow_map else back.filled(leaf)
                back.append(found, back.emit(OPS.gradient_like, [g, leaf], erase(leaf.type)))
            return back.emit(OPS.rebuilt, [self.parameter, found], value)
        gradients = [_finished(sweep, node, claimed) for node in self.inputs]
        return OPS.gradients().assembled(back, self.parameter, value, gradients)


def _name_at(parameter: Parameter, path: Path) -> str | None:
    named = [key for key in path if isinstance(key, str) and key.isidentifier()]
    return named[-1] if named else parameter.name


def _trace_reads(nest: Node, path: Path, reads: dict[Node, Path]) -> bool:
    """Note each node that is a part of the argument. False if a container in it is used in some other way."""
    reads[nest] = path
    if type(nest.type) not in (Items, Record, Instance):
        return True
    for user in nest.users:
        if user.primitive is core.assume and user.type is nest.type:
            inner = path
        elif reads_item(user):
            index = concrete(user.args[1].type)
            inner = (*path, index if type(nest.type) is Record else int(index) % len(nest.type.parts))
        elif user.primitive is core.field:
            inner = (*path, user.member)
        elif handling_of(user).role is Role.CONSTANT and not kind_of(user.type).shared:
            continue
        else:
            return False
        if not _trace_reads(user, inner, reads):
            return False
    return True


def _finished(sweep: Sweep, node: Node, claimed: set[Node]) -> Node:
    """The gradient of one input: of its very class, and sharing memory with nothing."""
    back, value = sweep.back, erase(node.type)
    shadowed = node in sweep.activity and sweep.sharing.has_shadow(node)
    g = (sweep.withdraw(node) if shadowed else sweep.take(node)) or back.filled(node)
    if g.type is FLOAT is value or (type(g) is Constant and value is FLOAT):
        return g
    if type(value) is Array and value.dtype is not None and is_real(value):
        if value.scalar and getattr(g.type, "scalar", None):
            return g
        if value.shape:
            made = without_assumptions(g)
            is_new = type(made) is Apply and made not in claimed and made not in sweep.sharing.handling
            is_new = is_new and handling_of(made).role is not Role.CALL and not handling_of(made).aliases  # type: ignore[arg-type]
            claimed.add(made)
            return back.retyped(g, value) if is_new else back.emit(OPS.row_major_copy, [g], value)
    return back.emit(OPS.gradient_like, [g, node], value)
