"""Changes to classes, enumerations, functions and modules between the calls of a compiled function."""

import importlib
import sys

import numpy as np
import pytest

import anfer
from tests.judge import observe

SOURCE = """
    import abc, collections, collections.abc, dataclasses, enum, functools, numbers, statistics
    class Mode(enum.Enum):
        A = 1
        B = 2
        @property
        def twice(self): return 2 * self.value * SCALE
        def thrice(self): return 3 * self.value
    Mode.A.scale, Mode.shared, SCALE = 2, 1, 1
    class Base:
        k = 1
        def size(self): return 1
    class Other:
        k = 2
    class Child(Base): pass
    HELD = Child()
    class Plain:
        def __init__(self): self.x = 1
    class Adder:
        def __add__(self, other): return 1
    class Unmodelled:
        mode = Mode.A
        def __getattr__(self, name): return 0
    class Shape(abc.ABC):
        def area(self): return 1
    class Doubling:
        def __set__(self, instance, value): vars(instance)["x"] = 2 * value
    class Settings:
        rate = 1
    @dataclasses.dataclass
    class Config:
        n: int = 1
        settings: Settings = Settings()
        named: int = dataclasses.field(default=1, kw_only=True)
    @dataclasses.dataclass(frozen=True)
    class Frozen:
        n: int = 1
    class Slotted:
        __slots__ = ("x",)
        def __init__(self): self.x = 1
    Point = collections.namedtuple("Point", "x y", defaults=[1])
    def helper(a, *, b): return a
    def counted(): return 1
    counted.scale = 1
    def attempt(f):
        try: return f()
        except (TypeError, AttributeError): return "refused"
    def main():
        return {}
"""

CHANGES = [
    ("Mode.A.scale", "Mode.A.scale = 3"),
    ("attempt(lambda: Mode.A.scale)", "del Mode.A.scale"),
    ("Mode.A.shared", "Mode.shared = 3"),
    ("Mode.A.shared", "Mode.A.shared = 3"),
    ("Mode.A.value", "Mode.A._value_ = 5"),
    ("Mode.A.twice", "SCALE = 2"),
    ("Mode.A.twice", "Mode.twice = 0"),
    ("Mode.A.thrice()", "Mode.thrice = lambda self: 0"),
    ("Mode.A.thrice()", "Mode.A.thrice = lambda: 0"),
    ("hasattr(Mode.B, 'scale')", "Mode.B.scale = 1"),
    ("Child().k", "Child.__bases__ = (Other,)"),
    ("isinstance(Child(), Other)", "Child.__bases__ = (Other,)"),
    ("issubclass(Child, Base)", "Child.__bases__ = (Other,)"),
    ("Child().k", "Child.k = 5"),
    ("attempt(lambda: Child().size())", "del Base.size"),
    ("Child.__name__", "Child.__name__ = 'Heir'"),
    ("getattr(Child(), 'z', 0)", "Base.__getattr__ = lambda self, name: 1"),
    ("HELD.k", "Base.__getattribute__ = lambda self, name: 3"),
    ("Child().k", "Child.__getattribute__ = lambda self, name: 7"),
    ("Plain().x", "Plain.__setattr__ = lambda self, name, value: vars(self).update({name: 7})"),
    ("Plain().x", "Plain.x = Doubling()"),
    ("Plain().x", "Plain.x = property(lambda self: 7, lambda self, value: None)"),
    ("Plain().x", "Plain.__new__ = lambda cls: Point(7)"),
    ("Plain().x", "Plain.__init__ = lambda self: setattr(self, 'x', 7)"),
    ("bool(Plain())", "Plain.__len__ = lambda self: 0"),
    ("callable(Plain())", "Plain.__call__ = print"),
    ("Plain() == 1", "Plain.__eq__ = lambda self, other: True"),
    ("attempt(lambda: Adder() + 1)", "del Adder.__add__"),
    ("Point(1) + Point(2)", "Point.__add__ = lambda self, other: 0"),
    ("len(Point(1))", "Point.__len__ = lambda self: 0"),
    ("Point(1).x", "Point.x = 7"),
    ("Point(1).y", "Point.__new__.__defaults__ = (7,)"),
    ("attempt(lambda: Point().x)", "Point.__new__.__defaults__ = (7, 7)"),
    ("Slotted().x", "Slotted.x = property(lambda self: 7, lambda self, value: None)"),
    ("Config().n", "Config.__init__.__defaults__ = (7, None)"),
    ("Config().named", "Config.__init__.__kwdefaults__['named'] = 7"),
    ("Config().settings.rate", "Config.settings.rate = 7"),
    ("Config() == Config()", "Config.__eq__ = lambda self, other: 7"),
    ("attempt(lambda: setattr(Frozen(), 'n', 2))", "del Frozen.__setattr__"),
    ("isinstance(Plain(), Shape)", "Shape.register(Plain)"),
    ("isinstance(1.5, Shape)", "Shape.register(float)"),
    ("isinstance(Plain(), numbers.Number)", "numbers.Real.register(Plain)"),
    ("isinstance(Mode.A, numbers.Number)", "numbers.Real.register(Mode)"),
    ("attempt(lambda: Shape().area())", "Shape.__abstractmethods__ = frozenset({'area'})"),
    ("Unmodelled.mode.value", "Unmodelled.mode = Mode.B"),
    ("Unmodelled.__name__", "Unmodelled.__name__ = 'Renamed'"),
    ("hasattr(Unmodelled, 'z')", "Unmodelled.z = 1"),
    ("counted.scale", "counted.scale = 2"),
    ("getattr(counted, 'z', 0)", "counted.z = 2"),
    ("counted.__name__", "counted.__name__ = 'renamed'"),
    ("attempt(lambda: helper(b=1))", "helper.__defaults__ = (7,)"),
    ("attempt(lambda: helper(1))", "helper.__kwdefaults__ = {'b': 7}"),
]
FORMS = [anfer.specialize, anfer.optimize, anfer.jit]


@pytest.mark.parametrize(("expression", "change"), CHANGES)
@pytest.mark.parametrize("make", FORMS)
def test_change_is_followed(module_of, make, expression, change):
    module = module_of(SOURCE.format(expression))
    compiled = make(module.main)
    before = observe(compiled, ())
    assert before == observe(module.main, ())
    exec(change, vars(module))
    assert observe(compiled, ()) == observe(module.main, ()) != before


@pytest.mark.parametrize("change", ["Child.note = 1", "__import__('copy').copy(Child())", "Shape.register(Other)"])
def test_change_that_does_not_matter_needs_no_compilation(module_of, change):
    module = module_of(SOURCE.format("Child().k, isinstance(Child(), Shape)"))
    compiled = anfer.jit(module.main)
    compiled()
    exec(change, vars(module))
    assert (compiled(), compiled.compilations) == ((1, False), 1)


@pytest.mark.parametrize("name", ["statistics.fmean", "np.mean", "np.linalg.norm"])
@pytest.mark.parametrize("make", FORMS)
def test_patched_library_function_is_followed(module_of, make, name, monkeypatch):
    compiled = make(module_of(SOURCE.format(f"np.shape({name}([2.0]))")).main)
    assert compiled() == ()
    with monkeypatch.context() as patches:
        patches.setattr(name.replace("np", "numpy"), np.asarray)
        assert compiled() == (1,)
    assert compiled() == ()


def import_afresh(name):
    del sys.modules[name]
    importlib.import_module(name)


@pytest.mark.parametrize("statement", ["from settings import K, Box", "import settings as s; K, Box = s.K, s.Box"])
@pytest.mark.parametrize("renew", [import_afresh, sys.modules.pop, lambda name: importlib.reload(sys.modules[name])])
@pytest.mark.parametrize("make", FORMS)
def test_module_that_is_imported_again(module_of, tmp_path, monkeypatch, make, renew, statement):
    file = tmp_path / "settings.py"
    file.write_text("K = 2\nclass Box:\n    k = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "settings", None)  # so that it is gone afterwards
    import_afresh("settings")
    compiled = make(module_of(f"def main():\n    {statement}\n    return K + Box().k").main)
    assert compiled() == 3
    file.write_text("K = 200\nclass Box:\n    k = 100\n")
    renew("settings")
    assert compiled() == 300
