"""Importing a module by a name that the program computes."""

import importlib
import importlib.util
from contextlib import suppress

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.values import NONE, Const, Value
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import OPAQUE, always
from anfer.ops.declare import function
from anfer.ops.python.library import world_of


@function(importlib.import_module, kind="stateful_eval", splits=(0,), effects=OPAQUE, raises=always)
def import_module(context: RuleContext, name: Value, package: Value = NONE) -> Value:
    """The module is unknown code, but its name tells what it may patch."""
    match name, package:
        case Const(str(relative)), Const(str() | None as home):
            with suppress(ImportError):  # the call itself will raise that
                world_of(context).expect_import(importlib.util.resolve_name(relative, home))
        case _:
            world_of(context).expect_import(None)
    raise Unknown("a module is imported by its name")
