"""The interface of users' own abstract domains. docs/domains.md is the guide."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from attrs import frozen

from anfer.analysis.lattice import sizes
from anfer.analysis.lattice.reading import parse
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import (
    NEVER,
    Array,
    Const,
    Items,
    Many,
    Record,
    Symbolic,
    Union,
    Value,
    inside,
    map_leaves,
    scalar_kind,
)
from anfer.domains.facts import DomainFacts, ask, blame, facts_of, joined, with_facts
from anfer.ir.errors import refusal
from anfer.ir.primitive import Primitive
from anfer.ir.traits import Trait

F = TypeVar("F", bound=Hashable)
_PYTHON_NUMBERS = (bool, int, float, complex)


@frozen
class Operation(Generic[F]):
    """One application, as a transfer function sees it."""

    name: str  # "add" for `+`, `+=` and `np.add` alike
    primitive: Primitive
    facts: tuple[F | None, ...]  # of the positional operands; for a container, the join over its items
    types: tuple[Value, ...]
    keywords: Mapping[str, Value]  # `out` is here however it was given
    result: Value  # for a write that gives None, the array that is written
    repeats: bool  # the first two operands are one value, as in `x * x`
    warn: Callable[[str, str], None]  # (code, message)
    fail: Callable[[str, str], None]

    @property
    def function(self) -> str:
        """As `name`, but the same for all that compute one function, such as `math.asin` and `np.arcsin`."""
        return (self.primitive.like or self.primitive).name

    def has(self, *traits: Trait) -> bool:
        """Whether the op has any of them. `a += b` has those of `a + b`."""
        op = self.primitive.like if Trait.IN_PLACE in self.primitive.traits else None
        return any(trait in (op or self.primitive).traits for trait in traits)

    def argument(self, position: int, *names: str) -> Value | None:
        """The type of an operand that may be given by position or by one of these names, or left out."""
        given = [*self.types[position : position + 1], *(self.keywords[n] for n in names if n in self.keywords)]
        return given[0] if given else None


class Domain(Generic[F]):
    """A lattice of hashable facts, with transfer functions. A fact about an array holds for each element.

    None is the top of every domain: nothing is known. `join`, `widen`, `includes` and `holds` never see it.
    """

    def join(self, a: F, b: F) -> F | None:
        return a if a == b else None

    def widen(self, old: F, new: F) -> F | None:
        """An upper bound of both, such that every chain of widenings ends."""
        return self.join(old, new)

    def includes(self, wide: F, narrow: F) -> bool:
        return self.join(wide, narrow) == wide

    def constant(self, value: Any) -> F | None:
        """The best fact about a real number, or about all the elements of a real array."""
        return None

    def holds(self, fact: F, value: Any) -> bool:
        """Whether the fact is true of a real number or array."""
        best = self.constant(value)
        return best is not None and self.includes(fact, best)

    def integers(self, low: float, high: float) -> F | None:
        """The fact about a size or an item of a `range` within these bounds, which may be infinite."""
        return None

    def transfer(self, operation: Operation[F]) -> F | None:
        """The fact about the result or, for an operation that writes, about what it writes."""
        return None

    def narrow(self, test: Operation[F], truth: bool) -> Sequence[F | None]:
        """The facts about a test's operands in the branch where it has this truth."""
        return test.facts

    def assume(self, value: Value | str, fact: F) -> Value:
        """An argument of this type, with this fact about each number and array in it."""
        abstract = parse(value) if isinstance(value, str) else value
        if not isinstance(abstract, Value):
            raise refusal("usage", f"assume() takes a type such as 'f64[N]', not a {type(value).__name__}")
        try:
            hash((self, fact))
        except TypeError as error:
            raise blame(self, f"assume needs a domain and a fact that are hashable: {error}") from None

        def mark(leaf: Value) -> Value:
            return with_facts(leaf, DomainFacts.make((dict(facts_of(leaf).known) | {self: fact}).items()))

        marked = map_leaves(abstract, mark)
        if fact is not None and not any(facts_of(part).known for part in inside(marked)):
            raise refusal("usage", f"{abstract} holds no int, float, complex or array for a fact to be about")
        return marked

    def of(self, value: Any) -> F | None:
        """The fact about all that is in an abstract value, or in what a rule captured."""
        if isinstance(value, (*_PYTHON_NUMBERS, np.generic)):
            plain = value.item() if isinstance(value, np.generic) else value + 0  # a guard's number is of a subclass
            return self.of(Const(plain))
        value = value if isinstance(value, Value) else getattr(value, "type", None)
        if isinstance(value, Items | Many | Record | Union):
            return self.join_all(self.of(part) for part in value.parts if part is not NEVER)
        number = value.known if isinstance(value, Array) else value
        if isinstance(number, Const) and scalar_kind(number) in _PYTHON_NUMBERS:
            return ask(self, "constant", number.value)  # type: ignore[no-any-return]
        if isinstance(number, Symbolic):
            low = 1 if sizes.less(0, number.size) else -math.inf
            return ask(self, "integers", low, math.inf)  # type: ignore[no-any-return]
        return dict(facts_of(value).known).get(self)  # type: ignore[return-value]

    def join_all(self, facts: Iterable[F | None]) -> F | None:
        """The join of facts, any of which may be None."""
        return functools.reduce(functools.partial(joined, self), list(facts) or [None])


def dtype_of(value: Value) -> np.dtype[Any] | type | None:
    """The dtype of an array or a NumPy scalar, the class of a Python number, and otherwise None."""
    if isinstance(value, Array):
        return value.dtype
    return kind if (kind := scalar_kind(value)) in _PYTHON_NUMBERS else None


def size_bounds(size: Size) -> tuple[float, float]:
    """The least and the most that the length of an axis can be."""
    return (size, size) if isinstance(size, int) else (1 if sizes.less(0, size) else 0, math.inf)
