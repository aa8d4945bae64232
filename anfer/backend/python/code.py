"""Python statements and expressions whose variables have no names yet."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeAlias

from attrs import Factory, define

from anfer.ir.graph import Apply

# How tightly an expression binds. A bare tuple needs parentheses everywhere but at the top of a statement.
YIELD, TUPLE, CHOICE, OR, AND, NOT, COMPARISON, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER = range(15)
NUMBER, LITERAL, ATOM = range(15, 18)


@define(eq=False, repr=False, weakref_slot=False)
class Variable:
    wanted: str | None = None
    heavy: bool = False  # it may hold enough memory to be worth freeing
    own: bool = False  # the source of this very function has it, under the wanted name
    held: bool = False  # its release could be seen, so it is not freed early
    target: Variable | None = None  # where it is copied to, so that one name for both saves the copy
    source: Variable | None = None  # likewise, where it comes from
    name: str = ""
    uses: list[int] = Factory(list)  # positions of statements, in order
    loops: int = 0  # loops around its definition
    unsure: bool = False  # its name may be unbound by the time that it is freed


Part: TypeAlias = str | Variable


@define(eq=False, repr=False, weakref_slot=False)
class Expression:
    parts: list[Part]
    binding: int = ATOM
    depth: int = 0
    node: Apply | None = None
    operands: Sequence[Expression] = ()
    subscript: list[Part] | None = None  # its form between square brackets, if that differs
    piece: list[Part] | None = None  # its form inside an f-string, if it has one
    update: str | None = None  # the operator, if it is `a += b` or the like

    @property
    def variable(self) -> Variable | None:
        only = self.parts[0]
        return only if type(only) is Variable and len(self.parts) == 1 else None

    def within(self, binding: int) -> list[Part]:
        """The parts, as an operand that must bind at least so tightly."""
        return self.parts if self.binding >= binding else ["(", *self.parts, ")"]


def text(parts: Iterable[Part]) -> str:
    return "".join([part if type(part) is str else part.name for part in parts])  # type: ignore[union-attr]


def separated(items: Iterable[Sequence[Part]]) -> list[Part]:
    parts: list[Part] = []
    for item in items:
        parts += item
        parts.append(", ")
    return parts[:-1]


def negation(test: Expression) -> Expression:
    """An expression with the opposite truth."""
    if test.binding == NOT:
        return test.operands[0]
    return Expression(["not ", *test.within(NOT)], NOT, test.depth + 1, operands=[test])


@lru_cache
def is_identifier(name: str) -> bool:
    """Whether the parser reads the text as exactly this name."""
    normal = name.isascii() or unicodedata.is_normalized("NFKC", name)
    return normal and name.isidentifier() and not keyword.iskeyword(name) and name != "__debug__"


def identifier(name: str) -> str:
    if is_identifier(name):
        return name
    plain = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")
    return plain if is_identifier(plain) else f"{plain}_" if plain.isidentifier() else f"v{plain}"


@define(eq=False, repr=False, weakref_slot=False)
class Unpacking:
    """The left side of `a, *b = ...`."""

    items: list[Target]
    star: int | None = None


Target: TypeAlias = Variable | Unpacking


def variables(target: Target | None) -> list[Variable]:
    if isinstance(target, Unpacking):
        return [variable for item in target.items for variable in variables(item)]
    return [target] if target else []


@define(eq=False, repr=False, weakref_slot=False)
class Assign:
    """Defines the target. With no target the value is a whole statement."""

    target: Target | None
    value: Expression


@define(eq=False, repr=False, weakref_slot=False)
class Declare:
    """Defines a variable that gets its first value later."""

    variable: Variable


@define(eq=False, repr=False, weakref_slot=False)
class Copy:
    """Assigns all at once to variables that are already defined. `stored` ones stay in use up to here."""

    pairs: list[tuple[Variable, Expression]]
    stored: bool = False


@define(eq=False, repr=False, weakref_slot=False)
class Leave:
    """`return`, `raise`, `break` or `continue`."""

    word: str
    parts: list[Part] = Factory(list)
    value: Expression | None = None


@define(eq=False, repr=False, weakref_slot=False)
class Release:
    variables: list[Variable]


@define(eq=False, repr=False, weakref_slot=False)
class If:
    test: Expression
    then: Block
    otherwise: Block
    results: list[Variable] = Factory(list)


@define(eq=False, repr=False, weakref_slot=False)
class Carried:
    """A loop's variable, as the body sees it and as what follows sees it. The two share a name."""

    inside: Variable
    after: Variable
    shielded: bool  # a jump assigns it while a `finally` is still to run, so no other value may use the name


@define(eq=False, repr=False, weakref_slot=False)
class Loop:
    """`for target in iterable`, or `while True`."""

    start: Copy
    carried: list[Carried]
    iterable: Expression | None
    target: Target | None
    body: Block
    gathers: Variable | None = None  # the container that it fills, if the source had a comprehension


@define(eq=False, repr=False, weakref_slot=False)
class Clause:
    """`try`, `except`, `finally` or `with`, with an optional `as`."""

    word: str
    value: Expression | None
    target: Variable | None
    body: Block
    stored: bool = False  # the target is already defined


@define(eq=False, repr=False, weakref_slot=False)
class Guarded:
    clauses: list[Clause]


Statement: TypeAlias = Assign | Declare | Copy | Leave | Release | If | Loop | Guarded
Block: TypeAlias = list[Statement]


def leaves(block: Block) -> bool:
    return bool(block) and type(block[-1]) is Leave
