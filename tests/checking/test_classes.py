import numpy as np
import pytest

import anfer
from tests.checking.trees import assert_agrees_with_python

PROGRAMS = {
    "methods of a subclass of a container": """
        class History(list):
            def __init__(self, name):
                super().__init__()
                self.name = name
            def record(self, row):
                self.append(row)
                return np.ones(3) * len(self)
            @property
            def blank(self): return np.zeros((2, 2))
        class Longer(History):
            def record(self, row): return np.tile(super().record(row), 2)
        history = History("loss")
        history.record(1) @ np.ones(3)
        Longer("a").record(1) @ np.ones(6)
        history.blank @ history.record(2)  # ! shape
    """,
    "a mixin before a container": """
        import collections
        class Scales:
            def scale(self, x): return x * np.ones(3)  # ! broadcast
        class Table(Scales, collections.OrderedDict): pass
        table = Table(a=1)
        table["b"] = table.get("a")
        table.scale(np.ones(2))
    """,
    "what hides the members of a subclass of a container": """
        import collections, copy, dataclasses, json
        class Config(dict):
            def ones(self): return np.ones(2)
        class Attributes(Config):
            def __init__(self, **named):
                super().__init__(**named)
                self.__dict__ = self
        class Getter:
            def get(self, key): return np.ones(2)
        class Hidden(Config, Getter): pass
        class Counts(collections.defaultdict):
            def __missing__(self, key): return np.ones(3)
        @dataclasses.dataclass
        class Rows(list):
            width: int = 3
        three = lambda: np.ones(3)
        a, b, c = Config(), Config(), Config(k=1)
        a.ones = three
        vars(b)["ones"] = three
        for found in (a.ones(), b.ones(), Attributes(ones=three).ones(), Hidden(k=three()).get("k"), Counts()[0]):
            found @ np.ones(3), found @ np.ones(Rows().width)
        assert isinstance(c, dict) and issubclass(Config, dict) and c == {"k": 1} and c
        json.dumps(c), [*c], {**c}, copy.deepcopy(c).ones(), Config.fromkeys("a").ones(), c.copy(), c | c
    """,
    "diamond": """
        class A:
            def shape(self): return (1,)
        class B(A):
            def shape(self): return (2, *super().shape())
        class C(A):
            def shape(self): return (3, *super().shape())
        class D(B, C):
            pass
        np.ones(D().shape()).transpose(2, 1, 0) @ np.ones(2)
        np.ones(D().shape()) @ np.ones(2)  # ! shape
    """,
    "property and setter": """
        class Box:
            @property
            def data(self): return self._data
            @data.setter
            def data(self, value): self._data = np.ravel(value)
            size = property(lambda self: self._data.size)
        box = Box()
        box.data = np.ones((2, 3))
        box.data @ np.ones(box.size)
        box.data @ np.ones(3)  # ! shape
        box.size = 3  # ! attribute
    """,
    "static and class methods": """
        class Base:
            n = 2
            @classmethod
            def make(cls): return cls.ones(cls.n)
            @staticmethod
            def ones(n): return np.ones(n)
        class Derived(Base):
            n = 3
        Base().make() + Base.ones(2)
        Derived.make() + Base.make()  # ! broadcast
    """,
    "cached property": """
        from functools import cached_property
        class Grid:
            n = 2
            @cached_property
            def cells(self): return np.ones(self.n)
        grid = Grid()
        grid.cells
        grid.n = 3
        grid.cells + np.ones(2)
        grid.cells = np.ones(4)
        grid.cells + np.ones(2)  # ! broadcast
    """,
    "dataclasses": """
        from dataclasses import KW_ONLY, dataclass, field
        from typing import ClassVar
        @dataclass
        class Base:
            rows: int
            count: ClassVar[int] = 0
            log: list = field(default_factory=list)
        @dataclass
        class Full(Base):
            _: KW_ONLY
            columns: int = field(default=4, repr=False)
            data: object = field(init=False)
            def __post_init__(self): self.data = np.ones((self.rows, self.columns))
        Full(2).data @ Full(4, [], columns=5).data
        Full(2).data @ Full(3).data  # ! shape
        Full(2, [], 3)  # ! arity
        Full(2).log[0]  # ! index
    """,
    "frozen dataclass": """
        import dataclasses
        @dataclasses.dataclass(frozen=True)
        class Config:
            width: int = 3
        Config().width = 4  # ! attribute
    """,
    "dataclass with InitVar": """
        from dataclasses import InitVar, dataclass
        @dataclass
        class Zeros:
            n: InitVar[int]
            def __post_init__(self, n): self.data = np.zeros(n)
        Zeros(3).data
    """,
    "named tuples": """
        import collections, typing
        Size = collections.namedtuple("Size", ["rows", "columns"], defaults=[5])
        class Pair(typing.NamedTuple):
            left: object
            right: int = 2
        class Named(Size):
            def ones(self): return np.ones((self.rows, self.columns))
        left, right = Pair(Named(3).ones())
        left @ np.ones(Size(1).columns)
        left @ np.ones(right)  # ! shape
        Size(1).depth  # ! attribute
    """,
    "named tuple with defaults given afterwards": """
        from collections import namedtuple
        Point = namedtuple("Point", "x y")
        Point.__new__.__defaults__ = (0.0,)
        Point(1.0).y + 1
    """,
    "enumeration": """
        import enum
        class Mode(enum.Enum):
            ROWS = enum.auto()
            COLUMNS = enum.auto()
        class Axis(enum.IntEnum):
            FIRST = 0
        print([mode.name for mode in Mode], Mode(1), Mode["ROWS"], np.ones(2).sum(Axis.FIRST))
        if Mode.ROWS == Mode.COLUMNS:
            np.ones(2).reshape(3)
        np.ones(Mode.COLUMNS.value).reshape(3)  # ! shape
    """,
    "class statement in a loop and in a function": """
        def make(n):
            class Local:
                seen = []
                def ones(self): return np.ones(n)
            return Local
        for i in range(1000):
            class Step:
                index = i
            make(i).seen.append(Step())
        make(2)().ones() + np.ones(2)
    """,
    "local class": """
        def main():
            class Local:
                def ones(self): return np.ones(2)
            return Local().ones().reshape(3)  # ! shape
        main()
    """,
    "class attribute that changes": """
        class Counter:
            size = 2
            def __init__(self): Counter.size += 1
        np.ones(Counter().size) + np.ones(3)
        np.ones(Counter().size) + np.ones(3)  # ! broadcast
    """,
    "classes that decide for themselves": """
        class Meta(type):
            def __call__(cls): return np.ones(3)
        class Odd(metaclass=Meta): pass
        class Open:
            def __getattr__(self, name): return 1
        class Failure(ValueError):
            code = 1
        Odd().shape, Open().anything, Failure("x").args
    """,
    "exceptions": """
        class Stop(Exception):
            "It has no members."
        class Misfit(ValueError): pass
        try:
            raise Misfit("x")
        except ValueError as error:
            print(error.args)
        try:
            np.ones(2).reshape(3)  # ! shape
        except (Stop, Misfit):
            pass
    """,
    "generic and abstract bases": """
        import abc, typing
        T = typing.TypeVar("T")
        class Holder(abc.ABC, typing.Generic[T]):
            def __init__(self, item): self.item = item
        Holder(np.ones(2)).item.reshape(3)  # ! shape
    """,
    "a method that is not called": """
        x = np.ones(3)
        np.ones(0) * x.mean, x == {}
        x - x.mean  # ! type
        x @ {"w": x}  # ! type
    """,
    "members that the body binds by name": """
        class Looped:
            for name in "ab":
                locals()[name] = 1
        class Updated:
            vars().update(z=1)
        class Run:
            exec("y = 1")
        class Plain:
            def show(self): return locals()
        Looped.a, Updated().z, Run.y
        Plain().z  # ! attribute
    """,
    "context manager": """
        class Scope:
            def __enter__(self): return np.ones(2)
            def __exit__(self, *details): pass
        with Scope() as x:
            x.reshape(3)  # ! shape
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, tmp_path):
    assert_agrees_with_python(tmp_path, PROGRAMS[name])


def test_class_inside_a_live_function():
    def main(x):
        class Doubler:
            @property
            def twice(self):
                return np.concatenate([x, x])

        return Doubler().twice

    assert str(anfer.infer(main, anfer.spec("f32[N]")).result) == "f32[2 * N]"
