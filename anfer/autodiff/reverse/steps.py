"""The reverse pass through single applications. `sweep` adds regions and calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from attrs import Factory, define

from anfer.analysis.constants import constant
from anfer.analysis.effects import may_run_code
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import NONE, Array, Items, Union, Value, concrete, is_number, members
from anfer.analysis.specializer import result_type
from anfer.autodiff.dataflow.activity import Activity
from anfer.autodiff.kinds import DOUBLE, cotangent_type, holds_inexact, kind_of, may_be_complex
from anfer.autodiff.pullbacks import Form, template_for
from anfer.autodiff.roles import Role
from anfer.autodiff.writer import Writer, line_of
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.language import OPS
from anfer.ir.primitive import Primitive
from anfer.ir.regions import region_of
from anfer.optimizer.dataflow.kinds import fixed_shape

WHOLE = constant(())  # the index of all of an array, of any rank


@define(eq=False, repr=False)
class ReverseRegion:
    """A region of the reverse pass. `cotangents` has what has been found so far, also for values of outer regions."""

    backward: list[Apply]
    cotangents: dict[Node, Node] = Factory(dict)
    items: dict[Node, dict[int, Node]] = Factory(dict)  # the cotangents of a bundle, by position
    shadows: dict[Node, Node] = Factory(dict)


class Steps:
    """`back` writes the reverse pass. `before` and `after` add to the forward pass, around the application at hand."""

    def __init__(self, activity: Activity, function: Graph, back: Writer, shadow_map: Node) -> None:
        self.activity, self.sharing, self.function, self.shadow_map = activity, activity.sharing, function, shadow_map
        self.back, self.before, self.after = back, Writer(), Writer()
        self.current = ReverseRegion(self.back.emitted)
        self.reverse_of = {function: self.current}

    # Where cotangents are kept.

    def shadow(self, node: Node) -> Node:
        """The array that holds the cotangent. It is found once, at the start of the value's own region."""
        reverse = self.reverse_of.get(region_of(node) or self.function, self.current)
        if node not in reverse.shadows:
            source = self.sharing.viewed(node) if node in self.sharing.shadowed else None
            whole = self.shadow(source) if source is not None else None
            with self.back.into(reverse.backward):
                if isinstance(node, Apply) and whole is not None:
                    made = whole
                    if self.sharing.handling[node].role is Role.COMPUTE:
                        made = self.back.emit(node.primitive, [whole, *node.args[1:]], _shadow_type(node.type))
                        made.keywords = node.keywords
                elif self.sharing.group(node).root is node:
                    known = fixed_shape(node.type) and node.type_as(Array).dtype is not None
                    made = self.back.filled(node) if known else self.back.op(OPS.zeros_like, node)
                else:
                    made = self.shadow_in_map(node)
            made.name = made.name or cotangent_name(node)
            reverse.shadows[node] = made
        return reverse.shadows[node]

    def deposit(self, node: Node, g: Node) -> None:
        shadow = self.shadow(node)
        if type(node.type) is Union and NONE in node.type.members:  # None has no shape to add to
            with self.back.when(self.back.op(OPS.is_not, node, None)):
                self.back.emit(OPS.add_in_place, [shadow, g], shadow.type)
                self.back.emit(core.yield_, [])
            return
        total = self.back.emit(OPS.add_in_place, [shadow, g], shadow.type)
        # Going on with the result lets the emitted code read `shadow += g`.
        if node in self.current.shadows and self.back.emitted is self.current.backward:
            self.current.shadows[node], total.name = total, shadow.name

    def withdraw(self, node: Node) -> Node:
        """What the shadow has gathered. It is left cleared, unless nothing will look at it again."""
        shadow = self.shadow(node)
        if self.sharing.group(node).root is node:
            return self.back.fitted(shadow, node.type)
        taken = self.back.emit(OPS.take_out, [shadow, WHOLE], _taken_type(shadow.type))
        return self.back.fitted(taken, node.type)

    def give(self, node: Node, g: Node) -> None:
        """Add to the cotangent of a number or an array."""
        if node in self.activity:
            if self.sharing.has_shadow(node):
                self.deposit(node, g)
            else:
                cotangents = self.current.cotangents
                cotangents[node] = self.back.added(cotangents.get(node), self.back.fitted(g, node.type), node.type)

    def take(self, node: Node) -> Node | None:
        """The finished cotangent of a value that has no shadow."""
        g = self.current.cotangents.pop(node, None)
        if type(g) is Apply and g.name is None:
            g.name = cotangent_name(node)
        return g

    def take_or_zero(self, node: Node) -> Node:
        return self.take(node) or self.back.filled(node)

    def collect(self, node: Node) -> None:
        """The value went where cotangents are kept in shadows, such as into a list. Add what has gathered there."""
        if node in self.activity and not self.sharing.has_shadow(node) and node not in self.sharing.bundles:
            self.give(node, self.withdraw(node))

    def hand_over(self, source: Node, target: Node, g: Node | None) -> None:
        """The target is the source under another name. `g` is its cotangent, unless it has none or a shadow."""
        if g is not None:
            self.give(source, g)
        elif target in self.activity and self.sharing.has_shadow(target):
            self.collect(source)

    def shadow_in_map(self, node: Node) -> Node:
        return self.back.emit(OPS.shadow, [self.shadow_map, node], _shadow_type(node.type))

    def give_leaves(self, leaves: Node, cotangents: Node, from_user: bool = False) -> None:
        with self.back.for_each(leaves, cotangents) as (leaf, cotangent):
            shadow = self.shadow_in_map(leaf)
            g = self.conformed(cotangent, leaf) if from_user else cotangent
            self.back.emit(OPS.add_in_place, [shadow, g], shadow.type)

    def withdraw_leaves(self, leaves: Node) -> Node:
        item = _taken_type(_shadow_type(join_all(leaves.type.parts)))
        taken = self.back.new_list(item)
        with self.back.for_each(leaves) as (leaf,):
            shadow = self.shadow_in_map(leaf)
            self.back.append(taken, self.back.emit(OPS.take_out, [shadow, WHOLE], item))
        return taken

    def primal(self, node: Node, writer: Writer) -> Node:
        """The value as it is at this point of the forward pass."""
        kind = kind_of(node.type)
        if node in self.sharing.displays:
            assert isinstance(node, Apply)
            return self.back.emit(node.primitive, [self.primal(item, writer) for item in node.args], node.type)
        if not kind.shared:
            return node
        group = self.sharing.group(node)
        return writer.copied(node, kind.container) if group.changed or (kind.container and group.resized) else node

    # Applications.

    def reverse(self, node: Apply, role: Role) -> None:
        _STEPS.get(role, Steps.take)(self, node)  # any other passes no cotangent on

    def _same(self, node: Apply) -> None:
        g, source = self.take(node), node.args[0]
        if g is not None and self.sharing.has_shadow(source):
            self.deposit(node, g)
        else:
            self.hand_over(source, node, g)

    def _move(self, node: Apply) -> None:
        g = self.take(node)
        if node.args and node.args[0] in self.sharing.bundles:
            if g is not None:
                bundle = node.args[0]
                items = self.current.items.setdefault(bundle, {})
                position = int(concrete(node.args[1].type)) % len(bundle.type_as(Items).items)
                items[position] = self.back.added(items.get(position), g, node.type)
            return
        if g is not None:
            self.deposit(node, g)
        if self.sharing.group(node) in self.activity.places:
            for operand in node.args:
                self.collect(operand)

    def _compute(self, node: Apply) -> None:
        sharing = self.sharing
        self.check_real(node)
        if node in sharing.shadowed and sharing.viewed(node) is not None:
            return
        if sharing.has_shadow(node) and not self.activity.has_any(node.args):
            return
        if node in sharing.shadowed and self._may_be_view(node):
            is_view = self.after.op(OPS.may_share_memory, node, node.args[0])
            with self.back.when(self.back.op(OPS.not_, is_view)):
                self._pull_result(node)
                self.back.emit(core.yield_, [])
        else:
            self._pull_result(node)

    def _may_be_view(self, node: Apply) -> bool:
        """If it is one, as a reshaped array mostly is, its cotangent is in its place already."""
        arrays = all(type(each.type) is Array and each in self.sharing.shadowed for each in (node, node.args[0]))
        return arrays and not self.activity.has_any(node.args[1:]) and self.sharing.handling[node].aliases == (0,)

    def _pull_result(self, node: Apply) -> None:
        sharing, g = self.sharing, self.result_cotangent(node)
        if g is None:
            return
        if node.primitive is OPS.item and sharing.has_shadow(node.args[0]):
            assert isinstance(g, Node)
            self.accumulate(self.shadow(node.args[0]), self.primal(node.args[1], self.before), g)
        else:
            self.pull_back(node, node.primitive, node.args, g, node.keywords)

    def check_real(self, node: Apply) -> None:
        if may_be_complex(node.type):
            self.after.emit(OPS.check_real, [node, line_of(node)], NONE)

    def accumulate(self, shadow: Node, index: Node, g: Node) -> None:
        if not OPS.gradients().is_basic(index) or type(g.type) is not Array or g.type.shape is None:
            self.back.emit(OPS.accumulate_at, [shadow, index, g], NONE)
            return
        part = self.back.emit(OPS.item, [shadow, index], _part_type(shadow, index))
        total = self.back.emit(OPS.add_in_place if g.type.shape else OPS.add, [part, g], part.type)
        self.back.emit(OPS.store, [shadow, index, total], NONE)

    def result_cotangent(self, node: Apply) -> Node | list[Node] | None:
        if node in self.sharing.bundles:
            found = self.current.items.pop(node, None)
            if found is None:
                return None
            count = len(node.type_as(Items).items)
            items = self.after.unpacked(node) if len(found) < count else []
            return [found.get(i) or self.back.filled(items[i]) for i in range(count)]
        if not self.sharing.has_shadow(node):
            return self.take(node)
        if not kind_of(node.type).container:
            return self.withdraw(node)
        leaves = self.after.leaves(node)
        outline = self.after.emit(OPS.rebuilt, [node, leaves], node.type)
        return self.back.emit(OPS.rebuilt, [outline, self.withdraw_leaves(leaves)], _nest_cotangent(node.type))

    def pull_back(
        self, node: Apply, op: Primitive, args: Sequence[Node], g: Node | list[Node], keywords: tuple[str, ...] = ()
    ) -> None:
        """Apply the gradient rules of an op whose result is `node`, and give each operand its cotangent."""
        inputs: list[Node] = [node]
        operands = self._forms(args, inputs)
        primals = len(inputs)
        wanted = tuple([i for i in range(1, primals) if inputs[i] in self.activity and holds_inexact(inputs[i].type)])
        if not wanted:
            return
        cotangent = (list if node.type.mutable else tuple, self._forms(g, inputs)) if isinstance(g, list) else primals
        inputs += () if isinstance(g, list) else (g,)
        template, values = template_for(node, op, keywords, inputs, cotangent, operands, wanted), inputs * 2
        for position in template.read if self.sharing.has_changes else ():
            if position < primals:
                values[position] = self.primal(inputs[position], self.before if position else self.after)
        for position, found in template.replay(self.back, self.after, values):
            if kind_of(inputs[position].type).container:
                self.give_leaves(self.before.leaves(inputs[position]), self.back.leaves(found))
            else:
                self.give(inputs[position], found)

    def _forms(self, operands: Sequence[Node], inputs: list[Node]) -> tuple[Form, ...]:
        """Number the operands, and the items of those that are displays, by adding them to `inputs`."""
        forms: list[Form] = []
        for operand in operands:
            if operand in self.sharing.displays:
                assert isinstance(operand, Apply)
                forms.append((operand.type_as(Items).kind, self._forms(operand.args, inputs)))
            else:
                forms.append(len(inputs))
                inputs.append(operand)
        return tuple(forms)

    def _store(self, node: Apply) -> None:
        target, index, value = node.args
        shadow, index = self.shadow(target), self.primal(index, self.before)
        if self.activity.has_any([value]):
            part = self.back.emit(OPS.take_out, [shadow, index], _part_type(shadow, index))
            self._spread_from(node, value, part)
        else:
            self.back.emit(OPS.store, [shadow, index, constant(0.0)], NONE)

    def _accumulate(self, node: Apply) -> None:
        target, index, value = node.args
        if self.activity.has_any([value]):
            shadow, index = self.shadow(target), self.primal(index, self.before)
            part = self.back.emit(OPS.item, [shadow, index], _part_type(shadow, index))
            self._spread_from(node, value, self.back.copied(part, False) if kind_of(part.type).array else part)

    def _spread_from(self, node: Apply, value: Node, g: Node) -> None:
        """The value was broadcast over a part of an array, as it would be by adding it to that part."""
        self.pull_back(node, OPS.add, [Constant(None, g.type), value], g)

    def _take_out(self, node: Apply) -> None:
        target, index = node.args
        g = self.result_cotangent(node) if node in self.activity else None
        assert not isinstance(g, list)
        self.back.emit(OPS.store, [self.shadow(target), self.primal(index, self.before), g or constant(0.0)], NONE)

    def _in_place(self, node: Apply) -> None:
        target, operand = node.args
        operator = node.primitive.like
        assert operator is not None
        self.check_real(node)
        if not self.sharing.has_shadow(node):
            g = self.take(node)
        elif operator in (OPS.add, OPS.subtract) and self.sharing.viewed(node) is not None:
            if self.activity.has_any([operand]):
                g = self.back.copied(self.shadow(target), False)
                self.pull_back(node, operator, [Constant(None, target.type), operand], g)
            return
        else:
            g = self.withdraw(node)
        if g is not None:
            self.pull_back(node, operator, node.args, g)

    def _custom(self, node: Apply) -> None:
        _, instance, backward, _, *args = node.args
        g = self.result_cotangent(node)
        if not isinstance(g, Node):
            return
        assert isinstance(instance, Constant)
        given = self.back.emit(core.call, [instance, backward, g], result_type(instance.value))
        is_row = type(given.type) is Items and len(given.type.items) == len(args)
        if len(args) == 1 and (kind_of(args[0].type).container or not is_row):
            cotangents: list[Node] = [given]
        elif is_row:
            cotangents = self.back.unpacked(given)
        else:
            problem = f"the backward function must give a tuple of {len(args)} cotangents, not {given.type}"
            raise refusal("custom-gradient", problem, node.span)
        for arg, cotangent in zip(args, cotangents):
            if arg in self.activity and cotangent.type is not NONE:
                if kind_of(arg.type).container:
                    self.give_leaves(self.before.leaves(arg), self.back.op(OPS.leaves, cotangent, arg), from_user=True)
                else:
                    self.give(arg, self.conformed(cotangent, arg))

    def conformed(self, g: Node, node: Node) -> Node:
        """A cotangent that the user gave, checked against its value."""
        checked = self.back.emit(OPS.conformed, [g, node], _taken_type(_shadow_type(node.type)))
        return self.back.fitted(checked, node.type)

    def guard(self, unknown: Apply) -> None:
        """Unknown code may look at an array, but a write would go unnoticed, so the program checks for one."""
        for operand in self.activity.guarded_operands(unknown):
            if may_run_code(operand.type):  # its parts may be endless
                leaves: Node = self.before.emit(core.make_list, [operand], Items(list, (operand.type,)))
            else:
                leaves = self.before.leaves(operand)
            self.after.emit(OPS.check_unchanged, [leaves, self.before.copied(leaves, False), line_of(unknown)], NONE)


_STEPS: dict[Role, Callable[[Steps, Apply], object]] = {
    Role.SAME: Steps._same,
    Role.MOVE: Steps._move,
    Role.COMPUTE: Steps._compute,
    Role.STORE: Steps._store,
    Role.ACCUMULATE: Steps._accumulate,
    Role.TAKE_OUT: Steps._take_out,
    Role.IN_PLACE: Steps._in_place,
    Role.CUSTOM: Steps._custom,
}


def cotangent_name(node: Node) -> str | None:
    return f"d_{node.name}" if node.name else None


def _shadow_type(value: Value) -> Value:
    options = members(cotangent_type(value))
    return join_all(Array(each.dtype, each.shape) if type(each) is Array else Array(DOUBLE, ()) for each in options)


def _taken_type(shadow: Value) -> Value:
    arrays = [each for each in members(shadow) if type(each) is Array]
    return join_all(Array(each.dtype, each.shape, None if each.shape is None else not each.shape) for each in arrays)


def _part_type(shadow: Node, index: Node) -> Value:
    return Writer().op(OPS.item, shadow, index).type


def _nest_cotangent(value: Value) -> Value:
    return _taken_type(_shadow_type(value)) if is_number(value) else value.map(_nest_cotangent)
