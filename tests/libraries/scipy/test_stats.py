"""scipy.stats, held against the real library."""

import pytest

from tests.libraries.tables import table_tests

pytest.importorskip("scipy")
HEAD = """
    import numpy as np
    from scipy import stats
    from scipy.stats import gaussian_kde, multivariate_normal, norm
    rng = np.random.default_rng(0)
    x, y, v, A, m, C = rng.random(20), rng.random(20), np.ones(3), rng.random((20, 2)), np.zeros(2), np.eye(2)
"""
DISTRIBUTIONS = {
    "": "norm uniform expon cauchy laplace logistic rayleigh maxwell gumbel_r gumbel_l halfnorm",
    "1,": """t chi2 chi gamma lognorm weibull_min pareto skewnorm triang invgamma genextreme genpareto powerlaw rice""",
    "1, 2,": "beta f truncnorm loguniform",
}
COUNTS = {"poisson": "2", "bernoulli": ".5", "geom": ".5", "binom": "3, .5", "nbinom": "3, .5", "randint": "0, 3"}
SUMMARIES = "skew kurtosis sem gmean hmean variation median_abs_deviation iqr zscore rankdata"
PAIRS = """ttest_ind mannwhitneyu ks_2samp ranksums ttest_rel wilcoxon pearsonr spearmanr kendalltau f_oneway kruskal
levene bartlett"""
NUMBERS = "(f64 | float, f64 | float)"
EXACT = [
    *(
        f"d = stats.{name}; d.pdf(A, {given}), d.rvs({given} 0, 1, 4), d({given}).cdf(.5)"
        for given, names in DISTRIBUTIONS.items()
        for name in names.split()
    ),
    *(f"d = stats.{name}; d.pmf(v, {given}), d.rvs({given}, 0, 4)" for name, given in COUNTS.items()),
    *(f"stats.{name}(x), stats.{name}(A), stats.{name}(A, axis=1)" for name in SUMMARIES.split()),
    "stats.hypergeom(9, 3, 2).rvs((2, 3)), norm(m).rvs(), norm.rvs(m, size=(3, 2)), norm.rvs(size=1)",
    "norm.logpdf(np.float32(x)[:, None], loc=v), norm.ppf([.1, .9]), norm.sf(1), norm.isf(.1), norm.logcdf(v)",
    "norm.interval(.9, m), norm(m).mean(), norm.std(), norm.var(v), norm.median(), norm.logsf(1)",
    "d = multivariate_normal(m, C); d.pdf(A), d.pdf(m), d.logpdf(np.ones((3, 4, 2))), d.rvs(), d.rvs(5), d.rvs((2, 3))",
    "multivariate_normal.pdf(x, 0, 1), multivariate_normal.pdf(A[:1], cov=C), multivariate_normal.rvs(m, C, size=4)",
    "d = gaussian_kde(x); d(v), d.evaluate(0.5), d.resample(4)",
    "d = gaussian_kde(A.T, 'silverman'); d.pdf(A.T), d.logpdf(m)",
    "stats.ttest_ind(A, A[:5]).pvalue, stats.ttest_rel(A, A * A, axis=1)[0], stats.entropy(A), stats.entropy(x, y, 2)",
    "stats.boxcox(x)[0], stats.boxcox([])",
    "stats.chi2_contingency(A)[3]",
    "a, b, c = stats.binned_statistic(x, y, bins=4); a, b, c, stats.binned_statistic(x, A.T, 'sum', [0, .5, 1])[0]",
]
SOUND = {
    **{f"s, p = stats.{name}(x, y); s, p": NUMBERS for name in PAIRS.split()},
    **{f"r = stats.{name}(x); r.statistic, r[1]": NUMBERS for name in ("shapiro", "normaltest", "jarque_bera")},
    "tuple(stats.ttest_1samp(x, 0))": NUMBERS,
    "tuple(stats.chisquare(x))": NUMBERS,
    "r = stats.linregress(x, y); a, b, *_ = r; r.slope, b": NUMBERS,
    "norm.fit(x)": NUMBERS,
    "len(stats.gamma.fit(x, floc=0))": "3",
    "stats.mode(A).mode.shape, stats.mode(x, keepdims=True)[1].shape": "((2,), (1,))",
    "norm.rvs()": "f64 | float",
    "stats.mannwhitneyu(A, A).pvalue": "Any",
}
FAILS = {
    "norm.pdf(x, v)": "do not broadcast",
    "norm(v).cdf(A)": "do not broadcast",
    "norm.rvs(v, size=4)": "does not broadcast",
    "multivariate_normal(v, C)": "cov has a size 2, but the mean has 3",
    "multivariate_normal(m[:, None], C)": "the mean",
    "multivariate_normal(m, C).pdf(A.T)": "20 coordinates",
    "gaussian_kde(A)": "20 dimensions",
    "gaussian_kde(A.T)(A)": "the points have 20 dimensions",
    **{f"stats.{name}(x, y[1:])": "20 and 19" for name in ("pearsonr", "spearmanr", "linregress", "ttest_rel")},
    "a, b = stats.linregress(x, y)\na": "unpack",
    "stats.binned_statistic(x, v)": "3 values for 20 points",
    "stats.boxcox(A)": "rank 1",
    "stats.pearsonr(A, x)": "do not broadcast",
    "stats.chisquare(x, f_exp=v)": "do not broadcast",
    "stats.entropy(x, v)": "do not broadcast",
    "stats.skew(x, axis=1)": "axis 1",
}

test_exact, test_sound, test_fails = table_tests(HEAD, EXACT, SOUND, FAILS)
