import itertools
import sys
import textwrap

import pytest

from tests.judge import load

_SERIALS = itertools.count()


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    """No test sees another's cache, or leaves one in the working folder."""
    monkeypatch.setenv("ANFER_CACHE_DIR", str(tmp_path_factory.getbasetemp() / f"cache_{next(_SERIALS)}"))


@pytest.fixture(autouse=True)
def _no_plugin_stays_loaded():
    """A plug-in's file becomes the module of its name, and many tests call theirs plugin.py."""
    yield
    sys.modules.pop("plugin", None)


@pytest.fixture
def written(tmp_path):
    """Writes a module, with NumPy imported, and gives its path."""

    def write(source):
        path = tmp_path / f"module_{next(_SERIALS)}.py"
        path.write_text("import numpy as np\n" + textwrap.dedent(source))
        return path

    return write


@pytest.fixture
def module_of(written):
    return lambda source: load(written(source))
