"""Arithmetic with a value of unknown type, such as a factor that came from a library.

The analysis had to treat that as unknown code. Once the program checks that the value is a number or an array, the
operation is known again, and so are those that follow from it.
"""

from anfer.analysis.faults import Fault
from anfer.analysis.values import ANY, members
from anfer.autodiff import vocabulary as keys
from anfer.autodiff.activity import Activity
from anfer.autodiff.roles import Role, facts_of
from anfer.autodiff.writer import Writer, place_of, substitute
from anfer.ir.graph import Apply, Node
from anfer.ir.primitive import BY_KEY


def resolve_arithmetic(activity: Activity) -> bool:
    """Whether it changed anything."""
    known: dict[Node, Node] = {}
    for node, facts in activity.sharing.facts.items():
        if facts.role is Role.UNKNOWN and node in activity and _has_rules(node):
            writer = Writer(span=node.span)
            if result := _resolved(writer, node, [known.get(arg, arg) for arg in node.args]):
                position = node.graph.body.index(node)
                node.graph.body[position : position + 1] = writer.emitted
                known[node] = result
    for function in activity.sharing.functions:
        substitute(function, known)
    return bool(known)


def _has_rules(node: Apply) -> bool:
    key = node.primitive.key
    family, _, name = key.partition(".")
    meant = f"ndarray.{name}" if family in ("method", "attribute") else keys.IN_PLACE.get(key, key)
    gradient = BY_KEY[meant].gradient if meant in BY_KEY else None
    return bool(gradient and (gradient.rules or gradient.constant))


def _resolved(writer: Writer, node: Apply, args: list[Node]) -> Node | None:
    checked = [writer.op("anfer.numeric", arg, place_of(node)) if ANY in members(arg.type) else arg for arg in args]
    try:
        result = writer.apply(node.primitive, checked, node.keywords)
    except Fault:
        return None
    return None if any(facts_of(each).role is Role.UNKNOWN for each in writer.emitted) else result
