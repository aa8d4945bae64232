"""Emitting the variables that are not in SSA form: cells and globals. And the end of those that are."""

from __future__ import annotations

from collections.abc import Sequence

from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.values import UNBOUND, members
from anfer.backend.python import forms
from anfer.backend.python.code import (
    COMPARISON,
    Assign,
    Copy,
    Declare,
    Expression,
    If,
    Leave,
)
from anfer.backend.python.statements import StatementBuilder, emits, is_heavy
from anfer.ir import core
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Constant, Node
from anfer.ops.python.objects.definitions import define_class
from anfer.ops.python.protocols.releasing import release


@emits(core.make_cell)
def _make_cell(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    if not cx.usage.is_local_cell(node):
        cx.application(node, args)
        return
    users = cx.usage.users[node]
    cell = cx.cells[node] = cx.define(node)
    cell.wanted = cell.wanted or "cell"
    cell.heavy = any(is_heavy(user.args[-1].type) for user in (node, *users) if user.primitive is not core.cell_get)
    unsure = [user for user in users if user.primitive is core.cell_get and _may_be_unbound(cx, user)]
    if args[0].type is not UNBOUND or (unsure and not _python_checks(cx, users, unsure)):
        cx.block.append(Assign(cell, cx.take(args[0], node, named=True)))
        return
    cell.unsure = True
    cx.block.append(Declare(cell))
    for read in unsure:
        cx.checked.update((read, cx.usage.users[read].pop(0)))


def _may_be_unbound(cx: StatementBuilder, read: Apply) -> bool:
    """Whether a read of a cell may give `UNBOUND`. A body typed `Any` shows that only by how the value is used."""
    wary = (core.check_bound, define_class)
    return UNBOUND in members(read.type) or any(user.primitive in wary for user in cx.usage.users[read])


def _python_checks(cx: StatementBuilder, users: Sequence[Apply], reads: Sequence[Apply]) -> bool:
    """Whether a variable that is simply left unassigned raises just where the graph checks the cell."""
    stored = [user.args[1].type for user in users if user.primitive is core.cell_set]
    if cx.loop or not stored or any(UNBOUND in members(value) for value in stored):
        return False
    firsts = [(read, *cx.usage.users[read][:1])[-1] for read in reads]
    local_checks = [first.primitive is core.check_bound and len(first.args) == 2 for first in firsts]
    return all(local_checks) and all(first.span == read.span for read, first in zip(reads, firsts))


@emits(core.cell_get)
def _cell_get(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    if cx.usage.users.get(node) or node in cx.checked:
        if args[0] in cx.cells:
            value = Expression([cx.cells[args[0]]])
        else:
            value = forms.attribute(cx.module, cx.take(args[0], node), "cell_contents")
        cx.assign(node, value)
        if node in cx.variables and len(cx.usage.users[node]) == 1:
            cx.variables[node].wanted = None


@emits(core.cell_set)
def _cell_set(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    if args[0] in cx.cells:
        cx.block.append(Copy([(cx.cells[args[0]], cx.take(args[1], node, named=True))], stored=True))
        if cx.usage.users.get(node):
            cx.assign(node, Expression(["None"]))
    else:
        place = forms.attribute(cx.module, cx.read(args[0]), "cell_contents")
        cx.assign_to(node, place, cx.take(args[1], node, named=True))


@emits(core.check_bound)
def _check_bound(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    if node in cx.checked:
        return
    value, name = args[0], args[1].known_value
    free = len(args) > 2  # the variable belongs to an enclosing function
    error = cx.module.reference(NameError if free else UnboundLocalError)
    message = f"cannot access {'free' if free else 'local'} variable {name!r} where it is not associated with a value"
    message += " in enclosing scope" * free
    test = Expression([*cx.read(value).parts, " is ", cx.module.reference(core.UNBOUND)], COMPARISON)
    cx.block.append(If(test, [Leave("raise", [f" {error}({message!r})"])], []))


@emits(release)
def _release(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    """A last use that prints as nothing. The variable is freed after it."""
    if variable := cx.variables.get(args[0]):
        variable.held, variable.heavy, variable.own = False, True, False
        cx.block.append(Copy([(variable, Expression([variable]))], stored=True))


def _slot(node: Apply) -> Slot:
    if type(slot := getattr(node.args[0], "value", None)) is not Slot:  # text IR cannot name a closure's variable
        raise refusal("unsupported", "a variable that has no name to import it by cannot be written", node.span)
    return slot


@emits(core.load_global)
def _load_global(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    cx.assign(node, Expression([cx.module.load(_slot(node), node.span)]))


@emits(core.store_global)
def _store_global(cx: StatementBuilder, node: Apply, args: Sequence[Node]) -> None:
    place = cx.module.place(_slot(node), node.span)
    if place.isidentifier():
        cx.rebound_globals[place] = None
    if type(args[1]) is Constant and args[1].value is core.UNBOUND:
        cx.statement(node, ["del ", place])
    else:
        cx.assign_to(node, Expression([place]), cx.take(args[1], node, named=True))
