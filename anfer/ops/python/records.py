"""Making dataclasses and named tuples: classes whose constructors follow from their fields."""

import ast
import collections
import dataclasses
import functools
import keyword
from typing import Any

from anfer import limits
from anfer.analysis.engine import Engine
from anfer.analysis.faults import Unknown
from anfer.analysis.functions import Partial, PrimitiveFunction
from anfer.analysis.values import FALSE, NONE, TRUE, UNBOUND, Const, Items, Opaque, Scope, Value
from anfer.ir.primitive import HOLDS, OPAQUE, always, never
from anfer.ir.source import Span
from anfer.ops.declare import function
from anfer.ops.python.classes import Field
from anfer.ops.python.definitions import DefinedClass, last_name, new_class

_CHANGES_CLASS: dict[str, Any] = {"kind": "update", "effects": OPAQUE, "raises": always}


@function(dataclasses.field, kind="update", effects=HOLDS, raises=never)
def field(
    engine: Engine,
    *,
    default: Value = UNBOUND,
    default_factory: Value = UNBOUND,
    init: Value = TRUE,
    kw_only: Value = UNBOUND,
    **others: Value,
) -> Value:
    return Opaque(dataclasses.Field, (default, default_factory, init, kw_only))


@function(dataclasses.dataclass, **_CHANGES_CLASS)
def dataclass(engine: Engine, cls: Value = NONE, /, **options: Value) -> Value:
    if cls is NONE:
        return Partial(PrimitiveFunction(dataclass), tuple(options.values()), tuple(options), False)
    made = cls.namespace if isinstance(cls, Scope) else None
    if not isinstance(made, DefinedClass) or not all(option in (TRUE, FALSE) for option in options.values()):
        raise Unknown("a dataclass of an unknown class, or with unknown options")
    fields = {each.name: each for base in reversed(made.mro[1:]) for each in base.fields or ()}
    keyword_only = options.get("kw_only") is TRUE
    for name, annotation in made.annotations.items():
        role = _role(annotation)
        keyword_only |= role == "KW_ONLY"
        if role == "InitVar":
            raise Unknown("a dataclass with an InitVar")
        if role not in ("KW_ONLY", "ClassVar"):
            fields[name] = _take_field(made, name, keyword_only)  # type: ignore[assignment]
    if options.get("init") is not FALSE:
        made.fields = tuple(filter(None, fields.values()))
    made.is_frozen = options.get("frozen") is TRUE
    return cls


def _role(annotation: ast.expr) -> str | None:
    if isinstance(annotation, ast.Constant):
        return str(annotation.value).partition("[")[0].rpartition(".")[2]
    return last_name(annotation.value if isinstance(annotation, ast.Subscript) else annotation)


def _take_field(cls: DefinedClass, name: str, keyword_only: bool) -> Field | None:
    """Replace a `field(...)` in the class by its default. None for a field that the constructor does not take."""
    declared = cls.values.get(name)
    if type(declared) is not Opaque or declared.kind is not dataclasses.Field:
        inherited = any(name in owner.names() for owner in cls.mro)
        return Field(name, name if inherited else None, None, keyword_only)
    default, factory, init, by_keyword = declared.fields
    if init is not TRUE and (init is not FALSE or factory is not UNBOUND):
        raise Unknown(f"the field {name} is made outside the constructor's arguments")
    del cls.values[name]
    parts = {name: default, f"default_factory {name}": factory}
    cls.values.update({key: value for key, value in parts.items() if value is not UNBOUND})
    keys = [key if key in cls.values else None for key in parts]
    keyword_only = keyword_only if by_keyword is UNBOUND else by_keyword is TRUE
    return Field(name, keys[0], keys[1], keyword_only) if init is TRUE else None


@function(collections.namedtuple, **_CHANGES_CLASS)
def namedtuple(engine: Engine, typename: Value, field_names: Value, *, defaults: Value = NONE) -> Value:
    given = Items(tuple, ()) if defaults is NONE else engine.load(defaults)
    listed = engine.load(field_names)
    words = [typename, *(listed.items if isinstance(listed, Items) else [listed])]
    texts = [word.value for word in words if type(word) is Const and type(word.value) is str]
    if len(texts) < len(words) or not isinstance(given, Items) or given.tracked:
        raise Unknown("the fields of a named tuple are not known")
    names = " ".join(texts[1:]).replace(",", " ").split()
    if len(set(names)) < len(names) or not all(n.isidentifier() and not keyword.iskeyword(n) for n in names):
        raise Unknown("the fields of a named tuple are not valid")
    return Scope(_tuple_class(engine.span, texts[0], tuple(names), given.items))


@functools.lru_cache(limits.CONTEXTS)
def _tuple_class(place: Span, name: str, fields: tuple[str, ...], defaults: tuple[Value, ...]) -> DefinedClass:
    """The same call at the same place gives one class, so that loops converge."""
    cls = new_class(name)
    cls.values = dict(zip(reversed(fields), reversed(defaults)))
    cls.become_tuple(fields)
    return cls
