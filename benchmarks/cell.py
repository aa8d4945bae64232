"""`python -m benchmarks.cell TABLE ROW COLUMN SEED` prints the seconds of one cell of a table."""

import gc
import statistics
import sys
import time
import timeit

from benchmarks.tables import INPUTS, TABLES

ROUNDS = 5
ENOUGH_SECONDS = 1.0  # a slow job stops short of its rounds


def first_calls(job, make, warm_up, seed):
    job(warm_up(seed))()
    gc.freeze()
    times = []
    while len(times) < ROUNDS and sum(times) < ENOUGH_SECONDS:
        action = job(make(seed + 1 + len(times)))
        gc.collect()
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def later_calls(action):
    action()
    timer = timeit.Timer(action)
    calls = 1 + int(0.03 / timer.timeit(1))
    return min(timer.repeat(ROUNDS, calls)) / calls


def measure(table, row, column, seed):
    job, make = table.columns[column], INPUTS[row]
    return later_calls(job(make(seed))) if table.repeated else first_calls(job, make, INPUTS[table.rows[0]], seed)


if __name__ == "__main__":
    name, row, column, seed = sys.argv[1:]
    print(measure(TABLES[name], row, column, int(seed)))
