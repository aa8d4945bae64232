"""What holds of the process as a whole: no output depends on the hash seed, threads are safe, and memory is bounded."""

import gc
import os
import runpy
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import anfer
from anfer import limits

MODEL = """
import numpy as np

class Layer{n}:
    def __init__(self, w):
        self.w = w

def loss(w, x):
    names = {{"bias", "gain", "shift", "scale"}}
    layer, parts = Layer{n}(w), {{"gain": {n}.5, "bias": 1.0}}
    def squash(h):
        return np.tanh(h @ layer.w) * parts["gain"] + len(names)
    def power(h, k):
        return h if k < 1 else power(squash(h), k - 1)
    x = power(x, int(x[0, 0]))
    for _ in range(5):
        x = squash(x) if x[0, 0] > 0 else x + parts["bias"]
    return np.sum(x * x)

def untidy(x, k):
    names, total = {{"p", "q", "r", "s"}}, 0
    label = "a" if k > 3 else "b" if k > 2 else None if k > 1 else x
    for name in names | {{"t"}}:
        total += ord(name)
    return label, total, list(names), frozenset(["u", "v", "w"]), "p" in names, max(names)

def broken(x):
    return np.ones(3) + np.ones(4), {{"one": 1, "two": 2, "three": 3}}["four"]
"""
EVERY_OUTPUT = """
import pathlib, sys
import anfer, model0

path, names = pathlib.Path(sys.argv[1]), vars(model0)
w, x = anfer.spec("f32[N, N]"), anfer.spec("f32[B, N]")
for function, args in [(names["loss"], (w, x)), (anfer.grad(names["loss"]), (w, x)), (names["untidy"], (x, 1))]:
    print(anfer.infer(function, *args).result)
    for make in (anfer.specialize, anfer.optimize):
        program = make(function, *args)
        print(program, program.source, program.counts())
anfer.explore(names["untidy"], x, 1).save(path.with_suffix(".html"))
print(path.with_suffix(".html").read_text(), *anfer.check(path))
"""
MANY_FUNCTIONS = """
import gc, linecache, pathlib, runpy, sys
import numpy as np
from anfer import limits
limits.CACHED_OBJECTS = limits.CACHED_APPLICATIONS = 1
import anfer

if sys.argv[1] == "disabled":
    gc.disable()
for count, path in enumerate(sorted(pathlib.Path().glob("model*.py")), 1):
    loss, args = runpy.run_path(str(path))["loss"], (np.ones((2, 2)), np.ones((3, 2)))
    anfer.infer(loss, *args)
    anfer.optimize(loss, *args)(*args)
    if count % 10 == 0:
        linecache.clearcache()
        gc.collect()
        print(sys.getallocatedblocks())
"""


def write_model(folder, n):
    (path := folder / f"model{n}.py").write_text(MODEL.format(n=n))
    return path


def output_of(script, *words, folder, **environment):
    command = [sys.executable, "-c", script, *words]
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_output_does_not_depend_on_the_hash_seed(tmp_path):
    path = write_model(tmp_path, 0)
    first, *others = (output_of(EVERY_OUTPUT, path, folder=tmp_path, PYTHONHASHSEED=seed) for seed in "123")
    for other in others:
        assert other.splitlines() == first.splitlines()


def test_threads_get_what_one_thread_gets(tmp_path):
    paths = [write_model(tmp_path, n) for n in range(4)]
    losses = [runpy.run_path(str(path))["loss"] for path in paths]
    shared = anfer.jit(losses[0]), anfer.grad(losses[0])

    def work(task):
        loss, args = losses[task % 4], (np.eye(2) / 3, np.ones((1 + task % 3, 2)))
        program = anfer.optimize(loss, *args)
        texts = anfer.infer(loss, *args).result, anfer.parse_ir(str(program)), anfer.check(paths[0])
        return [*map(str, texts), *(function(*args).tolist() for function in (program, *shared))]

    settings, interval = (gc.isenabled(), sys.getrecursionlimit()), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            together = list(pool.map(work, range(12)))
    finally:
        sys.setswitchinterval(interval)
    assert together == list(map(work, range(12)))
    assert (gc.isenabled(), sys.getrecursionlimit()) == settings


@pytest.mark.parametrize("collector", ["enabled", "disabled"])
def test_memory_stops_growing(collector, tmp_path):
    """The tables are emptied after each job, so whatever piles up is kept for ever."""
    for n in range(60):
        write_model(tmp_path, n)
    blocks = list(map(int, output_of(MANY_FUNCTIONS, collector, folder=tmp_path).split()))
    assert (blocks[-1] - blocks[2]) / 30 < 50, blocks  # a function that is kept takes about 1,000


FORKING = """
import gc, os, signal, sys, threading
import numpy as np
import anfer
from anfer.optimizer import Rule

inside, forked, settings = threading.Event(), threading.Event(), (gc.isenabled(), sys.getrecursionlimit())
def pause():
    inside.set()
    forked.wait(None if sys.argv[1] == "waits for the fork" else 0.1)
rules = [Rule(lambda a: np.sin(a), lambda a: a, where=pause)]
thread = threading.Thread(target=lambda: anfer.optimize(np.sin, np.ones(2), rules=rules))
thread.start()
inside.wait()
if (child := os.fork()) == 0:
    signal.alarm(60)
    slope = anfer.grad(np.sum)(np.ones(2))
    os._exit(slope.tolist() != [1, 1] or (gc.isenabled(), sys.getrecursionlimit()) != settings)
forked.set()
thread.join()
print(os.waitpid(child, 0)[1], anfer.jit(np.abs)(-1))
"""
HOLDERS = """
class Layer:
    def __init__(self, w):
        self.w = w
    def __call__(self, x):
        return (x * self.w).sum()
def closure(w):
    return lambda x: (x * w).sum()
def default(w):
    return lambda x, w=w: (x * w).sum()
def method(w):
    return Layer(w).__call__
def local_class(w):
    class Local(Layer):
        held = w
    return Local(w)
def key(w):
    table = {closure(w): 1.0}
    return lambda x: x.sum() * len(table)
def reads_global(x):
    return x.sum() * W.sum()
"""


@pytest.mark.skipif(os.name != "posix", reason="there is no fork")
@pytest.mark.parametrize("analysis", ["ends", "waits for the fork"])
def test_a_fork_during_an_analysis(analysis, tmp_path):
    assert output_of(FORKING, analysis, folder=tmp_path).split() == ["0", "1"]


def count_alive(arrays):
    gc.collect()
    gc.collect()  # a class that the first one frees may have held the last reference
    return sum(array() is not None for array in arrays)


@pytest.mark.parametrize("holder", ["closure", "default", "method", "local_class", "key"])
def test_a_dropped_function_frees_its_arrays(module_of, holder, monkeypatch):
    monkeypatch.setattr(limits, "RECENT_DERIVATIVES", 0)
    monkeypatch.setattr("anfer.runtime.gradients._RECENT", {})
    make, x, arrays = getattr(module_of(HOLDERS), holder), np.ones(3), []
    for use in (anfer.infer, anfer.optimize, lambda f, x: anfer.jit(f)(x), lambda f, x: anfer.grad(f)(x)):
        arrays.append(weakref.ref(w := np.ones(3)))
        use(make(w), x)
    del w
    assert count_alive(arrays) == 0


@pytest.mark.parametrize("wrap", [anfer.jit, lambda f: anfer.optimize(f, np.ones(3))])
def test_a_rebound_global_frees_its_arrays(module_of, wrap):
    module, arrays = module_of(HOLDERS), []
    module.W = np.ones(1)
    function = wrap(module.reads_global)
    for size in range(2, 20):
        module.W = np.ones(size)
        arrays.append(weakref.ref(module.W))
        assert function(np.ones(3)) == 3 * size
    assert count_alive(arrays) <= 3


def test_large_arrays_do_not_wait_for_the_collector(module_of, monkeypatch):
    monkeypatch.setattr(limits, "UNCOLLECTED_BYTES", 20_000)
    make, arrays = module_of(HOLDERS).closure, []
    for _ in range(20):
        arrays.append(weakref.ref(w := np.ones(1000)))
        anfer.jit(make(w))(1.0)
    assert sum(array() is not None for array in arrays) <= 4
