"""What a language tells the optimizer about its primitives, beyond their declarations."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from attrs import Factory, define

from anfer.analysis.lattice.values import Value
from anfer.ir.graph import Apply
from anfer.ir.primitive import Primitive
from anfer.rulebooks import RULEBOOKS

if TYPE_CHECKING:
    from anfer.optimizer.passes.forwarding import Contents
    from anfer.optimizer.rewriting.rules import Rule

Condition = Callable[[Sequence[Value]], bool]  # on the operands' types


@define
class Library:
    """Primitives are given by key, so that describing one does not load it."""

    rules: list[Rule] = Factory(list)
    rounding_rules: list[Rule] = Factory(list)
    commutes: dict[str, Condition] = Factory(dict)  # when its two operands may change places
    products: set[str] = Factory(set)  # its rounding depends on whether two operands share memory
    identity_tests: dict[str, Condition] = Factory(dict)  # when it can tell equal objects apart
    elementwise: set[str] = Factory(set)  # it does not accumulate, and a result is laid out without gaps
    exact: set[str] = Factory(set)  # ... and no bit of the result depends on an operand's layout
    dense: set[str] = Factory(set)  # a fresh result is laid out without gaps
    loads: set[str] = Factory(lambda: {"tuple_getitem", "captured", "cell_get"})  # by the key up to its first dot
    binders: set[str] = Factory(set)  # likewise: it may give a method that is bound to its operand
    containers: dict[str, Callable[[Apply], Contents | None]] = Factory(dict)  # what the object that it makes holds
    copy: Primitive | None = None  # an array in memory of its own, in the same layout
    attribute: Callable[[str], Primitive] | None = None  # reads an attribute of any object
    field: Callable[[str], Primitive] | None = None  # reads a stored field of an instance


LIBRARY = Library()


def load_rulebooks(more: Sequence[str] = ()) -> Library:
    for module in (*RULEBOOKS, *more):
        importlib.import_module(module)
    return LIBRARY
