class Count:
    def __init__(self, n):
        self.n, self.i = n, 0

    def __iter__(self):
        return self

    def __next__(self):
        if self.i >= self.n:
            raise StopIteration
        self.i += 1
        return self.i


def main(x):
    for k in Count(3):
        x = x * k
    return x


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]
