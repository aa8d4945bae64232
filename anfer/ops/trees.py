"""`tree_map`, whose graph follows from the types of its arguments, and `typed`, which declares a signature."""

import dataclasses
import enum
import functools
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

from attrs import evolve, frozen

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.functions import Function, MetaGraph, PrimitiveFunction, TypedPrimitive, Virtual
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import as_many
from anfer.analysis.lattice.reading import parse
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    UNBOUND,
    Const,
    Instance,
    Items,
    Many,
    NamespaceValue,
    Record,
    Table,
    Union,
    Value,
    concrete,
    inside,
    is_leaf,
    members,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir import Builder, core
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Constant, Graph, Node
from anfer.ir.primitive import HOLDS, OPAQUE, always
from anfer.ops.declare import function
from anfer.ops.nests import branches, branches_of, entered, leaves, remade
from anfer.ops.python.library import library_value
from anfer.ops.python.protocols.callbacks import each
from anfer.ops.python.protocols.subscripts import getitem, setitem

_DIFFER = "the trees given to tree_map() differ in structure"
_CONTAINERS = (
    tuple,
    list,
    dict,
    deque,
    OrderedDict,
    defaultdict,
    Counter,
    SimpleNamespace,
)
_ARRAY_PROTOCOLS = ("__array__", "__array_ufunc__", "__array_priority__")


def tree_map(f: Callable[..., Any], tree: Any, /, *others: Any) -> Any:
    """Apply `f` to each leaf of a nest, and to what the other nests have in its place. Each part keeps its class.

    `None` is a nest with no leaves. Of an instance only the numbers and arrays are leaves. A string, a function or
    a member of an enum beside numbers is passed through if there are several nests and each has one there, as a nest
    and its gradient do.
    """

    def unless_labels(*found: Any) -> Any:
        are_labels = others and all(map(_is_real_label, found))
        return found[0] if are_labels and leaves(tree, tree) else f(*found)

    return _map(unless_labels, [tree, *others], False)


def _is_real_label(real: Any) -> bool:
    is_member = isinstance(real, enum.Enum) and not isinstance(real, int | float)
    return type(real) is str or is_member or callable(real)


def _map(f: Callable[..., Any], trees: Sequence[Any], in_instance: bool, around: tuple[int, ...] = ()) -> Any:
    """Unlike `leaves` and `rebuilt`, it compares the trees, and takes for a leaf any object that is no nest."""
    first, kind = trees[0], type(trees[0])
    if first is not None and not (_is_nest_class(kind) and branches(first) is not None):
        is_mapped = not in_instance or isinstance(first, int | float | complex) or _is_array_class(kind)
        return f(*trees) if is_mapped else first
    if any(type(other) is not kind for other in trees):
        raise ValueError(_DIFFER)
    if first is None:
        return None
    parts = list(map(branches, trees))
    keys = [each.keys() if type(each) is dict else range(len(each)) for each in parts]
    if any(other != keys[0] for other in keys):
        raise ValueError(_DIFFER)
    in_instance |= kind is SimpleNamespace or not issubclass(kind, _CONTAINERS)
    around = entered(first, around)
    mapped = {key: _map(f, [each[key] for each in parts], in_instance, around) for key in keys[0]}
    return remade(first, mapped if type(parts[0]) is dict else list(mapped.values()))


def _is_array_class(kind: type) -> bool:
    return any(hasattr(kind, name) for name in _ARRAY_PROTOCOLS)


def _is_nest_class(kind: type) -> bool:
    """To the user's function a sparse matrix is one leaf, though a copy of it is made attribute by attribute."""
    if issubclass(kind, _CONTAINERS):
        return kind in _CONTAINERS or hasattr(kind, "_fields")
    is_library = kind.__module__.partition(".")[0] in ("numpy", "anfer")
    return dataclasses.is_dataclass(kind) or not (is_library or _is_array_class(kind))


def _nest_kind(value: Value) -> object:
    """The class of a nest, or None for a leaf."""
    if value is ANY or value is UNBOUND or (isinstance(value, Union) and any(map(_nest_kind, value.members))):
        raise Unknown("the structure of the tree is not known")
    if isinstance(value, Record | Table):
        return dict
    if type(value) is Instance and isinstance(real := value.kind.real, type) and not _is_nest_class(real):
        return None
    return type(None) if value is NONE else getattr(value, "kind", None) if branches_of(value) else None


def _outline(nest: Value) -> object:
    """What two nests of one class must agree on."""
    return set(nest.keys) if isinstance(nest, Record) else len(nest.parts)


def _is_label(value: Value) -> bool:
    is_constant = type(value) is Const and _is_real_label(value.value)
    return scalar_kind(value) is str or isinstance(value, Function | NamespaceValue) or is_constant


@frozen
class _Mapper:
    """Builds what `_map` does for trees of known types."""

    builder: Builder
    f: Node
    has_labels: bool
    in_instance: bool = False

    def mapped(self, nodes: Sequence[Node], trees: Sequence[Value]) -> Any:
        builder, first, kind = self.builder, trees[0], _nest_kind(trees[0])
        if kind is None:
            return self._leaf(nodes, trees)
        listed = not any(isinstance(tree, Many | Table) for tree in trees)
        is_plain = isinstance(first, Items | Record | Table) or kind in (tuple, list)
        for other in trees[1:]:
            if _nest_kind(other) is not kind or (listed and is_plain and _outline(other) != _outline(first)):
                problem = f"the trees differ in structure: {describe(first)} and {describe(other)}"
                raise Fault(ValueError, "value", problem)
        if first is NONE:
            return None
        if not is_plain:
            inner = evolve(self, in_instance=self.in_instance or type(first) is Instance or kind is SimpleNamespace)
            parts = [builder.apply(branches, node) for node in nodes]
            return builder.apply(remade, nodes[0], inner.mapped(parts, [branches_of(tree) or ANY for tree in trees]))
        return self._listed(nodes, trees, kind) if listed else self._in_loop(nodes, trees)

    def _leaf(self, nodes: Sequence[Node], trees: Sequence[Value]) -> Node:
        builder, first = self.builder, nodes[0]
        if self.in_instance:
            if len(kinds := {is_leaf(each) or type(each) is Instance for each in members(trees[0])}) > 1:
                raise Unknown("an attribute may or may not be a number")
            return builder.call(self.f, *nodes) if True in kinds else first
        if self.has_labels and all(_is_label(each) for tree in trees for each in members(tree)):
            return first
        return builder.call(self.f, *nodes)

    def _listed(self, nodes: Sequence[Node], trees: Sequence[Value], kind: object) -> Node:
        builder, first = self.builder, trees[0]
        keys = first.keys if isinstance(first, Record) else [Const(i) for i in range(len(first.parts))]
        results = []
        for position, key in enumerate(keys):
            parts = [tree.parts[tree.keys.index(key) if isinstance(tree, Record) else position] for tree in trees]
            results.append(self.mapped([builder.apply(getitem, node, concrete(key)) for node in nodes], parts))
        if kind is dict:
            flat = [part for entry in zip(map(concrete, keys), results) for part in entry]
            return builder.apply(core.make_dict, *flat)
        if kind in (tuple, list):
            return builder.apply(core.make_tuple if kind is tuple else core.make_list, *results)
        return builder.call(builder.apply(type, nodes[0]), *results)

    def _in_loop(self, nodes: Sequence[Node], trees: Sequence[Value]) -> Node:
        builder, first = self.builder, trees[0]
        if isinstance(first, Table) and len(trees) == 1:
            entries = builder.apply(core.make_dict)

            def store(key: Node) -> None:
                value = self.mapped([builder.apply(getitem, nodes[0], key)], [first.value])
                builder.apply(setitem, entries, key, value)

            each(builder, nodes[0], store)
            return entries
        sequences = [as_many(tree) for tree in trees if isinstance(tree, Items | Many)]
        if not sequences:
            raise Unknown("the keys of the trees are not known")
        results = builder.apply(core.make_list)

        def append(row: Node) -> None:
            items = [builder.apply(core.tuple_getitem, row, i) for i in range(len(nodes))]
            builder.apply(list.append, results, self.mapped(items, [sequence.item for sequence in sequences]))

        each(builder, builder.apply(zip, *nodes, strict=True), append)
        return results if sequences[0].kind is list else builder.apply(tuple, results)


def _build(types: Sequence[Value]) -> Graph:
    if len(types) < 2:
        raise Fault(TypeError, "arity", "tree_map() takes a function and at least one tree")
    has_labels = len(types) > 2 and any(map(is_leaf, inside(types[1])))
    builder, names = Builder(), ["f", "tree", *["other"] * (len(types) - 2)]
    return builder.graph("tree_map", names, lambda f, *nodes: _Mapper(builder, f, has_labels).mapped(nodes, types[1:]))


_TREE_MAP = vars(tree_map)["__anfer_model__"] = MetaGraph("tree_map", _build)


@function(tree_map, path="anfer:tree_map", kind="elaborate", splits=(), effects=OPAQUE, raises=always)
def _tree_map(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    return context.call(Constant(tree_map, _TREE_MAP), args, keywords)


def _declared(callee: Value, signature: str) -> Value:
    virtual = parse(signature)
    if not isinstance(virtual, Virtual):
        raise refusal("notation", f"{signature!r} is not a signature, such as 'f32[N] -> f32'")
    return TypedPrimitive(callee.primitive, virtual) if isinstance(callee, PrimitiveFunction) else virtual


def typed(function: Callable[..., Any], signature: str) -> Callable[..., Any]:
    """The function, for which analysis holds calls to a signature such as `"f32[N], int -> f32"`.

    A primitive or a NumPy function is still analysed. Of any other the signature is trusted, and the body is not read.
    """
    if not callable(function) or not isinstance(signature, str):
        raise refusal("usage", "typed() takes a function and the text of its signature")

    @functools.wraps(function, updated=())
    def declared(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    vars(declared)["__anfer_model__"] = _declared(library_value(function), signature)
    return declared


@function(typed, path="anfer:typed", kind="stateful_eval", splits=(), effects=HOLDS, raises=always)
def _typed(context: RuleContext, function: Value, signature: Value) -> Value:
    if type(signature) is not Const or not isinstance(signature.value, str):
        raise Unknown("the signature is not a constant")
    context.escape(function)
    try:
        return _declared(function, signature.value)
    except AnferError as error:
        raise Fault(AnferError, "notation", error.diagnostics[0].message) from None
