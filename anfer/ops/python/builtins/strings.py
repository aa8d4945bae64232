"""Strings and formatting.

The text of an unknown object is unknown if nothing is added to it, since Python hands on a subclass of `str` as it is.
"""

import functools
import operator
import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any

from anfer.analysis.context import RuleContext, Step
from anfer.analysis.effects import ArgumentTypes
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import (
    ANY,
    BOOL,
    INT,
    NONE,
    STR,
    Array,
    Const,
    Instance,
    Items,
    Many,
    NotConstant,
    Record,
    Scalar,
    Table,
    Value,
    inside,
    members,
    scalar_kind,
    tuple_of,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir.primitive import PURE, WORLD, Effects, Primitive, always, never
from anfer.ir.spelling import Operator, Syntax
from anfer.ops.declare import function, method, primitive
from anfer.ops.originals import np
from anfer.ops.python.builtins.scalars import FLAT, folding
from anfer.ops.python.evaluation import are_small, evaluate, is_data, sample_of, unless_folded, value_of
from anfer.ops.python.objects.classes import class_of
from anfer.ops.python.protocols.callbacks import CONVERTING, READS, SHOWING, honours, may_call_methods
from anfer.ops.python.protocols.iteration import collect

EMPTY = Const("")
_WIDE = re.compile(r"\d{4}")  # a width or a precision that would make a long string
_CONVERSIONS = {"r": repr, "s": str, "a": ascii}
_STANDARD_CODEC = (
    r"(?i:utf[-_]?(8|16|32)([-_](le|be|sig))?|ascii|latin[-_]?1|iso[-_]?8859[-_]\d+|cp125\d)"
    r"|strict|ignore|(backslash|name|xmlcharref)?replace|surrogate(escape|pass)"
)
_BAD_FORMAT = (TypeError, ValueError, KeyError)


def _showing(arguments: ArgumentTypes) -> Effects:
    """The text of an array depends on NumPy's print options."""
    parts = (part for value in arguments.values for part in inside(value))
    return WORLD if any(type(part) is Array and not part.scalar for part in parts) else PURE


def _may_not_show(operands: Sequence[Value]) -> bool:
    """Python refuses to write out a very long `int`."""
    return any(part is ANY or part is INT or type(part) is Instance for value in operands for part in inside(value))


_TEXT: dict[str, Any] = {"effects": _showing, "gradient": FLAT}


def _text_of(value: Value) -> str | None:
    return value.value if type(value) is Const and type(value.value) is str else None


def _format(value: object, conversion: str, spec: str) -> str:
    return format(_CONVERSIONS[conversion](value) if conversion else value, spec)


def _tried(name: str, run: Any, operands: Sequence[Value]) -> Value:
    """Samples are formatted to find errors, which must not call a `formatter` of the user's."""
    has_arrays = any(type(part) is Array for value in operands for part in inside(value))
    with np.printoptions(formatter=None) if has_arrays else nullcontext():
        return evaluate(name, run, operands, by_class=_BAD_FORMAT) or STR


def _formatted(value: Value, conversion: str, spec: Value) -> Value:
    text = _text_of(spec)
    if value is ANY:
        return ANY
    if text is None or _WIDE.search(text) or not (text or is_data(value)):
        return STR
    several = isinstance(value, Items | Many | Record | Table) or (type(value) is Array and value.shape)
    if text and not conversion and ((several and not class_of(value)) or value is NONE):
        problem = f"the format {text!r} does not apply to {describe(value)}"
        raise Fault(TypeError, "none" if value is NONE else "type", problem)
    run = functools.partial(_format, conversion=conversion, spec=text)
    return _tried("formatting", run, [value])


def _format_may_fail(operands: Sequence[Value]) -> bool:
    value, spec = operands[0], _text_of(operands[-1])
    if spec == "":
        return _may_not_show([value])
    return spec is None or bool(_WIDE.search(spec)) or not (scalar_kind(value) in (float, str) or is_data(value))


@primitive("format", "format_value", _format, Syntax("format"), raises=_format_may_fail, **_TEXT)
def format_value(value: Value, conversion: Const, spec: Value) -> Value:
    return _formatted(value, conversion.value, spec)


@function(format, raises=always, **_TEXT)
def format_(value: Value, format_spec: Value = EMPTY, /) -> Value:
    return _formatted(value, "", format_spec)


@primitive(
    "join_strings",
    "join_strings",
    lambda *parts: "".join(parts),
    Syntax("join_strings"),
    kind="stateful_eval",
    splits=(),
    raises=never,
    gradient=FLAT,
)
def join_strings(context: RuleContext, *parts: Value) -> Value:
    texts = [text for text in map(_text_of, parts) if text is not None]
    return value_of("".join(texts)) if len(texts) == len(parts) else STR


def _check_codec(options: Iterable[Value]) -> None:
    """Another encoding or error handler may be the user's own, which the analysis must not run."""
    if not all(re.fullmatch(_STANDARD_CODEC, _text_of(option) or "") for option in options):
        raise Unknown("the codec may be any code")


def _coding(run: Any, result: Value) -> Any:
    def rule(text: Value, /, *options: Value, **named: Value) -> Value:
        _check_codec([*options, *named.values()])
        return folding(run, result)(text, *options, **named)

    return rule


def _asks_descriptions(op: Primitive) -> None:
    """With no format, the text of a described object such as a path is what its `__str__` gives."""
    general: Any = op.stateful_eval

    def update(context: RuleContext, /, *operands: Value, **named: Value) -> Step[Value]:
        cls = class_of(context.load(operands[0])) if operands and not named and {*operands[1:]} <= {EMPTY} else None
        if cls and cls.is_described and (show := cls.find(context, "__str__")):
            return (yield from context.call_values(show.type, operands[0]))
        return (yield from general(context, *operands, **named))  # type: ignore[no-any-return]

    op.stateful_eval = update


def _declare_conversion(run: Any) -> None:
    @function(run, raises=lambda operands: len(operands) > 1 or _may_not_show(operands), **_TEXT)
    def conversion(*operands: Value, **named: Value) -> Value:
        if [*operands, *named.values()] == [ANY]:
            return ANY
        _check_codec([*operands[1:], *(named[name] for name in named.keys() & {"encoding", "errors"})])
        folds = is_data(*operands, *named.values())
        return (folds and evaluate(f"{run.__name__}()", run, operands, named)) or STR

    honours(conversion, SHOWING)
    if run is str:
        _asks_descriptions(conversion)


for _conversion in _CONVERSIONS.values():
    _declare_conversion(_conversion)


def _or_any_number(value: Value) -> Value:
    """Every `%` code takes an `int`, so one can stand for a value that has no sample."""
    try:
        sample_of(value)
    except NotConstant:
        return INT
    return value


@primitive("remainder", "str.__mod__", operator.mod, Operator("%"), raises=always, **_TEXT)
def percent(template: Value, values: Value) -> Value:
    text = _text_of(template)
    if ANY in (values, *values.parts) and (text is None or re.fullmatch(r"%(\(.*\))?[^%a-z]*[sra]", text)):
        return ANY
    if text is None or re.search(r"%[^a-zA-Z%]*\d{4}", text) or ("*" in text and not are_small(values)):
        return STR
    if (type(values) is Items and values.kind is tuple) or type(values) is Record:
        values = values.map(_or_any_number)
    return _tried("% formatting", operator.mod, [template, values])


def _check_field(value: Value, conversion: str, spec: str) -> Value:
    """An error only if no member of the value can be formatted."""
    texts, faults = [], []
    for option in members(value):
        try:
            texts.append(_formatted(option, conversion, Const(spec)))
        except Fault as fault:
            faults.append(fault)
    if faults and not texts:
        raise faults[0]
    return join_all(texts)


@method(str, "format", kind="stateful_eval", raises=always, **_TEXT)
def str_format(context: RuleContext, template: Value, /, *args: Value, **named: Value) -> Step[Value]:
    from string import Formatter  # it is slow to import

    operands = [*args, *named.values()]
    context.expose(*operands)
    text = _text_of(template)
    try:
        fields = list(Formatter().parse(text or ""))
    except ValueError as error:
        raise Fault(ValueError, "value", f"the format string is not valid: {error}") from None
    if any(
        name and ("." in name or "[" in name) for _, name, _, _ in fields
    ):  # it may call a property or `__getitem__`
        context.escape(*[value for value in operands if type(context.load(value)) is Instance])
    shown = yield from may_call_methods(context, operands, SHOWING)
    if (shown is ANY or ANY in operands) and not any(literal for literal, *_ in fields):
        return ANY
    pieces: list[Value] = [STR] if text is None else []
    unnumbered = 0
    for literal, name, spec, conversion in fields:
        pieces.append(Const(literal))
        if name is None or spec is None:
            continue
        if "{" in spec or "." in name or "[" in name or (conversion or "s") not in _CONVERSIONS:
            return STR
        if name == "":
            name, unnumbered = str(unnumbered), unnumbered + 1
        if name.isdecimal() and int(name) >= len(args):
            raise Fault(IndexError, "index", f"the format string needs more than {len(args)} arguments")
        if not name.isdecimal() and name not in named:
            raise Fault(KeyError, "key", f"the format string needs the argument {name!r}")
        value = args[int(name)] if name.isdecimal() else named[name]
        pieces.append(_check_field(context.export(value), conversion or "", spec))
    texts = [piece for piece in map(_text_of, pieces) if piece is not None]
    return value_of("".join(texts)) if len(texts) == len(pieces) else STR


honours(format_value, SHOWING)
_asks_descriptions(format_value)
honours(format_, SHOWING)
honours(percent, (*SHOWING, *CONVERTING))


@method(str, "join", kind="stateful_eval", effects=READS, raises=always)
def join(context: RuleContext, separator: Value, iterable: Value, /) -> Step[Value]:
    items = context.export((yield from collect(context, iterable)))
    certain = items.parts if isinstance(items, Items) else ()
    for item in certain:
        if all(type(x) is Array or x is NONE or scalar_kind(x) not in (str, None) for x in members(item)):
            raise Fault(TypeError, "type", f"join() takes strings, not {describe(item)}")
    return (is_data(separator, items) and evaluate("join()", str.join, [separator, items])) or STR


_METHODS: dict[Value, str] = {
    STR: "capitalize casefold lower upper swapcase title strip lstrip rstrip removeprefix removesuffix replace "
    "center ljust rjust zfill expandtabs translate",
    INT: "count find rfind index rindex",
    BOOL: "startswith endswith isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric isprintable "
    "isspace istitle isupper",
    Many(list, STR): "split rsplit splitlines",
    tuple_of(STR, STR, STR): "partition rpartition",
}


def _method_may_fail(operands: Sequence[Value]) -> bool:
    return unless_folded(operands) and list(operands) != [STR]


for _result, _names in _METHODS.items():
    for _name in _names.split():
        _rule = folding(getattr(str, _name), _result, grows=True)
        honours(method(str, _name, raises=_method_may_fail)(_rule), CONVERTING)
method(str, "encode", raises=always)(_coding(str.encode, Scalar(bytes)))
method(bytes, "decode", raises=always)(_coding(bytes.decode, STR))
