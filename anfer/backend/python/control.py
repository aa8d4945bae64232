"""Emitting exits, branches, loops, handlers and unpacking."""

from __future__ import annotations

from collections.abc import Sequence

from anfer import limits
from anfer.backend.python import forms
from anfer.backend.python.code import (
    AND,
    CHOICE,
    OR,
    TUPLE,
    Assign,
    Block,
    Carried,
    Clause,
    Copy,
    Expression,
    Guarded,
    If,
    Leave,
    Loop,
    Unpacking,
    Variable,
)
from anfer.backend.python.statements import StatementBuilder, emits
from anfer.ir import core, regions
from anfer.ir.graph import Apply, Graph, Node
from anfer.ops.python.protocols.unpacking import unpack


@emits(core.return_)
def _return(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    last = cx.block[-1] if cx.block else None
    value = cx.take(args[0], node, named=type(last) is Assign and not last.value.update)
    cx.block.append(Leave("return", [] if value.parts == ["None"] else [" ", *value.within(TUPLE)], value))


@emits(core.raise_)
def _raise(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    values = cx.take_all(args, node)
    parts = [part for word, value in zip((" ", " from "), values) for part in (word, *value.within(CHOICE))]
    cx.block.append(Leave("raise", parts, values[0] if len(values) == 1 else None))


@emits(core.unreachable)
def _unreachable(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    cx.block.append(Leave("unreachable", [f'raise {cx.module.reference(RuntimeError)}("unreachable")']))


@emits(core.break_, core.continue_)
def _jump(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    assert cx.loop is not None
    loop, carried = cx.loop
    breaks = node.primitive is core.break_
    receivers = loop.results if breaks else regions.carried(loop)
    targets = [
        each.inside if each and receiver in cx.usage.needed else None for each, receiver in zip(carried, receivers)
    ]
    cx.copy(targets, args, nest=not cx.guarded)
    cx.block.append(Leave("break" if breaks else "continue"))


@emits(core.cond)
def _cond(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    used = [result for result in node.results if result in cx.usage.needed]
    results = [cx.define(result) for result in used]
    then, otherwise = [cx.region(region, node) for region in node.regions]  # a generator would use C stack
    yes, no = _sole_value(then), _sole_value(otherwise)
    if not (yes and no and len(used) == 1) or max(yes.depth, no.depth) >= limits.EXPRESSION_DEPTH:
        cx.block.append(If(cx.take(args[0], node), then, otherwise, results))
        return
    tested = cx.variables.get(args[0])
    if tested is not None and tested in (yes.variable, no.variable):
        word, binding, rest = (" and ", AND, yes) if no.variable is tested else (" or ", OR, no)
        cx.usage.users[args[0]].pop()
        first = cx.take(args[0], node)
        depth = max(first.depth + 1, rest.depth + (rest.binding != binding))
        value = Expression([*first.within(binding + 1), word, *rest.within(binding)], binding, depth)
    elif used[0].name and any(each.node and each.node.name for each in (yes, no)):
        cx.block.append(If(cx.take(args[0], node), then, otherwise, results))  # the source had statements
        return
    else:
        value = forms.choice(cx.take(args[0], node), yes, no)
    cx.note_nested(node, [region.exit for region in node.regions])
    cx.assign(used[0], value)


def _sole_value(block: Block) -> Expression | None:
    if len(block) == 1 and type(only := block[0]) is Copy and not only.stored and not only.pairs[0][1].update:
        return only.pairs[0][1]
    return None


@emits(core.switch)
def _switch(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    cx.assign(node, forms.choice(cx.take(args[0], node), cx.read(args[1]), cx.read(args[2])))


@emits(core.loop, core.for_each)
def _loop(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    (region,), parameters, needed = node.regions, regions.carried(node), cx.usage.needed
    iterable = cx.take(args[0], node) if node.primitive is core.for_each else None
    carried: list[Carried | None] = []
    start, body = Copy([]), Block()
    for parameter, result, first in zip(parameters, node.results, args[iterable is not None :]):
        if parameter not in needed and result not in needed:
            carried.append(None)
            continue
        stored = variable = cx.define(parameter)
        if shielded := parameter in cx.usage.shielded:
            stored = Variable(variable.wanted)
            body += [Assign(variable, Expression([stored]))] if parameter in needed else []
        carried.append(Carried(stored, cx.define(result), shielded))
        if parameter in needed:
            start.pairs.append((stored, cx.read(first)))
            stored.source = start.pairs[-1][1].variable
    item = region.parameters[0] if iterable else None
    target = None if item is None else cx.target(item) if cx.usage.users.get(item) else Variable("_")
    outer = cx.loop, cx.guarded
    cx.loop, cx.guarded = (node, carried), False
    body += cx.region(region, node)
    cx.loop, cx.guarded = outer
    only_use = item is not None and len(cx.usage.users[item]) == 1
    if (
        only_use
        and type(head := body[0]) is Assign
        and type(head.target) is Unpacking
        and head.value.variable is target
    ):
        target, body = head.target, body[1:]
    last = cx.block[-1] if cx.block else None
    made = last.value.node if type(last) is Assign and last.value.parts == ["[", "]"] else None
    loop = Loop(start, [each for each in carried if each], iterable, target, body)
    if made and made.span.source is node.span.source and made.span[1:3] < node.span[1:3] < made.span[3:]:
        loop.gathers = cx.variables.get(made)
        cx.note_nested(node, region.walk())
    cx.block.append(loop)


@emits(core.try_, core.finally_, core.with_)
def _guarded(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    def clause(word: str, value: Expression | None, region: Graph) -> Clause:
        bound = [cx.define(each) for each in region.parameters if cx.usage.users.get(each)]
        target, body = bound[0] if bound else None, cx.region(region, node)
        if target and len(cx.usage.users[region.parameters[0]]) == 1 and type(head := body[0]) is Copy and head.stored:
            ((cell, stored),) = head.pairs
            if stored.variable is target and cell.wanted == target.wanted:
                cell.unsure = True
                return Clause(word, value, cell, body[1:], stored=True)
        return Clause(word, value, target, body)

    first, *others = node.regions
    if node.primitive is not core.with_ and not others:
        cx.extend(first, node)  # nothing in it can raise
        return
    outer, cx.guarded = cx.guarded, True
    if node.primitive is core.with_:
        clauses = [clause("with", cx.take(args[0], node), first)]
    elif node.primitive is core.try_:
        clauses = [clause("try", None, first), *(clause("except", cx.read(c), r) for c, r in zip(args, others))]
    else:
        clauses = [clause("try", None, first), clause("finally", None, others[0])]
        if len(body := clauses[0].body) == 1 and type(body[0]) is Guarded and body[0].clauses[-1].word == "except":
            clauses[:1] = body[0].clauses
    cx.guarded = outer
    cx.block.append(Guarded(clauses))


@emits(unpack)
def _unpack(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    before, *after = (count.known_value for count in args[1:])
    length, source = before + sum(count + 1 for count in after), cx.take(args[0], node)
    pattern = cx.pattern(node, length)
    whole = [Variable(None, True) for _ in range(length)] if pattern is None else None
    pattern = pattern or Unpacking(list(whole or ()))
    pattern.star = before if after else None
    cx.block.append(Assign(pattern, source))
    if whole is not None:
        cx.assign(node, forms.tuple_display([Expression([each]) for each in whole]))
