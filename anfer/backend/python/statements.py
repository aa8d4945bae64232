"""From a function's graph to statements.

Every application first becomes an assignment. The next one takes that back as its operand if nothing else uses the
value. Only the last statement is ever taken, and operands are taken from the right, so the order of evaluation stays.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import TYPE_CHECKING, Any

from anfer import limits
from anfer.analysis.effects import has_finalizer, may_raise
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.values import ANY, Array, Const, Items, Many, Table, Value, inside
from anfer.backend.python import forms
from anfer.backend.python.code import (
    TUPLE,
    Assign,
    Block,
    Carried,
    Copy,
    Expression,
    Statement,
    Target,
    Unpacking,
    Variable,
)
from anfer.backend.python.usage import IDENTITIES, Usage
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, without_member_name
from anfer.ir.primitive import Primitive
from anfer.ir.source import Span
from anfer.ir.spelling import Syntax
from anfer.ops.python.protocols.generators import open_generator

if TYPE_CHECKING:
    from anfer.backend.python.module import Module

_PICKS = frozenset({core.tuple_getitem, core.captured, core.receiver, core.partial_callee, core.partial_argument})
_IDLE = _PICKS - {core.tuple_getitem} | {core.closure}  # not worth a line if unused


class StatementBuilder:
    def __init__(self, function: Graph, module: Module) -> None:
        self.function, self.module, self.usage = function, module, Usage(function)
        self.variables: dict[Node, Variable] = {}
        self.cells: dict[Node, Variable] = {}
        self.rebound_globals: dict[str, None] = {}
        self.checked: set[Node] = set()  # reads of cells, with their checks, that Python itself checks
        self.picks: dict[Node, Statement] = {}
        self.locates = module.namespace is not None  # whether to fill `origins` and `nested`, for line numbers
        self.origins: dict[Statement, Apply] = {}
        self.nested: dict[Apply, dict[Expression, Span]] = {}  # what was taken into each application, in order
        self.block: Block = []
        self.loop: tuple[Apply, list[Carried | None]] | None = None
        self.guarded = False  # a handler or a cleanup stands between here and the loop
        source = function.origin if isinstance(function.origin, Graph) and function.origin.body else function
        self.last_line = source.exit.span.end_line

    def build(self) -> tuple[list[Variable], Block]:
        parameters = [self.define(parameter) for parameter in self.function.parameters]
        return parameters, self.region(self.function, None)

    def region(self, region: Graph, owner: Apply | None) -> Block:
        outer, self.block = self.block, []
        self.extend(region, owner)
        block, self.block = self.block, outer
        return block

    def extend(self, region: Graph, owner: Apply | None) -> None:
        operands_of, variables = self.usage.operands, self.variables
        for position, node in enumerate(region.body):
            primitive = node.primitive
            if primitive is core.yield_:
                self.copy(self.joined(owner.results if owner else ()), operands_of(node))
            elif primitive in _RULES:
                _RULES[primitive](self, node, operands_of(node))
            elif primitive in IDENTITIES or node in variables:  # a pattern may have written it already
                continue
            elif primitive is not core.tuple_getitem or not self.unpacks(region.body, position):
                self.application(node, operands_of(node))
            for statement in reversed(self.block) if self.locates else ():
                if self.origins.setdefault(statement, node) is not node:
                    break

    def unpacks(self, body: Sequence[Apply], position: int) -> bool:
        """Write `a, b = pair`, if the applications from here on pick all of a tuple's items in turn."""
        whole, kind = self.usage.operands(body[position])[0], body[position].args[0].type
        if type(kind) is not Items or len(kind.items) < 2 or body[position].args[1].type is not Const(0):
            return False
        picks: list[Node] = []
        for node in body[position : position + limits.LITERAL_ITEMS]:
            if node.primitive is not core.tuple_getitem:
                break
            source, index = self.usage.operands(node)
            if source is whole and type(index) is Constant and index.value == len(picks) and type(index.value) is int:
                picks.append(node)
            elif source not in picks:
                break
        if len(picks) != len(kind.items) or not any(pick.name for pick in picks):
            return False
        self.block.append(Assign(self.pattern_of(picks), self.read(whole)))
        return True

    # Values.

    def define(self, node: Node) -> Variable:
        name = node.name or self.usage.names.get(node)
        variable = self.variables[node] = Variable(name, is_heavy(node.type))
        if variable.heavy and type(node.type) is not Array and self.is_borrowed(node):
            variable.heavy = False
        variable.held = node in self.usage.held
        if name is not None:
            span, home = node.span, self.function.span
            variable.own = span.source is home.source and home.line <= span.line <= self.last_line
        return variable

    def is_borrowed(self, node: Node) -> bool:
        """Whether it is a container inside an argument, which keeps it alive anyway."""
        while type(node) is Apply and node.type is not ANY and forms.is_lookup(node):
            node = self.usage.operands(node)[0]
            if type(node) is Parameter:
                return node.graph is self.function
        return False

    def read(self, node: Node) -> Expression:
        return self.module.constant(node) if type(node) is Constant else Expression([self.variables[node]])

    def take(self, node: Node, user: Apply, named: bool = False) -> Expression:
        """An operand. A value that the source named keeps its own line, unless `named`."""
        if type(node) is Constant:
            return self.module.constant(node)
        variable, block = self.variables[node], self.block
        if block and type(last := block[-1]) is Assign and last.target is variable:
            value = last.value
            plain = named or (variable.wanted is None and value.update is None)
            short = len(value.parts) < limits.EXPRESSION_PARTS or node.span.line == user.span.line
            if plain and short and len(self.usage.users[node]) == 1 and value.depth < limits.EXPRESSION_DEPTH:
                block.pop()
                if self.locates:
                    self.note_nested(user, [self.origins[last]])[value] = node.span
                return value
        return Expression([variable])

    def note_nested(self, node: Apply, inner: Iterable[Apply]) -> dict[Expression, Span]:
        """The inner applications may be written as part of this one, with all that they have taken."""
        nested = self.nested.setdefault(node, {})
        for each in inner:
            nested.update(self.nested.get(each, ()))
        return nested

    def take_all(self, nodes: Sequence[Node], user: Apply) -> list[Expression]:
        lifted, taken = self.lift(nodes) if self.picks else None, []
        for node in reversed(nodes):
            taken.append(lifted[node] if lifted and node in lifted else self.take(node, user))
        taken.reverse()
        return taken

    def lift(self, nodes: Sequence[Node]) -> dict[Node, Expression]:
        """Take back the operands that only pick from something immutable, for which order does not matter."""
        wanted = {self.picks.pop(node): node for node in nodes if node in self.picks}
        start = max(0, len(self.block) - 2 * len(nodes))
        recent = self.block[start:] if wanted else []
        lifted = {wanted[each]: each.value for each in recent if type(each) is Assign and each in wanted}
        if lifted:
            self.block[start:] = [each for each in recent if each not in wanted]
        return lifted

    def target(self, node: Node) -> Target:
        """A pattern for an unnamed tuple that is only taken apart; otherwise a variable."""
        kind = node.type
        if node.name is None and type(kind) is Items and kind.kind is tuple:
            count = len(self.usage.users[node])
            if count > 1 and len(kind.items) <= 2 * count and (pattern := self.pattern(node, len(kind.items))):
                return pattern
        return self.define(node)

    def pattern(self, node: Node, length: int) -> Unpacking | None:
        picks: dict[int, Node] = {}
        for user in self.usage.users[node]:
            index = user.args[-1]
            if user.primitive is not core.tuple_getitem or type(index) is not Constant or type(index.value) is not int:
                return None
            if not -length <= index.value < length or picks.setdefault(index.value % length, user) is not user:
                return None
        return self.pattern_of([picks.get(i) for i in range(length)])

    def pattern_of(self, picks: Sequence[Node | None]) -> Unpacking:
        pattern = Unpacking(
            [
                self.target(pick) if pick and (pick.name or self.usage.users.get(pick)) else Variable("_")
                for pick in picks
            ]
        )
        for pick in filter(None, picks):
            self.variables.setdefault(pick, Variable())  # marks it as written
        return pattern

    def assign(self, node: Node, value: Expression) -> None:
        if value.update:
            target = self.define(node)
            target.source = value.operands[0].variable
            self.block.append(Assign(target, value))
        else:
            self.block.append(Assign(self.target(node) if self.usage.is_kept(node) else None, value))

    def application(self, node: Apply, args: Sequence[Node]) -> None:
        primitive, form = node.primitive, None
        if primitive in _IDLE and not self.usage.is_kept(node):
            return
        if primitive in core.MEMBER_OPS:
            args = without_member_name(primitive, args)
        if type(primitive.spelling) is Syntax:
            form = primitive.spelling.form
            args = args[forms.SKIPPED.get(form, 0) :]
        if form in forms.STORES:
            self.store(node, args, form)
        elif form in forms.DELETIONS:
            place = forms.place(self.module, node, self.take_all(args, node))
            self.statement(node, ["del ", *place.parts])
        else:
            operands = self.take_all(args, node)
            self.assign(node, value := forms.spell(self.module, node, operands))
            if primitive in _PICKS and value.depth == 1 and operands[0].variable:
                self.note_pick(node)

    def note_pick(self, node: Apply) -> None:
        last = self.block[-1]
        unnamed = type(last) is Assign and type(last.target) is Variable and last.target.wanted is None
        if unnamed and len(self.usage.users[node]) == 1 and _is_immutable(node.args[0].type) and not may_raise(node):
            self.picks[node] = last

    def statement(self, node: Apply, parts: list[Any]) -> None:
        """A statement in place of an application whose result is None."""
        self.block.append(Assign(None, Expression(parts)))
        if self.usage.users.get(node):
            self.assign(node, Expression(["None"]))

    def store(self, node: Apply, args: Sequence[Node], form: str) -> None:
        *where, stored = args
        last = self.block[-1] if self.block else None
        if type(last) is Assign and last.value.update and last.target is self.variables.get(stored):
            old = last.value.operands[0]
            same = forms.place(self.module, node, [self.read(each) for each in where]).parts == old.parts
            if same and old.node and self.take(stored, node, named=True) is last.value:
                for each in where:  # reading and storing now evaluate it once between them
                    if type(each) is not Constant:
                        self.usage.users[each].pop()
                self.assign_to(node, forms.place(self.module, node, self.take_all(where, node)), last.value, old)
                return
        operands = self.take_all(where, node)
        self.assign_to(node, forms.place(self.module, node, operands), self.take(stored, node))

    def assign_to(self, node: Apply, place: Expression, value: Expression, old: Expression | None = None) -> None:
        if value.update and (old or value.operands[0].parts == place.parts):
            self.statement(node, [*place.parts, f" {value.update} ", *value.operands[1].within(TUPLE)])
        else:
            self.statement(node, [*place.parts, " = ", *value.within(TUPLE)])

    # Values that meet.

    def joined(self, results: Sequence[Node]) -> list[Variable | None]:
        return [self.variables.get(result) for result in results]

    def copy(self, targets: Sequence[Variable | None], sources: Sequence[Node], nest: bool = True) -> None:
        pairs: list[tuple[Variable, Expression]] = []
        size = len(self.block)
        for target, source in zip(targets, sources):
            if target is not None:
                # Taking a second value would keep both old ones alive until both new ones exist.
                takes = nest and len(self.block) == size and type(source) is not Constant
                users = self.usage.users[source] if takes else ()
                value = self.take(source, users[0], named=True) if users else self.read(source)
                if (variable := value.variable) and variable.target is None:
                    variable.target = target
                    target.source = target.source or variable
                pairs.append((target, value))
        if pairs:
            self.block.append(Copy(pairs))


@remembered
def is_heavy(value: Value | None) -> bool:
    def large(part: Value) -> bool:
        if type(part) is not Array:
            return part is ANY or type(part) in (Many, Table) or (part.mutable and not part.parts)  # it may be filled
        if part.shape is None or not all(isinstance(size, int) for size in part.shape):
            return True
        return prod(part.shape, start=part.dtype.itemsize if part.dtype else 16) >= limits.RELEASED_BYTES  # type: ignore[operator]

    return value is None or has_finalizer(value) or any(map(large, inside(value)))


def _is_immutable(value: Value) -> bool:
    return isinstance(value, Function) or (type(value) is Items and not value.mutable)


Rule = Callable[[StatementBuilder, Apply, Sequence[Node]], None]
_RULES: dict[Primitive, Rule] = {open_generator: lambda cx, node, args: None}


def emits(*primitives: Primitive) -> Callable[[Rule], Rule]:
    def attach(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(primitives, rule))
        return rule

    return attach
