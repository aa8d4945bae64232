"""Generators keep their laziness."""

def count(start, *, step=1):
    while True:
        print("at", start)
        start += step
        yield start

def chain(*parts):
    for part in parts:
        yield from part

def nothing():
    return
    yield

def main(n):
    seen = []
    for value in chain(nothing(), (k * n for k in range(3) if k), count(n, step=2)):
        if value > 9:
            break
        seen.append(value)
    return seen

def inputs(rng):
    return [(2,), (5,)]
