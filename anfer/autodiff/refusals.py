"""Refusing a gradient at the first place that it cannot pass."""

from anfer.analysis.effects import may_raise
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import ANY, NEVER, Array, members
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

ADVICE = "use stop_gradient if no gradient should pass, or give it one with custom_gradient"


def check_differentiable(activity: Activity) -> None:
    language = OPS.gradients()
    may_catch = any(node.primitive in (core.try_, core.with_) for node in activity.sharing.handling)
    for node, handling in activity.sharing.handling.items():
        if node.type is NEVER and not may_catch:  # it raises if it is reached, and then there is no reverse pass
            continue
        if handling.role is not Role.UNKNOWN and node in activity and is_complex(node.type):
            raise refusal("complex", "the gradient would pass through a complex value", node.span)
        if handling.role is Role.NO_RULE:
            _check_without_rule(activity, node)
        elif handling.role is Role.CUSTOM and node in activity and activity.place(node.args[3]) in activity.varied:
            problem = "a function with a custom gradient captures, or takes by keyword, what is being differentiated"
            raise refusal("custom-gradient", f"{problem}; pass that by position", node.span)
        elif node.primitive is core.with_ and (node.args[0] in activity or node.regions[0].parameters[0] in activity):
            raise refusal("unknown-code", f"the gradient would pass through a context manager; {ADVICE}", node.span)
        elif node.primitive is core.try_:
            check_all_or_nothing(activity, node.regions[0])
        elif node.primitive is core.for_each:
            _check_items(activity, node)
        language.check_application(activity, node)
    language.check_encodings(activity)
    views = [place.read_only_view for place in activity.places if type(place) is Group and place.read_only_view]
    if views:
        problem = "this read-only view may outlive a write to its array, and a gradient cannot follow that; copy it"
        raise refusal("unsupported-write", problem, min(views, key=lambda view: view.span[1:]).span)


def may_be_active_array(activity: Activity, node: Node) -> bool:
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
    if any((passes_on and target in activity) or may_be_active_array(activity, target) for target in written):
        raise refused_write(node)
    if node in activity and node.users and passes_on:
        reason = node.primitive.gradient.reason
        problem = f"{name_of(node)} has no gradient" + (f": {reason}" if reason else "")
        raise refusal("no-gradient", f"{problem}; {ADVICE}", node.span)


def check_all_or_nothing(activity: Activity, body: Graph) -> None:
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
                raise _caught_after(written)
            found = [first_write(inner, written) for inner in node.regions]
            if node.primitive is core.finally_ and found[1] and any(map(is_risky, node.regions[0].walk())):
                raise _caught_after(found[1])  # the body's exception goes on once the cleanup has run
            written = written or next(filter(None, found), None) or (node if is_lasting(node) else None)
        return written

    first_write(body, None)


def _caught_after(write: Apply) -> AnferError:
    problem = "an exception could be caught after this assignment, and a gradient cannot follow that"
    return refusal("unsupported", f"{problem}; make it the last thing in its `try`", write.span)


def refused_write(node: Apply) -> AnferError:
    problem = f"a gradient cannot pass through the write that {name_of(node)} makes"
    return refusal("unsupported-write", problem, node.span)


def name_of(node: Apply) -> str:
    if node.primitive is core.call:
        callee = node.args[0]
        name = callee.name or getattr(getattr(callee, "value", None), "__name__", None)
        return f"the call of {name}" if name else "this call"
    unknown = any(ANY in members(arg.type) for arg in node.args)
    return f"{node.op_name} of an unknown value" if unknown else node.op_name
