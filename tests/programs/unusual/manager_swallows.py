from contextlib import contextmanager


@contextmanager
def quiet(log):
    try:
        yield
    except IndexError:
        log.append("x")


def main(x):
    log = []
    y = x[0]
    with quiet(log):
        y = x[7]
    return y, len(log)


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
