"""Holding a description against the real library.

A case is a few statements, separated by `;` or by lines, and then an expression. Python runs it, and anfer infers it.
"""

import ast
import contextlib
import textwrap
import warnings

import pytest

import anfer
from anfer.analysis.lattice.order import erase, includes
from anfer.checking.entries import FunctionInFile


class Oracle:
    """`head` has the imports and the data that all cases share. Files are looked for in `folder`."""

    def __init__(self, folder, head):
        self.folder, self.head = folder, textwrap.dedent(head)

    def exact(self, case):
        """anfer knows the dtype and the shape of each array in the result."""
        real, inferred = self._both(case)
        assert includes(inferred, real) and str(erase(inferred)) == str(erase(real)), f"{inferred} for {real}"

    def sound(self, case, expected):
        """anfer gives this type, which holds the real result."""
        real, inferred = self._both(case)
        is_expected = sorted(str(inferred).split(" | ")) == sorted(expected.split(" | "))  # a union has no fixed order
        assert includes(inferred, real) and is_expected, f"{inferred} for {real}"

    def fails(self, case, says=""):
        """The library raises, and `check` reports one error, at the same line."""
        path = self._write(case)
        with pytest.raises(Exception) as raised:
            self._run(path)
        line = [entry.lineno + 1 for entry in raised.traceback if entry.path == path][-1]
        (found,) = anfer.check(path)
        assert (found.severity, found.line) == ("error", line) and says in found.message, found

    def _both(self, case):
        path = self._write(case)
        real = anfer.const(self._run(path))
        assert [each for each in anfer.check(path) if each.severity == "error" or each.code == "internal"] == []
        return real, anfer.infer(FunctionInFile.read(path, "main", only_types=True).entry_point).result

    def _write(self, case):
        *statements, last = map(ast.unparse, ast.parse(textwrap.dedent(case)).body)
        body = textwrap.indent("\n".join([*statements, f"return {last}"]), "    ")
        path = self.folder / "case.py"
        path.write_text(f"{self.head}\ndef main():\n{body}\nif __name__ == '__main__':\n    result = main()\n")
        return path

    def _run(self, path):
        names = {"__name__": "__main__", "__file__": str(path)}
        with contextlib.chdir(self.folder), warnings.catch_warnings(action="ignore"):
            exec(compile(path.read_text(), path, "exec"), names)
        return names["result"]
