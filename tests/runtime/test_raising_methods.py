"""The user's code that Python calls on its own raises, writes and shares globals in a program as it did before."""

import pytest

import anfer
from tests.judge import defined

HEAD = """
import dataclasses, functools, json, collections
LOG = []
def fail(*args):
    LOG.append(1)
    raise ValueError("no")
def positive(n):
    return n if n > 0 else fail()
class Broken:
    __len__ = __bool__ = __contains__ = __iter__ = __next__ = __add__ = __radd__ = __enter__ = __exit__ = fail
    size = property(fail)
@dataclasses.dataclass
class Checked:
    n: int
    def __post_init__(self):
        positive(self.n)
@functools.cache
def cached():
    fail()
"""
FAILING = [
    *("sorted([3, 0], key=positive)", "max(3, 0, key=positive)", "[3, 0].sort(key=lambda n: int('a'))"),
    *("Checked(0)", "dataclasses.replace(Checked(1), n=0)", "cached()", "collections.defaultdict(fail)['a']"),
    *("len(Broken())", "1 in Broken()", "list(Broken())", "next(Broken())", "Broken() + 1", "1 + Broken()"),
    *("if Broken(): pass", "while Broken(): pass", "for _ in Broken(): pass", "with Broken(): pass"),
    *("(positive if x > 1 else fail)(0)", "hasattr(Broken(), 'size')", "json.loads('{}', object_hook=fail)"),
]
FORMS = {
    "jit": anfer.jit,
    "source": lambda main: defined(anfer.optimize(main, 1.0).source),
    "text": lambda main: anfer.parse_ir(str(anfer.optimize(main, 1.0))),
}


def holds(module_of, source, form):
    original = module_of(source).main
    program = FORMS[form](module_of(source).main)
    assert [program(x) for x in (1.0, -1.0)] == [original(x) for x in (1.0, -1.0)]


@pytest.mark.parametrize("statement", FAILING)
@pytest.mark.parametrize("form", ["jit", "source"])
def test_the_handler_gets_the_exception_and_sees_earlier_writes(module_of, statement, form):
    main = f"def main(x):\n    try:\n        {statement}\n    except ValueError:\n        return len(LOG)"
    holds(module_of, HEAD + main, form)


@pytest.mark.parametrize("statement", FAILING[:2] + FAILING[3:])
def test_it_reaches_the_caller(module_of, statement):
    main = module_of(f"{HEAD}def main(x):\n    if x > 0:\n        {statement}").main
    with pytest.raises(ValueError, match="no"):
        anfer.jit(main)(1.0)


COUNTING = """
import dataclasses, functools
LOG = []
@dataclasses.dataclass
class Sample:
    def __post_init__(self):
        self.note()
    def note(self):
        LOG.append(1)
class Lazy:
    def __float__(self):
        LOG.append(1)
        return 1.0
    def note(self):
        LOG.extend([1, 2])
    @functools.cached_property
    def value(self):
        LOG.append(1)
class Quiet:
    def note(self):
        pass
"""


@pytest.mark.parametrize("use", ["Sample()", "Lazy().value", "float(Lazy())", "(Lazy() if x > 0 else Quiet()).note()"])
@pytest.mark.parametrize("form", FORMS)
def test_an_imported_class_and_the_program_share_a_global(module_of, use, form):
    holds(module_of, f"{COUNTING}def main(x):\n    {use}\n    return len(LOG)", form)
