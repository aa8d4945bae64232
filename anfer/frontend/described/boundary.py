"""Where analysed code meets a description: calling one, and handing its objects to NumPy."""

from collections.abc import Sequence

from attrs import evolve

from anfer import limits
from anfer.analysis.calls.evaluators import operands_for
from anfer.analysis.calls.summaries import invoke
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.frames import Finding, PathEnds
from anfer.analysis.lattice.functions import Closure, PrimitiveFunction
from anfer.analysis.lattice.values import Array, Instance, Items, Many, Union, Value
from anfer.analysis.machine import machine_of
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir import core
from anfer.ir.errors import Call
from anfer.ir.graph import Constant, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.ir.source import Span
from anfer.ir.traits import Trait
from anfer.ops.libraries import StatedCode
from anfer.ops.python.objects.classes import Class, class_of
from anfer.ops.python.objects.data_model import is_special

# These come of an argument that the description's code did not expect, and say nothing of the library.
_ACCIDENTS = frozenset({"attribute", "none", "name", "import", "type", "truth", "unpack", "unsupported"})
_MAKE_ARRAYS = frozenset(f"numpy.{name}" for name in ("array", "asarray", "ascontiguousarray", "asfortranarray"))


def call_description(context: RuleContext, callee: Node, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    """To its caller a described function is one operation, which gives a result, must fail, or is unknown."""
    machine, title = machine_of(context), _title(context, callee, args)
    findings, body, span, depth = machine.frame.findings, machine.region.body, machine.span, machine.undecided_depth
    try:
        operands = operands_for(machine, callee, args, keywords)
    except Fault:
        raise Unknown(f"this form of {title} is not described") from None
    graph = callee.type_as(Closure).graph
    entry, found, written, node = machine.store.fork(), len(findings), len(body), None
    try:
        node = yield from invoke(machine, graph, operands)
        fails = machine.store.doomed and not entry.doomed
    except PathEnds:
        fails = True
    for at, each in enumerate(findings[found:], found):
        if _is_advice(each) and each.diagnostic.span.source.is_description:
            findings[at] = evolve(each, diagnostic=evolve(each.diagnostic, span=span, chain=()))
    own = [each for each in findings[found:] if each.diagnostic.span.source.is_description and not _is_advice(each)]
    findings[found:] = [_called_from(span, each) for each in findings[found:] if each not in own]
    certain = [each for each in own if each.undecided_depth <= depth]
    met = own[: own.index(certain[0]) + 1] if certain else own  # the library gets no further than its first refusal
    is_confused = any(_is_accident(each.diagnostic.code) for each in met)
    in_callback = any(each.exception for each in findings[found:])
    is_explained = not fails or in_callback or _never_returns(graph)
    if is_explained and not (certain or is_confused):
        if node is None:
            raise PathEnds
        return node
    machine.store = entry
    del body[written:]
    if is_confused or not certain or (first := certain[0]).exception is None:
        raise Unknown(f"{title} is not described for these arguments")
    code, message = first.diagnostic.code, first.diagnostic.message
    if not span.source.is_description:
        code, message = str(code), f"{title}: {message}"
    raise Fault(first.exception, code, message, first.sizes)


def _never_returns(graph: Graph) -> bool:
    """As a function that is there to exit."""
    return all(node.primitive is not core.return_ for node in graph.walk())


def _is_advice(finding: Finding) -> bool:
    return finding.diagnostic.severity == "warning" and not _is_accident(finding.diagnostic.code)


def _is_accident(code: str) -> bool:
    return code in _ACCIDENTS and type(code) is not StatedCode


def _title(context: RuleContext, callee: Node, args: Sequence[Node]) -> str:
    """As the user would name it. A description may share one method among many classes."""
    graph = callee.type_as(Closure).graph
    is_method = args and graph.parameters[graph.captures :] and graph.parameters[graph.captures].name == "self"
    if is_method and (cls := class_of(context.load(args[0].type))):
        name = cls.name.lstrip("_")
        return name if is_special(graph.name) or not graph.name.isidentifier() else f"{name}.{graph.name}"
    return graph.name


def _called_from(span: Span, finding: Finding) -> Finding:
    """An error in the user's callback. Its chain of calls leaves the description out."""
    match finding.diagnostic.chain:
        case (*inner, callback, _):
            return evolve(finding, diagnostic=evolve(finding.diagnostic, chain=(*inner, Call(callback.callee, span))))
    return finding


def with_described_operands(
    context: RuleContext, primitive: Primitive, args: Sequence[Node], keywords: Keywords
) -> Step[Node] | None:
    """An array operation that is given described objects, if their classes say what becomes of it."""
    is_of_array = primitive.key.startswith(("ndarray.", "operator.")) and type(args[0].type) is Array
    if not (is_of_array or Trait.ARRAY_LIKES in primitive.traits):
        return None
    objects = _objects_in(context, [arg.type for arg in args])
    if not objects or not all(cls.is_described and _method(context, cls, "__array__") for cls in objects.values()):
        return None
    is_rule = primitive.key.startswith("own.") and Trait.ELEMENTWISE not in primitive.traits  # and not a ufunc
    converts = is_rule or primitive.key in _MAKE_ARRAYS or primitive.key.startswith("ndarray.")
    has_subclass = any(cls.real_base not in (None, object) for cls in objects.values())  # of `ndarray`
    if not converts or (has_subclass and (primitive.key == "ndarray.dot" or "subok" in keywords)):
        for owner, cls in objects.items():
            if hook := _method(context, cls, "__numpy_call__"):
                leading = Constant(None, owner), context.node_for(PrimitiveFunction(primitive))
                return context.call(hook, [*leading, *args], keywords)
    return _apply_to_arrays(context, primitive, args, keywords)


def _objects_in(context: RuleContext, values: Sequence[Value]) -> dict[Value, Class]:
    """The instances among the values, and in the sequences that NumPy would look into."""
    pending, found = [value for value in dict.fromkeys(values) if value.refs], {}
    for value in pending:
        contents = context.load(value)
        if type(contents) is Instance:
            found[value] = contents.kind
        elif isinstance(contents, Items | Many | Union):
            pending += [part for part in dict.fromkeys(contents.parts) if part.refs and part not in pending]
    return found


def _method(context: RuleContext, cls: Class, name: str) -> Node | None:
    found = cls.find(context, name)
    return found if found and type(found.type) is Closure else None


def _apply_to_arrays(context: RuleContext, op: Primitive, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    converted: list[Node] = []
    for arg in args:
        value = yield from _as_arrays(context, arg.type, limits.GROWING_DEPTH)
        converted.append(arg if value is arg.type else Constant(None, context.materialise(value)))
    if _objects_in(context, [arg.type for arg in converted]):
        return context.residualize(op, args, context.unknown("an object is used as an array"), keywords)
    return (yield from context.apply(op, converted, keywords))


def _as_arrays(context: RuleContext, value: Value, depth: int) -> Step[Value]:
    """The value with the result of `__array__` in place of each object."""
    contents = context.load(value)
    if type(contents) is Instance and (convert := _method(context, contents.kind, "__array__")):
        return (yield from context.call_values(convert.type, value))
    if not (depth and isinstance(contents, Items | Many | Union) and _objects_in(context, [value])):
        return value
    parts = []
    for part in contents.parts:
        parts.append((yield from _as_arrays(context, part, depth - 1)))
    return contents.rebuild(parts)
