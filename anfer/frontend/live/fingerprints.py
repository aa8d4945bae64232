"""Telling whether a text compiles to the code that a live function has."""

from __future__ import annotations
import __future__

import ast
import inspect
import types
import warnings
from collections.abc import Hashable, Iterator

from anfer.ir.source import Source

_KINDS = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR | inspect.CO_COROUTINE


def behave_alike(a: types.CodeType, b: types.CodeType) -> bool:
    """Equality is quick, but it also counts columns, and no NaN is equal."""
    return a == b or _fingerprint(a) == _fingerprint(b)


def _fingerprint(constant: object) -> Hashable:
    """Equal for two constants, or two code objects, only if they behave alike. So 1, 1.0 and True differ."""
    if isinstance(constant, tuple):
        return tuple, *map(_fingerprint, constant)
    if isinstance(constant, frozenset):
        return frozenset(map(_fingerprint, constant))
    if not isinstance(code := constant, types.CodeType):
        return type(constant), repr(constant) if isinstance(constant, float | complex) else constant
    return (
        (code.co_name, code.co_firstlineno),
        tuple(code.co_positions()) if code.co_name == "<lambda>" else (),  # only columns tell a line's lambdas apart
        (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags & _KINDS),
        (code.co_names, code.co_varnames, code.co_cellvars, code.co_freevars),
        (code.co_code, code.co_exceptiontable, _fingerprint(code.co_consts)),
    )


def compilations(source: Source, tree: ast.Module, like: types.FunctionType) -> Iterator[list[types.CodeType]]:
    """All the code objects of the text, for each way in which `like` may have been compiled, the usual one first."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | like.__code__.co_flags & __future__.annotations.compiler_flag
    yield _compiled([tree], flags)
    if pytest := like.__globals__.get("@pytest_ar"):  # the module that rewrote its assertions
        rewritten, config = ast.parse(source.text), getattr(like.__globals__.get("__loader__"), "config", None)
        with warnings.catch_warnings(action="ignore"):
            pytest.rewrite_asserts(rewritten, source.text.encode(), source.path, config)
        yield _compiled([rewritten], flags)
    # A notebook compiles each statement alone, and the code for `np.f(x)` depends on whether the import is in sight.
    yield _compiled([ast.Module([statement], []) for statement in tree.body], flags)


def _compiled(trees: list[ast.Module], flags: int) -> list[types.CodeType]:
    try:
        with warnings.catch_warnings(action="ignore"):
            codes = [compile(tree, "<text>", "exec", flags, dont_inherit=True) for tree in trees]
    except SyntaxError:  # such as a `return` outside a function, which the parser lets through
        return []
    return [inner for code in codes for inner in nested_codes(code)[1:]]


def nested_codes(code: types.CodeType) -> list[types.CodeType]:
    """The code, and then that of every function and class inside it."""
    codes = [code]
    for each in codes:
        for constant in each.co_consts:
            if type(constant) is types.CodeType:
                codes.append(constant)
    return codes
