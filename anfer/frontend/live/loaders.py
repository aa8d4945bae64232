"""Ways for unknown code to run the user's code that no walk over the objects can find."""

import functools
import gc
import re
import sys
import sysconfig
import types
from collections.abc import Iterator, Set
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any

from anfer.frontend.live.fingerprints import nested_codes
from anfer.frontend.live.mentions import mentions_of
from anfer.ops.python.objects.constants import is_immutable

# Their callbacks lie in C memory that the garbage collector is not told of, or they find classes by name.
_HIDING_CLASSES = frozenset(
    {"sqlite3.Connection", "_tkinter.tkapp", "ctypes.CDLL", "_ctypes.CFuncPtr", "_pickle.Unpickler", "shelve.Shelf"}
    | {"numpy.nditer"}
)
# Apart from those classes, the extensions of these packages show the collector every callback that they keep.
_TRUSTED = frozenset(
    {*sys.stdlib_module_names, "numpy", "scipy", "pandas", "sklearn", "matplotlib", "contourpy", "kiwisolver", "PIL"}
)
# By package, the names that code mentions in order to import whatever a string names.
_IMPORTERS = {
    "builtins": ("__import__",),
    "importlib": ("__import__", "import_module", "reload", "exec_module", "load_module"),
    "logging": ("dictConfig", "fileConfig"),
    "pkgutil": ("resolve_name",),
    "pydoc": ("locate",),
    "runpy": ("run_module", "run_path"),
}
# The same, to run whatever a pickle or the like names.
_LOADERS = {
    **dict.fromkeys(("pickle", "_pickle", "cloudpickle", "dill", "joblib", "torch"), ("load", "loads", "Unpickler")),
    "concurrent": ("ProcessPoolExecutor",),
    "multiprocessing": ("Pool", "Queue", "SimpleQueue", "JoinableQueue", "Pipe", "Manager", "loads"),
    "numpy": ("allow_pickle",),
    "pandas": ("read_pickle",),
    "shelve": ("open",),
    "yaml": ("load", "unsafe_load"),
}
_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType)
_PICKLER = "(?i)pickle|dill"
_RUN_BY_UNPICKLING = ("__setstate__", "__reduce__", "__reduce_ex__")


def hides_code(kind: type) -> bool:
    return any(map(_class_hides_code, kind.__mro__[:-1]))


def _class_hides_code(kind: type) -> bool:
    if (home := str(kind.__module__)).startswith(("_cython", "_cyutility")):  # what all Cython's modules share
        return False
    is_compiled = is_immutable(kind) and home in sys.modules
    if f"{home}.{kind.__name__}" in _HIDING_CLASSES or (is_compiled and _package(home) not in _TRUSTED):
        return True
    return is_unknown_extension(home) or _unpickles(home)


def is_unknown_extension(module: object) -> bool:
    """Whether the module of this name is compiled code that may keep a callback anywhere."""
    contents = _contents(module) if type(module) is str and _package(module) not in _TRUSTED else {}
    return str(contents.get("__file__")).endswith(tuple(EXTENSION_SUFFIXES))


def is_unpickled_by_own_code(real: Any) -> bool:
    """Whether it is a class that runs code when any library loads a pickle of its instances."""
    return isinstance(real, type) and any(name in vars(real) for name in _RUN_BY_UNPICKLING)


def loads_code(function: types.FunctionType) -> bool:
    """Whether the user's function may load a pickle or the like, itself or through a library that it names."""
    for home, names in _uses(function):
        if not names.isdisjoint(_LOADERS.get(_package(home), ())):
            return True
    return bool(importers_in(function)) or any(map(_unpickles, _homes_named_by(function)))


def importers_in(function: types.FunctionType) -> set[str]:
    """The names of the library functions by which it may import a module that a string names."""
    uses = [*_uses(function), ("builtins", mentions_of(function.__code__).globals)]
    return {name for home, names in uses for name in _IMPORTERS.get(_package(home), ()) if name in names}


def _named_by(function: types.FunctionType) -> list[Any]:
    found = mentions_of(function.__code__)
    return [*map(function.__globals__.get, found.globals), *gc.get_referents(*function.__closure__ or ())]


def _uses(function: types.FunctionType) -> Iterator[tuple[str, Set[str]]]:
    """Modules, each with the names that the function may use of it."""
    found = mentions_of(function.__code__)
    yield from ((module, found.names) for module in found.imports)
    for real in _named_by(function):
        if type(real) is types.ModuleType:
            yield real.__name__, found.names
        elif type(real) is type:
            yield str(real.__module__), {real.__name__, *(found.names & vars(real).keys())}
        elif type(inner := real.__func__ if type(real) is types.MethodType else real) in _FUNCTIONS:
            yield str(inner.__module__), {inner.__name__}


def _homes_named_by(function: types.FunctionType) -> set[str]:
    """The modules that define the functions and classes which it names, also as attributes of modules."""
    found = mentions_of(function.__code__)
    named = [*_named_by(function), *map(sys.modules.get, found.imports)]
    modules = list(dict.fromkeys(real for real in named if type(real) is types.ModuleType))
    for module in modules:  # it grows
        named += (members := list(map(vars(module).get, found.names)))
        modules += {real: None for real in members if type(real) is types.ModuleType and real not in modules}
    return {str(real.__module__) for real in named if type(real) is types.FunctionType or issubclass(type(real), type)}


def _unpickles(module: str) -> bool:
    """Whether a function or a method of a library's module loads pickles. `_LOADERS` is more exact for its packages."""
    is_listed = _package(module) in _LOADERS and _package(module) != "multiprocessing"
    return (
        not is_listed and is_installed(_contents(module).get("__file__") or "") and _has_unpickler(sys.modules[module])
    )


@functools.cache
def _has_unpickler(module: types.ModuleType) -> bool:
    own = [
        real for real in vars(module).values() if issubclass(type(real), type) and real.__module__ == module.__name__
    ]
    members = [*vars(module).values(), *(member for cls in own for member in vars(cls).values())]
    members = [each.__func__ if type(each) in (staticmethod, classmethod) else each for each in members]
    functions = [each for each in members if type(each) is types.FunctionType and each.__globals__ is vars(module)]
    used = (code.co_names for function in functions for code in nested_codes(function.__code__))
    return any(not {*names}.isdisjoint(_LOADERS["pickle"]) and re.search(_PICKLER, " ".join(names)) for names in used)


def is_installed(path: str) -> bool:
    """Whether the file belongs to Python or to an installed library."""
    return path.startswith(_library_folders()) or "site-packages" in path


@functools.cache
def _library_folders() -> tuple[str, ...]:
    paths = sysconfig.get_paths()
    return *(paths[key] for key in ("stdlib", "platstdlib", "purelib", "platlib")), "<frozen"


def _contents(module: str) -> dict[str, Any]:
    return vars(real) if type(real := sys.modules.get(module)) is types.ModuleType else {}


def _package(module: str) -> str:
    return module.partition(".")[0]
