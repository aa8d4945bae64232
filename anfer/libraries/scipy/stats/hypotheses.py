"""Hypothesis tests, correlation, regression and binning."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.scipy.callbacks import double, ranked

stats = kit.Library("scipy.stats")


@kit.extends(tuple)
class _Result:
    """A tuple of named items, with further attributes."""

    def __init__(self, **items: Any) -> None:
        self._names, self._items = tuple(items), tuple(items.values())

    def __iter__(self) -> Any:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        return self._items[index]

    def __getattr__(self, name: str) -> Any:
        return self._items[self._names.index(name)] if name in self._names else kit.unknown()


def _number(samples: Any, options: Any) -> Any:
    """What a test gives for vectors."""
    is_plain = "keepdims" not in options and all(kit.has_rank(x) and x.ndim == 1 for x in samples)
    return kit.some_number() if is_plain and double(*samples) is not None else kit.unknown()


def _along(samples: Any, axis: Any) -> Any:
    """What a test gives for each pair of rows or columns."""
    a, b = samples
    if not (kit.has_rank(a) and kit.has_rank(b) and a.ndim == b.ndim > 1 and axis is not None):
        return _number(samples, {})
    return kit.some_array(double(a, b), (a.sum(axis) + b.sum(axis)).shape)


def _need_pairs(x: Any, y: Any) -> None:
    if kit.has_rank(x) and kit.has_rank(y) and x.ndim == y.ndim == 1 and len(x) != 1 and len(y) != 1:
        kit.need_equal(len(x), len(y), "the samples must have one length, not {} and {}")


def _test(name: str, count: int | None, is_paired: bool, fields: tuple[str, ...] = ("statistic", "pvalue")) -> None:
    """`count` is that of the samples, after which options may follow."""

    def test(*args: Any, **options: Any) -> Any:
        kit.read(options)
        samples = [kit.outline(x) for x in args[:count]]
        if is_paired and len(samples) == 2:
            _need_pairs(*samples)
        if name == "pearsonr" and len(samples) == 2:
            np.broadcast_arrays(*samples)
        if len(samples) < (count or 1) and not (samples and name == "wilcoxon" and not options):
            raise NotImplementedError  # a sample is given by keyword
        if name.startswith("ttest") and len(args) == 2 and "keepdims" not in options:
            return _Result(**{field: _along(samples, options.get("axis", 0)) for field in fields})
        return _Result(**{field: _number(samples, options) for field in fields})

    test.__name__ = name
    stats.code()(test)


for _names, _count, _is_paired in (
    ("shapiro normaltest jarque_bera", 1, False),
    ("ttest_ind mannwhitneyu ks_2samp ranksums", 2, False),
    ("ttest_rel wilcoxon pearsonr spearmanr kendalltau", 2, True),
    ("f_oneway kruskal levene bartlett", None, False),
):
    for _name in _names.split():
        _test(_name, _count, _is_paired)
_test("linregress", 2, True, ("slope", "intercept", "rvalue", "pvalue", "stderr"))


@stats.code()
def ttest_1samp(a: Any, popmean: Any, **options: Any) -> Any:
    number = _number([kit.outline(a), kit.outline(popmean)[None]], options)
    return _Result(statistic=number, pvalue=number)


@stats.code()
def chi2_contingency(observed: Any, correction: Any = True) -> Any:
    expected = kit.some_array(np.float64, kit.outline(observed).shape)
    return _Result(statistic=kit.unknown(), pvalue=kit.unknown(), dof=kit.unknown(), expected_freq=expected)


@stats.code()
def binned_statistic(x: Any, values: Any, statistic: Any = "mean", bins: Any = 10, range: Any = None) -> Any:
    kit.read(statistic)
    x, values = kit.outline(x), np.atleast_1d(kit.outline(values))
    if statistic != "count":
        kit.need_equal(values.shape[-1], len(x), "there are {} values for {} points")
    count = bins if isinstance(bins, (int, np.integer)) else len(bins) - 1 if len(bins) > 1 else None
    found = kit.some_array(double(values), (*values.shape[:-1], count))
    edges = kit.some_array(double(x), (found.shape[-1] + 1,))
    return _Result(statistic=found, bin_edges=edges, binnumber=kit.some_array(np.intp, x.shape))


@stats.code()
def chisquare(f_obs: Any, f_exp: Any = None) -> Any:
    samples = [kit.outline(each) for each in (f_obs, f_exp) if each is not None]
    np.broadcast_arrays(*samples)
    return _Result(statistic=_number(samples, {}), pvalue=_number(samples, {}))


@stats.code()
def mode(a: Any, axis: Any = 0, *, keepdims: Any = False) -> Any:
    shape = np.sum(kit.outline(a), axis, keepdims=keepdims).shape
    most = kit.some_array(None, shape) if shape else kit.unknown()
    return _Result(mode=most, count=most)


@stats.code()
def boxcox(x: Any) -> Any:
    x = ranked(x, 1, "the data")
    return (kit.some_array(double(x), x.shape), kit.unknown()) if len(x) else x
