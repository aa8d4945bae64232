"""Sorting, sets, histograms, covariance, polynomials and housekeeping."""

import numpy as np

from anfer.ops.numpy.testing import ASSERTIONS
from tests.ops.oracle import call
from tests.ops.tables.products import near


def ordering(*kth):
    def generate(d):
        a = d.array()
        return call(a, *[d.integer(-3, 3) for _ in kth], **d.some(axis=d.pick(None, d.axis(a), d.axis(a))))

    return generate


def unique(d):
    a = d.array()
    return call(a, **d.some(return_index=True, return_inverse=True, return_counts=True, axis=d.axis(a)))


def weighted(d, values, **options):
    return d.some(weights=d.array(tuple(near(d, size) for size in values.shape), kinds="if"), **options)


def bincount(d):
    x = d.array(rank=d.pick(1, 1, 1, 2), kinds=d.pick("i", "i", "b", "f"))
    return call(x, **weighted(d, x, minlength=5))


def bins(d):
    return d.pick(3, 1, 0, np.arange(4), [0.0, 1.0, 2.5])


def histogram(**options):
    def generate(d):
        a = d.array(kinds="if")
        return call(a, **weighted(d, a, bins=d.pick(bins(d), "auto"), range=(0, 2.5), **options))

    return generate


def histogram2d(d):
    x = d.array(rank=1, kinds="if")
    return call(x, d.array((near(d, len(x)),), kinds="if"), **d.some(bins=d.pick(bins(d), [bins(d), bins(d)])))


def observations(weights):
    def generate(d):
        count, rowvar = d.integer(3, 5), d.chance()
        m, y = (d.array(d.pick((n,), (d.size(), n)), kinds="ifc") for n in (count, near(d, count)))
        options = (
            d.some(bias=True, fweights=np.arange(1, count + 1), aweights=[1, 2, 1, 3, 2][:count]) if weights else {}
        )
        m, y = (m, y) if rowvar else (m.T, y.T)
        return call(m, **d.some(y=y), rowvar=rowvar, **options).loosely(m.size * y.size == 0 or 1 in m.shape + y.shape)

    return generate


def polyfit(d):
    x = np.arange(6).astype(d.dtype("if"))
    y = d.array((near(d, 6), *d.shape(d.pick(0, 0, 1))), kinds="ifc")
    return call(x, y, d.integer(-1, 2), **d.some(full=True, cov=True, w=np.ones(6, "float32")))


def two_vectors(d):
    return call(d.array(rank=1, kinds="ifc"), d.operand(rank=d.pick(0, 1, 1), kinds="ifc"))


def one_array(d):
    return call(d.array())


def along_axis(kinds, **options):
    def generate(d):
        a = d.array(d.shape(d.integer(1, 3)), d.pick("uint8", d.dtype(kinds)) if "u" in kinds else d.dtype(kinds))
        return call(a, **d.some(axis=d.axis(a), **{name: d.pick(*choices) for name, choices in options.items()}))

    return generate


FUNCTIONS = {
    **dict.fromkeys(["sort", "argsort"], ordering()),
    **dict.fromkeys(["partition", "argpartition"], ordering("kth")),
    **dict.fromkeys(["sort_complex", "unique_all", "unique_counts", "unique_inverse", "unique_values"], one_array),
    **dict.fromkeys(["isin", "union1d", "setxor1d", "setdiff1d"], lambda d: call(d.operand(), d.operand())),
    **dict.fromkeys(["polyadd", "polysub", "polymul", "polydiv"], two_vectors),
    **dict.fromkeys(["polyder", "polyint"], lambda d: call(d.array(rank=1), **d.some(m=d.integer(-1, 3)))),
    **dict.fromkeys(["roots", "poly", "trim_zeros"], lambda d: call(d.array(rank=1))),
    **dict.fromkeys(["array2string", "array_repr", "array_str"], one_array),
    **dict.fromkeys(["base_repr", "binary_repr"], lambda d: call(d.integer(0, 9))),
    **dict.fromkeys(["format_float_positional", "format_float_scientific"], lambda d: call(1.5)),
    **dict.fromkeys(["shares_memory", "may_share_memory"], lambda d: call(d.array(), d.array())),
    **dict.fromkeys(["set_printoptions", "printoptions", "getbufsize", "errstate"], lambda d: call()),
    **dict.fromkeys(["get_printoptions", "seterr", "geterr"], lambda d: call()),
    "setbufsize": lambda d: call(np.getbufsize()),
    "lexsort": lambda d: call(d.pick(keys := d.array(rank=d.integer(1, 3)), tuple(keys))),
    "searchsorted": lambda d: call(d.array(rank=d.pick(1, 1, 1, 2)), d.operand(), **d.some(side=d.pick("right", "up"))),
    "digitize": lambda d: call(d.operand(), np.arange(3), **d.some(right=True)),
    "unique": unique,
    "intersect1d": lambda d: call(d.array(), d.array(), **d.some(return_indices=True)),
    "bincount": bincount,
    "histogram": histogram(density=True),
    "histogram_bin_edges": histogram(),
    "histogram2d": histogram2d,
    "histogramdd": lambda d: call(d.array(rank=2, kinds="if"), d.pick(2, [2, 3], [bins(d)])),
    "cov": observations(weights=True),
    "corrcoef": observations(weights=False),
    "polyval": lambda d: call(d.array(rank=d.pick(1, 1, 1, 2, 0)), d.operand()),
    "polyfit": polyfit,
    "packbits": along_axis("biuf"),
    "unpackbits": along_axis("biu", count=(0, 3)),
    "unwrap": along_axis("if", period=(4, 1.5)),
}
CASES = {
    **{f"numpy.{name}": generate for name, generate in FUNCTIONS.items()},
    **{f"ndarray.{name}": FUNCTIONS[name] for name in ["sort", "argsort", "partition", "argpartition", "searchsorted"]},
    **{f"numpy.testing.{name}": lambda d: call(1.0, d.pick(1.0, 2.0)).loosely() for name in ASSERTIONS},
    "numpy.testing.assert_string_equal": lambda d: call("a", "a"),
}
LOOSE = {
    f"numpy.{name}"
    for name in FUNCTIONS
    if name.startswith(("unique", "histogram", "set", "get", "print"))
    or name in ["bincount", "intersect1d", "union1d", "trim_zeros", "roots", "poly", "polyfit", "polymul", "polydiv"]
}
