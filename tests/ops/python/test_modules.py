"""The standard library's modules, NumPy's callbacks, `tree_map` and `typed`."""

import numpy as np
import pytest

import anfer
from tests.ops.python.expressions import judge, table


@table("""
    np.array(list(itertools.product([-1, 1], repeat=3))), list(itertools.product("a", (1, t)))
        => (i64[8, 3], [('a', 1), ('a', float)])
    B: np.array(list(itertools.product(x[:, 0], range(2)))) => f64[2 * B, 2]
    list(itertools.combinations((1, 2, 3), 2)), len(list(itertools.permutations(range(5))))
        => ([(1, 2), (1, 3), (2, 3)], 120)
    list(itertools.combinations(range(n), 2)) => list[(int, int),]
    list(itertools.chain([1], (v,))), list(itertools.chain.from_iterable([[1], [2]])) => ([1, f32[4]], [1, 2])
    a = [1]; c = itertools.chain(a); a.append("late"); list(c) => [1, 'late']
    list(itertools.islice([1, 2, 3], 1, None)), list(itertools.islice(itertools.count(), 2)) => ([2, 3], list[int])
    list(itertools.islice([1], -1)) => !value
    list(itertools.accumulate([1, 2, 3])), list(itertools.accumulate(x, np.maximum))
        => ([1, 3, 6], [f64[4], f64[4], f64[4]])
    list(itertools.repeat(v, 2)), next(itertools.cycle([v])) => ([f32[4], f32[4]], f32[4])
    list(itertools.pairwise((1, 2, 3))), list(itertools.zip_longest([1, 2], "a"))
        => ([(1, 2), (2, 3)], [(1, 'a'), (2, None)])
    list(itertools.starmap(pow, [(2, 3)])), list(itertools.takewhile(lambda a: a < 2, v)) => ([8], list[f32])
    list(itertools.compress(x, [1, 0, 1])) => list[f64[4]]
""")
def test_itertools(text, expected, tmp_path):
    judge(text, expected, tmp_path)


@table("""
    functools.wraps(len)(lambda a: a + 1)(1) => 2
    operator.itemgetter(1)((v, x)), operator.attrgetter("T.shape", "ndim")(x) => (f64[3, 4], ((4, 3), 2))
    max([(v, t), (v, 1.0)], key=operator.itemgetter(1))[0] => f32[4]
    operator.index(2), operator.contains([1], 1), operator.abs(v), cmath.exp(t), cmath.phase(1)
        => (2, True, f32[4], complex, 0.0)
    a = [[1]]; b = copy.copy(a); c = copy.deepcopy(a); a[0].append(2); b, c, copy.copy(v) => ([[1, 2]], [[1]], f32[4])
    a = []; b = copy.deepcopy([a, a]); b[0].append(1); a, b => ([], [[1], [1]])
    p = Point(v); q = copy.deepcopy(p); q.tags.append(1); p.tags, q.tags => ([], [1])
    dataclasses.replace(Point(1), x=v).x, dataclasses.astuple(Point(1)) => (f32[4], (1, []))
    dataclasses.asdict(Point(Point(v))) => {'x': {'x': f32[4], 'tags': []}, 'tags': []}
    dataclasses.replace(Point(1), y=2) => !arity
    dict.fromkeys("ab", 0) => {'a': 0, 'b': 0}
    q = collections.deque(maxlen=2); q.append(v); q.extendleft([v]); q[0], q.popleft(), list(q)
        => (f32[4], f32[4], list[f32[4]])
    d = collections.defaultdict(list); d["a"].append(v); d["a"].append(1); dict(d) => {'a': [f32[4], 1]}
    d = collections.defaultdict(int); d[n] += 1; d[2] += 1; sorted(d), sum(d.values()) => (list[int], int)
    d = collections.OrderedDict(a=v); d["b"] = 1; list(d.items()), d["a"] => ([('a', f32[4]), ('b', 1)], f32[4])
    c = collections.Counter(v); c.most_common(1)[0], c[7] => ((f32, int), int)
    h = []; heapq.heappush(h, (t, n)); heapq.heappush(h, (t, n)); heapq.heappop(h), len(h) => ((float, int), 1)
    heapq.heappop([]) => !index
    heapq.nlargest(2, v), bisect.bisect([1, 2], t) => ([f32, f32], int)
    random.random(), random.randint(0, n), random.choice([v, v]), random.sample(range(9), 2)
        => (float, int, f32[4], [int, int])
    a = [1, "a"]; random.Random(0).shuffle(a); a[0], time.time() => ('a' | 1, float)
    random.sample([1], 2) => !value
    statistics.mean([1, n]), statistics.stdev([t, 1.0]), statistics.median([t]) => (float | int, float, float)
    v if n else sys.exit("none") => f32[4]
    f = open(__file__); lines = [line for line in f], f.readlines(); f.close(); lines => (list[str], list[str])
""")
def test_standard_library(text, expected, tmp_path):
    judge(text, expected, tmp_path)


@table("""
    np.vectorize(lambda a, b: a > b)(x, v), np.vectorize(math.sqrt, otypes=[np.float32])(x) => (b8[3, 4], f32[3, 4])
    np.vectorize(max)(x, x.T) => !broadcast
    np.apply_along_axis(np.sum, 0, x), np.apply_along_axis(lambda r: np.outer(r, r), 1, x) => (f64[4], f64[3, 4, 4])
    np.apply_along_axis(lambda r: r @ v, 0, x) => !shape
    np.fromfunction(lambda i, j: i == j, (2, 3)), np.fromfunction(lambda i: i, (n,), dtype=int) => (b8[2, 3], i64[_])
    [x[i] for i in np.ndindex(x.shape)][11], next(np.ndenumerate(v)) => (f64, ((int,), f32))
    np.fromiter((a for a in v), float), np.fromiter({"a": 1}.values(), int) => (f64[4], i64[1])
    seen = []; np.fromiter(map(lambda a: seen.append(a) or 0, [1]), int); seen => [1]
""")
def test_numpy_callbacks(text, expected, tmp_path):
    judge(text, expected, tmp_path)


@table("""
    anfer.tree_map(np.sum, {"w": [x, (v,)], "b": None}) => {'w': [f64, (f32,)], 'b': None}
    anfer.tree_map(lambda p, g: p - t * g, {"a": v, "b": x}, {"b": x, "a": v}) => {'a': f32[4], 'b': f64[3, 4]}
    anfer.tree_map(operator.add, [v] * n, [v] * n), anfer.tree_map(len, {s: [v]}) => (list[f32[4]], dict[str, [4]])
    anfer.tree_map(np.sum, Pair(v, x)).left => f32
    anfer.tree_map(operator.add, [v], (v,)) => !value
    anfer.tree_map(operator.add, [v], [x.T]) => !broadcast
    anfer.typed(lambda a: a.sum(), "f32[N] -> f32")(v), anfer.typed(np.exp, "f32[N] -> f32[N]")(v) => (f32, f32[4])
""")
def test_trees_and_signatures(text, expected, tmp_path):
    judge(text, expected, tmp_path)


def test_function_values():
    norm = anfer.typed(lambda a: np.sqrt(a @ a), "f32[N] -> f32")
    exp = anfer.typed(np.exp, "f32[N] -> f32[N]")
    kinds = [type(anfer.typeof(f)).__name__ for f in (anfer.tree_map, norm, exp)]
    assert kinds == ["MetaGraph", "Virtual", "TypedPrimitive"]

    def use(tree):
        return anfer.tree_map(lambda leaf: norm(exp(leaf)), tree)

    tree = [np.zeros(4, np.float32)]
    assert str(anfer.infer(use, tree).result) == "[f32]"
    assert anfer.specialize(use, tree)(tree) == use(tree) == [2]
    with pytest.raises(anfer.AnferError, match=r"argument 1 must be f32\[N\], not f64\[4\]"):
        anfer.infer(use, [np.zeros(4)])


@pytest.mark.parametrize(("function", "signature"), [(np.exp, "f32[N]"), (np.exp, "f32[ ->"), (3, "int -> int")])
def test_a_bad_declaration_is_refused(function, signature):
    with pytest.raises(anfer.AnferError):
        anfer.typed(function, signature)
