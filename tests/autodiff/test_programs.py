"""Whole programs against finite differences."""

import numpy as np
import pytest

import anfer
from anfer.ir.verify import verify
from anfer.ops.nests import leaves
from tests.autodiff.programs import PROGRAMS

OF_ARRAYS = [
    name for name, (_, points) in PROGRAMS.items() if type(points[0][0]) is np.ndarray and "global" not in name
]
THIRD_ORDER = ("loop_else", "accumulated_in_place", "mutual_recursion", "object_with_state", "repeated_store")


@pytest.mark.parametrize("name", PROGRAMS)
def test_first_and_second_order(name):
    function, points = PROGRAMS[name]
    for position, point in enumerate(points):
        anfer.check_grads(function, point, order=1 if position else 2)


@pytest.mark.parametrize("name", THIRD_ORDER)
def test_third_order(name):
    function, points = PROGRAMS[name]
    anfer.check_grads(function, points[0], order=3)


@pytest.mark.parametrize("name", OF_ARRAYS)
def test_the_program_is_well_formed_and_its_source_stands_alone(name):
    function, points = PROGRAMS[name]
    for first, *rest in points:
        program, namespace = anfer.optimize(anfer.value_and_grad(function), first, *rest), {}
        verify(program.graph)
        assert "from anfer" not in program.source
        exec(program.source, namespace)
        given = first.copy()
        value, gradient = found = namespace[name](given, *rest)
        assert np.array_equal(given, first)
        assert value == function(first.copy(), *rest)
        assert gradient.flags.writeable
        assert not any(np.shares_memory(gradient, other) for other in leaves([given, rest], [given, rest]))
        assert np.array_equal(found[1], anfer.grad(function)(given, *rest))
