"""`*` and `**` in calls and displays."""

from collections.abc import Sequence
from typing import Any

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import (
    Items,
    Record,
    Table,
    members,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.nodes import drafting, keep_draft
from anfer.ir import core
from anfer.ir.graph import Constant, Node
from anfer.ir.primitive import EVERY, OPAQUE, Effects, always
from anfer.ir.spelling import Syntax
from anfer.ir.traits import Trait
from anfer.ops.declare import primitive
from anfer.ops.python.protocols.combining import concatenation, merged
from anfer.ops.python.protocols.iteration import collect
from anfer.ops.python.protocols.subscripts import dict_getitem, with_entry
from anfer.ops.python.protocols.unpacking import spread_items

_CONSUMES = Effects(writes=EVERY, aliases=EVERY)


def _spread_entries(context: RuleContext, mapping: Node) -> Step[list[tuple[Node, Node]] | None]:
    contents = context.load(mapping.type)
    if not isinstance(contents, Record):
        return None
    entries: list[tuple[Node, Node]] = []
    for key in map(context.node_for, contents.keys):
        entries.append((key, (yield from context.apply(dict_getitem, [mapping, key]))))
    return entries


@primitive(
    "call", "call_spread", None, Syntax("call_spread"), kind="elaborate", splits=(), effects=OPAQUE, raises=always
)
def call_spread(context: RuleContext, operands: Sequence[Node], marks: Keywords) -> Step[Node]:
    positional: list[Node] = []
    named: dict[str, Node] = {}
    direct = True
    with drafting(context) as spread:
        for mark, node in zip(marks, operands[1:]):
            if mark == "*":
                items = yield from spread_items(context, node)
                if items is None:
                    collected = yield from collect(context, node.type)
                    if not isinstance(collected, Items):
                        raise Unknown("the number of arguments is not known")
                    items, direct = [Constant(None, item) for item in collected.items], False
                positional += items
            elif mark == "":
                positional.append(node)
            else:
                entries = (
                    (yield from _spread_entries(context, node)) if mark == "**" else [(context.constant(mark), node)]
                )
                if entries is None or not all(scalar_kind(key.type) is str for key, _ in entries):
                    raise Unknown("the keyword arguments are not known")
                for key, value in entries:
                    if named.setdefault(key.known_value, value) is not value:
                        raise Fault(TypeError, "arity", f"the call has two values for {key.known_value!r}")
    call = context.call(operands[0], [*positional, *named.values()], tuple(named))
    if not direct:
        return context.residualize(call_spread, operands, (yield from context.aside(call)).type, marks)
    keep_draft(context, spread)
    return (yield from call)


@primitive(
    "make_list",
    "list_spread",
    None,
    Syntax("list_spread"),
    kind="elaborate",
    splits=(),
    effects=_CONSUMES,
    raises=always,
    traits={Trait.CONTAINER},
    iterates=lambda node: [position for position, mark in enumerate(node.keywords) if mark],
)
def list_spread(context: RuleContext, operands: Sequence[Node], marks: Keywords) -> Step[Node]:
    nodes: list[Node | None] = []
    contents: Any = Items(list, ())
    for mark, node in zip(marks, operands):
        items = (yield from spread_items(context, node)) if mark else [node]
        nodes += [None] if items is None else items
        part = (yield from context.aside(collect(context, node.type))) if mark else Items(list, (node.type,))
        contents = concatenation(list, contents, part)
    if None in nodes:
        return context.residualize(list_spread, operands, context.allocate(contents), marks)
    return (yield from context.apply(core.make_list, [node for node in nodes if node]))


@primitive(
    "make_dict",
    "dict_spread",
    None,
    Syntax("dict_spread"),
    kind="elaborate",
    splits=(),
    effects=_CONSUMES,
    raises=always,
    traits={Trait.MOVES},
)
def dict_spread(context: RuleContext, operands: Sequence[Node], marks: Keywords) -> Step[Node]:
    flat: list[Node] | None = []
    contents: Any = Record((), ())
    remaining = iter(zip(marks, operands))
    for mark, node in remaining:
        if mark:
            entries, part = (yield from _spread_entries(context, node)), join_all(map(context.load, members(node.type)))
        else:
            entries = [(node, next(remaining)[1])]
            part = with_entry(Record((), ()), node.type, entries[0][1].type)
        if not isinstance(part, Record | Table):
            raise Unknown("a mapping is not known")
        contents = merged(contents, part)
        flat = None if flat is None or entries is None else [*flat, *(each for entry in entries for each in entry)]
    if flat is None:
        return context.residualize(dict_spread, operands, context.allocate(contents), marks)
    return (yield from context.apply(core.make_dict, flat))
