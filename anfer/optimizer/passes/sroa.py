"""Scalar replacement of aggregates (SROA): a tuple that is built only to cross a branch, a loop or a call is split.

Each crossing gets the items, and rebuilds the tuple on the far side, where the tuple rules then remove it.
Closures that are passed to a function are taken apart in the same way.
"""

from collections.abc import Sequence
from typing import Any

from anfer import limits
from anfer.analysis.constants import constant, constant_of_type
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import NEVER, Items, Value, is_constant, tuple_of
from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.graph import Apply, Graph, Node, Parameter, Result
from anfer.ir.regions import arrivals, carried, returns, without_assumptions
from anfer.optimizer.dataflow.effects import ProgramEffects
from anfer.optimizer.dataflow.kinds import is_tuple
from anfer.optimizer.editing import Editor, make
from anfer.optimizer.passes.structure_rules import slot

_PICKS = {core.make_tuple: core.tuple_getitem, core.closure: core.captured}


def flatten(effects: ProgramEffects) -> bool:
    calls, flattener = effects.calls_for_editing(), _Flattener(effects)
    for function in calls.functions:
        if function in calls.recursive:
            flattener.return_from_branches(function)
    changed = flattener.editor.flush()
    for function in reversed(calls.functions):
        if function not in calls.address_taken:
            flattener.parameters(function, calls.sites[function])
        flattener.structures(function)
    for function in calls.functions:
        if function not in calls.address_taken:
            flattener.result(function, calls.sites[function])
    return flattener.editor.flush() or changed


def _maker(value: Node) -> Apply | None:
    made = without_assumptions(value)
    return made if type(made) is Apply and made.primitive in _PICKS else None


def _is_short(value: Value) -> bool:
    return (is_tuple(value) or type(value) is Closure) and 0 < len(value.parts) <= limits.FLATTENED_ITEMS


class _Flattener:
    def __init__(self, effects: ProgramEffects) -> None:
        self.effects, self.editor = effects, Editor(effects)

    def _sample(self, targets: Sequence[Node], given: Sequence[Node]) -> Apply | None:
        """An application that builds one of the given values, if taking them all apart is possible and saves that."""
        first = targets[0].type
        if not _is_short(first) or not (sample := next(filter(None, map(_maker, given)), None)):
            return None
        alike = all(
            type(each.type) is type(first)
            and _is_short(each.type)
            and len(each.type.parts) == len(first.parts)
            and getattr(each.type, "graph", None) is getattr(first, "graph", None)
            for each in (*targets, *given)
        )
        return sample if alike and not self.effects.tests_identity else None

    def _spread(self, user: Apply, at: int, sample: Apply) -> None:
        """Replace one operand with its parts."""
        whole, editor = user.args[at], self.editor
        parts: Sequence[Node]
        if type(whole) is Apply and whole.primitive is sample.primitive:
            parts = whole.args[whole.primitive is core.closure :]
        elif is_constant(whole.type):
            parts = [constant_of_type(part) for part in whole.type.parts]
        else:
            pick = _PICKS[sample.primitive]
            parts = [editor.add(pick, [whole, constant(i)], part, user) for i, part in enumerate(whole.type.parts)]
        editor.set_operands(user, [*user.args[:at], *parts, *user.args[at + 1 :]])

    def _split(self, whole: Parameter | Result, sample: Apply, before: Apply) -> list[Any]:
        """New values for the parts, from which the users of the whole rebuild it."""
        editor, home = self.editor, whole.graph if isinstance(whole, Parameter) else whole.owner
        names = [whole.name and f"{whole.name}_{i}" for i in range(len(whole.type.parts))]
        parts = [type(whole)(home, name, part, whole.span) for name, part in zip(names, whole.type.parts)]  # type: ignore[arg-type]
        operands = [*sample.args[: sample.primitive is core.closure], *parts]
        for user in [user for user in editor.users(whole) if user.primitive is core.return_]:
            editor.set_operands(user, [editor.add(sample.primitive, operands, whole.type, user)])
        rebuilt = make(sample.primitive, operands, whole.type, before)
        editor.insert([rebuilt], before, first=True)
        editor.replace(whole, rebuilt)
        return parts

    def return_from_branches(self, region: Graph) -> None:
        """Return inside the branches of a final conditional, to show that a tail call's tuple is only passed on."""
        last = region.exit
        if last.primitive is not core.return_ or len(region.body) < 2 or not is_tuple(last.args[0].type):
            return
        choice = region.body[-2]
        if choice.primitive is core.cond and list(choice.results) == last.args:
            self.editor.add(core.unreachable, [], NEVER, last)
            self.editor.remove(last)
            choice.results = ()
            for branch in choice.regions:
                if branch.exit.primitive is core.yield_:
                    branch.exit.primitive = core.return_
                    self.return_from_branches(branch)

    def structures(self, region: Graph) -> None:
        for position, node in enumerate(region.body):
            for inner in node.regions:
                self.structures(inner)
            if node.results:
                self._results(node, region.body[position + 1])

    def _results(self, node: Apply, following: Apply) -> None:
        given, at = arrivals(node), 0
        while at < len(node.results):
            result, parameters = node.results[at], carried(node)[at : at + 1]
            sample = self._sample([result, *parameters], [arrival.args[first + at] for arrival, first in given])
            if sample is None or sample.primitive is core.closure:
                at += 1
                continue
            for arrival, first in given:
                self._spread(arrival, first + at, sample)
            node.results = (*node.results[:at], *self._split(result, sample, following), *node.results[at + 1 :])
            for parameter in parameters:
                body = node.regions[0]
                place = body.parameters.index(parameter)
                body.parameters[place : place + 1] = self._split(parameter, sample, body.body[0])

    def parameters(self, function: Graph, sites: Sequence[Apply]) -> None:
        at = 0
        while at < len(function.parameters):
            parameter = function.parameters[at]
            sample = self._sample([parameter], [site.args[at + 1] for site in sites])
            if sample is None or not all(map(_takes_apart_or_passes_on, self.editor.users(parameter))):
                at += 1
                continue
            for site in sites:
                self._spread(site, at + 1, sample)
            function.parameters[at : at + 1] = self._split(parameter, sample, function.body[0])

    def result(self, function: Graph, sites: Sequence[Apply]) -> None:
        """A function gives only the items of a tuple that some caller reads; if that is one, gives it bare."""
        editor = self.editor
        if not all(is_tuple(site.type) for site in sites):
            return
        exits = [node for node in returns(function) if node.args[0].type is not NEVER]
        forwarded = [node for node in exits if node.args[0] in sites]  # a recursive call's answer is ours already
        exits = [node for node in exits if node not in forwarded]
        reads = [user for site in sites for user in editor.users(site) if user not in forwarded]
        places = [slot(*read.args) if read.primitive is core.tuple_getitem else None for read in reads]
        used = sorted({place for place in places if place is not None})
        if None in places or not all(is_tuple(node.args[0].type) and _maker(node.args[0]) for node in exits):
            return
        lengths = {len(value.type_as(Items).items) for value in (*sites, *[node.args[0] for node in exits])}
        if len(lengths) != 1 or not used or (len(used) > 1 and len(used) in lengths):
            return
        for node in exits:
            whole = node.args[0]
            types = whole.type_as(Items).items
            items = [editor.add(core.tuple_getitem, [whole, constant(i)], types[i], node) for i in used]
            if len(used) > 1:
                items = [editor.add(core.make_tuple, items, tuple_of(*[types[i] for i in used]), node)]
            editor.set_operands(node, list(items))
        for site in sites:
            kept = [site.type_as(Items).items[i] for i in used]
            site.type = tuple_of(*kept) if len(used) > 1 else kept[0]
        for read, place in zip(reads, places):
            assert place is not None
            if len(used) > 1:
                editor.set_operands(read, [read.args[0], constant(used.index(place))])
            else:
                editor.replace(read, read.args[0])
                editor.remove(read)


def _takes_apart_or_passes_on(user: Apply) -> bool:
    if user.primitive in (core.tuple_getitem, core.captured):
        return is_constant(user.args[1].type)
    return user.primitive is core.return_ or callee_of(user) is not None
