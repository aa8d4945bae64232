"""What `check` notes as the engine goes: revealed types, material for the warnings, and how much was known."""

import time
from collections.abc import Callable, Iterator, Sequence

from attrs import Factory, define, frozen

from anfer.analysis.engine import Engine
from anfer.analysis.lattice.notation import describe, show
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.sizes import UNKNOWN
from anfer.analysis.lattice.values import ANY, NEVER, Array, Value, members
from anfer.checking.lints import Lints
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, Constant, Imported
from anfer.ir.source import Source, Span
from anfer.ops.python.objects.definitions import reveal_type

_LONGEST_TYPE = 2000


class OutOfTime(Exception):
    pass


@frozen
class Coverage:
    """Array operations are counted by their place in the source. One is known if its shape was, every time."""

    operations: int = 0
    known: int = 0
    losses: tuple[tuple[Span, str], ...] = ()


@define(eq=False, repr=False)
class Observer:
    sources: set[Source]  # of the file being checked
    deadline: float
    foreign: bool  # functions that nothing calls are being checked; otherwise such frames only model unknown code
    engine: Engine = Factory(Engine)
    nodes: list[Apply] = Factory(list)
    revealed: dict[Span, Value] = Factory(dict)

    _earlier: Callable[[Apply], None] | None = None  # the engine's own observer

    def attach(self, engine: Engine) -> None:
        self._earlier = engine.observer
        self.engine, self.nodes, self.revealed, engine.observer = engine, [], {}, self.see

    def see(self, node: Apply) -> None:
        engine = self.engine
        if self._earlier:
            self._earlier(node)
        if engine.frame.foreign is self.foreign:
            self.nodes.append(node)
            if node.primitive is reveal_type and node.args:
                self.revealed[node.span] = join(self.revealed.get(node.span, NEVER), engine.export(node.args[0].type))
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def diagnostics(self) -> Iterator[Diagnostic]:
        yield from (warning for warning in Lints(self.nodes).warnings() if warning.span.source in self.sources)
        for span, value in self.revealed.items():
            if span.source in self.sources:
                text = describe(value) if type(value) is Array and value.shape is not None else show(value)
                text = text if len(text) <= _LONGEST_TYPE else f"{text[:_LONGEST_TYPE]} ..."
                yield Diagnostic("reveal", f"the type is {text}", span, "note")


def coverage_of(observers: Sequence[Observer]) -> Coverage:
    known: dict[Span, bool] = {}
    losses: dict[Span, str] = {}
    for observer in observers:
        losses |= {span: reason for span, reason in observer.engine.losses.items() if span.source in observer.sources}
        for node in observer.nodes:
            if node.span.source not in observer.sources or node.type is None:
                continue
            takes_array = any(type(arg.type) is Array for arg in node.args)
            if node.primitive is core.call:
                if takes_array and node.type is ANY and node.args[0].type is ANY:
                    losses.setdefault(node.span, f"{_name(node)} is unknown code")
            elif _is_array_operation(node, takes_array):
                known[node.span] = known.get(node.span, True) and all(map(_has_known_shape, members(node.type)))
    ordered = sorted(losses.items(), key=lambda loss: (loss[0].source.cell or 0, *loss[0][1:]))
    return Coverage(len(known), sum(known.values()), tuple(ordered))


def _name(call: Apply) -> str:
    callee = call.args[0]
    if type(callee) is Constant and type(callee.value) is Imported:
        return f"{callee.value.module}.{callee.value.name}"
    return callee.name or "the callee"


def _is_array_operation(node: Apply, takes_array: bool) -> bool:
    key = node.primitive.key
    if key.startswith(("numpy.", "ndarray.")):
        return True
    computes = key.startswith("operator.") or node.primitive.name == "getitem"
    # With an operand that is not known at all, it may as well be an array's.
    return computes and (node.type is ANY or (takes_array and type(node.type) is Array))


def _has_known_shape(value: Value) -> bool:
    if type(value) is Array:
        return value.shape is not None and UNKNOWN not in value.shape
    return value is not ANY and all(map(_has_known_shape, value.parts))
