"""The methods of the user's subclasses of built-in containers are followed, unless something may hide them."""

import contextlib

import numpy as np
import pytest

import anfer
from anfer.analysis.lattice.order import includes
from tests.frontend.test_unknown_code import table
from tests.judge import defined

X = np.array([0.3, 0.7])
PRELUDE = """
import collections, copy, functools, operator
from unittest import mock
import numpy as np
W, ARGS = np.zeros(2), ()
def spoil(*args):
    global W
    W = np.ones(2, np.float32) * 5
class Binds:
    def bind(self, x):
        global W
        W = 2 * x
class Model(Binds, dict): pass
def main(x, *rest):
    act(x, *rest)
    return W**2
"""

FOLLOWED = table("""
--- fresh
def act(x): Model().bind(x)
--- given items
def act(x): Model({'a': 1}, b=2).bind(x)
--- global
m = Model(a=[1])
def act(x): m.bind(x)
--- argument
ARGS = (Model(),)
def act(x, m): m.bind(x)
--- bound before the call
bind = Model().bind
def act(x): bind(x)
--- bound in the call
def act(x):
    bind = Model().bind
    bind(x)
--- in a list
def act(x):
    for m in [Model(), Model()]: m.bind(x)
--- in a loop
def act(x):
    for i in range(100): Model().bind(x)
--- contents
def act(x):
    m = Model()
    m['a'] = 1
    m.update(b=2)
    del m['b']
    if m: m.seen = ['a' in m, len(m), m['a'], m.get('a'), [key for key, _ in m.items()]]
    m.bind(x)
--- constructor
class A(Binds, list):
    def __init__(self, n):
        super().__init__(range(n))
        self.n = n
    def append(self, item):
        super().append(item + self.n)
def act(x):
    a = A(3)
    a.append(1)
    a.bind(x)
--- kinds of member
class A(Model):
    scale = 2.0
    @property
    def half(self): return self.scale / 2
    @staticmethod
    def same(x): return x
    def __call__(self, x): super().bind(self.same(x) * self.half)
def act(x): A()(x)
--- other state
B, TERMS = np.zeros(2), []
class A(Model):
    def fill(self, x): B[:] = x
    def add(self): TERMS[:] = [B]
    def last(self): return TERMS[0]
def act(x):
    a = A()
    a.fill(x)
    a.add()
    a.bind(a.last())
--- slots
class A(dict):
    __slots__ = ('n',)
    bind = Binds.bind
a = A()
def act(x):
    a.n = 1
    a.bind(x)
""") | {
    base: f"class A(Binds, {base}): pass\ndef act(x): A().bind(x)"
    for base in ("list", "set", "collections.deque", "collections.OrderedDict", "collections.defaultdict")
}

HIDDEN = {
    name: f"def act(x):\n    m = Model()\n    {statement}\n    m.bind(x)"
    for name, statement in {
        "attribute": "m.bind = spoil",
        "on one path": "if x[0] > 0: m.bind = spoil",
        "setattr": "setattr(m, 'dnib'[::-1], spoil)",
        "vars": "vars(m)['bind'] = spoil",
        "own dict": "m.__dict__ = m; m['bind'] = spoil",
        "through its contents": "m['me'] = m; m['me'].bind = spoil",
        "through a container": "collections.UserList([m])[0].bind = spoil",
        "through an array": "np.array([m, None])[0].bind = spoil",
        "patched": "mock.patch.object(m, 'bind', spoil).start()",
        "in the class": "Model.bind = spoil",
        "in a base": "Binds.bind = spoil",
        "another class": "m.__class__ = type('B', (Model,), {'bind': spoil})",
        "by the operand": "m | type('B', (Model,), {'__ror__': lambda _, it: setattr(it, 'bind', spoil)})()",
    }.items()
} | table("""
--- before the call
m = Model()
m.bind = spoil
def act(x): m.bind(x)
--- its own dict before the call
m = Model()
m.__dict__ = m
def act(x):
    m['bind'] = spoil
    m.bind(x)
--- an alias of its dict
m = Model()
fields = vars(m)
def act(x):
    fields['bind'] = spoil
    m.bind(x)
--- held by an unknown object
m = Model()
held = collections.UserList([m])
def act(x):
    held[0].bind = spoil
    m.bind(x)
--- held by itself
m = Model()
m['me'] = m
def act(x):
    m['me'].bind = spoil
    m.bind(x)
--- holds a callback
m = Model(f=spoil)
def act(x):
    m.bind(x)
    m['f']()
--- the container comes first
class Mixin:
    def get(self, x): spoil()
class A(dict, Mixin): pass
def act(x):
    Model().bind(x)
    A().get(1)
--- constructor of a copy
class A(Binds, collections.OrderedDict):
    def __init__(self, *args): spoil()
def act(x):
    a = A()
    a.bind(x)
    a.copy()
--- factory
class A(Binds, collections.defaultdict): pass
def act(x):
    a = A(spoil)
    a.bind(x)
    a[0]
--- its own error
def act(x):
    try: Model().missing
    except AttributeError: spoil()
""")
for hook, use in {
    "__missing__": "a[0]",
    "__setitem__": "a.update(k=1)",
    "__repr__": "f'{[a]}'",
    "__eq__": "[a] == [1]",
    "__call__": "functools.partial(a)()",
    "sum": "np.sum(a)",
    "exp": "np.exp([a, a])",
    "write": "print(file=a)",
    "__str__": "'%s' % (a,)",
    "__lt__": "sorted([a, A()])",
}.items():
    HIDDEN[hook] = f"""
class A(Binds, collections.OrderedDict):
    def {hook}(self, *args, **named): return spoil() or ''
def act(x):
    a = A()
    a.bind(x)
    {use}
"""

CASES = FOLLOWED | HIDDEN


@pytest.fixture
def case_of(module_of):
    return lambda name: module_of(PRELUDE + CASES[name])


@pytest.mark.parametrize("name", FOLLOWED)
def test_a_method_is_followed(case_of, name):
    module = case_of(name)
    assert str(anfer.infer(module.main, X, *module.ARGS).result) == "f64[2]"


@pytest.mark.parametrize("name", CASES)
def test_results_are_kept(case_of, name):
    def run(make):
        module = case_of(name)
        function = make(module.main, X, *module.ARGS)
        return [function(X, *module.ARGS) for _ in range(2)]

    wanted = run(lambda main, *args: main)
    assert includes(anfer.infer((module := case_of(name)).main, X, *module.ARGS).result, anfer.typeof(wanted[0]))
    for make in (anfer.optimize, lambda main, *args: anfer.jit(main)):
        np.testing.assert_equal(run(make), wanted)
    for form in (lambda program: defined(program.source), lambda program: anfer.parse_ir(str(program))):
        with contextlib.suppress(anfer.AnferError):
            np.testing.assert_equal(run(lambda *args, form=form: form(anfer.optimize(*args))), wanted)


@pytest.mark.parametrize("change", ["m.bind = spoil", "Model.bind = spoil", "Binds.bind = spoil", "m.__class__ = B"])
def test_a_method_that_is_hidden_between_calls_is_not_run(module_of, change):
    module = module_of(PRELUDE + "class B(Model): bind = spoil\n" + FOLLOWED["global"])
    jitted = anfer.jit(module.main)
    np.testing.assert_equal([jitted(X), jitted(X)], [4 * X**2] * 2)
    exec(change, vars(module))
    np.testing.assert_equal(jitted(X), [25, 25])


STORES = {
    "item": "m['w'] = x; Model().bind(m['w'])",
    "array": "B = np.zeros(2); m.f = lambda: B; B[:] = x; m.bind(m.f())",
    "attribute": "m.w = x; Model().bind(m.w)",
    "constructor": "Model().bind(Model(w=x)['w'])",
    "method": "m.update(w=x); m.bind(m.get('w'))",
    "write": "b = np.zeros(2); m['b'] = b; m['b'][:] = x; m.bind(b)",
    "read": "b = np.zeros(2); m['b'] = b; b[:] = x; m.bind(m['b'])",
}
GRADIENTS = FOLLOWED | {
    f"{name} of a {home}": f"m = Model()\ndef act(x): {made}{text}"
    for name, text in STORES.items()
    for home, made in (("global", ""), ("local", "m = Model(); "))
}


@pytest.mark.parametrize("name", GRADIENTS)
def test_a_gradient_is_right_or_refused(module_of, name):
    module = module_of(PRELUDE + GRADIENTS[name] + "\ndef loss(x): return main(x, *ARGS).sum() + x.sum()")
    with contextlib.nullcontext() if name in ("fresh", "global") else contextlib.suppress(anfer.AnferError):
        np.testing.assert_allclose(anfer.grad(module.loss)(X), 8 * X + 1)


def test_a_program_names_the_subclass_that_it_was_made_for(module_of):
    module = module_of("class Rows(list):\n    def first(self): return 1\ndef main(rows): return rows.first()")
    with pytest.raises(anfer.AnferError, match="made for rows: a Rows"):
        anfer.optimize(module.main, module.Rows())([])
