"""The user's code, run by something that anfer does not follow, writes what `main` reads."""

from tests.generated.grammar import Grammar

_CELL = """
def make_cell():
    held = np.ones(4)

    def put(v):
        nonlocal held
        held = v

    return put, lambda: held


put, fetch = make_cell()
"""

# A place's definition, a statement that writes the vector `v` there, and a vector that reads it.
_PLACES = [
    ("LAST = np.ones(4)", "global LAST; LAST = v * 0.5", "LAST"),
    ("CALLS = 0", "global CALLS; CALLS += 1", "(x * (CALLS % 5))"),
    ("SEEN = None", "global SEEN; SEEN = v if SEEN is None else None", "(x if SEEN is None else SEEN)"),
    ("BUFFER = np.ones(4)", "BUFFER[:] = v * 0.5", "(BUFFER * 2)"),
    ("HISTORY = [np.ones(4)]", "HISTORY.append(v * 0.5)", "(HISTORY[-1] + len(HISTORY))"),
    ("class Shared:\n    v = np.ones(4)", "Shared.v = v * 0.5", "Shared.v"),
    (_CELL, "put(v * 0.5)", "fetch()"),
]

_HOOK = "        v = np.arange(4.0)\n        WRITE\n        return "

# Definitions in which WRITE stands for that statement, and a statement that gets it run.
_ROUTES = [
    ("class Model(dict):\n    def keep(self, v):\n        WRITE", "Model().keep({vec})"),
    (
        "import collections\n\n\nclass Store(collections.UserDict):\n    def __setitem__(self, key, v):\n        WRITE"
        "\n\n\nSTORE = Store()",
        "STORE.update(key={vec})",
    ),
    (
        "import json\n\n\nclass Encoder(json.JSONEncoder):\n    def default(self, v):\n        WRITE",
        "json.dumps({vec}, cls=Encoder)",
    ),
    (
        "class Lazy:\n    def __getattr__(self, name):\n        if name != 'field':\n"
        "            raise AttributeError(name)\n        v = np.arange(4.0)\n        WRITE\n\n\nLAZY = Lazy()",
        "LAZY.field",
    ),
    (
        "import logging\n\n\nclass Keeper(logging.Handler):\n    def emit(self, record):\n        v = record.args[0]\n"
        "        WRITE\n\n\nLOG = logging.Logger('generated')\nLOG.addHandler(Keeper())",
        "LOG.warning('%s', {vec})",
    ),
    (
        "@functools.singledispatch\ndef visit(v):\n    pass\n\n\n@visit.register(np.ndarray)\ndef _(v):\n    WRITE",
        "visit({vec})",
    ),
    (
        "def one(t):\n    v = np.full(4, t)\n    WRITE\n    return t\n\n\nEVERY = np.vectorize(one, otypes=[float])",
        "EVERY({vec})",
    ),
    (
        "def ticks():\n    v = np.ones(4)\n    while True:\n        v = v + 1\n        WRITE\n        yield\n\n\n"
        "TICKS = ticks()",
        "next(TICKS)",
    ),
    (
        "import itertools\n\n\ndef tick(i):\n    v = np.full(4, i / 8)\n    WRITE\n\n\n"
        "TICKS = map(tick, itertools.count())",
        "next(TICKS)",
    ),
    ("async def job(v):\n    WRITE", "with contextlib.suppress(StopIteration): job({vec}).send(None)"),
    ("def rank(v):\n    WRITE\n    return 0.0", "np.apply_along_axis(rank, 1, {mat})"),
    ("class Source:\n    def __array__(self, dtype=None, copy=None):\n" + _HOOK + "v", "np.add({vec}, Source())"),
    ("class Label(Exception):\n    def __str__(self):\n" + _HOOK + "''", "f'{{Label()}}'"),
    ("class Key:\n    def __hash__(self):\n" + _HOOK + "1", "Key() in dict(a=1)"),
    ("class Rank:\n    def __lt__(self, other):\n" + _HOOK + "True", "sorted([Rank(), Rank()])"),
    ("class Gate(list):\n    def __bool__(self):\n" + _HOOK + "True\n\n\nGATE = Gate()", "if GATE: {num!s} += 1"),
    ("class Lookup(dict):\n    def __missing__(self, key):\n" + _HOOK + "1\n\n\nLOOKUP = Lookup()", "LOOKUP[{int}]"),
    (
        "class Rows(tuple):\n    def __iter__(self):\n" + _HOOK + "iter([1])\n\n\nROUND = Rows()",
        "for _ in ROUND:\n    ...",
    ),
    (
        "class Meter(np.ndarray):\n    def __radd__(self, v):\n        WRITE\n\n\nMETER = np.ones(4).view(Meter)",
        "np.ones(4) + METER",
    ),
    (
        "def on_fault(kind, flags):\n    v = np.arange(4.0)\n    WRITE",
        "with np.errstate(divide='call', call=on_fault): np.ones(2) / n",
    ),
    (
        "def on_exit(v):\n    WRITE",
        "with contextlib.ExitStack() as stack:\n    stack.callback(on_exit, {vec})\n    ...",
    ),
]

_ON_MODULE = [
    Grammar(
        definitions=f"{place.strip()}\n\n\n{route.replace('WRITE', write)}",
        smooth={"vec": [read]},
        smooth_statements=[run, f"{{vec!s}} = {read} * 0.5\n{run}\n{{vec!s}} = {{first}} + {read}"],
        results=[read],
        state=[read.replace("(x ", "(1.0 ")],
        may_refuse=True,
    )
    for place, write, read in _PLACES
    for route, run in _ROUTES
]

# The callback is a closure of `main`. Each of these runs `hook(v)`.
_RUNNERS = [
    "np.apply_along_axis(hook, 1, {mat})",
    "heapq.nsmallest(1, {list}[:3], key=hook)",
    "list(itertools.starmap(hook, [({vec},)]))",
    "functools.singledispatch(hook)({vec})",
    "operator.methodcaller('__call__', {vec})(hook)",
    "pending = itertools.takewhile(hook, {list}[:3])\n{vec!s} = {vec}\nnext(pending, None)",
]
_LOCAL_WRITES = [
    "nonlocal vec_1; vec_1 = v * 0.5",
    "nonlocal opt_0, int_1; opt_0, int_1 = v * 0.5, 2",
    "{list!s}.append(v * 0.5)",
    "{box!s}.push(v)",
    "{dict!s}['other'] = v[0]",
]
_ON_LOCALS = [
    Grammar(
        definitions="import heapq\nimport itertools\nimport operator",
        smooth_statements=[f"def hook(v):\n    {write}\n    return 1.0\n{run}" for write in _LOCAL_WRITES],
        may_refuse=True,
    )
    for run in _RUNNERS
]

# A third of the programs take a closure.
CALLBACKS = _ON_MODULE + _ON_LOCALS * (len(_ON_MODULE) // len(_ON_LOCALS) // 2)
