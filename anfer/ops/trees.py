"""`tree_map`, whose graph follows from the types of its arguments, and `typed`, which declares a signature."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.faults import Fault, Unknown
from anfer.analysis.frames import Step
from anfer.analysis.functions import MetaGraph, PrimitiveFunction, TypedPrimitive, Virtual
from anfer.analysis.lattice import as_many
from anfer.analysis.notation import describe
from anfer.analysis.reading import parse
from anfer.analysis.values import ANY, NONE, Const, Items, Many, Record, Table, Union, Value, concrete
from anfer.ir import Builder, core
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Constant, Graph, Node
from anfer.ir.primitive import HOLDS, OPAQUE, always
from anfer.ops.declare import function
from anfer.ops.python.callbacks import each
from anfer.ops.python.library import library_value
from anfer.ops.python.subscripts import getitem, setitem


def tree_map(f: Callable[..., Any], tree: Any, /, *others: Any) -> Any:
    """Apply `f` to each leaf of a nest of tuples, lists and dicts, and to what the other nests have in its place.

    Named tuples keep their class, and `None` is a nest with no leaves.
    """
    kind = type(tree)
    named = isinstance(tree, tuple) and hasattr(kind, "_fields")
    if not (named or tree is None or kind in (tuple, list, dict)):
        return f(tree, *others)
    for other in others:
        if type(other) is not kind or (
            other.keys() != tree.keys() if kind is dict else len(other or ()) != len(tree or ())
        ):
            raise ValueError("the trees given to tree_map() differ in structure")
    if kind is dict:
        return {key: tree_map(f, value, *[other[key] for other in others]) for key, value in tree.items()}
    if tree is None:
        return None
    items = [tree_map(f, *row) for row in zip(tree, *others)]
    return kind(*items) if named else kind(items)


def _nest_kind(value: Value) -> object:
    """The class of a nest, or None for a leaf."""
    if value is ANY or (isinstance(value, Union) and any(map(_nest_kind, value.members))):
        raise Unknown("the structure of the tree is not known")
    if isinstance(value, Record | Table):
        return dict
    if isinstance(value, Items | Many) and (isinstance(value, Items) or value.kind in (tuple, list)):
        return value.kind
    return type(None) if value is NONE else None


def _outline(nest: Value) -> object:
    """What two nests of one class must agree on."""
    return set(nest.keys) if isinstance(nest, Record) else len(nest.parts)


def _mapped(builder: Builder, f: Node, nodes: Sequence[Node], trees: Sequence[Value]) -> Any:
    first, kind = trees[0], _nest_kind(trees[0])
    if kind is None:
        return builder.call(f, *nodes)
    listed = not any(isinstance(tree, Many | Table) for tree in trees)
    for other in trees[1:]:
        if _nest_kind(other) is not kind or (listed and _outline(other) != _outline(first)):
            problem = f"the trees differ in structure: {describe(first)} and {describe(other)}"
            raise Fault(ValueError, "value", problem)
    if first is NONE:
        return None
    if not listed:
        return _mapped_in_loop(builder, f, nodes, trees)
    keys = first.keys if isinstance(first, Record) else [Const(i) for i in range(len(first.parts))]
    results = []
    for position, key in enumerate(keys):
        parts = [tree.parts[tree.keys.index(key) if isinstance(tree, Record) else position] for tree in trees]
        results.append(_mapped(builder, f, [builder.apply(getitem, node, concrete(key)) for node in nodes], parts))
    if kind is dict:
        return builder.apply(core.make_dict, *[part for entry in zip(map(concrete, keys), results) for part in entry])
    if kind in (tuple, list):
        return builder.apply(core.make_tuple if kind is tuple else core.make_list, *results)
    return builder.call(builder.apply(type, nodes[0]), *results)


def _mapped_in_loop(builder: Builder, f: Node, nodes: Sequence[Node], trees: Sequence[Value]) -> Node:
    first = trees[0]
    if isinstance(first, Table) and len(trees) == 1:
        entries = builder.apply(core.make_dict)

        def store(key: Node) -> None:
            value = _mapped(builder, f, [builder.apply(getitem, nodes[0], key)], [first.value])
            builder.apply(setitem, entries, key, value)

        each(builder, nodes[0], store)
        return entries
    sequences = [as_many(tree) for tree in trees if isinstance(tree, Items | Many)]
    if not sequences:
        raise Unknown("the keys of the trees are not known")
    results = builder.apply(core.make_list)

    def append(row: Node) -> None:
        items = [builder.apply(core.tuple_getitem, row, i) for i in range(len(nodes))]
        builder.apply(list.append, results, _mapped(builder, f, items, [sequence.item for sequence in sequences]))

    each(builder, builder.apply(zip, *nodes, strict=True), append)
    return results if sequences[0].kind is list else builder.apply(tuple, results)


def _build(types: Sequence[Value]) -> Graph:
    if len(types) < 2:
        raise Fault(TypeError, "arity", "tree_map() takes a function and at least one tree")
    builder, names = Builder(), ["f", "tree", *["other"] * (len(types) - 2)]
    return builder.graph("tree_map", names, lambda f, *nodes: _mapped(builder, f, nodes, types[1:]))


_TREE_MAP = vars(tree_map)["__anfer_model__"] = MetaGraph("tree_map", _build)


@function(tree_map, path="anfer:tree_map", kind="expand", splits=(), effects=OPAQUE, raises=always)
def _tree_map(engine: Engine, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    return engine.call(Constant(tree_map, _TREE_MAP), args, keywords)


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


@function(typed, path="anfer:typed", kind="update", splits=(), effects=HOLDS, raises=always)
def _typed(engine: Engine, function: Value, signature: Value) -> Value:
    if type(signature) is not Const or not isinstance(signature.value, str):
        raise Unknown("the signature is not a constant")
    engine.escape(function)
    try:
        return _declared(function, signature.value)
    except AnferError as error:
        raise Fault(AnferError, "notation", error.diagnostics[0].message) from None
