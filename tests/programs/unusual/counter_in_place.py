from collections import Counter, defaultdict


def main(x):
    a = Counter("ab")
    b = a
    b += Counter("a")
    c = defaultdict(int)
    d = c
    d |= {"k": x}
    return a["a"], c["k"]


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "Any"
