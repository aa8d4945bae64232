"""Emitted source and text IR make a global library object again as it was, or refuse."""

import pytest

import anfer

HEAD = """
import array, collections, dataclasses, datetime, decimal, fractions, functools, io, logging, operator, pathlib, random
import re, threading, types
import scipy.interpolate, scipy.sparse, scipy.stats

class Celsius:
    def __init__(self):
        vars(self)["degrees"] = 3.0
    def __getattr__(self, name):
        raise AttributeError(name)
    @property
    def degrees(self):
        return vars(self)["degrees"]
    @degrees.setter
    def degrees(self, value):
        vars(self)["degrees"] = value + 1

class Totals(list):
    def __init__(self, *items):
        self.extend(items)
        self.count = 7
    def __setstate__(self, state):
        self.count = state["count"] + 0 * self[0]

class Recent(collections.OrderedDict):
    def __init__(self, room):
        self.room = room
        self["first"] = 1
    def __setitem__(self, key, value):
        super().__setitem__(key, value * self.room)

class Window(collections.deque):
    def __init__(self, size):
        super().__init__([1, 2, 3], size)

class Groups(collections.defaultdict):
    def __init__(self):
        super().__init__(list, a=[1])

class Halves(list):
    def append(self, item):
        super().append(item / 2)

class Vowels(set):
    def __init__(self):
        super().__init__("ae")

class Letters(collections.Counter):
    def __init__(self, word, label):
        super().__init__(word)
        self.label = label

def knot():
    node = collections.OrderedDict(size=2.0)
    node["self"] = node
    return node
"""
REBUILT = {
    "np.poly1d([1, 2], variable='z')": "P(x), P.variable, P.deriv()(x)",
    "np.polynomial.Polynomial([1, 2], domain=[0, 4])": "P(x)",
    "np.ma.array([1.0, 2.0], mask=[0, 1], fill_value=9)": "P.filled() * x",
    "np.array([(1, 2.0)], [('a', 'i4'), ('b', 'f8')])": "P['b'] * x",
    "np.zeros(1, np.dtype([('a', 'i1'), ('b', 'f8')], align=True))": "P.dtype.names, P.itemsize",
    "np.rec.fromarrays([[1.0]], names='a')": "P.a * x",
    "np.array([None, 1.5], object)": "P[1] * x",
    "np.array(['ab', 'c'])": "P[0]",
    "np.datetime64('2020-01-02')": "str(P + 1)",
    "np.random.default_rng(3)": "P.normal()",
    "np.random.RandomState(3)": "P.rand()",
    "random.Random(3)": "P.random()",
    "np.vectorize(abs, otypes=[float])": "P([x, -x])",
    "scipy.interpolate.CubicSpline([0, 1, 2], [0, 1, 0])": "P(x)",
    "scipy.sparse.csr_array(np.eye(2))": "P @ np.full(2, x)",
    "scipy.stats.norm(1, 2)": "P.pdf(x)",
    "collections.deque([1, 2], maxlen=2)": "P.append(x), list(P)",
    "collections.defaultdict(list, a=[1])": "P['a'], P['b']",
    "collections.Counter('aab')": "P.most_common(1)",
    "types.SimpleNamespace(a=2.0)": "P.a * x",
    "array.array('d', [1.5])": "P[0] * x",
    "bytearray(b'ab')": "P[0] * x",
    "decimal.Decimal('1.10')": "str(P)",
    "fractions.Fraction(1, 3)": "P * x",
    "datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC)": "P.isoformat()",
    "pathlib.PurePosixPath('a/b')": "str(P / 'c')",
    "re.compile('A+', re.I)": "P.findall('aab')",
    "operator.itemgetter(1)": "P((0, x))",
    "functools.partial(np.round, decimals=1)": "P(x / 3)",
    "', '.join": "P('ab')",
    "io.StringIO('ab')": "P.read(1)",
    "logging.getLogger('a.b')": "P.name",
    "Celsius()": "P.degrees * x",
    "Totals(1, 2)": "P.count, list(P)",
    "Recent(2)": "P.update(second=x), list(P.items())",
    "Window(2)": "P.append(x), list(P)",
    "Groups()": "P['a'], P['b']",
    "Halves([4])": "P.append(x), list(P)",
    "Vowels()": "sorted(P)",
    "Letters('aab', 'word')": "P.most_common(), P.label",
    "dataclasses.MISSING": "P is dataclasses.fields(dataclasses.make_dataclass('A', ['a']))[0].default",
}


def program_for(module_of, made, used):
    source = f"{HEAD}\nP = {made}\ndef main(x):\n    return {used}"
    return anfer.optimize(module_of(source).main, 1.0), module_of(source).main


def from_source(program):
    exec(program.source, names := {})
    return names["main"]


@pytest.mark.parametrize("made", REBUILT)
@pytest.mark.parametrize("read_back", [from_source, lambda program: anfer.parse_ir(str(program))])
def test_it_is_made_again(module_of, made, read_back):
    program, original = program_for(module_of, made, REBUILT[made])
    assert repr(read_back(program)(1.0)) == repr(original(1.0))


@pytest.mark.parametrize("form", [from_source, lambda program: anfer.parse_ir(str(program))])
def test_an_object_that_holds_itself(module_of, form):
    node = form(program_for(module_of, "knot()", "P")[0])(1.0)
    assert node["self"] is node and node["size"] == 2


@pytest.mark.parametrize("made", ["threading.Lock()", "(n for n in [1])", "np.vectorize(eval('lambda a: a'))"])
def test_what_cannot_be_copied_is_refused(module_of, made):
    program, _ = program_for(module_of, made, "P")
    with pytest.raises(anfer.AnferError, match="cannot be written as standalone Python"):
        from_source(program)
