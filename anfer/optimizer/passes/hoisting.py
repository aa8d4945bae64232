"""Loop-invariant code motion. What moves must be removable, since the loop might never have reached it."""

from anfer.ir import core
from anfer.ir.graph import Apply, Graph
from anfer.ir.regions import LOOPS, region_of
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.dataflow.kinds import holds_memory, is_data, is_small
from anfer.optimizer.dataflow.memory import ESCAPES, FACTOR, Memory
from anfer.optimizer.dataflow.mod_ref import is_load


def hoist(effects: ProgramEffects) -> bool:
    changed = False
    for function in effects.calls_for_editing().functions:
        if any(node.primitive in LOOPS for node in function.walk()):
            changed |= _hoist_within(function, effects, Memory(function, effects))
    return changed


def _hoist_within(region: Graph, effects: ProgramEffects, memory: Memory) -> bool:
    body: list[Apply] = []
    changed = False
    for node in region.body:
        for inner in node.regions:
            changed |= _hoist_within(inner, effects, memory)
        if node.primitive in LOOPS and (invariant := _worth_moving(node, _invariant(node, effects, memory), effects)):
            node.regions[0].body = [each for each in node.regions[0].body if each not in invariant]
            for each in invariant:
                each.graph = region
            # An iterable that is written in the loop's header stays next to it.
            at = len(body) - _is_header(body[-1], node, effects) if body else 0
            body[at:at] = invariant
            changed = True
        body.append(node)
    region.body = body
    return changed


def _is_header(node: Apply, loop: Apply, effects: ProgramEffects) -> bool:
    return not node.regions and node.users == [loop] and effects[node].only_reads


def _invariant(loop: Apply, effects: ProgramEffects, memory: Memory) -> dict[Apply, None]:
    body, first, last = loop.regions[0], memory.position[loop], memory.end_of(loop)
    found: dict[Apply, None] = {}
    for node in body.body[:-1]:
        if node.regions or node.primitive is core.assume or not (is_data(node.type) or _is_borrowed(node)):
            continue
        if any(region_of(arg) is body and arg not in found for arg in node.args):
            continue
        if not effects.is_removable(node) or memory.is_clobbered(node, first, last):
            continue
        if _is_borrowed(node) or _one_serves_all(node, effects, memory):
            found[node] = None
    return found


def _is_borrowed(node: Apply) -> bool:
    """Whether it gives an object that is already there, or a list that its one user reads and forgets."""
    return is_load(node) or node.primitive is core.passing_list


def _one_serves_all(node: Apply, effects: ProgramEffects, memory: Memory) -> bool:
    """Whether no iteration can tell that it no longer has a result of its own."""
    state = memory.escape_state(node)
    if not holds_memory(node.type):
        return not ((state & ESCAPES and effects.tests_identity) or memory.keeps_nan(node, node.users))
    return not (state & ESCAPES or state & FACTOR == FACTOR or memory.is_written(node))


def _worth_moving(loop: Apply, invariant: dict[Apply, None], effects: ProgramEffects) -> dict[Apply, None]:
    """A large result would live through the whole loop, so it stays unless it already does."""
    body = loop.regions[0].body
    order = {node: at for at, node in enumerate(body)}
    allocating = [at for at, node in enumerate(body) if node not in invariant and _allocates(node, effects)]

    def spans_allocations(node: Apply) -> bool:
        last_use = max([order.get(user, len(body)) for user in node.users], default=0)
        return not allocating or (order[node] < allocating[0] and allocating[-1] <= last_use)

    def must_stay(node: Apply) -> bool:
        if all(user in invariant for user in node.users):
            return False
        if node.primitive in (core.passing_list, core.make_tuple):
            return True  # it reads better where it is used, and costs next to nothing
        viewed = node.args if effects[node].aliases else ()  # a view keeps alive what it views
        heavy = _allocates(node, effects) or any(arg in invariant and not is_small(arg.type) for arg in viewed)
        return heavy and not spans_allocations(node)

    # What stays keeps its users with it, and then its operands have a user that stays.
    waiting = list(invariant)
    while waiting:
        if (node := waiting.pop()) in invariant and must_stay(node):
            staying = [node]
            for each in staying:
                if each in invariant:
                    del invariant[each]
                    staying += each.users
                    waiting += [arg for arg in each.args if type(arg) is Apply]
    return invariant


def _allocates(node: Apply, effects: ProgramEffects) -> bool:
    if node.regions or node.primitive is core.call:
        return not (node.type and is_data(node.type) and is_small(node.type))
    return holds_memory(node.type) and not effects[node].aliases and not is_small(node.type)
