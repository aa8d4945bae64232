"""Refusing a gradient at the first place that it cannot pass."""

from collections.abc import Callable, Sequence

from attrs import frozen

from anfer.analysis.effects import may_raise
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import ANY, TRUE, Array, Cell, Instance, Value, inside, members
from anfer.analysis.traps import has_traps, may_trap
from anfer.autodiff.dataflow.activity import Activity
from anfer.autodiff.dataflow.sharing import Group
from anfer.autodiff.kinds import is_complex, is_real, is_window, kind_of
from anfer.autodiff.roles import Role, gives_its_own_items
from anfer.ir import core
from anfer.ir.callgraph import called_from, callee_of
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.language import OPS
from anfer.ir.regions import LOOPS, within
from anfer.ir.traits import Trait
from anfer.optimizer.dataflow.mod_ref import UNKNOWN, mod_ref_of

_ADVICE = "use stop_gradient if no gradient should pass, or give it one with custom_gradient"


@frozen
class LanguageChecks:
    """The obstacles that only the language can recognise."""

    may_store: Callable[[Value, Sequence[Value]], bool]  # a callback, given parts of these, may leave a value behind
    special_method_may_store: Callable[[Apply], bool]  # so may a method that the op calls itself, such as `__lt__`
    may_swallow: Callable[[Apply], bool]  # a `with` may swallow an exception
    changes_operand: Callable[[Apply], bool]  # unknown code is an assignment to its first operand
    check_encodings: Callable[[Activity], None]  # refuses a gradient through text, bits or files


def check_differentiable(activity: Activity) -> None:
    for node, handling in activity.sharing.handling.items():
        if handling.role is Role.UNKNOWN:
            _check_unknown(activity, node)
        elif handling.role is not Role.CALL and _may_store_through_key(activity, node):
            problem = f"a gradient cannot pass through the writes of the key function of {_name_of(node)}"
            raise refusal("unsupported-write", problem, node.span)
        elif node in activity and is_complex(node.type):
            raise refusal("complex", "the gradient would pass through a complex value", node.span)
        elif handling.role is Role.NO_RULE:
            _check_without_rule(activity, node)
        elif handling.role is Role.CUSTOM and node in activity and activity.place(node.args[3]) in activity.varied:
            problem = "a function with a custom gradient captures, or takes by keyword, what is being differentiated"
            raise refusal("custom-gradient", f"{problem}; pass that by position", node.span)
        elif node.primitive is core.with_ and (node.args[0] in activity or node.regions[0].parameters[0] in activity):
            raise refusal("unknown-code", f"the gradient would pass through a context manager; {_ADVICE}", node.span)
        elif node.primitive is core.try_ or (node.primitive is core.with_ and OPS.gradient_checks().may_swallow(node)):
            _check_all_or_nothing(activity, node.regions[0])
        elif node.primitive is core.for_each:
            _check_items(activity, node)
        if handling.role is not Role.CALL and _may_store_through_method(activity, node):
            problem = "a gradient cannot pass through the writes of a special method that is called here"
            raise refusal("unsupported-write", problem, node.span)
        if node.primitive is OPS.rows and _may_miss_a_write(activity, node):
            problem = "a gradient cannot follow an iterator over an array that is also written; iterate over a copy"
            raise refusal("unsupported-write", problem, node.span)
    OPS.gradient_checks().check_encodings(activity)
    views = [place.read_only_view for place in activity.places if type(place) is Group and place.read_only_view]
    if views:
        problem = "this read-only view may outlive a write to its array, and a gradient cannot follow that; copy it"
        raise refusal("unsupported-write", problem, min(views, key=lambda view: view.span[1:]).span)


def _may_miss_a_write(activity: Activity, rows: Apply) -> bool:
    """The source took each element as it came to it. Rows of more than one element are views, and so stay current."""
    array, lazy = rows.args
    are_views = len(getattr(array.type, "shape", None) or ()) > 1
    return lazy.type is TRUE and not are_views and activity.sharing.group(array).written


def _check_unknown(activity: Activity, node: Apply) -> None:
    """A result with a shadow is active along with its whole group, so it counts only if something is made of it."""
    if OPS.gradient_checks().changes_operand(node) and _may_be_active_array(activity, node.args[0]):
        raise _refused_write(node)
    if (node in activity and node.users) or _may_store_unseen(activity, node):
        problem = f"the gradient would pass through {_name_of(node)}, which anfer cannot see into"
        raise refusal("unknown-code", f"{problem}; {_ADVICE}", node.span)


def _may_store_unseen(activity: Activity, unknown: Apply) -> bool:
    """Whether it may put what it computes from an input where the result will find it."""
    if not activity.may_pass_on(unknown) or unknown.primitive.gradient.constant:
        return False
    given = [(arg, part) for arg in activity.sharing.flattened(unknown.args) for part in inside(arg.type)]
    if any(arg in activity and (part.mutable or getattr(part, "kind", None) is Cell) for arg, part in given):
        return True
    # Unknown code may run a callback long after it got it, so its arrays cannot be checked around the call.
    callbacks = [part for _, part in given if type(part) in (Closure, Instance)]
    if any(OPS.gradient_checks().may_store(callback, ()) for callback in callbacks):
        return True
    reads = (node for node in activity.sharing.handling if node.primitive is core.load_global)
    return bool(callbacks) and any(activity.place(node) in activity.useful for node in reads)


def _may_store_through_key(activity: Activity, node: Apply) -> bool:
    """`sorted` and its like run their key function themselves, so the reverse pass never sees what it stores."""
    if "key" not in node.keywords or Trait.SORTS not in node.primitive.traits:
        return False
    key, items = node.attributes["key"], [operand.type for operand in node.operands]
    return activity.may_pass_on(node) and OPS.gradient_checks().may_store(key.type, items)


def _may_store_through_method(activity: Activity, node: Apply) -> bool:
    """Likewise `len`, a comparison, a test or a loop runs the special methods of its operands."""
    runs_code = mod_ref_of(node) is UNKNOWN and activity.may_pass_on(node)
    return runs_code and OPS.gradient_checks().special_method_may_store(node)


def _may_be_active_array(activity: Activity, node: Node) -> bool:
    """Whether it is one, or may give access to one."""
    options = members(node.type)
    if not any(each is ANY or is_window(each) or (type(each) is Array and is_real(each)) for each in options):
        return False
    return any(kind_of(each.type).array and each in activity for each in activity.sharing.group(node).members)


def _check_items(activity: Activity, loop: Apply) -> None:
    if loop.regions[0].parameters[0] in activity and not gives_its_own_items(loop.args[0].type):
        problem = f"a gradient cannot follow the items of {describe(loop.args[0].type)}; put them in a list"
        raise refusal("unknown-code", problem, loop.span)


def _check_without_rule(activity: Activity, node: Apply) -> None:
    written, passes_on = activity.sharing.written_by(node), activity.may_pass_on(node)
    if any((passes_on and target in activity) or _may_be_active_array(activity, target) for target in written):
        raise _refused_write(node)
    if node in activity and node.users and passes_on:
        reason = node.primitive.gradient.reason
        problem = f"{_name_of(node)} has no gradient" + (f": {reason}" if reason else "")
        raise refusal("no-gradient", f"{problem}; {_ADVICE}", node.span)


def _check_all_or_nothing(activity: Activity, body: Graph) -> None:
    """The reverse pass is taken only if the body came to its end, so no exception may follow a write that matters."""
    traps = has_traps(activity.sharing.functions)

    def is_lasting(node: Apply) -> bool:
        callee = callee_of(node)
        called = [inner for function in called_from(callee) for inner in function.walk()] if callee else []
        handling = activity.sharing.handling
        return any(each in handling and handling[each].writes and activity.has_work(each) for each in (node, *called))

    def is_risky(node: Apply) -> bool:
        if node.regions or node.primitive in core.EXITS:
            return node.primitive is core.raise_
        return may_raise(node) or (traps and may_trap(node))

    def first_write(region: Graph, written: Apply | None) -> Apply | None:
        for node in region.body:
            if node.primitive in LOOPS or callee_of(node):
                written = written or next(filter(is_lasting, within(node)), None)
            if written and is_risky(node):
                problem = "an exception could be caught after this assignment, and a gradient cannot follow that"
                raise refusal("unsupported", f"{problem}; make it the last thing in its `try`", written.span)
            found = [first_write(inner, written) for inner in node.regions]
            written = written or next(filter(None, found), None) or (node if is_lasting(node) else None)
        return written

    first_write(body, None)


def _refused_write(node: Apply) -> AnferError:
    problem = f"a gradient cannot pass through the write that {_name_of(node)} makes"
    return refusal("unsupported-write", problem, node.span)


def _name_of(node: Apply) -> str:
    if node.primitive is core.call:
        callee = node.args[0]
        name = callee.name or getattr(getattr(callee, "value", None), "__name__", None)
        return f"the call of {name}" if name else "this call"
    unknown = any(ANY in members(arg.type) for arg in node.args)
    return f"{node.op_name} of an unknown value" if unknown else node.op_name
