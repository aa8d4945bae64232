"""The user's code that a library finds by itself: in its settings, in a pickle, or in an extension's memory."""

import codecs
import contextlib
import sys
import types
from importlib.machinery import EXTENSION_SUFFIXES

import numpy as np
import pytest

import anfer
from tests.frontend.test_unknown_code import case_of  # noqa: F401

SHOWING = ["str(x)", "repr([x])", "f'{x}'", "'%s' % (x,)", "'%s' % x", "'{}'.format(x)", "np.array2string(x)"]
CODING = [
    "chr(233).encode('ascii', 'counting')",
    "b'\\xff'.decode('ascii', errors='counting')",
    "str(b'\\xff', 'ascii', 'counting')",
    "io.TextIOWrapper(io.BytesIO(), 'ascii', 'counting').write(chr(233))",
    "with open(os.devnull, 'w', encoding='ascii', errors='counting') as file: file.write(chr(233))",
]


@contextlib.contextmanager
def formatter(module):
    with np.printoptions(formatter={"float": lambda number: str(module.bump())}):
        yield


@contextlib.contextmanager
def handler(module):
    codecs.register_error("counting", lambda error: (str(module.bump()), error.end))
    try:
        yield
    finally:
        codecs.register_error("counting", codecs.strict_errors)  # a name cannot be taken back


@pytest.mark.parametrize(
    ("hook", "statement"), [*((formatter, each) for each in SHOWING), *((handler, each) for each in CODING)]
)
@pytest.mark.parametrize("is_late", [False, True])
def test_what_a_hook_for_text_writes_is_seen(case_of, hook, statement, is_late):  # noqa: F811
    module = case_of(f"import os\ndef act(x):\n    {statement}\ndef main(x): return counted(lambda: act(x))")
    program = anfer.optimize(module.main, np.ones(1)) if is_late else None
    with hook(module):
        program = program or anfer.optimize(module.main, np.ones(1))
        assert module.CALLS == 0
        assert [program(np.ones(1)), module.main(np.ones(1))] == [(1, 1)] * 2


def test_a_harmless_formatter_costs_no_precision(case_of):  # noqa: F811
    module = case_of("P = {'w': np.ones(3)}\ndef main(): return P['w'] * len(str(P['w']))")
    with np.printoptions(formatter={"float": lambda number: f"{number:.2f}"}):
        assert str(anfer.optimize(module.main).result) == "f64[3]"


def test_formatting_keeps_its_place_among_print_options_and_may_raise():
    def main(x):
        before = "%s" % (x,)  # noqa: UP031
        with np.printoptions(precision=1):
            during = "%s" % (x,)  # noqa: UP031
        try:
            "%c" % (len(x) - 9,)  # noqa: UP031
        except OverflowError:
            return before, during

    assert anfer.optimize(main, anfer.spec("f64[N]"))(np.array([0.125])) == ("[0.125]", "[0.1]")


@pytest.fixture
def library(monkeypatch):
    """Installs a module. The walk does not enter a library's other modules, so it cannot see what `hidden` holds."""

    def install(name, suffix, text):
        module = types.ModuleType(name)
        module.__file__ = f"/site-packages/{name}{suffix}"
        exec(compile(text, module.__file__, "exec"), vars(module))
        monkeypatch.setitem(sys.modules, name, module)

    install("hidden", ".py", "import pickle\ndef read(data): return pickle.loads(data)")
    return install


PICKLED = "import pickle, store\nclass A:\n    def {}(self, *_): bump()\n(a := A()).n = 1\nDATA = pickle.dumps(a)\n"
LIBRARIES = {
    "an extension": (
        EXTENSION_SUFFIXES[0],
        "import hidden\ndef run(): hidden.callback()",
        "import hidden, store\nhidden.callback = bump\ndef main(): return counted(lambda: store.run())",
    ),
    "a function that unpickles": (
        ".py",
        "import pickle\ndef get(data): return pickle.loads(data)",
        PICKLED.format("go") + "def main(): return counted(lambda: store.get(DATA).go())",
    ),
    "an object that unpickles": (
        ".py",
        "class Cache:\n    def get(self, data):\n        import pickle\n        return pickle.loads(data)",
        PICKLED.format("go") + "cache = store.Cache()\ndef main(): return counted(lambda: cache.get(DATA).go())",
    ),
    "a pickle that is loaded deep inside": (
        ".py",
        "import hidden\ndef get(data): return hidden.read(data)",
        PICKLED.format("__setstate__") + "def main(): return counted(lambda: store.get(DATA))",
    ),
}


@pytest.mark.parametrize("name", LIBRARIES)
def test_what_a_library_runs_out_of_sight_is_seen(case_of, library, name):  # noqa: F811
    suffix, text, program = LIBRARIES[name]
    library("store", suffix, text)
    module = case_of(program)
    assert anfer.jit(module.main)() == module.main() == (1, 1)
