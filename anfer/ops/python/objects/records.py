"""Making dataclasses and named tuples: classes whose constructors follow from their fields."""

import ast
import collections
import dataclasses
import functools
import keyword
from collections.abc import Iterable
from typing import Any

from attrs import evolve

from anfer import limits
from anfer.analysis.context import RuleContext
from anfer.analysis.lattice.functions import Partial, PrimitiveFunction
from anfer.analysis.lattice.values import (
    FALSE,
    NONE,
    TRUE,
    UNBOUND,
    Const,
    Items,
    NamespaceValue,
    Opaque,
    Value,
    abstract,
)
from anfer.analysis.reporting.faults import Unknown
from anfer.ir.primitive import HOLDS, OPAQUE, always, never
from anfer.ir.source import Span
from anfer.ops.declare import function
from anfer.ops.python.objects.classes import GENERATED, Field
from anfer.ops.python.objects.definitions import DefinedClass, last_name, new_class

_ORDER = ("__lt__", "__le__", "__gt__", "__ge__")
_METHODS = {"init": ["__init__"], "repr": ["__repr__"], "eq": ["__eq__"], "order": _ORDER}  # by option
_DEFAULT_OPTIONS = {"init": TRUE, "repr": TRUE, "eq": TRUE, "match_args": TRUE}
_CHANGES_CLASS: dict[str, Any] = {"kind": "stateful_eval", "effects": OPAQUE, "raises": always}


@function(dataclasses.field, kind="stateful_eval", effects=HOLDS, raises=never)
def field(
    context: RuleContext,
    *,
    default: Value = UNBOUND,
    default_factory: Value = UNBOUND,
    init: Value = TRUE,
    kw_only: Value = UNBOUND,
    **others: Value,
) -> Value:
    return Opaque(dataclasses.Field, (default, default_factory, init, kw_only))


@function(dataclasses.dataclass, **_CHANGES_CLASS)
def dataclass(context: RuleContext, cls: Value = NONE, /, **options: Value) -> Value:
    if cls is NONE:
        return Partial(PrimitiveFunction(dataclass), tuple(options.values()), tuple(options), False)
    made = _defined(cls)
    if made.annotations is None or made.is_tuple or not all(option in (TRUE, FALSE) for option in options.values()):
        raise Unknown("a dataclass with unknown fields or options")
    chosen = {name for name, option in (_DEFAULT_OPTIONS | options).items() if option is TRUE}
    made.declared = _inherited_fields(made)
    _declare_fields(context, made, made.declared, made.annotations, "kw_only" in chosen)
    fields = tuple(made.declared.values())
    if "init" in chosen and "__init__" not in made.values:
        made.fields, made.calls_post_init = fields, any("__post_init__" in each.names() for each in made.mro)
    made.field_names, made.is_frozen = tuple(each.name for each in fields if each.is_stored), "frozen" in chosen
    if "slots" in chosen:
        made.stored, made.adds_dict = frozenset(made.field_names), False
        made.values = {name: value for name, value in made.values.items() if name not in made.stored}
    if "match_args" in chosen:
        positional = tuple(each.name for each in fields if each.is_parameter and not each.keyword_only)
        made.values.setdefault("__match_args__", abstract(positional))
    _generate(made, [name for option in chosen for name in _METHODS.get(option, ())])
    if "unsafe_hash" in chosen or {"eq", "frozen"} <= chosen:
        _generate(made, ["__hash__"])
    elif "eq" in chosen:
        made.values.setdefault("__hash__", NONE)
    if made.abstract:
        made.abstract -= made.stored | {name for name, value in made.values.items() if value is GENERATED}
    return cls


def _defined(cls: Value) -> DefinedClass:
    if isinstance(cls, NamespaceValue) and isinstance(cls.namespace, DefinedClass):
        return cls.namespace
    raise Unknown("a class that is not known is decorated")


def _inherited_fields(cls: DefinedClass) -> dict[str, Field]:
    """Each base gives the fields of the first dataclass among its own ancestors."""
    if len(cls.lineage) < len(cls.mro):
        raise Unknown("the fields of a base class are not known")
    fields: dict[str, Field] = {}
    for base in reversed(cls.lineage[1:]):
        fields |= next((each.declared for each in base.lineage if each.declared is not None), {})
    return fields


def _declare_fields(
    context: RuleContext,
    cls: DefinedClass,
    fields: dict[str, Field],
    annotations: dict[str, ast.expr],
    keyword_only: bool,
) -> None:
    for name, annotation in annotations.items():
        role = _role(annotation)
        keyword_only |= role == "KW_ONLY"
        if role == "ClassVar":
            fields.pop(name, None)
        elif role != "KW_ONLY":
            fields[name] = evolve(_take_field(context, cls, name, keyword_only), is_stored=role != "InitVar")


def _generate(cls: DefinedClass, names: Iterable[str]) -> None:
    cls.values = dict.fromkeys(sorted(names), GENERATED) | cls.values


@function(functools.total_ordering, **_CHANGES_CLASS)
def total_ordering(context: RuleContext, cls: Value) -> Value:
    made = _defined(cls)
    _generate(made, [name for name in _ORDER if not any(name in each.names() for each in made.mro)])
    return cls


def _role(annotation: ast.expr) -> str | None:
    if isinstance(annotation, ast.Constant):
        return str(annotation.value).partition("[")[0].rpartition(".")[2]
    return last_name(annotation.value if isinstance(annotation, ast.Subscript) else annotation)


def _take_field(context: RuleContext, cls: DefinedClass, name: str, keyword_only: bool) -> Field:
    """Replace a `field(...)` in the class by its default."""
    declared = cls.values.get(name)
    if type(declared) is not Opaque or declared.kind is not dataclasses.Field:
        inherited = cls.find(context, name, 1) if declared is None else None
        return Field(name, cls.hold("default", name, inherited.type if inherited else declared), None, keyword_only)
    default, factory, init, by_keyword = declared.fields
    if by_keyword not in (UNBOUND, TRUE, FALSE) or init not in (TRUE, FALSE):
        raise Unknown(f"the options of the field {name} are not known")
    del cls.values[name]
    if default is not UNBOUND:
        cls.values[name] = default
    keyword_only = keyword_only if by_keyword is UNBOUND else by_keyword is TRUE
    sources = cls.hold("default", name, default), cls.hold("factory", name, factory)
    return Field(name, *sources, keyword_only, init is TRUE)


@function(collections.namedtuple, **_CHANGES_CLASS)
def namedtuple(context: RuleContext, typename: Value, field_names: Value, *, defaults: Value = NONE) -> Value:
    given = Items(tuple, ()) if defaults is NONE else context.load(defaults)
    listed = context.load(field_names)
    words = [typename, *(listed.items if isinstance(listed, Items) else [listed])]
    texts = [word.value for word in words if type(word) is Const and type(word.value) is str]
    if len(texts) < len(words) or not isinstance(given, Items) or given.holds_references:
        raise Unknown("the fields of a named tuple are not known")
    names = " ".join(texts[1:]).replace(",", " ").split()
    if len(set(names)) < len(names) or not all(n.isidentifier() and not keyword.iskeyword(n) for n in names):
        raise Unknown("the fields of a named tuple are not valid")
    return NamespaceValue(_tuple_class(context.site().span, texts[0], tuple(names), given.items))


@functools.lru_cache(limits.CONTEXTS)
def _tuple_class(place: Span, name: str, fields: tuple[str, ...], defaults: tuple[Value, ...]) -> DefinedClass:
    """The same call at the same place gives one class, so that loops converge."""
    cls = new_class(name)
    cls.values = dict(zip(reversed(fields), reversed(defaults)))
    cls.become_tuple(fields)
    return cls
