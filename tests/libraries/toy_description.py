"""A plug-in that describes a library, `toy`, in each of the ways that there are."""

import numpy as np

from anfer import kit
from anfer.kit import Bunch

toy = kit.Library("toy")
toy.members["WIDE"] = 7
toy.members["RATE"] = kit.FLOAT


@toy.rule()
def resample(x, count):
    x = kit.any_array(x)
    kit.need_rank(x, 1, "resample")
    return kit.array(x.dtype, x.shape and (*x.shape[:-1], kit.as_size(count)))


@toy.code()
def solve(function, start, args=()):
    step = function(np.asarray(start) * 1.0, *args)
    kit.need_equal(len(step), len(start), "the function gives {} values for {} unknowns")
    return step


@toy.code()
def width(table):
    if table.ndim != 2:
        kit.fail(ValueError, "a table is needed, not the shape {}", table.shape)
    return table.shape[1]


@toy.code()
@kit.extensible
class Model:
    def fit_transform(self, table):
        return self.fit(table).transform(table)


@toy.code()
class Scaler(Model):
    def __init__(self, scale=1.0):
        super().__init__()
        self.scale = scale

    def fit(self, table):
        self.features = width(np.asarray(table))
        return self

    def transform(self, table):
        table = np.asarray(table)
        kit.need_equal(width(table), self.features, "the table has {} features, but {} were fitted")
        return table * self.scale


@toy.code()
class Picture:
    def __init__(self, width, height):
        self._shape = height, width

    @property
    def size(self):
        return self._shape[::-1]

    def __array__(self):
        return kit.some_array(np.uint8, self._shape)


@toy.code()
class Column:
    def __init__(self, values):
        self.values = np.asarray(values)

    def __array__(self):
        return self.values

    def __numpy_call__(self, function, *args, **kwargs):
        return Column(function(*[each.values if isinstance(each, Column) else each for each in args], **kwargs))

    def __iter__(self):
        yield from self.values


@toy.code()
@kit.steady
@kit.extends(object)
class Canvas:
    def line(self, x, y):
        kit.need_equal(len(x), len(y), "x has {} points and y has {}")

    def legend(self, labels):
        return kit.read(labels)

    def __getitem__(self, index):
        kit.fail(TypeError, "it is no grid", code="type")

    def __getattr__(self, name):
        return lambda *args, **kwargs: kit.unknown(args, kwargs)


@toy.code()
def rows(table, lazy=False):
    if lazy:
        raise NotImplementedError
    if kit.outline(table).ndim == 0:
        kit.fail(ValueError, "a number has no rows", code="value")
    return len(table)


@toy.code()
def search(function):
    while kit.maybe():
        function(kit.some_number())
    return Bunch(names=kit.parameters_of(function))


@kit.steady
class _Noise:
    def __init__(self, size):
        self.size = size

    def __call__(self):
        return kit.some_array(float, (self.size,))


toy.members["noise"] = _Noise(2)
