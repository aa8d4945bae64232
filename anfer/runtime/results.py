"""What `infer` gives: the result, and on demand the type of everything else."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from anfer import hooks
from anfer.analysis.lattice.identities import anonymous
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import NEVER, Value
from anfer.ir.errors import Diagnostic, refusal
from anfer.ir.source import Span
from anfer.runtime.entry_points import EntryPoint, Run, analyse

if TYPE_CHECKING:
    from anfer.ops.library_arrays import Layer
    from anfer.runtime.recording import Context


def layers_of(entry_point: EntryPoint, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Layer]:
    """This takes an analysis of its own, in which like blocks share no summary."""
    world: Any = entry_point.world
    world.layers = table = dict[str, "Layer"]()
    try:
        analyse(entry_point, args, kwargs, tolerates=lambda run: True)
    finally:
        world.layers = None
    return {path: row._replace(result=anonymous(row.result)) for path, row in table.items()}


class Analysis:
    """`result` is known at once. The other answers come from a second, recorded analysis, made on first use."""

    def __init__(self, entry_point: EntryPoint, args: Sequence[Any], kwargs: Mapping[str, Any], run: Run) -> None:
        self.name = entry_point.name
        self.result: Value = run.result
        self.diagnostics: list[Diagnostic] = run.diagnostics
        self.losses: dict[Span, str] = run.engine.losses  # where precision was lost, and why
        self._request, self._domains = (entry_point, args, kwargs), getattr(run.engine, "domains", ())

    @cached_property
    def contexts(self) -> list[Context]:
        """Every context, the entry's first."""
        from anfer.runtime.recording import Recorder

        recorder = Recorder()
        analyse(*self._request, recorder=recorder, domains=self._domains)
        return recorder.contexts()

    @cached_property
    def layers(self) -> dict[str, Layer]:
        """Of a PyTorch model, each module that is called, by its path and in the order of their first calls."""
        return layers_of(*self._request)

    def contexts_of(self, function: Any) -> list[Context]:
        name = getattr(function, "__name__", function)
        return [context for context in self.contexts if context.function == name]

    def variable(self, name: str, function: Any = None) -> Value:
        """The type of a variable of the entry, or of another function, joined over its contexts."""
        contexts = self.contexts[:1] if function is None else self.contexts_of(function)
        if not any(name in context.variables for context in contexts):
            raise refusal("usage", f"the analysis has no variable {name!r} in that function")
        return join_all(context.variables.get(name, NEVER) for context in contexts)

    @property
    def call_graph(self) -> dict[str, set[str]]:
        """The names of the functions that each function calls. `Context.calls` has the same by context and place."""
        graph: dict[str, set[str]] = {}
        for context in self.contexts:
            callees = (callee.function for each in context.calls.values() for callee in each)
            graph.setdefault(context.function, set()).update(callees)
        return graph

    def __repr__(self) -> str:
        return f"<Analysis of {self.name}: {self.result}>"

    def _repr_html_(self) -> str:
        return hooks.html(self)
