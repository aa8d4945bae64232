"""Code that a person would write comes back as it was written."""

import textwrap

import numpy as np
import pytest

import anfer
import anfer.runtime.gradients
from anfer.analysis.lattice.values import ANY
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph
from anfer.ir.primitive import BY_KEY
from anfer.ir.source import NOWHERE
from anfer.ir.spelling import Helper
from tests.judge import defined, standing_alone

UNCHANGED = {
    "rebinding": """
        x = np.tanh(x @ x.T + 1.0)
        x = x * 2.0 - np.mean(x, axis=0, keepdims=True)
        return x[1:, ::2].T
    """,
    "elif": """
        if n > 3 and x.sum() > 0:
            x = x + 1
        elif n < 0 or not x.any():
            x = x - 1
        else:
            x = x * 2
        return x if n else -x
    """,
    "early return": """
        if n == 0:
            return x
        assert n > 0, 'negative'
        return x / n
    """,
    "while": """
        a = 0
        b = 1
        while a < n:
            a, b = b, a + b
        return a
    """,
    "for": """
        for i, row in enumerate(x[:n]):
            if i == 2:
                continue
            row *= 2.0
            x[i, 1:] += row[:-1]
            if row[0] > 1:
                break
        return x
    """,
    "comprehension": """
        rows = [x * k for k in range(n) if k % 2]
        return rows
    """,
    "f-string": """
        print(f"{n!r:>4} of {x[0, 0]:.2f} {{kept}}")
    """,
    "handlers": """
        try:
            x[n] = 1.0
        except IndexError as error:
            raise ValueError(n) from error
        finally:
            print('done')
        return x
    """,
    "with": """
        with np.errstate(divide='ignore'):
            y = x / n
        return y
    """,
    "starred": """
        first, *rest = range(n)
        return first, rest
    """,
}


@pytest.mark.parametrize("name", UNCHANGED)
def test_source_is_unchanged(module_of, name):
    body = textwrap.indent(textwrap.dedent(UNCHANGED[name]).strip(), "    ")
    function = f"def main(x, n):\n{body}\n"
    source = anfer.specialize(module_of(function).main, np.ones((3, 3)), 2).source
    assert source.removeprefix("import numpy as np\n\n\n") == function


def test_whole_module(module_of):
    module = module_of("""
        SCALE = np.array([1.0, 2.0], np.float32)
        def layer(x, gain=2):
            return x * SCALE * gain
        def network(input, *, depth):
            return layer(input) + depth
    """)
    assert anfer.specialize(module.network, np.ones(2), depth=3).source == textwrap.dedent("""\
        import numpy as np


        SCALE = np.array([1.0, 2.0], np.float32)


        def layer(x, gain):
            return x * SCALE * gain


        def network(input, depth):
            return layer(input, 2) + depth
    """)


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("import threading\nLOCK = threading.Lock()\ndef main(x):\n    with LOCK:\n        return x", "LOCK"),
        ("def make():\n    class C: pass\n    return C\nK = make()\ndef main(x):\n    return K()", "no name to import"),
    ],
)
def test_what_has_no_text_is_refused_but_still_runs(module_of, source, says):
    program = anfer.specialize(module_of(source).main, 1)
    assert program(1) is not None
    with pytest.raises(anfer.AnferError, match=says):
        _ = program.source


HELPERS = [op for op in BY_KEY.values() if isinstance(op.spelling, Helper)]


@pytest.mark.parametrize("op", HELPERS, ids=lambda op: op.name)
def test_helper_stands_alone(op):
    entry = Graph("main")
    entry.body = [Apply(core.return_, [Constant(op)], (), NOWHERE, entry)]
    source = anfer.Program(entry, ANY).source
    with standing_alone():
        copied = defined(source)()
    assert copied.__code__.co_varnames == op.spelling.function.__code__.co_varnames


@pytest.mark.parametrize(
    "layout", ["'float64', (3,), 0, (8,)", "'float64', (2,), 0, (-8,)", "'O', (1,), 0, (8,)", "'float64', (2,), 0, ()"]
)
def test_view_in_text_ir_stays_inside_its_memory(module_of, layout):
    text = str(anfer.specialize(module_of("V = np.ones(2)[::-1]\ndef main():\n    return V").main))
    assert "'float64', (2,), 8, (-8,)" in text
    with pytest.raises(anfer.AnferError, match="constant"):
        anfer.parse_ir(text.replace("'float64', (2,), 8, (-8,)", layout))
