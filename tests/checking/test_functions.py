"""Functions that nothing calls, warnings, comments and `reveal_type`."""

import pytest

import anfer
from tests.checking.trees import marked, reported, write

ANNOTATIONS = [
    ('Float32[np.ndarray, "batch 784"]', "f32[batch, 784]"),
    ('jaxtyping.Int64[np.ndarray, "#n _ rows=3 d+1"]', "i64[_, _, 3, d + 1]"),
    ('Float[np.ndarray, "n"]', "array[n]"),
    ('Bool[np.ndarray, "*batch n"]', "b8[...]"),
    ('Float32[torch.Tensor, "n"]', "torch.f32[n]"),
    ("npt.NDArray[np.float32]", "f32[...]"),
    ("np.ndarray[Any, np.dtype[np.uint8]]", "u8[...]"),
    ('"f64[N, 3]"', "f64[N, 3]"),
    ('Annotated[np.ndarray, "f32[N]"]', "f32[N]"),
    ("Alias", "f32[3]"),
    ("\"Optional[Float64[np.ndarray, 'n']]\"", "f64[n] | None"),
    ("tuple[int, list[str]] | None", "(int, list[str]) | None"),
    ("Dict[str, float]", "dict[str, float]"),
    ("SomethingElse", "Any"),
    ('"not python ("', "Any"),
]


@pytest.mark.parametrize(("annotation", "wanted"), ANNOTATIONS)
def test_annotation(annotation, wanted, tmp_path):
    main = write(tmp_path, f"Alias = Float32[np.ndarray, '3']\ndef f(x: {annotation}):\n    reveal_type(x)")
    assert [found.message for found in anfer.check(main) if found.code == "reveal"] == [f"the type is {wanted}"]


PROGRAMS = {
    "float is a loose annotation": """
        def widen(width: int, ratio: float, rates: float | None):
            return np.zeros(width * ratio), rates[0]
        def scale(x: "f32[B, 3]", factor: float):
            return (x * factor) @ np.ones(4)  # ! shape
        def label(factor: float, name: str):
            return name + 1  # ! type
    """,
    "the library's subclasses of dict are dicts": """
        from collections import Counter, OrderedDict, defaultdict
        def tally(words: list[str]) -> dict[str, int]:
            seen = Counter(words)
            seen["end"] += 1
            return seen
        def groups() -> tuple[dict[str, list[int]], dict[str, float] | None]:
            return defaultdict(list), OrderedDict(a=1.0)
        def wrong() -> dict[str, "f32[3]"]:
            return OrderedDict(a=np.ones(3))  # ! return
    """,
    "a subclass of ndarray carries through": """
        m = np.ma.masked_invalid([1.0, np.nan])
        np.asanyarray(m).mask
        np.ravel(m).compressed()
        np.zeros_like(m).filled(0)
        np.vstack([m, m]).count()
        np.asarray(m).reshape(2, 1) @ np.ones((2, 2))  # ! shape
    """,
    "huge integers make an array of objects": """
        import math
        factorials = np.array([math.factorial(k) for k in range(25)])
        factorials /= 2
        factorials + np.ones(2)  # ! broadcast
    """,
    "a subarray dtype adds axes": """
        np.array([1, 2], dtype=("f4", (3,)))[0, 0]
        np.zeros(2, f"{input()}f4")[0, 0]
        def like(x: np.ndarray):
            return np.zeros(2, x.dtype) + np.ones(3)  # ! broadcast
    """,
    "functions that are meant to fail": """
        def bad():
            return np.ones(2) @ np.ones(3)
        def worse():
            return np.ones(2) @ np.ones(3)  # ! shape
        np.testing.assert_raises(ValueError, bad)
        with np.testing.assert_raises(ZeroDivisionError):
            __import__("json").dumps(1j, default=lambda value: 1 / 0)
        np.testing.assert_raises(ValueError, lambda: np.ones(2) + np.ones(3))
    """,
    "a test that is skipped unless a member exists": """
        import unittest
        @unittest.skipUnless(hasattr(set, "check"), "only in a debug build")
        def test_debug_build():
            return set().check()
        @unittest.skipUnless(np.little_endian, "not ported")
        def test_any_build():
            return set().check()  # ! attribute
    """,
    "a test on what a handler would set": """
        def companion(polynomial):
            try:
                order = len(polynomial[1])
            except TypeError:
                order = 1
            if order == 1:
                polynomial = np.asarray(polynomial)
            return polynomial[1] @ np.ones(3)  # ! shape
        companion([1, np.ones((2, 2))])
    """,
    "integers hold no NaN": """
        def gaps(points):
            is_whole = np.all(np.isfinite(points))
            if not is_whole:
                np.empty_like(points).fill(np.nan)
        gaps(np.arange(5))
        counts = np.random.default_rng(0).integers(1, 9, 5)
        if counts.max() > 0:
            counts[0] = np.nan  # ! cast
    """,
    "a ragged list behind a test of its items": """
        x = np.arange(103.0)
        rows = [x[i : i + 4] for i in range(0, 103, 4)]
        if all(len(row) == 4 for row in rows):
            np.array(rows)
        if len({row.shape for row in rows}) == 1:
            np.stack(rows)
        rows = [x[i : i + 4] for i in range(0, 103, 4)]
        np.stack(rows)  # ! shape
    """,
    "annotated arguments": """
        def layer(x: "f32[B, 784]", w: "f32[10, 784]"):
            return x @ w  # ! shape
        def rigid(x: "f32[B]", y: "f32[C]"):
            return x + y  # ! broadcast
        def equated(x: "f32[B]", y: "f32[C]") -> "f32[C]":
            assert x.shape == y.shape
            return x + y
        def optional(x: "f32[3]" = None):
            return 0 if x is None else x.reshape(2)  # ! shape
    """,
    "annotated results": """
        def wrong(x: "f32[B, D]") -> "f32[D]":
            return x.sum(axis=1)  # ! return
        def new_name(x: "f32[B]") -> "f32[K]":
            return x[1:]
        def stub(x) -> int: ...
        def plain(x: "f32[B]") -> float:
            return x  # ! return
        def called(x: "f64[B]") -> "f64[B, 1]":
            return x  # ! return
        called(np.ones(2))
    """,
    "no annotations": """
        class Model(unknown.Base):  # ! name
            def method(self, x):
                return x @ self.w + np.ones(2).reshape(3)  # ! shape
        def outer(x):
            def inner():
                return x, np.zeros(2)[2]  # ! index
            return inner
    """,
    "instances": """
        class Net:
            def __init__(self, n): self.w = np.ones(n)
        def build():
            return Net(2).w @ Net(3).w  # ! shape
        def use():
            return Net(2).scale
        def configure():
            Net.scale = 2
    """,
    "globals": """
        W, TABLE, cache, size = np.ones((3, 2)), {}, None, 2
        size = 3
        def steady():
            return W @ W  # ! shape
        def changing():
            return TABLE["set elsewhere"], cache.shape, np.ones(size) + np.ones(2)
    """,
    "a branch for other callers": """
        def helper(x, fancy, scale=None):
            return x * scale.max() if fancy else x
        def caller(x, fancy):
            return helper(x, fancy)
    """,
    "a caller that forgets an argument": """
        def helper(x, fancy, scale=None):
            return x * scale.max() if fancy else x  # ! none
        def careless(x):
            return helper(x, True)
    """,
    "widening": """
        x = np.ones((4, 3), np.float32)
        w = np.zeros(3)
        def shift(x, by):
            return x + by  # ! widening
        y = shift(x, w * 2) * x
        x * np.arange(3)  # ! widening
        x * np.sqrt(3)  # ! widening
    """,
    "widening that is meant": """
        x = np.ones((4, 3), np.float32)
        precise = np.zeros(3, dtype=np.float64)
        x * 2.0, x + precise * 2, x.astype(float) - x, x * np.float64(2)
        (x + np.ones(3)).astype(np.float32)
        x[0] = x[1] * np.ones(3)
        x += np.ones(3)
    """,
    "column minus vector": """
        targets = np.ones(8)
        predictions = np.ones((8, 3)) @ np.ones((3, 1))
        predictions - targets  # ! outer-broadcast
        def loss(p: "f32[N, 1]", y: "f32[N]"):
            return ((y - p) ** 2).mean()  # ! outer-broadcast
    """,
    "squares that are meant": """
        a, b = np.ones(8), np.zeros(8)
        column = a.reshape(-1, 1)
        a[:, None] - b, column - a, column * b[None, :], column + np.ones(5)
        np.ones((8, 2)).sum(axis=1, keepdims=True) + b
    """,
    "dtypes that a library registers": """
        import ml_dtypes
        np.dtype("uint4"), np.zeros(2, "bfloat16"), np.ones(2).astype("float8_e5m2")
        np.zeros(2, "float31")  # ! type
    """,
    "ignore comments": """
        x = np.ones(2)
        x.reshape(3)  # anfer: ignore
        x.reshape(3)  # anfer: ignore[index, shape]
        x.reshape(3)  # anfer: ignore[index]  # ! shape
        x.reshape(4), "# anfer: ignore"  # ! shape
        x.reshape(
            3,
        )  # anfer: ignore[shape]
        def f(x):
            return x.reshape(3)
        f(x)  # anfer: ignore[shape]
    """,
    "ignoring a file": """
        # anfer: ignore-file[shape]
        np.ones(2).reshape(3)
        np.ones(2)[2]  # ! index
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, tmp_path):
    assert reported(write(tmp_path, PROGRAMS[name])) == marked(tmp_path)


def test_reveal_type_joins_the_calls(tmp_path):
    text = "from typing import reveal_type\ndef f(x):\n    return reveal_type([x])\nf(np.ones(2))\nf(None)"
    (note,) = anfer.check(write(tmp_path, text))
    assert (note.severity, note.line, note.message) == ("note", 4, "the type is [f64[2] | None]")


def test_an_error_has_its_chain_of_calls(tmp_path):
    (error,) = anfer.check(write(tmp_path, "def f(x): return x[5]\ndef g(x): return f(x)\ng(np.ones(2))"))
    assert [(call.callee, call.span.line) for call in error.chain] == [("f", 3), ("g", 4)]
