"""Starting an analysis."""

from collections.abc import Callable, Sequence

from anfer.analysis import core_rules  # noqa: F401  (importing them attaches their rules)
from anfer.analysis.calls import evaluators  # noqa: F401  (importing them attaches their rules)
from anfer.analysis.canonical import canonicalize
from anfer.analysis.control import branches, loops  # noqa: F401  (importing them attaches their rules)
from anfer.analysis.driver import drive
from anfer.analysis.engine import Engine, resolved
from anfer.analysis.frames import Finding, PathEnds, Step
from anfer.analysis.lattice.order import holds_facts
from anfer.analysis.lattice.values import NEVER, Value
from anfer.analysis.reporting.faults import Fault
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.ir.source import NOWHERE, Span

_NO_GRAPH = Graph()


def call_entry(engine: Engine, callee: Node, args: Sequence[Node], keywords: tuple[str, ...] = ()) -> Node | None:
    """Analyse a call from outside the program. Gives its typed node, or None if it cannot return."""

    def step() -> Step[Node | None]:
        try:
            result = yield from engine.call(callee, args, keywords)
        except Fault as fault:
            graph = getattr(callee.type, "graph", None)
            engine.span = graph.span if graph else engine.span
            engine.report(Diagnostic(fault.code, fault.message, engine.span), fault.exception)
            return None
        except PathEnds:
            return None
        if engine.escaping:
            yield engine.settle_escapes()
        return result

    return drive(step())


def without_echoes(findings: Sequence[Finding]) -> list[Finding]:
    """After an error in a branch, what only that branch would have set is missing. That is not a second error."""
    kept, deepest = [], -1
    for finding in findings:
        if finding.diagnostic.code not in ("name", "none", "key") or finding.undecided_depth >= deepest:
            kept.append(finding)
            deepest = max(deepest, finding.undecided_depth) if finding.exception else deepest
    return kept


def diagnostics_of(engine: Engine) -> list[Diagnostic]:
    """What the analysis found, once for each place and code, in source order."""
    distinct = {
        (f.diagnostic.span, f.diagnostic.code): f.diagnostic for f in reversed(without_echoes(engine.frame.findings))
    }
    return sorted(distinct.values(), key=lambda d: (d.file, d.line, d.span.offset, d.code))


def resolve(
    primitive: Primitive, operands: Sequence[Node], keywords: tuple[str, ...] = (), span: Span = NOWHERE
) -> tuple[list[Apply], Node]:
    """Type one new application on the nodes of a finished program, where objects are typed by their contents.

    Gives the typed applications that it comes to, in order and not yet in any graph, and the node of its result.
    Raises `Fault` if it must fail.
    """
    if known := resolved(primitive, operands, keywords):
        node = Apply(known[0], list(operands), keywords, span, _NO_GRAPH, known[1], unresolved=known[2])
        canonicalize(node)
        return [node], node
    engine_class: Callable[..., Engine] = Engine
    if any(holds_facts(operand.type) for operand in operands):  # which must not pass to the result
        from anfer.analysis.reduced_product import EnrichedEngine

        engine_class = EnrichedEngine
    engine = engine_class(by_contents=True, region=Graph(), span=span)
    try:
        result = drive(engine.apply(primitive, operands, keywords))
    except PathEnds:
        result = Constant(None, NEVER)
    for node in engine.region.body:
        canonicalize(node)
    return engine.region.body, result


def type_of(primitive: Primitive, operands: Sequence[Value], keywords: tuple[str, ...] = ()) -> Value:
    result: Value = resolve(primitive, [Constant(None, value) for value in operands], keywords)[1].type
    return result
