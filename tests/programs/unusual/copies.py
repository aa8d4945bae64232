import copy


def main(x):
    p = {"w": [x]}
    a = copy.copy(p)
    b = copy.deepcopy(p)
    p["w"].append(1)
    x[0] = 3
    return a, b


def inputs(rng):
    return [(rng.normal(size=2),)]
