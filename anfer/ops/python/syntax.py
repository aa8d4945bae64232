"""Python's remaining forms: calls of objects, starred arguments, `with`, `super`, imports and `yield from`.

Besides the core primitives, a back end must know these `Syntax` forms:

    getitem (x, index)          setitem (x, index, value)       delitem (x, index)      slice (start, stop, step)
    set_attribute (x, value) and delete_attribute (x), with the name after the first dot of the primitive's key
    call (callee, *args)        new_object (class)              unpack (iterable, before[, after])
    call_spread (callee, *args), where `keywords` has "", "*", "**" or a name for every argument
    list_spread (*items) and dict_spread (key, value, ...), marked in the same way; a "**" entry has one operand
    make_set (*items)           format (value, conversion, spec)                        join_strings (*parts)
    import (namespace, name, level), whose value is the module of that full name
    open_generator (), which is nothing         close_generator (nothing, value), which is the value
    yield (nothing, value)                      yield_from (nothing, iterable)
"""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

from anfer.analysis.control import (
    attempt,
    clean_up,
    controls,
    drop_handled,
    emit_structured,
    finish_normally,
    resume,
    run_region,
)
from anfer.analysis.engine import Engine, Keywords
from anfer.analysis.faults import Fault, Unknown
from anfer.analysis.frames import PathEnds, Step
from anfer.analysis.functions import Closure
from anfer.analysis.lattice import join_all
from anfer.analysis.notation import describe
from anfer.analysis.values import (
    ANY,
    NONE,
    Array,
    Const,
    Items,
    Many,
    Opaque,
    Record,
    Scope,
    Table,
    Value,
    members,
    scalar_kind,
)
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.primitive import EVERY, HOLDS, OPAQUE, Effects, always, never, primitive_for
from anfer.ops.declare import function, member, primitive
from anfer.ops.python.attributes import special_method
from anfer.ops.python.classes import Class, class_of, construct
from anfer.ops.python.generators import extend_yields, start_generator
from anfer.ops.python.iteration import collect, spread_items
from anfer.ops.python.library import real_class
from anfer.ops.python.operators import concatenation, merged
from anfer.ops.python.subscripts import dict_getitem, with_entry
from anfer.ops.spelling import Syntax

core.call_object.splits = ()
_CONSUMES = Effects(writes=EVERY, aliases=EVERY)


@core.call_object.expands
def _call_object(engine: Engine, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    callee, *args = operands
    try:
        match contents := engine.load(callee.type):
            case Closure():
                return start_generator(engine, callee, args, keywords)
            case Scope(Class()):
                return (yield from construct(engine, callee, args, keywords))
            case Const(real) if op := primitive_for(real):
                return (yield from engine.apply(op, args, keywords))
            case Const(type() as error) if issubclass(error, BaseException):
                engine.escape(*[arg.type for arg in args])
                return engine.keep(core.call, operands, Opaque(error), keywords)
        if function := special_method(engine, callee.type, "__call__"):
            return (yield from engine.call(function, operands, keywords))
        if type(contents) is Opaque and (op := member(real_class(contents) or object, "__call__")):
            return (yield from engine.apply(op, operands, keywords))
    except Unknown as gap:
        return engine.keep(core.call, operands, engine.unknown(str(gap), *[node.type for node in operands]), keywords)
    if contents is NONE or class_of(contents) or scalar_kind(contents) or isinstance(contents, Array | Items | Record):
        what = cls.name if (cls := class_of(contents)) else describe(engine.export(contents))
        raise Fault(TypeError, "none" if contents is NONE else "type", f"{what} cannot be called")
    if callee.type is not ANY:
        engine.lose(f"{describe(contents)} is not modelled")
    engine.escape(*[node.type for node in operands])
    return engine.keep(core.call, operands, ANY, keywords)


def _spread_entries(engine: Engine, mapping: Node) -> Step[list[tuple[Node, Node]] | None]:
    contents = engine.load(mapping.type)
    if not isinstance(contents, Record):
        return None
    entries: list[tuple[Node, Node]] = []
    for key in map(engine.node_for, contents.keys):
        entries.append((key, (yield from engine.apply(dict_getitem, [mapping, key]))))
    return entries


@primitive("call", "call_spread", None, Syntax("call_spread"), kind="expand", splits=(), effects=OPAQUE, raises=always)
def call_spread(engine: Engine, operands: Sequence[Node], marks: Keywords) -> Step[Node]:
    positional: list[Node] = []
    named: dict[str, Node] = {}
    direct = True
    with engine.writing_to(Graph()) as spread:
        for mark, node in zip(marks, operands[1:]):
            if mark == "*":
                items = yield from spread_items(engine, node)
                if items is None:
                    collected = yield from collect(engine, node.type)
                    if not isinstance(collected, Items):
                        raise Unknown("the number of arguments is not known")
                    items, direct = [Constant(None, item) for item in collected.items], False
                positional += items
            elif mark == "":
                positional.append(node)
            else:
                entries = (
                    (yield from _spread_entries(engine, node)) if mark == "**" else [(engine.constant(mark), node)]
                )
                if entries is None or not all(scalar_kind(key.type) is str for key, _ in entries):
                    raise Unknown("the keyword arguments are not known")
                for key, value in entries:
                    if named.setdefault(key.type.value, value) is not value:
                        raise Fault(TypeError, "arity", f"the call has two values for {key.type.value!r}")
    call = engine.call(operands[0], [*positional, *named.values()], tuple(named))
    if not direct:
        return engine.keep(call_spread, operands, (yield from engine.aside(call)).type, marks)
    engine.region.body += spread.body
    return (yield from call)


@primitive(
    "make_list", "list_spread", None, Syntax("list_spread"), kind="expand", splits=(), effects=_CONSUMES, raises=always
)
def list_spread(engine: Engine, operands: Sequence[Node], marks: Keywords) -> Step[Node]:
    nodes: list[Node | None] = []
    contents: Any = Items(list, ())
    for mark, node in zip(marks, operands):
        items = (yield from spread_items(engine, node)) if mark else [node]
        nodes += [None] if items is None else items
        part = (yield from engine.aside(collect(engine, node.type))) if mark else Items(list, (node.type,))
        contents = concatenation(list, contents, part)
    if None in nodes:
        return engine.keep(list_spread, operands, engine.allocate(contents), marks)
    return (yield from engine.apply(core.make_list, [node for node in nodes if node]))


@primitive(
    "make_dict", "dict_spread", None, Syntax("dict_spread"), kind="expand", splits=(), effects=_CONSUMES, raises=always
)
def dict_spread(engine: Engine, operands: Sequence[Node], marks: Keywords) -> Step[Node]:
    flat: list[Node] | None = []
    contents: Any = Record((), ())
    remaining = iter(zip(marks, operands))
    for mark, node in remaining:
        if mark:
            entries, part = (yield from _spread_entries(engine, node)), join_all(map(engine.load, members(node.type)))
        else:
            entries = [(node, next(remaining)[1])]
            part = with_entry(Record((), ()), node.type, entries[0][1].type)
        if not isinstance(part, Record | Table):
            raise Unknown("a mapping is not known")
        contents = merged(contents, part)
        flat = None if flat is None or entries is None else [*flat, *(each for entry in entries for each in entry)]
    if flat is None:
        return engine.keep(dict_spread, operands, engine.allocate(contents), marks)
    return (yield from engine.apply(core.make_dict, flat))


@primitive(
    "make_set", "make_set", lambda *items: set(items), Syntax("make_set"), kind="update", splits=(), effects=HOLDS
)
def make_set(engine: Engine, *items: Value) -> Value:
    return Many(set, join_all(items))


@primitive(
    "yield_from", "yield_from", None, Syntax("yield_from"), kind="update", splits=(), effects=OPAQUE, raises=always
)
def yield_from(engine: Engine, yields: Value, iterable: Value) -> Step[Value]:
    return extend_yields(engine, yields, (yield from collect(engine, iterable, list, eager=False)))


@primitive("import", "import", None, Syntax("import"), kind="expand", splits=(), effects=OPAQUE, raises=always)
def import_(engine: Engine, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    importer, name, level = (arg.type.value for arg in args)
    engine.events += 1
    return importer.import_module(engine, name, level)  # type: ignore[no-any-return]


@function(super, kind="update", splits=(1,), effects=HOLDS, raises=never)
def super_(engine: Engine, owner: Value, instance: Value, /) -> Value:
    """Its first field is where the search starts in the instance's method resolution order."""
    cls = class_of(engine.load(instance))
    for position, each in enumerate(cls.mro if cls else ()):
        if Scope(each) is owner or (each.mark is not None and Const(each.mark) is owner):
            return Opaque(super, (Const(position + 1), instance))
    raise Unknown("super() of an unknown object")


@controls(core.with_)
def _with(engine: Engine, node: Apply, args: Sequence[Node]) -> Step[bool]:
    manager, contents = args[0].type, engine.load(args[0].type)
    engine.expose(manager)
    engine.may_raise_here()
    if type(contents) is Opaque and contents.kind is not contextlib.suppress:
        # The managers that have rules do not swallow exceptions.
        typed, state = yield from run_region(engine, node.regions[0], [manager if _is_file(contents) else ANY])
        emit_structured(engine, node, args, [typed])
        return resume(engine, [state.store] if state else [])
    enter, leave = (_plain_method(engine, manager, name) for name in ("__enter__", "__exit__"))
    entered = (yield from engine.call_values(enter, manager)) if enter and leave else ANY
    if not (enter and leave):
        engine.escape(manager)
        yield engine.settle_escapes()
    body = yield from attempt(engine, node.regions[0], [entered])
    swallows: bool | None = None

    def cleanup() -> Step[bool]:
        nonlocal swallows
        try:
            if enter and leave:
                details = [ANY if body.raised else NONE] * 3
                swallows = yield from engine.truth((yield from engine.call_values(leave, manager, *details)))
        except PathEnds:
            return False
        return True

    completes = yield from clean_up(engine, body, cleanup)
    if swallows is not False:
        drop_handled(engine, body.found, contents.fields if type(contents) is Opaque else [ANY])
    emit_structured(engine, node, args, [body.typed])
    if completes and body.raised and swallows is not False:
        return True
    return (yield from finish_normally(engine, body, cleanup, completes))


def _is_file(contents: Value) -> bool:
    return issubclass(real_class(contents) or object, io.IOBase)


def _plain_method(engine: Engine, value: Value, name: str) -> Value | None:
    cls = class_of(engine.load(value))
    found = cls and cls.find(engine, name)
    return found.type if found and type(found.type) is Closure and not found.type.graph.generator else None
