import numpy as np


def main(ms):
    ok = 0
    for m in ms:
        try:
            r = np.linalg.inv(m)
        except np.linalg.LinAlgError:
            continue
        finally:
            ok += 1
        ok += 10
    return ok


def inputs(rng):
    return [(np.stack([np.eye(2), np.zeros((2, 2))] * 15),)]
