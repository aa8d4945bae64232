"""A typed program that can be called, printed and written as Python."""

from __future__ import annotations

import copy
import functools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from anfer import hooks, limits
from anfer.analysis.lattice.values import Value
from anfer.backend.outside import Outside
from anfer.backend.python.definitions import parameter_names
from anfer.backend.python.module import Module
from anfer.backend.python.tracebacks import restore_frames
from anfer.ir.cloning import clone_program
from anfer.ir.errors import refusal
from anfer.ir.graph import Graph, functions
from anfer.ir.primitive import Primitive
from anfer.jobs import note_held, working
from anfer.runtime.assumptions import Assumptions, Dependency
from anfer.runtime.guards import Notes
from anfer.runtime.mismatch import explain

Remake = Callable[[Sequence[Dependency]], "Program"]
_BEING_MADE: Any = object()
_FIELDS = (
    *("graph", "result", "assumptions", "report", "several_results", "original"),
    *("_outside", "_remake", "_retype", "_variants", "_keyword_only", "_transforms", "_source", "_function", "_model"),
)


class Program:
    """`graph` is the entry, with one parameter for each argument that the program was made for.

    If something that the analysis relied on changes, the program is made again by `remake`. Unless it was rewritten,
    it does what its `original` does: a function, and the keywords by which that takes the last arguments.
    """

    __slots__ = ("__dict__", "__weakref__", *_FIELDS)  # the dict is the user's

    def __init__(
        self,
        graph: Graph,
        result: Value,
        assumptions: Assumptions | None = None,
        *,
        outside: Outside | None = None,
        keyword_only: int = 0,
        transforms: bool = False,
        several_results: bool = False,
        original: tuple[Any, tuple[str, ...]] | None = None,
        remake: Remake | None = None,
        retype: Callable[[Sequence[Any]], Program] | None = None,
    ) -> None:
        self.graph, self.result, self.original = graph, result, original
        self.assumptions = assumptions or Assumptions([parameter.type for parameter in graph.parameters])
        if self.assumptions.typed:
            note_held([*[value for _, value in self.assumptions.typed], *self.assumptions.contents.values()])
        self.report: Any = None  # what the optimizer did
        self.several_results = several_results  # its IR returns the items of a tuple separately, where it can
        self._outside, self._remake = outside or Outside(), remake
        self._retype, self._variants = retype, list[Program]()
        self._keyword_only, self._transforms = keyword_only, transforms
        self._source: str | None = None
        self._function: Callable[..., Any] | None = None
        self._model: Primitive | None = None

    def changed(self) -> None:
        """To be called after the graphs were rewritten in place."""
        self._source = self._function = self._model = self._remake = self.original = None

    def copy(self, remake: Remake | None = None) -> Program:
        """The same program in graphs of its own."""
        self._refresh()
        twin = copy.copy(self)
        twin.graph = clone_program(self.graph)
        twin._source = twin._function = None
        twin._remake = self._remake and (remake or self._remake)
        return twin

    def __copy__(self) -> Program:
        twin = object.__new__(Program)
        twin._become(self)
        twin._model = None
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Program:
        function = self.original and self._remake and self.original[0]
        if isinstance(self._remake, functools.partial) and copy.deepcopy(function, memo) is not function:
            twin = object.__new__(Program)  # of a bound method, which is copied with its object
            arguments = copy.deepcopy(function, memo), *self._remake.args[1:]
            twin._remake = functools.partial(self._remake.func, *arguments, **self._remake.keywords)
        else:
            twin = self.copy()
        memo[id(self)] = twin
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """A copy is made when it is first used, since its function's object may hold it and not be whole yet."""
            if name not in _FIELDS or name == "_remake":
                raise AttributeError(f"'Program' object has no attribute {name!r}")
            remake, self._remake = self._remake, _BEING_MADE
            try:
                self._become(remake(()))
            finally:
                self._remake = remake
            return getattr(self, name)

    def __reduce__(self) -> tuple[Any, ...]:
        """It is made again from its function. A rewritten one travels as text IR, with its data by value."""
        from anfer.runtime.compiling import parse_ir

        if self._remake is not None and self.original is not None:
            return object.__new__, (Program,), (vars(self), {"_remake": self._remake})
        self._refresh()
        return parse_ir, (str(self),), (vars(self), {"_keyword_only": self._keyword_only})

    def counts(self) -> Counter[str]:
        """How often each primitive is applied, over all the graphs."""
        return Counter(node.op_name for function in functions(self._shown()) for node in function.walk())

    def __str__(self) -> str:
        from anfer.ir_text import show_ir

        return show_ir(self._shown(), self._outside)

    def _shown(self) -> Graph:
        if not self.several_results:
            return self.graph
        from anfer.runtime.several_results import separable, separate_results

        with working():
            if not separable(self.graph):
                return self.graph
            separate_results(shown := clone_program(self.graph))
            return shown

    def __repr__(self) -> str:
        parameters = ", ".join(f"{n}: {p.type}" for n, p in zip(parameter_names(self.graph), self.graph.parameters))
        return f"<Program {self.graph.name}({parameters}) -> {self.result}>"

    def _repr_html_(self) -> str:
        return hooks.html(self)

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
                self._function = Module(self.graph, self._outside, {"__name__": self._outside.module_name}).compile()
        return self._function

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs or self._keyword_only:
            args = self.bind(args, kwargs)
        notes = self._refresh()
        fits = self.assumptions.accepts(args, notes)
        function = (self._function or self.function) if fits else self._for_aliasing_of(args)
        try:
            return function(*args)
        except BaseException as error:
            restore_frames(error)
            raise

    @property
    def __anfer_model__(self) -> Primitive | None:
        """What analysed code calls in its place. It is a new one whenever code that saw the last is out of date."""
        from anfer.runtime.embedding import primitive_of

        if self._remake is _BEING_MADE:
            return None
        if self.original is None and not self.assumptions.holds({}):
            self._model = None
            if self._remake is not None:
                self._refresh()
        self._model = self._model or primitive_of(self)
        return self._model

    def _for_aliasing_of(self, args: Sequence[Any]) -> Callable[..., Any]:
        """Code for arguments that have the right types, but alias one another otherwise than the examples did."""
        assumptions = self.assumptions
        if not (self._remake and self._retype and assumptions.accepts_types(args)):
            raise explain(self.graph, assumptions, args)
        for variant in self._variants:
            notes: Notes = {}
            if variant.assumptions.holds(notes) and variant.assumptions.accepts(args, notes):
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
        if not self.assumptions.holds(notes):
            if self._remake is None:
                changes = self.assumptions.changes()
                what = changes[0].what if changes else "which globals are one object"
                raise refusal(
                    "stale", f"{what} has changed, and a rewritten program cannot be made again", self.graph.span
                )
            self._become(self._remake(self.assumptions.history()))
            self.assumptions.holds(notes := {})
        return notes

    def _become(self, other: Program) -> None:
        for field in _FIELDS:
            setattr(self, field, getattr(other, field))

    def bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        """The arguments of a call in the order of the parameters."""
        names = [parameter.name for parameter in self.graph.parameters]
        if len(args) > len(names) - self._keyword_only or set(names[len(args) :]) != kwargs.keys():
            given = ", ".join([*["_"] * len(args), *(f"{name}=_" for name in kwargs)])
            raise refusal("signature", f"{self!r} cannot be called as {self.graph.name}({given})", self.graph.span)
        return (*args, *[kwargs[name] for name in names[len(args) :]])  # type: ignore[index]
