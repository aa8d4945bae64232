def main(a):
    a[0], a[1] = a[1], a[0]
    a[[1, 2]] = a[[2, 1]]
    i = 0
    i, a[i, 0] = 2, 9
    a[:, 0], a[:, 1] = a[:, 1].copy(), a[:, 0].copy()
    return a


def inputs(rng):
    return [(rng.normal(size=(3, 2)),)]
