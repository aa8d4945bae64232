"""Projects that edit the import system or patch modules. Each is run by a Python of its own, and checked as a whole."""

import re
import subprocess
import sys
import textwrap

import pytest

from tests.checking.trees import marked, reported, write


def assert_agrees_with_its_own_python(folder, text, *command):
    """The script is `script.py` if there is one. It stops at a marked line, or runs through if none is marked."""
    main = write(folder, text)
    script = next(folder.rglob("script.py"), main)
    done = subprocess.run([sys.executable, "-B", *(command or [script])], cwd=folder, capture_output=True, text=True)
    places = re.findall(rf'File "{re.escape(str(folder))}.*/(.+)", line (\d+)', done.stderr)
    wanted = marked(folder)
    assert bool(done.returncode) == bool(wanted), done.stdout + done.stderr
    assert {(name, int(line)) for name, line in places[-1:]} <= {each[:2] for each in wanted}, done.stderr
    assert reported(folder) == wanted
    assert reported(script) <= wanted


# The script has a `utils` beside it, and another in `../lib`.
TWO_UTILS = """
--- app/script.py
import os, site, sys
from os.path import abspath, dirname, join
from pathlib import Path
HERE = os.path.dirname(os.path.abspath(__file__))
LIB = os.path.join(HERE, "..", "lib")
{edit}
import utils
utils.{name} + np.ones(utils.SIZE)
{mistake}
--- app/utils.py
near = np.ones(2)
SIZE = 2
--- lib/utils.py
far = np.ones(3)
SIZE = 3
--- app/paths.py
import os, sys
from pathlib import Path
ROOT = Path(__file__).resolve().parents[1]
def add(folder):
    if folder not in sys.path:
        sys.path.insert(0, folder)
def setup():
    add(str(ROOT / "lib"))
--- app/init_paths.py
import paths
paths.setup()
"""
IN_FRONT = [
    "sys.path.insert(0, LIB)",
    "sys.path.insert(0, join(dirname(dirname(abspath(__file__))), 'lib'))",
    "sys.path.insert(0, os.path.realpath(os.path.join(os.path.split(__file__)[0], os.pardir, 'lib')))",
    "sys.path.insert(0, str(Path(__file__).parent.parent / 'lib'))",
    "sys.path.insert(0, Path(__file__).resolve().parents[1].joinpath('lib').as_posix())",
    "sys.path.insert(0, os.fspath(Path(HERE).with_name('lib')))",
    "sys.path.insert(0, HERE + '/../lib')",
    "sys.path.insert(0, f'{HERE}{os.sep}..{os.sep}lib')",
    "sys.path.insert(0, '%s/../lib' % HERE)",
    "sys.path.insert(0, '{}/../lib'.format(HERE))",
    "sys.path.insert(0, '/'.join(HERE.split('/')[:-1] + ['lib']))",
    "sys.path.insert(0, join(sys.path[0], '..', 'lib'))",
    "sys.path.insert(0, join(dirname(sys.argv[0]), '../lib'))",
    "import inspect\nsys.path.insert(0, dirname(inspect.getfile(inspect.currentframe())) + '/../lib')",
    "sys.path[:0] = [LIB]",
    "sys.path[0:0] = (LIB,)",
    "sys.path[0] = LIB",
    "sys.path = [LIB] + sys.path",
    "sys.path = [LIB, *sys.path]",
    "sys.path[:] = [LIB] + sys.path[1:]",
    "del sys.path[0]\nsys.path.append(LIB)",
    "sys.path.pop(0)\nsys.path += [LIB]",
    "sys.path.remove(HERE)\nsys.path.extend([LIB])",
    "sys.path.pop(0)\nsite.addsitedir(LIB)",
    "os.sys.path.insert(0, LIB)",
    "import sys as system\nsystem.path.insert(0, LIB)",
    "from sys import path\npath.insert(0, LIB)",
    "__import__('sys').path.insert(0, LIB)",
    "search = sys.path\nsearch.insert(0, LIB)",
    "if LIB not in sys.path:\n    sys.path.insert(0, LIB)",
    "if os.path.isdir(LIB):\n    sys.path.insert(0, LIB)",
    "if __name__ == '__main__':\n    sys.path.insert(0, LIB)",
    "for name in ('other', 'lib'):\n    sys.path.insert(0, join(HERE, '..', name))",
    "sys.path[:0] = [join(HERE, '..', name) for name in ('lib', 'other')]",
    "def root():\n    return Path(__file__).parents[1]\nsys.path.insert(0, str(root() / 'lib'))",
    "def first(folder=LIB):\n    sys.path.insert(0, folder)\nfirst()",
    "def load():\n    sys.path.insert(0, LIB)\n    import utils\n    sys.path.pop(0)\nload()",
    "sys.path.insert(0, LIB); import utils; sys.path.remove(LIB)",
    "import init_paths",
    "import paths\npaths.setup()",
    "from paths import add\nadd(LIB)",
    "from paths import ROOT\nsys.path.insert(0, str(ROOT / 'lib'))",
    "os.chdir(HERE)\nsys.path.insert(0, '../lib')",
]
BEHIND = [
    "sys.path.append(LIB)",
    "sys.path.insert(1, LIB)",
    "sys.path += [LIB]",
    "site.addsitedir(LIB)",
    "sys.path.append(os.environ.get('NO_SUCH_VARIABLE', LIB))",
    "sys.path.insert(0, join(HERE, 'missing'))",
    "sys.path.insert(0, LIB)\nsys.path.pop(0)",
    "old = list(sys.path)\nsys.path.insert(0, LIB)\nsys.path = old",
    "import utils\nsys.path.insert(0, LIB)",
    "import paths",
    "print(sys.path, len(sys.modules))",
]
NOT_COMPUTED = [
    "sys.path.insert(0, os.environ.get('NO_SUCH_VARIABLE', LIB))",
    "sys.path.insert(0, 'lib')",
    "sys.path.insert(0, join(os.getcwd(), 'lib'))",
    "sys.path.insert(0, str(Path('lib').resolve()))",
    "if not os.environ.get('NO_SUCH_VARIABLE'):\n    sys.path.insert(0, LIB)",
    "sys.path.insert(0, LIB) if len(sys.argv) else None",
    "len(os.environ) and sys.path.insert(0, LIB)",
    "folder = HERE\nif len(os.environ):\n    folder = LIB\nsys.path.insert(0, folder)",
    "root = Path(HERE)\nwhile not (root / 'lib').exists():\n    root = root.parent\n"
    "sys.path.insert(0, str(root / 'lib'))",
    "sys.path = [each for each in sys.path if each != HERE] + [LIB]",
    "sys.path.append(LIB)\nsys.path.sort(key=lambda each: each != LIB)",
    "[sys.path.insert(0, each) for each in os.environ.get('NO_SUCH_VARIABLE', LIB).split(':')]",
    "class Setup:\n    def __init__(self):\n        sys.path.insert(0, LIB)\nSetup()",
    "import contextlib\n@contextlib.contextmanager\ndef first(folder):\n    sys.path.insert(0, folder)\n    yield\n"
    "    sys.path.pop(0)\nwith first(LIB):\n    import utils",
    "import importlib.util as u\nspec = u.spec_from_file_location('utils', join(LIB, 'utils.py'))\n"
    "sys.modules[spec.name] = module = u.module_from_spec(spec)\nspec.loader.exec_module(module)",
    "import types\nsys.modules['utils'] = types.SimpleNamespace(far=1, SIZE=1)",
    "import types\nsys.modules.update({'utils': types.SimpleNamespace(far=1, SIZE=1)})",
    "import importlib\nimportlib.import_module('init_paths')",
    "def load():\n    sys.path.insert(0, LIB)\n    import utils\n    sys.path.pop(0)\nprint(load())",
    "import utils\ndel sys.modules['utils']\nsys.path.insert(0, LIB)",
]


@pytest.mark.parametrize(
    ("edit", "name"), [*((each, "far") for each in IN_FRONT), *((each, "near") for each in BEHIND)]
)
def test_a_computed_edit_leads_to_the_module_that_python_takes(edit, name, tmp_path):
    text = TWO_UTILS.format(edit=edit, name=name, mistake=f"utils.{name} + np.ones(4)  # ! broadcast")
    assert_agrees_with_its_own_python(tmp_path, text)


@pytest.mark.parametrize("edit", NOT_COMPUTED)
def test_what_an_edit_may_hide_is_unknown(edit, tmp_path):
    text = TWO_UTILS.format(edit=edit, name="far", mistake="np.ones(2) + np.ones(4)  # ! broadcast")
    assert_agrees_with_its_own_python(tmp_path, text)


SEARCHES = {
    "a script in a package takes its siblings": """
        --- pkg/script.py
        from util import near
        near() + np.ones(3)  # ! broadcast
        --- pkg/__init__.py
        --- pkg/util.py
        def near():
            return np.ones(2)
        --- util.py
        def far():
            pass
    """,
    "a module of a package takes the top-level one": """
        import pkg.model
        --- pkg/model.py
        import random
        from util import far
        far(random.random())
        --- pkg/__init__.py
        --- pkg/random.py
        --- pkg/util.py
        --- util.py
        def far(x):
            pass
    """,
    "a sibling has the name of an installed package": """
        import pkg.backends.first
        --- pkg/__init__.py
        --- pkg/backends/__init__.py
        --- pkg/backends/click.py
        --- pkg/backends/first.py
        import click
        click.echo
        --- pkg/backends/second.py
        import click, pkg
        click.echo
    """,
    "a script that is also a module": """
        --- pkg/script.py
        try:
            from .util import near
        except ImportError:
            from util import near
        --- pkg/__init__.py
        --- pkg/util.py
        near = 1
        --- util.py
    """,
    "a method edits the path and rebinds a global": """
        import sys
        class Setup:
            def run(self):
                global done
                done = sys.path.append("lib")
        import helper
        helper.ROW + np.ones(3)  # ! broadcast
        --- helper.py
        ROW = np.ones(2)
    """,
    "an archive": """
        import sys, zipfile
        with zipfile.ZipFile("lib.zip", "w") as archive:
            archive.writestr("utils.py", "far = 1")
        sys.path.insert(0, "lib.zip")
        from utils import far
        --- utils.py
    """,
    "modules that edit the path and import each other": """
        import a
        --- a.py
        import sys, b
        from b import *
        sys.path.append(b.FOLDER)
        --- b.py
        import sys
        FOLDER = "lib"
        from a import *
        import a
        sys.path.append(a.__name__)
    """,
    "modules that Python starts with": """
        from io import StringIO
        from os.path import join
        import abc, codecs, stat, time
        StringIO(join("a", "b")), abc.ABC, codecs.open, stat.S_ISDIR, time.time()
        --- io.py
        --- os.py
        --- abc.py
        --- codecs.py
        --- stat.py
        --- time.py
    """,
    "a library that is loaded before a folder is added": """
        import os, sys
        sys.path.insert(0, os.path.join(os.path.dirname(__file__), "lib"))
        import numbers, statistics
        numbers.Real, statistics.mean(1, 2, 3)
        --- lib/numbers.py
        --- lib/statistics.py
        def mean(a, b, c):
            pass
    """,
    "a relative folder that hides nothing": """
        import sys
        sys.path.append("lib")
        from shapes import ROW
        ROW + np.ones(3)  # ! broadcast
        --- lib/shapes.py
        ROW = np.ones(2)
    """,
    "a second try with another path": """
        import os, sys
        try:
            import shapes
        except ImportError:
            sys.path.append(os.path.dirname(__file__) + "/lib")
        from shapes import ROW
        ROW + np.ones(3)  # ! broadcast
        --- lib/shapes.py
        ROW = np.ones(2)
    """,
    "a split namespace package": """
        import os, sys
        from space import first
        sys.path.append(os.path.join(os.path.dirname(__file__), "more"))
        from space import second
        import space.inner.third
        first.ROW + second.ROW + space.inner.third.ROW  # ! broadcast
        --- space/first.py
        ROW = np.ones(2)
        --- more/space/second.py
        from .first import ROW
        --- more/space/inner/third.py
        ROW = np.ones(3)
    """,
    "a regular package wins over a bare folder before it": """
        import os, sys
        sys.path.append(os.path.join(os.path.dirname(__file__), "more"))
        from space.sizes import ROW
        ROW + np.ones(2)  # ! broadcast
        --- space/sizes.py
        --- more/space/__init__.py
        --- more/space/sizes.py
        ROW = np.ones(3)
    """,
    "extend_path": """
        import os, sys
        sys.path.append(os.path.join(os.path.dirname(__file__), "more"))
        from space import second
        second.ROW + np.ones(2)  # ! broadcast
        --- space/__init__.py
        __path__ = __import__("pkgutil").extend_path(__path__, __name__)
        --- more/space/__init__.py
        --- more/space/second.py
        ROW = np.ones(3)
    """,
    "a package edits its path": """
        from pkg import extra, sizes
        extra.ROW + sizes.ROW
        extra.ROW + np.ones(2)  # ! broadcast
        --- pkg/__init__.py
        import os
        __path__.insert(0, os.path.join(__path__[0], "..", "overlay"))
        --- pkg/sizes.py
        --- overlay/sizes.py
        ROW = np.ones(3)
        --- overlay/extra.py
        from .sizes import ROW
    """,
    "a package's path is edited from outside": """
        import os, pkg
        pkg.__path__.append(os.environ.get("NO_SUCH_VARIABLE", "overlay"))
        from pkg import extra
        --- pkg/__init__.py
        --- overlay/extra.py
    """,
    "another name for a module": """
        import sys, new
        sys.modules["old"] = new
        from old import row
        row() + np.ones(2)  # ! broadcast
        --- old.py
        --- new.py
        def row():
            return np.ones(3)
    """,
    "a module replaces itself": """
        import settings
        settings(settings.anything)
        --- settings.py
        import sys
        from unittest.mock import MagicMock
        sys.modules[__name__] = MagicMock()
    """,
    "mocked modules": """
        import sys
        from unittest.mock import MagicMock
        for name in ["math", "pkg.heavy"]:
            sys.modules[name] = MagicMock()
        import math, user
        from pkg.heavy import anything
        math.sqrt(1, 2, 3)
        --- user.py
        import math
        math.nothing
        --- pkg/__init__.py
        --- pkg/heavy.py
    """,
    "a helper relies on its script's path": """
        --- app/script.py
        import os, sys
        top = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
        sys.path[:0] = [top + "/first", top + "/second"]
        import helper
        --- second/helper.py
        from utils import far
        --- second/utils.py
        --- first/utils.py
        far = 1
    """,
}

PATCHES = {
    "an alias is restored": """
        np.float = float
        np.zeros(2, np.float) + np.ones(np.float(1) > 0 and 3)  # ! broadcast
    """,
    "an alias is used too early": """
        np.float(1)  # ! attribute
        np.float = float
    """,
    "aliases are restored if they are missing": """
        for name, kind in [("int", int), ("float", float)]:
            if not hasattr(np, name):
                setattr(np, name, kind)
        from numpy import float as real
        np.ones(np.int(2.0)) + np.ones(3) * real(1)  # ! broadcast
    """,
    "aliases are restored by a helper": """
        import compat, old
        old.ROW + np.ones(np.int(3.0))  # ! broadcast
        --- compat.py
        np.int = int
        --- old.py
        ROW = np.ones(np.int(2.0))
        def later():
            return np.int(1)
    """,
    "a helper is imported on either branch": """
        import os
        if "NO_SUCH_VARIABLE" in os.environ:
            import compat
        else:
            import compat
            np.int(1)
        --- compat.py
        np.int = int
    """,
    "one script's patch is not another's": """
        np.int(1)  # ! attribute
        def later():
            return np.float(1)  # ! attribute
        --- another.py
        import compat
        np.float = float
        --- compat.py
        np.int = int
    """,
    "a function of NumPy is wrapped": """
        original = np.zeros
        np.zeros = lambda n, label=None: original(n + 1)
        np.zeros(2, label="a") + np.ones(3)
        np.zeros(3) + np.ones(3)  # ! broadcast
    """,
    "a function of math is replaced by a helper's function": """
        import math, compat
        compat.install()
        from math import sqrt
        math.sqrt(-1), sqrt(-1)
        np.ones(math.pi) + np.ones(2)  # ! broadcast
        --- compat.py
        import cmath, math
        def install():
            math.sqrt, math.pi = cmath.sqrt, 3
    """,
    "a submodule of NumPy is patched": """
        import numpy.linalg as la
        np.linalg.inv = np.linalg.pinv
        la.inv(np.ones((2, 3))) @ np.ones(3)  # ! shape
    """,
    "mock patches": """
        from unittest import mock
        import math, helper
        with mock.patch("numpy.zeros"), mock.patch.object(math, "sqrt"), mock.patch("helper.f"):
            np.zeros(1, 2, 3, 4, 5), math.sqrt(), helper.f(1)
        np.ones(2) + np.ones(3)  # ! broadcast
        --- helper.py
        def f():
            pass
    """,
    "names that are computed": """
        import os
        for name in os.environ.get("NO_SUCH_VARIABLE", "int zeros").split():
            setattr(np, name, int)
        np.int(1), np.zeros("1", base=2)
    """,
    "a library's dict": """
        np.__dict__.update(int=int)
        vars(np)["float"] = float
        np.int(1), np.float(1)
        np.complex  # ! attribute
    """,
    "builtins": """
        import builtins, gettext
        gettext.install("app", names=["ngettext"])
        builtins.SIZE = 2
        setattr(builtins, "MORE", 3)
        print(_("hello"), ngettext("a", "b", 1))
        np.ones(SIZE) + np.ones(MORE)  # ! broadcast
        LESS  # ! name
    """,
    "builtins through their dict": """
        import builtins, helper
        builtins.__dict__["A"] = __builtins__.B = 1
        vars(builtins).update({"C": 1})
        print(A, B, C, D)
        E  # ! name
        --- helper.py
        __builtins__["D"] = 1
    """,
    "builtins with computed names": """
        import builtins, json
        for name, value in json.loads('{"SIZE": 2}').items():
            setattr(builtins, name, value)
        print(SIZE)
        np.ones(len("ab")) + np.ones(3)  # ! broadcast
    """,
    "a builtin is replaced": """
        import builtins
        builtins.sum = np.sum
        sum(np.ones((2, 3)), axis=0) + np.ones(2)  # ! broadcast
    """,
    "helpers rely on their script's builtins": """
        import builtins
        builtins.SIZE = 2
        import pkg.outer
        pkg.outer.ROW + np.ones(3)  # ! broadcast
        --- pkg/__init__.py
        --- pkg/outer.py
        from .inner import ROW
        --- pkg/inner.py
        ROW = np.ones(SIZE)
        def later():
            return SIZE
    """,
    "a package adds to builtins for its modules": """
        --- pkg/__init__.py
        import gettext
        gettext.translation("app", fallback=True).install()
        --- pkg/words.py
        HELLO = _("hello")
    """,
    "builtins are set in functions": """
        import asyncio, builtins
        def use():
            return A + B
        def setup():
            builtins.A = 1
        async def more():
            builtins.B = 1
        asyncio.run(more())
        print(B)
    """,
    "a function of the user's is replaced": """
        import model, faster
        model.run() + np.ones(3)
        model.run() + np.ones(2)  # ! broadcast
        --- model.py
        def row():
            return np.ones(2)
        def run():
            return row()
        --- faster.py
        import model
        model.row = lambda: np.ones(3)
    """,
    "settings are changed before an import": """
        import config
        config.SIZE, config.EXTRA = 3, 1
        config.TABLE["late"] = 1
        import model
        model.ROW + np.ones(config.SIZE)
        model.ROW + np.ones(2)  # ! broadcast
        --- config.py
        SIZE, TABLE = 2, {}
        --- model.py
        from config import EXTRA, SIZE, TABLE
        ROW, LATE = np.ones(SIZE) + np.ones(3), TABLE["late"]
    """,
    "settings with computed names": """
        import config, json
        for name, value in json.loads('{"SIZE": 3, "EXTRA": 1}').items():
            setattr(config, name, value)
        np.ones(config.SIZE) + np.ones(3) * config.EXTRA
        --- config.py
        SIZE = 2
    """,
    "a global is rebound before an import": """
        import state
        state.reset()
        import user
        --- state.py
        buffer = None
        def reset():
            global buffer
            buffer = np.ones(2)
        --- user.py
        import state
        state.buffer.sum()
    """,
    "names are put into a helper": """
        import cmath, helper
        helper.WEIGHT, helper.sqrt, helper.sum = 2, cmath.sqrt, np.sum
        helper.f()
        --- helper.py
        from math import sqrt
        def f():
            return sqrt(-1) * sum(np.ones(2), axis=0) * WEIGHT
    """,
    "names are put into the script": """
        import helper
        print(EXTRA)
        --- helper.py
        import __main__
        __main__.EXTRA = 1
    """,
    "a name of the script is rebound": """
        SIZE = 2
        import helper
        np.ones(SIZE) + np.ones(3)
        --- helper.py
        import __main__
        __main__.SIZE = 3
    """,
    "a helper puts a name into its caller": """
        import helper
        helper.define("EXTRA")
        print(EXTRA)
        --- helper.py
        import sys
        def define(name):
            sys._getframe(1).f_globals[name] = 1
    """,
    "a module is patched through one of its functions": """
        from helper import row
        row.__globals__["SIZE"] = 3
        row() + np.ones(3)
        --- helper.py
        SIZE = 2
        def row():
            return np.ones(SIZE)
    """,
    "a submodule replaces a name of its package": """
        import shapes
        import shapes.row
        np.ones(shapes.row.SIZE)
        --- shapes/__init__.py
        row = None
        --- shapes/row.py
        SIZE = 3
    """,
    "an enum puts its members into its module": """
        import colours
        print(colours.RED)
        --- colours.py
        import enum
        @enum.global_enum
        class Colour(enum.IntEnum):
            RED = 1
    """,
    "names are put into a module's dict": """
        import sys, a, b, c, d
        a.__dict__.update(EXTRA=1)
        exec("EXTRA = 1", vars(b))
        sys.modules["c"].EXTRA = 1
        d.EXTRA = np.EXTRA = 1
        from a import EXTRA
        print(b.EXTRA, c.EXTRA, d.EXTRA, np.EXTRA)
        --- a.py
        --- b.py
        --- c.py
        --- d.py
    """,
    "a patch is undone": """
        original = np.ones
        np.ones = lambda: 1
        np.ones()
        np.ones = original
        np.ones(2) + np.ones(3)  # ! broadcast
    """,
    "a patch depends on the version": """
        if np.lib.NumpyVersion(np.__version__) >= "1.24.0":
            np.int, np.object = int, object
        try:
            np.float
        except AttributeError:
            np.float = np.float64
        def later():
            return np.int(1), np.object
        np.zeros(2, np.float) + np.ones(3)  # ! broadcast
    """,
    "a patch is made by a context manager": """
        import contextlib, math
        @contextlib.contextmanager
        def swapped(owner, name, value):
            old = getattr(owner, name)
            setattr(owner, name, value)
            yield
            setattr(owner, name, old)
        class Swap:
            def __enter__(self):
                np.zeros = print
            def __exit__(self, *rest):
                pass
        with swapped(math, "sqrt", abs), Swap():
            math.sqrt(-1), np.zeros(1, 2, 3, 4, 5)
    """,
    "a patch is made by unknown code": """
        import threading
        def patch():
            np.float = float
        threading.Thread(target=patch).run()
        np.float(1)
    """,
    "a star import gives what is patched": """
        import math
        math.sqrt, math.extra = abs, 1
        from math import *
        sqrt(-1), extra
    """,
    "a package restores an alias for its modules": """
        from pkg.old import ROW
        ROW + np.ones(3)  # ! broadcast
        --- pkg/__init__.py
        from . import _compat
        --- pkg/_compat.py
        import numpy
        numpy.int = int
        --- pkg/old.py
        ROW = np.ones(np.int(2))
    """,
    "a fallback for a builtin": """
        import builtins
        try:
            profile
        except NameError:
            builtins.profile = lambda f: f
        if not hasattr(builtins, "trace"):
            builtins.__dict__.setdefault("trace", print)
        @profile
        def f():
            trace()
        f()
        del builtins.profile
    """,
    "plug-ins that a package loads": """
        import plugins
        from state import found
        plugins.REGISTRY["a"], found[0]
        sizes = [2]
        sizes[1]  # ! index
        --- state.py
        found = []
        --- plugins/__init__.py
        import importlib, pkgutil
        REGISTRY = {}
        for each in pkgutil.iter_modules(__path__):
            importlib.import_module("." + each.name, __name__)
        --- plugins/a.py
        import state
        from . import REGISTRY
        REGISTRY["a"] = 1
        state.found.append(1)
    """,
    "plug-ins that a function loads": """
        import registry
        from registry import MODELS, load
        load("model")
        MODELS["a"], registry.latest[0]
        sizes = [2]
        sizes[1]  # ! index
        --- registry.py
        from importlib import import_module
        MODELS, latest = {}, None
        def load(name): return import_module(name)
        def register(name):
            global latest
            MODELS[name] = latest = name
        --- model.py
        import registry
        registry.register("a")
    """,
    "a plug-in that is imported by name patches": """
        import importlib
        importlib.import_module("compat")
        np.int(LEVEL)
        np.ones(2) + np.ones(3)  # ! broadcast
        --- compat.py
        import builtins
        np.int, builtins.LEVEL = int, 2
    """,
    "a library that is imported by name is no plug-in": """
        import importlib, registry
        importlib.import_module("json")
        registry.MODELS["a"]  # ! key
        --- registry.py
        MODELS = {}
    """,
    "a profiled string calls a function": """
        import cProfile
        weights, x = None, np.ones(2)
        def main():
            global weights
            weights = np.ones(3)
        cProfile.run("main()", sort="time")
        weights[0]
        x[2]  # ! index
    """,
    "a profiled string binds a name": """
        import cProfile
        cProfile.run("result = 1")
        print(result)
    """,
    "a timed string": """
        from timeit import timeit
        items = []
        timeit("items.append(1)", "from __main__ import items", number=1)
        items[0]
    """,
    "a hook for warnings": """
        import warnings
        seen = []
        warnings.showwarning = lambda *details: seen.append(details)
        np.log(np.zeros(1))
        seen[0]
    """,
    "a value that is made anew on each analysis": """
        import enum, config
        class Mode(enum.Enum):
            FAST = 1
        config.MODE = Mode.FAST
        import user
        print(user.SIZE)
        user.SIZE = 3
        np.ones(user.SIZE) + np.ones(2)  # ! broadcast
        --- config.py
        --- user.py
        SIZE = 2
    """,
}


@pytest.mark.parametrize("name", SEARCHES | PATCHES)
def test_project(name, tmp_path):
    assert_agrees_with_its_own_python(tmp_path, (SEARCHES | PATCHES)[name])


def test_conftest_runs_first(tmp_path):
    text = """
        --- pytest.ini
        --- conftest.py
        import builtins, pathlib, sys
        sys.path.insert(0, str(pathlib.Path(__file__).parent / "src"))
        np.int = int
        def pytest_configure(config):
            builtins.SEED = 1
        --- src/shapes.py
        ROW = np.ones(2)
        --- tests/test_shapes.py
        from shapes import ROW
        def test_row():
            ROW * SEED * np.int(1)
        def test_patched(monkeypatch):
            monkeypatch.setattr(np, "zeros", print)
            np.zeros(1, 2, 3, 4, 5)
        def test_wrong():
            ROW + np.ones(3)  # ! broadcast
    """
    assert_agrees_with_its_own_python(tmp_path, textwrap.dedent(text), "-m", "pytest", "-p", "no:cacheprovider")
