"""Arithmetic with a value of unknown type, such as a factor that came from a library.

The analysis had to treat that as unknown code. Once the program checks that the value is a number or an array, the
operation is known again, and so are those that follow from it.
"""

from anfer.analysis.lattice.values import ANY, Array, is_number, members
from anfer.analysis.reporting.faults import Fault
from anfer.autodiff.dataflow.activity import Activity
from anfer.autodiff.kinds import only_dtype
from anfer.autodiff.roles import Role, handling_of
from anfer.autodiff.writer import Writer, line_of
from anfer.ir import core
from anfer.ir.graph import Apply, Node
from anfer.ir.language import OPS
from anfer.ir.regions import substitute, without_assumptions
from anfer.ir.traits import Trait


def resolve_arithmetic(activity: Activity) -> bool:
    """Whether it changed anything."""
    known: dict[Node, Node] = {}
    data: set[Node] = set()  # what stays unknown. An operation on that alone needs no gradient, and so no check
    for node, handling in activity.sharing.handling.items():
        if handling.role is not Role.UNKNOWN:
            continue
        operands = activity.sharing.flattened(node.args)
        varies = any(arg in activity and without_assumptions(arg) not in data for arg in operands)
        writer = Writer(span=node.span)
        if varies and node in activity and _has_rules(node) and (result := _resolved(writer, node, known)):
            position = node.graph.body.index(node)
            node.graph.body[position : position + 1] = writer.emitted
            known[node] = result
        else:
            data.add(node)
    for function in activity.sharing.functions:
        substitute(function, known)
    return bool(known)


def _has_rules(node: Apply) -> bool:
    op = node.primitive
    if op in (core.method, core.attribute):
        meant = OPS.array_member(node.op_name)
    else:
        meant = OPS.item if op is OPS.getitem else op.like if Trait.IN_PLACE in op.traits else op
    return meant is not None and bool(meant.gradient.rules or meant.gradient.constant)


def _resolved(writer: Writer, node: Apply, known: dict[Node, Node]) -> Node | None:
    def numeric(arg: Node) -> Node:
        return writer.op("anfer.numeric", arg, line_of(node))

    def checked(arg: Node) -> Node:
        arg = known.get(arg, arg)
        if type(arg) is Apply and arg.primitive is core.make_tuple:  # such as the subscript in `x[rows, labels]`
            return writer.apply(core.make_tuple, list(map(checked, arg.args)))
        return numeric(arg) if ANY in members(arg.type) else arg

    args = list(map(checked, node.args))
    is_subscript, subject = node.primitive in (OPS.getitem, OPS.item), args[0].type
    if is_subscript and all(map(is_number, members(subject))) and only_dtype(subject) is None:
        # To the analysis, an element of an array of unknown dtype may be any object.
        result: Node = writer.emit(OPS.item, [numeric(args[0]), args[1]], Array(None, None, None))
    else:
        try:
            result = writer.apply(node.primitive, args, node.keywords)
        except Fault:
            return None
    return None if any(handling_of(each).role is Role.UNKNOWN for each in writer.emitted) else result
