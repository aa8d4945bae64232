"""Lowering statements."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from anfer.frontend.lowering.context import NO_VALUE, LoweringContext, literal, member, token, typing_object
from anfer.frontend.lowering.expressions import SYMBOLS, argument, lower, store
from anfer.frontend.lowering.scopes import TYPE_STATEMENT, bindings
from anfer.ir import core
from anfer.ir.graph import Graph, Node
from anfer.ops.python.objects import definitions
from anfer.ops.python.protocols import generators, operators, syntax
from anfer.ops.python.protocols.subscripts import delitem, getitem, setitem

Rule = Callable[[LoweringContext, Any], None]
RULES: dict[type, Rule] = {}


def lowers(*kinds: type) -> Callable[[Rule], Rule]:
    def attach(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return attach


def block(cx: LoweringContext, statements: Sequence[ast.stmt]) -> None:
    for position, statement in enumerate(statements):
        rule = RULES.get(type(statement))
        if rule is None:
            raise cx.refuse(f"the statement `{ast.unparse(statement).splitlines()[0]}`", statement)
        rule(cx, statement)
        if rule is not _assign and cx.ended:
            dead = (node for rest in statements[position + 1 :] for node in ast.walk(rest))
            cx.is_generator |= any(isinstance(node, ast.Yield | ast.YieldFrom) for node in dead)
            return


@lowers(ast.Pass, ast.Global, ast.Nonlocal)
def _nothing(cx: LoweringContext, node: ast.stmt) -> None:
    pass


@lowers(ast.Expr)
def _expression(cx: LoweringContext, node: ast.Expr) -> None:
    lower(cx, node.value)


@lowers(ast.Assign)
def _assign(cx: LoweringContext, node: ast.Assign) -> None:
    value = lower(cx, node.value)
    for target in node.targets:
        if type(target) is ast.Name:
            cx.assign(target.id, value, target)
        else:
            store(cx, target, value)


@lowers(ast.AnnAssign)
def _annotated(cx: LoweringContext, node: ast.AnnAssign) -> None:
    if node.value:
        store(cx, node.target, lower(cx, node.value))


@lowers(TYPE_STATEMENT)
def _type_alias(cx: LoweringContext, node: Any) -> None:
    store(cx, node.name, typing_object())


@lowers(ast.AugAssign)
def _augmented(cx: LoweringContext, node: ast.AugAssign) -> None:
    def updated(old: Node) -> Node:
        return cx.emit(operators.IN_PLACE[SYMBOLS[type(node.op)]], [old, lower(cx, node.value)], node)

    match target := node.target:
        case ast.Name(name):
            cx.assign(name, updated(cx.read(name, target)), target)
        case ast.Attribute(source, name):
            owner, name = lower(cx, source), cx.mangle(name)
            value = updated(cx.emit(core.attribute, [owner, member(name)], target))
            cx.emit(core.set_attribute, [owner, member(name), value], target)
        case ast.Subscript(source, index):
            place = [lower(cx, source), argument(cx, index)]
            cx.emit(setitem, [*place, updated(cx.emit(getitem, place, target))], target)


@lowers(ast.Delete)
def _delete(cx: LoweringContext, node: ast.Delete) -> None:
    targets = list(node.targets)
    while targets:
        match target := targets.pop(0):
            case ast.Name(name):
                cx.read(name, target)
                if cx.loop or name in cx.captured:
                    cx.needs_cell.add(cx.resolve(name))
                cx.assign(name, NO_VALUE, target)
            case ast.Attribute(owner, name):
                cx.emit(core.delete_attribute, [lower(cx, owner), member(cx.mangle(name))], target)
            case ast.Subscript(owner, index):
                cx.emit(delitem, [lower(cx, owner), argument(cx, index)], target)
            case ast.Tuple(items) | ast.List(items):
                targets[:0] = items


@lowers(ast.Return)
def _return(cx: LoweringContext, node: ast.Return) -> None:
    leave(cx, lower(cx, node.value) if node.value else literal(None), node)


def leave(cx: LoweringContext, value: Node, at: ast.AST) -> None:
    if cx.yields:
        value = cx.emit(generators.close_generator, [cx.yields, value], at)
    cx.emit(core.return_, [value], at)


@lowers(ast.Raise)
def _raise(cx: LoweringContext, node: ast.Raise) -> None:
    cx.emit(core.raise_, [lower(cx, part) for part in (node.exc, node.cause) if part], node)


@lowers(ast.Assert)
def _assert(cx: LoweringContext, node: ast.Assert) -> None:
    def fail() -> None:
        error: Node = literal(AssertionError)
        cx.emit(core.raise_, [cx.emit(core.call, [error, lower(cx, node.msg)], node) if node.msg else error], node)

    if __debug__:
        cx.choose(lower(cx, node.test), lambda: None, fail, node.test)


@lowers(ast.If)
def _if(cx: LoweringContext, node: ast.If) -> None:
    cx.choose(lower(cx, node.test), lambda: block(cx, node.body), lambda: block(cx, node.orelse), node.test)


@lowers(ast.While, ast.For)
def _loop(cx: LoweringContext, node: ast.While | ast.For) -> None:
    iterable = lower(cx, node.iter) if isinstance(node, ast.For) else None
    flag = cx.hidden_variable("broke", node, literal(False)) if node.orelse else None

    def body(item: Node | None) -> None:
        if isinstance(node, ast.For):
            store(cx, node.target, item or NO_VALUE)
        elif not (isinstance(node.test, ast.Constant) and node.test.value):
            cx.choose(lower(cx, node.test), lambda: None, lambda: cx.jump(core.break_, node), node.test)
        block(cx, node.body)

    assigned = [*bindings([node], cx.around.walrus).counts, *([flag] if flag else [])]
    cx.repeat(iterable, assigned, body, node.iter if isinstance(node, ast.For) else node.test, flag)
    if flag:
        cx.choose(cx.values.pop(flag), lambda: None, lambda: block(cx, node.orelse), node)


@lowers(ast.Break, ast.Continue)
def _jump(cx: LoweringContext, node: ast.Break | ast.Continue) -> None:
    if cx.loop is None:
        raise cx.refuse(f"`{ast.unparse(node)}` outside a loop", node)
    if isinstance(node, ast.Break) and cx.loop.flag:
        cx.assign(cx.loop.flag, literal(True), node)
    cx.jump(core.break_ if isinstance(node, ast.Break) else core.continue_, node)


def _region(
    cx: LoweringContext, at: ast.AST, lower_body: Callable[[], None], target: ast.expr | str | bool | None = False
) -> Graph:
    """A region without results. Unless `target` is False it has one parameter, which goes to the target."""
    with cx.nested() as (region, changed):
        if target is not False:
            parameter = region.add_parameter(span=cx.span(at))
            if isinstance(target, str):
                cx.assign(target, parameter, at)
            elif isinstance(target, ast.expr):
                store(cx, target, parameter)
        lower_body()
        falls_through = not cx.ended
        if falls_through:
            cx.emit(core.yield_, [], at)
    cx.needs_cell.update(
        name for name, node in changed.items() if name in cx.values and not _is_same_value(name, node, cx)
    )
    return region


def _is_same_value(name: str, node: Any, cx: LoweringContext) -> bool:
    """Whether an assignment in a `try` needs no cell.

    It only checks that the variable is bound, or sets a loop's flag just before leaving.
    """
    return (
        getattr(node, "primitive", None) is core.check_bound and node.args[0] is cx.values[name]
    ) or name.startswith("broke.")


@lowers(ast.Try)
def _try(cx: LoweringContext, node: ast.Try) -> None:
    def handled() -> None:
        if not node.handlers:
            return block(cx, node.body)
        classes = [lower(cx, handler.type) if handler.type else literal(BaseException) for handler in node.handlers]
        finished = cx.emit(core.make_cell, [literal(False)], node) if node.orelse else None

        def body() -> None:
            block(cx, node.body)
            if finished and not cx.ended:
                cx.emit(core.cell_set, [finished, literal(True)], node)

        regions = [_region(cx, node, body)]
        regions += [_region(cx, h, lambda h=h: block(cx, h.body), h.name) for h in node.handlers]  # type: ignore[misc]
        cx.structured(core.try_, classes, regions, node)
        if finished:
            finished.name = "finished"
            cx.choose(cx.emit(core.cell_get, [finished], node), lambda: block(cx, node.orelse), lambda: None, node)

    if node.finalbody:
        regions = [_region(cx, node, handled), _region(cx, node, lambda: block(cx, node.finalbody))]
        cx.structured(core.finally_, [], regions, node)
    else:
        handled()


@lowers(ast.With)
def _with(cx: LoweringContext, node: ast.With) -> None:
    def enter(position: int) -> None:
        if position == len(node.items):
            return block(cx, node.body)
        item = node.items[position]
        manager = lower(cx, item.context_expr)
        region = _region(cx, node, lambda: enter(position + 1), item.optional_vars)
        cx.structured(core.with_, [manager], [region], item.context_expr)

    enter(0)


def _module(cx: LoweringContext, name: str, level: int, at: ast.AST) -> Node:
    return cx.emit(syntax.import_, [token(cx.around.module), literal(name), literal(level)], at)


@lowers(ast.Import)
def _import(cx: LoweringContext, node: ast.Import) -> None:
    for alias in node.names:
        module, top = _module(cx, alias.name, 0, node), alias.name.partition(".")[0]
        cx.assign(alias.asname or top, module if alias.asname or top == alias.name else _module(cx, top, 0, node), node)


@lowers(ast.ImportFrom)
def _import_from(cx: LoweringContext, node: ast.ImportFrom) -> None:
    module = _module(cx, node.module or "", node.level, node)
    for alias in node.names:
        if alias.name == "*":
            cx.emit(definitions.import_all, [token(cx.around.module), module], node)
        else:
            operands = [
                token(cx.around.module),
                module,
                literal(node.module or ""),
                literal(node.level),
                literal(cx.mangle(alias.name)),
            ]
            cx.assign(alias.asname or alias.name, cx.emit(definitions.import_name, operands, node), node)
