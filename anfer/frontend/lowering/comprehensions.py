"""Lowering comprehensions to loops."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Sequence
from typing import Any

from anfer.frontend.lowering.context import NO_VALUE, LoweringContext, member
from anfer.frontend.lowering.expressions import call_builtin, lower, lowers, store
from anfer.frontend.lowering.scopes import bindings, target_names
from anfer.ir import core
from anfer.ir.graph import Node
from anfer.ops.python.protocols.subscripts import dict_setitem

# The comprehensions that Python makes functions of, which shows in the `__qualname__` of a lambda inside.
_SCOPES: dict[type, str] = {ast.GeneratorExp: "<genexpr>"}
if sys.version_info < (3, 12):
    _SCOPES |= {ast.ListComp: "<listcomp>", ast.SetComp: "<setcomp>", ast.DictComp: "<dictcomp>"}


def generate(cx: LoweringContext, node: Any, innermost: Callable[[], object], assigned: Sequence[str] = ()) -> None:
    """The loops and conditions of a comprehension."""
    clauses: list[ast.comprehension] = node.generators
    if any(clause.is_async for clause in clauses):
        raise cx.refuse("an asynchronous comprehension", node)
    first, outer = lower(cx, clauses[0].iter), cx.aliases
    own = {name: cx.hidden_variable(name, node) for name in target_names(*[clause.target for clause in clauses])}
    cx.aliases, around = outer | own, cx.around
    if scope := _SCOPES.get(type(node)):
        cx.around = around.with_prefix(f"{around.prefix}{scope}.")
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
    cx.aliases, cx.around = outer, around
    for name in own.values():
        cx.values.pop(name, None)


@lowers(ast.ListComp, ast.SetComp, ast.DictComp)
def comprehension(cx: LoweringContext, node: Any) -> Node:
    made = cx.emit(core.make_dict if type(node) is ast.DictComp else core.make_list, [], node)

    def add() -> None:
        if type(node) is ast.DictComp:
            cx.emit(dict_setitem, [made, lower(cx, node.key), lower(cx, node.value)], node)
        else:
            cx.emit(core.method, [made, member("append"), lower(cx, node.elt)], node)

    generate(cx, node, add)
    return call_builtin(cx, set, [made], node) if type(node) is ast.SetComp else made
