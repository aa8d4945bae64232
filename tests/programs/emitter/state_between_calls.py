"""Globals that a call changes are still changed in the next call."""
import numpy as np

CALLS = 0
HISTORY = []
CACHE = {}
LAST = None

class Counter:
    made = 0

def remember(n, seen=[]):
    seen.append(n)
    return len(seen)

def main(x, n):
    global CALLS, LAST
    CALLS += 1
    Counter.made += 2
    HISTORY.append([n])
    if "first" not in CACHE:
        CACHE["first"] = x + 0
    previous, LAST = LAST, x * CALLS
    return CALLS, Counter.made, len(HISTORY), HISTORY[0][0], CACHE["first"] - x, previous, remember(n)

def inputs(rng):
    return [(rng.normal(size=2), n) for n in range(4)]

