import subprocess
import sys
import textwrap

import pytest
from click.testing import CliRunner

from anfer.cli import commands


class Folder:
    """The working folder of a test."""

    def __init__(self, path):
        self.path = path

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(textwrap.dedent(text).lstrip("\n"))

    def anfer(self, *words):
        return CliRunner().invoke(commands, words, catch_exceptions=False)

    def python(self, *words):
        return subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=60)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield Folder(tmp_path)
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") or ""
        if file.startswith(str(tmp_path)) or (file and (tmp_path / file).is_relative_to(tmp_path)):
            del sys.modules[name]
