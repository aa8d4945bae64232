"""Lowering expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any

from anfer.analysis.lattice.values import Const, Items, Opaque, Value
from anfer.frontend.lowering.context import LoweringContext, literal, member
from anfer.ir import core
from anfer.ir.graph import Constant, Node
from anfer.ir.primitive import primitive_for
from anfer.ops.python.builtins import strings
from anfer.ops.python.library import MISSING
from anfer.ops.python.protocols import generators, operators, spreading, syntax, truth
from anfer.ops.python.protocols.subscripts import getitem, make_slice, setitem
from anfer.ops.python.protocols.unpacking import unpack

SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
OPERATORS = {kind: operators.BINARY[symbol] for kind, symbol in SYMBOLS.items()} | {
    ast.USub: operators.UNARY["-"],
    ast.UAdd: operators.UNARY["+"],
    ast.Invert: operators.UNARY["~"],
    ast.Not: truth.not_,
    ast.Is: truth.is_,
    ast.IsNot: truth.is_not,
    ast.In: truth.in_,
    ast.NotIn: truth.not_in,
}
_DISPLAYS = {ast.Tuple: (tuple, core.make_tuple), ast.List: (list, core.make_list), ast.Set: (set, syntax.make_set)}
_NONE = literal(None)


class _Rules(dict[type, Callable[[LoweringContext, Any], Node]]):
    def __missing__(self, kind: type) -> Callable[[LoweringContext, Any], Node]:
        def unsupported(cx: LoweringContext, node: ast.AST) -> Node:
            raise cx.refuse(f"this {kind.__name__.lower()} expression", node)

        return unsupported


RULES = _Rules()


def lowers(*kinds: type) -> Callable[[Callable[[LoweringContext, Any], Node]], Callable[[LoweringContext, Any], Node]]:
    def attach(rule: Callable[[LoweringContext, Any], Node]) -> Callable[[LoweringContext, Any], Node]:
        RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return attach


def lower(cx: LoweringContext, node: ast.expr) -> Node:
    return RULES[type(node)](cx, node)


def lower_all(cx: LoweringContext, nodes: Iterable[ast.expr]) -> list[Node]:
    lowered = []
    for node in nodes:
        lowered.append(RULES[type(node)](cx, node))
    return lowered


@lowers(ast.Name)
def _name(cx: LoweringContext, node: ast.Name) -> Node:
    return cx.read(node.id, node)


@lowers(ast.Constant)
def _constant(cx: LoweringContext, node: ast.Constant) -> Node:
    return Constant(node.value, Const(node.value))


@lowers(ast.BinOp)
def _binary(cx: LoweringContext, node: ast.BinOp) -> Node:
    left, right = node.left, node.right
    return cx.emit(OPERATORS[type(node.op)], [RULES[type(left)](cx, left), RULES[type(right)](cx, right)], node)


@lowers(ast.UnaryOp)
def _unary(cx: LoweringContext, node: ast.UnaryOp) -> Node:
    operand = lower(cx, node.operand)
    if type(node.op) is ast.USub and type(operand) is Constant and type(operand.value) in (int, float):
        return Constant(-operand.value, Const(-operand.value))
    return cx.emit(OPERATORS[type(node.op)], [operand], node)


@lowers(ast.Compare)
def _compare(cx: LoweringContext, node: ast.Compare) -> Node:
    def chain(left: Node, position: int) -> Node:
        right = lower(cx, node.comparators[position])
        test = cx.emit(OPERATORS[type(node.ops[position])], [left, right], node)
        if position + 1 == len(node.ops):
            return test
        return cx.choose(test, lambda: chain(right, position + 1), lambda: test, node)

    return chain(lower(cx, node.left), 0)


@lowers(ast.BoolOp)
def _boolean(cx: LoweringContext, node: ast.BoolOp) -> Node:
    def chain(position: int) -> Node:
        first = lower(cx, node.values[position])
        if position + 1 == len(node.values):
            return first
        branches = (lambda: chain(position + 1)), (lambda: first)
        return cx.choose(first, *(branches if isinstance(node.op, ast.And) else branches[::-1]), node.values[position])

    return chain(0)


@lowers(ast.IfExp)
def _conditional(cx: LoweringContext, node: ast.IfExp) -> Node:
    return cx.choose(lower(cx, node.test), lambda: lower(cx, node.body), lambda: lower(cx, node.orelse), node.test)


@lowers(ast.NamedExpr)
def _walrus(cx: LoweringContext, node: ast.NamedExpr) -> Node:
    value = lower(cx, node.value)
    cx.assign(node.target.id, value, node)
    return value


def at_name(node: ast.expr, name: ast.Attribute) -> ast.expr:
    """Python places an attribute, and a call of it, on the line of the attribute's name."""
    if name.end_lineno == node.lineno or name.end_lineno is None or name.end_col_offset is None:
        return node
    place = ast.copy_location(ast.Constant(None), node)
    place.lineno, place.col_offset = name.end_lineno, max(name.end_col_offset - len(name.attr), 0)
    return place


def library_attribute(cx: LoweringContext, owner: Node, name: str) -> Constant | None:
    if type(owner) is not Constant or type(owner.value) is not ModuleType:
        return None
    module, key = cx.around.module, (owner.value, name)
    if (meaning := module.meanings.get(key)) is None and (found := module.member(*key)) is not MISSING:
        meaning = module.meanings[key] = literal(found)
    return meaning


@lowers(ast.Attribute)
def _attribute(cx: LoweringContext, node: ast.Attribute) -> Node:
    owner = lower(cx, node.value)
    return library_attribute(cx, owner, node.attr) or cx.emit(
        core.attribute, [owner, member(cx.mangle(node.attr))], at_name(node, node)
    )


@lowers(ast.Subscript)
def _subscript(cx: LoweringContext, node: ast.Subscript) -> Node:
    return cx.emit(getitem, [lower(cx, node.value), argument(cx, node.slice)], node)


@lowers(ast.Slice)
def _slice(cx: LoweringContext, node: ast.Slice) -> Node:
    bounds = []
    for bound in node.lower, node.upper, node.step:
        bounds.append(lower(cx, bound) if bound else _NONE)
    if data := _constant_data(bounds):
        return Constant(slice(*data[0]), Opaque(slice, data[1]))
    return cx.emit(make_slice, bounds, node)


def _constant_data(nodes: Sequence[Node]) -> tuple[tuple[Any, ...], tuple[Value, ...]] | None:
    """The real and the abstract values of the nodes, if all are literal data."""
    reals, values = [], []
    for node in nodes:
        if type(node) is not Constant or type(node.type) not in (Const, Items, Opaque):
            return None
        reals.append(node.value)
        values.append(node.type)
    return tuple(reals), tuple(values)


def argument(cx: LoweringContext, node: ast.expr, only_read: bool = False) -> Node:
    """An operand of a library operation: constant tuples fold, and lists that are only read need no identity."""
    if (type(node) is ast.Tuple or (only_read and type(node) is ast.List)) and ast.Starred not in map(type, node.elts):
        items = arguments(cx, node.elts, only_read)
        if type(node) is ast.List:
            return cx.emit(core.passing_list, items, node)
        if data := _constant_data(items):
            return Constant(data[0], Items(tuple, data[1]))
        return cx.emit(core.make_tuple, items, node)
    return RULES[type(node)](cx, node)


def arguments(cx: LoweringContext, nodes: Iterable[ast.expr], only_read: bool = False) -> list[Node]:
    lowered = []
    for node in nodes:
        lowered.append(argument(cx, node, only_read))
    return lowered


def spread(cx: LoweringContext, items: Sequence[ast.expr]) -> tuple[list[Node], tuple[str, ...]]:
    marks = tuple("*" if type(item) is ast.Starred else "" for item in items)
    return [lower(cx, item.value if isinstance(item, ast.Starred) else item) for item in items], marks


@lowers(*_DISPLAYS)
def _display(cx: LoweringContext, node: ast.Tuple | ast.List | ast.Set) -> Node:
    kind, maker = _DISPLAYS[type(node)]
    if ast.Starred not in map(type, node.elts):
        return cx.emit(maker, lower_all(cx, node.elts), node)
    items, marks = spread(cx, node.elts)
    gathered = cx.emit(spreading.list_spread, items, node, marks)
    return gathered if kind is list else call_builtin(cx, kind, [gathered], node)


@lowers(ast.Dict)
def _dict(cx: LoweringContext, node: ast.Dict) -> Node:
    flat = [lower(cx, part) for entry in zip(node.keys, node.values) for part in entry if part]
    if None not in node.keys:
        return cx.emit(core.make_dict, flat, node)
    return cx.emit(
        spreading.dict_spread, flat, node, tuple(mark for key in node.keys for mark in (("", "") if key else ("**",)))
    )


@lowers(ast.JoinedStr)
def _f_string(cx: LoweringContext, node: ast.JoinedStr) -> Node:
    parts = lower_all(cx, node.values)
    return parts[0] if len(parts) == 1 else cx.emit(strings.join_strings, parts, node)


@lowers(ast.FormattedValue)
def _formatted(cx: LoweringContext, node: ast.FormattedValue) -> Node:
    value, conversion = lower(cx, node.value), literal("" if node.conversion < 0 else chr(node.conversion))
    spec = lower(cx, node.format_spec) if node.format_spec else literal("")
    return cx.emit(strings.format_value, [value, conversion, spec], node.value)


def call_builtin(cx: LoweringContext, function: object, args: list[Node], at: ast.AST) -> Node:
    op = primitive_for(function)
    return cx.emit(op, args, at) if op else cx.emit(core.call, [literal(function), *args], at)


@lowers(ast.Yield, ast.YieldFrom)
def _yield(cx: LoweringContext, node: ast.Yield | ast.YieldFrom) -> Node:
    cx.is_generator = True
    op = generators.yield_value if type(node) is ast.Yield else syntax.yield_from
    return cx.emit(op, [cx.yields or _NONE, lower(cx, node.value) if node.value else _NONE], node)


def store(cx: LoweringContext, target: ast.expr, value: Node) -> None:
    """Assign to a name, an attribute, an item, or a pattern of them."""
    match target:
        case ast.Name():
            cx.assign(target.id, value, target)
        case ast.Attribute(owner, name):
            cx.emit(core.set_attribute, [lower(cx, owner), member(cx.mangle(name)), value], target)
        case ast.Subscript(owner, index):
            cx.emit(setitem, [lower(cx, owner), argument(cx, index), value], target)
        case ast.Starred(inner):
            store(cx, inner, value)
        case ast.Tuple() | ast.List():
            targets = target.elts
            stars = [i for i, each in enumerate(targets) if type(each) is ast.Starred]
            counts = [stars[0], len(targets) - stars[0] - 1] if stars else [len(targets)]
            items = cx.emit(unpack, [value, *map(literal, counts)], target)
            for i, each in enumerate(targets):
                store(cx, each, cx.emit(core.tuple_getitem, [items, literal(i)], each))
