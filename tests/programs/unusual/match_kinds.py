from dataclasses import dataclass


@dataclass
class P:
    x: float
    y: float


def d(v):
    match v:
        case P(0, y):
            return y
        case P(x=x, y=y) if x > y:
            return x
        case int() | float():
            return float(v)
        case str(s):
            return float(len(s))
        case _:
            return -1.0


def main(a, b):
    return d(P(a, b)), d(a), d("abc"), d(None)


def inputs(rng):
    return [(0.0, 1.0), (2.0, 1.0), (1.0, 3.0)]
