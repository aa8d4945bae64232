"""What code that the analysis could not follow may do to a gradient."""

from collections.abc import Sequence

from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import TRUE, Cell, Instance, inside
from anfer.autodiff.dataflow.activity import Activity
from anfer.autodiff.refusals import ADVICE, check_all_or_nothing, may_be_active_array, name_of, refused_write
from anfer.autodiff.roles import Role
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Node
from anfer.ir.language import OPS
from anfer.ir.regions import without_assumptions
from anfer.ir.traits import Trait
from anfer.ops.python.gradients.callbacks import may_store, may_use_global_data, special_method_may_store
from anfer.optimizer.dataflow.mod_ref import UNKNOWN, mod_ref_of

_QUIET_MANAGERS = frozenset({"errstate", "printoptions", "catch_warnings", "nullcontext", "TextIOWrapper"})


def check(activity: Activity, node: Apply) -> None:
    """Refuse the application if it runs code, or reads an array, out of the reverse pass's sight."""
    role = activity.sharing.handling[node].role
    if role is Role.UNKNOWN:
        _check_unknown(activity, node)
    elif _may_store_through_key(activity, node):
        problem = f"a gradient cannot pass through the writes of the key function of {name_of(node)}"
        raise refusal("unsupported-write", problem, node.span)
    elif node.primitive is core.with_ and _may_swallow(node):
        check_all_or_nothing(activity, node.regions[0])
    if role is not Role.CALL and _may_store_through_method(activity, node):
        problem = "a gradient cannot pass through the writes of a special method that is called here"
        raise refusal("unsupported-write", problem, node.span)
    if role is not Role.CALL and _may_read_a_varied_global(activity, node):
        problem = "the gradient would pass through a global that a callback or a special method may read here"
        raise refusal("unknown-code", f"{problem}; {ADVICE}", node.span)
    if node.primitive is core.with_ and _is_given_an_active_array(activity, node.args[0]):
        problem = "this context manager is unknown code, and may write to an array that the gradient passes through"
        raise refusal("unknown-code", f"{problem}; give it a copy", node.span)
    if node.primitive.key == "anfer.rows" and _may_miss_a_write(activity, node):
        problem = "a gradient cannot follow an iterator over an array that is also written; iterate over a copy"
        raise refusal("unsupported-write", problem, node.span)


def _check_unknown(activity: Activity, node: Apply) -> None:
    """A result with a shadow is active along with its whole group, so it counts only if something is made of it."""
    if _changes_operand(node) and may_be_active_array(activity, node.args[0]):
        raise refused_write(node)
    if (node in activity and node.users) or _may_store_unseen(activity, node):
        problem = f"the gradient would pass through {name_of(node)}, which anfer cannot see into"
        raise refusal("unknown-code", f"{problem}; {ADVICE}", node.span)


def _may_store_unseen(activity: Activity, unknown: Apply) -> bool:
    """Whether it may put what it computes from an input where the result will find it."""
    if not _may_meet_varied(activity, unknown) or unknown.primitive.gradient.constant:
        return False
    given = [(arg, part) for arg in activity.sharing.flattened(unknown.args) for part in inside(arg.type)]
    if any(arg in activity and (part.mutable or getattr(part, "kind", None) is Cell) for arg, part in given):
        return True
    # Unknown code may run a callback long after it got it, so its arrays cannot be checked around the call.
    callbacks = [part for _, part in given if type(part) in (Closure, Instance)]
    if any(may_store(callback, ()) for callback in callbacks):
        return True
    reads = (node for node in activity.sharing.handling if node.primitive is core.load_global)
    return bool(callbacks) and any(activity.place(node) in activity.useful for node in reads)


def _may_store_through_key(activity: Activity, node: Apply) -> bool:
    """`sorted` and its like run their key function themselves, so the reverse pass never sees what it stores."""
    if "key" not in node.keywords or Trait.SORTS not in node.primitive.traits:
        return False
    key, items = node.attributes["key"], [operand.type for operand in node.operands]
    return _may_meet_varied(activity, node) and may_store(key.type, items)


def _may_store_through_method(activity: Activity, node: Apply) -> bool:
    """Likewise `len`, a comparison, a test, a loop or a `with` runs the special methods of its operands."""
    return mod_ref_of(node) is UNKNOWN and _may_meet_varied(activity, node) and special_method_may_store(node)


def _may_meet_varied(activity: Activity, node: Apply) -> bool:
    """Whether the code that the application runs can get at a varied value: in an operand, or by a global name."""
    return activity.may_pass_on(node) or (activity.varies_older_data and may_use_global_data(node))


def _may_read_a_varied_global(activity: Activity, node: Apply) -> bool:
    """Whether such code may compute what the application gives from one. A comparison only picks an operand."""
    if not activity.varies_older_data or Trait.SORTS in node.primitive.traits:
        return False
    if mod_ref_of(node) is not UNKNOWN and activity.sharing.handling[node].role is not Role.UNKNOWN:
        return False
    given: Sequence[Node] = node.regions[0].parameters[:1] if node.regions else [node]
    return any(activity.place(each) in activity.useful for each in given) and may_use_global_data(node)


def _is_given_an_active_array(activity: Activity, manager: Node) -> bool:
    """An unknown call is checked for writes when it returns, which is before its manager is entered and left."""
    made = without_assumptions(manager)
    return type(made) is Apply and bool(activity.guarded_operands(made))


def _may_miss_a_write(activity: Activity, rows: Apply) -> bool:
    """The source took each element as it came to it. Rows of more than one element are views, and so stay current."""
    array, lazy = rows.args
    are_views = len(getattr(array.type, "shape", None) or ()) > 1
    return lazy.type is TRUE and not are_views and activity.sharing.group(array).written


def _may_swallow(statement: Apply) -> bool:
    manager = statement.args[0]
    made_by = manager.args[0] if type(manager) is Apply and manager.primitive is core.call else None
    kind = getattr(manager.type, "kind", None) or getattr(made_by, "value", None)
    return getattr(kind, "__name__", None) not in _QUIET_MANAGERS


def _changes_operand(node: Apply) -> bool:
    op = node.primitive
    return op is OPS.setitem or Trait.IN_PLACE in op.traits or op is core.set_attribute or node.member == "resize"
