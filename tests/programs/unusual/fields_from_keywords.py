class C:
    def __init__(self, **k):
        self.__dict__.update(k)


def main(x):
    return C(w=x).w * 2


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
