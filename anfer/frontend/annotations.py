"""Abstract values from annotations, which are read and never evaluated. What is not understood is `Any`."""

import ast
import re
from typing import Any

import numpy as np

from anfer.analysis.lattice import dialects, sizes
from anfer.analysis.lattice.dialects import Dialect
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.reading import NotationError, parse, read
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    SCALAR_KINDS,
    Array,
    Many,
    Scalar,
    Shaped,
    Table,
    Tensor,
    Value,
    inside,
    tuple_of,
)
from anfer.frontend.lowering.scopes import TYPE_STATEMENT
from anfer.frontend.static.files import File
from anfer.ir.errors import AnferError
from anfer.ops.python.objects.definitions import last_name

_SCALARS = {kind.__name__: Scalar(kind) for kind in SCALAR_KINDS}
_WIDTHS = {"int": (8, 16, 32, 64), "uint": (8, 16, 32, 64), "float": (16, 32, 64), "complex": (64, 128)}
_DTYPES = {f"{kind}{bits}": np.dtype(f"{kind}{bits}") for kind, widths in _WIDTHS.items() for bits in widths}
_DTYPES |= {"bool": np.dtype(bool), "bool_": np.dtype(bool), "double": np.dtype(float), "single": np.dtype("f")}
# jaxtyping's names for several dtypes at once.
_FAMILIES = frozenset({"Shaped", "Num", "Real", "Inexact", "Float", "Complex", "Integer", "Int", "UInt"})
_NUMPY_ARRAYS = frozenset({"ndarray", "NDArray"})
_ALIAS_DEPTH = 8


class Annotations:
    """Reads the annotations of one file, through its top-level aliases."""

    def __init__(self, file: File) -> None:
        self.aliases: dict[str, ast.expr] = {}
        self.defined: set[str] = set()
        self.packages: dict[str, tuple[str, str]] = {}  # where each imported name is from, and what it is called there
        for statement in (each for part in file.parts for each in part.tree.body):
            match statement:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    self.aliases[name] = ast.Constant(...) if name in self.aliases else value
                case _ if type(statement) is TYPE_STATEMENT:
                    self.aliases[statement.name.id] = statement.value  # type: ignore[attr-defined]
                case ast.ClassDef(name):
                    self.defined.add(name)
                case ast.ImportFrom(str(module), names) if module.partition(".")[0] == "numpy":
                    self.aliases.update({n.asname: ast.Name(n.name) for n in names if n.asname})
                case ast.ImportFrom(str(module), names) if not statement.level:
                    self.packages.update({n.asname or n.name: (module.partition(".")[0], n.name) for n in names})

    def value(self, node: ast.expr | None, depth: int = 0) -> Value:
        match self._resolved(node):
            case _ if depth > _ALIAS_DEPTH:
                return ANY
            case ast.Constant(None):
                return NONE
            case ast.Constant(str(text)):
                return self._quoted(text, depth + 1)
            case ast.BinOp(left, ast.BitOr(), right):
                return join_all([self.value(left, depth + 1), self.value(right, depth + 1)])
            case ast.Subscript(head, ast.Tuple(parts)):
                return self._generic(self._name(head), parts, depth + 1)
            case ast.Subscript(head, part):
                return self._generic(self._name(head), [part], depth + 1)
            case ast.Name(name) if name in _SCALARS:
                return _SCALARS[name]
            case other if self._name(other) in _NUMPY_ARRAYS:
                return Array(None, None)
            case other if dialect := self._dialect(other):
                return Tensor(None, None, dialect)
        return ANY

    def _dialect(self, node: ast.expr | None) -> Dialect | None:
        """If the node names the class of a described library's arrays, as `torch.Tensor` does."""
        match self._resolved(node):
            case ast.Attribute(ast.Name(package), name):
                pass
            case ast.Name(alias) if alias in self.packages:
                package, name = self.packages[alias]
            case _:
                return None
        dialect = dialects.named(package) if name.endswith("Tensor") else None
        return dialect if dialect and dialect.members else None

    def _resolved(self, node: ast.expr | None) -> ast.expr | None:
        for _ in range(_ALIAS_DEPTH):
            if isinstance(node, ast.Name):
                node = None if node.id in self.defined else self.aliases.get(node.id, node)
        return node

    def _name(self, node: ast.expr | None) -> str:
        node = self._resolved(node)
        return (node and last_name(node)) or ""

    def _quoted(self, text: str, depth: int) -> Value:
        """Our notation if it has an array in it, and otherwise a postponed annotation."""
        try:
            value = parse(text)
            if any(isinstance(part, Shaped) and part.element is not None for part in inside(value)):
                return value
        except AnferError:
            pass
        try:
            return self.value(ast.parse(text.strip(), mode="eval").body, depth)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return ANY

    def _generic(self, name: str, parts: list[ast.expr], depth: int) -> Value:
        def values() -> list[Value]:
            return [self.value(part, depth) for part in parts]

        match name.lower(), parts:
            case lowered, [kind, ast.Constant(str(axes))] if name in _FAMILIES or lowered in _DTYPES:
                array = _array(_DTYPES.get(lowered), axes)
                if dialect := self._dialect(kind):
                    return Tensor(array.element, array.shape, dialect, array.last)
                return array if self._name(kind) in _NUMPY_ARRAYS else ANY
            case "ndarray", [shape, kind]:
                dtype = kind.slice if isinstance(kind := self._resolved(kind) or kind, ast.Subscript) else None
                return Array(_DTYPES.get(self._name(dtype)), self._shape_type(shape))
            case "ndarray", [ast.Subscript() as shape] if self._name(shape.value).lower() == "tuple":
                return Array(None, self._shape_type(shape))
            case "ndarray", [dtype]:
                return Array(_DTYPES.get(self._name(dtype)), None)
            case "optional", [_]:
                return join_all([*values(), NONE])
            case "union", _:
                return join_all(values())
            case "annotated", _:
                declared = [value for value in values() if isinstance(value, Shaped)]
                return declared[-1] if declared else values()[0]
            case "tuple", [_, ast.Constant(rest)] if rest is ...:
                return Many(tuple, values()[0])
            case "tuple", [_]:  # more often meant as any number of items than as one
                return Many(tuple, values()[0])
            case "tuple", _ if parts and ast.Starred not in map(type, parts):
                return tuple_of(*values())
            case "list", [_]:
                return Many(list, values()[0])
            case "dict", [_, _]:
                key, value = values()
                return Table(key, value)
        return ANY

    def _shape_type(self, node: ast.expr) -> tuple[Size, ...] | None:
        """The shape that NumPy's first type argument gives, such as `tuple[int, Literal[3]]`."""
        match self._resolved(node):
            case ast.Subscript(head, axes) if self._name(head).lower() == "tuple":
                listed = axes.elts if isinstance(axes, ast.Tuple) else [axes]
                found = [self._size_type(axis) for axis in listed]
                return None if None in found else tuple(found)  # type: ignore[arg-type]
        return None

    def _size_type(self, node: ast.expr) -> Size | None:
        """None for what may stand for several axes."""
        match self._resolved(node):
            case ast.Subscript(head, ast.Constant(int(size))) if self._name(head) == "Literal" and size >= 0:
                return size
            case ast.Subscript(head) if self._name(head) != "Unpack":
                return UNKNOWN
            case ast.Name() | ast.Attribute() | ast.Call() | ast.BinOp():
                return UNKNOWN
        return None


def _array(dtype: np.dtype[Any] | None, axes: str) -> Array:
    """jaxtyping's axes: `...` and `*batch` are any number of them, and one marked `#` or `_` has any size."""
    words = [word.rpartition("=")[2] for word in axes.split()]
    if not (several := [at for at, word in enumerate(words) if re.match(r"[#_?]*\*|\.\.\.", word)]):
        return Array(dtype, tuple(map(_size, words)))
    return Array(dtype, None, False, None, None, tuple(map(_size, words[several[-1] + 1 :])))


def _size(word: str) -> Size:
    if word[:1] in "#_?" or word.isidentifier():
        return UNKNOWN if word[:1] in "#_?" else sizes.symbol(word)
    try:
        (size,) = read(ast.parse(f"f32[{word}]", mode="eval").body).shape  # type: ignore[attr-defined]
    except (SyntaxError, ValueError, TypeError, AttributeError, NotationError):
        return UNKNOWN
    return size  # type: ignore[no-any-return]
