"""Branching on which function, or which class of instance, a value is, so that each branch has a direct call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from attrs import frozen

from anfer.analysis.frames import Step
from anfer.analysis.heap.namespaces import Namespace
from anfer.analysis.lattice.functions import Closure, Partial, PrimitiveFunction
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import BOOL, NEVER, Const, Scope, Value, abstract, members
from anfer.ir import core
from anfer.ir.graph import Graph, Node, Result
from anfer.ir.primitive import Primitive

if TYPE_CHECKING:
    from anfer.analysis.engine import Engine, Keywords

Tag = tuple[Value, ...]  # the operands by which `is_callee` recognises a value


@frozen
class Choice:
    """The members of one operand, by tag. Those without a tag come last, and are what remains."""

    position: int
    groups: list[tuple[Tag, Value]]


def choice_among(engine: Engine, args: Sequence[Node]) -> Choice | None:
    for position, arg in enumerate(args):
        groups: dict[Tag, list[Value]] = {}
        for member in members(arg.type):
            groups.setdefault(_tag(engine, member), []).append(member)
        if len(groups) > 1:
            return Choice(position, [(tag, join_all(groups[tag])) for tag in sorted(groups, key=lambda tag: not tag)])
    return None


def _tag(engine: Engine, member: Value) -> Tag:
    match member:
        case Closure(graph):
            return (Closure(graph),)
        case PrimitiveFunction() | Scope():
            return (member,)
        case Partial(Closure() | PrimitiveFunction() as callee, args, keywords, False):
            return *_tag(engine, callee), Const("partial"), abstract((len(args) - len(keywords), *keywords))
        case Partial(Closure(graph), (receiver,), (), True):
            classes = {_class_of(engine, option) for option in members(receiver)}
            return (cls, Const("method"), Const(graph.name)) if len(classes) == 1 and (cls := classes.pop()) else ()
    return (cls, Const("instance")) if (cls := _class_of(engine, member)) else ()


def _class_of(engine: Engine, value: Value) -> Value | None:
    kind = getattr(engine.load(value), "kind", None)
    return Scope(kind) if isinstance(kind, Namespace) else None


def dispatch(
    engine: Engine, choice: Choice, primitive: Primitive, args: Sequence[Node], keywords: Keywords
) -> Step[Node]:
    chosen = args[choice.position]

    def case(value: Value) -> Step[Node]:
        narrowed = [*args[: choice.position], engine.retyped(chosen, value), *args[choice.position + 1 :]]
        result = yield from engine.apply(primitive, narrowed, keywords)
        engine.emit(core.yield_, [result], NEVER)
        return result

    entry, regions = engine.store.fork(), [Graph() for _ in choice.groups]
    outcomes = yield from engine.either([case(value) for _, value in choice.groups], regions)
    value, after = join_all(node.type for node in outcomes if node), engine.store
    engine.store = entry
    for region, outcome in zip(regions, outcomes):
        if outcome is None:
            with engine.writing_to(region):
                engine.residualize(primitive, args, NEVER, keywords)
                engine.emit(core.unreachable, [], NEVER)
    otherwise, results = regions[-1], []
    for i in reversed(range(len(regions) - 1)):
        with engine.writing_to(engine.region if i == 0 else Graph()) as outer:
            test = engine.emit(core.is_callee, [chosen, *map(engine.node_for, choice.groups[i][0])], BOOL)
            branch = engine.emit(core.cond, [test], NEVER)
            results.append(Result(branch, None, value, engine.span))
            branch.type, branch.regions, branch.results = None, (regions[i], otherwise), (results[-1],)
            engine.store = after
            engine.note_contents(results[-1])
            if i:
                engine.emit(core.yield_, branch.results, NEVER)
                engine.store = entry
        otherwise = outer
    return results[-1]
