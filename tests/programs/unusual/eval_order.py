def t(v):
    print(v)
    return v


def main(x):
    x[t(0)] = t(1.0)
    x[t(1)] += t(2.0)
    d = {t("a"): t(1), t("b"): t(2)}
    return t(1) < t(2) < t(0) < t(9), (t(0) or t(3)) if t(1) else t(4), d, f"{t(1)}{t(2)!r:>{t(3)}}"


def inputs(rng):
    return [(rng.normal(size=2),)]
