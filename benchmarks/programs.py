"""The inputs. Each seed gives another program, so that no cache has seen it."""

import importlib.util
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from attrs import frozen

FOLDER = tempfile.TemporaryDirectory(prefix="anfer-benchmark-")

RECURRENT = """
def gate(x, h, w, u):
    return 1 / (1 + np.exp(-(x @ w + h @ u)))

def cell(state, x, w, u):
    h, cost = state
    keep, reset = gate(x, h, w[0], u[0]), gate(x, h, w[1], u[1])
    h = keep * h + (1 - keep) * np.tanh(x @ w[2] + (reset * h) @ u[2])
    return h, cost + {rate} * np.mean((h - x) ** 2)

def main(w, u, xs):
    state = xs[0] * 0.0, 0.0
    for t in range(xs.shape[0]):
        state = cell(state, xs[t], w, u)
    return state[1]
"""

ORBITS = """
def pull(q, masses):
    apart = q[None, :, :] - q[:, None, :]
    distance = np.sqrt(np.sum(apart * apart, axis=2) + {rate})
    return np.sum(apart * (masses / distance**3)[:, :, None], axis=1)

def leapfrog(force, dt):
    def step(q, v):
        v = v + dt / 2 * force(q)
        q = q + dt * v
        return q, v + dt / 2 * force(q)
    return step

def main(q, v, masses):
    step = leapfrog(lambda q: pull(q, masses), 0.01)
    for _ in range(50):
        q, v = step(q, v)
    return np.sum(masses * np.sum(v * v, axis=1))
"""

COUPLINGS = (
    "scale = np.tanh(a @ w) * {rate}\n    return b * np.exp(scale), a, volume + np.sum(scale, axis=1)",
    "shift = np.maximum(a @ w.T, {rate})\n    return b - np.tanh(shift), a, volume",
    "both = np.concatenate([a, b], axis=1)\n    return b + np.sin(both[:, ::2]) * {rate}, a, volume",
    "size = np.sqrt(np.mean(a**2, axis=1, keepdims=True) + {rate})\n    return b, a / size, volume - size[:, 0]",
    "bent = np.where(a > 0, a, a * {rate})\n    return b, bent, volume + np.log1p(np.sum(bent * bent, axis=1))",
)


@frozen
class Workload:
    body: str
    args: tuple[np.ndarray, ...]

    @property
    def types(self):
        return [f"f32{list(arg.shape)}" for arg in self.args]

    def write(self, library="numpy", tail=""):
        path = Path(tempfile.mkdtemp(dir=FOLDER.name)) / "workload.py"
        path.write_text(f"import {library} as np\n{self.body}\n{tail}")
        return path

    def script(self):
        return self.write(tail=f"main({', '.join(f'np.ones({arg.shape}, np.float32)' for arg in self.args)})\n")

    def load(self, library="numpy"):
        path = self.write(library)
        spec = importlib.util.spec_from_file_location(path.parent.name, path)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module.main


def _workload(body, seed, *shapes):
    numbers = np.random.default_rng(seed)
    return Workload(body, tuple(numbers.uniform(-0.3, 0.3, shape).astype(np.float32) for shape in shapes))


def _rate(chance):
    return round(chance.uniform(0.2, 0.9), 6)


def recurrent(seed, batch=4, width=8):
    body = RECURRENT.format(rate=_rate(random.Random(seed)))
    return _workload(body, seed, (3, width, width), (3, width, width), (6, batch, width))


def orbits(seed):
    return _workload(ORBITS.format(rate=_rate(random.Random(seed))), seed, (12, 3), (12, 3), (12,))


def flow(seed, stages):
    chance = random.Random(seed)
    functions = "".join(
        f"\ndef stage{i}(a, b, volume, w):\n    {chance.choice(COUPLINGS).format(rate=_rate(chance) / 8)}\n"
        for i in range(stages)
    )
    calls = "".join(f"    a, b, volume = stage{i}(a, b, volume, w)\n" for i in range(stages))
    main = f"\ndef main(w, a, b):\n    volume = a[:, 0]\n{calls}    return np.mean(volume) + np.mean(np.tanh(a + b))\n"
    return _workload(functions + main, seed, (8, 8), (16, 8), (16, 8))


WORKLOADS = {
    "one line": lambda seed: _workload(f"def main(x):\n    return np.sum(x * {seed}.5)\n", seed, (4,)),
    "small GRU": recurrent,
    "wide GRU": lambda seed: recurrent(seed, batch=256, width=256),
    "orbits": orbits,
    "flow of 40": lambda seed: flow(seed, 40),
    "flow of 1,000": lambda seed: flow(seed, 1000),
}
