"""Functions that are meant to fail, as those that a test hands to `assert_raises`, or to run only where they can."""

import ast

from anfer.frontend.lowering.scopes import FunctionNode
from anfer.frontend.static.files import File


def expected_to_raise(file: File) -> set[ast.AST | str]:
    """The lambdas, and the names of the other functions."""
    expected: set[ast.AST | str] = set()
    for node in (node for part in file.parts for node in ast.walk(part.tree)):
        if isinstance(node, ast.With) and any(_expects(item.context_expr) for item in node.items):
            given = [arg for call in ast.walk(node) if isinstance(call, ast.Call) for arg in _arguments(call)]
        else:
            given = _arguments(node) if isinstance(node, ast.Call) and _expects(node) else []
        expected.update(arg.id if isinstance(arg, ast.Name) else arg for arg in given)
    return expected


def _expects(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and "raises" in _name_of(node.func).lower()


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def is_among(function: FunctionNode, expected: set[ast.AST | str]) -> bool:
    if any(map(_tests_for_a_member, getattr(function, "decorator_list", ()))):
        return True
    return (function if isinstance(function, ast.Lambda) else function.name) in expected


def _tests_for_a_member(decorator: ast.expr) -> bool:
    """As `@skipUnless(hasattr(set, "test_c_api"), ...)` does."""
    called = [_name_of(node.func) for node in ast.walk(decorator) if isinstance(node, ast.Call)]
    return "hasattr" in called and called[0].startswith("skip")


def _name_of(callee: ast.expr) -> str:
    return callee.attr if isinstance(callee, ast.Attribute) else getattr(callee, "id", "")
