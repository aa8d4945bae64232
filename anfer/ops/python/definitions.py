"""Class statements, the decorators of their members, and `from ... import`."""

import ast
from collections.abc import Sequence
from typing import Any

from attrs import frozen

from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.faults import Unknown
from anfer.analysis.frames import Step
from anfer.analysis.namespaces import Namespace
from anfer.analysis.values import Value
from anfer.ir.graph import Node
from anfer.ir.primitive import OPAQUE, always
from anfer.ops.declare import primitive
from anfer.ops.python.attributes import attribute
from anfer.ops.spelling import Syntax

_FIELDS: dict[str, Any] = {"splits": (), "effects": OPAQUE, "raises": always}


@frozen(eq=False)
class Definition:
    node: ast.ClassDef  # also the class's mark, by which `super()` in its methods finds it
    module: Namespace
    names: tuple[str, ...]


@primitive("define_class", "define_class", None, Syntax("define_class"), kind="update", **_FIELDS)
def define_class(engine: Engine, definition: Value, *operands: Value) -> Value:
    """(definition, *bases, *keyword values, *members)"""
    raise Unknown("a class statement")


@primitive("import_name", "import_name", None, Syntax("import_name"), kind="expand", **_FIELDS)
def import_name(engine: Engine, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    """(importing namespace, module, its name, level, name)"""
    return engine.apply(attribute(args[4].type.value), [args[1]])


@primitive("import_all", "import_all", None, Syntax("import_all"), kind="update", **_FIELDS)
def import_all(engine: Engine, importer: Value, module: Value) -> Value:
    raise Unknown("a star import")
