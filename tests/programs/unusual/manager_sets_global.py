from contextlib import contextmanager

SCALE = 1


@contextmanager
def scale(k):
    global SCALE
    old, SCALE = SCALE, k
    try:
        yield
    finally:
        SCALE = old


def f(x):
    return x * SCALE


def main(x):
    a = f(x)
    with scale(2.5):
        b = f(x)
    return a, b, f(x)


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
