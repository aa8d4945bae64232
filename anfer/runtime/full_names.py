"""The full names of the libraries' objects that the analysis does not know, such as `pandas.read_csv`."""

from types import ModuleType

from anfer.analysis.lattice.functions import PrimitiveFunction
from anfer.analysis.lattice.values import Const, NamespaceValue, Value
from anfer.ir.graph import Imported


def full_name(value: Value) -> str:
    """That of a library's module, class or function. Empty for anything else, and for the user's own."""
    match value:
        case Const(ModuleType() as module):
            return module.__name__
        case Const(real) if callable(real) and hasattr(real, "__qualname__"):
            return dotted(getattr(real, "__module__", None) or "", real.__qualname__).removeprefix("builtins.")
        case PrimitiveFunction(primitive):
            return str(primitive.key)
        case NamespaceValue(namespace) if namespace.body is None and namespace.real == Imported(namespace.name):
            return str(namespace.name)
    return ""


def dotted(*names: str) -> str:
    return ".".join(filter(None, names))
