"""How each application is written as an expression."""

from __future__ import annotations

import functools
import importlib.util
import types
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from anfer.analysis.lattice.values import Const
from anfer.backend.python import code, runtime
from anfer.backend.python.code import ATOM, CHOICE, LITERAL, TUPLE, Expression, Part, is_identifier, separated
from anfer.ir import core, spelling
from anfer.ir.errors import refusal
from anfer.ir.graph import Apply, Constant
from anfer.ir.primitive import Primitive
from anfer.ir.schema import positional_count
from anfer.ops.python.objects.definitions import Definition

if TYPE_CHECKING:
    from anfer.backend.python.module import Module

Operands = Sequence[Expression]
Form = Callable[["Module", Apply, Operands], Expression]

STORES, DELETIONS = ("setitem", "set_attribute"), ("delitem", "delete_attribute")
_BINDINGS = {
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!=", "is", "is not", "in", "not in"), code.COMPARISON),
    **{"|": code.BIT_OR, "^": code.BIT_XOR, "&": code.BIT_AND, "<<": code.SHIFT, ">>": code.SHIFT},
    **{"+": code.SUM, "-": code.SUM, "**": code.POWER},
    **dict.fromkeys(("*", "/", "//", "%", "@"), code.PRODUCT),
}
# Leading operands that exist for the analysis, and have no value at run time.
SKIPPED = {"yield": 1, "yield_from": 1, "import": 1, "import_name": 1, "import_all": 1, "define_class": 1}
_FORMS: dict[Primitive | str, Form] = {}
# The functions that do what a core primitive does.
FUNCTIONS: dict[Primitive, Any] = {
    core.partial: functools.partial,
    core.truth: bool,
    core.make_iterator: iter,
    core.make_cell: types.CellType,
    core.tuple_setitem: runtime.tuple_setitem,
    core.is_callee: runtime.is_callee,
    core.make_tuple: runtime.make_tuple,
    core.depend: runtime.depend,
    core.switch: runtime.switch,
}


def _member_spelling(node: Apply) -> spelling.Spelling | None:
    if (name := node.member) is None:
        return None
    return spelling.Method(name) if node.primitive is core.method else spelling.Attribute(name)


def spell(module: Module, node: Apply, operands: Operands) -> Expression:
    """The operands are those of the application as it was written."""
    primitive, _, keywords = node.as_written()
    written = primitive.spelling or _member_spelling(node)
    module.span = node.span
    if type(written) is spelling.Operator:
        value = _operator(module, primitive, written.symbol, operands)
    elif type(written) is spelling.Method:
        value = call(module, attribute(module, operands[0], written.name).parts, operands[1:], keywords)
    elif type(written) is spelling.Attribute:
        value = attribute(module, operands[0], written.name)
    elif form := _FORMS.get(written.form if type(written) is spelling.Syntax else primitive):
        value = form(module, node, operands)
    else:
        value = call(module, [module.reference(primitive)], operands, keywords)
    value.node, value.operands, value.depth = node, operands, 1
    for operand in operands:
        if operand.depth >= value.depth:
            value.depth = operand.depth + 1
    return value


def _operator(module: Module, primitive: Primitive, symbol: str, operands: Operands) -> Expression:
    if len(operands) == 1:
        binding = code.NOT if symbol == "not" else code.SIGN
        return Expression(["not " if symbol == "not" else symbol, *operands[0].within(binding + 1)], binding)
    if symbol not in _BINDINGS:  # `+=` is a statement, so this form serves only where no statement can stand
        value = call(module, [module.operator(primitive.key.rpartition(".")[2])], operands)
        value.update = symbol
        return value
    binding = _BINDINGS[symbol]
    left, right = [_unwarned(module, each) for each in operands] if symbol.startswith("is") else operands
    before = binding + (binding in (code.POWER, code.COMPARISON))
    after = code.SIGN if binding == code.POWER else binding + 1
    return Expression([*left.within(before), f" {symbol} ", *right.within(after)], binding)


def _unwarned(module: Module, operand: Expression) -> Expression:
    """Python warns of a literal that is called or compared by `is`, so such a one gets a name."""
    if operand.parts[0] in ("None", "True", "False", "...") or operand.binding == ATOM:
        return operand
    if operand.depth == 0 and all(type(part) is str for part in operand.parts):
        return Expression([module.define("constant", code.text(operand.parts))])
    return operand


def call(module: Module, callee: list[Part], operands: Operands, keywords: Sequence[str] = ()) -> Expression:
    parts, first_named = [*callee, "("], positional_count(operands, keywords)
    for i, operand in enumerate(operands):
        if i:
            parts.append(", ")
        parts += operand.within(CHOICE) if i < first_named else _named(keywords[i - first_named], operand)
    parts.append(")")
    return Expression(parts)


def _named(name: str, value: Expression) -> list[Part]:
    return (
        [f"{name}=", *value.within(CHOICE)] if is_identifier(name) else [f"**{{{name!r}: ", *value.within(CHOICE), "}"]
    )


def attribute(module: Module, owner: Expression, name: str) -> Expression:
    if is_identifier(name):
        return Expression([*owner.within(LITERAL), f".{name}"], depth=owner.depth + 1)
    return call(module, [module.reference(getattr)], [owner, Expression([repr(name)])])


def place(module: Module, node: Apply, operands: Operands) -> Expression:
    """What a store assigns to, or a deletion deletes."""
    if (name := node.member) is None:
        return _subscript(module, node, operands)
    if not is_identifier(name):
        raise refusal("unsupported", f"the attribute {name!r} cannot be written in Python", node.span)
    return attribute(module, operands[0], name)


def choice(test: Expression, yes: Expression, no: Expression) -> Expression:
    parts = [*yes.within(code.OR), " if ", *test.within(code.OR), " else ", *no.within(CHOICE)]
    return Expression(parts, CHOICE, max(test.depth, yes.depth, no.depth) + 1)


def tuple_display(items: Operands) -> Expression:
    if not items:
        return Expression(["()"], LITERAL, operands=items)
    comma = [","] * (len(items) == 1)
    parts = [*separated([item.within(CHOICE) for item in items]), *comma]
    value = Expression(["(", *parts, ")"], LITERAL) if comma else Expression(parts, TUPLE)
    value.subscript = [*separated(map(_as_index, items)), *comma]
    return value


def _as_index(item: Expression) -> list[Part]:
    """An item of a subscript: a slice takes its own form there, but a tuple keeps its parentheses."""
    return item.subscript if item.subscript and item.binding == ATOM else item.within(CHOICE)


def slice_display(module: Module, bounds: Operands) -> Expression:
    value = call(module, [module.reference(slice)], bounds)
    start, stop, step = ([] if bound.parts == ["None"] else bound.within(CHOICE) for bound in bounds)
    value.subscript = [*start, ":", *stop, *([":", *step] if step else [])]
    return value


def _spells(*keys: Primitive | str) -> Callable[[Form], Form]:
    def attach(form: Form) -> Form:
        _FORMS.update(dict.fromkeys(keys, form))
        return form

    return attach


@_spells("getitem", core.tuple_getitem)
def _subscript(module: Module, node: Apply, operands: Operands) -> Expression:
    owner, index = operands
    owner = _unwarned(module, owner) if owner.binding == code.NUMBER else owner
    return Expression([*owner.within(LITERAL), "[", *(index.subscript or index.within(TUPLE)), "]"])


@_spells("slice")
def _slice(module: Module, node: Apply, operands: Operands) -> Expression:
    return slice_display(module, operands)


@_spells(core.make_tuple)
def _tuple(module: Module, node: Apply, operands: Operands) -> Expression:
    return tuple_display(operands)


def _marked(operands: Operands, marks: Sequence[str]) -> list[Part]:
    return separated(
        [mark, *each.within(code.BIT_OR if mark else CHOICE)] if mark in ("", "*", "**") else _named(mark, each)
        for each, mark in zip(operands, marks or [""] * len(operands))
    )


@_spells(core.make_list, core.passing_list, "list_spread")
def _list(module: Module, node: Apply, operands: Operands) -> Expression:
    return Expression(["[", *_marked(operands, node.keywords), "]"])


@_spells("make_set")
def _set(module: Module, node: Apply, operands: Operands) -> Expression:
    return Expression(["{", *_marked(operands, ()), "}"] if operands else [module.reference(set), "()"])


@_spells(core.make_dict, "dict_spread")
def _dict(module: Module, node: Apply, operands: Operands) -> Expression:
    entries: list[list[Part]] = []
    rest = zip(operands, node.keywords or [""] * len(operands))
    for first, mark in rest:
        pair = (
            ["**", *first.within(code.BIT_OR)] if mark else [*first.within(CHOICE), ": ", *next(rest)[0].within(CHOICE)]
        )
        entries.append(pair)
    return Expression(["{", *separated(entries), "}"])


@_spells(core.call, core.closure, "call")
def _call(module: Module, node: Apply, operands: Operands) -> Expression:
    if node.primitive is core.closure and len(operands) == 1:
        return Expression(operands[0].parts)
    return call(module, _unwarned(module, operands[0]).within(ATOM), operands[1:], node.keywords)


@_spells("call_spread")
def _call_spread(module: Module, node: Apply, operands: Operands) -> Expression:
    return Expression([*_unwarned(module, operands[0]).within(ATOM), "(", *_marked(operands[1:], node.keywords), ")"])


@_spells("new_object")
def _new_object(module: Module, node: Apply, operands: Operands) -> Expression:
    return call(module, [module.reference(object), ".__new__"], operands)


@_spells("store_field")
def _store_field(module: Module, node: Apply, operands: Operands) -> Expression:
    return call(module, [module.reference(object), ".__setattr__"], operands)


@_spells(core.captured)
def _captured(module: Module, node: Apply, operands: Operands) -> Expression:
    """An emitted closure has one free variable: the tuple of all that it captured."""
    return Expression([*operands[0].within(ATOM), ".__closure__[0].cell_contents[", *operands[1].parts, "]"])


@_spells(core.partial_callee, core.receiver)
def _bound_part(module: Module, node: Apply, operands: Operands) -> Expression:
    return attribute(module, operands[0], "__self__" if node.primitive is core.receiver else "func")


@_spells(core.partial_argument)
def _partial_argument(module: Module, node: Apply, operands: Operands) -> Expression:
    held = ".keywords[" if isinstance(node.args[1].known_value, str) else ".args["
    return Expression([*operands[0].within(ATOM), held, *operands[1].parts, "]"])


@_spells("yield", "yield_from")
def _yield(module: Module, node: Apply, operands: Operands) -> Expression:
    word = "yield " if node.primitive.spelling == spelling.Syntax("yield") else "yield from "
    return Expression([word, *operands[0].within(CHOICE)], code.YIELD)


def _text_piece(value: Expression, arg: Any) -> list[Part] | None:
    """A string operand as the inside of an f-string."""
    if type(arg) is not Constant or type(arg.value) is not str:
        return value.piece
    escaped = "".join(
        '\\"' if letter == '"' else letter if letter == "'" else repr(letter)[1:-1] for letter in arg.value
    )
    return [escaped.replace("{", "{{").replace("}", "}}")]


def _f_string(piece: list[Part]) -> Expression:
    return Expression(['f"', *piece, '"'], LITERAL, piece=piece)


def _avoids(parts: Sequence[Part], letters: str) -> bool:
    return not any(letter in part for part in parts if type(part) is str for letter in letters)


@_spells("format")
def _format(module: Module, node: Apply, operands: Operands) -> Expression:
    value, _, spec = operands
    conversion, fixed = node.args[1].known_value, type(node.args[2]) is Constant
    layout = _text_piece(spec, node.args[2])
    # Before Python 3.12 a field holds no backslash, comment or outer quote, and nests only once.
    plain = layout is not None and _avoids(layout, '"\\{}' if fixed else '"\\:') and _avoids(value.parts, '"\\#{}')
    if layout and plain and "{{" not in code.text(layout) and "}}" not in code.text(layout):
        tail = [f"!{conversion}"] * bool(conversion) + ([":", *layout] if layout != [""] else [])
        return _f_string(["{", *value.within(code.OR), *tail, "}"])
    if conversion:
        value = call(module, [module.reference({"r": repr, "s": str, "a": ascii}[conversion])], [value])
    return call(module, [module.reference(format)], [value, spec])


@_spells("join_strings")
def _join_strings(module: Module, node: Apply, operands: Operands) -> Expression:
    pieces: list[list[Part] | None] = [
        ["{", value.variable, "}"] if value.variable else _text_piece(value, arg)
        for value, arg in zip(operands, node.args)
    ]
    is_alone = sum(arg.type is not Const("") for arg in node.args) < 2  # `f"{x}"` would hand on a subclass of `str`
    if is_alone or None in pieces:
        return Expression(['"".join([', *_marked(operands, ()), "])"])
    return _f_string([part for piece in pieces for part in piece or ()])


@_spells("import")
def _import(module: Module, node: Apply, operands: Operands) -> Expression:
    name, level = (arg.known_value for arg in node.args[1:])
    if level:
        importer = getattr(node.args[0], "value", None)
        contents = getattr(getattr(importer, "outer", None) or importer, "contents", {})
        if not contents.get("__package__"):
            raise module.refuse("a relative import from an unknown package")
        name = importlib.util.resolve_name("." * level + name, contents["__package__"])
    return call(module, [module.reference(importlib.import_module)], [Expression([repr(name)])])


@_spells("import_name")
def _import_name(module: Module, node: Apply, operands: Operands) -> Expression:
    return call(module, [module.reference(runtime.import_name)], [operands[0], operands[3]])


@_spells("define_class")
def _define_class(module: Module, node: Apply, operands: Operands) -> Expression:
    definition = getattr(node.args[0], "value", None)
    outline = definition.outline if isinstance(definition, Definition) else definition
    if not isinstance(outline, tuple):
        problem = "a local class has keywords or annotations; define it at the top of its module"
        raise refusal("unsupported", problem, node.span)
    title, count, names = outline
    bases, members = operands[:count], operands[count:]
    fields = separated([repr(name), ": ", *member.within(CHOICE)] for name, member in zip(names, members))
    given = [Expression([repr(title)]), tuple_display(bases), Expression(["{'__module__': __name__, ", *fields, "}"])]
    return call(
        module, [module.reference(runtime.define_class)], [*given, Expression([module.reference(core.UNBOUND)])]
    )


def is_yield(node: Apply) -> bool:
    return getattr(node.primitive.spelling, "form", None) in ("yield", "yield_from")


def is_lookup(node: Apply) -> bool:
    written = node.as_written()[0].spelling or _member_spelling(node)
    subscript = node.primitive is core.tuple_getitem or getattr(written, "form", None) == "getitem"
    return type(node.args[1].type) is Const if subscript else type(written) is spelling.Attribute
