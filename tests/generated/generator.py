"""Seeded, well-formed programs that mix what anfer must get right.

A program defines `main(x, m, s, n, flag, ...)`: a vector of N, a matrix of M by N, a float, a small int and a bool.
`call(function, x, m, s, n, flag)` calls it, or a compiled form of it, with any further arguments and in the
surroundings that the program asks for. `state()` gives what the calls have left in the module.
"""

import random
import re

import numpy as np
from attrs import frozen

from tests.generated import ordinary
from tests.generated.kinds import KINDS
from tests.generated.writer import Writer

SYMBOLIC = ("f64[N]", "f64[M, N]", "float", "int", "bool")
_PARAMETERS = ("x", "m", "s", "n", "flag")
_CASES = [(2, True), (0, False), (3, True), (1, False), (5, False)]


@frozen
class Sample:
    seed: int
    text: str
    edges: list
    smooth: bool

    @property
    def stands_alone(self):
        """Whether `main` depends only on its five arguments, so that its source and text IR can take its place."""
        return not any(e.arguments or e.changes or e.context or e.state or e.has_errors for e in self.edges)

    def inputs(self):
        rng = np.random.default_rng(self.seed)
        return [(rng.normal(size=4), rng.normal(size=(3, 4)), float(rng.normal()), n, flag) for n, flag in _CASES]


def kinds_for(seed):
    """One program in four is ordinary throughout. The others mix in up to three kinds."""
    pick = random.Random(f"kinds {seed}")
    return pick.sample(list(KINDS), pick.choice([0, 0, 1, 1, 1, 2, 2, 3]))


def program(seed, kinds=(), smooth=False, faulty=False):
    """A `smooth` program gives a float that can be differentiated. A `faulty` one has a line marked `# fault`."""
    pick = random.Random(seed)
    usable = [[edge for edge in KINDS[kind] if edge.statements(smooth)] for kind in kinds]
    edges = [pick.choice(choices) for choices in usable if choices]
    parameters = ", ".join([*_PARAMETERS, *(name for edge in edges for name in edge.arguments)])
    own = [
        *(edge.definitions.strip() for edge in edges if edge.definitions),
        "\n".join([f"def main({parameters}):", *Writer(pick, smooth, edges).body(faulty)]),
        _caller(pick, edges),
        f"def state():\n    return [{', '.join(part for edge in edges for part in edge.state)}]\n",
    ]
    return Sample(seed, _with_definitions("\n\n\n".join(own)), edges, smooth)


def _caller(pick, edges):
    lines = [edge.setup for edge in edges if edge.setup]
    for edge in edges:
        for n, _ in _CASES[1:]:
            if edge.changes and pick.random() < 0.6:
                lines.append(f"if n == {n}: {pick.choice(edge.changes)}")
    arguments = ", ".join([*_PARAMETERS, *(value for edge in edges for value in edge.arguments.values())])
    contexts = ", ".join(edge.context for edge in edges if edge.context)
    lines.append((f"with {contexts}: " if contexts else "") + f"return function({arguments})")
    return "\n    ".join([f"def call(function, {', '.join(_PARAMETERS)}):", *lines])


def _with_definitions(text):
    """The text after those of the ordinary definitions that it uses."""
    imports, *definitions = ordinary.DEFINITIONS.strip().split("\n\n\n")
    names = {*re.findall(r"\w+", text), *(["pong"] if "ping" in text else [])}
    used = [each for each in definitions if re.search(r"(?:def|class) (\w+)", each)[1] in names]
    return "\n\n\n".join([imports, *used, text])
