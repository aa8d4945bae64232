"""Random programs that jump, write, share memory and hide values in containers, against finite differences."""

import random
import runpy

import numpy as np
import pytest

import anfer

PRELUDE = """
import numpy as np

def bump(a, s):
    a[1] += 0.5 * np.sin(s * a[0])
    return a[::-1]

def descend(a, s, n):
    if n <= 0:
        return a, s
    b, t = descend(np.sin(a), s * 0.5, n - 1)
    b[0] = t * a[1]
    return b, np.cos(t)

class Box:
    def __init__(self, a, s):
        self.a, self.s = a, s

def main(x, y, n):
    a0, a1, a2 = x * 1.0, np.sin(x), np.ones(4)
    s0, s1, s2 = y, 0, x[0]
    numbers, arrays, table, box, pair = [y], [a0], {"a": a1, "s": y}, Box(a2, y), (a1, s2)
    f = np.cos
"""
ARRAYS = (
    *("{a}", "{a}", "x * {s}", "np.sin({A})", "np.tanh({A} * {A})", "{A} * np.cos({S})", "{a}[::-1]", "{a}.copy()"),
    *("arrays[-1]", "arrays[0]", 'table["a"]', "box.a", "pair[0]", "bump({a}, {S})", "({A} if {T} else {A})"),
    *("{a}.reshape(2, 2).T.ravel()", "np.asarray({A})", "{a}[[0, 0, 3, 1]]", "np.array([{S}, 1.0, {S}, 0])"),
    *("np.concatenate(arrays)[-4:]", "np.zeros(4)", "f({A})", "descend({A}, {S}, n)[0]"),
)
SCALARS = (
    *("{s}", "{s}", "y", "0.7", "{A}[{i}]", "x[{i}]", "np.sin({S} * {S})", "0.5 * ({S} + {S})", "np.mean({A})"),
    *("numbers[-1]", "numbers[0]", 'table["s"]', "box.s", "pair[1]", "np.sin(sum(numbers))", "float({S})", "f({S})"),
    *("({S} if {T} else {S})", "np.sin({A} @ {A})", "descend({A}, {S}, n)[1]"),
)
TESTS = ("n > 1", "n % 2 == {j}", "{s} > 0.1234", "{a}[{i}] < 0.4321")
STATEMENTS = (
    *("{a} = {A}", "{a} = {A}", "{s} = {S}", "{s} = {S}", "{s} += {S}", "{a} += {A}", "{a} *= np.cos({A})"),
    *("{a}[{i}] = {S}", "{a}[{i}] *= {S}", "{a}[1:] -= {A}[:3]", "{a}[:] = {A}", "{a}[[1, 1, 2]] = {A}[1:]"),
    *("numbers.append({S})", "numbers[0] = {S}", "arrays.append({A})", "arrays[-1][{i}] = {S}", "arrays.reverse()"),
    *('table["a"] = {A}', 'table["s"] *= {S}', "box.a = {A}", "box.a[{i}] += {S}", "box.s = {S}", "pair = ({A}, {S})"),
    *("{a}, {a} = {a}, {a}", "f = lambda v, w={S}: np.sin(v * w)", "f = np.tanh", "bump({A}, {S})"),
)
HEADERS = ("for i in range(n):", "for s2 in {a}:", "for i, s0 in enumerate(x):", "for a2 in arrays[:2]:", "if {T}:")
RESULT = "return np.sin({S}) + a0 @ np.cos(a1) + s0 * s1 + np.sum(a2 * x) + numbers[-1] + arrays[0] @ box.a"


def program(seed):
    pick = random.Random(seed)

    def filled(template, depth=0):
        parts = template.replace("}", "{").split("{")
        for position in range(1, len(parts), 2):
            hole = parts[position]
            if hole in "AST" and (depth < 2 or hole == "T"):
                parts[position] = (
                    "(" + filled(pick.choice({"A": ARRAYS, "S": SCALARS, "T": TESTS}[hole]), depth + 1) + ")"
                )
            else:
                parts[position] = (
                    str(pick.randrange(4 if hole == "i" else 2)) if hole in "ij" else hole.lower() + pick.choice("012")
                )
        return "".join(parts)

    def block(count, depth, in_loop):
        lines = []
        for _ in range(count):
            if depth < 3 and pick.random() < 0.25:
                header = pick.choice(HEADERS + HEADERS[-1:] * 2)
                lines += [filled(header), *block(pick.randint(1, 3), depth + 1, in_loop or header[0] == "f")]
                if header[0] == "i" and pick.random() < 0.5:
                    lines.append("    " + filled(pick.choice([RESULT, *["break", "continue"] * 2 * in_loop])))
                if header[0] == "i" and pick.random() < 0.4:
                    lines += ["else:", *block(pick.randint(1, 2), depth + 1, in_loop)]
            else:
                lines.append(filled(pick.choice(STATEMENTS)))
        return ["    " + line for line in lines]

    return PRELUDE + "\n".join([*block(pick.randint(3, 9), 0, False), "    " + filled(RESULT)]) + "\n"


def check(seed, folder, order):
    path = folder / f"generated_{seed}.py"
    path.write_text(program(seed))
    main = runpy.run_path(str(path))["main"]
    x = np.random.default_rng(seed).normal(size=4) * 0.7
    for n in (3, 0):
        assert anfer.value_and_grad(main)(x.copy(), 0.3, n)[0] == main(x.copy(), 0.3, n)
        anfer.check_grads(main, (x, 0.3, n), order, eps=1e-6, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_generated(seed, tmp_path):
    check(seed, tmp_path, order=1 if seed % 4 else 2)
