def nothing(x):
    print("looked")
    x[0] = 1.0
    return
    yield


def main(x):
    for _ in nothing(x):
        print("never")
    for _ in range(0):
        print("never")
    return x


def inputs(rng):
    return [(rng.normal(size=2),)]
