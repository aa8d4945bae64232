"""`grad` and its relatives, as analysed code sees them. `anfer.runtime.gradients` has the functions themselves.

`grad(f)` is a partial application of `grad_at`, and so on, so that it is a function value like any other.
"""

from collections.abc import Callable, Sequence
from typing import Any

from anfer import hooks
from anfer.analysis.calls.evaluators import bind
from anfer.analysis.calls.loans import varying
from anfer.analysis.calls.transformed import differentiate, typed_backward
from anfer.analysis.context import Keywords, RuleContext, Step
from anfer.analysis.lattice.functions import Closure, Function, PrimitiveFunction
from anfer.analysis.lattice.notation import describe
from anfer.analysis.lattice.values import (
    ANY,
    NEVER,
    Array,
    Items,
    Record,
    Table,
    Union,
    Value,
    concrete,
    inside,
    is_constant,
    is_leaf,
    members,
    scalar_kind,
)
from anfer.analysis.reporting.faults import Fault, Unknown
from anfer.analysis.services.nodes import retyped
from anfer.ir import core
from anfer.ir.graph import Apply, Graph, Node, Parameter, Signature
from anfer.ir.primitive import OPAQUE, Primitive, always
from anfer.ir.schema import positional_count, split_keywords
from anfer.ir.source import NOWHERE, Span
from anfer.ir.spelling import Function as Spelled
from anfer.ops import cotangents, lending  # noqa: F401
from anfer.ops.declare import primitive
from anfer.ops.nests import branches_of, leaves, rebuilt
from anfer.ops.originals import np

Expansion = Callable[[RuleContext, Sequence[Node], Keywords], Step[Node]]


def _declare(name: str) -> Callable[[Expansion], Primitive]:
    written = Spelled("anfer.runtime.gradients", name)
    return primitive(name, f"anfer.{name}", None, written, kind="elaborate", splits=(), effects=OPAQUE, raises=always)


def _bound(
    context: RuleContext, name: str, args: Sequence[Node], keywords: Keywords, **defaults: Any
) -> Sequence[Node]:
    given = {name: context.constant(default) for name, default in defaults.items()}
    header = Graph(name, signature=Signature(("fun", *defaults), defaults=dict(given)))
    for parameter in header.signature.positional:  # type: ignore[union-attr]
        header.add_parameter(parameter)
    return bind(context, header, (), args, keywords)


def _declare_maker(name: str, call: Primitive, **defaults: Any) -> Primitive:
    def make(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        callee = context.node_for(PrimitiveFunction(call))
        return context.apply(core.partial, [callee, *_bound(context, name, args, keywords, **defaults)])

    return _declare(name)(make)


def _item(context: RuleContext, items: Node, position: int) -> Step[Node]:
    return context.apply(core.tuple_getitem, [items, context.constant(position)])


# What may be differentiated.


def _fault(code: str, message: str, otherwise: Span) -> Fault:
    """A fault that is reported at `otherwise` if no analysed line makes the call, as when Python calls `grad(f)`."""
    fault = Fault(TypeError, code, message)
    fault.fallback = otherwise
    return fault


def _span_of(function: Value) -> Span:
    """Where the first function within it is defined."""
    return next((part.graph.span for part in inside(function) if type(part) is Closure), NOWHERE)


def _chosen(context: RuleContext, function: Node, argnums: Value, count: int) -> list[int]:
    given = context.export(argnums)
    options = given.items if type(given) is Items else [given]
    if not all(map(is_constant, options)):
        raise Unknown("argnums is not a constant")
    numbers = [concrete(option) for option in options]
    if not all(isinstance(number, int | np.integer) and -count <= number < count for number in numbers):
        shown = tuple(numbers) if type(given) is Items else numbers[0]
        problem = f"argnums is {shown!r}, but the call has {count} positional argument{'s' * (count != 1)}"
        raise _fault("argnums", problem, _span_of(function.type))
    positions = [int(number) % count for number in numbers]
    if len(set(positions)) < len(positions):
        raise _fault("argnums", "argnums names an argument twice", _span_of(function.type))
    return positions


def _is_real(value: Value) -> bool:
    return scalar_kind(value) is float or (type(value) is Array and (value.dtype is None or value.dtype.kind == "f"))


def _obstacle(value: Value) -> Value | None:
    """A part of an argument that is a number but no real one, or is unknown, or may hide numbers."""
    if value is NEVER:  # the items of an empty container
        return None
    if is_leaf(value):
        return None if any(map(_is_real, members(value))) else value
    if value is ANY or (isinstance(value, Function) and value.parts):
        return value
    if type(value) is not Union and not branches_of(value) and any(map(_is_real, inside(value))):
        return value  # a set or an iterator has no place for the gradient of a number
    return next(filter(None, map(_obstacle, value.parts[1:] if type(value) is Table else value.parts)), None)


def _check_argument(context: RuleContext, function: Node, arg: Node, position: int) -> None:
    value = context.export(arg.type)
    is_nest = value.parts or value.mutable or type(value) is Items
    found = _obstacle(value) or (None if is_nest or _is_real(value) else value)
    if found is ANY and context.site().span.line:
        raise Unknown("a gradient is asked of a value of unknown type")
    if found is not None:
        what = "an object that anfer does not model" if found is ANY else describe(found)
        problem = f"a gradient needs real floats, but argument {position} {'is' if found is value else 'holds'} {what}"
        advice = "; make it a float, as in 3.0 or x.astype(float)" if is_leaf(found) else ""
        raise _fault("not-differentiable", problem + advice, _span_of(function.type))


def _return_span(call: Apply) -> Span:
    """Where the differentiated function returns."""
    transform = call.args[0]
    assert isinstance(transform, Apply)
    inner = [node.args[0] for node in transform.args[0].type_as(Closure).graph.body if node.primitive is core.call]
    body = inner[-1].type.graph if inner and type(inner[-1].type) is Closure else Graph()
    return next((node.span for node in reversed(list(body.walk())) if node.primitive is core.return_), body.span)


def _check_result(context: RuleContext, call: Apply, has_aux: bool, scalar: bool) -> None:
    options = members(returned := context.export(call.type_as(Items).items[0]))
    if has_aux:
        pairs = [each for each in options if type(each) is Items and len(each.items) == 2]
        if len(pairs) < len(options):
            problem = f"with has_aux the function must return a pair, not {describe(returned)}"
            raise _fault("not-scalar", problem, _return_span(call))
        options = tuple(option for pair in pairs for option in members(pair.items[0]))
    if (
        scalar
        and options
        and not any(each is ANY or (_is_real(each) and not getattr(each, "shape", None)) for each in options)
    ):
        advice = "; sum it, or use jacobian or vjp" if getattr(options[0], "shape", None) else ""
        problem = f"a gradient needs a real scalar result, but the function returns {describe(options[0])}{advice}"
        raise _fault("not-scalar", problem, _return_span(call))


def _name_after(function: Value, args: Sequence[Node]) -> None:
    """The program's parameters are called what the function calls them."""
    while type(function) is not Closure and function.parts and type(function.parts[0]) is PrimitiveFunction:
        function = function.parts[1]
    signature = function.graph.open().signature if type(function) is Closure else None
    for arg, name in zip(args, signature.positional if signature else ()):
        if type(arg) is Parameter:
            arg.name = arg.name or name


def _transformed(
    context: RuleContext, operands: Sequence[Node], keywords: Keywords, deferred: bool
) -> Step[tuple[Node, Node]]:
    """Operands are (function, argnums, has_aux, *args).

    Calls `J(function)`, and gives the result and the backward function.
    """
    function, argnums, aux, *args = operands
    has_aux = yield from context.truth(aux.type)
    if has_aux is None:
        raise Unknown("has_aux is not a constant")
    chosen = _chosen(context, function, argnums.type, positional_count(args, keywords))
    for position in chosen:
        _check_argument(context, function, args[position], position)
    _name_after(function.type, args)
    call = yield from differentiate(context, function, args, keywords, chosen, has_aux, deferred)
    _check_result(context, call, has_aux, not deferred)
    return (yield from _item(context, call, 0)), (yield from _item(context, call, 1))


def _is_single(context: RuleContext, argnums: Node) -> bool:
    return type(context.export(argnums.type)) is not Items


# The calls.


@_declare("value_and_grad_at")
def value_and_grad_at(context: RuleContext, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    result, gradients = yield from _transformed(context, operands, keywords, False)
    if _is_single(context, operands[1]):
        gradients = yield from _item(context, gradients, 0)
    return (yield from context.apply(core.make_tuple, [result, gradients]))


@_declare("grad_at")
def grad_at(context: RuleContext, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    result, gradients = yield from _transformed(context, operands, keywords, False)
    if _is_single(context, operands[1]):
        gradients = yield from _item(context, gradients, 0)
    return (yield from _with_aux(context, operands[2], result, gradients))


def _with_aux(context: RuleContext, has_aux: Node, result: Node, answer: Node) -> Step[Node]:
    if not (yield from context.truth(has_aux.type)):
        return answer
    return (yield from context.apply(core.make_tuple, [answer, (yield from _item(context, result, 1))]))


@_declare("vjp_at")
def vjp_at(context: RuleContext, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    function, _, has_aux, *args = operands
    everything = context.constant(tuple(range(positional_count(args, keywords))))
    result, backward = yield from _transformed(context, [function, everything, has_aux, *args], keywords, True)
    if not (yield from context.truth(has_aux.type)):
        return (yield from context.apply(core.make_tuple, [result, backward]))
    parts = [(yield from _item(context, result, 0)), backward, (yield from _item(context, result, 1))]
    return (yield from context.apply(core.make_tuple, parts))


@_declare("transformed_at")
def transformed_at(context: RuleContext, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    function, _, _, *args = operands
    return (yield from context.call((yield from context.apply(core.J, [function])), args, keywords))


# Outside analysed code, `J` needs the compiler, which stands above this package.
core.J.run = hooks.transformed
core.J.spelling = Spelled("anfer.runtime.gradients", "transformed")


@_declare("vjp")
def vjp(context: RuleContext, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    positional, named = split_keywords(operands, keywords)
    function, has_aux = _bound(context, "vjp", [*positional[:1], *named.values()], keywords, has_aux=False)
    return context.apply(vjp_at, [function, context.constant(None), has_aux, *positional[1:]])


def _jacobian(result: Any, backward: Any, points: Any, single: bool) -> Any:
    """One reverse pass for each element of the result. This function is analysed, and never runs."""
    outputs, inputs = leaves(result, result), leaves(points, points)
    blocks = []
    for place, y in enumerate(outputs):
        tables = [np.zeros((np.size(y), *np.shape(x)), np.asarray(x).dtype) for x in inputs]
        for row in range(np.size(y)):
            seeds = [_unit(other, row if i == place else -1) for i, other in enumerate(outputs)]
            for table, cotangent in zip(tables, leaves(backward(rebuilt(result, seeds)), points)):
                table[row] = cotangent
        block = rebuilt(points, [table.reshape(np.shape(y) + np.shape(x))[()] for table, x in zip(tables, inputs)])
        blocks.append(block[0] if single else block)
    return rebuilt(result, blocks)


def _unit(like: Any, position: int) -> Any:
    return (np.arange(np.size(like)) == position).astype(np.asarray(like).dtype).reshape(np.shape(like))


for _model in (_jacobian, _unit):
    _model.__anfer_model__ = _model  # type: ignore[union-attr]


@_declare("jacobian_at")
def jacobian_at(context: RuleContext, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    function, argnums, has_aux, *args = operands
    result, backward = yield from _transformed(context, operands, keywords, True)
    chosen = _chosen(context, function, argnums.type, positional_count(args, keywords))
    points = yield from context.apply(core.make_tuple, [args[position] for position in chosen])
    output = (yield from _item(context, result, 0)) if (yield from context.truth(has_aux.type)) else result
    given = [output, backward, points, context.constant(_is_single(context, argnums))]
    blocks = yield from context.call(context.constant(_jacobian), given)
    return (yield from _with_aux(context, has_aux, result, blocks))


@_declare("hessian_at")
def hessian_at(context: RuleContext, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    gradient = yield from context.apply(core.partial, [context.node_for(PrimitiveFunction(grad_at)), *operands[:3]])
    return (yield from context.apply(jacobian_at, [gradient, *operands[1:]], keywords))


grad, value_and_grad, jacobian, hessian = (
    _declare_maker(call.name.removesuffix("_at"), call, argnums=0, has_aux=False)
    for call in (grad_at, value_and_grad_at, jacobian_at, hessian_at)
)


# Stopping a gradient, and giving one's own.


def _copied(context: RuleContext, copy: Primitive, nest: Node) -> Step[Node]:
    value = context.export(nest.type)
    if not any(each.parts or each is ANY for each in members(value)) and type(value) is not Record:
        return (yield from context.apply(copy, [nest]))
    copies = yield from context.apply(copy, [(yield from context.apply(leaves, [nest, nest]))])
    return (yield from context.apply(rebuilt, [nest, copies]))


@_declare("stop_gradient")
def stop_gradient(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    if len(args) != 1:
        raise Fault(TypeError, "arity", f"stop_gradient() takes 1 argument, and got {len(args)}")
    return _copied(context, cotangents.detached, args[0])


@_declare("custom_gradient_at")
def custom_gradient_at(context: RuleContext, operands: Sequence[Node], keywords: Keywords) -> Step[Node]:
    """The function gets copies, and its value is copied, so that no later write can reach what `backward` holds."""
    function, like, *args = operands
    count, copies = positional_count(args, keywords), []
    for arg in args[:count]:
        is_plain = not arg.type.holds_references and not is_constant(arg.type)
        copies.append((yield from _copied(context, cotangents.fresh, arg)) if is_plain else arg)
    pair = yield from context.call(function, [*copies, *args[count:]], keywords)
    if not all(type(each) is Items and len(each.items) == 2 for each in members(context.export(pair.type))):
        problem = "a function with a custom gradient must return its value and its backward function"
        raise _fault(
            "custom-gradient", f"{problem}, not {describe(context.export(pair.type))}", _span_of(function.type)
        )
    value, backward = (yield from _item(context, pair, 0)), (yield from _item(context, pair, 1))
    if type(position := concrete(like.type) if is_constant(like.type) else None) is int and position < count:
        checked = yield from context.apply(cotangents.conformed, [value, args[position]])
        value = yield from context.apply(cotangents.gradient_like, [checked, args[position]])
        value = retyped(context, value, varying(context.export(args[position].type)))
    value = yield from _copied(context, cotangents.detached, value)
    given = context.materialise(varying(context.export(value.type)))
    caller = yield from typed_backward(context, backward, given)
    unmarked = yield from context.apply(core.make_tuple, [function, *args[count:]])
    return context.emit(cotangents.with_gradient, [value, caller, backward, unmarked, *args[:count]], given)


custom_gradient = _declare_maker("custom_gradient", custom_gradient_at, like=None)
