"""Seeded programs that repeat expressions among writes, views, containers, calls and jumps."""

import random

import numpy as np
import pytest

from anfer.optimizer import Rule
from tests.judge import load
from tests.optimizer.harness import V, W, optimized

PROLOGUE = """
import numpy as np
class Box:
    def __init__(self, v):
        self.v = v
def bump(v):
    v[0] += 1.0
    return v
def pair(p, q):
    return p + 1, (q, np.exp(q / 9))
def pick(t, flag):
    if flag:
        return t[0]
    return t[1][0]
def walk(t, k):
    return t if k <= 0 else walk((t[1][0], (t[0] * 1, t[1][1])), k - 1)
def keep(items, v):
    items.append(v)
def main(x, y, n, same):
    y = x[::-1] if same else y
    a, b, c, s = x + 1, y, np.exp(y / 9), 0.0
    t, items, table, box = pair(a, b), [a], {"k": b}, Box(c)
    def poke(v):
        nonlocal s
        s = s + v.sum()
"""
VALUES = [
    *(
        "{v}",
        "np.tanh({v})",
        "np.tanh(x)",
        "np.tanh(y)",
        "x * 1",
        "-(-{v})",
        "{v} * 1",
        "{v}[::-1]",
        "{v}.reshape(y.shape)",
    ),
    *("{v}.astype(np.float64)", "{v}.T.T", "{v} - 0", "x + y", "bump({v})", "pick(t, n > 1)", "t[0]", "t[1][-1]"),
    *(
        "items[0]",
        "items[-1]",
        "table['k']",
        "box.v",
        "np.tanh(x) + s",
        "np.cos(np.tanh(y).copy()[::-1])",
        "np.ones(np.tanh(x).shape)",
        "np.concatenate([x[2:], {v}[:2]])",
    ),
]
STATEMENTS = [
    *["{w} = {e}"] * 5,
    *("{w} += {e}", "{w}[1] = s + 2", "{e}", "s = s + ({e}).sum()", "s = s + np.tanh(x).sum()", "poke({e})"),
    *("t = pair({e}, {v})", "t = ({e}, t[1])", "t = walk(t, n)", "items.append({e})", "keep(items, {e})"),
    *("items[0] = {e}", "items = [{e}, {v}]", "table['k'] = {e}", "table = {{'k': {e}}}", "box.v = {e}"),
    *(
        "box = Box({e})",
        "print(({e}).sum())",
        "s = s + ({e} is {v})",
        "x[n + 1]",
        "table['more'] = items",
        "box.items = [items, table]",
        "items.reverse()",
        "box = Box(table['k'])",
        "s = s + {v}.shape[0] + len(y)",
        "({e})[0] = 3.0",
    ),
]
HEADS = ["if n > 1:", "if a[1] > b[2]:", "for i in range(n):", "for i in range(n):", "for item in items[:2]:", "try:"]
RESULTS = ["a", "b", "c", "s", "t", "t[0]", "items", "table['k']", "box.v", "a + b", "table", "box"]
RULES = [Rule(lambda a: np.negative(-a), lambda a: a), Rule(lambda a: a * 1, lambda a: a)]


def block(pick, depth, in_loop):
    def name():
        return pick.choice("abcxy")

    for _ in range(pick.randint(1, 4) if depth else pick.randint(4, 10)):
        if depth < 2 and pick.random() < 0.2:
            yield (head := pick.choice(HEADS))
            yield from ("    " + line for line in block(pick, depth + 1, in_loop or head.startswith("for")))
            if head == "try:":
                yield from ("except IndexError:", "    s = s - 1")
        elif depth and pick.random() < 0.1:
            yield f"if s > 3: {pick.choice(['break', 'continue']) if in_loop else 'return a'}"
        else:
            value = pick.choice(VALUES).format(v=name())
            yield pick.choice(STATEMENTS).format(w=pick.choice("abc"), v=name(), e=value)


def source(seed):
    pick = random.Random(seed)
    lines = [*block(pick, 0, False), f"return {', '.join(pick.sample(RESULTS, pick.randint(1, 3)))}"]
    return PROLOGUE + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize("seed", range(60))
def test_optimizing_changes_nothing(seed, tmp_path):
    (path := tmp_path / f"random_{seed}.py").write_text(source(seed))
    cases = [(V, W, n, same) for n in (0, 2, 3) for same in (False, True)]
    types = ["f64[N + 3]", "f64[N + 3]", "int", "bool"] if seed % 3 == 0 else None
    optimized(load(path).main, *cases, rules=RULES * (seed % 2), types=types)


def test_the_programs_exercise_the_passes(tmp_path):
    changed = set()
    for seed in range(20):
        (path := tmp_path / f"random_{seed}.py").write_text(source(seed))
        report = optimized(load(path).main, (V, W, 2, False)).report
        changed.update(name for name, tally in report.passes.items() if tally.count)
    assert changed >= {"inline", "tuples", "forward", "flatten", "dead", "idle", "common"}
