"""The functions and classes of descriptions, as abstract values. Python has imported them, and the engine runs them."""

from __future__ import annotations

import builtins
import types
from collections import ChainMap
from collections.abc import Iterable, Mapping
from typing import Any

from attrs import Factory, define, field

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.values import Instance, NamespaceValue, Opaque, Value, tuple_of
from anfer.frontend.live.sources import SourceFinder, defaults_of
from anfer.frontend.lowering.context import Surroundings
from anfer.frontend.lowering.functions import function_graph
from anfer.frontend.modules import Module
from anfer.ir.graph import Constant
from anfer.ir.source import Source
from anfer.ops.libraries import EXTENSIBLE, REAL_BASES, STEADY, WHOLE, is_description
from anfer.ops.python.library import MISSING, library_value
from anfer.ops.python.objects.classes import Class


@define(eq=False, repr=False)
class DescriptionCode:
    """Each function is read when it is first met, and lowered when it is first called."""

    finder: SourceFinder = Factory(SourceFinder)
    _values: dict[Any, Value] = Factory(dict)
    _sources: dict[Source, Source] = Factory(dict)

    def value_of(self, real: Any) -> Value:
        kind = type(real)
        if isinstance(real, Value):
            return real
        if kind is tuple:
            return tuple_of(*map(self.value_of, real))
        if kind is property:
            return Opaque(property, tuple(map(self.value_of, (real.fget, real.fset, real.fdel))))
        if kind is staticmethod or kind is classmethod:
            return Opaque(kind, (self.value_of(real.__func__),))
        if kind in STEADY:  # nothing changes it, so it needs no place in the store
            names = tuple(sorted(vars(real)))
            fields = tuple(self.value_of(vars(real)[name]) for name in names)
            return Instance(self.value_of(kind).namespace, names, fields)  # type: ignore[attr-defined]
        if kind not in (types.FunctionType, types.ModuleType, type) or not is_description(real):
            return library_value(real)
        if real not in self._values:
            make = self._function if kind is types.FunctionType else self._class if kind is type else self._module
            self._values[real] = make(real)
        return self._values[real]

    def _function(self, function: Any) -> Value:
        text, node = self.finder.find(function)
        source = self._sources.setdefault(text, Source(text.path, text.text, is_description=True))
        cells = zip(function.__code__.co_freevars, function.__closure__ or ())
        names = ChainMap({name: cell.cell_contents for name, cell in cells}, function.__globals__)
        defaults = {name: Constant(real, self.value_of(real)) for name, real in defaults_of(function).items()}
        around = Surroundings(_Globals(function.__module__, contents=names, code=self), source, True)
        graph = function_graph(node, around, dict(defaults))
        graph.name = function.__name__  # a description may make a family of functions from one `def`
        return Closure(graph, ())

    def _class(self, real: Any) -> Value:
        cls = _DescribedClass(real.__name__, real=real, code=self, is_described=True)
        cls.mro = [cls, *(self.value_of(base).namespace for base in real.__mro__[1:-1])]  # type: ignore[attr-defined]
        cls.is_steady, cls.is_extensible, cls.is_declared_whole = real in STEADY, real in EXTENSIBLE, real in WHOLE
        cls.real_base = next(filter(None, map(REAL_BASES.get, real.__mro__)), None)
        return NamespaceValue(cls)

    def _module(self, real: Any) -> Value:
        return NamespaceValue(_Globals(real.__name__, real=real, contents=vars(real), code=self))


@define(eq=False, repr=False)
class _Globals(Module):
    contents: Mapping[str, Any] = field(kw_only=True)
    code: DescriptionCode = field(kw_only=True)

    def fixed(self, name: str) -> Any:
        real = self.contents.get(name, MISSING)
        if real is MISSING:
            return getattr(builtins, name, MISSING)
        return real if type(real) is types.ModuleType and not is_description(real) else MISSING

    def initial(self, context: RuleContext, name: str) -> Constant | None:
        return _constant(self.code, self.contents, name)

    def names(self) -> Iterable[str]:
        return ()


@define(eq=False, repr=False)
class _DescribedClass(Class):
    code: DescriptionCode = field(kw_only=True)

    def initial(self, context: RuleContext, name: str) -> Constant | None:
        return _constant(self.code, vars(self.real), name)

    def names(self) -> Iterable[str]:
        """None: unknown code that gets the class can reach nothing of the user's through it."""
        return ()

    def may_have_unseen_members(self) -> bool:
        return True

    def may_have_subclasses(self, context: RuleContext) -> bool:
        return self.is_extensible


def _constant(code: DescriptionCode, contents: Mapping[str, Any], name: str) -> Constant | None:
    return Constant(contents[name], code.value_of(contents[name]), name) if name in contents else None
