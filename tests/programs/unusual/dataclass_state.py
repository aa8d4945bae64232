import numpy as np
from dataclasses import dataclass, field, replace


@dataclass
class S:
    p: np.ndarray
    t: float = 0.0
    h: list = field(default_factory=list)

    def step(s, dt):
        s.p = s.p + dt
        s.t += dt
        s.h.append(s.t)


def main(x, n):
    s = S(x)
    for _ in range(n):
        s.step(0.5)
    r = replace(s, t=1)
    return s.p, s.t, len(s.h), r.t, r.h is s.h


def inputs(rng):
    return [(rng.normal(size=2), n) for n in (0, 3)]
