"""The checker's caution. It meets much unknown code, so it takes any test for opaque that is not about numbers."""

import re
from collections.abc import Iterable, Sequence

from attrs import define, field

from anfer.analysis.doubts import OPAQUE, is_about_shapes
from anfer.analysis.engine import Engine
from anfer.analysis.frames import Finding
from anfer.analysis.values import ANY, Array, Scope, Value, inside, members, scalar_kind
from anfer.frontend.unimported import SourceModule
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, Graph, Node, Result
from anfer.ops.python.definitions import DefinedClass

_COMPARISONS = ("less", "less_equal", "greater", "greater_equal", "equal", "not_equal")
_OF_NUMBERS = frozenset({*_COMPARISONS, "allclose", "array_equal", "isclose", "isnan", "isinf", "isfinite"})
_NUMBERS = (int, float, complex)
_DEPTH = 4


@define(eq=False)
class CautiousEngine(Engine):
    module: SourceModule = field(kw_only=True)  # the one being run or checked

    def follows(self, graph: Graph, operands: Sequence[Node]) -> bool:
        """Given unknown data and no shape, a function of another file shows little that its own check does not."""
        if self.module.is_large and graph.span.source.path != str(self.module.file.path):
            values = [self.export(node.type) for node in operands]
            if not any(map(has_shape, values)) and any(ANY in inside(value) for value in values):
                return False
        return super().follows(graph, operands)

    def doubt_of(self, test: Node) -> int:
        return 1 if _looks_at_numbers(test, _DEPTH) else OPAQUE

    def escape(self, *values: Value) -> None:
        for value in values:
            if type(value) is Scope:  # unknown code may give the class or the module more attributes
                value.namespace.complete = False
                if isinstance(value.namespace, DefinedClass) and value.namespace.is_tuple:
                    value.namespace.allow_defaults()
        super().escape(*values)


def has_shape(value: Value) -> bool:
    return any(type(part) is Array and part.shape is not None for part in inside(value))


def believed(findings: Iterable[Finding], foreign: bool) -> list[Finding]:
    """Behind an opaque test only shapes count, and in a callee only if the script itself leads there."""

    def stands(finding: Finding) -> bool:
        found = finding.diagnostic
        if finding.doubt < OPAQUE or (found.code == "arity" and _is_spelt_out(found)):
            return True
        return is_about_shapes(finding) and not (foreign and found.chain)

    return list(filter(stands, findings))


def _is_spelt_out(call: Diagnostic) -> bool:
    """Whether the call names a function, not a method, and lists its arguments, and so is the same for every caller."""
    text = "".join(call.span.source.lines[call.line - 1 : call.span.end_line])
    name = re.escape(call.message.partition(")")[0])
    return bool(re.search(rf"(?<![\w.])(np\.[\w.]*)?{name}", text)) and not re.search(r"[(,]\s*\*", text)


def _looks_at_numbers(test: Node, depth: int) -> bool:
    if _is_number(test):
        return True
    if not depth:
        return False
    if type(test) is Result:  # of `and`, `or` or a chain of comparisons
        position, owner = test.owner.results.index(test), test.owner
        given = [region.exit.args[position] for region in owner.regions if len(region.exit.args) == len(owner.results)]
        return bool(given) and all(_looks_at_numbers(each, depth - 1) for each in (*owner.args, *given))
    if type(test) is not Apply:
        return False
    if test.primitive.name in ("not", "bool", "assume"):
        return _looks_at_numbers(test.args[0], depth - 1)
    return test.primitive.name in _OF_NUMBERS and all(map(_is_number, test.args)) and test.type is not ANY


def _is_number(node: Node) -> bool:
    return all(type(option) is Array or scalar_kind(option) in _NUMBERS for option in members(node.type))
