"""Recording the errors that a path meets, and dropping those that are handled or uncertain."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.frames import Finding, PathEnds
from anfer.analysis.lattice.order import is_ragged
from anfer.analysis.lattice.sizes import is_presumed, names
from anfer.analysis.lattice.values import (
    NEVER,
    Array,
    Const,
    Items,
    NamespaceValue,
    Symbolic,
    Value,
    is_presumed_tensor,
    members,
)
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.reporting.explain import diagnose
from anfer.analysis.reporting.faults import Fault
from anfer.analysis.reporting.reachability import ABOUT_SHAPES, cause_of, is_empty, may_be_dead
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import UNTYPED, Apply, Graph, Node
from anfer.ir.primitive import Effects, Primitive

T = TypeVar("T")


def fail(machine: Machine, fault: Fault, primitive: Primitive, args: Sequence[Node], keywords: Keywords = ()) -> Node:
    """Report an application that must raise. Its result is `NEVER`, which spreads without further errors."""
    if any(_may_be_of_another_class(each, fault) for arg in args for each in members(arg.type)):
        gap = machine.unknown("an operand is of an unknown class", *[arg.type for arg in args])
        return machine.residualize(primitive, args, gap, keywords)
    # The program may test that a list's arrays have one shape before it stacks them. That test is never decided.
    may_be_tested = machine.undecided_depth and fault.code == "shape"
    if not (may_be_tested and any(is_ragged(machine.export(arg.type)) for arg in args)):
        cause = cause_of(machine, fault, primitive, args)
        origins = machine.lessons, machine.world.data_read
        diagnostic = diagnose(machine, machine.frame, machine.span, fault, primitive, args, *origins)
        lacks_items = any(is_empty(machine.export(arg.type)) for arg in args)
        consider(
            machine, Finding(diagnostic, fault.exception, machine.undecided_depth, cause, fault.sizes, lacks_items)
        )
    node = machine.residualize(primitive, args, NEVER, keywords)
    if machine.frame.guarded:
        machine.may_raise_here()
        raise PathEnds
    machine.store.doomed = True
    abandon(machine, primitive, args)
    return node


def _may_be_of_another_class(operand: Value, fault: Fault) -> bool:
    """A presumed size may be no `int`, and the sum of an array of unknown dtype may be any object."""
    if is_presumed_tensor(operand):
        return not fault.operands
    if type(operand) is Symbolic:
        return fault.code not in ABOUT_SHAPES and any(map(is_presumed, names(operand.size)))
    return type(operand) is Array and operand.dtype is None and operand.shape == () and operand.scalar is not False


def keep_ending(machine: Machine, start: int, node: Apply, args: Sequence[Node]) -> None:
    """The application, begun at `start` in the region, never completes. The typed program must raise as it does.

    Its rule may have found that out in a draft, as that of `sorted` does for a key function, and so written nothing.
    """
    body = machine.region.body
    if len(body) > start and body[-1].type is NEVER:
        return
    del body[start:]
    if node.primitive is core.with_:
        with machine.writing_to(Graph()) as skipped:
            skipped.add_parameter(None, NEVER, node.span)
            machine.emit(core.unreachable, (), NEVER)
        statement = machine.emit(core.with_, args, NEVER)
        statement.type, statement.regions = UNTYPED, (skipped,)
    elif node.regions:
        machine.residualize(core.truth if node.primitive is core.cond else core.make_iterator, args[:1], NEVER)
    else:
        machine.residualize(node.primitive, args, NEVER, node.keywords)


def consider(context: RuleContext, finding: Finding) -> None:
    """Report an error at the present point, unless only a loss of precision may have led here."""
    machine = machine_of(context)
    if not may_be_dead(machine.frame, machine.heap, finding):
        machine.frame.findings.append(finding)


def abandon(machine: Machine, primitive: Primitive, args: Sequence[Node]) -> None:
    """What a failed application would have changed is unknown, so that its absence causes no second error."""
    effects = primitive.effects
    if not isinstance(effects, Effects) or effects.writes:
        machine.escape(*[ref for arg in args for ref in arg.type.refs])


@contextmanager
def unreported(context: RuleContext) -> Iterator[None]:
    """For code that may never run, or not in this way: its effects count, and its errors do not."""
    findings = machine_of(context).frame.findings
    found = len(findings)
    yield
    del findings[found:]


def catching(context: RuleContext, step: Step[T], classes: Sequence[Value]) -> Step[T]:
    """Run a step for a library that catches these exceptions. The store then covers each point that may raise."""
    machine = machine_of(context)
    frame = machine.frame
    guarded, raised, found = frame.guarded, frame.raised, len(frame.findings)
    frame.guarded, frame.raised = True, None
    try:
        result = yield from step
        machine.store = machine.heap.merge(machine.store, frame.raised or machine.store)
    finally:
        frame.guarded, frame.raised = guarded, raised
    machine.may_raise_here()
    drop_handled(machine, found, classes)
    return result


def drop_handled(machine: Machine, start: int, classes: Sequence[Value]) -> None:
    """Drop the findings from `start` on that a handler for these classes may catch."""
    findings = machine.frame.findings
    findings[start:] = [f for f in findings[start:] if not (f.exception and _may_catch(classes, f.exception))]


def _may_catch(classes: Sequence[Value], exception: type[BaseException]) -> bool:
    for value in classes:
        match value:
            case Const(type() as caught):
                if issubclass(exception, caught):
                    return True
            case Items(_, items):
                if _may_catch(items, exception):
                    return True
            case _ if not isinstance(value, NamespaceValue):
                return True
    return False


def keep_believed(machine: Machine) -> None:
    """Drop the findings that the reporting policy does not believe."""
    believed = filter(machine.reporting_policy.believes, machine.frame.findings)
    machine.frame.findings = [each for each in believed if not each.diagnostic.span.source.is_description]


def without_echoes(findings: Sequence[Finding]) -> list[Finding]:
    """After an error in a branch or a loop, what only that would have set or added is missing: no second error."""
    kept, deepest = [], -1
    for finding in findings:
        misses_something = finding.lacks_items or finding.diagnostic.code in ("name", "none", "key")
        if not misses_something or finding.undecided_depth >= deepest:
            kept.append(finding)
            deepest = max(deepest, finding.undecided_depth) if finding.exception else deepest
    return kept


def diagnostics_of(machine: Machine) -> list[Diagnostic]:
    """What the analysis found, once for each place and code, in source order."""
    found = [finding.diagnostic for finding in without_echoes(machine.frame.findings)]
    distinct = {(each.span, each.code): each for each in reversed(found)}
    return sorted(distinct.values(), key=lambda d: (d.file, d.line, d.span.offset, d.code))


def warn(context: RuleContext, code: str, message: str) -> None:
    """The present application succeeds, but is probably not what was meant."""
    machine = machine_of(context)
    machine.report(Diagnostic(code, message, machine.span, "warning"))
