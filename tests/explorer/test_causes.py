"""Each `Any` and `_` is traced to the line that caused it, which is marked `#!`."""

import pytest

from tests.explorer.pages import data_of, explored, spots

HEAD = """import numpy as np, zlib
from elsewhere import thing
TOTAL = None
def same(v): return v
def keep(v):
    global TOTAL
    TOTAL = v
class Box:
    def __init__(self): self.items = []
    def put(self, v): self.items.append(v)
"""
CAUSES = [
    ("y = x[x > 0] #!\nreturn np.exp(y) + 1", "mask"),
    ("y = x[x > 0]\nz = y[y > 1] #!\nreturn z", "mask"),
    ("y = x[x > 0] #!\nreturn np.ones((len(y), 2))", "mask"),
    ("y = x[x > 0] #!\nreturn same(same(y))", "mask"),
    ("a = same(x[x > 0])\nb = x[x < 0] #!\nreturn same(b)", "mask"),
    ("y = x[x > 0] #!\nbox = Box(); box.put(y)\nreturn box.items[0]", "mask"),
    ("y = x[x > 0] #!\nkeep(y)\nreturn TOTAL", "mask"),
    ("y = x[x > 0] #!\nreturn (lambda: y)()", "mask"),
    ("y = x[x > 0] #!\nreturn [v * 2 for v in (y, y)]", "mask"),
    ("y = x[x > 0] #!\nfor i in range(n): y = y * 2\nreturn y", "mask"),
    ("y = x[x > 0] #!\nif n: y = -y\nreturn y", "mask"),
    ("y = x[x > 0] #!\na, b = y, zlib.crc32(x)\nreturn a", "mask"),
    ("y = np.unique(x) #!\nreturn y * 2", "shape of what unique gives"),
    ("k = x.argmax() #!\nreturn x[:k]", "value of what argmax gives"),
    ("y = zlib.crc32(x) #!\nreturn x + y", "zlib"),
    ("y = thing(x) #!\nreturn y.T", "thing"),
    ("xs = [x]\nu(xs) #!\nreturn xs[0]", "xs is given to unknown code"),
    (
        "for i in range(n): #!\n    x = np.concatenate([x, x])\nreturn x + 1",
        "x changes from one iteration to the next: f32[9], f32[18]",
    ),
    (
        "y = x if n == 0 else x[1:] if n == 1 else x[2:] if n == 2 else x[3:] if n == 3 else x[4:] #!\nreturn y",
        "branches",
    ),
    ("try: u()\nexcept ValueError as e: #!\n    return e\nraise KeyError", "exceptions"),
    ("k = 2 if n else 3 #!\nreturn x[:k]", "k differs between the branches: 2, 3"),
    ("return u.T", "u was given as Any"),
    ("return np.zeros(n + 1)", "n was given as int"),
]


@pytest.mark.parametrize(("body", "reason"), CAUSES)
def test_cause_of_the_result(tmp_path, body, reason):
    marked = body.replace("return ", "result = ").replace("\nraise KeyError", "")
    source = HEAD + f"def f(x, n, u): {'#!' * ('#!' not in body)}\n" + "".join(f"    {t}\n" for t in marked.split("\n"))
    found = spots(data_of(explored(tmp_path, source, "f32[9]", "int", "Any")), "f")
    [[(line, said)]] = [causes for _, text, _, causes in found if text == "result"]
    assert "#!" in source.split("\n")[line - 1]
    assert reason in said


def test_a_callback_says_who_may_call_it(tmp_path):
    data = data_of(explored(tmp_path, "def g(v): return v + 1\ndef f(u): u(g)", "Any"))
    assert [causes for _, text, _, causes in spots(data, "g") if text == "v + 1"] == [
        [(1, "unknown code may call g, with any arguments")]
    ]


def test_known_types_have_no_losses(tmp_path):
    assert data_of(explored(tmp_path, "def f(x, n): return x * n, n + 1", "f32[B]", "int"))["losses"] == []
