"""Library objects as abstract values, and the real class behind an abstract value."""

import enum
import functools
import importlib
import sys
import types
from typing import Any

import numpy as np

from anfer import hooks
from anfer.analysis.context import RuleContext
from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.functions import Closure, Function, Partial, PrimitiveFunction
from anfer.analysis.lattice.values import (
    ANY,
    SCALAR_KINDS,
    Array,
    Const,
    Instance,
    Items,
    Many,
    NamespaceValue,
    Opaque,
    Record,
    Table,
    Value,
    abstract,
    scalar_kind,
)
from anfer.analysis.services.assumptions import front_end
from anfer.analysis.services.interleaving import end_watches
from anfer.analysis.world import World
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node
from anfer.ir.primitive import primitive_for
from anfer.ops import numpy as numpy_ops

MISSING = object()
ANY_NAME = "*"  # in place of the name of an attribute, where that is not known
_CONSTANT_MODULES = frozenset({"numpy", "math", "cmath", "string", "anfer", "scipy.constants"})
_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType, np.ufunc)
_CODE = (type, types.ModuleType, *_FUNCTIONS)
_ATOMS = (types.UnionType, np.dtype, enum.Enum, type(None), type(...), type(NotImplemented))
_LAZY = {
    module: f"anfer.ops.python.stdlib.{ours}"
    for ours, modules in {
        "collections": ("collections",),
        "copying": ("copy", "dataclasses"),
        "functional": ("functools", "operator", "_operator"),
        "heaps": ("heapq", "_heapq", "bisect", "_bisect"),
        "importing": ("importlib",),
        "itertools": ("itertools",),
        "random": ("random", "statistics"),
    }.items()
    for module in modules
}


class PythonWorld(World):
    """Knows libraries and immutable data. The front end adds the user's own objects."""

    layers: dict[str, Any] | None = None  # set while a table of a model's layers is wanted, which descriptions fill

    def value_of(self, context: RuleContext, real: Any) -> Value:
        return library_value(real)

    def patched(self, module: types.ModuleType, name: str) -> Slot | None:
        """The variable behind an attribute of a library's module, if the analysed code assigns it."""
        return None

    def patch(self, context: RuleContext, module: Value, name: str) -> Slot | None:
        """The analysed code assigns an attribute of a module. Gives its variable, unless that is not followed."""
        return module.namespace.slot(name) if type(module) is NamespaceValue else None

    def patch_blindly(self, context: RuleContext, module: Value, name: str = ANY_NAME) -> None:
        """The same, with a value that is not known."""

    def expect_import(self, name: str | None) -> None:
        """The analysed code imports a module through a library's function. Its name may be unknown."""

    def present_module(self, context: RuleContext) -> Any:
        """The file that is being run or checked, if it is read from source."""

    def finish_loop(self, context: RuleContext, iterable: Node) -> None:
        """Nothing can resume a generator that was made in the head of the loop, or for it."""
        end_watches(context, position_of(iterable.type))
        if type(context.load(iterable.type)) is Instance:
            end_watches(context, iterable.type)
        elif type(iterable) is Apply and not iterable.name:
            if iterable.primitive.name in ("zip", "enumerate"):
                for source in iterable.args:
                    self.finish_loop(context, source)
            elif iterable.primitive is core.call and iterable.unresolved and type(iterable.args[0].type) is Closure:
                end_watches(context, iterable.type)


def world_of(context: RuleContext) -> PythonWorld:
    """The front end's world. An engine that only types one application has no front end, and gets a blank one."""
    return world if isinstance(world := front_end(context), PythonWorld) else PythonWorld()


def position_of(iterator: Value) -> Value:
    """A value that stands for the iterator's position. It owns the assumption that no other code advances it."""
    return Opaque(iter, (iterator,))


def library_value(real: Any) -> Value:
    """The abstract value of an object that is not the user's; `ANY` for mutable data."""
    kind = type(real)
    if kind in SCALAR_KINDS:
        return Const(real)
    if isinstance(real, _ATOMS):  # a dtype's metadata is mutable, and does not count when two are compared
        return ANY if isinstance(real, np.dtype) and real.metadata is not None else Const(real)
    if isinstance(real, Value):
        return real if isinstance(real, Function) else ANY
    if kind is types.ModuleType:
        declare_module(real.__name__)
    elif isinstance(module := getattr(real, "__module__", None), str):
        declare_module(module)
    if callable(real) and not isinstance(real, type) and not primitive_for(real):
        hooks.bind_rules(real)
    if (primitive := primitive_for(real)) and not isinstance(real, type):
        return PrimitiveFunction(primitive)
    if kind is Graph:
        return Closure(real)
    if kind is tuple:
        return Items(tuple, tuple(map(library_value, real)))
    if kind is slice or kind is range or isinstance(real, np.generic):
        return abstract(real)
    known = isinstance(real, _CODE) or (kind.__module__.startswith(("numpy", "typing")) and _is_stateless(real))
    return Const(real) if known else ANY


def _is_stateless(real: Any) -> bool:
    return callable(real) or type(real).__module__.endswith("index_tricks_impl")


@functools.cache
def declare_module(name: str) -> None:
    """Declare the ops of a library that is loaded on demand."""
    for prefix, ours in (getattr(numpy_ops, "LAZY", {}) | _LAZY).items():
        if name == prefix or name.startswith(prefix + "."):
            importlib.import_module(ours)


def fixed_attribute(owner: Any, name: str) -> Any:
    """An attribute of a library module or class that stays as it is, or `MISSING`."""
    if isinstance(owner, types.ModuleType):
        package = owner.__name__.partition(".")[0]
        constant = package in _CONSTANT_MODULES or owner.__name__ in _CONSTANT_MODULES
        # Other modules may compute their attributes, and that is not ours to run.
        found = getattr(owner, name, MISSING) if constant else vars(owner).get(name, MISSING)
        if found is MISSING:
            return sys.modules.get(f"{owner.__name__}.{name}", MISSING)
        if constant or package == "typing" or isinstance(found, _CODE):
            return MISSING if library_value(found) is ANY else found
        return found if callable(found) and type(library_value(found)) is PrimitiveFunction else MISSING
    if isinstance(owner, np.dtype) and name == "metadata":  # an array's type does not keep it
        return MISSING
    if isinstance(owner, np.dtype | enum.Enum | enum.EnumMeta | type):
        found = getattr(owner, name, MISSING)
        steady = (
            not isinstance(owner, type) or name == "__name__" or isinstance(found, enum.Enum) or primitive_for(found)
        )
        return (
            found
            if steady and library_value(found) is not ANY and not isinstance(found, types.BuiltinMethodType)
            else MISSING
        )
    return MISSING


def real_class(value: Value) -> type | None:
    """The library class of an object, given its contents; None for unknown values and the user's own objects."""
    match value:
        case Array(dtype, _, scalar):
            return dtype.type if scalar and dtype is not None else np.ndarray if scalar is False else None
        case Const(constant):
            return type(constant)
        case Items(kind) | Many(kind) | Opaque(kind):
            return kind if isinstance(kind, type) else None
        case Record() | Table():
            return dict
        case Closure():
            return types.FunctionType
        case Partial(_, _, _, False):
            return functools.partial
    return scalar_kind(value)


def is_plain_function(value: Value) -> bool:
    """Whether it can only be called. A declared signature may stand for any object."""
    return isinstance(value, Closure | Partial | PrimitiveFunction)


class Wrapping(enum.Enum):
    """Kinds of `Opaque`, for the functions that `protocols.wrappers` wraps."""

    CACHED = enum.auto()
    CACHING = enum.auto()  # `lru_cache(...)`, before it is given a function
    FACTORY = enum.auto()  # a generator function under `contextmanager`
    MANAGER = enum.auto()  # what that returns; its one part is the generator with its arguments


def is_wrapper(value: Value) -> bool:
    return type(value) is Opaque and value.kind in (Wrapping.CACHED, Wrapping.CACHING, Wrapping.FACTORY)
