class It:
    def __init__(self):
        self.v = 1
        self.i = 0

    def __iter__(self):
        return self

    def __next__(self):
        if self.i == 3:
            raise StopIteration
        self.i += 1
        return self.v


def main(x):
    it = It()
    k = None
    for k in it:
        it.v = x
    return k, list(It()), sum(It())


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "Any"
