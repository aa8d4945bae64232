"""A class statement inside a function."""

def main(n):
    class Scaler:
        factor = n + 1
        def apply(self, v):
            return v * self.factor + n
    return Scaler().apply(3)

def inputs(rng):
    return [(2,), (4,)]
