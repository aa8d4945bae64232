"""Replacing each call of `J(f)` by a call of a function that goes there and back."""

from __future__ import annotations

from attrs import frozen

from anfer.analysis.engine import working
from anfer.analysis.functions import Closure
from anfer.analysis.values import NONE, Array, Items, Value, members
from anfer.autodiff import obstacles
from anfer.autodiff import vocabulary as keys
from anfer.autodiff.activity import Activity
from anfer.autodiff.arguments import Argument, is_leaf
from anfer.autodiff.exits import jump_once, return_once, returns_early
from anfer.autodiff.flattening import called_from, flattened
from anfer.autodiff.kinds import kind_of
from anfer.autodiff.plain_forms import restate
from anfer.autodiff.roles import constant_for, origin_of
from anfer.autodiff.sharing import Sharing
from anfer.autodiff.sweep import BOOK, Reversal, Sweep
from anfer.autodiff.unknowns import resolve_arithmetic
from anfer.autodiff.writer import Writer, constant, hidden, substitute
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Constant, Graph, Node, Signature, functions, link_users
from anfer.ir.primitive import WORLD, Primitive

_OUTPUTS = Primitive(
    "outputs", "outputs", effects=WORLD, inert=True
)  # keeps them in sight while the graph is simplified
_BACKWARD = Signature(("cotangent",))
_MARKERS = (keys.CUSTOM, core.J.key, core.primal.key)


@frozen
class _Site:
    """The operands of a `J` in a typed program; `anfer.analysis.transformed` describes them."""

    function: Graph
    chosen: tuple[int, ...]
    has_aux: bool
    deferred: bool


def expand(entry: Graph) -> None:
    """Rewrite the program in place, so that no `J` is left. Raises `AnferError` where a gradient cannot pass."""
    with working():
        _Expander().expand_within(entry)
        found = functions(entry)
        _remove_markers([node for function in found for node in function.walk() if node.primitive.key in _MARKERS])
        for function in found:
            link_users(function)


def _remove_markers(nodes: list[Apply]) -> None:
    """A `J(f)` that is passed around before it is called need only carry `f`."""
    is_carried = any(node.primitive is core.primal for node in nodes)
    for node in nodes:
        if node.primitive.key == keys.CUSTOM:
            node.primitive, node.args = core.assume, node.args[:1]
        elif is_carried:
            reads = node.primitive is core.primal
            node.primitive, node.args = (
                (core.tuple_getitem, [*node.args, constant(0)]) if reads else (core.make_tuple, node.args)
            )


class _Expander:
    def __init__(self) -> None:
        self.gradients: dict[_Site, Graph | None] = {}  # None while it is being made

    def expand_within(self, entry: Graph) -> None:
        """Inner transforms come first, so an outer one sees only ordinary code, and the two cannot be confused."""
        for function in functions(entry):
            calls = [node for node in function.walk() if node.primitive is core.call and _is_transform(node.args[0])]
            for call in calls:
                if _is_transform(transform := call.args[0]):
                    assert isinstance(transform, Apply)
                    call.args[0] = constant_for(self.gradient(transform, call.type))
                    transform.primitive, transform.args, transform.type = core.assume, [constant(None)], NONE

    def gradient(self, transform: Apply, value: Value) -> Graph:
        site = _Site(*[arg.value for arg in transform.args])  # type: ignore[attr-defined]
        if site not in self.gradients:
            self.gradients[site] = None
            self.expand_within(site.function)
            self.gradients[site] = _differentiated(site, value)
        if (found := self.gradients[site]) is None:
            raise refusal("unsupported", "a function that takes its own gradient has no highest order", transform.span)
        return found


def _is_transform(node: Node) -> bool:
    return type(node) is Apply and node.primitive is core.J and len(node.args) > 1


def _differentiated(site: _Site, value: Value) -> Graph:
    function = _prepared(site)
    if function.exit.primitive is not core.return_:
        return function
    marker = next(node for node in reversed(function.body) if node.primitive is _OUTPUTS)
    function.body.remove(marker)
    start, skipped, replaced = Writer(span=function.span), set[Node](), dict[Node, Node]()
    link_users(function)
    arguments = [Argument.of(function.parameters[1 + i], start, skipped, replaced) for i in site.chosen]
    function.body.insert(-1, marker)
    for node in function.walk():
        node.args = [replaced.get(arg, arg) for arg in node.args]
    function.body[:0] = start.emitted
    function.body = [node for node in function.body if node not in replaced or node in start.emitted]
    inputs = [node for argument in arguments for node in argument.inputs]

    def analysed() -> Activity:
        called = called_from(function)
        for each in called:
            link_users(each)
        return Activity(Sharing(called, inputs, skipped, site.deferred), inputs, marker.args)

    activity = analysed()
    if resolve_arithmetic(activity):
        activity = analysed()
    obstacles.check(activity)
    function.body.remove(marker)
    reversal = Reversal(activity)
    reversal.write_twins()
    _go_back(site, function, reversal, arguments, marker.args, value)
    return function


def _prepared(site: _Site) -> Graph:
    """A copy of the function in the forms that the sweep knows, which ends by marking its outputs."""
    function = flattened(site.function)
    if function.exit.primitive is core.return_:
        end = function.body.pop()
        writer = Writer(function.body, end.span)
        result = writer.op("operator.getitem", end.args[0], 0) if site.has_aux else end.args[0]
        writer.emit(_OUTPUTS, _outputs(writer, result), NONE)
        function.body.append(end)
    function = _simplified(function)
    for each in called_from(function):
        if returns_early(each):
            return_once(each)
        jump_once(each)
    return function


def _simplified(function: Graph) -> Graph:
    from anfer.optimizer import simplify

    while True:
        for each in called_from(function):
            restate(each)
            link_users(each)
        simplify(function)
        if not _call_backward_functions_directly(function):
            break
        function = flattened(function)
    for each in called_from(function):
        restate(each)
    return function


def _call_backward_functions_directly(entry: Graph) -> bool:
    """The analysis knew only their signatures. Whether there was such a call."""
    found = False
    for node in [node for function in called_from(entry) for node in function.walk() if node.primitive is core.call]:
        made = origin_of(node.args[0])
        if type(made) is Apply and made.primitive is core.closure and made.args[0].value.signature is _BACKWARD:  # type: ignore[attr-defined]
            node.args, node.doubtful = [made.args[0].value.body[0].args[0], *made.args[1:], *node.args[1:]], False  # type: ignore[attr-defined]
            found = True
    return found


def _outputs(writer: Writer, result: Node) -> list[Node]:
    """The numbers of the result: one by one if it is a plain tuple of them, and otherwise in a list."""
    if is_leaf(result.type) or not kind_of(result.type).varies or not any(part.parts for part in members(result.type)):
        return [result]
    if type(result.type) is Items and all(map(is_leaf, result.type.items)):
        return [result, *writer.unpacked(result)]
    return [result, writer.leaves(result)]


def _go_back(
    site: _Site, function: Graph, reversal: Reversal, arguments: list[Argument], outputs: list[Node], value: Value
) -> None:
    backward, opening = Graph(f"{function.name}_back", span=function.span), Writer(span=function.exit.span)
    book = opening.emit("anfer.new_book", [], BOOK) if reversal.activity.needs_book else constant(None)
    book.name = "book" if reversal.activity.needs_book else None
    sweep = Sweep(reversal, function, book)
    back = sweep.back
    back.emitted += opening.emitted
    back.span = opening.span
    if site.deferred:
        _seed_with(sweep, backward.add_parameter("cotangent", value.parts[1].parameters[0]), outputs)  # type: ignore[attr-defined]
    else:
        (output,) = outputs
        is_scalar = is_leaf(output.type) and all(type(o) is not Array or o.shape == () for o in members(output.type))
        sweep.give(output, back.filled(output, 1) if is_scalar else sweep.conformed(constant(1.0), output))
    sweep.run(function)
    back.span = function.span
    claimed: set[Node] = set()
    gradients = back.packed([argument.gradient(sweep, claimed) for argument in arguments])
    for argument in arguments:
        argument.isolate(sweep)
    end = function.body.pop()
    there = Writer(function.body, end.span)
    if site.deferred:
        back.emit(core.return_, [gradients])
        backward.body = back.emitted
        second = _closure(there, function, backward, value.parts[1])
    else:
        function.body += back.emitted
        second = gradients
    there.emit(core.return_, [there.packed([end.args[0], second])])


def _seed_with(sweep: Sweep, given: Node, outputs: list[Node]) -> None:
    back, (result, *parts) = sweep.back, outputs
    if not parts:
        sweep.give(result, sweep.conformed(given, result))
        return
    slopes = back.op(keys.LEAVES, given, result)
    if is_leaf(parts[0].type):
        for part, slope in zip(parts, back.unpacked(slopes)):
            if part in sweep.activity:
                sweep.give(part, sweep.conformed(slope, part))
    elif parts[0] in sweep.activity:
        sweep.give_leaves(parts[0], slopes, from_user=True)


def _closure(there: Writer, function: Graph, backward: Graph, value: Value) -> Node:
    """The backward function as a value, which hands what it captures to the graph that does the work."""
    needed = hidden(function, backward)
    (cotangent,) = backward.parameters
    backward.parameters = []
    substitute(backward, {node: backward.add_parameter(node.name, node.type) for node in needed})
    backward.parameters.append(cotangent)
    outer = Graph("backward", span=function.span, captures=len(needed), signature=_BACKWARD)
    writer = Writer(outer.body, there.span)
    operands = [outer.add_parameter(parameter.name, parameter.type) for parameter in backward.parameters]
    writer.emit(core.return_, [writer.emit(core.call, [constant_for(backward), *operands], backward.exit.args[0].type)])
    return there.emit(core.closure, [Constant(outer, Closure(outer)), *needed], value)
