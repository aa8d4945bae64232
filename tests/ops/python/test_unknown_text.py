"""The text of an unknown object, which may be an instance of a subclass of `str`."""

import runpy

import numpy as np
import pytest

import anfer

ALONE = ["str(x)", "str(object=x)", "repr(x)", "format(x)", "f'{x}'", "f'{x:>}'", "'%s' % x", "'{a}'.format(a=x)"]
ALONE += ["'%(a)s' % {'a': x}"]
WITH_MORE = ["f'a{x}'", "f'{x}{\"\"}'", "'a%s' % x", "'%s and %s' % (x, x)", "'a{}'.format(x)", "str([x])"]


class Safe(str):
    pass


class Shown(np.ndarray):
    def __repr__(self, spec=""):
        return Safe("a")

    __str__ = __format__ = __repr__


@pytest.mark.parametrize("expression", ALONE + WITH_MORE)
def test_text_has_the_class_that_python_gives(expression, tmp_path):
    (path := tmp_path / "shown.py").write_text(
        f"def f(x):\n    text = {expression}\n    return text, type(text) is str\n"
    )
    function, x = runpy.run_path(str(path))["f"], np.ones(2).view(Shown)
    assert function(x)[1] == (expression in WITH_MORE)
    assert anfer.optimize(function, x)(x) == function(x)
    assert type(anfer.optimize(function, x)(x)[0]) is type(function(x)[0])
    assert str(anfer.infer(function, x).result) == ("(str, True)" if expression in WITH_MORE else "(Any, bool)")
