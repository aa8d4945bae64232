def main(x, n):
    s = [x]
    for i in range(n):
        if i % 3 == 2:
            s.append(s.pop() + s.pop())
        else:
            s.append(x * i)
    return s[-1], len(s)


def inputs(rng):
    return [(rng.normal(size=2), n) for n in (0, 7)]
