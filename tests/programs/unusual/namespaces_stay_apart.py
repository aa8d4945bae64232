import copy
from types import SimpleNamespace as NS


def main(x):
    s, t = NS(k=1.5), NS(k=1.5)
    s.k = 2.5
    c = copy.copy(t)
    c.k = x
    vars(s)["k"] = 4
    return t.k, s.k, s == t, s is t


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "Any"
