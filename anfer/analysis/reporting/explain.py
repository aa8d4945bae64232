"""From a fault to a diagnostic: the operands' types, and where the sizes that clash came from."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from anfer.analysis.context import RuleContext
from anfer.analysis.frames import Frame
from anfer.analysis.lattice.functions import Function
from anfer.analysis.lattice.identities import identities_in
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.sizes import Size
from anfer.analysis.lattice.values import (
    NONE,
    Const,
    Instance,
    NamespaceValue,
    Shaped,
    Symbolic,
    Value,
    inside,
    is_constant,
)
from anfer.analysis.reporting.faults import Fault
from anfer.ir import core
from anfer.ir.errors import Diagnostic
from anfer.ir.graph import Apply, Constant, Graph, Node, Parameter, Result, without_member_name
from anfer.ir.primitive import Primitive
from anfer.ir.regions import without_assumptions
from anfer.ir.source import Span

Lessons = Mapping[str, tuple[Size, Span]]  # the size that each identity was last taught, and where
DataRead = Mapping[Span, dict[str, Value]]  # the files that each call reads, with what they hold
MADE_AT = "__made_at__"  # a field that holds the span at which the user made a library's object
_IDENTITY = r"\?\??\d+"
_OPERANDS_SHOWN = 4
_FILES_SHOWN = 3
_STEPS_TRACED = 500


def diagnose(
    context: RuleContext,
    frame: Frame,
    span: Span,
    fault: Fault,
    primitive: Primitive,
    args: Sequence[Node],
    lessons: Lessons,
    data_read: DataRead,
) -> Diagnostic:
    args = fault.operands or without_member_name(primitive, args)
    shown = [arg for arg in args[bool(fault.operands) :] if not isinstance(arg.type, Function | NamespaceValue)]
    del shown[_OPERANDS_SHOWN:]
    texts = [(f"{arg.name}: " if arg.name else "") + describe(context.export(arg.type), True) for arg in shown]
    notes = [f"operands: {', '.join(texts)}"] if texts and fault.code != "name" else []
    candidates, origins = [*args[1:], args[0]] if fault.operands else list(args), []
    for size in fault.sizes:
        holder = next((arg for arg in candidates if _mentions(context, arg, size)), None)
        if holder is not None:
            origin = _origin(context, frame, holder, partial(_mentions, context, size=size))
            place = _taught(lessons, origin, size, span) or _shown(context, origin, span)
            if data_read and (read := _read_behind(frame, holder, partial(_mentions, context, size=size), data_read)):
                held = data_read[read].items()
                if files := [name for name, value in held if any(_has(part, size) for part in inside(value))]:
                    place = f"the file {' or '.join(files[:_FILES_SHOWN])}, read at {_quoted(read, span)}"
            notes.append(f"{size} comes from {place}")
            origins.append(f"{size} of {sorted(map(str, fault.sizes))} from {_identity(context, frame, origin)}")
            candidates = [*(arg for arg in candidates if arg is not holder), holder]
    of_module = fault.code == "attribute" and all(type(arg.type) is Const for arg in shown)
    if of_module or fault.code in ("name", "import", "arity", "key"):
        origins = [fault.message]
    for arg in () if origins else shown:
        if (value := context.export(arg.type)) is NONE or not is_constant(value) or arg.name:
            origin = _origin(context, frame, arg, partial(_holds, context, value=value))
            origins.append(f"{value is NONE or fault.message} from {_identity(context, frame, origin)}")
    texts = [fault.message, *notes]
    message, *notes = texts if span.source.is_description else _with_names(frame, texts)
    return Diagnostic(fault.code, message, span, notes=tuple(notes), origins=tuple(origins))


def _with_names(frame: Frame, texts: list[str]) -> list[str]:
    """Each identity is called after a variable that holds it, or else by a letter that the texts do not use."""
    if not (identities := re.findall(_IDENTITY, whole := "\n".join(texts))):
        return texts
    holders = {node.name: str(node.type.size) for node in frame.env.values() if type(node.type) is Symbolic}
    names = {size: name for name, size in holders.items() if name and name.isidentifier() and name != "_"}
    letters = itertools.chain("nmkpqr", map("n{}".format, itertools.count(2)))
    unused = (letter for letter in letters if letter not in holders and not re.search(rf"\b{letter}\b", whole))
    names |= zip(dict.fromkeys(each for each in identities if each not in names), unused)
    return [re.sub(_IDENTITY, lambda found: names[found[0]], text) for text in texts]


def _taught(lessons: Lessons, node: Node, size: Size, span: Span) -> str | None:
    found = filter(None, map(lessons.get, sorted(identities_in(node.type))))
    return next(
        (f"{_quoted(at, span)}, which succeeds only with that size" for each, at in found if each == size), None
    )


def _holds(context: RuleContext, node: Node, value: Value) -> bool:
    return node.type is not None and value in inside(context.export(node.type))


def _mentions(context: RuleContext, node: Node, size: Size) -> bool:
    return node.type is not None and any(_has(part, size) for part in inside(context.export(node.type)))


def _has(value: Value, size: Size) -> bool:
    match value:
        case Shaped(_, shape):
            return size in (shape or value.last)
        case Const(number) | Symbolic(number):
            return type(number) is type(size) and bool(number == size)
    return False


def _origin(context: RuleContext, frame: Frame, node: Node, has_it: Callable[[Node], bool]) -> Node:
    """Follow a size or a value back through operands and callers, to the first place that had it.

    A model has most sizes somewhere among its layers, so the search ends before it, or at the one layer.
    """
    for _ in range(_STEPS_TRACED):
        sources, frame = _sources(frame, node)
        earlier = [s for s in sources if has_it(s) and (type(s) is not Constant or s.name or _made_at(context, s))]
        plain = [each for each in earlier if not _fields_of_layer(context, each)]
        if _made_at(context, node) or not (earlier := plain or [each for each in earlier if _made_at(context, each)]):
            break
        node = earlier[0]
    return node


def _fields_of_layer(context: RuleContext, node: Node) -> dict[str, Value]:
    contents = context.load(node.type)
    is_layer = type(contents) is Instance and contents.kind.is_whole
    return dict(zip(contents.names, contents.values)) if is_layer else {}  # type: ignore[attr-defined]


def _made_at(context: RuleContext, node: Node) -> Span | None:
    """Where the user made this layer, or the layer whose field this is."""
    if node.name == MADE_AT:
        return node.span
    place = _fields_of_layer(context, node).get(MADE_AT)
    return place.value if type(place) is Const else None


def _sources(frame: Frame, node: Node) -> tuple[Sequence[Node], Frame]:
    """What the node is computed from, and in which frame."""
    if isinstance(node, Apply):
        return node.args, frame
    if isinstance(node, Result):
        return [*node.owner.args, *(arg for region in node.owner.regions for arg in region.exit.args)], frame
    if isinstance(node, Parameter) and node.graph is frame.typed and frame.caller and frame.caller.caller:
        return [frame.operands[frame.typed.parameters.index(node)]], frame.caller
    return (), frame


def _read_behind(frame: Frame, node: Node, has_it: Callable[[Node], bool], data_read: DataRead) -> Span | None:
    """Follow a size back to a call that reads a file. Unlike `_origin`, this goes through globals and into callees."""
    top = frame
    while top.caller and top.caller.caller:
        top = top.caller
    reached = {node: frame}
    for each in itertools.islice(pending := [node], _STEPS_TRACED):
        if isinstance(each, Apply) and each.span in data_read:
            return each.span
        sources, frame = _sources(reached[each], each)
        if isinstance(each, Constant) or (isinstance(each, Apply) and each.primitive is core.load_global):
            name = each.name if isinstance(each, Constant) else each.args[0].known_value.name
            stores = (at.args for at in top.typed.walk() if at.primitive is core.store_global)
            sources, frame = [args[-1] for args in stores if args[0].known_value.name == name], top
        elif sources and isinstance(callee := getattr(sources[0], "value", None), Graph):
            sources = [*sources, *(arg for at in callee.walk() if at.primitive is core.return_ for arg in at.args)]
        fresh = [source for source in sources if source not in reached and has_it(source)]
        reached |= dict.fromkeys(fresh, frame)
        pending += fresh
    return None


def _identity(context: RuleContext, frame: Frame, origin: Node) -> str:
    """The same for all reads of one variable, and for the `self` of all methods."""
    value = context.export(origin.type)
    if place := _made_at(context, origin):
        return str(place)
    if isinstance(origin, Apply) and origin.primitive is core.load_global:
        return f"{origin.args[0].known_value}: {describe(value)}"
    if isinstance(origin, Constant) or type(value) is Instance:
        return f"{origin.name or frame.typed.span}: {describe(value)}"
    return str(origin.span)


def _shown(context: RuleContext, node: Node, span: Span) -> str:
    if place := _made_at(context, node):
        return _quoted(place, span)
    contents = context.export(node.type)
    layer = contents.kind.name if type(contents) is Instance and _fields_of_layer(context, node) else None
    value, node = layer or describe(contents, True), without_assumptions(node)
    if isinstance(node, Parameter):
        return f"the argument {node.name}: {value}"
    if isinstance(node, Constant):
        return f"{node.name}: {value}" if node.name else f"the {'layer' if layer else 'constant'} {value}"
    return _quoted(node.span, span)


def _quoted(span: Span, seen_from: Span) -> str:
    text = span.source.line(span.line).strip()
    place = f"line {span.line}" if span.source is seen_from.source else str(span)
    return f"{place}: {text if len(text) < 80 else text[:76] + ' ...'}"
