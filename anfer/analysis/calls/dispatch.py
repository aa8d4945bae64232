"""Branching on which function, or which class of instance, a value is, so that each branch has a direct call."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.heap.namespaces import Namespace
from anfer.analysis.lattice.functions import Closure, Partial, PrimitiveFunction
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import BOOL, NEVER, Const, NamespaceValue, Value, abstract, members
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.services.nodes import retyped
from anfer.ir import core
from anfer.ir.graph import UNTYPED, Graph, Node, Result
from anfer.ir.primitive import Primitive
from anfer.ir.schema import positional_count

Tag = tuple[Value, ...]  # the operands by which `is_callee` recognises a value


@frozen
class Choice:
    """The members of one operand, by tag. Those without a tag come last, and are what remains."""

    position: int
    groups: list[tuple[Tag, Value]]


def choice_among(machine: Machine, args: Sequence[Node]) -> Choice | None:
    for position, arg in enumerate(args):
        groups: dict[Tag, list[Value]] = {}
        for member in members(arg.type):
            groups.setdefault(_tag(machine, member), []).append(member)
        if len(groups) > 1:
            return Choice(position, [(tag, join_all(groups[tag])) for tag in sorted(groups, key=lambda tag: not tag)])
    return None


def _tag(machine: Machine, member: Value) -> Tag:
    match member:
        case Closure(graph):
            return (Closure(graph),)
        case PrimitiveFunction() | NamespaceValue():
            return (member,)
        case Partial(Closure() | PrimitiveFunction() as callee, args, keywords, False):
            return *_tag(machine, callee), Const("partial"), abstract((positional_count(args, keywords), *keywords))
        case Partial(Closure(graph), (receiver,), (), True):
            classes = {_class_of(machine, option) for option in members(receiver)}
            return (cls, Const("method"), Const(graph.name)) if len(classes) == 1 and (cls := classes.pop()) else ()
    return (cls, Const("instance")) if (cls := _class_of(machine, member)) else ()


def _class_of(machine: Machine, value: Value) -> Value | None:
    kind = getattr(machine.load(value), "kind", None)
    return NamespaceValue(kind) if isinstance(kind, Namespace) else None


def dispatch(
    context: RuleContext, choice: Choice, primitive: Primitive, args: Sequence[Node], keywords: Keywords
) -> Step[Node]:
    machine = machine_of(context)
    chosen = args[choice.position]

    def case(value: Value) -> Step[Node]:
        narrowed = [*args[: choice.position], retyped(machine, chosen, value), *args[choice.position + 1 :]]
        result = yield from machine.apply(primitive, narrowed, keywords)
        machine.emit(core.yield_, [result], NEVER)
        return result

    entry, regions = machine.store.fork(), [Graph() for _ in choice.groups]
    outcomes = yield from machine.either([case(value) for _, value in choice.groups], regions)
    value, after = join_all(node.type for node in outcomes if node), machine.store
    machine.store = entry
    for region, outcome in zip(regions, outcomes):
        if outcome is None:
            with machine.writing_to(region):
                machine.residualize(primitive, args, NEVER, keywords)
                machine.emit(core.unreachable, [], NEVER)
    otherwise, results = regions[-1], []
    for i in reversed(range(len(regions) - 1)):
        with machine.writing_to(machine.region if i == 0 else Graph()) as outer:
            test = machine.emit(core.is_callee, [chosen, *map(machine.node_for, choice.groups[i][0])], BOOL)
            branch = machine.emit(core.cond, [test], NEVER)
            results.append(Result(branch, None, value, machine.span))
            branch.type, branch.regions, branch.results = UNTYPED, (regions[i], otherwise), (results[-1],)
            machine.store = after
            machine.note_contents(results[-1])
            if i:
                machine.emit(core.yield_, branch.results, NEVER)
                machine.store = entry
        otherwise = outer
    return results[-1]
