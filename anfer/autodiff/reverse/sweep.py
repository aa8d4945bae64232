"""One reverse sweep over a function, through its regions and calls.

The reverse pass refers to the values of the forward pass directly. Those that a region hides are then saved: by a
branch as results, by a loop on a tape with an entry for each iteration, and by a call in a tuple.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from anfer import limits
from anfer.analysis.constants import constant, constant_for
from anfer.analysis.lattice.order import join, join_all
from anfer.analysis.lattice.values import ANY, BOOL, FLOAT, NONE, Opaque, Value, tuple_of
from anfer.autodiff.dataflow.activity import Activity
from anfer.autodiff.exits import end_of_iteration
from anfer.autodiff.kinds import cotangent_type, kind_of
from anfer.autodiff.reverse.steps import ReverseRegion, Steps, cotangent_name
from anfer.autodiff.roles import Role
from anfer.autodiff.writer import Writer, iterator_over
from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.graph import Apply, Graph, Node, Result
from anfer.ir.language import OPS
from anfer.ir.regions import JUMPS, substitute, used_from

SHADOW_MAP = Opaque(dict, (FLOAT,))


class Reversal:
    """The functions that stay as calls. Each comes to return `(result, saved)`, and gets a function for its reverse
    pass: `backward(shadow_map, saved, cotangent)` gives a tuple of the cotangents of the parameters."""

    def __init__(self, activity: Activity) -> None:
        self.activity = activity
        involved = [function for function in activity.sharing.functions if function in activity.functions]
        returning = [function for function in involved if function.exit.primitive is core.return_]
        self.backwards = {function: Graph(f"{function.name}_back", span=function.span) for function in returning}
        self.results = {function: function.exit.args[0] for function in returning}
        self.calls: dict[Apply, tuple[Graph, list[Node], Node]] = {}  # the callee, the operands, and what it saved
        for function in activity.sharing.functions if returning else ():
            Writer().rewrite(function, self._receive_pair)

    def _receive_pair(self, writer: Writer, node: Apply) -> None:
        """A call becomes the first item of its pair, also on paths that have no reverse pass."""
        if (callee := callee_of(node)) and callee in self.backwards:
            pair = writer.emit(core.call, node.args, tuple_of(node.type, ANY))
            saved = writer.emit(core.tuple_getitem, [pair, constant(1)], ANY)
            saved.name, self.calls[node] = "saved", (callee, node.args[1:], saved)
            node.primitive, node.args = core.tuple_getitem, [pair, constant(0)]

    def is_by_value(self, node: Node) -> bool:
        """Whether it has a cotangent that is passed around as a value, and so no shadow."""
        return node in self.activity and not self.activity.sharing.has_shadow(node)

    def write_backwards(self) -> None:
        for function, backward in self.backwards.items():
            shadow_map = backward.add_parameter("shadow_map", SHADOW_MAP if self.activity.needs_shadow_map else NONE)
            saved = backward.add_parameter("saved", ANY)
            sweep = Sweep(self, function, Writer(backward.body, function.span), shadow_map)
            result = self.results[function]
            if self.is_by_value(result):
                sweep.give(result, backward.add_parameter("d_result", cotangent_type(result.type)))
            sweep.run(function)
            cotangents = [sweep.take_or_zero(p) for p in function.parameters if self.is_by_value(p)]
            sweep.back.emit(core.return_, [sweep.back.packed(cotangents)])
            end = function.body.pop()
            forward = Writer(function.body, end.span)
            forward.emit(core.return_, [forward.packed([result, _save(forward, function, backward, saved)])])

    def cotangent_types(self, function: Graph) -> Value:
        return tuple_of(*[cotangent_type(p.type) for p in function.parameters if self.is_by_value(p)])


def _save(forward: Writer, region: Graph, backward: Graph, arrival: Node) -> Node:
    """Pack what the reverse pass needs of a region. `arrival` is that tuple on the other side."""
    needed, start = used_from(region, backward), Writer(span=forward.span)
    packed = forward.packed(needed)
    if arrival.type is not ANY:  # an entry of a tape, which has had no type until now
        arrival.type = packed.type
    _start_with(backward, start, needed, start.unpacked(start.retyped(arrival, packed.type)))
    return packed


def _start_with(backward: Graph, start: Writer, needed: Sequence[Node], arrived: Sequence[Node]) -> None:
    """Make a region of the reverse pass begin with what `start` wrote, and use the values that arrived."""
    for old, new in zip(needed, arrived):
        new.name = old.name
    substitute(backward, dict(zip(needed, arrived)))
    backward.body[:0] = start.emitted


class Sweep(Steps):
    def __init__(self, reversal: Reversal, function: Graph, back: Writer, shadow_map: Node) -> None:
        super().__init__(reversal.activity, function, back, shadow_map)
        self.reversal = reversal

    def run(self, region: Graph) -> None:
        """Write the reverse pass through a region, whose exit has been dealt with."""
        outer = self.before, self.after
        before, after = self.before, self.after = Writer(), Writer()
        activity, handling, rebuilt = self.activity, self.sharing.handling, [region.exit]
        for node in reversed(region.body[:-1]):
            before.span = after.span = self.back.span = node.span
            if node.primitive is core.cond:
                self._cond(node)
            elif node.regions:  # a region of a `try` or a `with` is like a loop of at most one iteration
                for body in reversed(node.regions):
                    self._iterations(node, body)
            elif node in handling and node not in self.sharing.inputs:
                role = handling[node].role
                if node in self.reversal.calls:
                    self._call(node)
                elif role is not Role.CALL and activity.has_work(node):
                    self.reverse(node, role)
                if role is Role.UNKNOWN:
                    self.guard(node)
            if before.emitted or after.emitted:
                rebuilt += [*reversed(after.emitted), node, *reversed(before.emitted)]
                before.emitted, after.emitted = [], []
            else:
                rebuilt.append(node)
        region.body = rebuilt[::-1]
        self.before, self.after = outer

    @contextmanager
    def entering(self, region: Graph, backward: Graph) -> Iterator[ReverseRegion]:
        outer, span = self.current, self.back.span
        self.current = self.reverse_of[region] = ReverseRegion(backward.body)
        with self.back.into(backward.body):
            yield self.current
        self.current, self.back.span = outer, span

    def _call(self, node: Apply) -> None:
        callee, args, saved = self.reversal.calls[node]
        result, given = self.reversal.results[callee], [self.shadow_map, saved]
        g = self.take(node)
        if self.reversal.is_by_value(result):
            g = self.withdraw(node) if node in self.activity and self.sharing.has_shadow(node) else g
            given.append(self.back.fitted(g or self.back.filled(node), result.type))
        elif g is not None:
            self.deposit(node, g)
        backward = constant_for(self.reversal.backwards[callee])
        answer = self.back.emit(core.call, [backward, *given], self.reversal.cotangent_types(callee))
        cotangents = iter(self.back.unpacked(answer))
        for arg, parameter in zip(args, callee.parameters):
            self.hand_over(arg, parameter, next(cotangents) if self.reversal.is_by_value(parameter) else None)

    def _cond(self, node: Apply) -> None:
        cotangents = [self.take(result) for result in node.results]
        backwards, reverses = [Graph(), Graph()], []
        for region, backward in zip(node.regions, backwards):
            with self.entering(region, backward) as reverse:
                if region.exit.primitive is core.yield_:
                    for source, result, g in zip(region.exit.args, node.results, cotangents):
                        self.hand_over(source, result, g)
                    self.run(region)
            reverses.append(reverse)
        outer = list({each: None for reverse in reverses for each in reverse.cotangents})
        for each in [each for each in outer if reverses[0].cotangents.get(each) is reverses[1].cotangents.get(each)]:
            self.give(each, reverses[0].cotangents[each])  # both branches only pass it on
            outer.remove(each)
        if not outer and not any(backward.body for backward in backwards):
            return
        earlier = [self.current.cotangents.get(each) for each in outer]
        for backward, reverse in zip(backwards, reverses):
            with self.back.into(backward.body):
                self.back.emit(core.yield_, list(map(self._total, outer, earlier, map(reverse.cotangents.get, outer))))
        for region, backward in zip(node.regions, backwards):
            self._save_in_results(node, region, backward)
        if kind_of(node.args[0].type).shared:
            node.args[0] = self.before.emit(core.truth, node.args, BOOL)
        totals = self.back.structured(core.cond, node.args, backwards, [cotangent_type(each.type) for each in outer])
        self._adopt(outer, totals)

    def _total(self, node: Node, earlier: Node | None, more: Node | None) -> Node:
        return (earlier or self.back.filled(node)) if more is None else self.back.added(earlier, more, node.type)

    def _adopt(self, nodes: Sequence[Node], totals: Sequence[Node]) -> None:
        for node, total in zip(nodes, totals):
            self.current.cotangents[node], total.name = total, cotangent_name(node)

    def _save_in_results(self, cond: Apply, region: Graph, backward: Graph) -> None:
        needed, start = used_from(region, backward), Writer(span=cond.span)
        others = [other for other in cond.regions if other is not region and other.exit.primitive is core.yield_]
        if sum(type(each) is Result for each in needed) > limits.CARRIED_RESULTS:
            # One by one, a long `elif` chain would hand each of its tests through all the branches around it.
            results, forward = [Result(cond, "saved", ANY, cond.span)], Writer(span=cond.span)
            needed = [_save(forward, region, backward, results[0])]
            region.body[-1:-1] = forward.emitted
        else:
            types = [join(NONE, each.type) if others else each.type for each in needed]
            results = [Result(cond, each.name, value, cond.span) for each, value in zip(needed, types)]
            _start_with(backward, start, needed, [start.retyped(new, old.type) for new, old in zip(results, needed)])
        cond.results += tuple(results)
        region.exit.args += needed
        for other in others:
            other.exit.args += [constant(None)] * len(needed)

    def _iterations(self, node: Apply, body: Graph) -> None:
        """A loop over the reversed tape, which carries the cotangents of loop variables and of outer values."""
        skip = len(body.parameters) - len(node.results)
        carried, completes = body.parameters[skip:], body.exit.primitive in (*JUMPS, core.yield_)
        by_value = [i for i, parameter in enumerate(carried) if self.reversal.is_by_value(parameter)]
        final = {i: self.take(node.results[i]) for i in by_value}
        backward = Graph()
        saved = backward.add_parameter("saved")
        types = {i: join_all([carried[i].type, node.results[i].type]) for i in by_value}
        with self.entering(body, backward) as reverse:
            later = {i: backward.add_parameter(cotangent_name(carried[i]), cotangent_type(types[i])) for i in by_value}
            if completes:
                for i, parameter in enumerate(carried):
                    self.hand_over(body.exit.args[i], parameter, later.get(i))
                self.run(body)
                if skip and (g := self.take(body.parameters[0])):
                    self.deposit(body.parameters[0], g)
            cotangents = [self.back.fitted(self.take_or_zero(carried[i]), types[i]) for i in by_value]
            outer = list(reverse.cotangents)
            sums = [backward.add_parameter(cotangent_name(each), cotangent_type(each.type)) for each in outer]
            self.back.emit(core.continue_, [*cotangents, *map(self._total, outer, sums, reverse.cotangents.values())])
        initial = final
        if completes and (len(backward.body) > 1 or by_value):
            starts = [self.back.fitted(final[i] or self.back.filled(node.results[i]), types[i]) for i in by_value]
            starts += [self._total(each, self.current.cotangents.get(each), None) for each in outer]
            tape = self._tape(body, backward, saved)
            iterations = self.back.emit(OPS.reversed, [tape], iterator_over(reversed, tape))
            totals: Sequence[Node] = self.back.structured(
                core.for_each, [iterations, *starts], [backward], [p.type for p in backward.parameters[1:]]
            )
            totals = OPS.gradients().silenced(self.back, -1, totals, node, self.sharing.functions)
            self._adopt(outer, totals[len(by_value) :])
            initial = dict(zip(by_value, totals))
        for i, parameter in enumerate(carried):
            self.hand_over(node.args[skip + i], parameter, initial.get(i))

    def _tape(self, body: Graph, backward: Graph, saved: Node) -> Node:
        forward = Writer(span=body.exit.span)
        entry = _save(forward, body, backward, saved)
        tape = self.before.new_list(entry.type)
        tape.name = "tape"
        forward.append(tape, entry)
        end = end_of_iteration(body)
        body.body[end:end] = forward.emitted
        return tape
