"""The shapes that each plot takes."""

import matplotlib
import pytest

from anfer.libraries.matplotlib.colours import cm

SPACE = "ax = plt.figure().add_subplot(projection='3d'); "
DAYS = "[datetime.date(2020, 1, day) for day in range(1, 6)]"
# Each line draws on one Axes, which keeps the tests quick.
ACCEPTED = [
    "plt.plot(x, y); plt.plot(y); plt.plot(1, 2); plt.plot(y, 'o'); plt.plot(x, y, 'r', short, short); plt.plot()",
    "plt.plot(x, Z.T); plt.plot(X, Z); plt.plot(Z, short); plt.plot(x[:, None], Z.T); plt.plot([], []); "
    "plt.plot([1], 2)",
    f"plt.plot({DAYS}, y); plt.figure(); plt.plot(names, range(5)); plt.plot('a', 1); plt.plot(x, y, short)",
    "plt.plot(y, hidden('\"o\"')); plt.plot(x, y, hidden('\"o\"'), short); plt.plot('u', 'v', data={'u': x, 'v': y})",
    "d = {'a': 1, 'b': 2}; plt.plot(d.keys(), d.values()); plt.bar(d.keys(), d.values()); "
    "plt.scatter(d.keys(), [1, 2])",
    "plt.semilogx(x, y); plt.semilogy(x, y); plt.loglog(x, y); plt.step(x, y); plt.fill(x, y); plt.stem(x, y, 'r')",
    "plt.scatter(X, Z.T); plt.scatter(x[:, None], y, y, y); plt.scatter(1, 2); plt.scatter(x, y, [3], 'red')",
    "plt.scatter(x, y, c=(1, 0, 0)); plt.scatter(x, y, c=np.ones((5, 4))); plt.scatter(x, y, c=[[1, 0, 0]])",
    "plt.scatter(x, y, c=['r']); plt.scatter(x, y, c=('r', 0.5)); plt.scatter(x, y, c=[]); plt.scatter(X, Y, c=Z)",
    "plt.bar(names, y, yerr=np.ones((2, 5))); plt.bar(x, 1, y, y); plt.bar(1, y); "
    "plt.barh(x, y, xerr=1, tick_label=names)",
    "plt.bar(hidden('[1, 2]'), 1, yerr=[1, 2]); plt.bar(x, y, color=['r', 'g']); plt.bar([], [])",
    "plt.errorbar(x, y, y, [1]); plt.errorbar(1, 2, [[1], [2]]); plt.errorbar(x, y, yerr=y[None])",
    "plt.fill_between(x, y, 0, x > 1); plt.fill_between(x, [1]); plt.fill_betweenx(x, 1, y); plt.stackplot(x, Z, y)",
    "plt.hist([x, short]); plt.hist(x, weights=y); plt.stairs(short, x); plt.pie(y, labels=names, explode=x)",
    "plt.boxplot(Z, tick_labels=names); plt.boxplot([x, short], positions=[1, 2]); plt.boxplot(x, tick_labels=['a'])",
    "plt.xticks(x, names); plt.yticks(x, []); plt.xticks(rotation=3); plt.gca().xaxis.set_ticks(x, labels=names)",
    "plt.imshow(Z); plt.imshow(Z[..., None]); plt.imshow(np.ones((2, 2, 4))).set_data(Z); plt.imshow([[True]])",
    "plt.contour(Z); plt.contour(Z, 3); plt.contour(x, short, Z, [1, 2]); plt.contourf(X, Y, Z)",
    "plt.pcolormesh(Z); plt.pcolormesh(x, short, Z); plt.pcolor(X, Y, Z[1:, 1:]); plt.pcolormesh(x, Y, Z)",
    "plt.pcolormesh(x[None], short[:, None], Z); plt.pcolormesh(x, short, np.ones((3, 4, 3)), shading='flat')",
    "plt.quiver(Z, Z); plt.quiver(x, short, Z, Z, Z); plt.quiver(X, Y, 1, 1); plt.quiver(0, 0, 1, 1); "
    "plt.barbs(x, y, x, y)",
    "plt.streamplot(x, short, Z, Z, 0.1); plt.tricontour(X.ravel(), Y.ravel(), Z.ravel())",
    SPACE + "ax.plot(x, y, 0); ax.plot(x, Z); ax.plot(x, y, y, 'o'); ax.scatter(x, 1, Z, c=Z); ax.bar(x, y, 3)",
    SPACE + "ax.plot_surface(X, Y, Z); ax.plot_wireframe(x, short[:, None], Z); ax.quiver(0, 0, 0, x, y, y)",
    SPACE + "plt.plot(x, 1); plt.gca().plot_surface(X, Y, Z); plt.figure(); plt.plot(x, Z.T)",
    "plt.axes(projection=hidden('\"3d\"')); plt.plot(x, 0)",
    'getattr(plt, hidden(\'"axes"\'))(**hidden(\'{"projection": "3d"}\')); plt.plot(x, 0, y); plt.plot(x, 0, zs=1)',
    "plt.hlines(x, 0, [1]); plt.vlines(X, Y, Z.T); plt.hexbin(x, y); plt.violinplot(Z, x)",
    "ax = plt.gca(); ax.set_xticks(x); plt.xticks([1]); ax.set_xticklabels(['a']); ax.set_xticklabels([])",
    "ax = plt.gca(); ax.set_xticks(x); ax.set_xticks([9], minor=True); ax.set_xticklabels(names)",
    "a, b = plt.subplots(2, sharex=True)[1]; a.set_xticks(x); b.set_xticks([1]); a.set_xticklabels(['a'])",
]


@pytest.mark.parametrize("case", ACCEPTED)
def test_accepted_and_nothing_is_lost(oracle, case):
    oracle.exact(f"{case}; x, Z, names")


REFUSED = {
    "plt.plot(x, short)": "plot: x and y must have the same first dimension, but have shapes [5] and [4]",
    "plt.plot(x, 1.5, 'o')": "[5] and []",
    "plt.plot(x, y, 'r', x, Z)": "[5] and [4, 5]",
    "plt.plot(x, y, x, Z)": "[5] and [4, 5]",
    f"plt.plot({DAYS}, short)": "and [4]",
    "plt.plot(names, range(4))": "[5] and [4]",
    "plt.plot(x, [hidden('1') for _ in short])": "[5] and [4, ...]",
    "plt.plot(x, [])": "[5] and [0]",
    "plt.plot(x, x.sort())": "None",
    "plt.plot(Z[None])": "y must be 1-D or 2-D",
    "plt.plot(X, Z[:, :2])": "x has 5 columns but y has 2",
    **{f"plt.{name}(x, short)": name for name in ("semilogx", "semilogy", "loglog", "step", "fill", "polar", "stem")},
    "plt.scatter(X, y)": "x and y must be the same size",
    "plt.scatter(x, y, short)": "s must be",
    "plt.scatter(x, y, c=np.ones(6))": "c has shape [6]",
    "plt.scatter(x, y, c=1)": "c has shape []",
    "plt.scatter(x, y, c=['r', 'g', 'b'])": "c has shape [3]",
    "plt.scatter(x, y, c=np.ones((4, 3)))": "c has shape [4, 3]",
    "plt.scatter(x, y, c=np.ones((5, 2)))": "c has shape [5, 2]",
    "plt.bar(names, short)": "the shapes of x [5] and height [4] do not broadcast",
    "plt.barh(x, y, left=short)": "left [4]",
    "plt.bar(x, y[:, None])": "must be 1-D",
    "plt.bar(x, y, yerr=short)": "yerr",
    "plt.bar(x, y, tick_label=names[1:])": "tick_label",
    "plt.errorbar(x, short)": "the same size",
    "plt.errorbar(x, y, np.ones((5, 2)))": "yerr must be a scalar or have shape [5] or [2, 5], not [5, 2]",
    "plt.errorbar(x, y, xerr=y[:, None])": "xerr",
    "plt.fill_between(x, y, short)": "y2 [4]",
    "plt.fill_between(x[:, None], y)": "x must be 1-D",
    "plt.fill_betweenx(x, y, where=short > 0)": "where",
    "plt.stackplot(short, Z)": "broadcast",
    "plt.stairs(x, x)": "edges has 5 items",
    "plt.hist(Z[None])": "x must be 1-D or 2-D",
    "plt.hist(x, weights=short)": "weights",
    "counts, edges, _ = plt.hist(x, 7); plt.plot(edges, counts)": "[8] and [7]",
    "counts, edges, _ = plt.hist(x); plt.bar(edges, counts)": "broadcast",
    "kept = x[x > 0]; plt.plot(kept, np.append(kept, 1))": "first dimension",
    "counts, edges = plt.hist(x)": "3 values",
    "plt.boxplot(Z.T, tick_labels=names)": "tick_labels has 5 items, but there are 4 data sets",
    "plt.pie(short, labels=names)": "4 wedges",
    "plt.pie(Z)": "1-D",
    "plt.xticks(short, names)": "xticks: labels has 5 items, but there are 4 ticks",
    "plt.gca().set_yticks(range(3), labels=names)": "Axes.set_yticks",
    "plt.gca().yaxis.set_ticks(short, names)": "4 ticks",
    "plt.imshow(x)": "invalid shape [5] for image data",
    "plt.matshow(np.ones((3, 8, 8)))": "[3, 8, 8]",
    "plt.imshow(np.fft.fft2(Z))": "complex",
    "plt.imshow(Z.sort())": "None",
    "plt.imshow(Z).set_data(np.ones((1, 2, 2, 3)))": "[1, 2, 2, 3]",
    "plt.imsave('a.png', np.ones((3, 8, 8)))": "[3, 8, 8]",
    "plt.contour(X, Y, Z.ravel())": "z must be 2-D",
    "plt.contour(Z[:1])": "at least 2",
    "plt.contourf(short, x, Z)": "the length of x, 4, must be the number of columns in z [4, 5]",
    "plt.contourf(X, Y, Z.T)": "do not match",
    "plt.contour(x, Y, Z)": "one rank",
    "plt.pcolormesh(x)": "C must be",
    "plt.pcolormesh(short, x, Z)": "C has shape [4, 5]",
    "plt.pcolormesh(x, short, Z[1:])": "C has shape [3, 5]",
    "plt.pcolormesh(X, Y, Z, shading='flat')": "one fewer",
    "plt.pcolor(X, Y, Z[1:, 1:], shading='nearest')": "as many",
    "plt.pcolormesh(X, Y.T, Z)": "incompatible",
    "plt.quiver(short, x, Z, Z)": "the same size",
    "plt.quiver(X, Y, Z, Z[1:])": "V has shape [3, 5], but there are 20 arrows",
    "plt.quiver(0, 0, x, y)": "U has shape [5]",
    "plt.streamplot(x, short, Z.T, Z.T)": "the grid has [4, 5]",
    "plt.tricontourf(X.ravel(), Y.ravel(), x)": "20 points",
    SPACE + "ax.plot(x, y, short)": "zs [4]",
    SPACE + "ax.scatter3D(x, short, y)": "ys [4]",
    SPACE + "ax.scatter(x, y, y, c=np.ones(6))": "c has shape",
    SPACE + "ax.plot_surface(x, y, y)": "Axes.plot_surface: Z must be 2-D",
    SPACE + "ax.plot_wireframe(X, Y, Z.T)": "broadcast",
    SPACE + "ax.plot_trisurf(X, Y, Z)": "x must be 1-D",
    SPACE + "ax.contour3D(X, Y, Z.T)": "do not match",
    SPACE + "ax.set_zticks(short, names)": "4 ticks",
    SPACE + "plt.plot(x, short)": "first dimension",
    "plt.hlines(x, 0, short)": "5 lines",
    "plt.vlines(1, x, y)": "1 lines",
    "plt.hexbin(x, short)": "broadcast",
    "plt.violinplot(Z, short)": "5 data sets",
    "ax = plt.gca(); ax.set_xticks(short); ax.set_yticks(x); ax.set_xticklabels(names)": "4 ticks",
    "ax = plt.subplots(2)[1]; ax[0].set_yticks(short); ax[0].set_yticklabels(names)": "4 ticks",
}


@pytest.mark.parametrize(("case", "says"), REFUSED.items())
def test_refused(oracle, case, says):
    oracle.fails(f"{case}; 0", says)


@pytest.mark.parametrize(
    "case",
    [
        "plt.hist(x, 7)[:2], plt.hist(names, bins=short)[:2], plt.hist([1, 2], range(4), density=True)[:2]",
        "plt.hist(Z, 3)[:2], plt.hist([x, y], 3)[:2], plt.hist(x[:, None], 3)[:2], plt.hist(1, 3)[:2]",
        "import matplotlib.cm as cm; plt.cm.viridis(x), cm.jet_r(Z), plt.get_cmap('tab10', 3)(short)",
        "plt.hist2d(x, y, (2, 3))[:3], plt.gca().hist2d(x, y, cmap='gray')[0]",
        "np.zeros((len(plt.plot(x, Z.T, 'o', x, y)), len(plt.plot(Z)), len(plt.plot(x, y))))",
    ],
)
def test_result(oracle, case):
    oracle.exact(case)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("plt.hist(x)[:2]", "(f64[_], f64[_])"),
        ("plt.hist(x, 'auto')[0]", "f64[_]"),
        ("plt.hist(hidden('[[1], [2]]'), 3)[:2]", "(f64[...], f64[4])"),
    ],
)
def test_partly_known_result(oracle, case, expected):
    oracle.sound(case, expected)


TABLE = "import pandas as pd; table = pd.DataFrame({'u': x, 'v': y}); "


def test_table_is_drawn_and_not_lost(oracle):
    plots = "plt.plot(table['u'], table); plt.scatter(table[['u']], y, c=table.v); plt.hist(table); plt.legend(table)"
    oracle.exact(f"{TABLE}{plots}; table.values")


def test_column_is_checked(oracle):
    oracle.fails(f"{TABLE}plt.plot(table['u'], short)", "[5] and [4]")


def test_picture_is_drawn_and_not_lost(oracle):
    oracle.exact("from PIL import Image; picture = Image.new('LA', (3, 2)); plt.imshow(picture); np.asarray(picture)")


def test_the_colour_maps_exist():
    assert {*cm.members} <= {*matplotlib.colormaps}
