"""What a function may write when library code calls it, out of sight of the reverse pass.

Such a function has no typed graph, so this judges its operations by their names, and those of the helpers it calls.
"""

from collections.abc import Iterable, Iterator, Sequence, Set

from anfer.analysis.heap.namespaces import Namespace
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import Instance, NamespaceValue, Value, inside
from anfer.analysis.reporting.faults import Unknown
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter
from anfer.ir.regions import inflows, owner_of
from anfer.ir.traits import Trait
from anfer.ops.python.objects.data_model import special_names

Members = tuple[Namespace, Set[str]]  # a class or a module, and those of its members that may run without being named

_COMPARING = special_names("eq ne lt le gt ge hash")
_TESTING = special_names("bool len")
_ITERATING = special_names("iter next getitem")
_OPERATORS = (
    _COMPARING
    | _TESTING
    | special_names("contains getitem repr str format index int float round abs neg add sub mul truediv pow matmul")
)
_READS_MEMBER = (core.attribute, core.method)
_HAND_ON = ("unpack", "tuple_getitem", "check_bound")
_WRITES_ARRAY = ("setitem", "fill", "copyto", "put", "at")
_FILLS_CONTAINER = ("append", "appendleft", "extend", "insert", "setdefault", "update")
_MAKES_ARRAY = ("array", "copy", "empty", "zeros", "ones", "full", "empty_like", "zeros_like")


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
        return any(_writes_array(node) or _stores(node) for node in own) or _helpers_may_store(own, scopes)
    except Unknown:
        return True


def special_method_may_store(node: Apply) -> bool:
    """The same for the special methods that the application may call on objects within its operands."""
    if node.primitive is core.for_each:
        names = _ITERATING
    elif node.primitive is core.cond:
        names = _TESTING
    elif node.primitive.traits & {Trait.MOVES, Trait.CONTAINER}:
        names = _COMPARING
    else:
        names = _OPERATORS | _ITERATING
    classes = {part.kind for arg in node.args for part in inside(arg.type) if type(part) is Instance}
    try:
        return _helpers_may_store([], [(cls, names) for cls in classes])
    except Unknown:
        return True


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
    """Each helper may name more methods, so this is a fixpoint."""
    found, graphs = list(own), set[Graph]()
    while new := dict.fromkeys(graph for graph in _callees(found, scopes) if graph not in graphs):
        graphs.update(new)
        found += [node for graph in new for node in _walk(graph)]
    writes = (node for node in found[len(own) :] if _writes_array(node) or _stores(node))
    return any(node.args and not _is_local(_target(node)) for node in writes)


def _walk(function: Graph) -> Iterator[Apply]:
    """Its applications, and those of the functions that are defined in it."""
    graphs = [function]
    for graph in graphs:
        for node in graph.open().walk():
            yield node
            values = (arg.value for arg in node.args if type(arg) is Constant)
            graphs += [value for value in values if type(value) is Graph and value not in graphs]


def _callees(nodes: list[Apply], scopes: Sequence[Members]) -> Iterator[Graph]:
    members = {node.op_name for node in nodes if node.primitive in _READS_MEMBER}
    for slot in {node.args[0].value for node in nodes if node.primitive is core.load_global}:  # type: ignore[attr-defined]
        yield from slot.namespace.callees(slot.name, members)
    for scope, implicit in scopes:
        for name in {*members, *implicit}:
            yield from scope.callees(name, members)


def _writes_array(node: Apply) -> bool:
    return Trait.IN_PLACE in node.primitive.traits or node.op_name in _WRITES_ARRAY or "out" in node.keywords


def _stores(node: Apply) -> bool:
    return node.primitive in (core.cell_set, core.store_global, core.set_attribute) or node.op_name in _FILLS_CONTAINER


def _reads_part(node: Apply) -> bool:
    return node.primitive in _READS_MEMBER or node.primitive.key == "operator.getitem"


def _target(write: Apply) -> Node:
    return write.attributes.get("out", write.args[0])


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
        key = node.primitive.key
        if node.primitive is core.make_tuple:
            return node.args
        hands_on = _reads_part(node) or key in _HAND_ON or Trait.IN_PLACE in node.primitive.traits
        return node.args[:1] if hands_on and node.op_name != "copy" else None
    arriving = inflows(owner).get(node) if (owner := owner_of(node)) else None
    return None if arriving is None else [source for source, _ in arriving]


def _is_new(node: Node) -> bool:
    if type(node) is Constant:
        return node.value is core.UNBOUND or type(node.value) in (int, float, str)
    if type(node) is Parameter:
        return node.graph.name in ("__init__", "__post_init__") and node is node.graph.parameters[0]
    is_computed = type(node) is Apply and Trait.OPERATOR in node.primitive.traits
    return is_computed or _is_container(node) or _name_of_callee(node) in _MAKES_ARRAY


def _is_container(node: Node) -> bool:
    is_display = type(node) is Apply and node.primitive in (core.make_list, core.make_dict)
    return is_display or _name_of_callee(node) in ("list", "dict", "set")


def _name_of_callee(node: Node) -> str | None:
    """That of the library function that gave the value."""
    if type(node) is not Apply:
        return None
    if node.primitive is core.call:
        return getattr(getattr(node.args[0], "value", None), "__name__", None)
    return node.op_name
