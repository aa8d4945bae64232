"""How many array operations had known shapes, and what blinded the others. Only `--verbose` loads this."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from anfer.analysis.engine import Engine
from anfer.analysis.lattice.sizes import has_no_number
from anfer.analysis.lattice.values import ANY, Array, Shaped, Tensor, Value, inside, members
from anfer.checking.losses import Blinding, Coverage
from anfer.checking.uncalled import UnknownCodeInFunctions
from anfer.ir.graph import Apply
from anfer.ir.source import NOWHERE, Source, Span
from anfer.ir.traits import Trait
from anfer.runtime.causes import CauseRecorder, Loss, Shared
from anfer.runtime.gaps import Gap, gap_in


def cause_tracer() -> Callable[[Engine], None]:
    """Gives each engine of one project a recorder."""
    shared = Shared({}, {})

    def trace(engine: Engine) -> None:
        uncalled = isinstance(engine.unknown_code_policy, UnknownCodeInFunctions)
        engine.recorder = recorder = CauseRecorder(shared, uncalled)
        recorder.attach(engine)

    return trace


def coverage_of(sources: set[Source], runs: Sequence[Sequence[Apply]], engines: Iterable[Engine]) -> Coverage:
    """`runs` has the typed applications of the top level, and then of each analysis of a function.

    An operation is counted by its place in the source. It is known if in some run its shape was, every time.
    """
    known: dict[Span, bool] = {}
    for run in runs:
        verdicts: dict[Span, bool] = {}
        for node in run:
            if not node.span.source.is_description and node.type is not None and _is_array_operation(node):
                verdicts[node.span] = verdicts.get(node.span, True) and all(map(_has_known_shape, members(node.type)))
        known |= {span: verdict or known.get(span, False) for span, verdict in verdicts.items()}
    blinded: dict[str, dict[Span, Loss]] = defaultdict(dict)  # for each cause and operation, the first loss
    for recorder in (engine.recorder for engine in engines if isinstance(engine.recorder, CauseRecorder)):
        for (_, result), trails in recorder.trails.items():
            if type(result) is Apply and known.get(result.span) is False:
                for loss in (trail.loss for trail in trails if gap_in(trail.part) is not Gap.COUNT):
                    blinded[loss.name or f"{loss.span}: {loss.reason}"].setdefault(result.span, loss)
    by_loss: dict[Loss, list[str]] = defaultdict(list)
    for span, loss in (each for operations in blinded.values() for each in operations.items()):
        if loss.span.source.is_description:  # as for an attribute that a described method has set
            loss = Loss(span, "an operand comes from a library's object, whose description leaves it open", "")
        elif loss.span is NOWHERE:  # the call of a constructor that `check` makes up
            loss = Loss(span, loss.reason, loss.name)
        by_loss[loss].append(_place(span))
    top = [node for run in runs[:1] for node in run]
    elsewhere = (node for node in top if node.span.source not in sources and not node.span.source.is_description)
    return Coverage(
        own=frozenset(_place(span) for span in known if span.source in sources),
        known=frozenset(_place(span) for span, verdict in known.items() if verdict),
        called=frozenset(map(_place, known.keys() & {node.span for node in top})),
        plain=frozenset(map(_place, {node.span for node in elsewhere} - known.keys())),
        losses=tuple(
            Blinding(at.name or at.reason, bool(at.name), str(at.span), (*ops,)) for at, ops in by_loss.items()
        ),
    )


def _place(span: Span) -> str:
    return f"{os.path.abspath(span.source.path)}:{span.source.cell}:{span[1:]}"


def _is_array_operation(node: Apply) -> bool:
    key = node.primitive.key
    if key.startswith(("numpy.", "ndarray.")) or (Trait.DIALECT in node.primitive.traits and _is_tensor(node.type)):
        return True
    computes = key.startswith("operator.") or node.primitive.name == "getitem"
    takes_array = any(type(arg.type) is Array for arg in node.args)
    # With an operand that is not known at all, it may as well be an array's.
    return computes and (node.type is ANY or (takes_array and type(node.type) is Array))


def _is_tensor(value: Value) -> bool:
    return any(type(part) is Tensor for part in inside(value))


def _has_known_shape(value: Value) -> bool:
    if isinstance(value, Shaped):
        return value.shape is not None and not any(map(has_no_number, value.shape))
    return value is not ANY and all(map(_has_known_shape, value.parts))
