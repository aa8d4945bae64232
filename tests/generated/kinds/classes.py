"""Classes and functions that use the less common parts of Python's data model."""

from tests.generated.grammar import Grammar


def _using(definitions, **smooth):
    """Keywords give expressions by sort."""
    statements = {"vec": "{vec!s} = @", "num": "{num!s} += @", "bool": "if @:\n    {num!s} += 1\n    ..."}
    return Grammar(
        definitions=definitions,
        smooth=smooth,
        smooth_statements=[statements[sort].replace("@", each) for sort in smooth for each in smooth[sort]],
        results=["num_0 + num_1"],
        may_refuse=True,
    )


_DESCRIPTORS = """
class Doubling:
    def __set__(self, instance, value):
        instance.__dict__["v"] = value * 2


class Named:
    def __set_name__(self, owner, name):
        self.key = "_" + name

    def __get__(self, instance, owner):
        return getattr(instance, self.key) + 1

    def __set__(self, instance, value):
        setattr(instance, self.key, value)


class Fields:
    v = Doubling()
    w = Named()

    def __init__(self, v):
        self.v = self.w = v
"""
_SLOTS = """
class Slim:
    __slots__ = ("v", "spare")

    def __init__(self, v):
        self.v = v


class Roomy(Slim):
    pass


def accepts_extra(item):
    try:
        item.extra = 1
    except AttributeError:
        return False
    return True
"""
_VIRTUAL = """
import abc


class Shape(abc.ABC):
    pass


@Shape.register
class Disc:
    pass


class Sized(abc.ABC):
    @classmethod
    def __subclasshook__(cls, other):
        return hasattr(other, "__len__")


Shape.register(tuple)
"""
_DEFAULTS = """
import collections


def shifted(v, by, *, times=1.0):
    return (v + by) * times


shifted.__defaults__ = (0.5,)
shifted.__kwdefaults__ = {"times": -1.0}
Step = collections.namedtuple("Step", "v size")
Step.__new__.__defaults__ = (0.25,)
"""
_HOOKS = """
class Half:
    def __floor__(self):
        return 0.5

    def __ceil__(self):
        return np.ones(2)

    def __trunc__(self):
        return "none"

    def __round__(self, digits=None):
        return 1.5

    def __abs__(self):
        return -1

    def __index__(self):
        return 1
"""
_PRIVATE = """
class Private:
    __rate = 0.5

    def __init_subclass__(cls, rate=1.0):
        cls.rate = rate

    def scale(self, __v, __by=2.0):
        return __v * __by * self.__rate


class Public(Private, rate=0.25):
    __rate = 3.0
"""

CLASSES = [
    _using(_DESCRIPTORS, vec=["Fields({vec}).v", "Fields({vec}).w"], num=["Fields({num}).v"]),
    _using(
        _SLOTS,
        vec=["Slim({vec}).v"],
        bool=["accepts_extra(Slim({vec}))", "accepts_extra(Roomy({vec}))", "hasattr(Slim({num}), 'spare')"],
    ),
    _using(_VIRTUAL, bool=["isinstance(Disc(), Shape)", "isinstance({pair}, Shape)", "isinstance({thing}, Sized)"]),
    _using(_DEFAULTS, vec=["shifted({vec})", "shifted({vec}, {num})", "Step({vec}).v"], num=["Step({vec}).size"]),
    _using(
        _HOOKS,
        num=["math.floor(Half())", "math.ceil(Half()).sum()", "round(Half())", "abs(Half())", "{vec}[Half()]"],
        bool=["isinstance(math.floor(Half()), int)", "isinstance(math.trunc(Half()), str)"],
    ),
    _using(_PRIVATE, vec=["Public().scale({vec})", "Private().scale({vec}, _Private__by={num})"], num=["Public.rate"]),
]
