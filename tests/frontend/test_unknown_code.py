"""What code that is not followed, and objects that are not modelled, do to the state that a program shares with them.

Each case is a module with a function `main`, and perhaps the arguments `ARGS`. Each way to run it gets a new copy.
"""

import asyncio
import contextlib
import math
import re
import signal
import sys

import numpy as np
import pytest

import anfer
from anfer import limits
from anfer.analysis.lattice.order import includes
from tests.judge import defined

PRELUDE = """
    import asyncio, collections, contextlib, functools, heapq, io, itertools, json, logging, queue, statistics, sys
    import threading, types, warnings, weakref
    CALLS, LOG, ARGS = 0, [], ()
    def bump(*args, **named):
        global CALLS
        CALLS += 1
        LOG.append(1)
        return 0.0
    def counted(action):
        before, length = CALLS, len(LOG)
        action()
        return CALLS - before, len(LOG) - length
    class Box:
        def __init__(self):
            self.value = 1.0
"""


def table(text):
    parts = re.split(r"^--- (.+)\n", text, flags=re.MULTILINE)[1:]
    return dict(zip(parts[::2], parts[1::2]))


HOLDERS = {
    "OrderedDict": ("collections.OrderedDict(a=box)", "held['a']"),
    "defaultdict": ("collections.defaultdict(list, a=box)", "held['a']"),
    "deque": ("collections.deque([box])", "held[0]"),
    "namespace": ("types.SimpleNamespace(a=box)", "held.a"),
    "ChainMap": ("collections.ChainMap({'a': box})", "held['a']"),
    "UserList": ("collections.UserList([box])", "held[0]"),
    "object array": ("np.array([box])", "held[0]"),
    "record array": ("np.array([(box, 1)], 'O,i4')", "held[0][0]"),
    "record": ("np.array([(box, 1)], 'O,i4')[0]", "held[0]"),
    "flat iterator": ("np.array([box]).flat", "held[0]"),
    "frozenset": ("frozenset([box])", "next(iter(held))"),
    "proxy of a dict": ("types.MappingProxyType({'a': box})", "held['a']"),
    "view of a dict": ("{'a': box}.values()", "list(held)[0]"),
    "cycle": ("itertools.cycle([box])", "next(held)"),
    "generator": ("(each for each in [box] * 9)", "next(held)"),
    "weak reference": ("weakref.ref(box)", "held()"),
    "weak proxy": ("weakref.proxy(box)", "held"),
    "weak dict": ("weakref.WeakValueDictionary(a=box)", "held['a']"),
    "bound builtin": ("[box].__getitem__", "held(0)"),
    "exception": ("ValueError(box)", "held.args[0]"),
    "subclass": ("type('Sub', (list,), {})([box])", "held[0]"),
    "deep": ("functools.reduce(lambda inner, _: [inner], range(40), box)", "held" + "[0]" * 40),
    "large": (f"collections.UserList([[i] for i in range({limits.REACHED_OBJECTS})] + [[[box]]])", "held[-1][0][0]"),
}

CASES = table("""
--- keywords of a partial
def size(**named): return len(named)
sized = functools.partial(size)
def main():
    before = sized()
    sized.keywords[f"k{before}"] = 1
    return sized() - before
--- keywords of a partial under another name
sized = functools.partial(lambda **named: len(named))
NAMED = sized.keywords
def main():
    before = sized()
    NAMED[f"k{before}"] = 1
    return sized() - before
--- keyword defaults under another name
def get(*, k=1): return k
DEFAULTS = get.__kwdefaults__
def main():
    before = get()
    DEFAULTS["k"] += 1
    return get() - before
--- cell under another name
def holding(k):
    return lambda: k
get = holding(1)
CELL = get.__closure__[0]
def main():
    before = get()
    CELL.cell_contents += 1
    return get() - before
--- keywords of a new partial
def main():
    scaled = functools.partial(lambda k: k, k=1)
    scaled.keywords["k"] += 1
    return scaled()
--- arrays that a manager writes
import numpy as np
ROW, HELD = np.zeros(2), {"row": np.zeros(2)}
class Clearing:
    def __enter__(self): pass
    def __exit__(self, *details): ROW[0] = HELD["row"][0] = 0
def main():
    with Clearing(): ROW[:] = HELD["row"][:] = 1
    return float(ROW.sum() + HELD["row"].sum())
--- bound append
record = LOG.append
def main(): return counted(lambda: record(1))
--- library base
class A(dict):
    def go(self): bump()
def main(): return counted(lambda: A().go())
--- instance of one
class A(dict):
    def go(self): bump()
a = A()
def main(): return counted(a.go)
--- as an argument
class A(dict):
    def go(self): bump()
ARGS = (A(),)
def main(a): return counted(lambda: a.go())
--- getattr
class A:
    def __getattr__(self, name): return bump()
a = A()
def main(): return counted(lambda: a.x)
--- operator
class A(float):
    __add__ = bump
a = A()
def main(): return counted(lambda: a + 1)
--- truth
class A(list):
    def __bool__(self): return not bump()
a = A()
def main(): return counted(lambda: 1 if a else 2)
--- metaclass
class M(type):
    __call__ = bump
class A(metaclass=M): pass
def main(): return counted(lambda: A())
--- finalizer
class A:
    def __del__(self): bump()
def main(): return counted(lambda: [A(), None][1])
--- handler
class H(logging.Handler):
    def emit(self, record): bump()
log = logging.Logger("case")
log.addHandler(H())
def main(): return counted(lambda: log.error("x"))
--- handler by name
class H(logging.Handler):
    def emit(self, record): bump()
logging.getLogger(__name__).handlers = [H()]
def main(): return counted(lambda: logging.getLogger(__name__).error("x"))
--- filter by name
logging.getLogger(__name__).filters = [bump]
def main(): return counted(lambda: logging.getLogger(__name__).error("x"))
--- singledispatch
@functools.singledispatch
def kind(x): return 0
kind.register(int, bump)
def main(): return counted(lambda: kind(1))
--- vectorize
each = np.vectorize(bump, otypes=[float])
def main(): return counted(lambda: each(np.ones(3)))
--- frompyfunc
each = np.frompyfunc(bump, 1, 1)
def main(): return counted(lambda: each(np.ones(3)))
--- iterator
items = map(bump, itertools.count())
def main(): return counted(lambda: next(items))
--- generator
def make():
    while True: yield bump()
items = make()
def main(): return counted(lambda: next(items))
--- async
async def go(): bump()
def main(): return counted(lambda: asyncio.run(go()))
--- async global
async def go():
    global CALLS
    CALLS += 1
def main(): return counted(lambda: asyncio.run(go()))
--- no source
exec('def go(): bump()')
def main(): return counted(go)
--- globals()
N = 1
def go(): globals()['N'] += 1
def main():
    before = N
    go()
    return N - before
--- stored globals
N, G = 1, globals()
def main():
    before = N
    G['N'] += 1
    return N - before
--- decorated
@np.errstate(all='ignore')
def go(): bump()
def main(): return counted(go)
--- closure cell
def make():
    count = 0
    class A(dict):
        def go(self):
            nonlocal count
            count += 1
    return A(), lambda: count
a, read = make()
def main():
    before = read()
    a.go()
    return read() - before
--- a new object in a global
CURRENT = None
class A(dict):
    def go(self): CURRENT.append(1)
def main():
    global CURRENT
    CURRENT = items = []
    A().go()
    return len(items)
--- class attribute
class Stats: count = 0
class A(dict):
    def go(self): Stats.count += 1
def main():
    before = Stats.count
    A().go()
    return Stats.count - before
--- class of an escaped instance
class A:
    count, seen = 0, []
    def go(self):
        type(self).count += 1
        self.seen.append(1)
def main():
    before = A.count, len(A.seen)
    collections.UserList([A()])[0].go()
    return A.count - before[0], len(A.seen) - before[1]
--- setattr by a computed name
class Settings: rate = 1
ARGS = (collections.UserDict(rate=5),)
def main(changes):
    for name in changes:
        setattr(Settings, name, changes[name] + Settings.rate)
    return Settings.rate
--- function attribute
def f(): pass
f.log = LOG
held = collections.UserList([f])
def main(): return counted(lambda: held[0].log.append(1))
--- fields as a dict
box = Box()
fields = vars(box)
def main():
    box.value = 2.0
    fields["value"] = 3.0
    return box.value
--- shared fields
a, b = Box(), Box()
b.__dict__ = a.__dict__
def main():
    a.value = 2.0
    b.value = 3.0
    return a.value
--- reshaped by a method
class A(dict):
    def flatten(self, x): x.shape = (-1,)
def main():
    x = np.ones((2, 3))
    A().flatten(x)
    return x.ndim, len(x)
--- resized by a callback
def grow(x): x.resize(9, refcheck=False)
def main():
    x = np.ones(3)
    thread = threading.Thread(target=grow, args=(x,))
    thread.start()
    thread.join()
    return len(x)
--- reshaped through an alias
def main():
    x = np.ones((2, 3))
    y = collections.UserList([x])[0]
    y.shape = (6,)
    return x.ndim
--- error callback
def main():
    with np.errstate(all="call", call=bump):
        return counted(lambda: 1 / np.zeros(1))
--- comprehension in a method
class A(dict):
    def go(self): return [bump() for _ in range(2)]
def main(): return counted(lambda: A().go())
--- method that is replaced
class A:
    def f(self): return 1
class B(dict):
    def go(self, value): A.f = lambda self: value
def main(): return [B().go(value) or A().f() for value in (2, 3)]
--- patched method
from unittest import mock
class A:
    def f(self): return 1
def main():
    with mock.patch.object(A, "f", lambda self: 2):
        return A().f()
--- own module
N = 1
def put(name, value): setattr(sys.modules[__name__], name, value)
def main():
    put("N", 2)
    before = N
    put("N", 5)
    return N - before
--- subclasses
class Base: pass
class A(Base):
    count = 0
    @classmethod
    def go(cls): cls.count += 1
def main():
    A.count = 0
    Base.__subclasses__()[0].go()
    return A.count
--- context variable
import contextvars
held = contextvars.ContextVar("held", default=LOG)
def main(): return counted(lambda: held.get().append(1))
--- reducer
import copy, copyreg
copyreg.pickle(Box, lambda box: (float, (bump(),)))
def main(): return counted(lambda: copy.deepcopy(Box()))
--- hook for warnings
def main():
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = bump
        return counted(lambda: warnings.warn("a")), counted(lambda: 1 / np.zeros(1))
--- bound resize
def main():
    x = np.zeros(4)
    functools.partial(x.resize, (2, 2))()
    return x.ndim
--- callback in C memory
import sqlite3
database = sqlite3.connect(":memory:")
database.create_function("f", 0, lambda: bump())
def main(): return counted(lambda: database.execute("select f()").fetchall())
--- class of a pickle
import pickle
class A:
    def __setstate__(self, state): bump()
(a := A()).n = 1
DATA = pickle.dumps(a)
def main(): return counted(lambda: pickle.loads(DATA))
--- method of a pickled object
from pickle import dumps, loads as read
class A:
    def go(self): bump()
DATA = dumps(A())
def main(): return counted(lambda: read(DATA).go())
--- pickled array
class A:
    def go(self): bump()
np.save(stream := io.BytesIO(), np.array([A()]))
DATA = stream.getvalue()
def main(): return counted(lambda: np.load(io.BytesIO(DATA), allow_pickle=True)[0].go())
--- pickle that a library loads
import multiprocessing
class A:
    def go(self): bump()
def main():
    ours, theirs = multiprocessing.Pipe()
    ours.send_bytes(DATA)
    return counted(lambda: theirs.recv().go())
DATA = __import__("pickle").dumps(A())
--- function that a pickle names
from multiprocessing.reduction import ForkingPickler
DATA = ForkingPickler.dumps(bump).tobytes()
def main(): return counted(lambda: ForkingPickler.loads(DATA)())
--- function that a string names
import pkgutil
NAME = f"{__name__}:bump"
def main(): return counted(lambda: pkgutil.resolve_name(NAME)())
--- time zone
import datetime
class Zone(datetime.tzinfo):
    def utcoffset(self, moment): return datetime.timedelta(bump())
noon = datetime.datetime(2020, 1, 1, 12, tzinfo=Zone())
def main(): return counted(lambda: noon.utcoffset())
--- text of a subclass
class Loud(str):
    def upper(self): return 3
class A:
    def __str__(self): return Loud("a")
def main(): return str(A()).upper(), *[type(text) is str for text in (f"{A()}", "%s" % A(), "{}".format(A()))]
--- views of an OrderedDict
def main(): return type(collections.OrderedDict().keys()) is type({}.keys())
--- attribute of a named tuple
class A(collections.namedtuple("A", "a")): pass
(a := A(1)).log = LOG
def main(): return counted(lambda: a.log.append(1))
--- dict of a named tuple
class A(collections.namedtuple("A", "a")):
    def get(self): return 1
class B(A): pass
def main():
    (a := A(1)).__dict__["get"] = vars(b := B(1))["get"] = lambda: 2
    return a.get(), b.get()
--- vars of a named tuple
class A(collections.namedtuple("A", "a")):
    def get(self): return 1
def main():
    vars(a := A(1))["get"] = lambda: 2
    return a.get()
--- cache with keywords
K = 1
def scaled(a, b=0, *, c=0): return K * (a + b + c)
plain, typed = functools.lru_cache(4)(scaled), functools.lru_cache(None, typed=True)(scaled)
def main(): return tuple(int(n) for f in (plain, typed) for n in (f(1), f(1.0, 2), f(1, b=2, c=3), f(a=4), f(5)))
main(); K = 2
--- cache has both zeros
import math
@functools.cache
def sign(a): return math.copysign(1, a)
def main(): return sign(0.0), sign(-0.0)
--- cache outlives a global
N = 2
@functools.cache
def grid(k): return np.zeros(N * k)
grid(1)
N = 3
def main(): return len(grid(1)), len(grid(2))
--- cache has an equal key
@functools.lru_cache(8)
def twice(a, b): return a * b
twice(1.0, 2)
def main(): return isinstance(twice(1, 2), float)
""")
for name, (holder, path) in HOLDERS.items():
    made = f"box = Box()\nheld = {holder}\n"
    body = f":\n    box.value = 2.0\n    {path}.value = 3.0\n    return box.value"
    CASES[f"global {name}"] = f"{made}def main(){body}"
    CASES[f"argument {name}"] = f"{made}ARGS = box, held\ndef main(box, held){body}"


@pytest.fixture
def case_of(module_of):
    return lambda text: module_of(PRELUDE + "\n".join(f"    {line}" for line in text.split("\n")))


@pytest.mark.parametrize("name", CASES)
def test_writes_are_seen(case_of, name):
    def results(make):
        module = case_of(CASES[name])
        function = make(module.main, *module.ARGS)
        return [function(*module.ARGS) for _ in range(4)], function

    wanted, _ = results(lambda main, *args: main)
    assert results(anfer.optimize)[0] == wanted
    found, jitted = results(lambda main, *args: anfer.jit(main))
    assert found == wanted
    assert jitted.compilations <= 3
    module = case_of(CASES[name])
    assert includes(anfer.infer(module.main, *module.ARGS).result, anfer.const(wanted[0]))


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(
    "form", [lambda program: defined(program.source), lambda program: anfer.parse_ir(str(program))]
)
def test_source_and_text_share_the_same_state_or_refuse(case_of, name, form):
    original, module = case_of(CASES[name]), case_of(CASES[name])
    with contextlib.suppress(anfer.AnferError):
        function = form(anfer.optimize(module.main, *module.ARGS))
        assert [function(*module.ARGS) for _ in range(2)] == [original.main(*original.ARGS) for _ in range(2)]


LATER = table("""
--- an argument gains a link
box, held = Box(), collections.UserList([Box()])
ARGS = box, held
def main(box, held):
    box.value = 2.0
    held[0].value = 3.0
    return box.value
CHANGE = "held[0] = box"
--- a named tuple gains an attribute
class A(collections.namedtuple("A", "a")):
    def get(self): return 1
a = A(1)
def main(): return a.get()
CHANGE = "a.get = lambda: 2"
--- a global gains a link
held = collections.UserList([[]])
def main(): return counted(lambda: held[0].append(1))
CHANGE = "held[0] = LOG"
--- an unknown argument of another class
class A(dict):
    get = bump
ARGS = [collections.UserDict()]
def main(a): return counted(lambda: a.get(1))
CHANGE = "ARGS[0] = A()"
--- a handler is added
class H(logging.Handler):
    emit = bump
log = logging.Logger('case')
log.addHandler(logging.NullHandler())
def main(): return counted(lambda: log.error('x'))
CHANGE = "log.addHandler(H())"
--- a case is registered
@functools.singledispatch
def kind(x): return 0
def main(): return counted(lambda: kind(1))
CHANGE = "kind.register(int, bump)"
--- the output is replaced
class Out:
    write = flush = bump
def main(): return counted(lambda: print(1))
CHANGE = "sys.stdout = Out()"
--- a cache is filled in between
N = 2
@functools.cache
def grid(): return np.zeros(N)
def main(): return len(grid())
CHANGE = "grid.cache_clear(); N = 3; grid(); N = 2"
--- an empty deque is filled
items = collections.deque()
def main(): return [each + 1 for each in items]
CHANGE = "items.append(1)"
""")


@pytest.mark.parametrize("name", LATER)
@pytest.mark.parametrize("make", [anfer.optimize, lambda main, *args: anfer.jit(main)])
def test_a_link_that_is_made_between_calls_is_seen(case_of, monkeypatch, name, make):
    def results(make):
        module = case_of(LATER[name])
        function = make(module.main, *module.ARGS)
        before = [function(*module.ARGS) for _ in range(3)]
        with monkeypatch.context() as patch:
            patch.setattr(module.sys, "stdout", module.sys.stdout)
            exec(module.CHANGE, vars(module))
            return before, function(*module.ARGS)

    wanted = results(lambda main, *args: main)
    assert wanted[0][-1] != wanted[1]
    assert results(make) == wanted


EXACT = table("""
--- an unrelated library call
P = {'w': np.ones(3)}
def main():
    statistics.mean([1])
    return P['w']
RESULT = "f64[3]"
--- a pickle is written
import pickle
P = {'w': np.ones(3)}
def main():
    pickle.dumps(1)
    return P['w']
RESULT = "f64[3]"
--- a logger
P, log = {'w': np.ones(3)}, logging.getLogger(__name__)
def main():
    log.debug('x')
    return P['w']
RESULT = "f64[3]"
--- a variable that is only read
N = 3
class A(dict):
    def go(self): return N
def main():
    A().go()
    return np.ones(N)
RESULT = "f64[3]"
--- a link that nothing follows
box = Box()
ARGS = box, weakref.ref(box)
def main(box, held): return box.value
RESULT = "float"
--- OrderedDict
ARGS = (collections.OrderedDict(w=np.ones(3), b=1),)
def main(p): return p['w'] * p['b']
RESULT = "f64[3]"
--- defaultdict
ARGS = (collections.defaultdict(list, a=[1.0]),)
def main(p):
    p['b'].clear()
    return p['a'][0]
RESULT = "float"
--- Counter
ARGS = (collections.Counter('aab'),)
def main(p): return p['z']
RESULT = "int"
--- deque
ARGS = (collections.deque([np.ones(2)] * 3),)
def main(p): return p[0] + p[-1]
RESULT = "f64[2]"
--- namespace
P = types.SimpleNamespace(n=4, w=np.ones(2))
def main(): return np.ones((P.n, 2)) @ P.w
RESULT = "f64[4]"
--- a warm bounded cache
@functools.lru_cache
def grid(k): return np.zeros(k)
grid(2), grid(3)
def main(): return grid(3)
RESULT = "f64[3]"
--- a large container
P, seen = {'w': np.ones(3)}, collections.Counter(range(2000))
def main(): return P['w'], seen[7]
RESULT = "(f64[3], Any)"
--- a warm cache
@functools.cache
def grid(k): return np.zeros(k)
grid(2), grid(3)
def main(): return grid(3)
RESULT = "f64[3]"
""")


@pytest.mark.parametrize("name", EXACT)
def test_what_cannot_be_reached_stays_known(case_of, name):
    module = case_of(EXACT[name])
    assert str(anfer.infer(module.main, *module.ARGS).result) == module.RESULT
    jitted = anfer.jit(module.main)
    for _ in range(4):
        np.testing.assert_equal(jitted(*module.ARGS), module.main(*module.ARGS))
    assert jitted.compilations <= 3


@pytest.mark.parametrize("load", ["import plugin.inner", "importlib.import_module('plugin.inner')"])
def test_a_module_that_is_loaded_in_the_call_may_patch_and_register(case_of, tmp_path, monkeypatch, load):
    module = case_of(f"import importlib, math\ndef main():\n    {load}\n    return math.tau, CALLS, len(LOG)")
    (tmp_path / "plugin").mkdir()
    (tmp_path / "plugin/inner.py").write_text(f"from . import patches\nimport {module.__name__} as host\nhost.bump()")
    (tmp_path / "plugin/patches.py").write_text("import math\nmath.tau = 3")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(math, "tau", math.tau)
    try:
        assert anfer.jit(module.main)() == (3, 1, 1)
    finally:
        for name in ("plugin", "plugin.inner", "plugin.patches"):
            sys.modules.pop(name, None)


def test_a_signal_handler_may_rebind_a_global(case_of):
    module = case_of("import signal\ndef main(): return counted(lambda: signal.raise_signal(signal.SIGINT))")
    earlier = signal.signal(signal.SIGINT, module.bump)
    try:
        assert anfer.jit(module.main)() == (1, 1)
    finally:
        signal.signal(signal.SIGINT, earlier)


def test_another_thread_may_write_to_a_global(case_of):
    module = case_of("""
jobs = queue.Queue()
def work():
    while jobs.get():
        bump()
        jobs.task_done()
threading.Thread(target=work, daemon=True).start()
def main(): return counted(lambda: (jobs.put(1), jobs.join()))""")
    assert anfer.jit(module.main)() == (1, 1)
    module.jobs.put(0)


def test_an_unknown_result_has_its_loss(case_of):
    module = case_of("held = collections.UserList([1])\ndef main(): return held[0]")
    (reason,) = anfer.infer(module.main).losses.values()
    assert "UserList" in reason


def test_a_nested_function_that_cannot_be_lowered_may_write_what_it_captures():
    def main():
        seen, count = [], 0

        async def go():
            nonlocal count
            count += 1
            seen.append(1)

        asyncio.run(go())
        return len(seen), count

    assert includes(anfer.infer(main).result, anfer.const(main()))


def test_the_metadata_of_a_dtype_may_lead_to_a_container(case_of):
    module = case_of("""KIND = np.dtype(float, metadata={"log": LOG})
def main(): return counted(lambda: KIND.metadata["log"].append(1))""")
    assert anfer.jit(module.main)() == (0, 1)


def test_a_bound_method_of_a_container_is_followed(case_of):
    module = case_of("record = LOG.append\ndef main():\n    LOG.clear()\n    record(np.ones(2))\n    return LOG[0]")
    assert str(anfer.infer(module.main).result) == "f64[2]"
