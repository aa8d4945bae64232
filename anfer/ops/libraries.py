"""Describing a library: its members, and the primitives that the code of a description stands on.

docs/libraries.md is the guide.
"""

from __future__ import annotations

import functools
import pkgutil
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn, TypeVar

from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.notation import describe, show_shape
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    Array,
    Const,
    Instance,
    Items,
    Ref,
    Union,
    Value,
    boolean,
    concrete,
    integer,
    members,
    size_of,
)
from anfer.analysis.lattice.values import is_constant as is_one_object
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.unknown_code import run_hooks
from anfer.ir import spelling
from anfer.ir.primitive import METADATA, OPAQUE, Elaborate, Gradient, Primitive
from anfer.ir.traits import Trait
from anfer.ops.array import shapes
from anfer.ops.numpy.common.operands import as_dtype, as_size, as_sizes
from anfer.ops.python.library import real_class
from anfer.ops.python.protocols.iteration import ITEMS, KEYS, VALUES

T = TypeVar("T")
Rule = Callable[..., Value]
STEADY: set[type] = set()
EXTENSIBLE: set[type] = set()
WHOLE: set[type] = set()
REAL_BASES: dict[type, type] = {}
_SHAPE = Const("shape")
_CONTAINERS = (tuple, list, set, frozenset, dict, KEYS, VALUES, ITEMS)


class StatedCode(str):
    """The code of an error that a description states, and that is thus no accident of its own code."""


class Library:
    """The described members of the module `name`. Any other member of it is unknown."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.members: dict[str, Any] = {}

    def rule(self, name: str | None = None, converts: bool = True, **fields: Any) -> Callable[[Rule], Primitive]:
        """Decorate the inference rule of a function. `fields` are those of a `Primitive`, such as its `effects`.

        `converts` says that the function gives the same for a table or a picture as for its array.
        """

        def declare(infer: Rule) -> Primitive:
            own = name or infer.__name__
            given = {"effects": OPAQUE, "gradient": Gradient(reason="its description gives none"), **fields}
            given["traits"] = {*given.get("traits", ()), *[Trait.ARRAY_LIKES] * converts}
            run = functools.partial(_run, f"{self.name}:{own}")
            op = Primitive(f"{self.name}.{own}", f"own.{self.name}.{own}", run, infer, **given)
            op.spelling, self.members[own] = spelling.Function(self.name, own), op
            return op

        return declare

    def code(self, name: str | None = None) -> Callable[[T], T]:
        """Decorate a function or a class that the engine is to analyse in place of the library's."""

        def declare(code: Any) -> Any:
            self.members[name or code.__name__] = code
            return code

        return declare


def _run(path: str, /, *args: Any, **kwargs: Any) -> Any:
    return pkgutil.resolve_name(path)(*args, **kwargs)


def members_in(names: dict[str, Any]) -> dict[str, Any]:
    """By dotted name, what the libraries among a module's globals describe."""
    libraries = [each for each in names.values() if isinstance(each, Library)]
    return {f"{library.name}.{name}": member for library in libraries for name, member in library.members.items()}


def is_description(real: Any) -> bool:
    """Whether a function, a class or a module that a description mentions is part of it, and not a library's own."""
    module: str = real.__name__ if type(real) is ModuleType else real.__module__
    is_real = module.partition(".")[0] in ("anfer", "numpy") or module.partition(".")[0] in sys.stdlib_module_names
    return module.startswith(("anfer.libraries", "anfer.ops.library_results")) or not is_real


def steady(cls: type[T]) -> type[T]:
    """Decorate a described class whose fields no code can change, so that unknown code may be given its objects."""
    STEADY.add(cls)
    return cls


def extensible(cls: type[T]) -> type[T]:
    """Decorate a described class that users may extend. Its description must call each method that they override."""
    EXTENSIBLE.add(cls)
    return cls


def whole(cls: type[T]) -> type[T]:
    """Decorate an extensible class that shows all its bases and protocols, as each described subclass of it must."""
    WHOLE.add(cls)
    return extensible(cls)


def extends(real: type) -> Callable[[type[T]], type[T]]:
    """Decorate a described class whose objects are of this class of Python or NumPy, and of none below it."""

    def declare(cls: type[T]) -> type[T]:
        REAL_BASES[cls] = real
        return cls

    return declare


def intrinsic(infer: Callable[..., Any], name: str = "") -> Any:
    """Decorate an inference rule that stands for no real function, and so is never part of a program.

    It sees objects by their contents. If its first parameter is `context`, it gets a `RuleContext` and references.
    If `self` comes next, it is a method of the described class that holds it.
    """
    name, parameters = name or infer.__name__, infer.__code__.co_varnames
    op = Primitive(name, f"own.{infer.__module__}.{name}", effects=METADATA, splits=())
    if parameters[:1] == ("context",):
        op.stateful_eval = infer
    else:
        op.abstract_eval = infer
    if parameters[:2] == ("context", "self"):
        op.traits, op.splits = {Trait.METHOD}, (0,)
    return op


def elaboration(rule: Elaborate, name: str = "") -> Any:
    """Like `intrinsic`, for a method that gets `(context, nodes, keywords)`, and applies other operations to them."""
    name = name or rule.__name__
    return Primitive(name, f"own.{rule.__module__}.{name}", elaborate=rule, effects=METADATA, traits={Trait.METHOD})


def _shown(value: Value) -> str:
    if isinstance(value, Items) and value.kind is tuple and None not in (sizes := list(map(size_of, value.items))):
        return show_shape(sizes)  # type: ignore[arg-type]
    if is_one_object(value):
        return str(concrete(value))
    return describe(value) if (size := size_of(value)) is None else str(size)


def _filled(message: Value, values: tuple[Value, ...]) -> str:
    return str(concrete(message)).format(*map(_shown, values))


@intrinsic
def fail(exception: Value, message: Value, *values: Value, code: Value = _SHAPE) -> NoReturn:
    """The library raises here. The values fill the `{}` of the message."""
    sizes = tuple(size for value in values if (size := size_of(value)) is not None)
    raise Fault(concrete(exception), StatedCode(concrete(code)), _filled(message, values), sizes[:2])


@intrinsic
def need_equal(a: Value, b: Value, message: Value, *values: Value) -> Value:
    """The library raises `ValueError` unless two sizes are equal. They fill the message's first two `{}`."""
    return integer(shapes.same_size(as_size(a), as_size(b), _filled(message, (a, b, *values))))


@intrinsic
def some_array(dtype: Value, shape: Value) -> Value:
    """An array. Where the dtype, the shape or a size is None or is not known, so it is in the result."""
    if isinstance(shape, Items):
        shape = shape.map(lambda size: ANY if size is NONE else size)
    try:
        element = as_dtype(dtype)
    except Unknown:
        element = None
    return Array(element, None if shape is NONE else as_sizes(shape))


@intrinsic
def is_constant(context: RuleContext, value: Value) -> Value:
    """Whether the analysis knows the very value. A description asks that before it computes with it."""
    return boolean(is_one_object(value))


@intrinsic
def unknown(context: RuleContext, *values: Value) -> Value:
    """A value of which nothing is known. The library may keep, change or call the given values."""
    context.escape(*values)
    return ANY


def lend(context: RuleContext, *values: Value) -> None:
    """The library only reads the containers and the described objects among the values. All else escapes to it."""
    pending, kept = list(values), []
    for value in pending:
        contents = context.load(value)
        if type(contents) is Union or real_class(contents) in _CONTAINERS:
            pending += [part for part in dict.fromkeys(contents.parts) if part.holds_references and part not in pending]
        elif value.holds_references and not (type(contents) is Instance and contents.kind.is_described):
            kept.append(value)
    run_hooks(context, *kept)


@intrinsic
def read(context: RuleContext, *values: Value) -> Value:
    """Like `unknown`, for a library that changes no container and no described object. It may call any function."""
    lend(context, *values)
    return ANY


@intrinsic
def several(context: RuleContext, one: Value) -> Value:
    """An object that stands for many like this one, such as the rows of a table."""
    return join_all(
        context.allocate(context.load(each), summary=True) if type(each) is Ref else each for each in members(one)
    )
