COUNT = 0


def tick():
    global COUNT
    COUNT += 1
    return COUNT


def main(x, n):
    global COUNT
    COUNT = 0
    for _ in range(n):
        x = x + tick()
    return x, COUNT


def inputs(rng):
    return [(rng.normal(size=2), n) for n in (0, 3)]
