"""Abstract values as text. `reading` goes the other way; docs/notation.md describes both."""

import cmath
from collections.abc import Iterable
from typing import Any

import numpy as np

from anfer import limits
from anfer.analysis.lattice import functions as fn
from anfer.analysis.lattice import values as v
from anfer.analysis.lattice.identities import anonymous, identities_in, substitute
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import Value


def show(value: Value, exact: bool = False) -> str:
    """The notation. `exact` keeps what the plain form leaves out, and always reads back."""
    return _Printer(exact).text(anonymous(value))


def dtype_name(dtype: np.dtype[Any]) -> str:
    return f"{dtype.kind}{dtype.itemsize * 8}"


def show_shape(shape: Iterable[Size] | None) -> str:
    return "[...]" if shape is None else f"[{', '.join(map(str, shape))}]"


def describe(value: Value, identities: bool = False) -> str:
    """The notation for a message: short, and with all that is known of an array's shape."""
    value = value if identities else substitute(value, dict.fromkeys(identities_in(value), UNKNOWN))
    if isinstance(value, v.Shaped) and (value.dtype is None or value.last):
        shape = f"[..., {show_shape(value.last)[1:]}" if value.last else show_shape(value.shape)
        return f"{'' if type(value) is v.Array else f'{value.dialect.name}.'}{value.element or 'array'}{shape}"
    text = _Printer(False).text(value)
    return text if len(text) <= 120 else text[:116] + " ..."


class _Printer:
    def __init__(self, exact: bool) -> None:
        self.exact = exact

    def listed(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.text, values))

    def labelled(self, label: str) -> str:
        return f"object[{label!r}]" if self.exact else f"<{label}>"

    def text(self, value: Value) -> str:
        match value:
            case v.Extreme(name):
                return name
            case v.Array():
                return self.array(value)
            case v.Tensor() if v.is_presumed_tensor(value) and not self.exact:
                return "Any"
            case v.Tensor(dtype, shape, dialect):
                return f"{dialect.name}.{dtype or 'array'}{'' if shape == () else show_shape(shape)}"
            case v.Const(constant):
                return self.constant(constant)
            case v.Scalar(kind):
                return kind.__name__
            case v.Symbolic(size):
                return f"int[{size}]" if self.exact else "int"
            case v.Items(kind, items) if kind is list:
                return f"[{self.listed(items)}]"
            case v.Items(kind, items) if kind is tuple or (
                not self.exact and (not isinstance(kind, type) or hasattr(kind, "_fields"))
            ):
                return f"({self.listed(items)}{',' * (len(items) == 1)})"
            case v.Many(kind, item, length) if kind in (tuple, list, set, frozenset):
                return self.collection(kind, item, length)
            case v.Record(keys, values):
                return "{" + ", ".join(f"{self.text(k)}: {self.text(x)}" for k, x in zip(keys, values)) + "}"
            case v.Table(key, item):
                return f"dict[{self.listed((key, item))}]"
            case v.Union(members):
                texts = {self.text(member) for member in members}
                if "Any" in texts and "Unbound" not in texts:
                    return "Any"
                return " | ".join(sorted(texts, key=lambda text: (text == "None", text)))
            case v.Opaque(kind, fields) if kind in (slice, range):
                return f"{kind.__name__}[{self.listed(fields)}]"
            case v.Instance(kind, names, values) if not (self.exact or kind.is_whole):  # a model is huge
                return f"{kind.name}({', '.join(f'{n}={self.text(x)}' for n, x in zip(names, values))})"
            case fn.Virtual(parameters, result):
                return f"Callable[[{self.listed(parameters)}], {self.text(result)}]"
        return self.labelled(_label(value))

    def collection(self, kind: type, item: Value, length: Size) -> str:
        if not self.exact and kind in (tuple, list) and isinstance(length, int) and length <= limits.FOLDED_ITEMS:
            return self.text(v.Items(kind, (item,) * length))
        pair = isinstance(item, v.Items) and item.kind is not list  # to a parser, list[(a, b)] is list[a, b]
        text = f"{kind.__name__}[{self.text(item)}{', ...' if kind is tuple else ',' * pair}]"
        return f"{text}[{length}]" if self.exact and length is not UNKNOWN else text

    def array(self, array: v.Array) -> str:
        if array.dtype is None and not self.exact:
            return "Any"
        name = "array" if array.dtype is None else dtype_name(array.dtype)
        if array.shape != ():
            return name + show_shape(array.shape)
        if not self.exact or array.scalar is None:
            return name
        if not array.scalar:
            return f"{name}[()]"
        known = "" if array.known is None else self.text(array.known)
        return f"scalar[{name}]" if known in ("", "float", "complex") else f"scalar[{name}, {known}]"

    def constant(self, constant: Any) -> str:
        kind = type(constant)
        if kind in (float, complex) and not cmath.isfinite(constant):
            return kind.__name__
        if kind is complex and repr(complex(0 + constant.real, 0 + constant.imag)) != repr(constant):
            return kind.__name__  # no literal spells a signed zero inside a complex number
        if kind is int and constant.bit_length() > limits.FOLDED_BITS:
            return "int"
        if constant is None or kind in v.SCALAR_KINDS:
            return repr(constant)
        if constant is ...:
            return "..."
        if constant is v.UNBOUND.value:
            return "Unbound"
        if isinstance(constant, np.dtype) and v.is_numeric(constant):
            return f"dtype[{dtype_name(constant)}]"
        return self.labelled(getattr(constant, "__name__", None) or getattr(constant, "name", None) or kind.__name__)


def _label(value: Value) -> str:
    match value:
        case fn.PrimitiveFunction(primitive) | fn.TypedPrimitive(primitive):
            return f"function {primitive.name}"
        case fn.Closure(graph):
            return f"function {graph.name}"
        case fn.MetaGraph(name) | fn.NeverCalled(name):
            return f"function {name}"
        case fn.Partial(callee):
            return f"partial {_label(callee).removeprefix('function ')}"
        case fn.Transformed(callee):
            return f"J of {_label(callee).removeprefix('function ')}"
        case v.Opaque(kind) | v.Items(kind) | v.Many(kind) | v.Instance(kind):
            return kind if isinstance(kind, str) else getattr(kind, "__name__", None) or str(kind.name)
        case v.NamespaceValue(namespace):
            return str(namespace.name)
        case v.Ref(address):
            return f"object {address}"
    return show(value)
