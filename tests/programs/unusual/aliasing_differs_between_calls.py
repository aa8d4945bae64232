def main(a, b):
    a.append(a[0] * 2)
    return b[-1] + 1


def inputs(rng):
    return [
        ([rng.normal(size=(3, 4))], [rng.normal(size=(3, 4))]),
        (lambda items: (items, items))([rng.normal(size=(3, 4))]),
    ]
