"""Common subexpression elimination (CSE): work that was done on every path to here is not done again."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property

from attrs import evolve

from anfer import limits
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import NEVER, Array, Const, Symbolic, is_constant, is_leaf
from anfer.analysis.traps import may_trap
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.traits import Trait
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.dataflow.kinds import holds_memory, is_data, is_small
from anfer.optimizer.dataflow.memory import ESCAPES, Memory
from anfer.optimizer.dataflow.mod_ref import is_load
from anfer.optimizer.editing import GONE, Editor
from anfer.optimizer.rewriting.spellings import may_commute

_DISPLAYS = frozenset({core.passing_list, core.make_tuple})  # these cost less to repeat than to name
_NEVER_MERGED = _DISPLAYS | core.EXITS | {core.assume, core.check_bound}
_is_constant = remembered(is_constant)


def eliminate_common(effects: ProgramEffects) -> bool:
    editor = Editor(effects)
    for function in effects.calls_for_editing().functions:
        _Merger(function, editor).visit(function)
    return editor.flush()


def _value_number(value: Node) -> Hashable:
    """Equal for two operands only if they are the same."""
    if type(value) is Constant:
        known = value.type
        return known if type(known) is Const or _is_constant(known) else (id(value.value), known)
    if type(value) is Apply and value.primitive in _DISPLAYS and value.type.weight <= limits.FOLDED_WEIGHT:
        return value.primitive, *map(_value_number, value.args)
    return value


def _in_order(node: Apply) -> Sequence[Node]:
    """`2 * x` is numbered as `x * 2`, and a list of arrays to join as a tuple of them.

    Other operands keep their order, which decides between two NaNs.
    """
    if Trait.JOINS in node.primitive.traits and type(first := node.args[0]) is Apply and first.primitive in _DISPLAYS:
        return [evolve(first, primitive=core.make_tuple), *node.args[1:]]
    if len(node.args) != 2 or type(node.args[0]) is not Constant or node.keywords or not may_commute(node.primitive):
        return node.args
    number, array = (arg.type for arg in node.args)
    is_ordinary = type(number) is Const and type(number.value) in (int, float) and number.value == number.value
    is_real = type(array) is Array and array.dtype is not None and array.dtype.kind != "c"
    return node.args[::-1] if is_ordinary and is_real else node.args


class _Merger:
    def __init__(self, function: Graph, editor: Editor) -> None:
        self.function, self.editor, self.effects = function, editor, editor.effects
        self.available: dict[Hashable, Apply | None] = {}
        self._last_uses: dict[Apply, int] = {}

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.function, self.effects)

    def visit(self, region: Graph) -> None:
        available, hidden = self.available, []  # what a region computes is not available after it
        for node in region.body:
            if node.regions:
                for inner in node.regions:
                    self.visit(inner)
                continue
            if node.primitive in _NEVER_MERGED:
                continue
            key: Hashable = node.type  # one size, however it is computed
            if (mirror := node.primitive.mirror) and len(node.args) == 2 and all(is_leaf(a.type) for a in node.args):
                a, b = map(_value_number, node.args)
                key = node.type, frozenset({(node.primitive, a, b), (mirror, b, a)})
            elif type(key) is not Symbolic:
                key = node.primitive, node.keywords, node.type, *map(_value_number, _in_order(node))
            earlier = available.get(key)
            if earlier is None or earlier.graph is GONE or not self._merge(node, earlier):
                available[key] = node
                hidden.append((key, earlier))
        if region is not self.function:
            available.update(reversed(hidden))

    def _merge(self, node: Apply, earlier: Apply) -> bool:
        editor = self.editor
        if type(node.type) is Symbolic:
            editor.replace(node, earlier)
            editor.remove_if_dead([node])
            return True
        mod_ref = self.effects[node]
        if not mod_ref.only_reads or node.type is NEVER:
            return False
        if (node.primitive is core.call or may_trap(node)) and self.effects.has_traps:
            return False  # the floating-point traps may have been changed between the two
        # A load gives the very object again. Anything else makes a new one, which must be plain data.
        loads = is_load(node)
        if not (loads or is_data(node.type) or Trait.DIALECT in node.primitive.traits):
            return False
        memory = self.memory
        loop = memory.loop_around(node.graph, earlier.graph)
        if not self._is_near(node, earlier, loop):
            return False
        if memory.is_clobbered(node, memory.position[earlier], memory.end_of(loop or node)):
            return False
        if not (loads or self._may_be_one(node, earlier)):
            return False
        self._last_uses[earlier] = max(self._last_use(earlier), self._last_use(node))
        memory.replaced.append((node, earlier))
        editor.replace(node, earlier)
        editor.remove(node)
        editor.remove_if_dead(node.args)
        return True

    def _may_be_one(self, node: Apply, earlier: Apply) -> bool:
        """Whether the program cannot tell one object from two equal ones."""
        memory = self.memory
        if memory.escape_state(node) & ESCAPES and self.effects.tests_identity:
            return False
        if all(memory.keeps_nan(each, self.editor.users(each)) for each in (node, earlier)):
            return False
        if not holds_memory(node.type):
            return True
        if memory.is_written(earlier):
            return False
        if not self.effects[node].aliases:
            return memory.may_share(node, earlier)
        # Two views are alike, but a reshape or a call may also have made two copies.
        return not (memory.escape_state(node) or memory.is_written(node))

    def _last_use(self, node: Apply) -> int:
        if node not in self._last_uses:
            position = self.memory.position
            self._last_uses[node] = max([position[user] for user in self.editor.users(node)], default=position[node])
        return self._last_uses[node]

    def _allocates(self, node: Apply) -> bool:
        if node.regions or not holds_memory(node.type):
            return False
        return node.primitive is core.call or not self.effects[node].aliases

    def _is_near(self, node: Apply, earlier: Apply, loop: Apply | None) -> bool:
        """Keeping the earlier result until now must not add to the peak of memory."""
        if not holds_memory(node.type):
            return True
        memory = self.memory
        needed = memory.end_of(loop) if loop else memory.position[node]
        first = self._last_use(earlier) + 1
        if needed - first > limits.SCANNED_NODES:
            return False
        between = sum(map(self._allocates, memory.nodes[first:needed]))
        return between <= (limits.SHARED_DISTANCE if is_small(node.type) else 0)
