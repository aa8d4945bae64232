"""Figures, the arrays of Axes, and what stays known around them."""

import pytest

from tests.libraries.oracle import Oracle

GRID = "fig, axes = plt.subplots(2, 3); "
ROW = "fig, axes = plt.subplots(1, 2, figsize=(3, 2)); "
ONE = "fig, ax = plt.subplots(); "
KNOWN = [
    GRID + "np.zeros(axes.shape), np.zeros(axes.T[1:].shape), np.zeros((axes.size, len(axes), len(axes.flat)))",
    GRID + "np.zeros(axes.reshape(-1, 2).shape), np.zeros(np.ravel(axes).shape), np.array([1 for _ in axes.flat])",
    "np.zeros(plt.subplots(squeeze=False)[1].shape), np.zeros(plt.figure().subplots(nrows=2).shape)",
    ONE + "np.zeros(np.atleast_2d(ax).shape)",
    ONE + "ax.legend(names); ax.set(xticks=x, xticklabels=names); plt.title(names); plt.setp(ax, xlim=[0, 1]); names",
    ONE
    + "points = [1.0]; (line,) = ax.plot(points); line.set_data(points, points); points.append(2.0); np.array(points)",
    ONE + "axes = ax.flatten() if isinstance(ax, np.ndarray) else [ax]; np.zeros(len(axes))",
    ROW + "x if isinstance(axes, np.ndarray) else axes.plot(x)",
    ROW
    + "axes.flatten() if hasattr(axes, 'flatten') else axes.plot(x); axes[0] if np.iterable(axes) else axes.plot(); x",
    ONE + "ax.flat if hasattr(ax, 'flat') else 0; ax[0] if np.iterable(ax) else 0; "
    "ax[0] if hasattr(ax, '__len__') else 0; x",
    ROW + "axes.ravel()[0] = fig.add_subplot(projection='3d'); axes[0].plot_surface(X, Y, Z); x",
    "fig, axes = plt.subplots(hidden('1')); axes.plot(x); fig, axes = plt.subplots(hidden('2')); axes[1].plot(x); x",
    "fig, ax = plt.subplots(subplot_kw={'projection': '3d'}); fig.add_axes(ax).set_zlabel('z'); "
    "plt.subplot().set_zlim(); x",
]


@pytest.mark.parametrize("case", KNOWN)
def test_known(oracle, case):
    oracle.exact(case)


PARTLY_KNOWN = {
    ROW + "a, b = axes; a is b": "bool",
    ONE + "seen = []; ax.callbacks.connect('xlim_changed', seen.append); ax.set_xlim(0, 2); len(seen)": "int",
    ONE + "seen = []; ax.pie(y, autopct=lambda part: seen.append(1) or ''); len(seen)": "int",
    ONE + "style = {}; ax.boxplot(x, boxprops=style, patch_artist=True); len(style)": "int",
    "try:\n plt.savefig('no/such.png'); n = 1\nexcept OSError:\n n = None\nn": "1 | None",
}


@pytest.mark.parametrize(("case", "expected"), PARTLY_KNOWN.items())
def test_partly_known(oracle, case, expected):
    oracle.sound(case, expected)


REFUSED = {
    GRID + "axes.plot(x)": "an array of Axes, here of shape [2, 3], has no attribute 'plot'",
    GRID + "axes[0].set_title('a')": "shape [3]",
    GRID + "[ax.plot(x) for ax in axes]": "shape [3]",
    GRID + "axes[2, 0]": "2",
    GRID + "[axes[i // 2, i % 2].grid() for i in range(6)]": "2",
    ROW + "axes[0, 1]": "indices",
    ROW + "axes[0][1]": "one Axes cannot be indexed",
    ROW + "axes.flat[2]": "2",
    ROW + "a, b, c = axes.flatten()": "2 values cannot be unpacked into 3",
    "fig, (a, b, c, d) = plt.subplots(2, 2)": "2 values cannot be unpacked into 4",
    "fig, (a, b) = plt.subplots(2, 2); a.plot(x)": "no attribute 'plot'",
    "fig, a, b = plt.subplots(2)": "2 values",
    "ax = plt.subplots(); ax.plot(x)": "plot",
    "fig, ax = plt.figure()": "a Figure cannot be unpacked",
    "fig, ax = plt.subplot()": "one Axes cannot be iterated",
    "plt.subplots(squeeze=False)[1].plot(x)": "[1, 1]",
    ONE + "ax.flatten()": "one Axes has no attribute 'flatten'",
    ONE + "ax.xlabel('t')": "xlabel",
    ONE + "ax.plot_surface(X, Y, Z)": 'projection="3d"',
    ONE + "(line,) = ax.plot(Z)": "5 values",
    "[plt.subplot(1, 2, i) for i in range(2)]": "from 1 to 2, not 0",
    "plt.gcf().add_subplot(225)": "from 1 to 4, not 5",
}
# Each gives an Axes whose plots are checked.
WAYS = [
    GRID + "fig.colorbar(axes[0, 0].imshow(Z), ax=axes); plt.setp(axes, xticks=[]); ax = axes[1][2]",
    GRID + "fig.legend(axes.ravel().tolist(), names); (_, _, ax), _ = axes",
    ROW + "ax = [ax for ax, _ in zip(axes.flat, names)][1]",
    ROW + "ax = np.atleast_1d(axes)[-1].twinx()",
    ONE + "json.dumps(ax, default=str); ax.spines['top'].set_visible(False); ax.own = 1; print(ax)",
    ONE + "ax = ax.inset_axes([0, 0, 1, 1])",
    "ax = plt.subplots(hidden('2'))[1][0]",
    "ax = plt.gcf().add_subplot(plt.GridSpec(2, 2)[0])",
    "ax = plt.gcf().add_subplot(plt.GridSpec(2, 2)[0], sharex=plt.gca())",
    "ax = plt.gcf().add_axes([0, 0, 1, 1])",
    "ax = plt.gcf().gca()",
    "ax = plt.subplot(121, polar=True)",
    "ax = plt.subplot2grid((2, 2), (0, 0))",
    "ax = plt.twinx()",
    "from matplotlib.figure import Figure; ax = Figure().subplots()",
    "from mpl_toolkits.mplot3d import Axes3D; ax = Axes3D(plt.figure())",
    "import pylab as ax",
]


@pytest.mark.parametrize(("case", "says"), [*REFUSED.items(), *[(f"{way}; ax.plot(x, short)", "[4]") for way in WAYS]])
def test_refused(oracle, case, says):
    oracle.fails(f"{case}; 0", says)


@pytest.mark.parametrize("module", ["pylab", "matplotlib.pylab"])
def test_star_import(tmp_path, module):
    oracle = Oracle(tmp_path, f"from {module} import *")
    oracle.exact("t = linspace(0, 1, 8); plot(t, sin(t)); cm; close(); rfft(t), rand(2), sum(t), abs(t), max(1, 2)")
    oracle.fails("t = arange(5); plot(t, diff(t))", "[5] and [4]")
