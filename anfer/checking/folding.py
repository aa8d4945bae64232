"""One error for one fault. A wrong value fails at each of its uses, and only the first of those is reported."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from attrs import evolve

from anfer.ir.errors import Diagnostic
from anfer.ir.source import Span

_PLACES_SHOWN = 8
# Two different errors that share an operand may well be two faults, with that operand in the right.
_ERRORS_TO_BLAME_AN_OPERAND = 3


def folded(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The first of each group stands for it, and names the other places in a note."""
    distinct: dict[tuple[Span, str], Diagnostic] = {}
    for each in diagnostics:
        distinct.setdefault((each.span, each.code), each)
    found = list(distinct.values())
    by_origin: dict[Hashable, list[int]] = defaultdict(list)
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for index, each in enumerate(found):
        for origin in set(each.origins):
            by_origin[origin].append(index)
        alike[(each.message, each.origins) if each.origins else index].append(index)
    groups = [(group, _ERRORS_TO_BLAME_AN_OPERAND) for _, group in sorted(by_origin.items(), key=_largest_first)]
    kept: dict[int, Diagnostic] = {}
    taken: set[int] = set()
    for group, least in [*groups, *((group, 1) for group in alike.values())]:
        if len(free := [index for index in group if index not in taken]) >= least:
            taken.update(free)
            kept[free[0]] = _standing_for(found[free[0]], [found[index] for index in free[1:]])
    return [kept[index] for index in sorted(kept)]


def in_order_of_running(errors: Iterable[Diagnostic]) -> list[Diagnostic]:
    """For those of one module's top level."""

    def moment(error: Diagnostic) -> list[tuple[int, int, int]]:
        spans = [*(call.span for call in reversed(error.chain)), error.span]
        return [(span.source.cell or 0, span.end_line, span.end_offset) for span in spans]

    return sorted(errors, key=moment)


def _largest_first(entry: tuple[Hashable, list[int]]) -> tuple[int, list[int]]:
    return -len(entry[1]), entry[1]


def _standing_for(first: Diagnostic, others: Sequence[Diagnostic]) -> Diagnostic:
    if not others:
        return first
    spans = (each.span for each in others)
    places = list(dict.fromkeys(f"line {at.line}" if at.source is first.span.source else str(at) for at in spans))
    more = f" and {len(places) - _PLACES_SHOWN} more" if len(places) > _PLACES_SHOWN else ""
    return evolve(first, notes=(*first.notes, f"it also fails at {', '.join(places[:_PLACES_SHOWN])}{more}"))
