"""Lowering expressions."""

from __future__ import annotations

import ast
import builtins
import functools
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from anfer import limits
from anfer.analysis.functions import PrimitiveFunction
from anfer.analysis.values import Const, Items, Opaque, Value
from anfer.frontend.context import NO_VALUE, Context, literal, token
from anfer.frontend.scopes import bindings, target_names
from anfer.ir import core
from anfer.ir.graph import Constant, Node
from anfer.ir.primitive import primitive_for
from anfer.ops.python import attributes, generators, operators, strings, syntax
from anfer.ops.python.iteration import unpack
from anfer.ops.python.library import MISSING, fixed_attribute
from anfer.ops.python.subscripts import dict_setitem, getitem, make_slice, setitem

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
_OPERATORS = {kind: operators.BINARY[symbol] for kind, symbol in SYMBOLS.items()} | {
    ast.USub: operators.UNARY["-"],
    ast.UAdd: operators.UNARY["+"],
    ast.Invert: operators.UNARY["~"],
    ast.Not: operators.not_,
    ast.Is: operators.is_,
    ast.IsNot: operators.is_not,
    ast.In: operators.in_,
    ast.NotIn: operators.not_in,
}
# These take every item of a generator expression at once, so a list serves as well.
_TAKE_ALL = frozenset(map(id, (sum, min, max, list, tuple, set, frozenset, sorted, dict)))
_NONE = literal(None)


class _Rules(dict[type, Callable[[Context, Any], Node]]):
    def __missing__(self, kind: type) -> Callable[[Context, Any], Node]:
        def unsupported(cx: Context, node: ast.AST) -> Node:
            raise cx.refuse(f"this {kind.__name__.lower()} expression", node)

        return unsupported


RULES = _Rules()


def lowers(*kinds: type) -> Callable[[Callable[[Context, Any], Node]], Callable[[Context, Any], Node]]:
    def attach(rule: Callable[[Context, Any], Node]) -> Callable[[Context, Any], Node]:
        RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return attach


def lower(cx: Context, node: ast.expr) -> Node:
    return RULES[type(node)](cx, node)


@lowers(ast.Name)
def _name(cx: Context, node: ast.Name) -> Node:
    return cx.read(node.id, node)


@lowers(ast.Constant)
def _constant(cx: Context, node: ast.Constant) -> Node:
    return Constant(node.value, Const(node.value))


@lowers(ast.BinOp)
def _binary(cx: Context, node: ast.BinOp) -> Node:
    left, right = node.left, node.right
    return cx.emit(_OPERATORS[type(node.op)], [RULES[type(left)](cx, left), RULES[type(right)](cx, right)], node)


@lowers(ast.UnaryOp)
def _unary(cx: Context, node: ast.UnaryOp) -> Node:
    operand = lower(cx, node.operand)
    if type(node.op) is ast.USub and type(operand) is Constant and type(operand.value) in (int, float):
        return Constant(-operand.value, Const(-operand.value))
    return cx.emit(_OPERATORS[type(node.op)], [operand], node)


@lowers(ast.Compare)
def _compare(cx: Context, node: ast.Compare) -> Node:
    def chain(left: Node, position: int) -> Node:
        right = lower(cx, node.comparators[position])
        test = cx.emit(_OPERATORS[type(node.ops[position])], [left, right], node)
        if position + 1 == len(node.ops):
            return test
        return cx.choose(test, lambda: chain(right, position + 1), lambda: test, node)

    return chain(lower(cx, node.left), 0)


@lowers(ast.BoolOp)
def _boolean(cx: Context, node: ast.BoolOp) -> Node:
    def chain(position: int) -> Node:
        first = lower(cx, node.values[position])
        if position + 1 == len(node.values):
            return first
        branches = (lambda: chain(position + 1)), (lambda: first)
        return cx.choose(first, *(branches if isinstance(node.op, ast.And) else branches[::-1]), node.values[position])

    return chain(0)


@lowers(ast.IfExp)
def _conditional(cx: Context, node: ast.IfExp) -> Node:
    return cx.choose(lower(cx, node.test), lambda: lower(cx, node.body), lambda: lower(cx, node.orelse), node.test)


@lowers(ast.NamedExpr)
def _walrus(cx: Context, node: ast.NamedExpr) -> Node:
    value = lower(cx, node.value)
    cx.assign(node.target.id, value, node)
    return value


def _at_name(node: ast.expr, name: ast.Attribute) -> ast.expr:
    """Python places an attribute, and a call of it, on the line of the attribute's name."""
    if name.end_lineno == node.lineno or name.end_lineno is None or name.end_col_offset is None:
        return node
    place = ast.copy_location(ast.Constant(None), node)
    place.lineno, place.col_offset = name.end_lineno, max(name.end_col_offset - len(name.attr), 0)
    return place


def _library_attribute(owner: Node, name: str) -> Constant | None:
    return _member(owner.value, name) if type(owner) is Constant and type(owner.value) is ModuleType else None


@functools.lru_cache(limits.CACHED_APPLICATIONS)
def _member(module: ModuleType, name: str) -> Constant | None:
    found = fixed_attribute(module, name)
    return None if found is MISSING else literal(found)


@lowers(ast.Attribute)
def _attribute(cx: Context, node: ast.Attribute) -> Node:
    owner = lower(cx, node.value)
    return _library_attribute(owner, node.attr) or cx.emit(
        attributes.attribute(cx.mangle(node.attr)), [owner], _at_name(node, node)
    )


@lowers(ast.Subscript)
def _subscript(cx: Context, node: ast.Subscript) -> Node:
    return cx.emit(getitem, [lower(cx, node.value), argument(cx, node.slice)], node)


@lowers(ast.Slice)
def _slice(cx: Context, node: ast.Slice) -> Node:
    bounds = [lower(cx, bound) if bound else _NONE for bound in (node.lower, node.upper, node.step)]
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


def argument(cx: Context, node: ast.expr, only_read: bool = False) -> Node:
    """An operand of a library operation: constant tuples fold, and lists that are only read need no identity."""
    if (type(node) is ast.Tuple or (only_read and type(node) is ast.List)) and ast.Starred not in map(type, node.elts):
        items = [argument(cx, item, only_read) for item in node.elts]
        if type(node) is ast.List:
            return cx.emit(core.passing_list, items, node)
        if data := _constant_data(items):
            return Constant(data[0], Items(tuple, data[1]))
        return cx.emit(core.make_tuple, items, node)
    return RULES[type(node)](cx, node)


def _spread(cx: Context, items: Sequence[ast.expr]) -> tuple[list[Node], tuple[str, ...]]:
    marks = tuple("*" if type(item) is ast.Starred else "" for item in items)
    return [lower(cx, item.value if isinstance(item, ast.Starred) else item) for item in items], marks


@lowers(ast.Tuple, ast.List, ast.Set)
def _display(cx: Context, node: ast.Tuple | ast.List | ast.Set) -> Node:
    items, marks = _spread(cx, node.elts)
    kind, maker = {
        ast.Tuple: (tuple, core.make_tuple),
        ast.List: (list, core.make_list),
        ast.Set: (set, syntax.make_set),
    }[type(node)]
    if not any(marks):
        return cx.emit(maker, items, node)
    gathered = cx.emit(syntax.list_spread, items, node, marks)
    return gathered if kind is list else call_builtin(cx, kind, [gathered], node)


@lowers(ast.Dict)
def _dict(cx: Context, node: ast.Dict) -> Node:
    flat = [lower(cx, part) for entry in zip(node.keys, node.values) for part in entry if part]
    if None not in node.keys:
        return cx.emit(core.make_dict, flat, node)
    return cx.emit(
        syntax.dict_spread, flat, node, tuple(mark for key in node.keys for mark in (("", "") if key else ("**",)))
    )


@lowers(ast.JoinedStr)
def _f_string(cx: Context, node: ast.JoinedStr) -> Node:
    parts = [lower(cx, part) for part in node.values]
    return parts[0] if len(parts) == 1 else cx.emit(strings.join_strings, parts, node)


@lowers(ast.FormattedValue)
def _formatted(cx: Context, node: ast.FormattedValue) -> Node:
    value, conversion = lower(cx, node.value), literal("" if node.conversion < 0 else chr(node.conversion))
    spec = lower(cx, node.format_spec) if node.format_spec else literal("")
    return cx.emit(strings.format_value, [value, conversion, spec], node.value)


def call_builtin(cx: Context, function: object, args: list[Node], at: ast.AST) -> Node:
    op = primitive_for(function)
    return cx.emit(op, args, at) if op else cx.emit(core.call, [literal(function), *args], at)


@lowers(ast.Call)
def _call(cx: Context, node: ast.Call) -> Node:
    function, at = node.func, node
    if type(function) is ast.Attribute:
        owner = lower(cx, function.value)
        callee, at = _library_attribute(owner, function.attr), _at_name(node, function)  # type: ignore[assignment]
    else:
        callee = lower(cx, function)  # type: ignore[assignment]
    keywords = tuple([keyword.arg or "**" for keyword in node.keywords]) if node.keywords else ()
    if "**" in keywords or ast.Starred in map(type, node.args):
        callee = callee or cx.emit(attributes.attribute(cx.mangle(function.attr)), [owner], at)  # type: ignore[assignment, attr-defined]
        args, marks = _spread(cx, [*node.args, *[keyword.value for keyword in node.keywords]])
        return cx.emit(syntax.call_spread, [callee, *args], at, (*marks[: len(node.args)], *keywords))  # type: ignore[list-item]
    sources = [*node.args, *[keyword.value for keyword in node.keywords]] if keywords else node.args
    if callee is None:
        name = cx.mangle(function.attr)  # type: ignore[attr-defined]
        args = [_taken_whole(cx, arg) if name == "join" else argument(cx, arg) for arg in sources]
        return cx.emit(attributes.method(name), [owner, *args], at, keywords)
    op = None
    if type(callee) is Constant:
        op = callee.type.primitive if type(callee.type) is PrimitiveFunction else primitive_for(callee.value)
        if type(function) is ast.Name and (special := _builtin_form(cx, callee.value, node)):
            return special
    if op is None:
        return cx.emit(core.call, [callee, *[lower(cx, arg) for arg in sources]], at, keywords)
    if id(callee.value) in _TAKE_ALL:
        return cx.emit(op, [_taken_whole(cx, arg) for arg in sources], at, keywords)
    if op.key.startswith("numpy."):
        return cx.emit(op, [argument(cx, arg, op.update is None) for arg in sources], at, keywords)
    return cx.emit(op, [lower(cx, arg) for arg in sources], at, keywords)


def _taken_whole(cx: Context, node: ast.expr) -> Node:
    return _comprehension(cx, node) if type(node) is ast.GeneratorExp else lower(cx, node)


def _builtin_form(cx: Context, function: Any, node: ast.Call) -> Node | None:
    if function in (builtins.locals, builtins.globals, builtins.eval, builtins.exec) or (
        function is vars and not node.args
    ):
        raise cx.refuse(f"{function.__name__}()", node)
    if function is super and not node.args and cx.receiver:
        owner = token(cx.around.owner) if cx.around.owner else cx.read("__class__", node)
        return cx.emit(syntax.super_, [owner, cx.read(cx.receiver, node)], node)
    if len(node.args) != 1 or node.keywords or not isinstance(source := node.args[0], ast.GeneratorExp):
        return None
    if function is sum and sys.version_info < (3, 12):  # later versions add floats with a correction term
        total = cx.hidden_variable("total", node, literal(0))

        def add() -> None:
            item = lower(cx, source.elt)
            cx.assign(total, cx.emit(_OPERATORS[ast.Add], [cx.read(total, node), item], node), node)

        _generate(cx, source, add, [total])
        return cx.values.pop(total)
    if function in (any, all) and len(source.generators) == 1:
        answer = cx.hidden_variable("found" if function is any else "holds", node, literal(function is all))

        def stop() -> None:
            cx.assign(answer, literal(function is any), node)
            cx.jump(core.break_, node)

        branches = (stop, lambda: None) if function is any else (lambda: None, stop)
        _generate(cx, source, lambda: cx.choose(lower(cx, source.elt), *branches, source.elt), [answer])
        return cx.values.pop(answer)
    return None


def _generate(cx: Context, node: Any, innermost: Callable[[], object], assigned: Sequence[str] = ()) -> None:
    """The loops and conditions of a comprehension."""
    clauses: list[ast.comprehension] = node.generators
    if any(clause.is_async for clause in clauses):
        raise cx.refuse("an asynchronous comprehension", node)
    first, outer = lower(cx, clauses[0].iter), cx.aliases
    own = {name: cx.hidden_variable(name, node) for name in target_names(*[clause.target for clause in clauses])}
    cx.aliases = outer | own
    assigned = [*assigned, *(bindings([ast.Expr(node)], True).locals if cx.around.walrus else ())]

    def conditions(level: int, position: int) -> None:
        tests = clauses[level].ifs
        if position < len(tests):
            cx.choose(
                lower(cx, tests[position]), lambda: conditions(level, position + 1), lambda: None, tests[position]
            )
        elif level + 1 < len(clauses):
            loop(level + 1, lower(cx, clauses[level + 1].iter))
        else:
            innermost()

    def loop(level: int, iterable: Node) -> None:
        def body(item: Node | None) -> None:
            store(cx, clauses[level].target, item or NO_VALUE)
            conditions(level, 0)

        cx.repeat(iterable, assigned, body, clauses[level].iter)

    loop(0, first)
    cx.needs_cell.update(name for name in own.values() if name in cx.captured)
    cx.aliases = outer
    for name in own.values():
        cx.values.pop(name, None)


@lowers(ast.ListComp, ast.SetComp, ast.DictComp)
def _comprehension(cx: Context, node: Any) -> Node:
    made = cx.emit(core.make_dict if type(node) is ast.DictComp else core.make_list, [], node)

    def add() -> None:
        if type(node) is ast.DictComp:
            cx.emit(dict_setitem, [made, lower(cx, node.key), lower(cx, node.value)], node)
        else:
            cx.emit(attributes.method("append"), [made, lower(cx, node.elt)], node)

    _generate(cx, node, add)
    return call_builtin(cx, set, [made], node) if type(node) is ast.SetComp else made


@lowers(ast.Yield, ast.YieldFrom)
def _yield(cx: Context, node: ast.Yield | ast.YieldFrom) -> Node:
    cx.is_generator = True
    op = generators.yield_value if type(node) is ast.Yield else syntax.yield_from
    return cx.emit(op, [cx.yields or _NONE, lower(cx, node.value) if node.value else _NONE], node)


def store(cx: Context, target: ast.expr, value: Node) -> None:
    """Assign to a name, an attribute, an item, or a pattern of them."""
    match target:
        case ast.Name(name):
            cx.assign(name, value, target)
        case ast.Attribute(owner, name):
            cx.emit(attributes.set_attribute(cx.mangle(name)), [lower(cx, owner), value], target)
        case ast.Subscript(owner, index):
            cx.emit(setitem, [lower(cx, owner), argument(cx, index), value], target)
        case ast.Starred(inner):
            store(cx, inner, value)
        case ast.Tuple(targets) | ast.List(targets):
            stars = [i for i, each in enumerate(targets) if type(each) is ast.Starred]
            counts = [stars[0], len(targets) - stars[0] - 1] if stars else [len(targets)]
            items = cx.emit(unpack, [value, *map(literal, counts)], target)
            for i, each in enumerate(targets):
                store(cx, each, cx.emit(core.tuple_getitem, [items, literal(i)], each))
