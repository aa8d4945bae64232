import functools


def logged(f):
    @functools.wraps(f)
    def w(*a, **k):
        print(f.__name__, len(a))
        return f(*a, **k) * 2

    return w


@logged
def g(x, s=1):
    return x + s


def main(x):
    return g(x), g(x, s=2.5)


def inputs(rng):
    return [(rng.normal(size=2),)]
