"""Replacing each call of `J(f)` by a call of a function that runs a forward and a reverse pass."""

from __future__ import annotations

import functools
from collections import defaultdict

from attrs import frozen

from anfer.analysis.canonical import canonicalize
from anfer.analysis.constants import constant, constant_for
from anfer.analysis.lattice.functions import Backward
from anfer.analysis.lattice.values import NONE, Array, Items, Value, is_leaf, members
from anfer.autodiff.dataflow.activity import Activity
from anfer.autodiff.dataflow.sharing import Sharing
from anfer.autodiff.exits import give_single_exits
from anfer.autodiff.kinds import kind_of
from anfer.autodiff.private_copy import inlined_copy
from anfer.autodiff.refusals import check_differentiable
from anfer.autodiff.reverse import aliasing
from anfer.autodiff.reverse.arguments import Argument
from anfer.autodiff.reverse.backward import backward_closure, call_directly, graph_made_by
from anfer.autodiff.reverse.sweep import SHADOW_MAP, Reversal, Sweep
from anfer.autodiff.writer import Writer
from anfer.ir import core
from anfer.ir.callgraph import called_from
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Apply, Constant, Graph, Node, functions, link_users
from anfer.ir.language import OPS
from anfer.ir.primitive import WORLD, Primitive
from anfer.ir.regions import without_assumptions
from anfer.ir.traits import Trait
from anfer.jobs import working
from anfer.optimizer.pipeline import simplify

# It keeps the outputs in sight while the graph is simplified.
_OUTPUTS = Primitive("outputs", "outputs", effects=WORLD, inert=True)


@frozen
class _GradSite:
    """The operands of a `J` in a typed program; `anfer.analysis.calls.transformed` describes them."""

    function: Graph
    chosen: tuple[int, ...]
    has_aux: bool
    deferred: bool
    lent: str = ""


def expand(entry: Graph) -> None:
    """Rewrite the program in place, so that no `J` is left. Raises `AnferError` where a gradient cannot pass."""
    with working():
        _Expander(entry).expand_within(entry)
        found = functions(entry)
        nodes = [node for function in found for node in function.walk()]
        markers = OPS.with_gradient, OPS.call_shared, core.J, core.primal
        _remove_markers([node for node in nodes if node.primitive in markers])
        for node in nodes:
            canonicalize(node)
        for function in found:
            link_users(function)


def _remove_markers(nodes: list[Apply]) -> None:
    """A `J(f)` that is passed around before it is called need only carry `f`."""
    is_carried = any(node.primitive is core.primal for node in nodes)
    for node in nodes:
        if node.primitive is OPS.with_gradient:
            node.primitive, node.args = core.assume, node.args[:1]
        elif node.primitive is OPS.call_shared:
            node.primitive = core.call
        elif is_carried and node.primitive is core.primal:
            node.primitive, node.args = core.tuple_getitem, [*node.args, constant(0)]
        elif is_carried:
            node.primitive = core.make_tuple


class _Expander:
    def __init__(self, entry: Graph) -> None:
        self.gradients: dict[_GradSite, Graph | None] = {}  # None while it is being made
        self.backwards: dict[_GradSite, list[Graph]] = defaultdict(list)
        self.provisional: set[_GradSite] = set()  # not reused, since a backward function that they call came later
        self.calls = [(_site_of(call), call) for each in functions(entry) for call in _transform_calls(each)]

    def expand_within(self, entry: Graph) -> None:
        """Inner transforms come first, so an outer one sees only ordinary code, and the two cannot be confused."""
        for function in functions(entry):
            for call in _transform_calls(function):
                if _is_transform(transform := call.args[0]):
                    assert isinstance(transform, Apply)
                    if (gradient := self.gradient(_site_of(call), call.type)) is None:
                        problem = "a function that takes its own gradient has no highest order"
                        raise refusal("unsupported", problem, transform.span)
                    call.args[0] = constant_for(gradient)
                    transform.primitive, transform.args, transform.type = core.assume, [constant(None)], NONE

    def gradient(self, site: _GradSite, value: Value) -> Graph | None:
        if site in self.gradients:
            return self.gradients[site]
        self.gradients[site] = None
        self.expand_within(site.function)
        made = self.gradients[site] = self._for_any_aliasing(site, value)
        if site in self.provisional:
            del self.gradients[site]
        return made

    def backward_graphs(self, caller: _GradSite, backward: Backward) -> list[Graph | None]:
        makers = {site: call.type for site, call in self.calls if backward in call.type.parts[1:]}
        graphs: list[Graph | None] = []
        for site, value in makers.items():
            is_final = self.gradient(site, value) and site not in self.provisional
            graphs += self.backwards[site] if is_final else [*self.backwards[site], None]
        if None in graphs:
            self.provisional.add(caller)
        return graphs

    def _for_any_aliasing(self, site: _GradSite, value: Value) -> Graph:
        """The version for shared arguments is made only if the function may write where that shows."""
        apart, overlap = (None, None) if site.lent else self._differentiated(site, value, False)
        if apart and not overlap:
            return apart
        shared: Graph | AnferError | None
        try:
            shared = None if overlap and not overlap.written else self._differentiated(site, value, True)[0]
        except AnferError as error:
            if not apart:
                raise
            shared = error
        return OPS.gradients().entry_for(site.function, site.chosen, site.lent, apart, shared, overlap, value)

    def _differentiated(self, site: _GradSite, value: Value, shared: bool) -> tuple[Graph, aliasing.Overlap | None]:
        """If `shared`, it works on the arguments that it is given, and not on copies."""
        function = self._prepared(site)
        if function.exit.primitive is not core.return_:
            return function, None
        marker = next(node for node in reversed(function.body) if node.primitive is _OUTPUTS)
        function.body.remove(marker)
        start, skipped, replaced = Writer(span=function.span), set[Node](), dict[Node, Node]()
        link_users(function)
        parameters = [function.parameters[1 + i] for i in site.chosen]
        take = Argument.in_place if shared else Argument.of
        arguments = [take(parameter, start, skipped, replaced) for parameter in parameters]
        function.body.insert(-1, marker)
        for node in function.walk():
            node.args = _as_given(node, function) or [replaced.get(arg, arg) for arg in node.args]
        function.body[:0] = start.emitted
        function.body = [node for node in function.body if node not in replaced or node in start.emitted]
        inputs = [node for argument in arguments for node in argument.inputs]

        def analysed() -> Activity:
            called = called_from(function)
            for each in called:
                link_users(each)
            return Activity(Sharing(called, inputs, skipped, site.deferred, shared), inputs, marker.args)

        activity = analysed()
        if OPS.gradients().resolve_arithmetic(activity):
            activity = analysed()
        check_differentiable(activity)
        function.body.remove(marker)
        overlap = None if shared else aliasing.overlap_in(activity.sharing, parameters)
        reversal = Reversal(activity)
        reversal.write_backwards()
        if graph := graph_made_by(_write_reverse_pass(site, function, reversal, arguments, marker.args, value)):
            self.backwards[site].append(graph)
        return function, overlap

    def _prepared(self, site: _GradSite) -> Graph:
        """A copy of the function in the forms that the sweep knows, which ends by marking its outputs."""
        function = inlined_copy(site.function)
        if function.exit.primitive is core.return_:
            end = function.body.pop()
            writer = Writer(function.body, end.span)
            result = writer.op(OPS.getitem, end.args[0], 0) if site.has_aux else end.args[0]
            writer.emit(_OUTPUTS, _outputs(writer, result), NONE)
            function.body.append(end)
        function = self._simplified(site, function)
        for each in called_from(function):
            give_single_exits(each)
        return function

    def _simplified(self, site: _GradSite, function: Graph) -> Graph:
        while True:
            for each in called_from(function):
                link_users(each)
                Writer().rewrite(each, OPS.gradients().restated)
                link_users(each)
            simplify(function)
            if not call_directly(function, functools.partial(self.backward_graphs, site)):
                break
            function = inlined_copy(function)
        for each in called_from(function):
            link_users(each)  # the optimizer leaves them out of the program's order
            Writer().rewrite(each, OPS.gradients().restated)
        return function


def _as_given(node: Apply, function: Graph) -> list[Node] | None:
    """The operands of a test such as `a is b` on arguments, which their copies would answer otherwise."""
    if Trait.TESTS_SHARING not in node.primitive.traits:
        return None
    operands = list(map(without_assumptions, node.args))
    return operands if all(type(each) is Constant or each in function.parameters for each in operands) else None


def _transform_calls(function: Graph) -> list[Apply]:
    return [node for node in function.walk() if node.primitive is core.call and _is_transform(node.args[0])]


def _is_transform(node: Node) -> bool:
    return type(node) is Apply and node.primitive is core.J and len(node.args) > 1


def _site_of(call: Apply) -> _GradSite:
    return _GradSite(*[arg.value for arg in call.args[0].args])  # type: ignore[attr-defined]


def _outputs(writer: Writer, result: Node) -> list[Node]:
    """The numbers of the result: one by one if it is a plain tuple of them, and otherwise in a list."""
    if is_leaf(result.type) or not kind_of(result.type).varies or not any(part.parts for part in members(result.type)):
        return [result]
    if type(result.type) is Items and all(map(is_leaf, result.type.items)):
        return [result, *writer.unpacked(result)]
    return [result, writer.leaves(result)]


def _write_reverse_pass(
    site: _GradSite, function: Graph, reversal: Reversal, arguments: list[Argument], outputs: list[Node], value: Value
) -> Node:
    """Gives the second half of what the function now returns."""
    backward, back = Graph(f"{function.name}_back", span=function.span), Writer(span=function.exit.span)
    shadow_map: Node = constant(None)
    if reversal.activity.needs_shadow_map:
        shadow_map = back.emit(OPS.new_shadow_map, [], SHADOW_MAP)
        shadow_map.name = "shadow_map"
    sweep = Sweep(reversal, function, back, shadow_map)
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
    (gradients,) = OPS.gradients().silenced(back, 0, [gradients], None, sweep.sharing.functions)
    end = function.body.pop()
    forward = Writer(function.body, end.span)
    if site.deferred:
        back.emit(core.return_, [gradients])
        backward.body = back.emitted
        second = backward_closure(forward, function, backward, value.parts[1])
    else:
        function.body += back.emitted
        second = gradients
    forward.emit(core.return_, [forward.packed([end.args[0], second])])
    return second


def _seed_with(sweep: Sweep, given: Node, outputs: list[Node]) -> None:
    back, (result, *parts) = sweep.back, outputs
    if not parts:
        sweep.give(result, sweep.conformed(given, result))
        return
    cotangents = back.op(OPS.leaves, given, result)
    if is_leaf(parts[0].type):
        for part, cotangent in zip(parts, back.unpacked(cotangents)):
            if part in sweep.activity:
                sweep.give(part, sweep.conformed(cotangent, part))
    elif parts[0] in sweep.activity:
        sweep.give_leaves(parts[0], cotangents, from_user=True)
