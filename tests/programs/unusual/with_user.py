class T:
    def __init__(s, log):
        s.log = log

    def __enter__(s):
        s.log.append("in")
        return s

    def __exit__(s, *e):
        s.log.append("out")
        return False


def main(x, k):
    log = []
    with T(log) as t:
        y = x * 2
        if k:
            y = y + 1
    return y, log


def inputs(rng):
    return [(rng.normal(size=2), k) for k in (True, False)]
