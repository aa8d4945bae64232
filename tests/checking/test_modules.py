import pytest

import anfer
from tests.checking.trees import assert_agrees_with_python, reported, write

PROJECTS = {
    "sibling": """
        import helpers
        from helpers import project as p
        helpers.project(np.ones(3))
        p(np.ones(4))
        --- helpers.py
        W = np.ones((3, 2))
        def project(x):
            return x @ W  # ! shape
    """,
    "package with relative imports": """
        import net.layers.dense
        from net import WIDTH
        net.layers.dense.bias() + np.ones(WIDTH)
        net.layers.dense.bias() + np.ones(WIDTH + 1)  # ! broadcast
        --- net/__init__.py
        from .sizes import WIDTH
        --- net/sizes.py
        WIDTH = 4
        --- net/layers/__init__.py
        --- net/layers/dense.py
        from .. import sizes
        def bias():
            return np.zeros(sizes.WIDTH)
    """,
    "folder without __init__": """
        from lib.shapes import square
        square(2) @ square(3)  # ! shape
        --- lib/shapes.py
        def square(n):
            return np.eye(n)
    """,
    "star imports": """
        N = 2
        from numpy import *
        from sizes import *
        sum(ones((N, 5)), axis=0) + ones(5)
        ones(N) + ones(2)  # ! broadcast
        hidden  # ! name
        --- sizes.py
        __all__ = ["N"]
        N, hidden = 3, 4
    """,
    "star import that is rebound later": """
        from sizes import *
        def ones():
            return np.ones(N)
        ones() + np.ones(3)
        N = 4
        ones() + np.ones(4)
        ones() + np.ones(3)  # ! broadcast
        --- sizes.py
        from more import *
        --- more.py
        N = 3
    """,
    "super() beside a star import": """
        from math import *
        class Base:
            def __init__(self):
                self.row = np.ones(2)
        class Derived(Base):
            def __init__(self):
                super().__init__()
        Derived().row + np.ones(3)  # ! broadcast
    """,
    "star import of an unknown library": """
        pi = None
        from scipy.constants import *
        print(golden + pi)
    """,
    "circular imports": """
        import a
        a.f() + np.ones(3)  # ! broadcast
        --- a.py
        SIZE = 2
        import b
        def f():
            return np.ones(b.WIDTH)
        --- b.py
        from a import SIZE
        WIDTH = 2
        np.ones(SIZE)
    """,
    "objects of a module": """
        from config import OPTIONS, shared
        OPTIONS["late"] = 1
        shared.append(3)
        print(OPTIONS["late"], OPTIONS["sizes"][2])
        OPTIONS["missing"]  # ! key
        --- config.py
        shared = [1, 2]
        OPTIONS = {"sizes": shared}
    """,
    "one import changes another module": """
        import registry
        from registry import TABLE
        import plugin
        print(TABLE["relu"](np.ones(3)), np.ones(registry.SIZE) + np.ones(5))
        --- registry.py
        TABLE, SIZE = {}, 2
        def register(function):
            TABLE[function.__name__] = function
            return function
        --- plugin.py
        import registry
        registry.SIZE = 5
        @registry.register
        def relu(x):
            return np.maximum(x, 0)
    """,
    "a global that functions rebind": """
        import state
        state.reset(4)
        state.buffer + np.ones(4)
        state.buffer + np.ones(3)  # ! broadcast
        --- state.py
        buffer = None
        def reset(n):
            global buffer
            buffer = np.zeros(n)
    """,
    "missing name": """
        from helpers import absent  # ! import
        --- helpers.py
        present = 1
    """,
    "an error in what is imported": """
        import broken
        --- broken.py
        np.ones(2) + np.ones(3)  # ! broadcast
    """,
    "main guard of an import": """
        import tool
        if __name__ == "__main__":
            np.ones(tool.N).reshape(2)  # ! shape
        --- tool.py
        N = 3
        if __name__ == "__main__":
            N = np.ones(2) + np.ones(3)
    """,
    "classes of a module": """
        from layers import Dense, default
        class Wide(Dense):
            sizes = [3, 9]
        default(np.ones(3)) + np.ones(2)
        Wide()(np.ones(3)) + np.ones(2)  # ! broadcast
        --- layers.py
        class Dense:
            sizes = [3]
            def __init__(self):
                self.W = np.ones(self.sizes)
            def __call__(self, x):
                return x @ self.W
        Dense.sizes.append(2)
        default = Dense()
    """,
    "a shape that an import assigned": """
        from grid import cells
        cells @ np.ones(3)
        --- grid.py
        cells = np.ones(6)
        cells.shape = 2, 3
    """,
    "a statement that cannot be lowered": """
        x = None
        try:  # ! unsupported
            x = np.ones(3)
        except* ValueError:
            pass
        x.reshape(3)
        np.ones(2).reshape(3)  # ! shape
    """,
    "a module that fills its own globals": """
        import wrapped
        wrapped.total(wrapped.sum(np.ones((2, 3)), axis=0))
        --- wrapped.py
        globals().update(sum=np.sum)
        def total(x):
            return sum(x, axis=0)
    """,
    "a builtin is not an attribute": """
        from helpers import present
        import helpers
        helpers.len  # ! attribute
        --- helpers.py
        present = len([])
    """,
    "exec": """
        n = 2
        exec("n = 3; m = 1")
        np.ones(n) + np.ones(3) * m
    """,
}


@pytest.mark.parametrize("name", PROJECTS)
def test_project(name, tmp_path):
    assert_agrees_with_python(tmp_path, PROJECTS[name])


def test_a_users_file_hides_a_library(tmp_path):
    main = write(tmp_path, "import random\nrandom.draw() @ np.ones(3)\n--- random.py\ndef draw(): return np.ones(2)")
    assert reported(main) == {("main.py", 3, "shape")}


def test_nothing_is_run(tmp_path, capsys):
    effect = f"open({str(tmp_path / 'ran')!r}, 'w')\nprint('ran')\n"
    assert anfer.check(write(tmp_path, f"import this, helpers\n{effect}--- helpers.py\n{effect}")) == []
    assert not (tmp_path / "ran").exists() and not capsys.readouterr().out


def test_a_long_chain_of_imports(tmp_path):
    links = "".join(f"--- m{i}.py\nfrom m{i + 1} import N\n" for i in range(300))
    main = write(tmp_path, f"from m0 import N\nnp.ones(2).reshape(3)\n{links}--- m300.py\nN = 1")
    assert reported(main) == {("main.py", 3, "shape")}


def test_unknown_code_may_change_the_globals_of_a_large_project(tmp_path):
    text = """
        import large, threading
        threading.Thread(target=large.fill).run()
        large.TABLE["key"] + large.last
        np.ones(large.SIZE).reshape(2)  # ! shape
        --- large.py
        TABLE, last, SIZE = {}, None, 3
        def fill():
            global last
            last = TABLE["key"] = 1
    """
    assert_agrees_with_python(tmp_path, text + "\n" * 20_000)
