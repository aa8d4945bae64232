def main(n):
    s = {1, 2}
    t = s
    t.add(n)
    s |= {7}
    d = {}
    d.setdefault("a", []).append(n)
    d["b"] = d.get("b", 0) + 1
    return len(t), 7 in t, sorted(s)[0], d


def inputs(rng):
    return [(1,), (5,)]
