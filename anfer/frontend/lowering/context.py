"""The state of lowering one function: where applications go, and what each variable holds."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from attrs import Factory, define, evolve

from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.values import ANY, UNBOUND, Const
from anfer.frontend.lowering.scopes import FunctionNode
from anfer.frontend.modules import Module
from anfer.ir import core
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import UNTYPED, Apply, Constant, Graph, Node, Parameter, Result
from anfer.ir.primitive import Primitive
from anfer.ir.source import Source, Span
from anfer.ops.python.library import MISSING, library_value
from anfer.ops.python.objects.data_model import mangled
from anfer.ops.python.protocols.releasing import release

NO_VALUE = Constant(core.UNBOUND, UNBOUND)
_new_span = tuple.__new__


@define(eq=False, repr=False)
class Surroundings:
    """What all the functions of one definition site share."""

    module: Module
    source: Source
    walrus: bool
    private: str | None = None  # the enclosing class, for mangling `__names`
    owner: Any = None  # what `super()` starts after
    type_parameters: frozenset[str] = frozenset()
    prefix: str = ""  # of the `__qualname__` of what is defined here

    def with_prefix(self, prefix: str) -> Surroundings:
        """Every function needs this, and `evolve` is several times as slow."""
        return Surroundings(
            self.module, self.source, self.walrus, self.private, self.owner, self.type_parameters, prefix
        )

    def within(self, definition: ast.AST) -> Surroundings:
        names = [each.name for each in getattr(definition, "type_params", ())]  # from Python 3.12
        return evolve(self, type_parameters=self.type_parameters.union(names)) if names else self


@define(eq=False, repr=False)
class Loop:
    carried: Sequence[str]
    flag: str | None  # set by `break`, for a loop that has an `else`


def literal(real: Any) -> Constant:
    return Constant(real, library_value(real))


@remembered
def member(name: str) -> Constant:
    """The name of an attribute, as an operand. No variable ever names it, so all its uses share one node."""
    return literal(name)


def typing_object() -> Constant:
    """A type parameter, or what a `type` statement makes. Only code that uses it at run time cannot be compiled."""
    return Constant(core.UNNAMED, ANY)


def token(thing: Any) -> Constant:
    """A constant for one of our own objects."""
    return Constant(thing, Const(thing))


@define(eq=False, repr=False)
class LoweringContext:
    """Variables are in SSA form, except cells: those rebound after a closure took them, deleted, or bound
    inside `try` or `with`.

    A need for a cell may show only late. It is then noted in `needs_cell`, and the function is lowered again.
    """

    around: Surroundings
    region: Graph
    locals: set[str]
    needs_cell: set[str]
    receiver: str | None = None  # the first parameter
    values: dict[str, Node] = Factory(dict)
    cells: dict[str, Node] = Factory(dict)
    trail: list[tuple[str, Node]] = Factory(list)  # earlier values, to undo the assignments of a branch
    unsure: set[Node] = Factory(lambda: {NO_VALUE})  # nodes that may be UNBOUND
    captured: dict[str, int] = Factory(dict)  # taken by value, with the count of captures up to then
    captures: int = 0
    aliases: dict[str, str] = Factory(dict)  # variables of comprehensions
    class_aliases: dict[str, str] = Factory(dict)  # variables of the class body being lowered
    loop: Loop | None = None
    yields: Node | None = None
    is_generator: bool = False
    function: FunctionNode | None = None  # None at the top level of a module
    only_called: set[ast.AST] | None = None  # of the functions that are nested in it, once that is needed

    def span(self, at: Any) -> Span:
        return _new_span(Span, (self.around.source, at.lineno, at.col_offset, at.end_lineno, at.end_col_offset))

    def emit(self, primitive: Primitive, args: list[Node], at: Any, keywords: tuple[str, ...] = ()) -> Apply:
        span = _new_span(Span, (self.around.source, at.lineno, at.col_offset, at.end_lineno, at.end_col_offset))
        node = Apply(primitive, args, keywords, span, self.region)
        self.region.body.append(node)
        return node

    def refuse(self, what: str, at: ast.AST) -> AnferError:
        return refusal("unsupported", f"{what} is not supported", self.span(at))

    @property
    def ended(self) -> bool:
        return bool(self.region.body) and self.region.body[-1].primitive in core.EXITS

    def mangle(self, name: str) -> str:
        return mangled(name, self.around.private) if self.around.private else name

    # Variables.

    def declare(self, name: str, value: Node, at: ast.AST) -> None:
        self.locals.add(name)
        if name in self.needs_cell:
            self.cells[name] = self.emit(core.make_cell, [value], at)
            self.cells[name].name = name.partition(".")[0]
        else:
            self.values[name] = value

    def hidden_variable(self, name: str, at: Any, value: Node = NO_VALUE) -> str:
        """A variable of a scope that has no function of its own."""
        unique = f"{name}.{at.lineno}.{at.col_offset}"
        self.declare(unique, value, at)
        return unique

    def read(self, name: str, at: ast.AST) -> Node:
        if self.aliases or self.class_aliases:
            member = self.class_aliases.get(name)
            bound = member is not None and self.values.get(member) is not NO_VALUE
            name = self.aliases.get(name) or (member if member and bound else name)
        node = self.values.get(name)
        if node is not None:
            if node in self.unsure:
                node = self._checked(node, name, at)
                self._set(name, node)
            return node
        if name in self.cells:
            checked = self._checked(self.emit(core.cell_get, [self.cells[name]], at), name, at)
            checked.args += [literal(True)] * (type(self.cells[name]) is Parameter)
            return checked
        if name in self.around.type_parameters:
            return typing_object()
        module, name = self.around.module, self.mangle(name) if self.around.private else name
        meaning = module.meanings.get(name)
        if meaning is None:
            real = module.fixed(name)
            meaning = module.meanings[name] = token(module.variable(name)) if real is MISSING else literal(real)
        return self.emit(core.load_global, [meaning], at) if type(meaning.value) is Slot else meaning

    def _checked(self, node: Node, name: str, at: ast.AST) -> Apply:
        checked = self.emit(core.check_bound, [node, literal(name.partition(".")[0])], at)
        checked.name = checked.args[1].value  # type: ignore[attr-defined]
        return checked

    def resolve(self, name: str) -> str:
        return self.aliases.get(name) or self.class_aliases.get(name) or name

    def assign(self, name: str, value: Node, at: ast.AST) -> None:
        if is_new := value.name is None and type(value) is not Constant:
            value.name = name.partition(".")[0]
        self.region.bindings.append((name, value))
        if self.aliases or self.class_aliases:
            name = self.resolve(name)
        if name in self.values:
            if name in self.captured:
                self.needs_cell.add(name)
            old = self.values[name]
            self._set(name, value)
            if type(old) is not Constant and not (is_new and self._was_just_used(old, at)):
                self._let_go(old, at)
        elif name in self.cells:
            self.emit(core.cell_set, [self.cells[name], value], at)
        else:
            self.emit(core.store_global, [token(self.around.module.variable(self.mangle(name))), value], at)

    def _was_just_used(self, old: Node, at: Any) -> bool:
        """Whether this statement uses the old value, as `x = f(x)` does. Emitted code then releases it there anyway."""
        line = at.lineno
        for node in reversed(self.region.body):
            if old in node.args:
                return True
            if node.span.line < line:
                break
        return False

    def _let_go(self, old: Node, at: ast.AST) -> None:
        """Mark where a variable drops its old value.

        A loop's variable needs no mark: emitted code rebinds it at the same place.
        """
        is_carried = type(old) is Parameter and self.loop is not None
        if not (is_carried or old in self.unsure or old in self.values.values()):
            self.emit(release, [old], at)

    def _set(self, name: str, value: Node) -> None:
        self.trail.append((name, self.values[name]))
        self.values[name] = value

    def capture(self, name: str) -> tuple[Node, bool] | None:
        """The node that a closure takes for a variable, and whether it is a cell. None for a global."""
        name = self.aliases.get(name, name)
        if name in self.cells:
            return self.cells[name], True
        if name not in self.values:
            return None
        self.captures += 1
        self.captured[name] = self.captures
        if self.values[name] in self.unsure:
            self.needs_cell.add(name)
        return self.values[name], False

    # Regions.

    @contextmanager
    def nested(self) -> Iterator[tuple[Graph, dict[str, Node]]]:
        """Lower into a new region. Its assignments are undone afterwards, and left in the dict."""
        outer, mark, changed = self.region, len(self.trail), dict[str, Node]()
        self.region = Graph()
        yield self.region, changed
        self.region = outer
        changed.update({name: self.values[name] for name, _ in self.trail[mark:] if name in self.values})
        for name, earlier in reversed(self.trail[mark:]):
            if name in self.values:
                self.values[name] = earlier
        del self.trail[mark:]

    def structured(self, primitive: Primitive, args: list[Node], regions: Sequence[Graph], at: ast.AST) -> Apply:
        node = self.emit(primitive, args, at)
        node.regions = tuple(regions)
        for region in regions:
            region.owner = node
        return node

    def choose(
        self, test: Node, then: Callable[[], Node | None], otherwise: Callable[[], Node | None], at: ast.AST
    ) -> Node:
        """A conditional. Its results are the branches' value, if they have one, and the variables that they assign."""
        open_ends: list[tuple[Graph, Node | None, dict[str, Node]]] = []
        regions = []
        for lower in (then, otherwise):
            with self.nested() as (region, changed):
                value = lower()
                if not self.ended:
                    open_ends.append((region, value, changed))
            regions.append(region)
        node = self.structured(core.cond, [test], regions, at)
        if not open_ends:
            self.emit(core.unreachable, [], at)
            return NO_VALUE
        names = [
            name
            for name in dict.fromkeys(n for _, _, changed in open_ends for n in changed)
            if self._is_rebound(name, open_ends)
        ]
        has_value = open_ends[0][1] is not None
        node.results = tuple(
            Result(node, name and name.partition(".")[0], UNTYPED, node.span) for name in [*names, *[None] * has_value]
        )
        for region, value, changed in open_ends:
            outputs = [changed.get(name, self.values[name]) for name in names]
            self.unsure.update(result for result, output in zip(node.results, outputs) if output in self.unsure)
            region.body.append(Apply(core.yield_, [*outputs, value] if value else outputs, (), node.span, region))
        for name, result in zip(names, node.results):
            self._set(name, result)
        return node.results[-1] if has_value else NO_VALUE

    def _is_rebound(self, name: str, ends: Sequence[tuple[Graph, Node | None, dict[str, Node]]]) -> bool:
        return name in self.values and any(
            changed.get(name, self.values[name]) is not self.values[name] for _, _, changed in ends
        )

    def repeat(
        self,
        iterable: Node | None,
        assigned: Sequence[str],
        body: Callable[[Node | None], object],
        at: ast.AST,
        flag: str | None = None,
    ) -> None:
        """A loop over the iterable, or one that only `break` ends. `body` is given the item."""
        carried = [name for name in dict.fromkeys(map(self.resolve, assigned)) if name in self.values]
        initial = [self.values[name] for name in carried]
        span, outer, captures = self.span(at), self.loop, self.captures
        with self.nested() as (region, _):
            item = region.add_parameter(span=span) if iterable else None
            for name, start in zip(carried, initial):
                self._set(name, region.add_parameter(name.partition(".")[0], UNTYPED, span))
                if start in self.unsure:
                    self.unsure.add(self.values[name])
            self.loop = Loop(carried, flag)
            body(item)
            if not self.ended:
                self.jump(core.continue_, at)
            self.loop = outer
        # A closure made in one iteration would see the next iteration's assignment.
        self.needs_cell.update(name for name in carried if self.captured.get(name, 0) > captures)
        node = self.structured(
            core.for_each if iterable else core.loop, [iterable, *initial] if iterable else initial, [region], at
        )
        node.results = tuple(Result(node, name.partition(".")[0], UNTYPED, span) for name in carried)
        for name, start, result in zip(carried, initial, node.results):
            self._set(name, result)
            if start in self.unsure:
                self.unsure.add(result)

    def jump(self, kind: Primitive, at: ast.AST) -> None:
        assert self.loop is not None
        self.emit(kind, [self.values[name] for name in self.loop.carried], at)
