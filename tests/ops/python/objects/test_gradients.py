"""A gradient through a part of the data model is right, or refused."""

import numpy as np
import pytest

import anfer

SOURCE = """
    import dataclasses, enum, functools, typing
    class Vector(typing.NamedTuple):
        x: object
        def __add__(self, other): return Vector(self.x * other.x)
    class Cached:
        def __init__(self, x): self.x = x
        @functools.cached_property
        def square(self): return self.x * self.x
    class Slotted:
        __slots__ = ("x",)
        def __init__(self, x): self.x = x * x
    @dataclasses.dataclass(frozen=True)
    class Finished:
        x: object
        def __post_init__(self): object.__setattr__(self, "square", self.x * self.x)
    @dataclasses.dataclass(frozen=True)
    class Initialised:
        x: object
        def __init__(self, x): object.__setattr__(self, "x", x * x)
    @dataclasses.dataclass
    class Derived:
        x: object
        def __post_init__(self): self.square = self.x * self.x
    @dataclasses.dataclass(frozen=True, slots=True)
    class Logged:
        x: object
        factor: dataclasses.InitVar[object]
        log: list = dataclasses.field(default_factory=list, init=False)
        def __post_init__(self, factor): self.log.append(self.x * factor)
    @dataclasses.dataclass
    class InPlace:
        x: object
        def __post_init__(self): self.x *= self.x
    def squared_in_place(x):
        y = x + 0
        InPlace(y)
        return y
    def replaced_in_loop(x):
        made = Finished(x)
        while made.x[0] < 40:
            made = dataclasses.replace(made, x=made.x + 1)
        return (made.x - 39) ** 2
    class Squaring:
        def __set__(self, instance, value): vars(instance)["x"] = value * value
    class Described:
        x = Squaring()
        def __init__(self, x): self.x = x
    class Power(enum.Enum):
        SQUARE = 2
        def __init__(self, n): self.n = n
        @property
        def exponent(self): return self.n
        def apply(self, x): return x ** self.n
    def main(x):
        return np.sum({})
"""
FOLLOWED = [
    "(Vector(x) + Vector(x)).x",
    "Slotted(x).x",
    "Finished(x).square",
    "Initialised(x).x",
    "Derived(x).square",
    "dataclasses.replace(Derived(2 * x), x=x).square",
    "[Derived(each) for each in x][0].square + x[1] ** 2",
    "Logged(x, factor=x).log[0]",
    "squared_in_place(x)",
    "replaced_in_loop(x)",
    "x * x * Cached(np.ones(2)).square",
    "x ** Power.SQUARE.n",
    "x ** Power.SQUARE.exponent",
    "Power.SQUARE.apply(x)",
]
HIDDEN = ["Cached(x).square", "Described(x).x"]
X = np.array([1.0, 3.0])


@pytest.mark.parametrize("square", FOLLOWED)
def test_gradient(module_of, square):
    np.testing.assert_allclose(anfer.grad(module_of(SOURCE.format(square)).main)(X), 2 * X)


def test_a_gradient_through_post_init_can_be_lowered(module_of):
    program = anfer.optimize(anfer.grad(module_of(SOURCE.format("Derived(x).square")).main), X)
    np.testing.assert_allclose(anfer.lower(program)(X), 2 * X)


@pytest.mark.parametrize("square", HIDDEN)
def test_code_that_runs_unseen_is_refused(module_of, square):
    with pytest.raises(anfer.AnferError, match="gradient"):
        anfer.grad(module_of(SOURCE.format(square)).main)(X)
