"""Graphs and their nodes.

A graph is a function, or a region of a structured application. A region uses the nodes of the graphs around it
directly. A function captures them: they are its leading parameters, and `closure` binds them.
"""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from attrs import Factory, define, frozen

from anfer.ir import core
from anfer.ir.primitive import Primitive
from anfer.ir.schema import BoundArguments, split_keywords
from anfer.ir.source import NOWHERE, Span

if TYPE_CHECKING:
    from anfer.analysis.lattice.values import Value

T = TypeVar("T")
V = TypeVar("V", bound="Value")
UNTYPED: Any = None  # the type in an untyped graph. It is `Any` to mypy, since most code sees only typed graphs


class Node:
    """A value. `users` has an entry for each use, once `link_users` has run; constants are shared and list none."""

    if not TYPE_CHECKING:  # the subclasses have the slots
        __slots__ = ()
    type: Value  # or `UNTYPED`
    span: Span
    name: str | None  # the variable that the source gave it
    users: list[Apply]

    def type_as(self, kind: builtins.type[V]) -> V:
        """Its type, where the op or an earlier test has settled what kind of value that is."""
        assert isinstance(self.type, kind)
        return self.type

    @property
    def known_value(self) -> Any:
        """The object that it is, where its type is a `Const`, as that of a slot or of a name always is."""
        return self.type.value  # type: ignore[attr-defined]


@define(eq=False, repr=False, weakref_slot=False)
class Constant(Node):
    """A real object, a `Graph`, or an `Imported` name."""

    value: Any
    type: Value = UNTYPED
    name: str | None = None
    span: Span = NOWHERE

    def __repr__(self) -> str:
        return f"Constant({self.value!r})"


@define(eq=False, repr=False, weakref_slot=False)
class Parameter(Node):
    graph: Graph
    name: str | None = None
    type: Value = UNTYPED
    span: Span = NOWHERE
    users: list[Apply] = Factory(list)

    def __repr__(self) -> str:
        return f"Parameter({self.name})"


@frozen
class SpellingHint:
    """How the source wrote an application of `op`. It is for printers, and never changes what a program computes."""

    primitive: Primitive
    op: Primitive
    keywords: tuple[str, ...] = ()
    args: tuple[int | Constant, ...] | None = None  # a number is a position among the node's own; None is all of them


@define(eq=False, repr=False, weakref_slot=False)
class Apply(Node):
    """An application. `keywords` names its last operands. A structured one has `regions`, and gives `results`."""

    primitive: Primitive
    args: list[Node]
    keywords: tuple[str, ...]
    span: Span
    graph: Graph
    type: Value = UNTYPED
    name: str | None = None
    regions: tuple[Graph, ...] = ()
    results: tuple[Result, ...] = ()
    unresolved: bool = False  # its rule failed or gave up for some of the operands' possible types
    users: list[Apply] = Factory(list)
    hint: SpellingHint | None = None

    @property
    def operands(self) -> Sequence[Node]:
        return split_keywords(self.args, self.keywords)[0]

    @property
    def attributes(self) -> dict[str, Node]:
        """In a typed program, those that differ from their defaults."""
        return split_keywords(self.args, self.keywords)[1]

    @property
    def member(self) -> str | None:
        """The name of the attribute or the method that it gets, calls, sets or deletes."""
        return member_name(self.args) if self.primitive in core.MEMBER_OPS else None

    @property
    def op_name(self) -> str:
        """What to call the operation. For `x.sum()` that is "sum", whether or not the class of `x` is known."""
        return member_name(self.args) if self.primitive in (core.attribute, core.method) else self.primitive.name

    def argument_types(self) -> BoundArguments[Value]:
        return self.primitive.schema.locate([arg.type for arg in self.args], self.keywords)

    def as_written(self) -> tuple[Primitive, list[Node], tuple[str, ...]]:
        """The primitive, the arguments and the keywords that the source had."""
        hint, args = self.hint, self.args
        if hint is None or hint.op is not self.primitive:
            return self.primitive, args, self.keywords
        if hint.args is not None:
            args = [args[at] if isinstance(at, int) else at for at in hint.args]
        return hint.primitive, args, hint.keywords

    def __repr__(self) -> str:
        return f"Apply({self.primitive.key} at line {self.span.line})"


@define(eq=False, repr=False, weakref_slot=False)
class Result(Node):
    """One of the results of a structured application."""

    owner: Apply
    name: str | None = None
    type: Value = UNTYPED
    span: Span = NOWHERE
    users: list[Apply] = Factory(list)

    def __repr__(self) -> str:
        return f"Result({self.name} of {self.owner!r})"


@frozen
class Signature:
    """How a call's arguments reach the parameters after the captured ones, which stand in the order below."""

    positional: tuple[str, ...] = ()
    rest: str | None = None  # as in `*args`
    keyword_only: tuple[str, ...] = ()
    extra: str | None = None  # as in `**kwargs`
    positional_only: int = 0
    defaults: dict[str, Constant | int] = Factory(dict)  # a number is the index of a captured value


@define(eq=False, repr=False)
class Graph:
    """`body` is in the order of effects, and ends with its only exit."""

    name: str = ""
    parameters: list[Parameter] = Factory(list)
    body: list[Apply] = Factory(list)
    owner: Apply | None = None  # the application that a region belongs to
    span: Span = NOWHERE
    captures: int = 0  # so many leading parameters are captured values
    signature: Signature | None = None  # None: positional operands only, one for each parameter
    origin: Any = None  # what it was made from: the untyped graph of a typed one, or the function of an untyped one
    generator: bool = False
    external: bool = False  # it could not be lowered, and stands for the function that is its origin
    abandoned: bool = False  # the analysed code may change what the function does, so no call of it is followed
    rebound: frozenset[str] | None = None  # the source's variables that are bound more than once, or deleted
    bindings: list[tuple[str, Node]] = Factory(list)  # the source's assignments, to report variables by name
    lower: Callable[[], None] | None = None  # fills a body that no one has needed yet
    worst_case: Callable[[], Graph] | None = None  # if that fails, makes a graph that does all that the body may do

    @property
    def exit(self) -> Apply:
        return self.body[-1]

    def add_parameter(self, name: str | None = None, type: Value = UNTYPED, span: Span = NOWHERE) -> Parameter:
        self.parameters.append(Parameter(self, name, type, span))
        return self.parameters[-1]

    def open(self) -> Graph:
        """Lower its body, if that was put off."""
        if self.lower is not None:
            self.lower()
            self.lower = self.worst_case = None
        return self

    def walk(self) -> Iterator[Apply]:
        """Every application in order, each before those of its regions."""
        for node in self.body:
            if node.regions:
                return self._walk_nested()
        return iter(self.body)

    def _walk_nested(self) -> Iterator[Apply]:
        stack = [iter(self.body)]
        while stack:
            for node in stack[-1]:
                yield node
                if node.regions:
                    stack.extend(iter(region.body) for region in reversed(node.regions))
                    break
            else:
                stack.pop()

    def __repr__(self) -> str:
        return f"Graph({self.name})"


@frozen
class Imported:
    """An object known by module and dotted name, and not loaded. An empty name is the module itself."""

    module: str
    name: str = ""


def member_name(args: Sequence[Node]) -> str:
    """The name among the arguments of one of `core.MEMBER_OPS`."""
    name = args[1]
    return str(name.value if isinstance(name, Constant) and name.type is UNTYPED else name.known_value)


def without_member_name(primitive: Primitive, args: Sequence[T]) -> Sequence[T]:
    """The arguments that the source shows as expressions."""
    return [args[0], *args[2:]] if primitive in core.MEMBER_OPS else args


def reachable(starts: Iterable[T], successors: Callable[[T], Iterable[T]]) -> list[T]:
    """The starts and all that they lead to, each once, breadth first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for each in found:  # it grows
        for successor in successors(each):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def functions(entry: Graph) -> list[Graph]:
    """The entry, then every function that it refers to, directly or not."""
    return reachable([entry], _named_in)


def _named_in(graph: Graph) -> list[Graph]:
    return [
        arg.value for node in graph.walk() for arg in node.args if type(arg) is Constant and type(arg.value) is Graph
    ]


def link_users(function: Graph) -> None:
    """Rebuild the use lists and the parent links of a function and its regions."""
    for parameter in function.parameters:
        parameter.users = []
    for node in function.body:
        node.graph = function
    for node in function.walk():
        node.users = []
        for arg in node.args:
            if type(arg) is not Constant:
                arg.users.append(node)
        if node.regions or node.results:
            _link_regions(node)


def _link_regions(node: Apply) -> None:
    for region in node.regions:
        region.owner = node
        for inner in region.body:
            inner.graph = region
        for parameter in region.parameters:
            parameter.users = []
    for result in node.results:
        result.users = []
