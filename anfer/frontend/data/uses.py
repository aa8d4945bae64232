"""What the user's code does with the result of the present call, as far as its syntax tells."""

import ast

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.values import Value
from anfer.frontend.data.access import Access
from anfer.frontend.data.readers import path_in
from anfer.frontend.data.timeline import LOOPS, Outline, outline_of
from anfer.ops.python.objects.definitions import last_name

_REPEATING = (*LOOPS, ast.FunctionDef)
_READERS = ("load", "loadtxt", "genfromtxt", "fromfile", "read_csv", "read_table", "loadmat", "read", "imread", "open")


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


def name_if_read_once(context: RuleContext, file: Value) -> str | None:
    access = Access.of(context) if (name := path_in(context, file)) else None
    return name if access and _is_read_once(access) else None


def _is_read_once(access: Access) -> bool:
    """Whether the file that is opened here goes to one reader and nowhere else, which then reads it from its start."""
    outline, opening = _present_call(access)
    use: ast.AST | None = opening
    if opening in outline.scopes:
        name, scope = outline.scopes[opening]
        nodes = list(ast.walk(scope))
        closed = [each.value for each in nodes if isinstance(each, ast.Attribute) and each.attr == "close"]
        uses = [each for each in nodes if getattr(each, "id", None) == name and each not in closed]
        repeated = {inner for each in nodes[1:] if isinstance(each, _REPEATING) for inner in ast.walk(each)}
        loads = [each for each in uses if each in outline.places]
        use = loads[0] if len(uses) == 2 and len(loads) == 1 and loads[0] not in repeated else None
    taker = _taker(outline, use)
    if taker is None or (reader := last_name(taker.func)) not in _READERS:
        return False
    return all(function.name != reader for file in access.files for function in outline_of(file).names) or (
        isinstance(taker.func, ast.Attribute) and last_name(taker.func.value) in ("np", "numpy", "pd", "pandas")
    )
