"""Objects are released when the original releases them, and stay as distinct as they were."""

import textwrap

import pytest

import anfer

HEAD = """
import operator, pickle, weakref

class Noisy:
    def __init__(self, log, name="released"):
        self.log, self.name = log, name
    def __del__(self):
        self.log.append(self.name)

class Box:
    def __init__(self, item):
        self.item = item

def steps(log):
    try:
        yield 1
        yield 2
    finally:
        log.append("closed")

def make(log):
    return Noisy(log)

def ignore(thing, log):
    log.append("ignoring")

def double(a):
    guard = a * 2
    return guard + guard
"""
# The body of a helper, which `main` calls between two entries in the log.
BODIES = {
    "unused": "guard = Noisy(log)\nlog.append(1)",
    "used early": "guard = Noisy(log)\nlog.append(guard.name + '?')\nlog.append(1)",
    "from a factory": "guard = make(log)\nlog.append(1)",
    "dropped at once": "make(log)\nlog.append(1)",
    "deleted": "guard = Noisy(log)\nlog.append(1)\ndel guard\nlog.append(2)",
    "set to None": "guard = Noisy(log)\nlog.append(1)\nguard = None\nlog.append(2)",
    "bound anew": "guard = Noisy(log, 'a')\nlog.append(1)\nguard = Noisy(log, 'b')\nlog.append(2)",
    "replaced by its part": "guard = Noisy(log)\nlog.append(1)\nguard = guard.name + '?'\nlog.append(guard)",
    "aliased": "a = Noisy(log)\nb = a\ndel a\nlog.append(1)\ndel b\nlog.append(2)",
    "a file in an object": "box = Box(None)\nbox.item = open(path, 'w')\nbox.item.write('a')",
    "a file in a loop": (
        "open(path, 'w').close()\nfor _ in range(3):\n    file = open(path, 'a')\n    file.write('a')\n"
        "    log.append(open(path).read())"
    ),
    "in a branch": "if x > 0:\n    guard = Noisy(log)\nlog.append(1)",
    "chosen": "guard = Noisy(log) if x > 0 else None\nlog.append(1)",
    "dropped in a branch": "guard = Noisy(log)\nif x > 5:\n    guard = None\nlog.append(1)",
    "in a loop": "for i in range(int(x) + 2):\n    guard = Noisy(log, i)\n    log.append('trip')\nlog.append(1)",
    "in a try": "try:\n    guard = Noisy(log)\n    log.append(1)\n    guard = None\nfinally:\n    log.append(2)",
    "in a tuple": "pair = (Noisy(log), 1)\nlog.append(pair[1])",
    "in a list": "kept = []\nkept.append(Noisy(log))\nlog.append(1)",
    "in a dict": "kept = {'a': Noisy(log)}\nlog.append(1)\nkept['a'] = 0\nlog.append(2)",
    "in an instance": "box = Box(Noisy(log))\nlog.append(1)",
    "unpacked": "guard, n = Noisy(log), 1\nlog.append(n)",
    "an ignored argument": "ignore(Noisy(log), log)\nlog.append(1)",
    "a name that a callee has too": "guard = Noisy(log)\nlog.append(double(x))\nlog.append(1)",
    "a generator": "items = steps(log)\nlog.append(next(items))\nlog.append('on')",
    "a weak reference": "box = Box(1)\nweakref.finalize(box, log.append, 'gone')\nlog.append(1)",
    "a file": "file = open(path, 'w')\nfile.write('text')\nlog.append(open(path).read())",
    "a deleted file": "file = open(path, 'w')\nfile.write('text')\ndel file\nlog.append(open(path).read())",
    "a file with no name": "open(path, 'w').write(str(double(x)))\nlog.append(open(path).read())",
    "equal NaNs": "a, b = x * 1e999 * 0, x * 1e999 * 0\nlog.append((a,) == (b,))",
    "NaN constants": "log.append([float('nan')] == [float('nan')])",
    "NaNs of a loop": "y = x * 1e999\nlog.append(len({y - y for _ in range(int(x) + 30)}))",
    "NaNs as keys": "y = np.float64(x * 1e999 * 0)\nlog.append(len({-y: 1, -y: 2}))",
    "a getter": "key = operator.itemgetter(1)\nlog.append((key((0, x)), repr(pickle.loads(pickle.dumps(key)))))",
}
MAIN = """
def main(x, path):
    log = []
    helper(x, path, log)
    log.append(("after", open(path).read()))
    return log
"""


def from_source(*args):
    exec(anfer.optimize(*args).source, names := {})
    return names["main"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", [anfer.specialize, anfer.optimize, from_source])
@pytest.mark.parametrize("name", BODIES)
def test_the_log_is_the_same(module_of, tmp_path, name, make):
    main = module_of(f"{HEAD}\ndef helper(x, path, log):\n{textwrap.indent(BODIES[name], '    ')}\n{MAIN}").main
    (path := tmp_path / "file").touch()
    assert make(main, 1.0, str(path))(1.0, str(path)) == main(1.0, str(path))


@pytest.mark.filterwarnings("ignore")
def test_a_helper_on_the_way_of_a_gradient_closes_its_file(tmp_path):
    def doubled(x, path):
        file = open(path, "w")  # noqa: SIM115
        file.write("abc")
        return 2 * x

    def loss(x, path):
        return doubled(x, path) * len(open(path).read())

    assert anfer.value_and_grad(loss)(1.0, str(tmp_path / "file")) == (6.0, 6.0)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["unused", "deleted", "a file"])
def test_it_is_the_same_under_a_gradient(module_of, tmp_path, name):
    helper = f"def helper(x, path, log):\n{textwrap.indent(BODIES[name], '    ')}"
    main = module_of(f"{HEAD}\n{helper}\n{MAIN}\ndef loss(x, path):\n    return x * x, main(1.0, path)").loss
    (path := tmp_path / "file").touch()
    assert anfer.grad(main, has_aux=True)(3.0, str(path)) == (6.0, main(3.0, str(path))[1])
