"""Methods that run outside the emitted code see the same globals as it does."""

LOG = []
DEPTH = 0


def note(text):
    LOG.append((DEPTH, text))


class Section:
    def __enter__(self):
        global DEPTH
        DEPTH += 1
        note("in")

    def __exit__(self, *details):
        global DEPTH
        DEPTH -= 1


def main(n):
    with Section():
        note(n)
        inside = DEPTH
    return inside, DEPTH, LOG[-2:], len(LOG)


def inputs(rng):
    return [(1,), (2,)]
