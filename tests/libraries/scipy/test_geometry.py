"""scipy.interpolate, scipy.spatial and scipy.cluster, held against the real library."""

import pytest

from tests.libraries.tables import table_tests

pytest.importorskip("scipy")
HEAD = """
    import numpy as np
    from scipy import interpolate, spatial
    from scipy.cluster import hierarchy, vq
    from scipy.interpolate import RectBivariateSpline, RegularGridInterpolator, griddata, interp1d
    from scipy.spatial import distance
    from scipy.spatial.transform import Rotation
    rng = np.random.default_rng(0)
    x, u, v = np.linspace(0, 1, 9), np.linspace(0, 1, 5), np.linspace(0, 1, 3)
    P, Q, Z = rng.random((9, 2)), rng.random((4, 2)), rng.random((9, 5))
    gx, gy = np.meshgrid(u, v)
"""
CURVES = "CubicSpline PchipInterpolator Akima1DInterpolator make_interp_spline"
METRICS = "euclidean sqeuclidean cityblock chebyshev minkowski cosine"
EXACT = [
    *(f"f = interpolate.{name}; f(x, P)(.5), f(x, P.T, axis=1).derivative()(gx)" for name in CURVES.split()),
    "interp1d(x, P.T)(v), interp1d(x, P, 'cubic', 0)(.5), interp1d([0, 1], [1, 2], fill_value='extrapolate')(.5)",
    "interpolate.UnivariateSpline(x, x, s=0)(gx), interpolate.InterpolatedUnivariateSpline(x, x)(.5)",
    "interpolate.splev(v, interpolate.splrep(x, x))",
    "griddata(P, x, (gx, gy)), griddata((P[:, 0], P[:, 1]), Z, Q, 'nearest'), griddata(P, x, (u[None], v[:, None]))",
    "f = RegularGridInterpolator((x, u), Z); f(Q), f((gx, gy)), f([.5, .5]), f((.5, .5))",
    "f = RectBivariateSpline(x, u, Z); f(v, u), f(.5, .5), f.ev(gx, gy), f(v, v, grid=False)",
    "interpolate.RBFInterpolator(P, x)(Q)",
    "distance.cdist(P, Q), distance.cdist(np.float32(P), np.float32(Q), 'cosine'), spatial.distance_matrix(P, Q)",
    "d = distance.pdist(P); d, distance.squareform(d), distance.squareform(distance.squareform(d))",
    "tree = spatial.KDTree(P); tree.query_pairs(1); tree.query(Q, k=3), tree.query(Q[0], [1]), tree.data",
    "spatial.cKDTree(P).query(Q), spatial.ConvexHull(P).points",
    "tck, at = interpolate.splprep(P.T, s=0); at, interpolate.splev(v, tck)",
    "r = Rotation.from_euler('z', 1) * Rotation.from_quat([0, 0, 0, 1]); r.as_matrix(), r.inv().apply(gx.T)",
    "r = Rotation.from_rotvec(gx.T); r.as_quat(), r.apply(v), Rotation.from_matrix(r.as_matrix()).as_rotvec()",
    "Rotation.from_euler('xyz', v).as_euler('zyx')",
    "vq.whiten(P), vq.vq(P, Q)[1], vq.kmeans2(P, 2)[1]",
    "hierarchy.linkage(P, 'ward'), hierarchy.fcluster(hierarchy.linkage(distance.pdist(P)), 2, 'maxclust')",
]
SOUND = {
    "h = spatial.ConvexHull(P); h.volume; h.vertices, h.simplices, h.equations": "(i32[_], i32[_, 2], f64[_, 3])",
    "spatial.Delaunay(P).simplices, spatial.Voronoi(P).vertices": "(i32[_, 3], f64[_, 2])",
    "vq.kmeans(P, 2)[0].shape, vq.kmeans2(P, 2)[0].shape": "((int, 2), (2, 2))",
    "griddata(x, x, u)": "Any",
    "distance.cdist(P, Q, lambda a, b: 1)": "Any",
}
FAILS = {
    **{f"distance.{name}(P, P)": "rank 1" for name in METRICS.split()},
    "distance.euclidean(u, v)": "do not broadcast",
    "interp1d(x, P)": "x has 9 points, but y has 2",
    "interp1d(P, P)": "rank 1",
    "interpolate.CubicSpline(x, u)": "x has 9 points, but y has 5",
    "interpolate.UnivariateSpline(x, u)": "x has 9 points",
    "interpolate.splrep(x, u)": "x has 9 points",
    "griddata(P, u, Q)": "5 values for 9 points",
    "griddata(P, x, Z)": "5 coordinates",
    "griddata((gx, gy), gx, Q)": "must form a list",
    "RegularGridInterpolator((u, x), Z)": "5 points and 9 values along axis 0",
    "RegularGridInterpolator((x, u), Z)(Z)": "5 coordinates",
    "RectBivariateSpline(u, x, Z)": "z has 9 rows",
    "interpolate.RBFInterpolator(x, x)": "rank 2",
    "distance.cdist(x, x)": "rank 2",
    "distance.cdist(P, Z)": "2 and 5",
    "distance.pdist(x)": "rank 2",
    "distance.squareform(u)": "5 distances",
    "distance.squareform(P)": "square",
    "spatial.KDTree(x)": "rank 2",
    "spatial.KDTree(P).query(Z)": "5 coordinates",
    "spatial.KDTree(P).query_ball_point(v, 1)": "3 coordinates",
    "spatial.ConvexHull(x)": "rank 2",
    "interpolate.splprep(rng.random((12, 2)))": "12 dimensions",
    "Rotation.from_euler('xyz', v).apply(gx)": "ends in [3]",
    "Rotation.from_matrix(np.eye(4))": "ends in [3, 3]",
    "Rotation.from_quat(v)": "ends in [4]",
    "vq.vq(P, Z)": "2 features",
    "hierarchy.linkage(u)": "5 distances",
    "hierarchy.fcluster(P, 2)": "2 columns",
    "hierarchy.dendrogram(hierarchy.linkage(P), labels=list('abc'), no_plot=True)": "3 labels for 9",
}

test_exact, test_sound, test_fails = table_tests(HEAD, EXACT, SOUND, FAILS)
