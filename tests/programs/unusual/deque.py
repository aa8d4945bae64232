from collections import deque, defaultdict, Counter


def main(x, n):
    q = deque([x], maxlen=2)
    d = defaultdict(list)
    for i in range(n):
        q.append(q[-1] * 2)
        d[i % 2].append(i)
    return q[0], len(d[0]), Counter("aab")["a"]


def inputs(rng):
    return [(rng.normal(size=2), n) for n in (0, 3)]
