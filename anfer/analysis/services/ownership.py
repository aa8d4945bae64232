"""Arrays that only one variable can hold, so that assigning `shape` changes no other, and no other changes them.

Arrays have no address. But if one is made in the present region, the applications since then show where it has gone.
"""

from collections.abc import Sequence

from anfer import limits
from anfer.analysis.context import RuleContext
from anfer.analysis.effects import effects_of
from anfer.analysis.heap.exposure import arrays_in
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.values import Array, Const, Value
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.services.variables import write_slot
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.traits import Trait


def keeps_its_form(machine: Machine, node: Node) -> bool:
    """Whether it is a new array that has only been read or written into, or a tuple that has just been made."""
    made = _origin(node)
    if type(made) is Apply and made.primitive is core.make_tuple:
        return made in machine.region.body[-1:]
    return _is_private(machine, made, machine.region)


def retype_alone(context: RuleContext, owner: Node, new: Value) -> bool:
    """If one variable alone holds the array whose `shape` is being assigned, say so. A global gets the new type."""
    machine, held = machine_of(context), _origin(owner)
    stores = [
        each for each in machine.region.body if each.primitive is core.store_global and _reads(machine, held, each)
    ]
    slot: Slot | None = stores[-1].args[0].known_value if stores else None
    made = _origin(stores[-1].args[1]) if stores else held
    later = _since_made(machine, made, machine.region)
    if later is None or not (_is_only_in(machine, slot) if slot else _is_made_beside(machine, made)):
        return False
    names = [made, held, *(each for each in later if stores and _reads(machine, each, stores[-1]))]
    for each in later:
        is_own = each in stores[-1:] or (each.primitive is core.set_attribute and _origin(each.args[0]) in names)
        may_use_global = slot and (each in stores or _may_call_reader(each, slot, limits.TRACED_CALLS))
        if not is_own and (may_use_global or _may_keep(each, names)):
            return False
    if slot:
        write_slot(machine, slot, new)
    return True


def _origin(node: Node) -> Node:
    while type(node) is Apply and node.primitive is core.assume:
        node = node.args[0]
    return node


def _reads(machine: Machine, node: Node, store: Apply) -> bool:
    """Whether the node is the value of the global that is stored."""
    slot = store.args[0].known_value
    if type(node) is Apply:
        return node.primitive is core.load_global and node.args[0].known_value is slot
    return machine.bound.get(slot) is node


def _is_private(machine: Machine, node: Node, region: Graph, depth: int = limits.TRACED_CALLS) -> bool:
    """Whether it is a new array of the region, which nothing but a `return` has been able to keep."""
    later = _since_made(machine, node, region, depth)
    return later is not None and not any(_may_keep(use, [node]) for use in later if use.primitive is not core.return_)


def _since_made(machine: Machine, made: Node, region: Graph, depth: int = limits.TRACED_CALLS) -> list[Apply] | None:
    """The applications that follow, at any depth. None unless it is a new array of the region."""
    if not (type(made) is Apply and made.graph is region and _gives_new_array(machine, made, depth)):
        return None
    later: list[Apply] = []
    for each in reversed(region.body):
        if each is made:
            return None if any(map(_is_loop, later)) else later
        later += [each, *(inner for nested in each.regions for inner in nested.walk())]
    return None


def _gives_new_array(machine: Machine, node: Apply, depth: int) -> bool:
    if type(node.type) is not Array or node.unresolved:
        return False
    if node.primitive is not core.call:
        return node.primitive.abstract_eval is not None and not _may_keep(node, node.args)
    callee = getattr(node.args[0], "value", None)
    if type(callee) is not Graph or not depth or machine.running.get(callee.origin):
        return False
    if callee.span.source.is_description:  # such as a reader of files
        return not any(arg.type.refs or arrays_in(arg.type) for arg in node.args[1:])
    returned = [(_origin(each.args[0]), each.graph) for each in callee.walk() if each.primitive is core.return_]
    return not any(map(_is_loop, callee.walk())) and all(_is_private(machine, *each, depth - 1) for each in returned)


def _is_loop(node: Apply) -> bool:
    """Its typed body need not show the iterations that were peeled."""
    return node.primitive in (core.loop, core.for_each)


def _is_only_in(machine: Machine, slot: Slot) -> bool:
    """Unknown code cannot read the global, and no local variable can hold a copy, since a top level has none."""
    return machine.site().function is slot.namespace.body and not (slot.shared or slot.clobbered)


def _is_made_beside(machine: Machine, made: Node) -> bool:
    """A local variable keeps a new type only to the end of the source's region, which may be inlined in another."""
    assignments = [each for each in machine.site().function.walk() if each.primitive is core.set_attribute]
    owners = [(each.args[0], each.graph) for each in assignments if each.span == machine.span]
    return len(owners) == 1 and all(
        type(owner) is Apply and owner.graph is region and owner.span == getattr(made, "span", None)
        for owner, region in owners
    )


def _may_call_reader(node: Apply, slot: Slot, depth: int) -> bool:
    """Whether it may run a function that uses the global. Writing that makes each use explicit, by a restart."""
    if node.primitive is not core.call:
        runs_methods = _is_loop(node) or any(arg.type.holds_references for arg in node.args)
        return runs_methods or (not (node.regions or node.primitive in core.EXITS) and effects_of(node).opaque)
    callee = getattr(node.args[0], "value", None)
    if type(callee) is not Graph or not depth:
        return True
    return any(
        any(arg.type is Const(slot) for arg in each.args) or _may_call_reader(each, slot, depth - 1)
        for each in callee.walk()
    )


def _may_keep(node: Apply, names: Sequence[Node]) -> bool:
    """Whether it may store one of these objects, or give that very object. A view is another."""
    given = [at for at, arg in enumerate(node.args) if any(_origin(arg) is _origin(name) for name in names)]
    if not given or node.primitive is core.assume:
        return False
    if node.regions or node.primitive in (core.call, core.store_global, *core.EXITS):
        return True
    effects = effects_of(node)
    is_subscript = Trait.SUBSCRIPT in node.primitive.traits and getattr(node.args[0].type, "dtype", None) is not None
    stores = any(getattr(node.args[at].type, "dtype", None) is None for at in effects.writes if at < len(node.args))
    return effects.opaque or stores or (not is_subscript and any(at in effects.aliases for at in given))
