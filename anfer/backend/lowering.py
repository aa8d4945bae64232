"""From a function's graph to statements.

Every application first becomes an assignment. The next one takes that back as its operand if nothing else uses the
value. Only the last statement is ever taken, and operands are taken from the right, so the order of evaluation stays.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any

from anfer import limits
from anfer.analysis.values import ANY, UNBOUND, Array, Items, Many, Table, Value, inside, members
from anfer.backend import forms
from anfer.backend.code import (
    AND,
    CHOICE,
    COMPARISON,
    OR,
    TUPLE,
    Assign,
    Block,
    Carried,
    Clause,
    Copy,
    Declare,
    Expression,
    Guarded,
    If,
    Leave,
    Loop,
    Pattern,
    Target,
    Variable,
)
from anfer.backend.usage import IDENTITIES, Usage, carried_parameters
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import Primitive
from anfer.ops.python.generators import open_generator
from anfer.ops.python.iteration import unpack

if TYPE_CHECKING:
    from anfer.backend.module import Module

_IDLE = frozenset({core.cell_get, core.captured, core.closure, core.receiver})  # not worth a line if unused


class Lowering:
    def __init__(self, function: Graph, module: Module) -> None:
        self.function, self.module, self.usage = function, module, Usage(function)
        self.variables: dict[Node, Variable] = {}
        self.cells: dict[Node, Variable] = {}
        self.rebound_globals: dict[str, None] = {}
        self.block: Block = []
        self.loop: tuple[Apply, list[Carried | None]] | None = None
        self.guarded = False  # a handler or a cleanup stands between here and the loop
        source = function.origin if isinstance(function.origin, Graph) and function.origin.body else function
        self.last_line = source.exit.span.end_line

    def lower(self) -> tuple[list[Variable], Block]:
        parameters = [self.define(parameter) for parameter in self.function.parameters]
        return parameters, self.region(self.function, None)

    def region(self, region: Graph, owner: Apply | None) -> Block:
        outer, self.block = self.block, []
        self.extend(region, owner)
        block, self.block = self.block, outer
        return block

    def extend(self, region: Graph, owner: Apply | None) -> None:
        operands_of, variables = self.usage.operands, self.variables
        for node in region.body:
            primitive = node.primitive
            if primitive is core.yield_:
                self.copy(self.joined(owner.results if owner else ()), operands_of(node))
            elif primitive in _RULES:
                _RULES[primitive](self, node, operands_of(node))
            elif primitive not in IDENTITIES and node not in variables:
                self.application(node, operands_of(node))

    # Values.

    def define(self, node: Node) -> Variable:
        name, span, home = node.name or self.usage.names.get(node), node.span, self.function.span
        own = span.source is home.source and home.line <= span.line <= self.last_line
        variable = self.variables[node] = Variable(name, _is_heavy(node.type), own and name is not None)
        return variable

    def read(self, node: Node) -> Expression:
        return self.module.constant(node) if type(node) is Constant else Expression([self.variables[node]])

    def take(self, node: Node, user: Apply, named: bool = False) -> Expression:
        """An operand. A value that the source named keeps its own line, unless `named`."""
        if type(node) is Constant:
            return self.module.constant(node)
        variable, block = self.variables[node], self.block
        if block and type(last := block[-1]) is Assign and last.target is variable:
            value = last.value
            plain = variable.wanted is None and value.update is None
            if (plain or named) and len(self.usage.users[node]) == 1 and value.depth < limits.EXPRESSION_DEPTH:
                if len(value.parts) < limits.EXPRESSION_PARTS or node.span.line == user.span.line:
                    block.pop()
                    return value
        return Expression([variable])

    def take_all(self, nodes: Sequence[Node], user: Apply) -> list[Expression]:
        taken = [self.take(node, user) for node in reversed(nodes)]
        taken.reverse()
        return taken

    def target(self, node: Node) -> Target:
        """A pattern for an unnamed tuple that is only taken apart; otherwise a variable."""
        kind = node.type
        if node.name is None and type(kind) is Items and kind.kind is tuple:
            count = len(self.usage.users[node])
            if count > 1 and len(kind.items) <= 2 * count and (pattern := self.pattern(node, len(kind.items))):
                return pattern
        return self.define(node)

    def pattern(self, node: Node, length: int) -> Pattern | None:
        picks: dict[int, Node] = {}
        for user in self.usage.users[node]:
            index = user.args[-1]
            if user.primitive is not core.tuple_getitem or type(index) is not Constant or type(index.value) is not int:
                return None
            if not -length <= index.value < length or picks.setdefault(index.value % length, user) is not user:
                return None
        pattern = Pattern([self.target(picks[i]) if i in picks else Variable("_", True) for i in range(length)])
        for pick in picks.values():
            self.variables.setdefault(pick, Variable())
        return pattern

    def assign(self, node: Node, value: Expression) -> None:
        if value.update:
            target = self.define(node)
            target.source = value.operands[0].variable
            self.block.append(Assign(target, value))
        else:
            self.block.append(Assign(self.target(node) if self.usage.users.get(node) else None, value))

    def application(self, node: Apply, args: Sequence[Node]) -> None:
        if node.primitive in _IDLE and not self.usage.users.get(node):
            return
        form = getattr(node.primitive.spelling, "form", None)
        if form in forms.STORES:
            self.store(node, args, form)
        elif form in forms.DELETIONS:
            place = forms.place(self.module, node, self.take_all(args, node))
            self.statement(node, ["del ", *place.parts])
        else:
            operands = self.take_all(args[forms.skipped(node) :], node)
            self.assign(node, forms.spell(self.module, node, operands))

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


@lru_cache(limits.CACHED_APPLICATIONS)
def _is_heavy(value: Value | None) -> bool:
    def large(part: Value) -> bool:
        if type(part) is not Array:
            return part is ANY or type(part) in (Many, Table)
        if part.shape is None or not all(isinstance(size, int) for size in part.shape):
            return True
        return prod(part.shape, start=part.dtype.itemsize if part.dtype else 16) >= limits.RELEASED_BYTES  # type: ignore[arg-type, operator]

    return value is None or any(map(large, inside(value)))


Rule = Callable[[Lowering, Apply, Sequence[Node]], None]
_RULES: dict[Primitive, Rule] = {open_generator: lambda cx, node, args: None}


def _lowers(*primitives: Primitive) -> Callable[[Rule], Rule]:
    def attach(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(primitives, rule))
        return rule

    return attach


@_lowers(core.return_)
def _return(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    last = cx.block[-1] if cx.block else None
    value = cx.take(args[0], node, named=type(last) is Assign and not last.value.update)
    cx.block.append(Leave("return", [] if value.parts == ["None"] else [" ", *value.within(TUPLE)], value))


@_lowers(core.raise_)
def _raise(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    values = cx.take_all(args, node)
    parts = [part for word, value in zip((" ", " from "), values) for part in (word, *value.within(CHOICE))]
    cx.block.append(Leave("raise", parts, values[0] if len(values) == 1 else None))


@_lowers(core.unreachable)
def _unreachable(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    cx.block.append(Leave("unreachable", [f'raise {cx.module.reference(RuntimeError)}("unreachable")']))


@_lowers(core.break_, core.continue_)
def _jump(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    assert cx.loop is not None
    loop, carried = cx.loop
    breaks = node.primitive is core.break_
    receivers = loop.results if breaks else carried_parameters(loop)
    targets = [
        each.inside if each and receiver in cx.usage.needed else None for each, receiver in zip(carried, receivers)
    ]
    cx.copy(targets, args, nest=not cx.guarded)
    cx.block.append(Leave("break" if breaks else "continue"))


@_lowers(core.cond)
def _cond(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    used = [result for result in node.results if result in cx.usage.needed]
    results = [cx.define(result) for result in used]
    then, otherwise = (cx.region(region, node) for region in node.regions)
    yes, no = _sole_value(then), _sole_value(otherwise)
    if not (yes and no and len(used) == 1) or max(yes.depth, no.depth) >= limits.EXPRESSION_DEPTH:
        cx.block.append(If(cx.take(args[0], node), then, otherwise, results))
        return
    tested = cx.variables.get(args[0])
    if tested is not None and tested in (yes.variable, no.variable):
        word, binding, rest = (" and ", AND, yes) if no.variable is tested else (" or ", OR, no)
        cx.usage.users[args[0]].pop()
        first = cx.take(args[0], node)
        depth = max(first.depth + 1, rest.depth + (rest.binding != binding))
        value = Expression([*first.within(binding + 1), word, *rest.within(binding)], binding, depth)
    elif used[0].name and any(each.node and each.node.name for each in (yes, no)):
        cx.block.append(If(cx.take(args[0], node), then, otherwise, results))  # the source had statements
        return
    else:
        value = forms.choice(cx.take(args[0], node), yes, no)
    cx.assign(used[0], value)


def _sole_value(block: Block) -> Expression | None:
    if len(block) == 1 and type(only := block[0]) is Copy and not only.stored and not only.pairs[0][1].update:
        return only.pairs[0][1]
    return None


@_lowers(core.switch)
def _switch(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    cx.assign(node, forms.choice(cx.take(args[0], node), cx.read(args[1]), cx.read(args[2])))


@_lowers(core.loop, core.for_each)
def _loop(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    (region,), parameters, needed = node.regions, carried_parameters(node), cx.usage.needed
    iterable = cx.take(args[0], node) if node.primitive is core.for_each else None
    carried: list[Carried | None] = []
    start, body = Copy([]), Block()
    for parameter, result, first in zip(parameters, node.results, args[iterable is not None :]):
        if parameter not in needed and result not in needed:
            carried.append(None)
            continue
        stored = variable = cx.define(parameter)
        if shielded := parameter in cx.usage.shielded:
            stored = Variable(variable.wanted)
            body += [Assign(variable, Expression([stored]))] if parameter in needed else []
        carried.append(Carried(stored, cx.define(result), shielded))
        if parameter in needed:
            start.pairs.append((stored, cx.read(first)))
            stored.source = start.pairs[-1][1].variable
    item = region.parameters[0] if iterable else None
    target = None if item is None else cx.target(item) if cx.usage.users.get(item) else Variable("_")
    outer = cx.loop, cx.guarded
    cx.loop, cx.guarded = (node, carried), False
    body += cx.region(region, node)
    cx.loop, cx.guarded = outer
    if item and type(head := body[0]) is Assign and type(head.target) is Pattern and len(cx.usage.users[item]) == 1:
        if head.value.variable is target:
            target, body = head.target, body[1:]
    last = cx.block[-1] if cx.block else None
    made = last.value.node if type(last) is Assign and last.value.parts in (["[", "]"], ["{", "}"]) else None
    loop = Loop(start, [each for each in carried if each], iterable, target, body)
    if made and made.span.source is node.span.source and made.span[1:3] < node.span[1:3] < made.span[3:]:
        loop.gathers = cx.variables.get(made)
    cx.block.append(loop)


@_lowers(core.try_, core.finally_, core.with_)
def _guarded(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    def clause(word: str, value: Expression | None, region: Graph) -> Clause:
        bound = [cx.define(each) for each in region.parameters if cx.usage.users.get(each)]
        return Clause(word, value, bound[0] if bound else None, cx.region(region, node))

    first, *others = node.regions
    if node.primitive is not core.with_ and not others:
        cx.extend(first, node)  # nothing in it can raise
        return
    outer, cx.guarded = cx.guarded, True
    if node.primitive is core.with_:
        clauses = [clause("with", cx.take(args[0], node), first)]
    elif node.primitive is core.try_:
        clauses = [clause("try", None, first), *(clause("except", cx.read(c), r) for c, r in zip(args, others))]
    else:
        clauses = [clause("try", None, first), clause("finally", None, others[0])]
        if len(body := clauses[0].body) == 1 and type(body[0]) is Guarded and body[0].clauses[-1].word == "except":
            clauses[:1] = body[0].clauses
    cx.guarded = outer
    cx.block.append(Guarded(clauses))


@_lowers(unpack)
def _unpack(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    before, *after = (count.type.value for count in args[1:])
    length, source = before + sum(count + 1 for count in after), cx.take(args[0], node)
    pattern = cx.pattern(node, length)
    whole = [Variable(None, True) for _ in range(length)] if pattern is None else None
    pattern = pattern or Pattern(list(whole or ()))
    pattern.star = before if after else None
    cx.block.append(Assign(pattern, source))
    if whole is not None:
        cx.assign(node, forms.tuple_display([Expression([each]) for each in whole]))


@_lowers(core.make_cell)
def _make_cell(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    if not cx.usage.is_local_cell(node):
        cx.application(node, args)
        return
    users = cx.usage.users[node]
    reads = [user.type for user in users if user.primitive is core.cell_get]
    cell = cx.cells[node] = cx.define(node)
    cell.heavy = any(_is_heavy(user.args[-1].type) for user in (node, *users))
    if args[0].type is UNBOUND and not any(kind is ANY or UNBOUND in members(kind) for kind in reads):
        cell.unsure = True
        cx.block.append(Declare(cell))
    else:
        cx.block.append(Assign(cell, cx.take(args[0], node, named=True)))
        cell.wanted = cell.wanted or "cell"


@_lowers(core.cell_get)
def _cell_get(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    if cx.usage.users.get(node):
        if args[0] in cx.cells:
            value = Expression([cx.cells[args[0]]])
        else:
            value = forms.attribute(cx.module, cx.take(args[0], node), "cell_contents")
        cx.assign(node, value)
        if node in cx.variables and len(cx.usage.users[node]) == 1:
            cx.variables[node].wanted = None


@_lowers(core.cell_set)
def _cell_set(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    if args[0] in cx.cells:
        cx.block.append(Copy([(cx.cells[args[0]], cx.take(args[1], node, named=True))], stored=True))
        if cx.usage.users.get(node):
            cx.assign(node, Expression(["None"]))
    else:
        place = forms.attribute(cx.module, cx.read(args[0]), "cell_contents")
        cx.assign_to(node, place, cx.take(args[1], node, named=True))


@_lowers(core.check_bound)
def _check_bound(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    value, name = args[0], args[1].type.value
    free = type(value) is Apply and value.primitive is core.cell_get and _is_captured(cx, value)
    error = cx.module.reference(NameError if free else UnboundLocalError)
    message = f"cannot access {'free' if free else 'local'} variable {name!r} where it is not associated with a value"
    message += " in enclosing scope" * free
    test = Expression([*cx.read(value).parts, " is ", cx.module.reference(core.UNBOUND)], COMPARISON)
    cx.block.append(If(test, [Leave("raise", [f" {error}({message!r})"])], []))


def _is_captured(cx: Lowering, read: Apply) -> bool:
    cell = cx.usage.operands(read)[0]
    return type(cell) is not Apply or cell.primitive is not core.make_cell


@_lowers(core.load_global)
def _load_global(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    cx.assign(node, Expression([cx.module.load(args[0].value, node.span)]))  # type: ignore[attr-defined]


@_lowers(core.store_global)
def _store_global(cx: Lowering, node: Apply, args: Sequence[Node]) -> None:
    place = cx.module.place(args[0].value, node.span)  # type: ignore[attr-defined]
    if place.isidentifier():
        cx.rebound_globals[place] = None
    if type(args[1]) is Constant and args[1].value is core.UNBOUND:
        cx.statement(node, ["del ", place])
    else:
        cx.assign_to(node, Expression([place]), cx.take(args[1], node, named=True))
