"""Calls that run the user's code without being given it: they import it by its name, or take it as a string."""

import ast
import re
from collections.abc import Callable

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.values import NONE, Const, Value
from anfer.analysis.services.assumptions import front_end
from anfer.ir.primitive import OPAQUE, never
from anfer.ir.spelling import Syntax
from anfer.ops.declare import primitive
from anfer.ops.python.objects.definitions import last_name

_IMPORTS_MODULE = ("__import__", "import_module")
_IMPORTERS = frozenset({*_IMPORTS_MODULE, "exec_module", "load_module", "run_module", "run_path"})
_TIMERS = frozenset({"timeit", "repeat", "Timer"})
_PROFILER = r"\b(?:c?[pP]rof\w*|pdb)"  # whose `run` executes a string in `__main__`
BINDS_IN_MAIN = rf"{_PROFILER}\.run\([^()]*="


def imports_by_name(call: ast.Call, is_users: Callable[[str], bool]) -> bool:
    """Whether it may import a module of the user's. `is_users` is asked about a top-level name."""
    if (name := last_name(call.func)) not in _IMPORTERS:
        return False
    match call.args:
        case [ast.Constant(str(module))] if name != "run_path":
            return is_users(module.partition(".")[0])
    return True


def imported_by(call: ast.AST) -> str | None:
    """The module that a call such as `import_module("plugin")` spells out."""
    match call:
        case ast.Call(function, [ast.Constant(str(module))], []) if last_name(function) in _IMPORTS_MODULE:
            return module
    return None


def runs_string_in_main(call: ast.Call) -> bool:
    if (name := last_name(call.func)) in _TIMERS:
        parts = (part for part in ast.walk(call) if isinstance(part, ast.Constant))
        return any(isinstance(part.value, str) and "__main__" in part.value for part in parts)
    return name == "run" and bool(re.search(rf"{_PROFILER}(?:\(\))?\.run$", ast.unparse(call.func)))


@primitive("run_unseen", "run_unseen", None, Syntax("run_unseen"), kind="stateful_eval", effects=OPAQUE, raises=never)
def run_unseen(context: RuleContext, in_main: Const) -> Value:
    """Follows such a call. Only `check` lowers it, and nothing is compiled from what that analyses."""
    front_end(context).run_unseen(context, in_main.value)  # type: ignore[attr-defined]
    return NONE
