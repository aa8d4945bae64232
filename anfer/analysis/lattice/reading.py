"""Abstract values from notation. The text is parsed, and never run."""

import ast
import warnings
from functools import reduce
from typing import Any

import numpy as np

from anfer import limits
from anfer.analysis.lattice import dialects, sizes
from anfer.analysis.lattice import values as v
from anfer.analysis.lattice.functions import Virtual
from anfer.analysis.lattice.notation import dtype_name
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.sizes import UNKNOWN, Size
from anfer.analysis.lattice.values import Value
from anfer.ir.errors import refusal

_NUMERIC = [np.dtype(code) for code in (*"?bBhHiIefdFD", "int64", "uint64")]
_DTYPES: dict[str, np.dtype[Any] | None] = {n: dtype for dtype in _NUMERIC for n in (dtype_name(dtype), dtype.name)}
_DTYPES["array"] = None
_NAMED: dict[str, Value] = {kind.__name__: v.Scalar(kind) for kind in v.SCALAR_KINDS}
_NAMED |= {"Any": v.ANY, "Never": v.NEVER, "Unbound": v.UNBOUND}
_COLLECTIONS = {kind.__name__: kind for kind in (list, set, frozenset)}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%"}


class NotationError(Exception):
    """What is wrong with a piece of notation."""


def parse(text: str) -> Value:
    """The value that the text denotes. `a, b -> c` is a function's signature."""
    try:
        arguments, arrow, result = text.rpartition("->")
        try:
            return read(_expression(text.strip()))
        except SyntaxError:
            if not arrow:
                raise
        return read(_expression(f"Callable[[{arguments}], {result}]"))
    except SyntaxError as error:
        cause = error.msg
    except (RecursionError, MemoryError):
        cause = "it is nested too deeply"
    except (NotationError, ValueError) as error:
        cause = str(error)
    raise refusal("notation", f"cannot read the type {text[:200]!r}: {cause}")


def _expression(text: str) -> ast.expr:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text, mode="eval").body


def read(node: ast.expr) -> Value:
    """The value of an expression in the notation. Raises `NotationError`."""
    match node:
        case ast.Name(name) if name in _NAMED:
            return _NAMED[name]
        case ast.Name(name) if name in _DTYPES:
            return v.Array(_DTYPES[name], (), None)
        case ast.Name(name):
            raise NotationError(f"{name} is not a type; a dtype is written like f32 or float32")
        case ast.Attribute(ast.Name(dialect), dtype):
            return _tensor(dialect, dtype, ())
        case ast.Subscript(ast.Attribute(ast.Name(dialect), dtype), index):
            return _tensor(dialect, dtype, _shape(index.elts if isinstance(index, ast.Tuple) else [index]))
        case ast.BinOp(left, ast.BitOr(), right):
            return join_all((read(left), read(right)), keep=limits.UNION_CASES)
        case ast.Tuple(items) | ast.List(items):
            return v.Items(tuple if isinstance(node, ast.Tuple) else list, tuple(map(read, items)))
        case ast.Dict(keys, values) if None not in keys:
            entries = {read(key): read(value) for key, value in zip(keys, values) if key}
            if not all(map(v.is_constant, entries)):
                raise NotationError("the keys in {...} must be constants; otherwise write dict[key, value]")
            return v.Record(tuple(entries), tuple(entries.values()))
        case ast.Subscript(ast.Name(name), index):
            return _generic(name, index.elts if isinstance(index, ast.Tuple) else [index], index)
        case ast.Subscript(ast.Subscript() as inner, length) if isinstance(many := read(inner), v.Many):
            return v.Many(many.kind, many.item, _size(length))
        case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant()) | ast.BinOp(_, _, ast.Constant(complex())):
            try:
                return v.Const(ast.literal_eval(node))
            except (ValueError, OverflowError):
                pass
    raise NotationError(f"{ast.unparse(node)} is not a type")


def _generic(name: str, parts: list[ast.expr], whole: ast.expr) -> Value:
    match name, parts:
        case _ if name in _DTYPES:
            shape = _shape(parts)
            return v.Array(_DTYPES[name], shape, None if shape is None else False)
        case "tuple", [item, ast.Constant(rest)] if rest is ...:
            return v.Many(tuple, read(item))
        case "tuple", _:
            return v.tuple_of(*map(read, parts))
        case _ if name in _COLLECTIONS:
            if len(parts) > 1 and not _is_parenthesized(whole):
                raise NotationError(f"{name}[...] takes one item type")
            return v.Many(_COLLECTIONS[name], read(whole if not parts or _is_parenthesized(whole) else parts[0]))
        case "dict", [key, value]:
            return v.Table(read(key), read(value))
        case "int", [size]:
            return v.integer(_size(size))
        case "scalar", [ast.Name(dtype), *known] if dtype in _DTYPES and len(known) < 2:
            number = read(known[0]) if known else None
            if number is None or (isinstance(number, v.Const | v.Symbolic) and v.is_number(number)):
                return v.Array(_DTYPES[dtype], (), True, number)
        case "dtype", [ast.Name(dtype)] if dtype in _DTYPES:
            return v.Const(_DTYPES[dtype])
        case "slice" | "range", [_, _, _]:
            return v.Opaque(slice if name == "slice" else range, tuple(map(read, parts)))
        case "object", [ast.Constant(str(label))]:
            return v.Opaque(label)
        case "Callable", [ast.List(items), result]:
            parameters = tuple(map(read, items))
            return Virtual(parameters, read(result), frozenset().union(*map(size_names, parameters)))
    raise NotationError(f"{name}[{', '.join(map(ast.unparse, parts))}] is not a type")


def _shape(parts: list[ast.expr]) -> tuple[Size, ...] | None:
    if len(parts) == 1 and isinstance(parts[0], ast.Constant) and parts[0].value is ...:
        return None
    shape = tuple(map(_size, parts))
    if any(sizes.less(size, 0) for size in shape):
        raise NotationError("a size cannot be negative")
    return shape


def _tensor(dialect: str, dtype: str, shape: tuple[Size, ...] | None) -> Value:
    if (owner := dialects.named(dialect)) is None:
        raise NotationError(f"no dialect named {dialect} has been declared")
    if dtype not in dialects.DTYPES and dtype != "array":
        raise NotationError(f"{dtype} is not a dtype; the dtypes are {', '.join(dialects.DTYPES)}")
    return v.Tensor(dialects.DTYPES.get(dtype), shape, owner)


def _is_parenthesized(items: ast.expr) -> bool:
    return isinstance(items, ast.Tuple) and bool(items.elts) and items.col_offset < items.elts[0].col_offset


def _size(node: ast.expr) -> Size:
    match node:
        case ast.Constant(int(number)) if not isinstance(number, bool):
            return number
        case ast.Name(name):
            return UNKNOWN if name == "_" else sizes.symbol(name)
        case ast.UnaryOp(ast.USub(), operand):
            return -_size(operand)
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            if isinstance(op, ast.FloorDiv | ast.Mod) and _size(right) == 0:
                raise NotationError("a size is divided by zero")
            return sizes.OPERATIONS[_OPERATORS[type(op)]](_size(left), _size(right))
        case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as operands, []):
            return reduce(sizes.OPERATIONS[name], map(_size, operands))
    raise NotationError(f"{ast.unparse(node)} is not a size; use integers, names, _, + - * // %, min and max")


def size_names(value: Value) -> set[str]:
    """The named sizes that a value mentions."""
    found: set[str] = set()
    for part in v.inside(value):
        match part:
            case v.Array(_, shape, _, known):
                found = found.union(*map(sizes.names, shape or ()), size_names(known) if known else ())
            case v.Tensor(_, shape):
                found = found.union(*map(sizes.names, shape or ()))
            case v.Symbolic(size) | v.Many(_, _, size):
                found |= sizes.names(size)
    return found
