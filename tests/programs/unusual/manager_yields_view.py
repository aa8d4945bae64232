import contextlib


@contextlib.contextmanager
def scaled(x, k):
    x *= k
    try:
        yield x[0]
    finally:
        x /= k


def main(x):
    with scaled(x, 2.0) as r:
        y = r + 1
    return y


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
