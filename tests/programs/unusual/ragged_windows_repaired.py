import numpy as np


def main(x):
    items = [x[i : i + 5] for i in range(98)]
    for i in range(len(items)):
        items[i] = items[i][:2]
    m = [x[i : i + 5] for i in range(98)]
    m.pop()
    m.pop()
    k = [x[i : i + 5] for i in range(98)]
    return np.array(items), np.array(m), np.array(k[:50]), np.concatenate(k), np.array([v[:3] for v in k])


def inputs(rng):
    return [(rng.normal(size=100),)]


RESULT = "(f64[98, _], f64[96, _], f64[50, _], f64[_], f64[98, _])"
