def add(v, acc=None):
    acc = [] if acc is None else acc
    acc.append(v)
    return acc


def main(x):
    a = add(x)
    b = add(1, a)
    c = add(2.0)
    return a, b is a, c


def inputs(rng):
    return [(rng.normal(size=2),)]
