"""Functions that are meant to fail, since a test hands them to `assert_raises` or its like."""

import ast

from anfer.frontend.lowering.scopes import FunctionNode
from anfer.frontend.static.files import File


def expected_to_raise(file: File) -> set[ast.AST | str]:
    """The lambdas, and the names of the other functions."""
    calls = (node for part in file.parts for node in ast.walk(part.tree) if isinstance(node, ast.Call))
    expecting = (call for call in calls if "raises" in _name_of(call.func).lower())
    return {arg.id if isinstance(arg, ast.Name) else arg for call in expecting for arg in call.args}


def is_among(function: FunctionNode, expected: set[ast.AST | str]) -> bool:
    return (function if isinstance(function, ast.Lambda) else function.name) in expected


def _name_of(callee: ast.expr) -> str:
    return callee.attr if isinstance(callee, ast.Attribute) else getattr(callee, "id", "")
