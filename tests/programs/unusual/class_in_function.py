def main(x):
    from math import sqrt

    import numpy.linalg as la

    class P:
        def __init__(self, v):
            self.v = v

    return la.norm(x) * sqrt(2), P(x).v


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
