"""Starting an analysis, and typing one application without one."""

from collections.abc import Sequence
from typing import Any

from anfer import hooks
from anfer.analysis import core_rules  # noqa: F401  (importing it attaches the rules)
from anfer.analysis.canonical import canonicalize
from anfer.analysis.driver import drive
from anfer.analysis.engine import Engine, resolved
from anfer.analysis.frames import PathEnds
from anfer.analysis.lattice.facts import holds_facts
from anfer.analysis.lattice.values import NEVER, Value
from anfer.analysis.policies import DomainPolicy
from anfer.ir.graph import Apply, Constant, Graph, Node, without_member_name
from anfer.ir.primitive import Primitive
from anfer.ir.source import NOWHERE, Span

_NO_GRAPH = Graph()


def domain_policy(domains: Any, args: Sequence[Any] = ()) -> DomainPolicy:
    """The policy for one new engine. Refuses `domains` unless it is a list of them."""
    has_facts = any(isinstance(arg, Value) and holds_facts(arg) for arg in args)
    if isinstance(domains, list | tuple) and not domains and not has_facts:
        return DomainPolicy()
    return hooks.reduced_product(domains, args)


def resolve(
    primitive: Primitive, operands: Sequence[Node], keywords: tuple[str, ...] = (), span: Span = NOWHERE
) -> tuple[list[Apply], Node]:
    """Type one new application on the nodes of a finished program, where objects are typed by their contents.

    Gives the typed applications that it comes to, in order and not yet in any graph, and the node of its result.
    Raises `Fault` if it must fail.
    """
    if known := resolved(primitive, operands, keywords):
        args = without_member_name(primitive, operands) if known[3] else operands
        node = Apply(known[0], list(args), keywords, span, _NO_GRAPH, known[1], unresolved=known[2])
        canonicalize(node)
        return [node], node
    policy = DomainPolicy()
    if any(holds_facts(operand.type) for operand in operands):  # this policy keeps a rule from copying them
        policy = hooks.reduced_product((), ())
    engine = Engine(domain_policy=policy, by_contents=True, region=Graph(), span=span)
    try:
        result = drive(engine.apply(primitive, operands, keywords))
    except PathEnds:
        result = Constant(None, NEVER)
    for node in engine.region.body:
        canonicalize(node)
    return engine.region.body, result


def type_of(primitive: Primitive, operands: Sequence[Value], keywords: tuple[str, ...] = ()) -> Value:
    return resolve(primitive, [Constant(None, value) for value in operands], keywords)[1].type
