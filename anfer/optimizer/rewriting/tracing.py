"""From the function or the graph that a user writes to the pattern that it stands for."""

import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any

from anfer.analysis.terms import Operand
from anfer.ir import core
from anfer.ir.callgraph import callee_of
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Constant, Graph, Node
from anfer.ir.primitive import primitive_for
from anfer.ir.schema import split_keywords
from anfer.ir.traits import Trait
from anfer.optimizer.rewriting.patterns import Anything, Pattern, Rest, as_pattern, is_operation
from anfer.optimizer.rewriting.vocabulary import call, either, var

_LIBRARIES = ("anfer", "numpy")


def as_function(given: Any) -> Any:
    """A graph, or a program, as the function that applies its primitives to whatever it is given."""
    graph = given if isinstance(given, Graph | Pattern) else getattr(given, "graph", None)
    if not isinstance(graph, Graph):
        return given

    def replay(*args: Any) -> Any:
        return _replay(graph, args)

    names = [
        p.name if p.name and p.name.isidentifier() else f"input{at}" for at, p in enumerate(graph.open().parameters)
    ]
    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in names]
    replay.__signature__, replay.__name__ = inspect.Signature(parameters), graph.name or "<lambda>"  # type: ignore[attr-defined]
    return replay


def _replay(graph: Graph, args: Sequence[Any]) -> Any:
    values: dict[Node, Any] = dict(zip(graph.parameters, args))
    for node in graph.body:
        primitive, given, keywords = node.as_written()  # `axis=-1` holds for other ranks too
        operands, named = split_keywords(
            [arg.value if type(arg) is Constant else values[arg] for arg in given], keywords
        )
        if node.primitive is core.return_:
            return operands[0]
        if node.regions or node.primitive in core.EXITS:
            break
        if callee := callee_of(node):
            values[node] = _replay(callee, operands[1:])
        elif node.primitive in (core.make_tuple, core.passing_list, core.assume):
            values[node] = node.primitive.run(*operands)  # type: ignore[misc]
        else:
            values[node] = primitive(*operands, **named)
    raise refusal("rule", f"the graph {graph.name} has control flow, so it cannot be part of a rule")


def trace_pattern(function: Any) -> tuple[list[Pattern], list[str]]:
    """The pattern of each output, and the names of the function's parameters."""
    if isinstance(function, Pattern | tuple):
        return outputs_of(function), []
    if not callable(function):
        raise refusal("rule", f"a pattern is a function, a graph or an expression, not {type(function).__name__}")
    parameters = inspect.signature(function).parameters.values()
    args: list[Pattern] = []
    named: dict[str, Pattern] = {}
    for each in parameters:
        variable = var(each.name, Anything() if each.default is each.empty else as_pattern(each.default))
        if each.kind is each.VAR_KEYWORD:
            raise refusal("rule", f"a pattern cannot take **{each.name}; use `with_extras`")
        if each.kind is each.KEYWORD_ONLY:
            named[each.name] = variable
        else:
            args.append(Rest(each.name) if each.kind is each.VAR_POSITIONAL else variable)
    return outputs_of(traced(function, *args, **named)), [each.name for each in parameters]


def traced(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    try:
        return with_names(function, _visible)(*args, **kwargs)
    except AnferError:
        raise
    except Exception as error:
        raise refusal("rule", f"the pattern cannot be built: {type(error).__name__}: {error}") from None


def outputs_of(result: Any) -> list[Pattern]:
    outputs = [as_pattern(each) for each in (result if type(result) is tuple else (result,))]
    for output in outputs or [as_pattern(())]:
        if not is_operation(output):
            raise refusal("rule", f"a pattern must be an operation or a call, and {output!r} is not")
    return outputs


def with_names(function: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of a user's function, which sees the globals and the captured variables that it names as changed."""
    if not inspect.isfunction(function) or _is_library(function):
        return function
    code, scope = function.__code__, function.__globals__
    names = {name: new for name in code.co_names if name in scope and (new := change(scope[name])) is not scope[name]}
    cells = tuple([_changed_cell(cell, change) for cell in function.__closure__ or ()])
    copy = types.FunctionType(code, scope | names if names else scope, None, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _is_library(function: Any) -> bool:
    return (function.__module__ or "").partition(".")[0] in _LIBRARIES


def _changed_cell(cell: types.CellType, change: Callable[[Any], Any]) -> types.CellType:
    try:
        return cell if (new := change(cell.cell_contents)) is cell.cell_contents else types.CellType(new)
    except ValueError:  # not yet assigned
        return cell


def as_op(function: Any) -> Any:
    """The function of a dialect would compute with a pattern or a capture, where its op builds on it."""
    op = primitive_for(function)
    return op if op and Trait.DIALECT in op.traits else function


def _visible(function: Any) -> Any:
    """In a pattern, a user's function matches a call of itself, or its own body."""
    if not inspect.isfunction(function) or _is_library(function) or primitive_for(function):
        return as_op(function)

    @functools.wraps(function)
    def both(*args: Any, **kwargs: Any) -> Any:
        if not any(isinstance(arg, Operand) for arg in (*args, *kwargs.values())):
            return function(*args, **kwargs)
        called = call(function, *args, **kwargs)
        try:
            body = with_names(function, _visible)(*args, **kwargs)
        except Exception:  # it does what no pattern can, such as branching on an operand
            return called
        if isinstance(body, Pattern) and is_operation(body):
            return either(call=called, body=body)
        return body if type(body) is tuple else called

    both.__anfer_function__ = function  # type: ignore[attr-defined]
    return both
