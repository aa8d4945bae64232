"""How the engine treats a description, whatever the library."""

from pathlib import Path

import pytest

import anfer

PLUGIN = Path(__file__).with_name("toy_description.py")
HEAD = "import numpy as np, toy, other\nx, v = np.ones((5, 3)), np.ones(4)\n"


@pytest.fixture
def check(tmp_path):
    def run(text):
        (path := tmp_path / "script.py").write_text(HEAD + text + "\n")
        return anfer.check(path, plugins=[PLUGIN])

    return run


TYPES = {
    "reveal_type((toy.rows(['a', 'b']), toy.rows(x, lazy=other.option)))": "(2, Any)",
    "r = toy.search(lambda at, k=1: 0); reveal_type((r.names, r['names'][0], r.other))": "(('at', 'k'), 'at', Any)",
    "seen = []; toy.search(lambda at: seen.append(1.5)); reveal_type(np.array(seen))": "f64[_]",
    "other.use(toy.noise); reveal_type(toy.noise())": "f64[2]",
    "reveal_type(toy.RATE * v)": "f64[4]",
    "reveal_type(toy.WIDE)": "7",
    "reveal_type(toy.resample(x, toy.WIDE))": "f64[5, 7]",
    "reveal_type(toy.resample(x, 2, window=3))": "Any",
    "reveal_type(toy.not_described(x))": "Any",
    "reveal_type(toy.solve(lambda p, k: p * k, [1, 2], args=(3,)))": "f64[2]",
    "reveal_type(toy.Scaler().fit_transform(x))": "f64[5, 3]",
    "reveal_type(toy.Scaler(newer_option=1).fit_transform(x))": "Any",
    "reveal_type(toy.width('text'))": "Any",
    "reveal_type(toy.Scaler().fit(x).not_described)": "Any",
    "s = toy.Scaler().fit(x); print(s, f'{s}'); reveal_type(s.transform(x))": "f64[5, 3]",
    "s = toy.Scaler().fit(x); other.refit(s); reveal_type(s.transform(v))": "Any",
    "s = toy.Scaler().fit(x); s.features = 1; reveal_type(s.transform(v))": "Any",
    "reveal_type((len(toy.Scaler()), toy.Scaler()[0], toy.Scaler()(), toy.Scaler() == 1))": "(Any, Any, Any, Any)",
    "p = toy.Picture(4, 2); p.size = 1; reveal_type(p.size)": "Any",
    "reveal_type(np.array([toy.Picture(4, 2) for _ in range(50)]))": "u8[50, 2, 4]",
    "reveal_type(np.mean(toy.Picture(4, 2), axis=0))": "f64[4]",
    "reveal_type(toy.resample(toy.Picture(4, 2), 9))": "u8[2, 9]",
    "reveal_type((v + np.exp(toy.Column(v))).values)": "f64[4]",
    "reveal_type(np.asarray(toy.Column(v)))": "f64[4]",
    "reveal_type(x[toy.Column([1, 2])])": "f64[2, 3]",
    "reveal_type(np.array([each for each in toy.Column(v)]))": "f64[4]",
    "reveal_type(isinstance(toy.Column(v), (str, list)))": "False",
    "reveal_type(isinstance(toy.Column(v), np.ndarray))": "bool",
    "reveal_type(isinstance(toy.Canvas(), np.ndarray))": "False",
    "d = {'a': [v]}; toy.Canvas().legend(d.values()); reveal_type(d['a'][0])": "f64[4]",
    "s = toy.Scaler().fit(x); toy.Canvas().legend([s]); reveal_type(s.transform(x))": "f64[5, 3]",
    "seen = []; toy.Canvas().legend([seen.append]); reveal_type(seen)": "Any",
    "reveal_type(hasattr(toy.Scaler(), 'features'))": "bool",
    "class Own(toy.Scaler): pass\nreveal_type(Own().fit_transform(x))": "Any",
    "class Own(toy.Model):\n def fit(self, t): return self\n def transform(self, t): return t.T\n"
    "reveal_type(Own().fit_transform(x))": "f64[3, 5]",
}


@pytest.mark.parametrize(("text", "expected"), TYPES.items())
def test_type(check, text, expected):
    assert [found.message for found in check(text)] == [f"the type is {expected}"]


ERRORS = {
    "toy.rows(3)": "rows: a number has no rows",
    "toy.width(v)": "width: a table is needed, not the shape [4]",
    "toy.Scaler().fit(x).transform(x.T)": "Scaler.transform: the table has 5 features, but 3 were fitted",
    "toy.Scaler().fit_transform(v)": "Scaler.fit_transform: a table is needed, not the shape [4]",
    "toy.solve(lambda p: p[:1], v)": "solve: the function gives 1 values for 4 unknowns",
    "toy.solve(lambda p: p, v, (1,))": "solve: <lambda>() takes at most 1 argument by position, and got 2",
    "toy.Canvas()[0]": "Canvas: it is no grid",
    "x[0] = toy.Picture(4, 1)": "a value of shape [1, 4] does not fit into shape [3]: 4 is not 3",
    "c = toy.Canvas(); c.title('a'); other.style(c); c.line(v, x)": "Canvas.line: x has 4 points and y has 5",
}


@pytest.mark.parametrize(("text", "expected"), ERRORS.items())
def test_error_is_at_the_users_line(check, text, expected):
    assert [(found.line, found.message, found.chain) for found in check(text)] == [(3, expected, ())]


def test_error_in_a_callback_is_at_its_own_line(check):
    (found,) = check("def f(p):\n    return p + np.ones(3)\ntoy.solve(f, v)")
    assert (found.line, [(call.callee, call.span.line) for call in found.chain]) == (4, [("f", 5)])


def test_branch_that_may_not_be_taken_is_no_error(check):
    assert check("toy.width(np.asarray(other.load()))") == []


def test_caught_error_is_not_reported(check):
    assert check("try:\n    toy.width(v)\nexcept ValueError:\n    pass") == []
