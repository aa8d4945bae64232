"""Functions with several results.

The passes and the back end work on functions of one result, since that is what Python has. A finished program is
counted and printed with each tuple that only carries results out of a call taken apart: `return(a, b)`, and a call
with a `Result` for each.
"""

from collections.abc import Callable

from anfer.analysis.lattice.values import NEVER, Const, Items, tuple_of
from anfer.ir import core
from anfer.ir.callgraph import CallGraph, callee_of
from anfer.ir.graph import UNTYPED, Apply, Constant, Graph, Node, Result, functions, link_users
from anfer.ir.regions import returns
from anfer.optimizer.dataflow.kinds import is_tuple

Step = Callable[[Apply, dict[Node, Node]], list[Apply]]


def separable(entry: Graph) -> set[Graph]:
    """The functions that build a tuple for callers that only take it apart, or pass it on."""
    calls = CallGraph(entry)

    def qualifies(function: Graph) -> bool:
        sites = calls.sites[function]
        given = [node.args[0] for node in returns(function)]
        if not given or not all(is_tuple(node.type) for node in (*given, *sites)):
            return False
        lengths = {len(node.type_as(Items).items) for node in (*given, *sites)}
        built = all(type(node) is Apply and (node.primitive is core.make_tuple or callee_of(node)) for node in given)
        read = all(user.primitive is core.return_ or _is_pick(user, site) for site in sites for user in site.users)
        return built and read and len(lengths) == 1 and min(lengths) > 1

    return {function for function in calls.functions if function not in calls.address_taken and qualifies(function)}


def _is_pick(node: Apply, whole: Node) -> bool:
    if node.primitive is not core.tuple_getitem or node.args[0] is not whole or type(node.args[1]) is not Constant:
        return False
    count = len(whole.type_as(Items).items)
    return type(index := node.args[1].value) is int and -count <= index < count


def separate_results(entry: Graph) -> None:
    chosen = separable(entry)
    for function in functions(entry):

        def step(node: Apply, same: dict[Node, Node], function: Graph = function) -> list[Apply]:
            whole = node.args[0] if node.args else None
            if callee_of(node) in chosen:
                node.results = tuple(Result(node, None, item, node.span) for item in node.type_as(Items).items)
                node.type = UNTYPED
            elif isinstance(whole, Apply) and node.primitive is core.tuple_getitem and whole.results:
                same[node] = whole.results[node.args[1].known_value]
                same[node].name = same[node].name or node.name
                return []
            elif isinstance(whole, Apply) and node.primitive is core.return_:
                return _returned(node, whole, function in chosen)
            elif node.primitive is core.make_tuple and function in chosen and node.users:
                return [] if all(user.primitive is core.return_ for user in node.users) else [node]
            return [node]

        _rewrite(function, step)


def _returned(node: Apply, whole: Apply, separately: bool) -> list[Apply]:
    if not separately:
        return _packed(node, list(whole.results)) if whole.results else [node]
    if whole.results or whole.primitive is core.make_tuple:
        node.args = list(whole.results or whole.args)
        return [node]
    picks = _picks(whole)
    node.args = list(picks)
    return [*picks, node]


def join_results(entry: Graph) -> bool:
    """The reverse. Answers whether any function had several results."""
    found = False

    def step(node: Apply, same: dict[Node, Node]) -> list[Apply]:
        nonlocal found
        if node.primitive is core.return_ and len(node.args) > 1:
            found = True
            return _packed(node, node.args)
        if node.primitive is not core.call or not node.results:
            return [node]
        results = node.results
        node.results, node.type = (), tuple_of(*[each.type for each in results])
        picks = [(result, pick) for result, pick in zip(results, _picks(node)) if result.users]
        for result, pick in picks:
            same[result], pick.name = pick, result.name
        return [node, *[pick for _, pick in picks]]

    for function in functions(entry):
        _rewrite(function, step)
    return found


def _picks(whole: Apply) -> list[Apply]:
    return [
        Apply(core.tuple_getitem, [whole, Constant(i, Const(i))], (), whole.span, whole.graph, item)
        for i, item in enumerate(whole.type_as(Items).items)
    ]


def _packed(end: Apply, items: list[Node]) -> list[Apply]:
    value = tuple_of(*[item.type or NEVER for item in items])
    end.args = [made := Apply(core.make_tuple, items, (), end.span, end.graph, value)]
    return [made, end]


def _rewrite(function: Graph, step: Step) -> None:
    same: dict[Node, Node] = {}

    def visit(region: Graph) -> None:
        body: list[Apply] = []
        for node in region.body:
            node.args = [same.get(arg, arg) for arg in node.args]
            for inner in node.regions:
                visit(inner)
            body += step(node, same)
        region.body = body

    visit(function)
    link_users(function)
