from contextlib import contextmanager


@contextmanager
def box():
    items = [1]
    yield items
    items[0] = "s"


def main(x):
    with box() as items:
        a = items[0]
    return a, items[0]


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "Any"
