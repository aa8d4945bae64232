class It:
    def __init__(self, x):
        self.x = x
        self.i = 0

    def __iter__(self):
        return self

    def __next__(self):
        if self.i == 3:
            self.i = 0
            self.x = self.x[0]
            raise StopIteration
        self.i += 1
        self.x *= 2
        return self.i


def main(x):
    it = It(x)
    t = 0.0
    a = x + 1
    for k in it:
        t += it.i + float((x + 1).sum())
    return t, it.i, it.x, a, x + 1


def inputs(rng):
    return [(rng.normal(size=(3, 4)),)]


RESULT = "(float, int, f64[3, 4] | f64[4], f64[3, 4], f64[3, 4])"
