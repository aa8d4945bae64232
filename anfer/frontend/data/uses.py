"""What the user's code does with the result of the present call, as far as its syntax tells."""

import ast
from typing import Any

from anfer.frontend.data.access import Access
from anfer.frontend.data.timeline import LOOPS, Outline, outline_of
from anfer.ops.python.objects.definitions import last_name

_REPEATING = (*LOOPS, ast.FunctionDef)
_READERS = (
    *("load", "loadtxt", "genfromtxt", "fromfile", "read_csv", "read_table"),
    *("loadmat", "read", "reader", "DictReader", "imread", "open"),
)


def _present_call(access: Access) -> tuple[Outline, ast.Call | None]:
    files = [file for file in access.files if any(part.source is access.span.source for part in file.parts)]
    outline = outline_of(files[0]) if files else Outline()
    return outline, next(outline.calls_at(access.span), None)


def _taker(outline: Outline, node: ast.AST | None) -> ast.Call | None:
    """The call whose first argument it is."""
    return next((call for call in outline.calls if call.args and call.args[0] is node), None)


def is_sorted_at_once(access: Access) -> bool:
    """By plain `sorted`: a key may leave ties in their order."""
    taker = _taker(*_present_call(access))
    return taker is not None and last_name(taker.func) == "sorted" and all(each.arg != "key" for each in taker.keywords)


def only_use(access: Access) -> str | None:
    """What alone uses the file that is opened here, and so reads it from its start: a "reader", or its "lines"."""
    outline, use = _present_call(access)
    scope: ast.AST | None = None
    if use in outline.scopes:
        name, scope = outline.scopes[use]
        use = _only_mention(outline, name, scope)
    nodes = ast.walk(scope) if scope else outline.calls
    if use and any(_takes_lines(node, use) for node in nodes):
        return "lines"
    taker = _taker(outline, use)
    if taker is None or (reader := last_name(taker.func)) not in _READERS:
        return None
    is_library = isinstance(taker.func, ast.Attribute) and last_name(taker.func.value) in (
        "np",
        "numpy",
        "pd",
        "pandas",
    )
    is_own = any(function.name == reader for file in access.files for function in outline_of(file).names)
    return "reader" if is_library or not is_own else None


def _only_mention(outline: Outline, name: str, scope: ast.AST) -> Any:
    """The one place, which runs once, where the variable is used other than to be closed."""
    nodes = list(ast.walk(scope))
    closed = [each.value for each in nodes if isinstance(each, ast.Attribute) and each.attr == "close"]
    uses = [each for each in nodes if getattr(each, "id", None) == name and each not in closed]
    loads = [each for each in uses if each in outline.places]
    if len(uses) != 2 or len(loads) != 1:
        return None
    loops = [each for each in nodes[1:] if isinstance(each, _REPEATING) and loads[0] in ast.walk(each)]
    heads = [getattr(getattr(each, "generators", [each])[0], "iter", None) for each in loops]
    return loads[0] if all(head and loads[0] in ast.walk(head) for head in heads) else None


def _takes_lines(node: ast.AST, file: ast.AST) -> bool:
    match node:
        case ast.For(_, source) | ast.comprehension(_, source) | ast.Call(ast.Attribute(source, "readlines"), [], []):
            return source is file
    return False
