"""Methods that nothing calls, whose `self` is what the constructor makes."""

import re
import subprocess
import sys

import pytest

import anfer
from tests.checking.trees import marked, reported, write

# After `--- run` come the calls, which Python makes and `check` does not see.
FAULTS = {
    "defaults": """
        class Net:
            def __init__(self, inputs=784, hidden=30, rate=0.1):
                self.w1, self.w2 = np.zeros((inputs, hidden)), np.zeros((hidden, 10))
                self.rate = rate
            def whole(self):
                return self.w2 @ self.w1  # ! shape
            def fine(self):
                return self.w1 @ self.w2
            def step(self, gradient):
                self.w1 -= self.rate * gradient
                self.w2 = self.w2 - self.rate * gradient
        --- run
        Net().whole()
    """,
    "a required argument": """
        class Filter:
            def __init__(self, model, steps, *, noise, dim=4):
                self.model, self.state, self.observe = model, np.zeros(dim), np.eye(2, dim)
            def residual(self):
                return self.observe.T @ self.state  # ! shape
        --- run
        Filter(None, 3, noise=1).residual()
    """,
    "the constructor itself": """
        class Grid:
            def __init__(self, rows=3, columns=4):
                self.cells = np.zeros((rows, columns))
                self._finish(rows)
            def _finish(self, count):
                self.edge = self.cells + np.ones(count)  # ! broadcast
            def area(self):
                return self.edge.size
        --- run
        Grid()
    """,
    "a class that is only tested for": """
        class Point:
            def __init__(self, dim=2):
                super(Point, self).__init__()
                self.x = np.zeros(dim)
            def height(self):
                return self.x[2]  # ! index
        def is_point(value: Point) -> tuple[Point, bool]:
            same: Point = value
            return same, isinstance(value, (Point, int))
        --- run
        Point().height()
    """,
    "a size alone": """
        class Window:
            size = 8
            def __init__(self, hop=2):
                self.hop = hop
            def taper(self):
                return np.hanning(self.size) * np.ones(self.hop)  # ! broadcast
        --- run
        Window().taper()
    """,
    "a base in another file": """
        from layers import Layer
        class Dense(Layer):
            def __init__(self, outputs=5):
                super().__init__(3, outputs)
            def forward(self):
                return self.weights + self.column()  # ! broadcast
        --- layers.py
        class Layer:
            def __init__(self, inputs, outputs):
                self.weights = np.ones((inputs, outputs))
            def column(self):
                return self.weights[:, 0]
        --- run
        Dense().forward()
    """,
    "a base with a subclass": """
        import abc
        class Base(abc.ABC):
            def __init__(self, dim=3):
                self.origin = np.zeros(dim)
            @abc.abstractmethod
            def area(self): ...
            def shifted(self):
                return self.origin[:, 0]  # ! index
        class Ball(Base):
            def __init__(self):
                super().__init__()
            def area(self):
                return 1.0
        --- run
        Ball().shifted()
    """,
    "a dataclass": """
        from dataclasses import dataclass, field
        @dataclass
        class Body:
            name: str
            dim: int = 3
            velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
            def __post_init__(self):
                self.position = np.zeros(self.dim)
            def moved(self):
                return self.position + self.velocity  # ! broadcast
        --- run
        Body("a").moved()
    """,
    "properties and class methods": """
        class Pose:
            def __init__(self, matrix=None):
                self.matrix = np.eye(4) if matrix is None else matrix
            @property
            def rotation(self):
                return self.matrix[:3, :3]
            @property
            def inverse(self):
                return self.rotation.T @ self.matrix[:, 3]  # ! shape
        class Quaternion:
            SIZE = 4
            @classmethod
            def identity(cls):
                return np.eye(cls.SIZE) @ np.ones(3)  # ! shape
            @staticmethod
            def norm(q):
                return q.real
        --- run
        Pose().inverse
    """,
    "objects and containers inside": """
        class Dense:
            def __init__(self, inputs, outputs):
                self.w, self.last = np.ones((inputs, outputs)), None
            def __call__(self, x):
                self.last = x
                return x @ self.w  # ! shape
        class Net:
            def __init__(self):
                self.layers = [Dense(4, 8), Dense(6, 2)]
                self.params = {"w": np.ones((2, 3))}
                self.params["b"] = np.ones(2)
            def probe(self):
                x = np.ones(4)
                for layer in self.layers:
                    x = layer(x)
            def step(self, gradients):
                for name in self.params:
                    self.params[name] -= gradients[name]
            def affine(self):
                return self.params["w"] + self.params["b"]  # ! broadcast
        --- run
        Net().probe()
    """,
    "beside what fit sets": """
        class Model:
            def __init__(self, features=3):
                self.coef, self.fitted, self.prior = None, False, np.eye(features)
            def fit(self, x):
                self.coef, self.fitted, self.mean = x[0], True, x.mean()
            def predict(self, x):
                if not self.fitted:
                    raise ValueError("fit first")
                return x @ self.coef + self.mean + self.prior @ np.ones(4)  # ! shape
        --- run
        m = Model()
        m.fit(np.ones((2, 3)))
        m.predict(np.ones(3))
    """,
    "a list as a default": """
        class Net:
            def __init__(self, sizes=[784, 30, 10]):
                self.weights = [np.ones((m, n)) for n, m in zip(sizes, sizes[1:])]
            def whole(self):
                return self.weights[0] @ self.weights[1]  # ! shape
        --- run
        Net().whole()
    """,
    "state that keeps its shape": """
        class Kalman:
            def __init__(self, dt=0.1):
                self.F, self.H = np.array([[1, dt], [0, 1]]), np.array([[1.0, 0]])
                self.P, self.x = np.eye(2), np.zeros((2, 1))
            def predict(self):
                self.x, self.P = self.F @ self.x, self.F @ self.P @ self.F.T
            def update(self, z):
                gain = self.P @ self.H / (self.H @ self.P @ self.H.T)  # ! shape
                self.x = self.x + gain @ (z - self.H @ self.x)
                self.P = (np.eye(2) - gain @ self.H) @ self.P
        --- run
        Kalman().update(1.0)
    """,
    "reset": """
        class Cell:
            def __init__(self, hidden=6):
                self.hidden, self.gate = hidden, np.ones((4, 4))
                self.reset()
            def reset(self):
                self.state = np.zeros(self.hidden)
            def output(self):
                return self.gate @ self.state  # ! shape
        --- run
        Cell().output()
    """,
    "a branch that the defaults do not take": """
        class Loss:
            def __init__(self, kind="mean", size=3):
                self.kind, self.weights = kind, np.ones(size)
            def value(self):
                if self.kind == "sum":
                    return np.ones(2) + np.ones(3)  # ! broadcast
                return self.weights
        --- run
        Loss("sum").value()
    """,
    "the project makes it in other ways, which fail too": """
        class Net:
            def __init__(self, hidden=30):
                self.w = np.zeros((hidden, 10))
            def square(self):
                return self.w @ self.w  # ! shape
        --- train.py
        from main import Net
        Net(64), Net(hidden=20)
        --- run
        Net().square()
    """,
}

NET = """
        class Net:
            def __init__(self, size=2):
                self.w = np.zeros(size)
            def apply(self):
                return self.w @ np.ones(3)
"""
CORRECT = {
    "the constructor needs keywords that it does not name": """
        class Base:
            def __init__(self, size):
                self.w = np.zeros(size)
        class Passing(Base):
            def __init__(self, **options):
                super().__init__(**options)
        class Reading:
            def __init__(self, source, **options):
                self.w = np.zeros(options["size"])
        --- run
        Passing(size=2), Reading(None, size=2)
    """,
    "outside code assigns": NET + "        --- train.py\n        def load(net):\n            net.w = np.ones(3)",
    "outside code assigns by name": NET + "        def load(net):\n            setattr(net, 'w', np.ones(3))",
    "outside code assigns any name": NET + """
        def load(state):
            net = Net()
            for name, value in state.items():
                setattr(net, name, value)
            return net
        --- run
        load({"w": np.ones(3)}).apply()
    """,
    "the class assigns any name": NET + """
            def load(self, state):
                self.__dict__.update(state)
    """,
    "a closure assigns": """
        class Net:
            def __init__(self):
                self.w = np.zeros(2)
                def load(w):
                    self.w = w
                self.load = load
            def apply(self):
                return self.w @ np.ones(3)
    """,
    "a class method assigns": NET + """
            @classmethod
            def load(cls, w):
                net = cls()
                net.w = w
                return net
    """,
    "resized": NET + "            def grow(self):\n                self.w.resize(3)",
    "another size": NET + "        --- train.py\n        from main import Net as N\n        N(size=3).apply()",
    "a computed size elsewhere": NET + "        --- a/b.py\n        import main\n        main.Net(len('abc'))",
    "a size from a class method": NET + """
            @classmethod
            def big(cls):
                return cls(3)
    """,
    "a subclass gives the size": NET + """
        --- more.py
        import main
        class Big(main.Net):
            def __init__(self):
                super().__init__(3)
        Big().apply()
    """,
    "a subclass inherits it": NET + "        class Big(Net): pass\n        def make():\n            Big(3)",
    "a subclass assigns": NET + """
        class Big(Net):
            def __init__(self):
                self.w = np.ones(3)
    """,
    "a subclass overrides": """
        class Base:
            size = 1
            def __init__(self):
                self.w = np.ones((2, 3))
            def features(self):
                return np.zeros(1)
            def by_method(self):
                return self.w @ self.features()
            def by_attribute(self):
                return self.w @ np.ones(self.size)
            @classmethod
            def by_class(cls):
                return np.eye(3) @ np.ones(cls.size)
        class Other:
            def __init__(self):
                self.w = np.ones((2, 3))
            @property
            def size(self):
                return len(self.w)
            def by_property(self):
                return self.w @ np.ones(self.size)
        --- sub.py
        from main import Base, Other
        class Sub(Base):
            size = 3
            def features(self):
                return np.zeros(3)
        class SubOther(Other):
            size = property(lambda self: 3)
        Sub().by_method(), Sub().by_attribute(), Sub.by_class(), SubOther().by_property()
    """,
    "placeholders and stubs for the library's users": """
        class Base:
            shape, size = (), 0
            def __init__(self, count=0):
                self.w, self.rows, self.seen, self.count, self.table = np.ones(3), np.empty((0, 3)), [], count, {}
            def bounds(self):
                return ()
            def hook(self):
                pass
            def one(self):
                n, m = self.shape
            def two(self):
                low, high = self.bounds()
            def three(self):
                return self.rows[0], self.seen[-1], self.table["a"], self.hook() @ self.w, self.missing
            def four(self):
                return np.ones(self.size) + self.w, np.ones(self.count) + self.w
    """,
    "state that grows": """
        class Log:
            def __init__(self):
                self.rows, self.points, self.total, self.n = np.zeros((1, 3)), [np.zeros(3)], np.zeros((1, 1)), 1
                self.params, self.nested = {"w": np.ones(1)}, {"a": [1]}
                self.refresh()
            def refresh(self):
                self.stacked = np.array(self.points)
            def add(self, row, optimizer):
                self.rows = np.vstack([self.rows, row])
                self.points.append(row)
                self.total = self.total + row
                self.n += 1
                self.nested["a"].append(2)
                optimizer.update(self.params)
            def last(self):
                a = self.rows[1], self.points[1], self.stacked[1], self.total[0, 2], np.ones(self.n)[1]
                return a, self.params["b"], self.nested["a"][1]
    """,
    "state that changes at the second step": """
        class Chain:
            def __init__(self):
                self.a, self.b, self.c = np.zeros(2), np.zeros(2), np.zeros(2)
            def step(self):
                self.a, self.b = self.b, np.zeros(3)
            def chunks(self):
                yield 1
                self.c = np.zeros(3)
            def result(self):
                return self.a + self.c + np.ones(3)
        --- run
        chain = Chain()
        chain.step(), chain.step(), list(chain.chunks()), chain.result()
    """,
    "a guard": """
        class Vector:
            def __init__(self, dim=2):
                self.dim, self.x = dim, np.zeros(dim)
            def curl(self):
                if self.dim == 3:
                    return np.eye(3) @ self.x
            def normal(self):
                assert len(self.x) == 3
                return self.x[2]
    """,
    "named sizes": """
        class Dense:
            def __init__(self):
                self.w = np.ones((784, 10))
            def forward(self, x: "f64[B, D]"):
                return x @ self.w
    """,
    "a step of the constructor": """
        class Image:
            def __init__(self):
                self.pixels = np.zeros(6)
                self._fold()
            def _fold(self):
                self.pixels = (self.pixels + np.ones(6)).reshape(2, 3)
        --- run
        Image()
    """,
    "any number of arguments": """
        class Box:
            def __init__(self, *shape):
                self.cells = np.zeros(shape)
            def corner(self):
                return self.cells[0, 0]
    """,
    "a class that is handed on": """
        import functools
        KINDS = {}
        def register(cls):
            KINDS[cls.__name__] = cls
            return cls
        class Point:
            def __init__(self, dim=2):
                self.x = np.zeros(dim)
            def height(self):
                return self.x[2]
        class Ray:
            def __init__(self, dim=2):
                self.x = np.zeros(dim)
            def height(self):
                return self.x[2]
        @register
        class Ball:
            def __init__(self, dim=2):
                self.x = np.zeros(dim)
            def height(self):
                return self.x[2]
        Solid = functools.partial(Point, dim=3)
        KINDS["Ray"] = Ray
        def make(kind):
            return KINDS[kind](dim=3)
        --- run
        Solid().height(), make("Ray").height(), make("Ball").height()
    """,
    "constructed again": """
        class Point:
            def __init__(self, dim=2):
                self.x = np.zeros(dim)
            def lift(self):
                self.__init__(3)
            def height(self):
                return self.x[2]
        --- run
        point = Point()
        point.lift(), point.height()
    """,
    "changed by another name": """
        class Log:
            def __init__(self):
                self.losses = [0]
            def add(self, kind):
                getattr(self, kind).append(1)
            def second(self):
                return self.losses[1]
        class Image:
            def __init__(self):
                self.pixels = np.zeros(4)
            def fold(self):
                pixels = self.pixels
                pixels.shape = 2, 2
            def corner(self):
                return self.pixels[1, 1]
        --- run
        log, image = Log(), Image()
        log.add("losses"), log.second(), image.fold(), image.corner()
    """,
    "closures and bound methods": """
        class Counter:
            def __init__(self):
                count, self.w = 2, np.zeros(2)
                def bump():
                    nonlocal count
                    count += 1
                self.bump, self.zeros, self.get, self.bound = bump, lambda: np.zeros(count), lambda: self.w, self.own
                self.size = 1
            def own(self):
                return self.w
            def grow(self):
                self.w = np.zeros(3)
            def third(self):
                return self.zeros()[2], self.get()[2], self.bound()[2]
        --- run
        counter = Counter()
        counter.bump(), counter.grow(), counter.third()
    """,
    "replace": """
        import dataclasses
        @dataclasses.dataclass(frozen=True)
        class Config:
            dim: int = 2
            def basis(self):
                return np.eye(3) @ np.ones(self.dim)
        def solid(config):
            return dataclasses.replace(config, dim=3)
    """,
}  # fmt: skip


def python_fails_at(folder):
    calls = folder / "run"
    script = f"from main import *\n{calls.read_text() if calls.exists() else ''}"
    done = subprocess.run([sys.executable, "-Bc", script], cwd=folder, capture_output=True, text=True)
    return [(name, int(line)) for name, line in re.findall(rf'File "{folder}/(.+)", line (\d+)', done.stderr)][-1:]


@pytest.mark.parametrize("name", FAULTS)
def test_fault(name, tmp_path):
    write(tmp_path, FAULTS[name])
    assert reported(tmp_path) == marked(tmp_path)
    assert python_fails_at(tmp_path)[0] in {each[:2] for each in marked(tmp_path)}


@pytest.mark.parametrize("name", CORRECT)
def test_no_false_error(name, tmp_path):
    write(tmp_path, CORRECT[name])
    assert reported(tmp_path) == set()
    assert not python_fails_at(tmp_path)


def test_the_type_of_self(tmp_path):
    main = write(tmp_path, NET + "            def show(self):\n                reveal_type(self.w)")
    assert "the type is f64[2]" in [found.message for found in anfer.check(main)]


def test_a_described_object_lasts_while_it_is_only_called(tmp_path):
    (tmp_path / "plugin.py").write_text(
        "from anfer import kit\nlayers = kit.Library('layers')\n@layers.code()\nclass Linear:\n"
        "    def __init__(self, size): self.size = size\n"
        "    def grow(self): self.size = self.size + 1\n"
        "    def __call__(self, x): kit.need_equal(len(x), self.size, '{} is not {}')\n"
    )
    text = """
        import layers
        class Net:
            def __init__(self):
                self.fixed, self.growing = layers.Linear(2), layers.Linear(2)
            def grow(self):
                self.growing.grow()
            def forward(self):
                self.growing(np.ones(3))
                self.fixed(np.ones(3))  # ! shape
    """
    assert reported(write(tmp_path, text), plugins=str(tmp_path / "plugin.py")) == marked(tmp_path)
