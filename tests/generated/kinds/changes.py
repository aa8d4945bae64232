"""What a compiled program relies on changes between two of its calls."""

from tests.generated.grammar import Grammar


def _changing(definitions, reads, changes, setup=""):
    """Each of `reads` is a number."""
    return Grammar(
        definitions=definitions,
        smooth={"num": reads},
        smooth_statements=[f"{{vec!s}} = {{vec}} * {read}" for read in reads],
        results=reads,
        setup=setup,
        changes=changes,
        may_refuse=True,
    )


_LAYERS = """
class Slow:
    rate = 0.5

    def step(self):
        return self.rate


class Fast:
    rate = 1.5

    def step(self):
        return -self.rate


class Layer(Slow):
    pass


LAYER = Layer()
"""
_MODES = """
import enum


class Mode(enum.Enum):
    LOW = 1
    HIGH = 2

    def __init__(self, value):
        self.weight = value / 4


MODE = Mode.LOW
"""
_CACHED = """
WIDTH = 2


@functools.cache
def ramp():
    return np.arange(WIDTH) / 2


@functools.lru_cache(maxsize=2)
def width_times(k):
    return WIDTH * k


ramp()
"""
_OPTIONS = """
class Defaults:
    rate = 2.0


class Options:
    pass


OPTIONS = Options()
"""
_ABSTRACT = """
import abc


class Solver(abc.ABC):
    pass


class Newton:
    pass
"""
_FUNCTIONS = """
def make_gain(value):
    def gain(times=1.0, *, plus=0.0):
        return value * times + plus

    return gain


gain = make_gain(0.5)
"""

CHANGES = [
    _changing(
        "GAIN = 0.5\nFLAGS = (True, 2)",
        ["GAIN", "(FLAGS[1] if FLAGS[0] else -1)", "isinstance(GAIN, float) * 1.0"],
        ["GAIN = -GAIN", "GAIN = 2", "GAIN = np.float64(3)", "FLAGS = (False, 2)", "FLAGS = (True, n)"],
        setup="global GAIN, FLAGS",
    ),
    _changing(
        "CONFIG = {'rate': 0.5, 'sizes': [1, 2]}",
        ["CONFIG['rate']", "len(CONFIG['sizes']) * 0.5", "CONFIG.get('decay', 1.0)"],
        ["CONFIG['rate'] += 1", "CONFIG['sizes'].append(n)", "CONFIG['decay'] = 0.25", "CONFIG.pop('decay', 0)"],
    ),
    _changing(
        _LAYERS,
        ["LAYER.step()", "Layer().rate", "isinstance(LAYER, Fast) * 1.0"],
        [
            "Layer.__bases__ = (Fast,)",
            "Slow.rate += 1",
            "Layer.step = lambda self: 2.0",
            "vars(LAYER)['rate'] = 0.25",
            "LAYER.__class__ = Fast",
            "Layer.rate = property(lambda self: 3.0)",
        ],
    ),
    _changing(
        _MODES,
        ["MODE.weight", "Mode.HIGH.weight", "MODE.value * 0.5"],
        ["Mode.LOW.weight += 1", "Mode.HIGH.weight = -1.0", "MODE = Mode.HIGH"],
        setup="global MODE",
    ),
    _changing(
        _CACHED,
        ["ramp().sum()", "len(ramp()) * 0.5", "width_times(2) * 0.5"],
        ["WIDTH += 1", "WIDTH += 1; ramp.cache_clear()", "ramp()[0] += 1", "width_times.cache_clear()"],
        setup="global WIDTH",
    ),
    _changing(
        _OPTIONS,
        ["getattr(OPTIONS, 'rate', 0.5)", "hasattr(Options(), 'rate') * 1.0"],
        [
            "Options.__getattr__ = lambda self, name: getattr(Defaults, name)",
            "Options.rate = 1.5",
            "OPTIONS.rate = -1.0",
        ],
    ),
    _changing(_ABSTRACT, ["isinstance(Newton(), Solver) * 1.0"], ["Solver.register(Newton)"]),
    _changing(
        _FUNCTIONS,
        ["gain()", "gain(2.0)"],
        [
            "gain.__defaults__ = (n / 2,)",
            "gain.__kwdefaults__['plus'] = 1.0",
            "gain.__closure__[0].cell_contents += 1",
            "gain = make_gain(n)",
        ],
        setup="global gain",
    ),
]
