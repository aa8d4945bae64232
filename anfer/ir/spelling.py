"""How a primitive is written in source code."""

from collections.abc import Callable
from typing import Any

from attrs import frozen


@frozen
class Function:
    """A call of `module.name`. The name may be dotted, as in `add.outer`."""

    module: str
    name: str


@frozen
class Method:
    """A call of a method of the first operand."""

    name: str


@frozen
class Attribute:
    """An attribute of the only operand."""

    name: str


@frozen
class Operator:
    """An infix operator, or a prefix one if there is one operand. `+=` and its like give the assigned value."""

    symbol: str


@frozen
class Helper:
    """A call of a function whose source is copied into the emitted code. It may call others like it."""

    function: Callable[..., Any]


@frozen
class Syntax:
    """A form of its own, which the back end knows by this name."""

    form: str


Spelling = Function | Method | Attribute | Operator | Helper | Syntax
