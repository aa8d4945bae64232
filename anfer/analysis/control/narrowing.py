"""What a branch learns from its test."""

from collections.abc import Iterator, Sequence

from anfer import limits
from anfer.analysis.context import RuleContext, Step
from anfer.analysis.frames import PathEnds
from anfer.analysis.heap.path_facts import PathFacts
from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import ANY, NEVER, Array, Const, Items, Many, Ref, Table, Value, members, size_of
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.reporting.faults import Fault
from anfer.analysis.services.nodes import retyped
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, Result
from anfer.ir.language import OPS
from anfer.ir.primitive import VIEW, Effects
from anfer.ir.regions import region_of, without_assumptions
from anfer.ir.schema import split_keywords

_MEMBERS = 16  # a larger union is of many objects of one kind, and no test tells those apart
_DEPTH = 5  # operations between a test and a value that it narrows


def narrow(
    machine: Machine, test: Node, truth: bool, version: int | None = None, closed: frozenset[Graph] = frozenset()
) -> Step[None]:
    """Narrow the environment, given the truth of an untyped node.

    `version` is the heap's at the test, if the store is still as it was then. `closed` are regions that have been left.
    """
    if type(test) is Result and test.owner.primitive is core.cond:
        # `a and b` is true only through one branch, whose test and result then hold too.
        owner, index = test.owner, test.owner.results.index(test)
        branches = zip((True, False), owner.regions)
        ways = [(taken, region) for taken, region in branches if _may_give(region, taken, index, truth)]
        if len(ways) == 1:
            taken, region = ways[0]
            yield from narrow(machine, owner.args[0], taken, version, closed)
            yield from narrow(machine, region.exit.args[index], truth, version, closed | {region})
            return
    if type(test) is Apply and test.primitive is OPS.not_:
        yield from narrow(machine, test.args[0], not truth, version, closed)
        return
    env = machine.frame.env
    for subject in dict.fromkeys(_leaves(test, _DEPTH)):
        if subject in env and 1 < len(members(env[subject].type)) <= _MEMBERS and _is_visible(subject, closed):
            kept = []
            for member in members(env[subject].type):
                if (yield from _possible(machine, test, truth, subject, member, closed)):
                    kept.append(member)
            if kept:
                _narrow_in_store(machine, env[subject], join_all(kept), version)
                _rebind(machine, subject, join_all(kept))
    for source, value in machine.domain_policy.narrowed(test, truth):
        if _is_visible(source, closed):
            _narrow_in_store(machine, env[source], value, version)
            _narrow_steady_global(machine, source, value)
            _rebind(machine, source, value)
    if type(test) is Apply and test.primitive is (OPS.equal if truth else OPS.not_equal) and len(test.args) == 2:
        _equate(machine, test.args, closed)


def _may_give(region: Graph, taken: bool, index: int, truth: bool) -> bool:
    """Whether this branch of a conditional may give a result with that truth."""
    if region.exit.primitive is not core.yield_:
        return False
    result = region.exit.args[index]
    assert region.owner is not None
    if result is region.owner.args[0]:
        return taken == truth
    return not (type(result) is Constant and result.value is (not truth))


def _is_visible(node: Node, closed: frozenset[Graph]) -> bool:
    return region_of(node) not in closed


def _is_observation(node: Node) -> bool:
    """Whether evaluating the node again changes nothing."""
    if type(node) is not Apply or node.regions:
        return False
    if not isinstance(effects := node.primitive.effects, Effects):
        return node.primitive.abstract_eval is not None
    return not (effects.writes or effects.world) and node.primitive is not core.closure


def _leaves(node: Node, depth: int) -> Iterator[Node]:
    if type(node) is not Constant:
        if depth and _is_observation(node):
            for arg in node.args:  # type: ignore[attr-defined]
                yield from _leaves(arg, depth - 1)
        yield node


def _rebind(machine: Machine, source: Node, value: Value) -> None:
    frame = machine.frame
    frame.narrowed.append((source, frame.env[source]))
    frame.env[source] = retyped(machine, frame.env[source], value)


def rebind_all(context: RuleContext, typed: Node, value: Value) -> None:
    """Give another type to every variable that holds this very node."""
    machine = machine_of(context)
    viewed = typed.args[0] if type(typed) is Apply and typed.primitive is core.assume else typed
    for source in [source for source, node in machine.frame.env.items() if node is typed or node is viewed]:
        _rebind(machine, source, value)


def refine(context: RuleContext, typed: Node, value: Value) -> None:
    """The same for a node that has just been computed, and for the global that it was read from."""
    machine = machine_of(context)
    if type(typed) is Constant and typed.name:
        machine.frame.env.setdefault(typed, typed)
    elif type(typed) is Apply and typed.primitive is core.load_global and typed in machine.region.body[-2:]:
        slot = typed.args[0].known_value
        if machine.heap.read(machine.store, slot) is typed.type:
            machine.overwrite(slot, value)
    rebind_all(machine, typed, value)


def _narrow_in_store(machine: Machine, node: Node, value: Value, version: int | None) -> None:
    """If the union was just read from a field, a cell or a global, the next read will give no more than this."""
    while type(node) is Apply and node.primitive in (core.assume, core.check_bound):
        node = node.args[0]
    if type(node) is not Apply or machine.read_at.get(node, -1) != version or node.unresolved or not node.args:
        return
    place, *keys = (arg.type for arg in node.args)
    if node.primitive is core.load_global and not machine.frame.foreign:
        machine.store.put(node.args[0].known_value, value)
    elif node.primitive.inert and node.primitive.effects is VIEW and type(place) is Ref and not place.summary:
        contents = machine.load(place)
        is_one_place = type(contents) not in (Many, Table) and all(type(key) is Const for key in keys)
        if is_one_place and contents.parts.count(node.type) == 1:
            machine.store.put(place, contents.map(lambda part: value if part is node.type else part))


def _narrow_steady_global(machine: Machine, source: Node, value: Value) -> None:
    """A global that is bound once has no place in the store. Every read gives one constant, so that is rebound."""
    if type(source) is Apply and source.primitive is core.load_global:
        slot = source.args[0].known_value
        if not slot.volatile and (first := machine.bound[slot]):
            machine.frame.env.setdefault(first, first)
            _rebind(machine, first, value)


def _possible(
    machine: Machine, test: Node, truth: bool, subject: Node, member: Value, closed: frozenset[Graph]
) -> Step[bool]:
    """Evaluate the test again, with one member in place of a union."""
    env = machine.frame.env

    def evaluate(node: Node, depth: int) -> Step[Value]:
        if node is subject:
            return member
        if type(node) is Constant:
            return node.type
        if type(node) is Apply and (subject in _leaves(node, depth) or not _is_visible(node, closed)):
            if not depth or not _is_observation(node):
                return ANY
            operands = []
            for arg in node.args:
                operands.append((yield from evaluate(arg, depth - 1)))
            # An object may have changed since the test looked into it.
            if getattr(node.primitive.effects, "reads", True) and any(value.holds_references for value in operands):
                return ANY
            positional, named = split_keywords(operands, node.keywords)
            return (yield from machine.apply_values(node.primitive, *positional, **named))
        return env[node].type if node in env and _is_visible(node, closed) else ANY

    try:
        value = yield from evaluate(test, _DEPTH)
        if value is NEVER or (value.refs and closed):
            return True
        return (yield from machine.truth(value)) in (None, truth)
    except (Fault, PathEnds):
        return False


def _equate(machine: Machine, sides: Sequence[Node], closed: frozenset[Graph]) -> None:
    """The two sides of a test are equal, and so are the sizes in them."""
    env = machine.frame.env
    if not all(type(side) is Constant or side in env for side in sides):
        return
    left, right = (env.get(side, side).type for side in sides)
    for side, other in ((sides[0], right), (sides[1], left)):
        _learn_shape(machine, side, other, closed)
    pairs = zip(left.items, right.items) if isinstance(left, Items) and isinstance(right, Items) else [(left, right)]
    for pair in pairs:
        path_facts = machine.store.path_facts or PathFacts()
        a, b = (size_of(path_facts.view(value)) for value in pair)
        if a is not None and b is not None and UNKNOWN not in (a, b) and (solution := sizes.solve(a, b)):
            machine.store.path_facts = path_facts.equating(solution)


def _learn_shape(machine: Machine, measure: Node, value: Value, closed: frozenset[Graph]) -> None:
    """`x.ndim`, `x.shape`, `x.shape[i]` or `len(x)` equals the value: fill in what was unknown about `x`."""
    env, axis = machine.frame.env, None
    if type(measure) is Apply and measure.primitive is OPS.getitem and type(measure.args[1].type) is Const:
        axis = size_of(measure.args[1].type)
        measure = measure.args[0]
    typed = without_assumptions(env[measure]) if measure in env else None
    if type(measure) is not Apply or type(typed) is not Apply or len(typed.args) != 1:
        return
    op = typed.primitive.synonym.op if typed.primitive.synonym else typed.primitive
    measured = without_assumptions(typed.args[0])
    subject = next((arg for arg in measure.args if arg in env and without_assumptions(env[arg]) is measured), None)
    if subject is None:
        return
    array = env[subject].type
    if not isinstance(array, Array) or not _is_visible(subject, closed):
        return
    shape: list[Size] | None = None if array.shape is None else list(array.shape)
    size = size_of(value)
    learnt: dict[int, Size | None] = {}
    if op is OPS.ndim and shape is None and isinstance(size, int) and 0 <= size <= limits.ARRAY_RANK:
        shape = [UNKNOWN] * size
    elif op is OPS.shape and axis is None and isinstance(value, Items):
        shape = [UNKNOWN] * len(value.items) if shape is None else shape
        learnt = dict(enumerate(map(size_of, value.items)))
    elif (op is OPS.shape and isinstance(axis, int)) or (op is OPS.len and axis is None):
        learnt = {axis or 0: size}
    if shape is not None:
        for position, known in learnt.items():
            if known is not None and -len(shape) <= position < len(shape) and shape[position] is UNKNOWN:
                shape[position] = known
        scalar = False if shape else array.scalar
        _rebind(machine, subject, Array(array.dtype, tuple(shape), scalar, array.known, array.facts))
