"""Lowering definitions: functions, generator expressions, classes and modules. A body is lowered when first needed."""

import __future__

import ast
import builtins
import sys
from collections.abc import Callable, Sequence
from typing import Any, cast

from attrs import evolve

from anfer.analysis.lattice.functions import Closure
from anfer.frontend.lowering import calls, expressions, matching, statements  # noqa: F401  (importing attaches the rules)
from anfer.frontend.lowering.context import NO_VALUE, LoweringContext, Surroundings, literal, token
from anfer.frontend.lowering.expressions import lower
from anfer.frontend.lowering.function_uses import only_called
from anfer.frontend.lowering.scopes import FunctionNode, bindings, body_of, outer_names, parameter_names
from anfer.frontend.lowering.statements import block, leave
from anfer.frontend.lowering.worst_case import worst_case
from anfer.ir import core
from anfer.ir.graph import UNTYPED, Constant, Graph, Node, Signature
from anfer.ir.source import Span
from anfer.ops.python.objects import definitions
from anfer.ops.python.objects.data_model import mangled
from anfer.ops.python.objects.headers import Annotations, Header
from anfer.ops.python.protocols import generators

Captures = Sequence[tuple[str, bool]]  # each name, and whether it is a cell


def function_graph(
    node: FunctionNode,
    around: Surroundings,
    defaults: dict[str, Constant | int],
    captures: Captures = (),
    own_name: str | None = None,
    is_expression: bool = False,
) -> Graph:
    """The graph of a function. In its body `own_name` is the function itself. `is_expression` marks a generator's."""
    args, private = node.args, around.private
    positional, keyword_only = _names(args.posonlyargs + args.args, private), _names(args.kwonlyargs, private)
    rest = mangled(args.vararg.arg, private) if args.vararg else None
    extra = mangled(args.kwarg.arg, private) if args.kwarg else None
    span = Span(around.source, node.lineno, node.col_offset, node.lineno, node.col_offset)
    graph = Graph(getattr(node, "name", "<lambda>"), [], [], None, span, len(captures))
    name = around.prefix + ("<genexpr>" if is_expression else graph.name)
    doc = None if type(node) is ast.Lambda else ast.get_docstring(node, clean=False)  # type: ignore[arg-type]
    graph.signature = Header(positional, rest, keyword_only, extra, len(args.posonlyargs), defaults, name, doc)
    prefix = f"{name}." if is_expression else f"{name}.<locals>."
    graph.lower = lambda: _lower_function(graph, node, around.with_prefix(prefix), captures, own_name)
    graph.worst_case = lambda: worst_case(graph, node, around, captures)
    return graph


def _names(parameters: list[ast.arg], private: str | None) -> tuple[str, ...]:
    names = []
    for each in parameters:
        names.append(mangled(each.arg, private) if private else each.arg)
    return tuple(names)


def _lower_function(
    graph: Graph, node: FunctionNode, around: Surroundings, captures: Captures, own_name: str | None
) -> None:
    body, parameters = body_of(node), parameter_names(node.args)
    bound = bindings(body, around.walrus)
    needs_cell = set(bound.protected)
    graph.rebound = frozenset([name for name, count in bound.counts.items() if count > 1 or name in parameters])
    while True:
        graph.parameters, graph.body, graph.bindings, known = [], [], [], len(needs_cell)
        cx = LoweringContext(around, graph, set(), needs_cell, parameters[0] if parameters else None, function=node)
        if isinstance(node, ast.AsyncFunctionDef):
            raise cx.refuse("`async def`", node)
        for name, is_cell in captures:
            (cx.cells if is_cell else cx.values)[name] = graph.add_parameter(
                name.partition(".")[0], UNTYPED, graph.span
            )
        if own_name:
            cx.values[own_name] = _closure(cx, graph, list(graph.parameters), node)
        for name in parameters:
            cx.declare(name, graph.add_parameter(cx.mangle(name), UNTYPED, graph.span), node)
        for name in bound.locals:
            if name not in parameters:
                cx.declare(name, NO_VALUE, node)
        if graph.generator:
            cx.yields = cx.emit(generators.open_generator, [], node)
        block(cx, body)
        if not cx.ended:
            leave(cx, literal(None), body[-1])
        if len(needs_cell) == known and graph.generator == cx.is_generator:
            return
        graph.generator = cx.is_generator


def module_graph(tree: ast.Module, around: Surroundings) -> Graph:
    """A function of no parameters that runs a module's top-level code."""
    graph = Graph("<module>", span=Span(around.source, 1, 0, 1, 0), signature=Signature())
    start = ast.Pass(lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)
    needs_cell: set[str] = set()
    while True:
        graph.body, graph.bindings, known = [], [], len(needs_cell)
        cx = LoweringContext(around, graph, set(), needs_cell)
        block(cx, tree.body)
        if not cx.ended:
            leave(cx, literal(None), start)
        if len(needs_cell) == known:
            return graph


def default_expressions(args: ast.arguments) -> dict[str, ast.expr]:
    if not (args.defaults or args.kw_defaults):
        return {}
    positional = [*args.posonlyargs, *args.args]
    pairs = [
        *zip(positional[len(positional) - len(args.defaults) :], args.defaults),
        *zip(args.kwonlyargs, args.kw_defaults),
    ]
    return {parameter.arg: default for parameter, default in pairs if default}


def _annotation_expressions(node: ast.FunctionDef | ast.AsyncFunctionDef) -> dict[str, ast.expr]:
    """In the order of `__annotations__`."""
    args = node.args
    every = filter(None, [*args.args, *args.posonlyargs, args.vararg, *args.kwonlyargs, args.kwarg])
    pairs = [*[(each.arg, each.annotation) for each in every], ("return", node.returns)]
    return {name: source for name, source in pairs if source}


def _closure(cx: LoweringContext, graph: Graph, captured: list[Node], at: ast.AST) -> Node:
    function = Constant(graph, Closure(graph, ()))
    return cx.emit(core.closure, [function, *captured], at) if captured else function


def _function(
    cx: LoweringContext, node: FunctionNode, own_name: str | None = None, is_expression: bool = False
) -> Node:
    captured: list[Node] = []
    captures: list[tuple[str, bool]] = []
    capturable = len(cx.values) + len(cx.cells) > len(cx.class_aliases)
    names, rebound = outer_names(node, cx.around.walrus) if capturable else ([], set())
    cx.needs_cell.update(name for name in rebound if name in cx.values)
    if own_name not in names or own_name not in cx.values or cx.loop:
        own_name = None
    elif not (cx.around.module.takes_stand_ins or node in only_called(node)):
        own_name = None  # its body needs the very object, and not another closure of the same values
    for name in names:
        if name != own_name and (found := cx.capture(name)):
            captured.append(found[0])
            captures.append((name, found[1]))
    defaults: dict[str, Constant | int] = {}
    for name, source in default_expressions(node.args).items():
        value = expressions.argument(cx, source)
        defaults[cx.mangle(name)] = value if isinstance(value, Constant) else len(captured)
        if not isinstance(value, Constant):
            captured.append(value)
            captures.append((f"{name}.default", False))

    def capture(value: Node) -> int:
        captured.append(value)
        captures.append((f"unused.{len(captured)}", False))
        return len(captured) - 1

    annotations = _annotations(cx, node, capture)
    if not (captured or is_expression) and _is_an_object(cx, node):
        capture(literal(None))  # with nothing captured it would be a constant, and each `def` must make a new object
    graph = function_graph(node, cx.around.within(node), defaults, captures, own_name, is_expression)
    if annotations:
        graph.signature = evolve(cast(Header, graph.signature), annotations=annotations)
    cx.around.module.defines(graph, node)
    return _closure(cx, graph, captured, node)


def _is_an_object(cx: LoweringContext, node: FunctionNode) -> bool:
    """Whether it is made anew in each call of another function, and a program may do more than call it."""
    if cx.function is None or cx.around.module.takes_stand_ins:
        return False
    if cx.only_called is None:
        cx.only_called = only_called(cx.function)
    return node not in cx.only_called or bool(cx.class_aliases)


def _annotations(cx: LoweringContext, node: FunctionNode, capture: Callable[[Node], int]) -> Annotations | None:
    """The closure captures those that need local variables. One that calls a function is computed in any case."""
    scope = cx.around.module.annotation_globals()
    if scope is None or isinstance(node, ast.Lambda) or not (written := _annotation_expressions(node)):
        return None
    is_kept, entries = _is_an_object(cx, node), []
    for name, source in written.items():
        text, inner = ast.unparse(source), list(ast.walk(source))
        names = {each.id for each in inner if type(each) is ast.Name}
        if scope.get("annotations") is __future__.annotations:
            text = repr(text)
        elif sys.version_info >= (3, 14) or type(source) is ast.Starred:  # 3.14 computes them only when they are read
            return None
        elif ast.Call in map(type, inner) or (is_kept and not all(_is_global(cx, scope, each) for each in names)):
            text = f"_captured[{capture(lower(cx, source))}]"
        entries.append(f"{cx.mangle(name)!r}: {text}")
    return Annotations(compile(f"{{{', '.join(entries)}}}", "<annotations>", "eval"), scope) if is_kept else None


def _is_global(cx: LoweringContext, scope: dict[str, Any], name: str) -> bool:
    """Whether the name means a global or a builtin here, and not a variable of this function or of one around it."""
    is_local = cx.resolve(name) in cx.values or cx.resolve(name) in cx.cells
    return not is_local and (name in scope or hasattr(builtins, name))


@expressions.lowers(ast.Lambda)
def _lambda(cx: LoweringContext, node: ast.Lambda) -> Node:
    return _function(cx, node)


@expressions.lowers(ast.GeneratorExp)
def _generator_expression(cx: LoweringContext, node: ast.GeneratorExp) -> Node:
    """A call of a generator function that takes the first iterable."""

    def placed(made: Any) -> Any:
        return ast.copy_location(made, node)

    inner = list(ast.walk(node))
    if any(isinstance(each, ast.NamedExpr) for each in inner):
        raise cx.refuse("`:=` in a generator expression", node)
    name, taken = "iterable", {each.id for each in inner if isinstance(each, ast.Name)}
    while name in taken:
        name += "_"
    body: ast.stmt = placed(ast.Expr(placed(ast.Yield(node.elt))))
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            body = placed(ast.If(test, [body], []))
        iterable = placed(ast.Name(name, ast.Load())) if clause is node.generators[0] else clause.iter
        body = placed((ast.AsyncFor if clause.is_async else ast.For)(clause.target, iterable, [body], []))
    parameters = ast.arguments([], [ast.arg(name)], None, [], [], None, [])
    first = lower(cx, node.generators[0].iter)
    function = _function(cx, placed(ast.FunctionDef("generate", parameters, [body], [])), is_expression=True)
    return cx.emit(core.call, [function, first], node)


def _decorated(cx: LoweringContext, value: Node, decorators: Sequence[Node], node: Any) -> None:
    for decorator, source in reversed(list(zip(decorators, node.decorator_list))):
        value = cx.emit(core.call, [decorator, value], source)
    cx.assign(node.name, value, node)


@statements.lowers(ast.FunctionDef, ast.AsyncFunctionDef)
def _definition(cx: LoweringContext, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    decorators = [lower(cx, decorator) for decorator in node.decorator_list]
    plain = not decorators and node.name not in cx.class_aliases
    _decorated(cx, _function(cx, node, node.name if plain else None), decorators, node)
    if plain and node.name in cx.values and not cx.loop and node.name in outer_names(node, cx.around.walrus)[0]:
        cx.capture(node.name)  # it refers to itself, which holds only while the name is not rebound


@statements.lowers(ast.ClassDef)
def _class(cx: LoweringContext, node: ast.ClassDef) -> None:
    decorators = [lower(cx, decorator) for decorator in node.decorator_list]
    outer = cx.around, cx.class_aliases
    cx.around = cx.around.within(node)
    bases = [lower(cx, base) for base in node.bases]
    options = [lower(cx, keyword.value) for keyword in node.keywords]
    names = bindings(node.body, cx.around.walrus).locals
    cx.around = evolve(cx.around, private=node.name, owner=node, prefix=f"{cx.around.prefix}{node.name}.")
    cx.class_aliases = {name: cx.hidden_variable(name, node) for name in names}
    block(cx, node.body)
    members = [
        cx.values.pop(alias) if alias in cx.values else cx.emit(core.cell_get, [cx.cells[alias]], node)
        for alias in cx.class_aliases.values()
    ]
    definition = definitions.Definition(node, cx.around.module, tuple(map(cx.mangle, names)), outer[0].prefix)
    cx.around, cx.class_aliases = outer
    if not cx.ended:
        _decorated(
            cx,
            cx.emit(definitions.define_class, [token(definition), *bases, *options, *members], node),
            decorators,
            node,
        )
