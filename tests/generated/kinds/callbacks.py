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
]

CALLBACKS = [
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
