"""Making a function, or an iteration of a loop, leave at its end only.

What follows a branch that jumps moves into the other branch. Where both may go on, a flag tells whether one jumped.
Use lists are left for the caller to rebuild.
"""

from collections.abc import Callable, Sequence

from anfer import limits
from anfer.analysis.constants import constant
from anfer.analysis.lattice.order import join, join_all
from anfer.analysis.lattice.values import BOOL, NONE, Cell, Opaque, Value, tuple_of
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node, Result
from anfer.ir.primitive import Primitive
from anfer.ir.regions import JUMPS, LOOPS, carried, exits_of, returns, substitute, used_from
from anfer.optimizer.editing import stand_in
from anfer.optimizer.writer import GraphWriter

_LEAVE = Primitive("leave", "leave")  # stands for the jumps that are being removed


def return_once(function: Graph) -> None:
    """Afterwards the function has no `return` but at its end."""
    found = returns(function)
    if all(node is function.exit for node in found):
        return
    merger, result = _ExitMerger(), join_all(node.args[0].type for node in found)
    merger.break_instead_of_return(function, result)
    for region in list(exits_of(function, core.return_)):
        region.exit.primitive = _LEAVE
    merger.gather(function, [result])
    if function.exit.primitive is core.yield_:
        function.exit.primitive = core.return_
    substitute(function, merger.replaced)


def jump_once(function: Graph, header: Callable[[Graph], int] = lambda body: 0) -> None:
    """Afterwards each loop's body ends with `if stop: break` and `continue`, or one of them, on the same values.

    `header` tells how many applications at the start of a body keep their jumps, such as the test of a `while`.
    The function must return only at its end.
    """
    merger = _ExitMerger()
    for body in [node.regions[0] for node in function.walk() if node.primitive in LOOPS]:
        merger.close_iteration(body, header(body))
    substitute(function, merger.replaced)


def needs_flag(body: Sequence[Apply]) -> bool:
    """Whether `return_once` must add a flag, because what follows an early return cannot just move into a branch."""
    at = next((at for at, node in enumerate(body) if any(map(returns, node.regions))), None)
    if at is None:
        return False
    regions, rest = body[at].regions, body[at + 1 :]
    if body[at].primitive is not core.cond or all(map(_goes_on, regions)):
        return True
    return any(needs_flag([*each.body[:-1], *rest] if _goes_on(each) else each.body) for each in regions)


def _goes_on(region: Graph) -> bool:
    return region.exit.primitive is core.yield_


def _may_leave(node: Apply) -> bool:
    return node.primitive not in LOOPS and any(next(exits_of(inner, _LEAVE), None) for inner in node.regions)


class _ExitMerger:
    def __init__(self) -> None:
        self.replaced: dict[Node, Node] = {}

    def break_instead_of_return(self, region: Graph, result: Value) -> None:
        nodes, region.body = region.body, []
        for node in nodes:
            region.body.append(node)
            for inner in node.regions:
                self.break_instead_of_return(inner, result)
            if node.primitive in LOOPS and next(exits_of(node.regions[0], core.return_), None):
                self._carry_result(node, result, GraphWriter(region.body, node.span))

    def _carry_result(self, loop: Apply, result: Value, after: GraphWriter) -> None:
        body, nothing = loop.regions[0], [constant(False), constant(None)]
        variables = carried(loop)
        for region in list(exits_of(body, core.return_, *JUMPS)):
            if region.exit.primitive is core.return_:
                region.exit.primitive, region.exit.args = core.break_, [*variables, constant(True), *region.exit.args]
            else:
                region.exit.args += nothing
        loop.args += nothing
        body.add_parameter("returned", BOOL)
        body.add_parameter("result", join(NONE, result))
        earlier, types = loop.results, [join(p.type, r.type) for p, r in zip(variables, loop.results)]
        loop.results = tuple(
            Result(loop, parameter.name, value, loop.span)
            for parameter, value in zip([*variables, *body.parameters[-2:]], [*types, BOOL, join(NONE, result)])
        )
        with after.when(loop.results[-2]):
            after.emit(core.return_, [after.retyped(loop.results[-1], result)])
        self.replaced.update({old: after.retyped(new, old.type) for old, new in zip(earlier, loop.results)})

    def close_iteration(self, body: Graph, start: int) -> None:
        rest = Graph(body=body.body[start:])
        jumps = [region.exit for region in exits_of(rest, *JUMPS)]
        if all(jump is rest.exit for jump in jumps):
            return
        kinds = {jump.primitive for jump in jumps}
        for jump in jumps:
            jump.args += [constant(jump.primitive is core.break_)] if len(kinds) > 1 else []
            jump.primitive = _LEAVE
        self.gather(rest, [join_all(arg.type for arg in column) for column in zip(*[jump.args for jump in jumps])])
        end = rest.body.pop()
        writer = GraphWriter(rest.body, end.span)
        if len(kinds) > 1:
            stop = end.args.pop()
            stop.name = "stop"
            with writer.when(stop):
                writer.emit(core.break_, end.args)
        writer.emit(core.continue_ if core.continue_ in kinds else core.break_, end.args)
        body.body[start:] = rest.body

    def gather(self, region: Graph, types: Sequence[Value]) -> None:
        """Make the region yield, at its end, the values with which it leaves from anywhere."""
        leaving = [position for position, node in enumerate(region.body) if _may_leave(node)]
        if len(leaving) > limits.NESTED_JUMPS:
            self._enclose(region, leaving[len(leaving) // 2])
        for position, node in enumerate(region.body):  # what is inserted after a node is met next
            if not _may_leave(node):
                continue
            going_on = list(filter(_goes_on, node.regions))
            after = GraphWriter(span=node.span)
            if node.primitive is not core.cond:
                region.body.insert(position, self._note_in_cell(node, types, after))
                position += 1
            elif len(going_on) > 1:
                self._note_in_results(node, types, after)
            else:
                for inner in going_on:
                    outputs = inner.body.pop().args
                    for result, output in zip(node.results, outputs):
                        self.replaced[result] = stand_in(inner.body, output, result, node)
                    inner.body += region.body[position + 1 :]
                for inner in node.regions:
                    self.gather(inner, types)
                node.results = tuple(Result(node, None, value, node.span) for value in types)
                del region.body[position + 1 :]
                after.emit(_LEAVE, node.results)
            region.body[position + 1 : position + 1] = after.emitted
        if region.exit.primitive is _LEAVE:
            region.exit.primitive = core.yield_

    def _enclose(self, region: Graph, count: int) -> None:
        """Put the first applications in a branch that is always taken, so that nesting grows only by halvings."""
        first, rest = Graph(body=region.body[:count]), Graph(body=region.body[count:])
        substitute(rest, self.replaced)
        needed, writer = used_from(first, rest), GraphWriter(span=first.body[0].span)
        first.body += writer.region(core.yield_, needed).body
        never = writer.region(core.yield_, [constant(None)] * len(needed))
        results = writer.structured(core.cond, [constant(True)], [first, never], [node.type for node in needed])
        substitute(rest, dict(zip(needed, results)))
        region.body = writer.emitted + rest.body

    def _note_in_results(self, node: Apply, types: Sequence[Value], after: GraphWriter) -> None:
        """For a conditional whose branches may both go on: its first result comes to tell whether one left."""
        earlier, blank = node.results, constant(None)
        wider = [BOOL, *[join(NONE, value) for value in (*types, *[result.type for result in earlier])]]
        for inner in node.regions:
            for leaving in exits_of(inner, _LEAVE):
                leaving.exit.args = [constant(True), *leaving.exit.args, *[blank] * len(earlier)]
            inner.exit.primitive, inner.exit.args = _LEAVE, [constant(False), *[blank] * len(types), *inner.exit.args]
            self.gather(inner, wider)
        node.results = tuple(Result(node, None, value, node.span) for value in wider)
        left, *values = node.results
        left.name = "left"
        with after.when(left):
            after.emit(_LEAVE, list(map(after.retyped, values, types)))
        self.replaced.update({old: after.retyped(new, old.type) for old, new in zip(earlier, values[len(types) :])})

    def _note_in_cell(self, node: Apply, types: Sequence[Value], after: GraphWriter) -> Apply:
        """For `try` and `with`, which have no results. Gives the application that makes the cell."""
        noted = tuple_of(BOOL, *types)
        cell = GraphWriter(span=node.span).emit(core.make_cell, [constant(None)], Opaque(Cell, (join(NONE, noted),)))
        cell.name = "left"
        for inner in node.regions:
            for leaving in exits_of(inner, _LEAVE):
                values = leaving.body.pop().args
                with after.into(leaving.body):
                    after.emit(core.cell_set, [cell, after.packed([constant(True), *values])], NONE)
                    after.emit(_LEAVE, [])
            if inner.exit.primitive is core.yield_:
                inner.exit.primitive = _LEAVE
            self.gather(inner, [])
        left = after.emit(core.cell_get, [cell], join(NONE, noted))
        with after.when(left):
            after.emit(_LEAVE, after.unpacked(after.retyped(left, noted))[1:])
        return cell
