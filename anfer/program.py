"""A typed program that can be called, printed and written as Python."""

from __future__ import annotations

import copy
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from attrs import evolve

from anfer import limits
from anfer.analysis.engine import working
from anfer.analysis.values import Value
from anfer.backend.definitions import parameter_names
from anfer.backend.module import Module
from anfer.backend.outside import Outside
from anfer.guards import Notes
from anfer.ir.errors import refusal
from anfer.ir.graph import Constant, Graph, functions
from anfer.mismatch import explain
from anfer.reliance import Reliance, Watch

Remake = Callable[[Sequence[Watch]], "Program"]
_SERIALS = itertools.count()


class Program:
    """`graph` is the entry, with one parameter for each argument that the program was made for.

    If something that the analysis relied on changes, the program is made again by `remake`.
    """

    def __init__(
        self,
        graph: Graph,
        result: Value,
        reliance: Reliance | None = None,
        *,
        outside: Outside | None = None,
        keyword_only: int = 0,
        transforms: bool = False,
        several_results: bool = False,
        remake: Remake | None = None,
        retype: Callable[[Sequence[Any]], Program] | None = None,
    ) -> None:
        self.graph, self.result = graph, result
        self.reliance = reliance or Reliance([parameter.type for parameter in graph.parameters])
        self.report: Any = None  # what the optimizer did
        self.several_results = several_results  # its IR returns the items of a tuple separately, where it can
        self._outside, self._remake = outside or Outside(), remake
        self._retype, self._variants = retype, list[Program]()
        self._keyword_only, self._transforms = keyword_only, transforms
        self._source: str | None = None
        self._function: Callable[..., Any] | None = None

    def changed(self) -> None:
        """To be called after the graphs were rewritten in place."""
        self._source = self._function = self._remake = None

    def copy(self, remake: Remake | None = None) -> Program:
        """The same program in graphs of its own."""
        self._refresh()
        twin = copy.copy(self)
        twin.graph = _copied(self.graph)
        twin.changed()
        twin._remake = self._remake and (remake or self._remake)
        return twin

    def counts(self) -> Counter[str]:
        """How often each primitive is applied, over all the graphs."""
        return Counter(node.primitive.name for function in functions(self._shown()) for node in function.walk())

    def __str__(self) -> str:
        from anfer.ir_text import show_ir

        return show_ir(self._shown(), self._outside)

    def _shown(self) -> Graph:
        if not self.several_results:
            return self.graph
        from anfer.optimizer.results import separable, separate_results

        with working():
            if not separable(self.graph):
                return self.graph
            separate_results(shown := _copied(self.graph))
            return shown

    def __repr__(self) -> str:
        parameters = ", ".join(f"{n}: {p.type}" for n, p in zip(parameter_names(self.graph), self.graph.parameters))
        return f"<Program {self.graph.name}({parameters}) -> {self.result}>"

    def _repr_html_(self) -> str:
        from anfer.explorer.notebook import program_html

        return program_html(self)

    @property
    def source(self) -> str:
        """A Python module that defines the function, and needs nothing of anfer."""
        self._refresh()
        if self._source is None:
            with working():
                self._prepare()
                self._source = Module(self.graph, self._outside).write(self._keyword_only)
        return self._source

    @property
    def function(self) -> Callable[..., Any]:
        """The compiled code, which checks nothing. It takes every argument by position."""
        if self._function is None:
            with working():
                self._prepare()
                namespace: dict[str, Any] = {"__name__": "anfer_program"}
                module = Module(self.graph, self._outside, namespace)
                path = f"<anfer program {next(_SERIALS)}: {module.name}>"
                exec(compile(module.write(), path, "exec", dont_inherit=True), namespace)
                self._function = namespace[module.name]
        return self._function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs or self._keyword_only:
            args = self._bind(args, kwargs)
        notes = self._refresh()
        if not self.reliance.accepts(args, notes):
            return self._for_aliasing_of(args)(*args)
        return (self._function or self.function)(*args)

    def _for_aliasing_of(self, args: Sequence[Any]) -> Callable[..., Any]:
        """Arguments of the right types get code of their own, if other ones among them are one object."""
        reliance = self.reliance
        if not (self._remake and self._retype and reliance.strict and evolve(reliance, strict=False).accepts(args, {})):
            raise explain(self.graph, reliance, args)
        for variant in self._variants:
            notes: Notes = {}
            if variant.reliance.holds(notes) and variant.reliance.accepts(args, notes):
                return variant.function
        self._variants = [self._retype(args), *self._variants[: limits.JIT_PROGRAMS - 1]]
        return self._variants[0].function

    def expand(self) -> None:
        """Replace each use of `J` by the code of the gradient."""
        if self._transforms:
            from anfer.autodiff import expand

            expand(self.graph)
            self._transforms = False

    def _prepare(self) -> None:
        """An expanded gradient no longer uses the function that it is of, which may be one of anfer's own objects."""
        if self._transforms:
            from anfer.optimizer import optimize_graph

            self.expand()
            optimize_graph(self.graph, passes=["dead"])

    def _refresh(self) -> Notes:
        notes: Notes = {}
        if not self.reliance.holds(notes):
            changes = self.reliance.changes()
            if self._remake is None:
                what = changes[0].what if changes else "which globals are one object"
                raise refusal(
                    "stale", f"{what} has changed, and a rewritten program cannot be made again", self.graph.span
                )
            vars(self).update(vars(self._remake([*self.reliance.changed, *changes])))
            self.reliance.holds(notes := {})
        return notes

    def _bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        names = [parameter.name for parameter in self.graph.parameters]
        if len(args) > len(names) - self._keyword_only or set(names[len(args) :]) != kwargs.keys():
            given = ", ".join([*["_"] * len(args), *(f"{name}=_" for name in kwargs)])
            raise refusal("signature", f"{self!r} cannot be called as {self.graph.name}({given})", self.graph.span)
        return (*args, *[kwargs[name] for name in names[len(args) :]])  # type: ignore[index]


def _copied(entry: Graph) -> Graph:
    from anfer.optimizer.cloning import clone

    twins = {function: clone(function) for function in functions(entry)}
    for twin in twins.values():
        for node in twin.walk():
            for position, arg in enumerate(node.args):
                if type(arg) is Constant and type(arg.value) is Graph:
                    node.args[position] = evolve(arg, value=twins[arg.value])
    return twins[entry]
