"""The grammar of ordinary code, which every program draws on."""

from tests.generated.grammar import Grammar

DEFINITIONS = """\
import contextlib
import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

SCALE = 0.75
TABLE = np.array([0.5, -1.5, 2.0])


class Box:
    def __init__(self, v):
        self.v = v
        self.calls = 0

    def push(self, w):
        self.calls += 1
        self.v = self.v * 0.5 + w
        return self.v

    @property
    def total(self):
        return self.v.sum()


class Pair(NamedTuple):
    v: np.ndarray
    k: float


@dataclass
class Affine:
    w: np.ndarray
    b: float = 0.25

    def __call__(self, v):
        return self.w * v + self.b


def twice(f, v):
    return f(f(v))


def blend(a, b, weight=0.5, *more, shift=0.0):
    for extra in more:
        a = a + extra
    return a * weight + b + shift


def halve_in_place(v):
    v *= 0.5
    return v


def down(v, k):
    return v if k <= 0 else np.sin(down(v * 0.5, k - 1)) + v


def ping(v, k):
    if k > 0:
        return pong(v + 1.0, k - 1)
    return v, k


def pong(v, k):
    return ping(v * 0.5, k - 1) if k > 0 else (v, k)


def scaled(v, count):
    for i in range(count):
        yield v * i


def gather(v, k, into):
    if k > 0:
        into.append(v * k)
        gather(v, k - 1, into)
    return into


def noisy(items):
    for item in items[:3]:
        print("yield")
        yield item
        item[0] += 1.0


def nested(value, k):
    return value if k <= 0 else nested([value, k], k - 1)


def with_state(a):
    def update(b):
        nonlocal a
        a = a * 0.5 + b
        return a

    return update

"""

SMOOTH = {
    "vec": [
        "({vec} + {vec})", "({vec} - {num})", "({vec} * {num})", "np.tanh({vec} * {vec})", "np.sin({vec})", "(-{vec})",
        "({vec} / (2 + np.cos({vec})))", "{vec}[::-1]", "{vec}.copy()", "({vec} * 1)", "({vec} + 0.0)", "(-(-{vec}))",
        "{mat}[0]", "{mat}[-1]", "{mat}.sum(axis=0)", "{mat}.mean(0)", "({mat}.T @ np.tanh({mat} @ {vec}))",
        "{mat}.T[:, 0]", "np.roll({vec}, 1)", "np.cumsum({vec})", "{vec}.reshape(-1, 1).reshape(-1)",
        "np.asarray({vec})", "np.concatenate([{vec}[1:], {vec}[:1]])",
        "np.where(np.arange(len(x)) > {int}, {vec}, {num})", "np.zeros_like({vec})", "({vec} if {bool} else {vec})",
        "{fun}({vec})", "twice({fun}, {vec})", "down({vec}, {int} % 3)", "ping({vec}, {int} % 4)[0]",
        "blend({vec}, {vec})", "blend({vec}, b={vec}, shift={num})", "blend(*{pair}, 0.25, {vec})", "{pair}[0]",
        "{pair}[-2]", "{list}[0]", "{list}[-1]", "{list!s}[{int} % len({same})]", "sum({list})",
        "np.stack({list}).mean(axis=0)", "sum(each * 0.5 for each in {list})", "{dict}['v']", "{box!s}.v",
        "{box!s}.push({vec})", "Pair({vec}, {num}).v", "Affine({vec})({vec})", "functools.reduce(np.add, {list})",
        "({vec}, {vec})[{int} % 2]", "np.full(len(x), {num})", "np.einsum('ij,j->j', {mat}, {vec})", "{boxes}[-1].v",
        "{grid}[0][-1]",
    ],
    "mat": [
        "({mat} + {vec})", "np.tanh({mat} * {mat})", "{mat}[::-1]", "{mat}.T.T", "{mat}.copy()", "({mat} * {num})",
        "np.outer({mat}[:, 0], {vec})", "({mat} - {mat}.mean(axis=1, keepdims=True))",
        "{mat}.reshape(-1).reshape(m.shape)",
    ],
    "num": [
        "0.5", "-2.0", "SCALE", "TABLE[{int} % 3]", "{vec}.sum()", "{vec}[0]", "{vec}[-1]", "np.tanh({vec} @ {vec})",
        "{mat}[0, -1]", "np.mean({mat})", "({num} * 0.5 + {num})", "math.sin({num})", "float({num})", "{pair}[1]",
        "{dict}['k']", "{box!s}.total", "({num} if {bool} else {num})", "({int} * 0.5)", "{dict}.get('other', {num})",
        "{blob}.sum()",
    ],
    "int": [
        "0", "1", "2", "len(x)", "m.shape[0]", "len({list})", "({int} + 1)", "({int} // 2)", "({int} * {int} % 5)",
        "min({int}, 2)", "({int} if {bool} else {int})", "{box!s}.calls", "int({bool})", "{blob}.ndim",
        "{blob}.size % 4", "len({boxes})",
    ],
    "bool": [
        "True", "({int} > {int})", "({int} == {int})", "(not {bool})", "({bool} and {bool})", "({bool} or {bool})",
        "(0 < {int} <= 2)", "({vec}.ndim == 1)", "('v' in {dict})", "({opt!s} is None)", "(np.cos({num}) > 0.31234)",
        "isinstance({thing}, np.ndarray)", "({blob}.shape == x.shape)", "('other' in {dict})",
    ],
    "opt": [
        "None", "{vec}", "({vec} if {bool} else None)",
    ],
    "pair": [
        "({vec}, {num})", "Pair({vec}, {num})", "{pair}[::-1][::-1]", "({pair} if {bool} else {pair})",
    ],
    "list": [
        "[{vec}]", "[{vec}, {vec}]", "({list} + [{vec}])", "[each * 0.5 for each in {list}]", "list({list})",
        "{list}[::-1]", "[{vec} * j for j in range({int} % 3 + 1)]", "[*{list}, {vec}]", "[row for row in {mat}]",
        "{list}[:2]", "{grid}[-1]", "gather({vec}, {int} % 3, {list})",
    ],
    "dict": [
        "{{'v': {vec}, 'k': {num}}}", "dict(v={vec}, k={num})", "{{**{dict}, 'k': {num}}}",
    ],
    "box": [
        "Box({vec})", "{boxes}[0]", "({box} if {bool} else {box})",
    ],
    "fun": [
        "np.sin", "np.negative", "(lambda u: u * 0.5 + {vec!s})", "(lambda u, k={num}: np.tanh(u * k))",
        "(lambda u: u)", "functools.partial(blend, {vec})", "({fun} if {bool} else {fun})", "Affine({vec}, {num})",
    ],
    "blob": [
        "{vec}", "{mat}", "{blob}.T", "np.tanh({blob})", "{blob}.reshape(-1)[:9]",
        "np.stack([{blob!s}, {same}]).sum(axis=0)", "({blob} if {bool} else {blob})", "np.asarray({blob}.sum())",
        "np.append({blob}.reshape(-1)[:5], {num})", "{blob}.reshape(1, -1)", "({blob} * {num})",
    ],
    "boxes": [
        "[{box}]", "[{box!s}, {same}]", "[Box(each) for each in {list}[:3]]", "{boxes}[:2] + [{box}]",
    ],
    "grid": [
        "[{list}]", "[{list!s}, {same}]", "[[each] for each in {list}[:3]]", "{grid}[:2] + [{list}]",
    ],
    "thing": [
        "{int}", "{num}", "None", "'text'", "{vec}", "({thing} if {bool} else {thing})",
    ],
}  # fmt: skip
ROUGH = {
    "vec": [
        "{vec}.astype(np.float32)", "({vec} * np.float32(2))", "np.maximum({vec}, {num})", "np.abs({vec})",
        "np.sort({vec})", "({vec} > {num}) * 1.0", "{vec}[np.argsort({vec})]", "np.clip({vec}, -1, 1)",
        "halve_in_place({vec})", "({vec} ** 2 % 3)", "sum(scaled({vec}, {int} % 3 + 1))",
        "np.add({vec}, {vec}, out={vec!s})", "({vec} - np.arange(len(x)))", "(0.0 - {vec})", "next(noisy({list}))",
        "np.random.default_rng({int} % 3).normal(size=len(x))",
    ],
    "num": [
        "-0.0", "{vec!s}[{same} > 0].sum()", "max({num}, {num})", "{vec}.max()", "np.float32({num})", "abs({num})",
    ],
    "int": [
        "int(np.argmax({vec}))", "len({vec!s}[{same} > 0])", 'len(f"{{{int!s}}}")',
    ],
    "bool": [
        "({num} > {num})", "({vec} > 0).any()", "({vec!s} is {vec!s})", "any(each[0] > 0 for each in {list})",
        "({list!s} is {list!s})", "({box!s} is {box!s})",
    ],
    "list": [
        "list(map({fun}, {list}))", "list(scaled({vec}, 2))", "([{vec}] * 2)", "sorted({list}, key=np.sum)",
        "list(noisy({list}))",
    ],
    "fun": [
        "with_state({vec})", "{box!s}.push", "halve_in_place",
    ],
    "blob": [
        "{blob}.astype(np.float32)", "({blob} > 0).astype(np.int8)", "{blob!s}[{same} > 0]", "({blob} * 2)",
        "{blob}[..., None][..., 0]",
    ],
    "thing": [
        "({thing}, {int})[:{int} % 3]", "nested({num}, {int} % 3)", "{pair}", "str({int})", "{bool}",
    ],
}  # fmt: skip
SMOOTH_STATEMENTS = [
    "{list!s}.append({vec})", "{list!s}[0] = {vec}", "{dict!s}['v'] = {vec}", "{dict!s}['k'] = {num}",
    "{box!s}.v = {vec}", "{num!s} += {num}", "{int!s} = ({same} + {int}) % 7", "{vec!s}, {num!s} = {pair}",
    "{vec!s}, *_ = {list}", "if {opt!s} is not None: {vec!s} = {first} * 0.5", "{box!s}.push({vec})",
    "{vec!s} = {same} * 1.0; {same}[0] = {num}", "{vec!s} = {same} * 1.0; {same} += {vec}",
    "assert {vec}.shape == x.shape", "{grid!s}[0].append({vec})", "{boxes!s}.append({box})", "{boxes!s}[-1].v = {vec}",
    "if isinstance({thing!s}, np.ndarray): {vec!s} = {first} * 0.5",
]  # fmt: skip
ROUGH_STATEMENTS = [
    "{vec!s}[0] = {num}", "{vec!s} += {vec}", "{vec!s}[1:] = {vec}[:-1]", "{mat!s}[0] *= {num}",
    "{mat!s}[:, -1] = {num}", "{vec!s}[{same} < 0] = 0.0", "{list!s}[-1] += {vec}", "{dict!s}['v'] *= 0.5",
    "{box!s}.v -= {num}", "{list!s} += [{vec}]", "if len({list!s}) > 1: {vec!s} = {first}.pop()",
    "{list!s}.insert(0, {vec})", "{list!s}.reverse()", "print({int}, {bool})", "{dict!s}['other'] = {num}",
    "{dict!s}.pop('other', None)", "{dict!s}.update(k={num})", "{vec}[n]", "{int} // n",
    "if {bool} and n == 3: raise ValueError('planned')", "{vec!s}.fill({num})", "{fun}({vec})",
    'print(f"{{{num!s}:.3f}}")', "{grid!s}[-1] = {list}", "{grid!s}[0][0] += 1",
    "for item in noisy({list}): item *= 0.5", "{boxes!s}[0].calls += {int}", "{blob!s} *= 2",
    "{list!s}[:] = {list}[:3]", "{dict!s}.setdefault('other', {num})",
]  # fmt: skip
FAULTS = [
    "{vec} + np.ones(11)", "{mat} @ {mat}", "{mat}.reshape(11, -1)", "{vec}[:, 0]", "{mat}.sum(axis=2)", "{vec}[50]",
    "np.concatenate([{vec}, {mat}])", "{mat} + {mat}.T", "np.stack([{vec}, {vec}[1:]])", "{vec} @ {mat}",
    "{fun}({vec})[0, 0]",
]  # fmt: skip
START = {
    "vec": ["x", "m[0] * s"], "mat": ["m"], "num": ["s", "0.25"], "int": ["n", "1"], "bool": ["flag"], "opt": ["None"],
    "pair": ["(x, s)"], "list": ["[x]", "[x * 2, m[-1]]"], "dict": ["{'v': x, 'k': s}"], "box": ["Box(x)"],
    "fun": ["np.cos"], "blob": ["x * 1.0"], "boxes": ["[box_0]"], "grid": ["[list_0]"], "thing": ["None"],
}  # fmt: skip

ORDINARY = Grammar(
    start=START, smooth=SMOOTH, rough=ROUGH, smooth_statements=SMOOTH_STATEMENTS, rough_statements=ROUGH_STATEMENTS
)
