import numpy as np


class Node:
    def __init__(self, size, chain=None):
        self.data = np.zeros(size)
        if chain:
            chain[-1].data = np.zeros(1)
        if chain is not None:
            chain.append(self)


def sizes(nodes):
    return [np.ones(len(node.data)) for node in nodes]


def main(x):
    apart = sizes(Node(size) for size in (6, 8))
    chain = []
    linked = sizes(Node(size, chain) for size in (2, 3))
    inner = sizes(Node(size, fresh) for _ in [0] for fresh in [[]] for size in (2, 3))
    return apart, (linked, inner)


RESULT = "([f64[6], f64[8]], Any)"


def inputs(rng):
    return [(rng.normal(size=2),)]
