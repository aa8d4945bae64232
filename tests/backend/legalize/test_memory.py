"""Writes, views, containers and control flow, each lowered and held against CPython, and what is refused."""

import copy
import dataclasses

import numpy as np
import pytest

import anfer
from anfer.ops import array
from tests.backend.legalize.judging import M, assert_behaves_alike, assert_refused_at_the_mark, case, lowered, named

RIGHT, REFUSED = [], []


@case(RIGHT)
def a_view_sees_later_writes(m, n):
    row, column = m[1], m.T[2]
    m[1, 2] = n
    row *= 2
    column[::2] = -1
    return row, column


@case(RIGHT)
def overlapping_slices(m, n):
    m[1:] += m[:-1]
    m[:, ::-1] = m
    np.multiply(m[0], n, out=m[2])


@case(RIGHT)
def parts_of_a_split(m, n):
    left, right = np.split(m, 2, axis=1)
    right[0] = left[2] * n
    return left + right


@case(RIGHT)
def three_buffers_rotate(m, n):
    a, b, c = m, m + 1, m * 2
    for i in range(n):
        a[0] = b[1] + c[2] * i
        a, b, c = b, c, a
    return a + c


@case(RIGHT)
def a_write_in_one_branch(m, n):
    if m[0, 0] + n > 0:
        m[0] = 1
    elif n:
        return m[1] * 2
    return m[0].copy()


@case(RIGHT)
def jumps(m, n):
    total = np.float64(0)
    for row in m:
        for x in row:
            if x < -2:
                continue
            if x > n:
                break
            total += x
        else:
            total *= 2
    return total


@case(RIGHT)
def a_while_loop_that_returns(m, n):
    while True:
        m = m * 0.5
        if abs(m).max() < 1 / (n + 1):
            return m


@case(RIGHT)
def a_number_becomes_a_vector(m, n):
    total = 0
    for row in m:
        total = total + row * n
    return total


@case(RIGHT)
def a_list_is_indexed_by_the_counter(m, n):
    parts = [m[0], m[1, :2], m]
    for i in range(3):
        parts[i] = parts[i] * n
    return parts


@case(RIGHT)
def a_list_grows_and_is_returned(m, n):
    found = [(0, m[0] * 1)]
    for i in range(n):
        if i % 2:
            found.append((i, found[-1][1] + i))
    return found, len(found)


@case(RIGHT)
def an_optional_value(m, n):
    best = None
    for i in range(n):
        if best is None or m[i % 3].sum() > best.sum():
            best = m[i % 3] + 0
    return best


@dataclasses.dataclass
class Particle:
    place: np.ndarray
    hits: int = 0


@case(RIGHT)
def an_instance_changes_in_a_loop(m, n):
    particle, table = Particle(m[0] * 1), {"sum": 0.0}
    for _ in range(n):
        particle.place += m[2]
        particle.hits += 1
        table["sum"] += float(particle.place[0])
    return particle, table


@case(RIGHT)
def zip_enumerate_and_reversed(m, n):
    return sum((i * a[::-1] + b for i, (a, b) in enumerate(zip(reversed(m), m[: n + 1]), 1)), m[0])


@named(RIGHT)
@pytest.mark.parametrize("declared", ["f64[3, 4]", "f64[N + 2, 4]"])
def test_it_gives_the_same(function, declared):
    program = lowered(function, anfer.spec(declared), anfer.spec("int"))
    for n in (0, 1, 2, 5):
        assert_behaves_alike(program, function, lambda: (M.copy(), n))  # noqa: B023


@case(REFUSED)
def printing(m, n):
    print(n)  # refused
    return m


@case(REFUSED)
def either_array_is_written(m, n):
    other = m + 1
    (m if n else other)[0] = 0
    return other * 2  # refused


@case(REFUSED)
def a_stored_array_is_written(m, n):
    history, state = [], m * 1
    for _ in range(n):  # refused
        history.append(state)
        state += 1
    return np.array(history)


@case(REFUSED)
def the_rank_depends_on_the_path(m, n):
    return (m if n else m[0]).sum()  # refused


@case(REFUSED)
def the_class_depends_on_the_path(m, n):
    return isinstance(n if n else 0.5, int)  # refused


@named(REFUSED)
def test_it_is_refused_at_the_line(function):
    assert_refused_at_the_mark(function, M, 1)


def test_an_exception_keeps_its_class():
    def checked(m, n):
        if n < 0:
            raise ValueError(f"{n} is negative")
        return m[n]

    program = lowered(checked, M, 1)
    assert program(M, 2).tolist() == M[2].tolist()
    for n, exception in ((-1, ValueError), (3, IndexError)):
        with pytest.raises(exception):
            program(M, n)


def test_a_written_argument_must_not_overlap_another():
    def shifted(a, b):
        a[0] = 1
        return b[0]

    with pytest.raises(ValueError, match="shares memory"):
        lowered(shifted, M[0], M[1])(*[copy.copy(M)[0]] * 2)


def test_a_back_end_says_what_is_legal():
    program = anfer.specialize(lambda m: np.var(np.tanh(m) * 2, axis=0), M)
    kept = anfer.lower(program, [np.var, *array.operations()])
    assert kept.counts()["var"] == 1 and np.allclose(kept(M), program(M))
    with pytest.raises(anfer.AnferError, match=r"cannot lower tanh"):
        anfer.lower(program, array.operations() - {array.tanh})


def test_a_lowered_program_is_not_lowered_again():
    with pytest.raises(anfer.AnferError, match="lowered already"):
        anfer.lower(lowered(lambda m: m * 2, M))
