"""`break`, `continue` and `return` run `finally` with the values that variables had before the jump."""
import contextlib

def main(x, n):
    log = []
    for i in range(n):
        before = x
        x = x * 2 + i
        try:
            if i == 1:
                continue
            if i == 4:
                break
            if x > 500:
                return log, -1
        finally:
            log.append((before, x))
        with contextlib.suppress(ZeroDivisionError):
            log.append((12 // (i - 2), 0))
    else:
        x = -x
    return log, x

def inputs(rng):
    return [(1, 0), (1, 3), (1, 9), (200, 9)]
