"""Python's remaining forms: calls of objects, starred arguments, `with`, `super`, imports and `yield from`.

Besides the core primitives, a back end must know these `Syntax` forms:

    getitem (x, index)          setitem (x, index, value)       delitem (x, index)      slice (start, stop, step)
    set_attribute (x, value) and delete_attribute (x), with the name after the first dot of the primitive's key
    call (callee, *args)        new_object (class)              unpack (iterable, before[, after])
    store_field (x, name, value), which passes by the class's `__setattr__`
    call_spread (callee, *args), where `keywords` has "", "*", "**" or a name for every argument
    list_spread (*items) and dict_spread (key, value, ...), marked in the same way; a "**" entry has one operand
    make_set (*items)           format (value, conversion, spec)                        join_strings (*parts)
    import (namespace, name, level), whose value is the module of that full name
    open_generator (), which is nothing         close_generator (nothing, value), which is the value
    yield (nothing, value)                      yield_from (nothing, iterable)
"""

from collections.abc import Sequence

from anfer.analysis.calls.generators import extend_yields
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.core_rules import dict_of
from anfer.analysis.lattice.functions import Closure
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import (
    ANY,
    NONE,
    Array,
    Const,
    Items,
    Many,
    NamespaceValue,
    Opaque,
    Record,
    Value,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.ir import core
from anfer.ir.graph import Node
from anfer.ir.primitive import HOLDS, OPAQUE, always, never, primitive_for
from anfer.ir.spelling import Syntax
from anfer.ir.traits import Trait
from anfer.ops.declare import function, member, primitive
from anfer.ops.originals import np
from anfer.ops.python.library import is_wrapper, real_class
from anfer.ops.python.objects.attributes import special_method
from anfer.ops.python.objects.classes import Class, class_of, construct, sealed_class
from anfer.ops.python.protocols.callbacks import HASHING, may_call_methods
from anfer.ops.python.protocols.errstate import decorate
from anfer.ops.python.protocols.generators import start_generator
from anfer.ops.python.protocols.iteration import collect
from anfer.ops.python.protocols.wrappers import call_wrapper

core.call_object.splits = ()


@core.call_object.elaboration
def _call_object(context: RuleContext, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    callee, *args = operands
    try:
        match contents := context.load(callee.type):
            case Closure():
                return start_generator(context, callee, args, keywords)
            case Opaque() if is_wrapper(contents):
                return (yield from call_wrapper(context, contents, operands, keywords))
            case Opaque(np.errstate) if not keywords:
                return (yield from decorate(context, callee, args))
            case NamespaceValue(Class()):
                return (yield from construct(context, callee, args, keywords))
            case Const(real) if op := primitive_for(real):
                return (yield from context.apply(op, args, keywords))
            case Const(real) if real is vars and len(args) == 1 and type(args[0].type) is Items:
                return (yield from context.apply(core.attribute, [*args, context.constant("__dict__")]))
            case Const(type() as error) if issubclass(error, BaseException):
                context.escape(*[arg.type for arg in args])
                return context.residualize(core.call, operands, Opaque(error), keywords)
        if function := special_method(context, callee.type, "__call__"):
            return (yield from context.call(function, operands, keywords))
        if type(contents) is Opaque and (op := member(real_class(contents) or object, "__call__")):
            return (yield from context.apply(op, operands, keywords))
    except Unknown as gap:
        return context.residualize(
            core.call, operands, context.unknown(str(gap), *[node.type for node in operands]), keywords
        )
    if contents is NONE or class_of(contents) or scalar_kind(contents) or isinstance(contents, Array | Items | Record):
        what = cls.name if (cls := class_of(contents)) else describe(context.export(contents))
        raise Fault(TypeError, "none" if contents is NONE else "type", f"{what} cannot be called")
    return context.call_unknown(operands, keywords)


@primitive(
    "make_set",
    "make_set",
    lambda *items: set(items),
    Syntax("make_set"),
    kind="stateful_eval",
    splits=(),
    effects=HOLDS,
)
def make_set(context: RuleContext, *items: Value) -> Step[Value]:
    yield from may_call_methods(context, items, HASHING)
    return Many(set, join_all(items))


@core.make_dict.stateful_rule
def _make_dict(context: RuleContext, *flat: Value) -> Step[Value]:
    """The core's rule, for keys that may have methods."""
    yield from may_call_methods(context, flat[::2], HASHING)
    return dict_of(context, *flat)


@primitive(
    "yield_from",
    "yield_from",
    None,
    Syntax("yield_from"),
    kind="stateful_eval",
    splits=(),
    effects=OPAQUE,
    raises=always,
)
def yield_from(context: RuleContext, yields: Value, iterable: Value) -> Step[Value]:
    extend_yields(context, yields, (yield from collect(context, iterable, list, eager=False)))
    return ANY


@primitive("import", "import", None, Syntax("import"), kind="elaborate", splits=(), effects=OPAQUE, raises=always)
def import_(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    importer, name, level = (arg.known_value for arg in args)
    return importer.import_module(context, name, level)  # type: ignore[no-any-return]


@function(super, kind="stateful_eval", splits=(1,), effects=HOLDS, inert=True, raises=never, traits={Trait.MOVES})
def super_(context: RuleContext, owner: Value, instance: Value, /) -> Value:
    """Its first field is where the search starts in the instance's method resolution order."""
    cls = sealed_class(context, instance) or class_of(context.load(instance))
    for position, each in enumerate(cls.mro if cls else ()):
        if NamespaceValue(each) is owner or (each.mark is not None and Const(each.mark) is owner):
            return Opaque(super, (Const(position + 1), instance))
    if instance is ANY and type(owner) is NamespaceValue:  # as in `super()`, the class is handed to no one
        return context.unknown("super() of an unknown object")
    raise Unknown("super() of an unknown object")
