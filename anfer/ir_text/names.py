"""The names of primitives in text IR."""

import functools
import importlib
import keyword
import pkgutil
import sys
from typing import Any

from anfer import ops
from anfer.analysis.canonical import same_arguments
from anfer.ir import core
from anfer.ir.graph import Apply, SpellingHint
from anfer.ir.primitive import BY_KEY, OPAQUE, Primitive
from anfer.ir.spelling import Function
from anfer.libraries import members_around
from anfer.ops.python.protocols.operators import BINARY, UNARY

FORMAT = 1


def written(key: str) -> str:
    """The key as an expression: a part that is a keyword gets an underscore."""
    return ".".join(part + "_" * keyword.iskeyword(part.rstrip("_")) for part in key.split("."))


def _key(text: str) -> str:
    return ".".join(part.removesuffix("_") if keyword.iskeyword(part.rstrip("_")) else part for part in text.split("."))


def member_named(text: str) -> tuple[Primitive, str] | None:
    """`field.x(obj)` is short for `field(obj, 'x')`, and likewise for the other ops on members."""
    key, _, name = _key(text).partition(".")
    return (BY_KEY[key], name) if BY_KEY.get(key) in core.MEMBER_OPS and name.isidentifier() else None


def primitive_named(text: str) -> Primitive | None:
    key = _key(text)
    if BY_KEY.find(key) is None:
        _declare_everything()
    return BY_KEY.find(key)


@functools.cache
def _declare_everything() -> None:
    """Load the families of ops that are otherwise declared on demand."""
    for module in pkgutil.walk_packages(ops.__path__, f"{ops.__name__}."):
        importlib.import_module(module.name)


def foreign_primitive(name: str, module: str, qualified: str) -> Primitive:
    """A primitive that is imported only when it runs. One that is loaded already, or described, brings its rules."""
    if isinstance(loaded := getattr(sys.modules.get(module), "__dict__", {}).get(qualified), Primitive):
        return loaded
    if isinstance(rule := members_around(module).get(f"{module}.{qualified}"), Primitive) and rule.name == name:
        return rule

    def run(*args: Any, **kwargs: Any) -> Any:
        return pkgutil.resolve_name(f"{module}:{qualified}")(*args, **kwargs)

    return Primitive(name, f"{module}.{qualified}", run, effects=OPAQUE, spelling=Function(module, qualified))


_OPERATORS = {each.synonym.op: each for each in (*UNARY.values(), *BINARY.values()) if each.synonym}


def operator_hint(node: Apply) -> SpellingHint | None:
    """The text has only the meaning of an application. Where an operator means the same, Python code should use it."""
    operator = _OPERATORS.get(node.primitive)
    if operator is None or operator.synonym is None or node.unresolved or node.keywords:
        return None
    fits = len(node.args) == (1 if operator in UNARY.values() else 2)
    applies = fits and operator.synonym.applies([arg.type for arg in node.args])
    return same_arguments(operator, node.primitive) if applies else None
