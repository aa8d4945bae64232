"""Python's rules for matching a call's arguments to a function's parameters."""

from collections.abc import Sequence

from anfer.analysis.constants import constant
from anfer.analysis.context import Keywords, RuleContext
from anfer.analysis.lattice.values import Record, tuple_of
from anfer.analysis.reporting.faults import Fault
from anfer.analysis.services.variables import outside_constant
from anfer.ir import core
from anfer.ir.graph import UNTYPED, Graph, Node
from anfer.ir.schema import positional_count


def bind_arguments(
    context: RuleContext, graph: Graph, captured: Sequence[Node], args: Sequence[Node], keywords: Keywords
) -> Sequence[Node]:
    """One node for each parameter after the captured ones."""
    signature, wanted = graph.signature, len(graph.parameters) - graph.captures

    def misfit(problem: str) -> Fault:
        return Fault(TypeError, "arity", f"{graph.name}() {problem}")

    count = positional_count(args, keywords)
    if signature is None:
        raise misfit(f"takes {_arguments(wanted)} by position, and got {count}")
    room = len(signature.positional)
    if count > room and signature.rest is None:
        raise misfit(f"takes at most {_arguments(room)} by position, and got {count}")
    given = dict(zip(signature.positional, args[:count]))
    extra: dict[str, Node] = {}
    for name, arg in zip(keywords, args[count:]):
        if name in signature.positional[signature.positional_only :] or name in signature.keyword_only:
            if name in given:
                raise misfit(f"got two values for {name!r}")
            given[name] = arg
        elif signature.extra is None:
            raise misfit(f"has no parameter {name!r}")
        else:
            extra[name] = arg
    missing = [n for n in (*signature.positional, *signature.keyword_only) if n not in given | signature.defaults]
    if missing:
        raise misfit(f"is missing {_arguments(len(missing))}: {', '.join(missing)}")

    def operand(name: str) -> Node:
        if name in given:
            return given[name]
        default = signature.defaults[name]
        if isinstance(default, int):
            return captured[default]
        return outside_constant(context, default.value) if default.type is UNTYPED else default

    bound = [operand(name) for name in signature.positional]
    if signature.rest is not None:
        rest = args[room:count]
        bound.append(context.emit(core.make_tuple, rest, tuple_of(*[arg.type for arg in rest])))
    bound += [operand(name) for name in signature.keyword_only]
    if signature.extra is not None:
        keys = [constant(name) for name in extra]
        record = Record(tuple(key.type for key in keys), tuple(arg.type for arg in extra.values()))
        flat = [node for pair in zip(keys, extra.values()) for node in pair]
        bound.append(context.emit(core.make_dict, flat, context.allocate(record)))
    return bound


def _arguments(count: int) -> str:
    return f"{count} argument{'s' * (count != 1)}"
