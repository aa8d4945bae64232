"""The engine's policies for files that are read from source, which meet much unknown code."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

from attrs import Factory, define, frozen

from anfer import limits
from anfer.analysis.context import RuleContext, Step
from anfer.analysis.engine import Engine
from anfer.analysis.entry import domain_policy
from anfer.analysis.frames import Cause, Finding
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.lattice.facts import without_array_facts
from anfer.analysis.lattice.values import ANY, NamespaceValue, Ref, Shaped, Value, inside, members, scalar_kind
from anfer.analysis.machine import machine_of
from anfer.analysis.policies import CallPolicy, ReportingPolicy, UnknownCodePolicy
from anfer.analysis.reporting.reachability import OPAQUE_TEST_DEPTH, is_about_shapes, sources_of
from anfer.frontend.static.effort import Effort
from anfer.frontend.static.patches import LibraryModule
from anfer.frontend.static.unimported import SourceModule
from anfer.ir.graph import Apply, Graph, Node, Result
from anfer.ir.source import Span

_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
_OF_NUMBERS = frozenset({*_COMPARISONS, "allclose", "array_equal", "isclose", "isnan", "isinf", "isfinite"})
_NUMBERS = (int, float, complex)


def engine_for(unknown_code: UnknownCodeInFile, foreign: bool) -> Engine:
    """`foreign` if it is to analyse functions that nothing calls, and not the top level."""
    module, project = unknown_code.module, unknown_code.module.project
    share = _share(module, foreign)
    credit = share * limits.FREE_APPLICATIONS if project.lenient else limits.TOTAL_STEPS
    effort = Effort(share, module.is_distant, credit)
    return Engine(
        project,
        project.restart_state,
        observer=effort.nodes.append,
        call_policy=CallsFromFile(module, limits.EXACT_STEPS if foreign else limits.TOTAL_STEPS, effort),
        reporting_policy=CautiousReporting(foreign),
        unknown_code_policy=unknown_code,
        domain_policy=domain_policy(project.domains),
        identifies_sizes=True,
        traps=True,  # whoever runs the script may have set them
    )


def _share(module: SourceModule, foreign: bool) -> int:
    if not module.is_script:
        return limits.STEPS_PER_IMPORTED_APPLICATION
    is_promising = module.file.names_array_library and not foreign
    return limits.STEPS_PER_APPLICATION if is_promising else limits.STEPS_PER_PLAIN_APPLICATION


@frozen
class CallsFromFile(CallPolicy):
    module: SourceModule  # the one being run or checked
    budget: int
    effort: Effort
    _unhurried_contexts: dict[Graph, int] = Factory(dict)

    def is_hurried(self, context: RuleContext, steps: int) -> bool:
        return steps > limits.EXACT_STEPS or self.effort.is_spent(steps, len(machine_of(context).store.cells))

    def expect(self, span: Span, items: int) -> None:
        self.effort.grant(span, items * limits.STEPS_PER_LAYER)

    def follows(self, context: RuleContext, graph: Graph, operands: Sequence[Node], steps: int) -> bool:
        """Whether to analyse a call.

        In a large project, a function of another file is skipped if its arguments have no shape, and are partly unknown
        or come in a hurry, since that file's own check finds as much.
        """
        if steps > self.budget:
            return False
        if not (is_hurried := self.is_hurried(context, steps)):
            self._unhurried_contexts.pop(graph, None)
        elif not self._has_contexts_left(context, graph, operands):
            return False
        if not self.module.is_distant(graph.span.source):
            return True
        values = [context.export(node.type) for node in operands]
        return any(map(has_shape, values)) or not (is_hurried or any(ANY in inside(value) for value in values))

    def _has_contexts_left(self, context: RuleContext, graph: Graph, operands: Sequence[Node]) -> bool:
        """In a hurry a function gets few more contexts, and some more than that if it is given shapes.

        It gets none for a great many objects, which then escape and stop multiplying.
        """
        reached = (part for part in context.reach(*[each.type for each in operands]) if type(part) is Ref)
        if next(itertools.islice(reached, limits.HURRIED_OBJECTS, None), None):
            return False
        contexts = machine_of(context).contexts.get(graph, 0)
        added = contexts - self._unhurried_contexts.setdefault(graph, contexts)
        if added < limits.HURRIED_CONTEXTS:
            return True
        return added < limits.HURRIED_ARRAY_CONTEXTS and any(has_shape(context.export(each.type)) for each in operands)


@frozen
class CautiousReporting(ReportingPolicy):
    """Any test that is not about numbers is opaque."""

    foreign: bool

    def depth_of_test(self, test: Node) -> int:
        return 1 if _looks_at_numbers(test, limits.TESTED_OPERATIONS) else OPAQUE_TEST_DEPTH

    def believes(self, finding: Finding) -> bool:
        """Whether to report an error.

        Behind an opaque test only errors of shape count, and those inside a callee only if the script's top level makes
        the call. A function that nothing calls gives its callees many unknown values, so there any test is opaque to
        an error that depends on values.
        """
        if self.foreign and finding.diagnostic.chain and finding.undecided_depth and finding.cause is Cause.VALUE:
            return False
        if finding.undecided_depth < OPAQUE_TEST_DEPTH or finding.cause is Cause.CALL:
            return True
        return is_about_shapes(finding) and not (self.foreign and finding.diagnostic.chain)


@define(eq=False, repr=False)
class UnknownCodeInFile(UnknownCodePolicy):
    module: SourceModule

    def escape(self, values: Sequence[Value]) -> None:
        for value in (part for each in values if each.holds_references for part in inside(each)):
            if type(value) is NamespaceValue:  # unknown code may give the class or the module more attributes
                value.namespace.complete = False


@define(eq=False, repr=False)
class UnknownCodeAtTopLevel(UnknownCodeInFile):
    """To learn what unknown code can change through a function that it is given, the engine analyses that function and
    all that it calls. In a large project that is most of the project, so every global that can change is given up.
    """

    vague: bool = False  # the globals have been given up

    def settle_escapes(self, context: RuleContext, analyse: Step[None]) -> Step[None]:
        machine = machine_of(context)
        budget = limits.ESCAPE_STEPS if self.module.uses_arrays else limits.SHORT_ESCAPE_STEPS
        if self.module.is_large or self.module.escape_steps > budget:
            self.vague, machine.escaping = True, []
            machine.may_raise_here()
        else:
            start, spent = machine.steps, self.module.escape_steps
            try:
                yield analyse
            finally:  # steps before a restart count too
                self.module.escape_steps = spent + machine.steps - start

    def read_slot(self, context: RuleContext, slot: Slot, read: Callable[[], Value]) -> Value:
        module, value = self.module, read()
        if self.vague:
            context.escape(*value.refs)
            only_top_level_binds = slot.namespace is module and slot.name not in module.rebound
            return ANY if slot.volatile and not only_top_level_binds else without_array_facts(value)
        if module.has_plugins:
            context.escape(*[ref for ref in value.refs if ref in module.project.objects])
            return ANY if slot.volatile and home_of(slot.namespace) not in (module.name, None) else value
        return value


def home_of(namespace: Namespace) -> str | None:
    """The name of the module that a class or a module is in, if it has one."""
    return namespace.name if isinstance(namespace, LibraryModule) else getattr(namespace.real, "module", None)


def has_shape(value: Value) -> bool:
    return any(isinstance(part, Shaped) and part.shape is not None for part in inside(value))


def _looks_at_numbers(test: Node, depth: int) -> bool:
    if _is_number(test):
        return True
    if not depth:
        return False
    if type(test) is Result:
        sources = sources_of(test)
        return len(sources) > len(test.owner.args) and all(_looks_at_numbers(each, depth - 1) for each in sources)
    if type(test) is not Apply:
        return False
    if test.primitive.name in ("not", "bool", "assume"):
        return _looks_at_numbers(test.args[0], depth - 1)
    return test.primitive.name in _OF_NUMBERS and all(map(_is_number, test.args)) and test.type is not ANY


def _is_number(node: Node) -> bool:
    return all(isinstance(option, Shaped) or scalar_kind(option) in _NUMBERS for option in members(node.type))
