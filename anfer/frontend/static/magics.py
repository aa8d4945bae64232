"""What IPython's magics do to a notebook's variables, as Python statements that do the same.

IPython turns `%name text` into a call on `get_ipython()`, which is unknown code. That is enough for a magic that
leaves the variables alone. One that runs Python is replaced by that code, and any other may bind any name.
"""

import ast
import keyword
import re
from collections.abc import Iterable
from typing import Any

from attrs import define

# They neither run the notebook's code nor bind its variables.
_HARMLESS = frozenset(
    """
    ! HTML SVG autoawait autocall automagic bookmark cat cd clear colors conda config connect_info cp dhist dirs
    doctest_mode env file gui hist history html javascript js killbgscripts latex ldir less lf lk ll logoff logon
    logstart logstate logstop ls lsmagic lx magic mamba man markdown matplotlib micromamba mkdir more mv notebook page
    pastebin pdb pdef pdoc pfile pinfo pinfo2 pip popd pprint precision psearch psource pushd pwd pycat qtconsole
    quickref rehashx rm rmdir save set_env svg sx system tb unalias unload_ext uv who who_ls whos writefile xmode
    autosave autoreload tensorboard tensorflow_version watermark
    """.split()  # noqa: SIM905
)
_HARMLESS_EXTENSIONS = frozenset({"autoreload", "line_profiler", "memory_profiler", "tensorboard", "watermark"})
_SCRIPTS = frozenset({"bash", "perl", "pypy", "python", "python2", "python3", "ruby", "script", "sh"})
_SCRIPT_OUTPUT = re.compile(r"--[oep][a-z]*[= ]\s*(\w+)")  # --out, --err and --proc, which may be abbreviated
# The magics that run Python, each with the options that may come before the code.
RUNS_CODE = {
    "time": re.compile(r"\s*"),
    "timeit": re.compile(r"\s*(?:-[tcqo]*[nrpv]\s*\S+\s*|-[tcqo]+(?:\s+|$))*"),
    "prun": re.compile(r"\s*(?:-[rq]*[DlsT]\s*\S+\s*|-[rq]+(?:\s+|$))*"),
    "lprun": re.compile(r"\s*(?:-[rsz]*[fmDTu]\s*\S+\s*|-[rsz]+(?:\s+|$))*"),
    "mprun": re.compile(r"\s*(?:-[rc]*[fT]\s*\S+\s*|-[rc]+(?:\s+|$))*"),
    "memit": re.compile(r"\s*(?:-[coq]*[ti]\s*\S+\s*|-[coq]+(?:\s+|$))*"),  # without `-r`, which repeats the code
    "debug": re.compile(r"\s*(?:(?:-b|--breakpoint)[= ]*\S+\s*)?"),
}
_OTHERS = "alias alias_magic code_wrap ed edit load load_ext loadpy macro pylab recall reload_ext rep rerun reset run"
NAMES = frozenset({*_HARMLESS, *RUNS_CODE, *_OTHERS.split(), "reset_selective", "sc", "store", "xdel"})
_UNKNOWN = "__magic__"  # no module binds it, so its value is `Any`; and as a module it may export any name


@define
class Magic:
    statement: ast.Expr | ast.Assign
    name: str
    argument: str  # the rest of its first line
    is_cell: bool

    @staticmethod
    def of(statement: ast.Expr | ast.Assign) -> "Magic | None":
        match statement.value:
            case ast.Call(
                ast.Attribute(ast.Call(ast.Name("get_ipython")), "run_line_magic" | "run_cell_magic" as method),
                [ast.Constant(str(name)), ast.Constant(str(argument)), *_],
            ):
                return Magic(statement, name, argument, method == "run_cell_magic")
        return None

    def bound_names(self) -> list[str] | None:
        """The variables that it binds, apart from any code that it runs. None if they may be any."""
        words = self.argument.partition("#")[0].split()
        if self.name in _HARMLESS or (self.name in ("load_ext", "reload_ext") and set(words) <= _HARMLESS_EXTENSIONS):
            return []
        if self.name in _SCRIPTS:
            return _SCRIPT_OUTPUT.findall(self.argument)
        if self.name == "capture":
            return list(filter(str.isidentifier, words))
        if self.name == "store":
            return (list(filter(str.isidentifier, words)) or None) if "-r" in words else []
        if self.name in RUNS_CODE and not self._has_other_options():
            return re.findall(r"-[tcqo]*v\s*(\w+)", self._options()) if self.name == "timeit" else []
        return None

    @property
    def shares_variables(self) -> bool:
        """Whether it defines functions whose globals are the notebook's, as `%run -i` and a `%run` of a notebook do."""
        return self.name == "run" and bool(re.search(r"(?<!\S)-[a-z]*i|\.ipy", self.argument))

    def written_files(self) -> list[str]:
        """Their names, without their folders."""
        return re.findall(r"[\w-]+\.py\b", self.argument) if self.name in ("writefile", "file") else []

    def _has_other_options(self) -> bool:
        rest = self.argument.removeprefix(self._options())
        return rest.startswith("--no-raise-error" if self.name == "time" else "-")

    def _options(self) -> str:
        found = RUNS_CODE[self.name].match(self.argument)
        return found[0] if found else ""

    def binding(self, names: Iterable[str]) -> list[ast.stmt]:
        variables = (name for name in names if name.isidentifier() and not keyword.iskeyword(name))
        return self._statements("\n".join(f"{name} = {_UNKNOWN}" for name in variables))

    def binding_anything(self, earlier: Iterable[str]) -> list[ast.stmt]:
        return [*self._statements(f"from {_UNKNOWN} import *"), *self.binding(earlier), self.statement]

    def running(self, code: list[ast.stmt], in_function: bool) -> list[ast.stmt]:
        if self.name == "timeit":
            return [*self._repeating(code), self.statement]
        if in_function:  # the code sees a copy of the local variables
            code = [
                ast.copy_location(ast.Expr(each.value), each) if type(each) is ast.Assign else each for each in code
            ]
        if self.name == "time" and type(self.statement) is ast.Assign and code and type(code[-1]) is ast.Expr:
            return [*code[:-1], ast.copy_location(ast.Assign(self.statement.targets, code[-1].value), self.statement)]
        return [*code, self.statement]

    def _repeating(self, code: list[ast.stmt]) -> list[ast.stmt]:
        """The code is the body of a function, which is called once and then as often as unknown code likes."""
        statements: Any = self._statements(f"def timed(): pass\ntimed()\n{_UNKNOWN}(timed)")
        definition, first, rest = statements
        definition.name = first.value.func.id = rest.value.args[0].id = "%timeit"  # no variable has this name
        definition.body = code or definition.body
        return list(statements)

    def _statements(self, text: str) -> list[ast.stmt]:
        tree = ast.parse(text)
        for node in ast.walk(tree):
            ast.copy_location(node, self.statement)
        return tree.body
