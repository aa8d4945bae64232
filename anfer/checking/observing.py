"""What `check` notes as the engine goes: revealed types, and material for the warnings and for `--verbose`."""

import time
from collections.abc import Callable, Iterator

from attrs import Factory, define

from anfer.analysis.engine import Engine
from anfer.analysis.lattice.notation import describe, show
from anfer.analysis.lattice.order import join
from anfer.analysis.lattice.values import NEVER, Shaped, Value
from anfer.checking.lints import Lints
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply
from anfer.ir.source import Source, Span
from anfer.ops.python.objects.definitions import reveal_type

_LONGEST_TYPE = 2000


class OutOfTime(Exception):
    pass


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
                text = describe(value) if isinstance(value, Shaped) and value.shape is not None else show(value)
                text = text if len(text) <= _LONGEST_TYPE else f"{text[:_LONGEST_TYPE]} ..."
                yield Diagnostic("reveal", f"the type is {text}", span, "note")
