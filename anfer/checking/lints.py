"""The two warnings. Both concern code that runs, so each looks for signs that the author meant it."""

from collections.abc import Iterator, Sequence

import numpy as np

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import Array, Const, Value
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, Result

_SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
_ELEMENTWISE = frozenset({"add", "subtract", "multiply", "divide", "equal", "not_equal"})
_MIXING = _ELEMENTWISE | {"matmul", "dot", "power", "maximum", "minimum", "einsum", "where", "outer", "tensordot"}
_CASTS = frozenset({"astype", "asarray", "array", "float32", "ascontiguousarray", "setitem"})
_NEW_AXIS = frozenset({"getitem", "reshape", "expand_dims", "atleast_2d", "transpose", "T"})
_STEPS_TRACED = 200


class Lints:
    """Reads the typed applications of one engine, in the order in which they were made."""

    def __init__(self, nodes: Sequence[Apply]) -> None:
        self.nodes = nodes
        self.widening = [node for node in nodes if node.primitive.name in _MIXING and _widens(node)]
        self.squares = [node for node in nodes if node.primitive.name in _ELEMENTWISE and _column_and_vector(node)]
        self.stored: dict[object, Node] = {}  # the last value of each parameter, global and field

    def warnings(self) -> Iterator[Diagnostic]:
        if self.widening or self.squares:
            self._link()
        yield from self._widenings()
        for node in self.squares:
            column, vector = sorted(node.args, key=lambda arg: -len(_shape(arg)))
            if not self._is_meant_as_outer(column, vector):
                message = f"{describe(column.type)} and {describe(vector.type)} broadcast to {describe(node.type)}"
                advice = "to pair their elements, use column.ravel(); to get the square, write vector[None, :]"
                yield Diagnostic("outer-broadcast", message, node.span, "warning", (advice,))

    def _is_meant_as_outer(self, column: Node, vector: Node) -> bool:
        """Whether the broadcast looks intended: the column is made in this expression, or from the vector itself."""
        if not isinstance(made := self._definition(column), Apply) or made.primitive.name not in _NEW_AXIS:
            return isinstance(column, Apply) and column.name is None and "keepdims" in column.keywords
        return (made is column and column.name is None) or self._definition(made.args[0]) is self._definition(vector)

    def _widenings(self) -> Iterator[Diagnostic]:
        if not self.widening:
            return
        casts = [node for node in self.nodes if node.primitive.name in _CASTS and _dtype(node) == _SINGLE]
        cast_back = {origin.span for cast in casts for origin in self._doubles_behind(cast.args)}
        first = set(self.widening)
        for node in self.widening:
            origins = self._doubles_behind(node.args)
            if node.span in cast_back or first.intersection(origins) or any(map(_asks_for_double, origins)):
                continue
            single, other = (
                next(a for a in node.args if _is_single(a.type) is flag and type(a.type) is Array)
                for flag in (True, False)
            )
            if other.type_as(Array).dtype != _DOUBLE or any(self._is_made_double(origin) for origin in origins):
                message = f"{describe(single.type)} is widened to float64 by {describe(other.type)}"
                advice = "give that operand dtype=np.float32, or ask for float64 by name"
                yield Diagnostic("widening", message, node.span, "warning", (advice,))

    def _is_made_double(self, node: Node) -> bool:
        """Whether float64 first appears here, as a default of NumPy's."""
        is_numpys = isinstance(node, Apply) and node.primitive.key.startswith(("numpy.", "operator.t", "Generator."))
        return is_numpys and not any(map(_may_be_double, self._sources(node)))

    def _link(self) -> None:
        for node in self.nodes:
            if node.primitive is core.store_global:
                self.stored[node.args[0].known_value.name] = node.args[1]
            elif node.primitive is core.set_field:
                self.stored[f".{node.member}"] = node.args[2]
            elif callee := _callee(node):
                self.stored.update(zip(callee.parameters, node.args[1:]))

    def _sources(self, node: Node) -> list[Node]:
        if isinstance(node, Result):
            return [*node.owner.args, *(arg for region in node.owner.regions for arg in region.exit.args)]
        if isinstance(node, Apply) and (callee := _callee(node)):
            return [each.args[0] for each in callee.walk() if each.primitive is core.return_]
        if (stored := self._stored_in(node)) is not None:
            return [stored]
        return node.args if isinstance(node, Apply) else []

    def _stored_in(self, node: Node) -> Node | None:
        if not isinstance(node, Apply):
            return self.stored.get(node if isinstance(node, Parameter) else node.name)
        if node.primitive is core.load_global:
            return self.stored.get(node.args[0].known_value.name)
        return self.stored.get(f".{node.member}") if node.primitive is core.field else None

    def _definition(self, node: Node) -> Node:
        for _ in range(_STEPS_TRACED):
            node = self._stored_in(node) or node
        return node

    def _doubles_behind(self, operands: Sequence[Node]) -> list[Node]:
        """The float64 values that the operands were computed from, and the containers that held them."""
        found = list(filter(_may_be_double, operands))
        for node in found:
            if len(found) < _STEPS_TRACED:
                found += [source for source in self._sources(node) if _may_be_double(source) and source not in found]
        return found


def _callee(node: Apply) -> Graph | None:
    first = node.args[0] if node.primitive is core.call else None
    return first.value if type(first) is Constant and type(first.value) is Graph and first.value.origin else None


def _dtype(node: Apply) -> object:
    """Of the result, or of the array that is written."""
    return getattr((node.args[0] if node.primitive.name == "setitem" else node).type, "dtype", None) or "unknown"


def _is_single(value: Value) -> bool:
    return type(value) is Array and value.dtype is not None and value.dtype == _SINGLE and value.shape != ()


def _is_double(value: Value) -> bool:
    return type(value) is Array and value.dtype is not None and value.dtype == _DOUBLE


def _may_be_double(node: Node) -> bool:
    value = node.type
    return value is not None and (_is_double(value) or bool(value.refs) or any(map(_is_double, value.parts)))


def _widens(node: Apply) -> bool:
    arrays = [arg.type for arg in node.args if type(arg.type) is Array]
    singles = sum(map(_is_single, arrays))
    return _is_double(node.type) and 0 < singles < len(arrays) and not _asks_for_double(node)


def _asks_for_double(node: Node) -> bool:
    if not isinstance(node, Apply):
        return False
    named = (Const(np.float64), Const(float), Const(_DOUBLE), *map(Const, ("float64", "float", "double", "f8", "d")))
    return node.primitive.name == "float64" or any(arg.type in named for arg in node.as_written()[1])


def _shape(node: Node) -> tuple[Size, ...]:
    return getattr(node.type, "shape", None) or ()


def _column_and_vector(node: Apply) -> bool:
    match sorted(map(_shape, node.args), key=len):
        case [(length,), (rows, 1)] if type(node.type) is Array:
            return length != 1 and sizes.equal(length, rows) is True
    return False
