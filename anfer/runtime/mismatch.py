"""Saying why arguments do not fit a program."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from anfer.analysis.lattice.facts import without_facts
from anfer.analysis.lattice.values import ANY, Array, Instance, Items, Record, Ref, Sealed, Value, concrete
from anfer.backend.python.definitions import parameter_names
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Graph
from anfer.ops.nests import instance_fields
from anfer.runtime.assumptions import Assumptions
from anfer.runtime.guards import Checks, Notes, formulas_hold
from anfer.runtime.inference import const, typeof


def explain(entry: Graph, assumptions: Assumptions, args: Sequence[Any]) -> AnferError:
    return refusal("signature", f"{entry.name}() {_problem(entry, assumptions, args)}", entry.span)


def _problem(entry: Graph, assumptions: Assumptions, args: Sequence[Any]) -> str:
    names = parameter_names(entry)
    if len(args) != len(names):
        return f"was made for {len(names)} argument{'s' * (len(names) != 1)} ({', '.join(names)}), and got {len(args)}"
    checks = Checks(assumptions.contents, strict=False)
    notes: Notes = {}
    for name, value, parameter, real in zip(names, assumptions.parameters, entry.parameters, args):
        if not checks.of(value)(real, attempt := dict(notes)):
            return _misfit(checks, name, value, parameter.type, real, notes)
        notes = attempt
    if not formulas_hold(notes):
        found = ", ".join(f"{key} = {size}" for key, size in notes.items() if type(key) not in (int, Ref))
        return f"got sizes that no values of their names can give: {found}"
    return "may change its lists, dicts or instances, and which of them are one object differs from when it was made"


def _misfit(checks: Checks, path: str, value: Value, shown: Value, real: Any, notes: Notes) -> str:
    """`shown` is `value` with its objects replaced by their contents."""
    contents = checks.contents[value] if type(value) is Ref else value
    for (step, item), part, shown_part in zip(_parts(contents, real), contents.parts, shown.parts):
        if not checks.of(part)(item, attempt := dict(notes)):
            return _misfit(checks, path + step, part, shown_part, item, notes)
        notes = attempt
    facts = getattr(value, "facts", None)
    if facts and facts.known and checks.of(without_facts(value))(real, dict(notes)):
        return f"was made for {path} with the fact {' and '.join(facts.broken_by(real))}, which does not hold"
    found = (const if type(real) in (int, float, bool) else typeof)(real)
    got = f"a {type(real).__qualname__}" if found is ANY else str(found)
    wanted = f"a {contents.kind.name} with its class's own methods" if type(contents) is Sealed else str(shown)
    if type(shown) is Array and shown.shape == () and got == wanted:
        kinds = ["a NumPy scalar", "an array of rank 0"]
        got, wanted = kinds if isinstance(real, np.generic) else kinds[::-1]
    sizes = ", ".join(f"{name} = {size}" for name, size in notes.items() if type(name) is str and name in wanted)
    where = f" with {sizes}" if sizes else ""
    empty = " (a named size is at least 1)" if type(shown) is Array and 0 in getattr(real, "shape", ()) else ""
    return f"was made for {path}: {wanted}{where}, and got {got}{empty}"


def _parts(contents: Value, real: Any) -> Iterator[tuple[str, Any]]:
    """The object's parts with the way to each, if it has the layout of `contents`."""
    match contents:
        case Items(_, items) if isinstance(real, tuple | list) and len(real) == len(items):
            yield from ((f"[{i}]", item) for i, item in enumerate(real))
        case Record(keys) if type(real) is dict and list(real) == list(map(concrete, keys)):
            yield from ((f"[{key!r}]", item) for key, item in real.items())
        case Instance(_, names) if sorted(fields := instance_fields(real)) == list(names):
            yield from ((f".{name}", fields[name]) for name in names)
