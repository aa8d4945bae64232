"""An abstract domain of one's own: which floats are whole numbers, or even ones. A rule then drops a `floor`."""

import numpy as np

import anfer
from anfer.domains import Domain, check_domain
from anfer.optimizer import Rule

EVEN, WHOLE = "even", "whole"  # both allow infinity and NaN, which arithmetic may give at any time


class Wholeness(Domain):
    def join(self, a, b):
        return a if a == b else WHOLE

    def constant(self, value):
        if isinstance(value, int):
            return WHOLE if value % 2 else EVEN
        numbers = np.asarray(value)
        finite = numbers[np.isfinite(numbers)]
        if np.iscomplexobj(finite) or np.any(finite % 1):
            return None
        return WHOLE if np.any(finite % 2) else EVEN

    def integers(self, low, high):
        return WHOLE

    def transfer(self, operation):
        facts = operation.facts
        if operation.keywords:  # such as a dtype, which may change the values
            return None
        match operation.name:
            case "floor" | "ceil" | "rint":
                return facts[0] or WHOLE
            case "negative" | "getitem" | "sum":
                return facts[0]
            case "add" | "subtract":
                return self.join_all(facts)
            case "multiply" if None not in facts:
                return EVEN if EVEN in facts else WHOLE
            case "remainder" if facts[0] == EVEN and operation.types[1] is anfer.const(2):
                operation.warn("parity", "this is even, so the remainder is always 0")
        return None


wholeness = Wholeness()
needless_floor = Rule(
    lambda x: np.floor(x),
    lambda x: x,
    where=lambda x: x.dtype == np.float64 and wholeness.of(x) is not None,
    name="needless_floor",
)


def cell_of(position, steps):
    cell = np.floor(position)
    for step in range(steps):
        cell = cell + 2 * step
    return np.floor(cell * 2)


def colour_of(position, steps):
    return cell_of(position, steps) % 2


def main():
    position = np.array([0.5, -3.25, 7.0])
    check_domain(wholeness, facts=[EVEN, WHOLE], runs=[(cell_of, position, 5)])

    print("cell_of is", wholeness.of(anfer.infer(cell_of, position, 5, domains=[wholeness]).result))
    for warning in anfer.infer(colour_of, position, 5, domains=[wholeness]).diagnostics:
        print(warning)

    program = anfer.optimize(cell_of, position, 5, rules=[needless_floor], domains=[wholeness])
    print(program.source)
    assert program.counts()["floor"] == 1
    assert np.array_equal(program(position, 5), cell_of(position, 5))


if __name__ == "__main__":
    main()
