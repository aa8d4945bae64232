"""What a function may write when library code calls it, out of sight of the reverse pass.

Such a function has no typed graph, so this judges its operations, and those of the helpers it calls, by their declared
effects on operands of any type. A method may be any of that name that an array or a container has.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache

from anfer.analysis.heap.namespaces import Namespace
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import ANY, Instance, NamespaceValue, Opaque, Value, inside, members
from anfer.analysis.reporting.faults import Unknown
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, without_member_name
from anfer.ir.language import OPS
from anfer.ir.primitive import BY_KEY, Effects, Primitive
from anfer.ir.regions import inflows, owner_of, without_assumptions
from anfer.ir.spelling import Method, Syntax
from anfer.ir.traits import Trait
from anfer.ops.declare import CONTAINERS
from anfer.ops.originals import np
from anfer.ops.python.library import Wrapping
from anfer.ops.python.objects.data_model import special_names
from anfer.ops.python.protocols.unpacking import unpack

Members = tuple[Namespace, Set[str]]  # a class or a module, and those of its members that may run without being named

_COMPARING = special_names("eq ne lt le gt ge hash")
_TESTING = special_names("bool len")
_ITERATING = special_names("iter next getitem")
_MANAGING = special_names("enter exit")
_OPERATORS = (
    _COMPARING
    | _TESTING
    | special_names("contains getitem repr str format index int float round abs neg add sub mul truediv pow matmul")
)
_READS_MEMBER = (core.attribute, core.method)
_ASSIGNING = (OPS.setitem, core.set_attribute, core.store_global)  # their effects name no written operand in particular


def may_store(callback: Value, given: Sequence[Value] = ()) -> bool:
    """Whether it may put a value anywhere that outlasts its call. Its arguments are parts of the `given` values."""
    parts, arguments = list(inside(callback)), [part for value in given for part in inside(value)]
    try:
        own = [node for graph in _graphs_of(parts) for node in _walk(graph)]
        names = set(_OPERATORS)
        if any(map(_calls_a_value, own)):
            names.add("__call__")
            own += [node for graph in _graphs_of(arguments) for node in _walk(graph)]
        scopes = [*((scope, {"__call__"}) for scope in _scopes_of(parts)), *((c, names) for c in _scopes_of(arguments))]
        return any(map(_stores, own)) or _helpers_may_store(own, scopes)
    except Unknown:
        return True


def special_method_may_store(node: Apply) -> bool:
    """The same for the special methods that the application may call on objects within its operands."""
    if node.primitive is core.with_ and _is_generator(node.args[0].type):
        return may_store(node.args[0].type)
    try:
        return _helpers_may_store([], _special_methods(node))
    except Unknown:
        return True


def may_use_global_data(node: Apply) -> bool:
    """Whether the functions among its operands, or those special methods, name a variable whose data may change."""
    functions = _graphs_of(_operand_parts(node))
    try:
        scopes = [(cls, {*names, node.member or "__call__"}) for cls, names in _special_methods(node)]
        found = _with_helpers([each for graph in functions for each in _walk(graph)], scopes)
    except Unknown:
        return True
    slots = {each.args[0].known_value for each in found if each.primitive in (core.load_global, core.store_global)}
    return any(slot.volatile or slot.namespace.may_hold_data(slot.name) for slot in slots)


def _is_generator(manager: Value) -> bool:
    return any(type(each) is Opaque and each.kind is Wrapping.MANAGER for each in members(manager))


def _special_methods(node: Apply) -> list[Members]:
    if node.primitive is core.with_:
        names = _MANAGING
    elif node.primitive is core.for_each:
        names = _ITERATING
    elif node.primitive is core.cond:
        names = _TESTING
    elif node.primitive.traits & {Trait.MOVES, Trait.CONTAINER}:
        names = _COMPARING | {"__index__"}
    else:
        names = _OPERATORS | _ITERATING
    classes = {part.kind for part in _operand_parts(node) if type(part) is Instance}
    return [(cls, names) for cls in classes]


def _operand_parts(node: Apply) -> list[Value]:
    """The operand of an unresolved application may have escaped, and then only its source tells its class."""
    return [part for arg in node.args for each in (arg, without_assumptions(arg)) for part in inside(each.type)]


def _graphs_of(parts: Sequence[Value]) -> Iterable[Graph]:
    return dict.fromkeys(part.graph for part in parts if type(part) is Closure)


def _scopes_of(parts: Sequence[Value]) -> list[Namespace]:
    classes = [part.kind for part in parts if type(part) is Instance]
    return [*classes, *(part.namespace for part in parts if type(part) is NamespaceValue)]


def _calls_a_value(node: Apply) -> bool:
    """Whether it calls something other than a global function."""
    if node.primitive is not core.call or type(callee := node.args[0]) is Constant:
        return False
    return type(callee) is not Apply or callee.primitive is not core.load_global


def _helpers_may_store(own: list[Apply], scopes: Sequence[Members]) -> bool:
    writes = (node for node in _with_helpers(own, scopes)[len(own) :] if _stores(node))
    return any(node.args and not _is_local(_target(node)) for node in writes)


def _with_helpers(own: list[Apply], scopes: Sequence[Members]) -> list[Apply]:
    """These applications, then those of all that they call. Each helper may name more methods, hence the fixpoint."""
    found, graphs = list(own), set[Graph]()
    while new := dict.fromkeys(graph for graph in _callees(found, scopes) if graph not in graphs):
        graphs.update(new)
        found += [node for graph in new for node in _walk(graph)]
    return found


def _walk(function: Graph) -> Iterator[Apply]:
    """Its applications, and those of the functions that are defined in it."""
    graphs = [function]
    for graph in graphs:
        for node in graph.open().walk():
            yield node
            values = (arg.value for arg in node.args if type(arg) is Constant)
            graphs += [value for value in values if type(value) is Graph and value not in graphs]


def _callees(nodes: list[Apply], scopes: Sequence[Members]) -> Iterator[Graph]:
    named = {node.op_name for node in nodes if node.primitive in _READS_MEMBER}
    for slot in {node.args[0].known_value for node in nodes if node.primitive is core.load_global}:
        yield from slot.namespace.callees(slot.name, named)
    for scope, implicit in scopes:
        for name in {*named, *implicit}:
            yield from scope.callees(name, named)


@cache
def _methods() -> dict[str, list[Primitive]]:
    """By name. `at` stands for that of any ufunc."""
    from anfer.ops.python.stdlib import collections  # noqa: F401

    found = {"at": [BY_KEY["numpy.add.at"]]}
    for op in list(BY_KEY.values()):
        if op.owner in (np.ndarray, set, *CONTAINERS) and type(op.spelling) is Method:
            found.setdefault(op.spelling.name, []).append(op)
    return found


def _meanings(node: Apply) -> Sequence[Primitive]:
    return _methods().get(node.op_name, ()) if node.primitive is core.method else [node.primitive]


def _may_have(node: Apply, trait: Trait) -> bool:
    return any(trait in op.traits for op in _meanings(node))


def _effects(op: Primitive, node: Apply) -> Effects:
    if isinstance(op.effects, Effects):
        return op.effects
    args = without_member_name(node.primitive, node.args)
    return op.effects(op.schema.locate([arg.type or ANY for arg in args], node.keywords))


def _stores(node: Apply) -> bool:
    """Whether it may write into an array, or put a value into a container or a variable."""
    if node.primitive in _ASSIGNING or "out" in node.keywords:
        return True
    # Such syntax as `a, b = pair` writes only to an iterator, and a test of sharing only to keep arrays apart.
    if type(node.primitive.spelling) is Syntax and node.primitive is not core.cell_set:
        return False
    if _may_have(node, Trait.REMOVES) or _may_have(node, Trait.TESTS_SHARING):
        return False
    is_given_values = len(without_member_name(node.primitive, node.operands)) > 1
    return any(_written(op, node) and (is_given_values or op.owner is np.ndarray) for op in _meanings(node))


def _written(op: Primitive, node: Apply) -> tuple[int, ...]:
    """Code that the op calls is judged by itself."""
    effects = _effects(op, node)
    return () if effects.opaque else effects.writes


def _reads_part(node: Apply) -> bool:
    return node.primitive in _READS_MEMBER or node.primitive is OPS.getitem


def _target(write: Apply) -> Node:
    """An output may also be given by position."""
    args = without_member_name(write.primitive, write.args)
    written = [at for op in _meanings(write) for at in _written(op, write) if at < len(args)]
    return write.attributes.get("out", args[max(written, default=0)])


def _is_local(target: Node) -> bool:
    """Whether the function made the object itself, so that a write to it shows only in what the function returns."""
    found = [(target, False)]
    for node, is_owner in found:  # an owner is what the target is a part of
        if (sources := _sources(node)) is not None:
            is_owner |= type(node) is Apply and _reads_part(node)
            found += [(source, is_owner) for source in sources if (source, is_owner) not in found]
        elif not _is_new(node) or (is_owner and _is_container(node)):  # a new container may hold older objects
            return False
    return True


def _sources(node: Node) -> Sequence[Node] | None:
    """The values that this one may be, or be a part of. None if it starts here."""
    if type(node) is Apply:
        if node.primitive is core.make_tuple:
            return node.args
        hands_on = node.primitive in (unpack, core.tuple_getitem) or node.primitive.traits & {
            Trait.IDENTITY,
            Trait.IN_PLACE,
        }
        return node.args[:1] if hands_on or (_reads_part(node) and not _is_container(node)) else None
    arriving = inflows(owner).get(node) if (owner := owner_of(node)) else None
    return None if arriving is None else [source for source, _ in arriving]


def _is_new(node: Node) -> bool:
    if type(node) is Constant:
        return node.value is core.UNBOUND or type(node.value) in (int, float, str)
    if type(node) is Parameter:
        return node.graph.name in ("__init__", "__post_init__") and node is node.graph.parameters[0]
    if type(node) is not Apply:
        return False
    is_fresh = Trait.ARRAY_LIKES in node.primitive.traits and not _effects(node.primitive, node).aliases
    return is_fresh or Trait.OPERATOR in node.primitive.traits or _is_container(node)


def _is_container(node: Node) -> bool:
    """Whether it is a new one. The copy of an array counts, since its receiver may as well be a list."""
    if type(node) is not Apply:
        return False
    op = node.primitive
    return op in (core.make_list, core.make_dict) or op.run in (set, *CONTAINERS) or _may_have(node, Trait.COPIES)
