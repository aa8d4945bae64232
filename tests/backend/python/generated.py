"""Random programs that are dense in what variable naming can get wrong: copies, jumps, cleanups and closures."""

import random

NAMES = "abcd"


class Writer:
    def __init__(self, seed, arrays):
        self.random, self.arrays, self.loops = random.Random(seed), arrays, 0

    def name(self):
        return self.random.choice(NAMES)

    def number(self):
        return f"int({self.name()}[0])" if self.arrays else self.name()

    def test(self):
        simple = f"{self.number()} % {self.random.randint(2, 3)}"
        other = f"{self.number()} > {self.number()}"
        return self.random.choice([simple, other, f"{simple} and {other}", f"not ({simple} or {other})"])

    def value(self, depth=2):
        if depth == 0 or self.random.random() < 0.3:
            return self.name()
        a, b = self.value(depth - 1), self.value(depth - 1)
        options = [f"({a} + {b}) % 17", f"({a} * 3 - {b}) % 13", f"({a} if {self.test()} else {b})", f"noted({a})"]
        return self.random.choice([*options, f"pair({a}, {b})[{self.random.randint(0, 1)}]"])

    def block(self, depth, looping):
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, looping)]
        if self.random.random() < 0.25:
            lines.append(
                self.random.choice(["break", "continue"] * looping * 2 + [f"return {self.value()}, a", "pass"])
            )
        return ["    " + line for line in lines]

    def statement(self, depth, looping):
        x, y = self.random.sample(NAMES, 2)
        kind = self.random.randrange(16 if depth else 8)
        if kind < 8:
            return [
                [f"{x} = {self.value()}"],
                [f"{x} = {y}"],
                [f"{x}, {y} = {y}, {self.value(1)}"],
                [f"{x}, {y} = pair({self.value(1)}, {x})"],
                [f"{x} += {self.value(1)} % 5"],
                [f"print(7 // (({self.number()} + e) % 5))"],
                [f"{x} = sum([{y} + k for k in range({self.number()} % 3)], {x})"],
                [f"{x} = (lambda v: v + {y})({x})" if self.random.random() < 0.2 else f"{x} = {x} + 1"],
            ][kind]

        def inner(looping=looping):
            return self.block(depth - 1, looping)

        self.loops += 1
        if kind == 8:
            return [f"if {self.test()}:", *inner()]
        if kind in (9, 10):
            return [f"if {self.test()}:", *inner(), f"elif {self.test()}:", *inner(), "else:", *inner()]
        if kind == 11:
            return [f"for {'i' if self.arrays else x} in range({self.number()} % 4):", *inner(True)]
        if kind == 12:
            n = f"n{self.loops}"
            return [f"{n} = {self.number()} % 4", f"while {n} > 0:", f"    {n} -= 1", *inner(True), "else:", *inner()]
        if kind == 13:
            return [f"for {x} in ({y}, {self.value(1)}):", *inner(True)]
        if kind == 14:
            return ["try:", *inner(), "except ZeroDivisionError:", *inner()]
        return ["try:", *inner(), "finally:", f"    print({self.number()})"]


def program(seed):
    """Odd seeds compute on arrays that are large enough to be freed."""
    arrays = seed % 2
    writer = Writer(seed, arrays)
    body = [line for _ in range(4) for line in writer.statement(2, False)]
    make = "np.full(600, k)" if arrays else "int(k)"
    return "\n".join(
        [
            "import numpy as np",
            f"def noted(v):\n    print({'v[0]' if arrays else 'v'})\n    return v",
            "def pair(u, v):\n    return v, u",
            f"def inputs(rng):\n    return [(*({make} for k in rng.integers(0, 17, 4)), e) for e in range(8)]",
            "RAISES = True",
            "def main(a, b, c, d, e):",
            *["    " + line for line in body],
            f"    return {', '.join(writer.random.sample(NAMES, 2))}\n",
        ]
    )
