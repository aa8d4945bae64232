"""The checker's caution. It meets much unknown code, so it takes any test for opaque that is not about numbers."""

from collections.abc import Iterable, Sequence

from attrs import define, field

from anfer import limits
from anfer.analysis.engine import Engine
from anfer.analysis.frames import Cause, Finding
from anfer.analysis.lattice.values import ANY, Array, Scope, Value, inside, members, scalar_kind
from anfer.analysis.reporting.reachability import OPAQUE, is_about_shapes, sources_of
from anfer.frontend.static.unimported import SourceModule
from anfer.ir.graph import Apply, Graph, Node, Result

_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
_OF_NUMBERS = frozenset({*_COMPARISONS, "allclose", "array_equal", "isclose", "isnan", "isinf", "isfinite"})
_NUMBERS = (int, float, complex)


@define(eq=False)
class CautiousEngine(Engine):
    module: SourceModule = field(kw_only=True)  # the one being run or checked
    traps: bool = True  # whoever runs the script may have set them

    def follows(self, graph: Graph, operands: Sequence[Node]) -> bool:
        """Given unknown data and no shape, a function of another file shows little that its own check does not."""
        if self.module.is_large and graph.span.source.path != str(self.module.file.path):
            values = [self.export(node.type) for node in operands]
            if not any(map(has_shape, values)) and any(ANY in inside(value) for value in values):
                return False
        return super().follows(graph, operands)

    def depth_of_test(self, test: Node) -> int:
        return 1 if _looks_at_numbers(test, limits.TESTED_OPERATIONS) else OPAQUE

    def escape(self, *values: Value) -> None:
        for value in values:
            if type(value) is Scope:  # unknown code may give the class or the module more attributes
                value.namespace.complete = False
        super().escape(*values)


def has_shape(value: Value) -> bool:
    return any(type(part) is Array and part.shape is not None for part in inside(value))


def believed(findings: Iterable[Finding], foreign: bool) -> list[Finding]:
    """Behind an opaque test only shapes count, and in a callee only if the script itself leads there."""

    def stands(finding: Finding) -> bool:
        if finding.undecided_depth < OPAQUE or finding.cause is Cause.CALL:
            return True
        return is_about_shapes(finding) and not (foreign and finding.diagnostic.chain)

    return list(filter(stands, findings))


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
    return all(type(option) is Array or scalar_kind(option) in _NUMBERS for option in members(node.type))
