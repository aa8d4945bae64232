"""Inlining under a size budget.

The plan is made from the callees up. A function with one call is then moved there, from the callers down, so that a
chain of calls is not copied once for each link. Any other inlined function is finished first, and copied.
"""

from collections.abc import Iterator, Sequence

from attrs import Factory, define

from anfer import limits
from anfer.analysis.control.branches import result_type
from anfer.analysis.heap.lifetimes import ends_a_lifetime
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.values import NEVER, is_constant
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node, Result, link_users
from anfer.ir.source import inlined
from anfer.optimizer.cloning import copy_graph
from anfer.optimizer.dataflow.callgraph import CallGraph, callee_of
from anfer.optimizer.dataflow.conduct import is_load
from anfer.optimizer.dataflow.facts import Facts
from anfer.optimizer.dataflow.joins import LOOPS, returns
from anfer.optimizer.editing import Editor, make, retyped_in, without_assumptions

# These cost nothing at run time, or are about to go.
_FREE = frozenset({core.assume, core.make_tuple, core.tuple_getitem, core.captured, core.closure, *core.EXITS})


def inline(facts: Facts, eager: bool = False) -> bool:
    """Unless `eager`, a function that is worth a name stays one where inlining would remove only the call."""
    calls = facts.calls()
    absorbed = _absorb_main(calls, facts)
    if len(calls.functions) == 1:
        return absorbed
    plan = _Plan(calls, eager, facts.has_finalizers)
    for function in calls.functions:
        if plan.choose(function) and function not in plan.moved:
            plan.fill(function)
    for function in calls.functions:
        if function not in plan.inlined:
            plan.fill(function)
    return absorbed or bool(plan.inlined)


def _absorb_main(calls: CallGraph, facts: Facts) -> bool:
    """An entry that only makes a call takes over the callee's body as it is, early returns and all."""
    entry = calls.entry
    call, last = entry.body[0], entry.exit
    main = callee_of(call)
    if len(entry.body) != 2 or main is None or main in calls.pinned or len(calls.sites[main]) > 1:
        return False
    if last.args != [call] and last.primitive is not core.unreachable:
        return False
    editor = Editor(facts)
    for parameter in entry.parameters:
        parameter.users = []
    entry.body = main.body
    for node in entry.body:
        node.graph = entry
    for node in entry.walk():
        node.span = inlined(node.span, call.span)
    for parameter, arg in zip(main.parameters, call.args[1:]):
        editor.replace(parameter, editor.retyped(arg, parameter.type, entry.body[0]))
    editor.flush()
    calls.functions.remove(main)
    return True


@define
class _Plan:
    calls: CallGraph
    eager: bool
    has_finalizers: bool
    inlined: dict[Graph, tuple[int, int]] = Factory(dict)  # its size and its nesting, after inlining into it
    moved: set[Graph] = Factory(set)
    substitutes: dict[Node, Node] = Factory(dict)
    changed: bool = False

    def choose(self, function: Graph) -> bool:
        calls = self.calls
        if function in calls.pinned or function in calls.recursive:
            return False
        sites, (size, nesting) = calls.sites[function], self._measure(function)
        if size > limits.INLINED_SIZE and size * (len(sites) - 1) > limits.INLINED_GROWTH:
            return False
        repeats = len(sites) > 1 or (size > limits.INLINED_GROWTH and _is_in_loop(sites[0].graph))
        if size > limits.INLINED_SIZE and repeats and not (self.eager or any(map(_passes_a_carrier, sites))):
            return False
        if self.has_finalizers and ends_a_lifetime(function, sites):
            return False
        early = sum(node is not function.exit for node in returns(function)) if nesting else 0
        if nesting and nesting + early + max(_nesting_at(site.graph) for site in sites) > limits.INLINED_NESTING:
            return False
        if early:
            if early > limits.INLINED_RETURNS or not _can_funnel(function.body):
                return False
            _funnel(function, {})
        self.inlined[function] = size, nesting + early
        if len(sites) == 1:
            self.moved.add(function)
        return True

    def _measure(self, region: Graph) -> tuple[int, int]:
        size = nesting = 0
        for node in region.body:
            if node.primitive is core.call and (callee := callee_of(node)) in self.inlined:
                more, depth = self.inlined[callee]
                size, nesting = size + more, max(nesting, depth)
            elif node.primitive not in _FREE:
                size += 1
                for inner in node.regions:
                    more, depth = self._measure(inner)
                    size, nesting = size + more, max(nesting, depth + 1)
        return size, nesting

    def fill(self, function: Graph) -> None:
        self.changed = False
        self._fill_region(function)
        if self.changed and function not in self.inlined:
            link_users(function)

    def _fill_region(self, region: Graph) -> None:
        substitutes, find = self.substitutes, self.substitutes.get
        stack: list[tuple[Iterator[Apply], Apply | None]] = [(iter(region.body), None)]
        body: list[Apply] = []
        region.body = body
        while True:
            nodes, call = stack[-1]
            for node in nodes:
                node.args = [find(arg, arg) for arg in node.args]
                if node.primitive is core.call and (callee := callee_of(node)) in self.inlined:
                    assert callee is not None
                    source = callee if callee in self.moved else copy_graph(callee, {})
                    for inner in source.walk():
                        inner.span = inlined(inner.span, node.span)
                    for parameter, arg in zip(source.parameters, node.args[1:]):
                        substitutes[parameter] = retyped_in(body, arg, parameter, node)
                    stack.append((iter(source.body), node))
                    self.changed = True
                    break
                if node.primitive is core.return_ and call is not None:
                    substitutes[call] = result = retyped_in(body, node.args[0], call, call)
                    if type(result) in (Apply, Result) and (call.name or not result.name):
                        result.name = call.name
                    stack.pop()
                    break
                body.append(node)
                if node.primitive in core.EXITS:  # the region's own, or that of a callee that never returns
                    return
                for nested in node.regions:
                    self._fill_region(nested)


def _passes_a_carrier(call: Apply) -> bool:
    """Whether a tuple, a container or a closure is built for the call or by it, and could then be taken apart."""
    made = [arg for arg in map(without_assumptions, call.args[1:]) if type(arg) is Apply and not is_load(arg)]
    closures = [arg for arg in call.args[1:] if isinstance(arg.type, Function) and arg.type.parts]
    return bool(closures) or any(
        (value.type.parts and not is_constant(value.type)) or value.type.mutable for value in (call, *made)
    )


def _is_in_loop(region: Graph) -> bool:
    return region.owner is not None and (region.owner.primitive in LOOPS or _is_in_loop(region.owner.graph))


def _nesting_at(region: Graph) -> int:
    return 0 if region.owner is None else 1 + _nesting_at(region.owner.graph)


def _first_returning(body: Sequence[Apply]) -> int | None:
    return next((at for at, node in enumerate(body) if any(map(returns, node.regions))), None)


def _goes_on(region: Graph) -> bool:
    return region.exit.primitive is core.yield_


def _can_funnel(body: Sequence[Apply]) -> bool:
    """Whether what follows each early return can move into the one branch that does not return."""
    at = _first_returning(body)
    if at is None:
        return True
    choice = body[at]
    if choice.primitive is not core.cond or all(map(_goes_on, choice.regions)):
        return False
    return all(_can_funnel(r.body[:-1] + list(body[at + 1 :]) if _goes_on(r) else r.body) for r in choice.regions)


def _funnel(region: Graph, substitutes: dict[Node, Node]) -> None:
    """Leave at most one `return`, at the region's end."""
    at = _first_returning(region.body)
    if at is None:
        return
    choice, rest, value = region.body[at], region.body[at + 1 :], result_type(region)
    for branch in choice.regions:
        if _goes_on(branch):
            given = branch.body.pop()
            for result, arg in zip(choice.results, given.args):
                substitutes[result] = retyped_in(branch.body, arg, result, given)
            for node in Graph(body=rest).walk():
                node.args = [substitutes.get(arg, arg) for arg in node.args]
            branch.body += rest
        _funnel(branch, substitutes)
        if branch.exit.primitive is core.return_:
            branch.exit.primitive = core.yield_
    choice.results = (Result(choice, None, value, choice.span),)
    region.body[at + 1 :] = [make(core.return_, choice.results, NEVER, choice)]
