"""Ways for unknown code to run the user's code that no walk over the objects can find."""

import gc
import types

from anfer.frontend.live.mentions import mentions_of

# Their callbacks lie in C memory that the garbage collector is not told of, or they find classes by name.
_HIDING_CLASSES = frozenset(
    {"sqlite3.Connection", "_tkinter.tkapp", "ctypes.CDLL", "_ctypes.CFuncPtr", "_pickle.Unpickler", "shelve.Shelf"}
)
# By package, the names that code mentions in order to run whatever a file or a string names.
_LOADERS = {
    **dict.fromkeys(("pickle", "_pickle", "cloudpickle", "dill", "joblib", "torch"), ("load", "loads", "Unpickler")),
    "importlib": ("import_module", "reload", "exec_module"),
    "numpy": ("allow_pickle",),
    "pandas": ("read_pickle",),
    "runpy": ("run_module", "run_path"),
    "shelve": ("open",),
    "yaml": ("load", "unsafe_load"),
}


def hides_code(kind: type) -> bool:
    return any(f"{base.__module__}.{base.__name__}" in _HIDING_CLASSES for base in kind.__mro__[:-1])


def loads_code(function: types.FunctionType) -> bool:
    """Whether the user's function may load a pickle or the like."""
    found = mentions_of(function.__code__)
    uses = [(module, found.names) for module in found.imports]
    for real in [*map(function.__globals__.get, found.globals), *gc.get_referents(*function.__closure__ or ())]:
        if type(real) is types.ModuleType:
            uses.append((real.__name__, found.names))
        elif type(real) is types.FunctionType or type(real) is types.BuiltinFunctionType or type(real) is type:
            uses.append((str(real.__module__), {real.__name__}))
    return any(not names.isdisjoint(_LOADERS.get(home.partition(".")[0], ())) for home, names in uses)
