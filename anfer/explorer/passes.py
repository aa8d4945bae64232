"""A program after each of the optimizer's passes, as edits to its text."""

from __future__ import annotations

import bisect
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from anfer.explorer.listings import Line, Lister
from anfer.explorer.text import clipped
from anfer.ir.errors import AnferError
from anfer.ir.graph import Apply, Graph, functions
from anfer.optimizer import optimize_graph
from anfer.runtime.compiling import build


def passes_of(
    function: Callable[[], Any], args: Sequence[Any], kwargs: Mapping[str, Any], options: Mapping[str, Any]
) -> dict[str, Any]:
    """`stages` go as far as the work did, and `refusal` says why it stopped, if it did."""
    history, refusal = _History(), None
    try:
        program = build(function(), args, kwargs, None)
        history.note("specialize", program.graph, "One typed function for each context, not yet rewritten.")
        program.expand()
        if _outline(program.graph) != history.outline:
            history.note("differentiate", program.graph, "Each gradient is expanded.")
        optimize_graph(program.graph, **options, watch=history.note, witness=history.witness)
        history.add("python", [Line(clipped(text)) for text in program.source.splitlines()], "The emitted module.")
    except AnferError as error:
        if history.stages and any(diagnostic.code == "usage" for diagnostic in error.diagnostics):
            raise  # a fault in the options
        refusal = str(error)
    return {"stages": history.stages, "refusal": refusal}


class _History:
    def __init__(self) -> None:
        self.lister = Lister()
        self.stages: list[dict[str, Any]] = []
        self.lines: list[Line] = []
        self.outline: list[tuple[object, ...]] = []
        self.counts = Counter[str]()  # of the rules that the present pass has applied
        self.replaced: dict[object, str] = {}
        self.written: dict[object, str] = {}

    def witness(self, rule: str, old: Apply, new: Sequence[Apply]) -> None:
        self.counts[rule] += 1
        self.replaced[old] = rule
        self.written.update(dict.fromkeys(new, rule))

    def note(self, name: str, entry: Graph, about: str = "") -> None:
        before, self.outline = self.outline, _outline(entry)
        lines = self.lines if self.outline == before else self.lister.lines(entry)
        self.add(name, lines, about, sum(isinstance(row[0], Apply) for row in self.outline))

    def add(self, name: str, lines: list[Line], about: str, size: int | None = None) -> None:
        edits = [[len(lines), [], []]] if lines is self.lines else self.edits(self.lines, lines)
        whole = not self.lines or size is None
        rules = dict(self.counts.most_common())
        self.stages.append({"name": name, "about": about, "size": size, "whole": whole, "rules": rules, "edits": edits})
        self.lines, self.counts, self.replaced, self.written = lines, Counter(), {}, {}

    def edits(self, old: Sequence[Line], new: Sequence[Line]) -> list[list[Any]]:
        """Each is `[lines kept, the rule for each line removed, each line added with its rule]`."""
        edits = []
        i = j = kept = 0
        for next_i, next_j in [*common_lines(_keys(old), _keys(new)), (len(old), len(new))]:
            if next_i > i or next_j > j or next_i == len(old):
                removed = [self.replaced.get(line.defines) for line in old[i:next_i]]
                edits.append([kept, removed, [[line.text, self.written.get(line.defines)] for line in new[j:next_j]]])
                kept = 0
            i, j, kept = next_i + 1, next_j + 1, kept + 1
        return edits


def _outline(entry: Graph) -> list[tuple[object, ...]]:
    """Equal for two states of a program that print alike. Most passes change nothing, and printing is slow."""
    rows: list[tuple[object, ...]] = []
    for function in functions(entry):
        rows += [(parameter, parameter.type) for parameter in function.parameters]
        for node in function.walk():
            rows.append((node, node.graph, node.primitive, node.type, node.unresolved, *node.keywords, *node.args))
            if node.regions:
                inner = [parameter for region in node.regions for parameter in region.parameters]
                rows += [(each, each.type) for each in (*node.results, *inner)]
    return rows


def _keys(lines: Sequence[Line]) -> list[Hashable]:
    return [(line.function, line.text) for line in lines]


def common_lines(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Pairs of positions that hold equal lines, rising in both.

    Nearly every line of IR is unique, so this is a longest rising subsequence. `difflib` is quadratic here.
    """
    positions: dict[Hashable, deque[int]] = defaultdict(deque)
    for i, line in enumerate(old):
        positions[line].append(i)
    pairs = [(positions[line].popleft(), j) for j, line in enumerate(new) if positions[line]]
    ends: list[tuple[int, int]] = []  # of the best run of each length
    before: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        length = bisect.bisect(ends, pair)
        before[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and (earlier := before[run[-1]]):
        run.append(earlier)
    return run[::-1]
