"""Handlers bind, unbind, chain and raise again."""

class Refused(ValueError):
    pass

def check(n):
    assert n != 1, f"n is {n}"
    assert n != 2
    try:
        return 12 // (n - 3)
    except ZeroDivisionError as error:
        raise Refused("three") from error

def main(n):
    error = notes = None
    for k in (n, n + 1, n + 2, n + 3):
        try:
            value = check(k)
        except AssertionError as failed:
            error = failed
            notes = str(failed)
            continue
        except (Refused, KeyError) as failed:
            notes = type(failed.__cause__).__name__, notes
            if n == 3:
                raise
        else:
            notes = value, notes
    return notes, repr(error)

def inputs(rng):
    return [(0,), (1,), (3,), (5,)]

RAISES = True
