"""Lowering calls."""

from __future__ import annotations

import ast
import builtins
import math
import sys
from typing import Any

from anfer.analysis.lattice.functions import PrimitiveFunction
from anfer.frontend.lowering.comprehensions import comprehension, generate
from anfer.frontend.lowering.context import LoweringContext, literal, member, token
from anfer.frontend.lowering.dynamic_imports import imported_by, run_unseen
from anfer.frontend.lowering.expressions import (
    OPERATORS,
    arguments,
    at_name,
    library_attribute,
    lower,
    lower_all,
    lowers,
    spread,
)
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Node
from anfer.ir.primitive import primitive_for
from anfer.ops.python.protocols import spreading, syntax

# These take every item of a generator expression at once, so a list serves as well.
_TAKE_ALL = frozenset(map(id, (sum, min, max, list, tuple, set, frozenset, sorted, dict, math.fsum, math.prod)))
# Any other op may run the user's code, as an operator, a property or an iterator does.
_RUN_NO_CODE = frozenset({core.load_global, core.cell_get, core.make_tuple, core.make_list, core.closure})


@lowers(ast.Call)
def _call(cx: LoweringContext, node: ast.Call) -> Node:
    result = _application(cx, node)
    if (in_main := cx.around.module.runs_unseen(node)) is not None:
        if name := imported_by(node):  # import it too, since it may patch other modules
            cx.emit(syntax.import_, [token(cx.around.module), literal(name), literal(0)], node)
        cx.emit(run_unseen, [literal(in_main)], node)
    return result


def _reads_fields(cx: LoweringContext, node: ast.Call, callee: Node | None) -> bool:
    """Whether it is `vars(x)`, where `vars` is taken for an unknown function, since without `x` it reads the frame."""
    match node:
        case ast.Call(ast.Name("vars"), [argument], []) if type(argument) is not ast.Starred:
            is_global = type(callee) is Apply and callee.primitive is core.load_global
            return is_global and cx.around.module.takes_stand_ins and "vars" not in cx.around.module.names()
    return False


def _application(cx: LoweringContext, node: ast.Call) -> Node:
    function, at = node.func, node
    if type(function) is ast.Attribute:
        owner = lower(cx, function.value)
        callee, at = library_attribute(cx, owner, function.attr), at_name(node, function)  # type: ignore[assignment]
    else:
        callee = lower(cx, function)  # type: ignore[assignment]
        if _reads_fields(cx, node, callee):
            return cx.emit(core.attribute, [lower(cx, node.args[0]), member("__dict__")], at)
    keywords: tuple[str, ...] = ()
    sources = node.args.copy()
    for keyword in node.keywords:
        keywords += (keyword.arg or "**",)
        sources.append(keyword.value)
    if "**" in keywords or ast.Starred in map(type, node.args):
        callee = callee or cx.emit(core.attribute, [owner, member(cx.mangle(function.attr))], at)  # type: ignore[assignment, attr-defined]
        args, marks = spread(cx, sources)
        return cx.emit(spreading.call_spread, [callee, *args], at, (*marks[: len(node.args)], *keywords))  # type: ignore[list-item]
    if callee is None:
        name = cx.mangle(function.attr)  # type: ignore[attr-defined]
        body, start = cx.region.body, len(cx.region.body)
        args = _taken_whole(cx, sources) if name == "join" else arguments(cx, sources)
        if len(body) > start and any(each.primitive not in _RUN_NO_CODE for each in body[start:]):
            body.insert(start, Apply(core.look_up, [owner, member(name)], (), cx.span(at), cx.region))
        return cx.emit(core.method, [owner, member(name), *args], at, keywords)
    op = None
    if type(callee) is Constant:
        op = callee.type.primitive if type(callee.type) is PrimitiveFunction else primitive_for(callee.value)
        if type(function) is ast.Name and (special := _builtin_form(cx, callee.value, node)):
            return special
    if op is None:
        return cx.emit(core.call, [callee, *lower_all(cx, sources)], at, keywords)
    if id(callee.value) in _TAKE_ALL:
        return cx.emit(op, _taken_whole(cx, sources), at, keywords)
    if op.key.startswith("numpy."):
        return cx.emit(op, arguments(cx, sources, op.stateful_eval is None), at, keywords)
    return cx.emit(op, lower_all(cx, sources), at, keywords)


def _taken_whole(cx: LoweringContext, nodes: list[ast.expr]) -> list[Node]:
    return [comprehension(cx, node) if type(node) is ast.GeneratorExp else lower(cx, node) for node in nodes]


def _builtin_form(cx: LoweringContext, function: Any, node: ast.Call) -> Node | None:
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
            cx.assign(total, cx.emit(OPERATORS[ast.Add], [cx.read(total, node), item], node), node)

        generate(cx, source, add, [total])
        return cx.values.pop(total)
    if function in (any, all) and len(source.generators) == 1:
        answer = cx.hidden_variable("found" if function is any else "holds", node, literal(function is all))

        def stop() -> None:
            cx.assign(answer, literal(function is any), node)
            cx.jump(core.break_, node)

        branches = (stop, lambda: None) if function is any else (lambda: None, stop)
        generate(cx, source, lambda: cx.choose(lower(cx, source.elt), *branches, source.elt), [answer])
        return cx.values.pop(answer)
    return None
