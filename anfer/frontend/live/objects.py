"""Abstract values of the objects of a running program, and its modules and classes as namespaces."""

from __future__ import annotations

import contextlib
import functools
import gc
import itertools
import sys
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from attrs import evolve

from anfer import limits
from anfer.analysis.context import RuleContext
from anfer.analysis.core_rules import is_exact_key
from anfer.analysis.frames import keywords_stay
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.lattice.caches import remembered
from anfer.analysis.lattice.dialects import BY_CLASS
from anfer.analysis.lattice.functions import Closure, Partial, PrimitiveFunction
from anfer.analysis.lattice.order import erase, join_all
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
    Sealed,
    Table,
    Tensor,
    Value,
    is_numeric,
)
from anfer.analysis.machine import Machine, machine_of
from anfer.analysis.reporting.faults import Unknown
from anfer.analysis.services.objects import admit
from anfer.frontend import sealed
from anfer.frontend.live.caches import LiveCache
from anfer.frontend.live.classes import LiveClass, live_class
from anfer.frontend.live.exposing import Exposer
from anfer.frontend.live.libraries import Libraries
from anfer.frontend.live.loaders import is_installed
from anfer.frontend.live.scopes import ClosureCells, LiveModule
from anfer.frontend.live.sources import SourceFinder, defaults_of
from anfer.frontend.lowering.context import Surroundings, literal
from anfer.frontend.lowering.functions import function_graph
from anfer.ir.errors import AnferError
from anfer.ir.graph import Constant, Graph, Node
from anfer.ir.primitive import Primitive, primitive_for
from anfer.ir.spelling import Method
from anfer.ops.declare import member
from anfer.ops.nests import instance_fields
from anfer.ops.python.library import ANY_NAME, PythonWorld, Wrapping, library_value
from anfer.ops.python.objects.classes import Class
from anfer.ops.python.objects.data_model import decides_for_itself
from anfer.ops.python.objects.headers import Header
from anfer.ops.python.protocols.errstate import under_errstate, wrapper_graph
from anfer.ops.python.protocols.wrappers import kind_of_wrapper, wrapped

if TYPE_CHECKING:
    from anfer.frontend.described.catalogue import Described
    from anfer.frontend.described.live import LiveDescriptions

_IMMUTABLE = (np.generic, slice, range)
_STRINGS = frozenset({str})


class LiveWorld(PythonWorld):
    """Code counts as the user's, and is analysed, unless it is installed and outside the packages in `own`."""

    def __init__(self, own: Iterable[str] = ()) -> None:
        self.own = set(own)
        self.described: Described | None = None
        self.followed: LiveDescriptions | None = None  # libraries such as PyTorch, if only types are wanted
        self.finder, self.libraries = SourceFinder(), Libraries(self)
        self.namespaces: list[LiveModule | LiveClass] = []
        self.graphs: dict[types.FunctionType, Graph] = {}
        self.exposer = Exposer(self)
        self.caches: dict[Value, dict[int, LiveCache]] = {}  # by the function inside, then by id
        self._wrapper_graphs: dict[tuple[types.FunctionType, Value], Graph] = {}
        self._scopes: dict[int, Any] = {}

    def is_users(self, module: str | None, path: str | None = None) -> bool:
        package = (module or "").partition(".")[0]
        if package in self.own:
            return True
        if (package in sys.stdlib_module_names and not path) or package in ("anfer", "numpy"):
            return False
        if self.followed and package in self.followed.libraries:
            return False
        path = path or getattr(sys.modules.get(module or ""), "__file__", None) or ""
        return not is_installed(path)

    def is_users_code(self, real: Any) -> bool:
        if type(real) is types.FunctionType:
            return self.is_users(real.__globals__.get("__name__"), real.__code__.co_filename)
        return isinstance(real, type) and self.is_users(real.__module__)

    def patched(self, module: types.ModuleType, name: str) -> Slot | None:
        return self.libraries.read(module, name)

    def patch(self, context: RuleContext, module: Value, name: str) -> Slot | None:
        return (
            self.libraries.write(module.value, name) if type(module) is Const else super().patch(context, module, name)
        )

    def patch_blindly(self, context: RuleContext, module: Value, name: str = ANY_NAME) -> None:
        real = module.namespace.real if type(module) is NamespaceValue else getattr(module, "value", None)
        if type(real) is types.ModuleType:
            self.libraries.write_blindly(real, name)

    def expect_import(self, name: str | None) -> None:
        self.libraries.expect_any_import() if name is None else self.libraries.expect_import(name)

    def elaborate_sealed(self, machine: Any, primitive: Primitive, args: Sequence[Node], keywords: Any) -> Any:
        return sealed.elaborate(machine, primitive, args, keywords)

    def value_of(self, context: RuleContext, real: Any) -> Value:
        return self.describe(machine_of(context), real, True)

    def call_description(self, context: RuleContext, callee: Node, args: Sequence[Node], keywords: Any) -> Any:
        return cast("Described", self.described).call(context, callee, args, keywords)

    def cached_result(self, context: RuleContext, function: Graph, args: Sequence[Value], computed: Value) -> Value:
        for cache in self.caches.get(Closure(function), {}).values():
            computed = cache.result_of(context, args, computed)
        return computed

    def describe(self, machine: Machine, real: Any, exact: bool, depth: int = 0) -> Value:
        """The abstract value of an object. Unless `exact`, its numbers stand for any of their class."""
        kind = type(real)
        if kind is np.ndarray and (array := _array(real.dtype, real.shape)):
            return array
        if (known := machine.objects.get(id(real))) is not None:
            return known[1]
        if kind is not dict and (
            kind in SCALAR_KINDS or (issubclass(kind, _IMMUTABLE) and not issubclass(kind, np.void))
        ):
            return library_value(real) if exact else erase(library_value(real))
        if (dialect := BY_CLASS.get(kind)) and dialect.type_of:
            machine.objects[id(real)] = real, Tensor(*dialect.type_of(real), dialect)
            return machine.objects[id(real)][1]
        if self.followed and (value := self.followed.value_of(machine, real)) is not ANY:
            return value
        if depth > limits.VALUE_DEPTH // 2:
            return _unknown(machine, real, "an object lies too many links deep to follow")
        if kind is dict and "__builtins__" in real:
            self.exposer.unmodelled[id(real)] = real
        if id(real) in self.exposer.unmodelled:
            return _unknown(machine, real, "a dict is also the namespace of an object or a module")
        if kind is dict or kind is list or kind is set:
            return self._mutable(machine, real, exact, depth)
        if wrapper := kind_of_wrapper(real):
            with contextlib.suppress(Unknown):
                value = wrapped(wrapper, inner := self.describe(machine, real.__wrapped__, True, depth + 1))
                if wrapper is Wrapping.CACHED:
                    self.caches.setdefault(inner, {}).setdefault(id(real), LiveCache(real))
                return value
        if kind is types.FunctionType:
            if graph := self._errstate_wrapper(machine, real, depth):
                return Closure(graph, ())
            if type(value := self._code(machine, real)) is Const:
                machine.objects[id(real)] = real, value
            return value
        if (cls := self.class_for(kind)) and not cls.is_tuple:
            if cls.container and not sealed.hides_no_member(real):
                return _unknown(machine, real, f"an attribute hides a member of the class {cls.name}")
            return self._mutable(machine, real, exact, depth)
        if is_container(real):
            return self._library_container(machine, real, exact, depth)
        if isinstance(real, Value):
            return admit(machine, self._adopted(machine, real))
        if cls and getattr(real, "__dict__", None):
            return _unknown(machine, real, f"a tuple of the class {cls.name} has attributes")
        if kind is tuple or cls:
            value = _sequence(cls or tuple, self._each(machine, real, exact, depth))
            value = value if value.weight <= limits.VALUE_WEIGHT else machine.unknown("the value is too large", value)
        else:
            value = self._wrapper(machine, real, exact, depth) or self._code(machine, real)
        if value is ANY:
            return _unknown(machine, real, f"an object of the class {kind.__name__} is not modelled")
        machine.objects[id(real)] = real, value
        return value

    def _mutable(self, machine: Machine, real: Any, exact: bool, depth: int) -> Value:
        ref = machine.heap.fresh()
        machine.objects[id(real)] = real, ref  # before its contents, which may lead back to it
        machine.heap.base[ref] = self._contents(machine, real, exact, depth)
        if self.exposer.objects or self.exposer.everything:  # usually false, which saves a call for each object
            self.exposer.admit(machine, real, ref)
        return ref

    def _library_container(self, machine: Machine, real: Any, exact: bool, depth: int) -> Value:
        kind = type(real)
        if _is_large(real):
            return _unknown(machine, real, f"the {kind.__name__} holds too much to follow")
        library_value(kind)  # declares its methods
        if kind is deque:
            return self._mutable(machine, real, exact, depth)
        if kind is types.SimpleNamespace:  # a cycle through it ends at its dict, which is registered first
            value = Opaque(kind, (self.describe(machine, vars(real), exact, depth),))
            return machine.objects.setdefault(id(real), (real, value))[1]
        ref = machine.heap.fresh()
        factory = self._each(machine, [real.default_factory], True, depth) if kind is defaultdict else ()
        machine.objects[id(real)] = real, (value := Opaque(kind, (*factory, ref)))
        machine.heap.base[ref] = self._contents(machine, dict(real), exact, depth)
        self.exposer.admit(machine, real, ref)
        return value

    def _adopted(self, machine: Machine, value: Value) -> Value:
        """A value from `typeof` or from another analysis, with this world's classes and functions in it."""
        value = value.map(lambda part: self._adopted(machine, part))
        match value:
            case Items(LiveClass() as cls, items):
                return Items(self.class_for(cls.real) or cls, items)
            case Instance(LiveClass() as cls, names, values):
                return Instance(self.class_for(cls.real) or cls, names, values)
            case NamespaceValue(LiveClass() as cls):
                return self.value_of(machine, cls.real)
            case Closure(graph, ()) if isinstance(graph.origin, types.FunctionType):
                return self.value_of(machine, graph.origin)
        return value

    def _each(self, machine: Machine, items: Iterable[Any], exact: bool, depth: int) -> tuple[Value, ...]:
        values = []
        for item in items:
            array = type(item) is np.ndarray and _array(item.dtype, item.shape)
            values.append(array or self.describe(machine, item, exact, depth + 1))
        return tuple(values)

    def _contents(self, machine: Machine, real: Any, exact: bool, depth: int) -> Value:
        if type(real) is dict:
            values = self._each(machine, real.values(), exact, depth)
            if len(real) <= limits.FOLDED_ITEMS:
                if _STRINGS.issuperset(map(type, real)):
                    return _record_of_names((tuple(real), values))
                if all(map(is_exact_key, keys := tuple(map(library_value, real)))):
                    return Record(keys, values)
            return Table(join_all(self._each(machine, real, exact, depth)), join_all(values))
        if type(real) is deque:
            return Many(deque, join_all(self._each(machine, real, exact, depth)))
        if type(real) in (list, set):
            return _sequence(type(real), self._each(machine, real, exact, depth))
        if (cls := self.class_for(type(real))) and cls.container:
            _unknown(machine, sealed.held_by(real), f"the contents of a {cls.name} are not modelled")
            return Sealed(cls)
        if cls and cls.extends_library:
            held = next(each for each in cls.mro if each.is_described).real.__live_fields__(real)
            if held is None:
                machine.lose(f"an object of the class {cls.name} is not described as it is")
                return ANY
            names = tuple(sorted(held))  # its numbers are its structure, so they are exact
            parts = map(held.get, names)
            typed = [x if isinstance(x, Value) else self.describe(machine, x, True, depth + 1) for x in parts]
            return Instance(cls, names, tuple(typed))
        fields = dict(sorted(instance_fields(real).items()))
        return Instance(cls, tuple(fields), self._each(machine, fields.values(), exact, depth))

    def _wrapper(self, machine: Machine, real: Any, exact: bool, depth: int) -> Value | None:
        """An object that stands for a function in some role."""
        kind = type(real)
        if kind is functools.partial:
            callee, *bound = self._each(machine, (real.func, *real.args, *real.keywords.values()), True, depth)
            if machine.is_refuted(keywords_stay(callee)):
                return None
            return Partial(callee, tuple(bound), tuple(real.keywords), False)
        if kind is types.MethodType and (function := self.describe(machine, real.__func__, True)).holds_references:
            return Partial(function, self._each(machine, [real.__self__], exact, depth), (), True)
        if (method := container_method(real)) is not None:
            return Partial(PrimitiveFunction(method), self._each(machine, [real.__self__], exact, depth), (), True)
        if kind is property:
            return Opaque(property, self._each(machine, [real.fget, real.fset, real.fdel], True, depth))
        if kind is staticmethod or kind is classmethod:
            return Opaque(kind, self._each(machine, [real.__func__], True, depth))
        return None

    def _errstate_wrapper(self, machine: Machine, real: types.FunctionType, depth: int) -> Graph | None:
        if (found := under_errstate(real)) is None:
            return None
        function, modes = found
        if type(inner := self.describe(machine, function, True, depth + 1)) is not Closure:
            return None
        if (real, inner) not in self._wrapper_graphs:
            known = [Constant(function, inner), *map(literal, modes.values())]
            graph = wrapper_graph(inner.graph.name, inner.graph.span, tuple(modes), known)
            graph.origin, self._wrapper_graphs[real, inner] = real, graph
        return self._wrapper_graphs[real, inner]

    def _code(self, machine: Machine, real: Any) -> Value:
        is_users = type(real) is types.ModuleType and getattr(real, "__file__", None) and self.is_users(real.__name__)
        if self.described and not is_users and (described := self.described.value_of(real)) is not ANY:
            return described
        if (model := _model_of(real)) is not None:
            # One of anfer's own callables, which analysed code sees as this function.
            if isinstance(model, types.FunctionType):
                return Closure(self.graph_for(model), ())
            return self.value_of(machine, model)
        if type(real) is types.FunctionType and not primitive_for(real):
            if self.is_users_code(real):
                try:
                    return Closure(self.graph_for(real), ())
                except AnferError:
                    return Const(real)
        elif is_users:
            return NamespaceValue(self.module_for(vars(real)))
        elif isinstance(real, type) and (cls := self.class_for(real)):
            return NamespaceValue(cls)
        elif type(real).__module__.startswith("numpy.random") and not callable(real):
            library_value(type(real))
            return Opaque(type(real))
        return ANY if decides_for_itself(real) else library_value(real)

    def _register(self, key: object, namespace: Any) -> Any:
        self._scopes[id(key)] = namespace
        self.namespaces.append(namespace)
        return namespace

    def module_for(self, contents: dict[str, Any]) -> LiveModule:
        if id(contents) not in self._scopes:
            name = contents.get("__name__", "")
            self._register(
                contents, LiveModule(name, real=sys.modules.get(name), complete=True, contents=contents, world=self)
            )
        return self._scopes[id(contents)]  # type: ignore[no-any-return]

    def graph_for(self, function: types.FunctionType) -> Graph:
        """Raises `AnferError` if the function has no source."""
        if function not in self.graphs:
            source, node = self.finder.find(function)
            self.libraries.scan(function, source, node)
            code, module = function.__code__, self.module_for(function.__globals__)
            if function.__closure__:
                module = ClosureCells(
                    module.name,
                    complete=True,
                    contents=dict(zip(code.co_freevars, function.__closure__)),
                    outer=module,
                    world=self,
                )
                self.namespaces.append(module)
            around = Surroundings(module, source, self.finder.has_walrus(source), _enclosing_class(code.co_qualname))
            around.prefix = code.co_qualname.removesuffix(code.co_name)
            graph = function_graph(node, around, _defaults(function))
            if function.__qualname__ != code.co_qualname:  # as under `functools.wraps`
                graph.signature = evolve(cast(Header, graph.signature), qualified_name=function.__qualname__)
            graph.origin, self.graphs[function] = function, graph
        return self.graphs[function]

    def cell_slot(self, cell: types.CellType, module: Namespace, name: str) -> Slot:
        """Sibling closures share a cell, and so must share its slot."""
        return self._scopes.setdefault(id(cell), module.slot(name))  # type: ignore[no-any-return]

    def class_for(self, real: type) -> Class | None:
        """The class as a namespace, if it is described, or is the user's and its instances work in the ordinary way."""
        if id(real) in self._scopes:
            return self._scopes[id(real)]  # type: ignore[no-any-return]
        if self.followed and (described := self.followed.class_for(real)):
            return self._scopes.setdefault(id(real), described)  # type: ignore[no-any-return]
        cls = live_class(self, real)
        self.has_sealed |= bool(cls and cls.container)
        return cls and self._register(real, cls)


MAPPINGS = (OrderedDict, defaultdict, Counter)  # each is modelled around the plain dict of its entries
_CONTAINERS = frozenset({dict, list, set, deque, types.SimpleNamespace, *MAPPINGS})


def is_container(real: Any) -> bool:
    """One of Python's mutable containers, with no attributes of its own."""
    kind = type(real)
    return kind in _CONTAINERS and not (kind in MAPPINGS and getattr(real, "__dict__", None))


def _is_large(container: Any) -> bool:
    """Arrays and plain values count as one object each, and code as none."""
    found, room = [container], limits.CONTAINED_OBJECTS - (getattr(container, "maxlen", None) or 0) // 2
    for each in found:
        if len(found) > room:
            return True
        found += () if callable(each) or type(each) is types.ModuleType else gc.get_referents(each)
    return False


def container_method(real: Any) -> Primitive | None:
    """The op of a bound method such as `log.append`."""
    if type(real) is not types.BuiltinMethodType or not is_container(real.__self__):
        return None
    library_value(type(real.__self__))  # declares its methods
    found = member(type(real.__self__), real.__name__)
    return found if found and isinstance(found.spelling, Method) else None


def contents_of(real: Any) -> Any:
    """The plain dict behind a namespace or a subclass of dict. Any other object is its own contents."""
    kind = type(real)
    return vars(real) if kind is types.SimpleNamespace else dict(real) if kind in MAPPINGS else real


def _enclosing_class(qualified_name: str) -> str | None:
    path = qualified_name.split(".")
    classes = [name for name, after in itertools.pairwise(path) if "<" not in name and after != "<locals>"]
    return classes[-1] if classes else None


def _defaults(function: types.FunctionType) -> dict[str, Constant | int]:
    if not (function.__defaults__ or function.__kwdefaults__):
        return {}
    return {name: Constant(real) for name, real in defaults_of(function).items()}


def _model_of(real: Any) -> Any:
    """Only anfer's own callables count, since `functools.wraps` copies the attribute to a user's wrapper."""
    home = real.__globals__.get("__name__", "") if type(real) is types.FunctionType else type(real).__module__
    return getattr(real, "__anfer_model__", None) if home.partition(".")[0] == "anfer" else None


@functools.lru_cache(limits.CACHED_APPLICATIONS)
def _array(dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array | None:
    return Array(dtype, shape) if is_numeric(dtype) else None


def _unknown(machine: Machine, real: Any, reason: str) -> Value:
    """The object is noted, so that whatever it can reach is found later."""
    machine.objects[id(real)] = real, ANY
    machine.lose(reason)
    return ANY


@remembered
def _record_of_names(entries: tuple[tuple[str, ...], tuple[Value, ...]]) -> Record:
    """The layers of a model have many dicts alike. Other keys will not do for a cache, since 1 equals True."""
    names, values = entries
    return Record(tuple(map(Const, names)), values)


def _sequence(kind: Any, items: tuple[Value, ...]) -> Value:
    if kind is set or (len(items) > limits.FOLDED_ITEMS and kind in (list, tuple)):
        return Many(kind, join_all(items), len(items))
    return Items(kind, items)
