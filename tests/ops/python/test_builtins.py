"""Builtins, containers, strings and `math`."""

import pytest

from tests.ops.python.expressions import judge, table


@table("""
    len(x), len(s), len("abc"), len({"a": n}), len(range(2, 9, 3)), len(Noisy()) => (3, int, 3, 1, 3, 3)
    B: np.zeros(len(x) + int(x.shape[0])) => f64[2 * B]
    len(x[0, 0]) => !type
    len(None) => !none
    len(Point(1)) => !type
    int(2.7), int("12"), int("ff", 16), int(t), int(v[0]), int() => (2, 12, 255, int, int, 0)
    int("x") => !value
    int(v) => !type
    float(x) => !type
    float(None) => !none
    float(n), float("1.5"), float(x.sum()), complex(1, 2), complex(t) => (float, 1.5, float, (1+2j), complex)
    bool([]), bool(n), bool("a"), bool() => (False, bool, True, False)
    bool(v) => !truth
    abs(-2), abs(t), abs(n), abs(v), abs(3j), abs(Noisy()) => (2, float, int, f32[4], 3.0, 'size')
    abs(s) => !type
    round(2.5), round(t), round(t, 2), round(v[0], 1), round(v[0]), round(n, -1) => (2, int, float, f32, int, int)
    round(v, 2) => !type
    divmod(7, 2), divmod(t, 2), divmod(v, 2) => ((3, 1), (float, float), (f32[4], f32[4]))
    pow(2, 5), pow(v, 2), pow(n, 5, 7), pow(3, 2, 5) => (32, f32[4], int, 4)
    ord("a"), chr(98), bin(5), hex(n), n.bit_length(), t.is_integer() => (97, 'b', '0b101', str, int, bool)
    hash([n]) => !type
    o = Noisy(); float(o); o.log => list['float']
    math.sqrt(4), math.sqrt(t), math.log(n, 2), math.floor(t), math.isnan(t) => (2.0, float, float, int, bool)
    math.sqrt(-1) => !value
    math.exp(v) => !type
    math.factorial(5), math.gcd(n, 4), math.comb(5, 2), math.modf(t) => (120, int, 10, (float, float))
    B: np.zeros(math.prod(x.shape)) => f64[4 * B]
    math.fsum(v), math.dist((0, 0), (3, 4)), math.prod([t, 2]) => (float, 5.0, float)
""")
def test_numbers(text, expected, tmp_path):
    judge(text, expected, tmp_path)


@table("""
    list(x.shape), tuple([n, t]), list(range(3)), list("ab"), list()
        => ([3, 4], (int, float), [0, 1, 2], ['a', 'b'], [])
    list(range(n)), tuple(s.split()) => (list[int], tuple[str, ...])
    B: np.stack(list(x)) => f64[B, 4]
    list(zip("ab", x)), list({"a": 1}.items()) => ([('a', f64[4]), ('b', f64[4])], [('a', 1)])
    list(n) => !type
    v[slice(2)], v[slice(1, None, 2)] => (f32[2], f32[2])
    sum([1, 2, 3]), sum(range(n)), sum(x), sum([v, v], 1), sum([[1], [2]], []) => (6, int, f64[4], f32[4], [1, 2])
    sum([v] * n) => 0 | f32[4]
    B: sum(x) => f64[4]
    sum([x, x.T]) => !broadcast
    a = [v] if n else None; sum(a) => f32[4]
    sum(map(np.sum, x)), sum(map(len, [x, v])), math.prod(map(pow, (2, 3), (1, 2))) => (f64, 7, 18)
    m = map(abs, [1]); max(m), list(m) => (1, list[1])
    sum([s], "") => !type
    min(3, 2), max([1, 5.0]), max(n, 2), max(v), max(t, 1.0), min([], default=None) => (2, 5.0, int, f32, float, None)
    B: np.zeros(min(len(x), 5)), np.zeros(max(len(x), 1)) => (f64[min(5, B)], f64[B])
    max(["a", "bbb"], key=len), min([x, x.T], key=len), max(range(n), key=lambda i: v[i]) => ('bbb', f64[3, 4], int)
    max(x) => !truth
    max(v, 0) => !truth
    max([]) => !value
    max(n) => !type
    sorted([3, 1, 2]), sorted("ba", reverse=True), sorted([n, 1]) => ([1, 2, 3], ['b', 'a'], [int, int])
    sorted({"b": v, "a": x}.items(), key=lambda kv: kv[0]) => [('a', f64[3, 4]), ('b', f32[4])]
    sorted({"b": v, "a": x}.items()) => [('a', f64[3, 4]), ('b', f32[4])]
    sorted([1, "a"]) => !type
    sorted([(n, v), (n + 1, v)]) => [(int, f32[4]), (int, f32[4])]
    sorted([None, n][1:] + [t]) => [float | int, float | int]
    o = Noisy(); sorted([o, o]); o.log => list['lt']
    any([0, n]), any([n, 1]), all([]), all(v > 0), all([1, 0]) => (bool, True, True, bool, False)
    any(x) => !truth
    list(map(np.sum, [x, v])), tuple(map(lambda a, b: a + b, (1, 2), (3, 4))) => ([f64, f32], (4, 6))
    list(map(int, "1 2".split())), list(map(str, range(n))) => ([1, 2], list[str])
    m = map(len, [x, v]); a, b = m; a, b => (3, 4)
    seen = []; m = map(seen.append, [1]); len(seen) => 0
    seen = []; m = map(seen.append, [1]); list(m); seen => [1]
    list(map(lambda row: row @ np.ones(3), x)) => !shape
    list(filter(None, [0, 1, 2])), list(filter(lambda a: a > 0, v)) => ([1, 2], list[f32])
    next(iter([v, x])), next(iter([]), None), next((a for a in v if a > 1), None) => (f32[4], None, f32 | None)
    i = iter([1, "a"]); next(i); next(i) => 'a'
    next([1]) => !type
    functools.reduce(np.matmul, [x, x.T, x]), functools.reduce(operator.add, range(n), t) => (f64[3, 4], float)
    functools.reduce(lambda a, b: a * b, [v] * n) => f32[4]
    functools.reduce(lambda a, i: np.append(a, i), range(n), x[0]) => f64[_]
    functools.reduce(operator.add, (a for a in (1, 2))) => 3
    functools.reduce(operator.add, []) => !value
""")
def test_iterables(text, expected, tmp_path):
    judge(text, expected, tmp_path)


@table("""
    a = [1]; a.extend((2, 3)); a.insert(0, v); a.reverse(); a.pop(), a.pop(0), a => (f32[4], 3, [2, 1])
    a = [1]; a += [t]; b = a.copy(); a.clear(); a, b => ([], [1, float])
    a = [3, 1, 2]; a.sort(); a.remove(2); a, a.index(3), a.count(1), (1, n).count(1) => ([1, 3], 1, 1, int)
    a = [v] * n; a.pop(), a => (f32[4], list[f32[4]])
    [].pop() => !index
    [1].pop(2) => !index
    [1, 2].index(3) => !value
    [1].push(2) => !attribute
    dict(a=1, b=v), dict(zip("ab", x)), dict({"a": 1}, a=2)
        => ({'a': 1, 'b': f32[4]}, {'a': f64[4], 'b': f64[4]}, {'a': 2})
    dict(enumerate(s)), dict((k, v) for k in "a") => (dict[int, str], {'a': f32[4]})
    d = {"a": v}; d.get("a"), d.get("b"), d.get("b", 2), d.get(s) => (f32[4], None, 2, f32[4] | None)
    d = {}; d.setdefault("a", []).append(1); d.setdefault("a", 2); d => {'a': [1]}
    d = {"a": 1, "b": 2}; d.update({"c": 3}, a=0); d.pop("b"), d.pop("z", None), d.popitem(), d
        => (2, None, ('c', 3), {'a': 0})
    {"a": 1}.pop("b") => !key
    {"a": 1}.get([1]) => !type
    len(set([1, 2, 1])), set(s), sorted(frozenset([1]).union([n])) => (2, set[str], list[int])
    a = set(); a.add(n); a.update([4]); a.discard(4); len(a), a.pop(), a.issubset([1]) => (int, int, bool)
    set(x) => !type
""")
def test_containers(text, expected, tmp_path):
    judge(text, expected, tmp_path)


@table("""
    "W" + str(1), f"W{1 + 1}", f"{2.5:.2f}|{'a'!r:>4}", f"{t:.3f}{v}", repr((1, "a"))
        => ('W1', 'W2', "2.50| 'a'", str, "(1, 'a')")
    f"{v:.3f}" => !type
    f"{None:5}" => !none
    f"{t:d}" => !value
    f"{x.sum():.3f} {np.array(t):.1f} {v!s:>30} {s:>{n}}" => str
    "{} {b}".format(1, b="c"), "{:.1f}".format(t), "{0.shape}".format(v), format(3, "03") => ('1 c', str, str, '003')
    "{} {}".format(1) => !index
    "{a}".format(b=1) => !key
    "{:.2f}".format(x) => !type
    "%d-%s" % (1, "a"), "%.2f" % t, "%s" % v, "%(a)s" % {"a": x}, "%s" % [v] => ('1-a', str, str, str, str)
    "%d %d" % (n,) => !type
    "%s" % x.shape => !type
    "%f" % v => !type
    "a b".split(), s.split(), s.upper(), s.find("b"), "ab".startswith("a") => (['a', 'b'], list[str], str, int, True)
    "-".join(["a", "b"]), ",".join(str(a) for a in v), " ".join(map(str, x.shape)) => ('a-b', str, '3 4')
    ",".join([n]) => !type
    s.split(n) => !type
    len("a".ljust(10**5)), len(f"{1:100000}") => (int, int)
    a = [v]; print(a, x, sep=""); a => [f32[4]]
    o = Noisy(); print(o); o.log => list['str']
    o = Noisy(); "%s" % o; set(o.log) - {"float"} => set['float' | 'str']
    p = Point([v]); print(p, f"{p}", [Pair(p, 1)]); p.x => [f32[4]]
""")
def test_strings(text, expected, tmp_path):
    judge(text, expected, tmp_path)


@table("""
    isinstance(x, np.ndarray), isinstance(v[0], float), isinstance(x[0, 0], float) => (True, False, True)
    isinstance(n, (float, (str, int))), isinstance(t, numbers.Real), isinstance(n, bool) => (True, True, False)
    isinstance(v[0], np.floating), isinstance([], collections.abc.Sequence), isinstance(len, dict)
        => (True, True, False)
    isinstance(Quiet(), Noisy), isinstance(Noisy(), Quiet), isinstance(Noisy(), collections.abc.Sized)
        => (True, False, True)
    isinstance(Pair(1, 2), tuple), isinstance(Point(1), (list, np.ndarray)), isinstance(n, Point)
        => (True, False, False)
    isinstance(n, int | None), isinstance(map(len, []), collections.abc.Iterator) => (True, True)
    a = v if n else [v]; a[0] if isinstance(a, list) else a => f32[4]
    isinstance(n, "int") => !type
    issubclass(Quiet, Noisy), issubclass(v.dtype.type, np.integer), issubclass(bool, int) => (True, False, True)
    type(n) is int, type(x) == list, type((1,))([2]), type(Quiet()).__name__ => (True, False, (2,), 'Quiet')
    callable(len), callable(x), callable(Point), callable(Noisy()) => (True, False, True, False)
    hasattr(x, "shape"), hasattr(t, "shape"), hasattr(Point(1), "x"), hasattr(Point(1), "y")
        => (True, False, True, False)
    hasattr(x, "__name__"), hasattr(t, "mro"), hasattr(1.5, "__call__") => (False, False, False)
    getattr(x, "ndim"), getattr(t, "shape", ()), getattr(np, "tanh")(v) => (2, (), f32[4])
    p = Point(1); setattr(p, "y", v); getattr(p, "y", None) => f32[4]
    getattr(x, "length") => !attribute
    object() is None => False
""")
def test_reflection(text, expected, tmp_path):
    judge(text, expected, tmp_path)


@table("""
    d = collections.OrderedDict(a=1, b=v); d.popitem(last=False), d.popitem(), len(d) => (('a', 1), ('b', f32[4]), int)
    d = collections.OrderedDict(a=1, b=2); d.popitem(n > 1)[1], d.popitem()[1] => (1 | 2, 1 | 2)
    d = collections.OrderedDict(); d.setdefault("z", default=v), d.pop(key="z"), d.pop("z", default=0)
        => (f32[4], f32[4], 0)
    collections.OrderedDict().popitem(last=False) => !key
    d = collections.defaultdict(list, a=v); e = d.copy(); e["a"] = 1; d["a"], e["a"], e["b"] => (f32[4], 1, [])
    isinstance(collections.Counter(s), dict), collections.Counter(s).popitem() => (True, (str, int))
""")
def test_subclasses_of_dict(text, expected, tmp_path):
    judge(text, expected, tmp_path)


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@table("""
    d = {"a": 1}; e = d; d |= [("b", v)]; d |= zip("c", x); d |= collections.OrderedDict(a=t); e
        => {'a': float, 'b': f32[4], 'c': f64[4]}
    {"a": 1} | [("b", 2)] => !type
    (n, s) < (1, "a"), (v[0], 1) < (2.0, 1), (np.int64(1),) < (2,) => (bool, b8 | bool, b8)
    x += collections.UserList([np.matrix(x)]).pop(); x => Any
    a = [1.0]; a += collections.UserList([v]).pop(); a => Any
    c = collections.Counter("a"); dict.update(c, a=5); c["a"], dict.copy(c) => (Any, Any)
    np.ndarray.sum(np.ma.array(v, mask=v > 1)), list(map(str.upper, [s])) => (Any, [str])
    [a is None for a in np.array(collections.UserList([None]))] => list[bool]
    a = np.array(collections.UserList([2**70])).sum(); a.bit_length(), isinstance(a, int) => (Any, bool)
    u = collections.UserList([t]).pop(); math.floor(u), math.ceil(u), math.trunc(u), round(u), abs(u), divmod(u, 1)
        => (Any, Any, Any, Any, Any, Any)
    u = collections.UserList([t]); pow(u[0], 2), sum(u), math.prod(u), min(u), int(u[0]), math.sqrt(u[0])
        => (Any, Any, Any, Any, int, float)
    isinstance(np.concatenate([np.ma.ones(2), v]), np.ma.MaskedArray), np.vstack([np.matrix(v), v]).sum(axis=0).shape
        => (bool, Any)
    [a.upper() for a in np.array(collections.UserList(s))] => list[Any]
""")
def test_operands_of_other_classes(text, expected, tmp_path):
    judge(text, expected, tmp_path)
