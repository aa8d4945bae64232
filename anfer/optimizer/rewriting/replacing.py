"""Running a rule's guard and replacement on a match, and putting the result in its place."""

from collections.abc import Sequence
from typing import Any

from attrs import define

from anfer.analysis.lattice.facts import without_facts
from anfer.analysis.lattice.order import includes
from anfer.analysis.lattice.values import ANY, is_foreign_array
from anfer.analysis.reporting.faults import Fault
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Apply, Node
from anfer.ir.language import OPS
from anfer.optimizer.dataflow.memory import Memory
from anfer.optimizer.editing import GONE, Editor, stand_in
from anfer.optimizer.rewriting.captures import RuleTracer, Undecided
from anfer.optimizer.rewriting.matcher import ROOT
from anfer.optimizer.rewriting.obstacles import MatchSite, Obstacle
from anfer.optimizer.rewriting.rules import Action, Match


@define(eq=False, repr=False)
class Rewrite:
    """A rewrite that has passed every check. `added` goes before `place`."""

    match: Match
    roots: Sequence[Apply]
    values: Sequence[Node]
    added: list[Apply]
    place: Apply
    site: MatchSite | None  # None for an `Identity`, which needs no checks


def admit(match: Match, site: MatchSite | None) -> Obstacle | None:
    """What stands in the way of the match, whatever replaces it: its surroundings, or its guard."""
    if site is not None and (obstacle := site.obstacle()):
        return obstacle
    if (where := match.rule.where) is not None:
        try:
            if not _run(lambda *given: bool(where(*given)), match, RuleTracer(for_guard=True), "guard"):
                return Obstacle("the guard is false", match.root)
        except (Undecided, Fault):
            return Obstacle("the guard does not follow from the types", match.root)
    return None


def plan(match: Match, editor: Editor, memory: Memory) -> Rewrite | Obstacle:
    """Run the replacement and check its result. The program stays as it is until `commit`."""
    rule, root = match.rule, match.registers[ROOT]
    site = None if rule.identical else MatchSite(match, editor, memory)
    if (site or rule.where) and (obstacle := admit(match, site)):
        return obstacle
    if rule.replacement is None:
        raise refusal("rule", f"`{rule.name}` has no replacement, so it can only be matched")
    roots = site.roots if site else (root,)
    tracer = RuleTracer(root.span)
    try:
        given = _run(rule.replacement, match, tracer, "replacement")
        if given is None:
            return Obstacle("the replacement declined", root)
        if len(roots) > 1 and not (isinstance(given, tuple | list) and len(given) == len(roots)):
            raise refusal("rule", f"`{rule.name}` has {len(roots)} outputs, and its replacement must too", root.span)
        values = [tracer.result(given)] if len(roots) == 1 else list(map(tracer.result, given))
    except Undecided:
        return Obstacle("the replacement tests what does not follow from the types", root)
    except Fault as fault:
        raise refusal("rule", f"the replacement of `{rule.name}` must fail: {fault.message}", root.span) from None
    added = tracer.emitted
    if added and added != values:
        added = _used(tracer, values, editor)
    for at, old in enumerate(roots):
        if values[at].type is not old.type and (obstacle := _check_type(match, old, values[at])):
            return obstacle
        if site is not None and (obstacle := _keep_apart(site, old, values, at, tracer, added)):
            return obstacle
        if values[at].type is not old.type:
            values[at] = stand_in(added, values[at], old, old)
    if site is not None and (obstacle := site.lost_effects(added)):
        return obstacle
    place: Apply | None = root
    if site is not None and len(roots) > 1:
        place = site.place([*values, *[arg for node in added for arg in node.args]])
    if place is None:
        return Obstacle("an output is used before all the inputs are ready", root)
    return Rewrite(match, roots, values, added, place, site)


def _run(action: Action, match: Match, tracer: RuleTracer, role: str) -> Any:
    try:
        return action(match, tracer)
    except (Undecided, Fault):
        raise
    except Exception as error:
        said = error.diagnostics[0].message if isinstance(error, AnferError) else f"{type(error).__name__}: {error}"
        raise refusal("rule", f"the {role} of `{match.rule.name}` failed: {said}", match.span) from None


def _used(tracer: RuleTracer, values: Sequence[Node], editor: Editor) -> list[Apply]:
    """The applications that the replacement made, without those that it only looked at."""
    needed, kept = set(values), []
    for node in reversed(tracer.emitted):
        if node in needed or not editor.effects[node].only_reads:
            needed.update(node.args)
            kept.append(node)
    return kept[::-1]


def _check_type(match: Match, old: Apply, new: Node) -> Obstacle | None:
    """One of the two types may know less than the other, as when only a size is lost."""
    was, becomes = without_facts(old.type), without_facts(new.type)
    if match.rule.identical or includes(was, becomes) or (becomes is not ANY and includes(becomes, was)):
        return None
    if match.rule.strict or (becomes is ANY and is_foreign_array(was)):  # the dialect lacks an op that it uses
        return Obstacle("the replacement has another type", old)
    before, after = str(old.type), str(new.type)
    if before == after:
        before, after = (
            f"{v} ({'a NumPy scalar' if getattr(v, 'scalar', 0) else 'an array'})" for v in (old.type, new.type)
        )
    raise refusal("rule", f"`{match.rule.name}` would change the type {before} into {after}", old.span)


def _keep_apart(
    site: MatchSite, old: Apply, values: list[Node], at: int, tracer: RuleTracer, added: list[Apply]
) -> Obstacle | None:
    """Where a user's rule would make two arrays one and that could be seen, its result is copied."""
    obstacle, mendable = site.sharing(old, values[at], added)
    if obstacle is None and not at:
        return None
    if obstacle is None and values[at] in values[:at] and type(values[at]) is Apply:
        obstacle, mendable = Obstacle("two outputs would be one object", old), hasattr(old.type, "shape")
    if obstacle is None or not mendable or site.match.rule.strict or old.primitive in (OPS.copy, OPS.row_major_copy):
        return obstacle
    if getattr(old.type, "scalar", None) is not False:
        return obstacle
    values[at] = tracer.apply(OPS.copy, [values[at]])
    added[:] = dict.fromkeys([*added, tracer.emitted[-1]])
    return None


def commit(rewrite: Rewrite, editor: Editor, memory: Memory) -> list[Apply]:
    """Gives the matched applications that are gone."""
    site, added, gone = rewrite.site, rewrite.added, list(rewrite.roots)
    if added:
        editor.insert(added, rewrite.place)
        memory.note_added(added, memory.position[rewrite.place])
    for old, new in zip(rewrite.roots, rewrite.values):
        memory.replaced.append((old, new))
        editor.replace(old, new)
    freed: list[Node] = []
    for old in rewrite.roots:
        freed += editor.remove(old)
    for node in freed:  # it grows
        if type(node) is not Apply or node.graph is GONE:
            continue
        if site is not None and node in site.nodes and (site.adjacent or site.may_drop(node)):
            freed += editor.remove(node)
            gone.append(node)
        else:
            editor.remove_if_dead([node])
    return gone
