"""A variable that one path did not assign, or that was deleted, raises when read."""

def main(n, k):
    if n > 0:
        a = n
    for i in range(n - 1):
        b = i
    c = 1
    if k == 3:
        del c
    def late():
        return d
    if k != 4:
        d = 2
    return (a if k == 0 else 0) + (b if k == 1 else 0) + c + late()

def inputs(rng):
    return [(n, k) for n in (0, 1, 3) for k in range(5)]

RAISES = True
