"""Which nested functions are only ever called, so that nothing can look at them as objects."""

import ast

from anfer.frontend.lowering.scopes import FunctionNode


def only_called(function: FunctionNode) -> set[ast.AST]:
    """Those that stand anywhere in this function. It is among them itself if its own text only calls it."""
    nodes = list(ast.walk(function))
    called: set[ast.AST] = {node.func for node in nodes if type(node) is ast.Call}
    read = {node.id for node in nodes if type(node) is ast.Name and type(node.ctx) is ast.Load and node not in called}
    read.update(name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names)
    for node in nodes:
        match node:
            case ast.FunctionDef(name, _, _, []) if name not in read:
                called.add(node)
            case ast.Assign([ast.Name(name)], ast.Lambda() as value) if name not in read:
                called.add(value)
            case ast.keyword("key", ast.Lambda() as value):
                called.add(value)
    return called
