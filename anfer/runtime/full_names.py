"""The full names of the libraries' objects that the analysis does not know, such as `pandas.read_csv`."""

import sys
from types import ModuleType

from anfer.analysis.lattice.functions import PrimitiveFunction
from anfer.analysis.lattice.values import Const, Instance, NamespaceValue, Value
from anfer.ir.graph import Imported
from anfer.ops.libraries import members_in


def full_name(value: Value) -> str:
    """That of a library's module, class or function. Empty for anything else, and for the user's own."""
    match value:
        case Const(ModuleType() as module):
            return module.__name__
        case Const(real) if callable(real) and hasattr(real, "__qualname__"):
            home = (getattr(real, "__module__", None) or "").lstrip("_")  # `io` is written in C as `_io`
            return dotted(home, real.__qualname__).removeprefix("builtins.")
        case PrimitiveFunction(primitive):
            return str(primitive.key)
        case NamespaceValue(namespace) if namespace.body is None and namespace.real == Imported(namespace.name):
            return str(namespace.name)
        case Instance(cls) | NamespaceValue(cls) if getattr(cls, "is_described", False):
            described = members_in(vars(sys.modules[cls.real.__module__]))
            return next((name for name, member in described.items() if member is cls.real and "._" not in name), "")
    return ""


def dotted(*names: str) -> str:
    return ".".join(filter(None, names))
