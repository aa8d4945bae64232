"""The places in a function's source that have a type, and where in a context to find it.

An application has a span, in any language. Python's names, parameters and conditional expressions are not
applications, so their nodes are found by laying the syntax tree over the graph.
"""

from __future__ import annotations

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator

from attrs import frozen

from anfer.analysis.lattice.values import Value, abstract
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Node
from anfer.ir.source import Source, Span
from anfer.runtime.recording import Context, expressions_of

Definition = ast.FunctionDef | ast.Lambda | ast.GeneratorExp


@frozen
class Spot:
    """The value of `node`, as `user` sees it if there is one. Without a node, all that `variable` ever holds."""

    span: Span
    node: Node | None = None
    user: Apply | None = None
    variable: str | None = None
    assigned: bool = False
    later: bool = False  # the node was made earlier, so an object may have changed since

    def value_in(self, context: Context) -> Value | None:
        if self.node is None:
            return context.variables.get(self.variable or "")
        if self.user is None and isinstance(self.node, Constant):
            return self.node.type
        if self.user is None:
            value = context.values.get(self.node)
            return (
                context.variables.get(self.variable or "") if self.later and value and value.holds_contents else value
            )
        operands = context.operands.get(self.user)
        return operands[self.user.args.index(self.node)] if operands else None


def definitions_in(source: Source) -> dict[tuple[int, int], Definition]:
    """By the line and offset at which they begin. There are none if the text is not Python."""
    text = source.text if source.cell is None else re.sub("^[%!]", "#", source.text, flags=re.MULTILINE)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return {}
    return {(node.lineno, node.col_offset): node for node in ast.walk(tree) if isinstance(node, Definition)}


def bindings_of(function: Graph) -> dict[str | None, dict[Node, None]]:
    """The nodes that each variable is given, in order."""
    found: dict[str | None, dict[Node, None]] = defaultdict(
        dict, {each.name: {each: None} for each in function.parameters}
    )
    for region in (function, *(region for node in function.walk() for region in node.regions)):
        for name, node in region.bindings:
            found[name][node] = None
    return found


def spots_of(function: Graph, definition: Definition | None) -> list[Spot]:
    """In source order, each before those inside it."""
    source = function.span.source
    spots = {
        span: Spot(span, node) for span, node in expressions_of(function).items() if span.source is source and span.line
    }
    if definition is not None:
        spots = {spot.span: spot for spot in _Overlay(function, spots).spots_in(definition)}
    return sorted(spots.values(), key=lambda spot: (*spot.span[1:3], -spot.span.end_line, -spot.span.end_offset))


class _Overlay:
    def __init__(self, function: Graph, applications: dict[Span, Spot]) -> None:
        self.function, self.applications = function, applications
        self.ending: dict[tuple[int, int], list[Apply]] = defaultdict(list)
        self.bound = bindings_of(function)
        self.taken: set[tuple[Apply, int]] = set()
        self.found: dict[ast.AST, Spot] = {}
        for node in function.walk():
            self.ending[node.span.end_line, node.span.end_offset].append(node)

    def span(self, at: ast.AST) -> Span:
        return Span(self.function.span.source, at.lineno, at.col_offset, at.end_lineno, at.end_col_offset)  # type: ignore[attr-defined]

    def spots_in(self, definition: Definition) -> Iterator[Spot]:
        if not isinstance(definition, ast.GeneratorExp):
            parameters = {parameter.name: parameter for parameter in self.function.parameters}
            for arg in ast.walk(definition.args):
                if isinstance(arg, ast.arg) and arg.arg in parameters:
                    yield Spot(self.span(arg), parameters[arg.arg], variable=arg.arg)
        match definition:
            case ast.FunctionDef(body=body):
                for statement in body:
                    self.visit(statement, ())
            case ast.Lambda(body=result):
                self.visit(result, (definition, result))
            case _:
                for part in ast.iter_child_nodes(definition):
                    self.visit(part, ())
        yield from (spot for spot in self.found.values() if spot.node or self.bound[spot.variable])

    def visit(self, node: ast.AST, around: tuple[ast.AST, ...]) -> None:
        """`around` is what encloses the node within its statement, innermost last."""
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            return
        if not isinstance(node, ast.Lambda):
            inner = (node,) if isinstance(node, ast.stmt) else (*around, node) if hasattr(node, "lineno") else around
            for child in ast.iter_child_nodes(node):
                self.visit(child, inner)
        if isinstance(node, ast.expr) and (spot := self.expression(node, around)):
            self.found[node] = spot
        match node:
            case ast.Assign([ast.Name() as target], ast.Name() as value) if self.found[value].node is None:
                self.rename(target, value)
            case ast.Assign(targets, value):
                for target in targets:
                    self.assign(target, self.found.get(value) or self.literal(value))
            case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
                self.assign(target, self.found.get(value) or self.literal(value))
            case ast.AugAssign(target):
                self.assign(target, self.applications.get(self.span(node)))
            case (
                ast.For(target, source) | ast.comprehension(target, source) | ast.withitem(source, ast.expr() as target)
            ):
                for owner in self.structured(source, core.for_each, core.with_)[:1]:
                    self.assign(target, Spot(owner.span, owner.regions[0].parameters[0]))

    def assign(self, target: ast.expr, value: Spot | None) -> None:
        """An item of an array takes the array's dtype, and not the type of what it is given."""
        if value is not None and value.node is not None and not isinstance(target, ast.Subscript):
            name = target.id if isinstance(target, ast.Name) else None
            self.found[target] = Spot(self.span(target), value.node, value.user, name, assigned=name is not None)

    def literal(self, node: ast.expr) -> Spot | None:
        match node:
            case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
                return Spot(self.span(node), Constant(None, abstract(ast.literal_eval(node))))
        return None

    def rename(self, target: ast.Name, value: ast.Name) -> None:
        """`a = b` is no application. Its value is the node that has both names, if only one has."""
        shared = [node for node in self.bound[target.id] if self.is_called(node, value.id)]
        if len(shared) == 1 and not isinstance(shared[0], Constant):
            for name in (target, value):
                self.found[name] = Spot(self.span(name), shared[0], None, name.id, name is target, later=True)

    def is_called(self, node: Node, name: str) -> bool:
        return node.name == name or node in self.bound[name]

    def expression(self, node: ast.expr, around: tuple[ast.AST, ...]) -> Spot | None:
        span = self.span(node)
        if result := self.outcome(node):
            return Spot(span, result)
        own = self.applications.get(span)
        if isinstance(node, ast.Name):
            stored = isinstance(node.ctx, ast.Store)
            return Spot(span, own.node, None, node.id, stored) if own else self.read(node, around)
        if own is None and isinstance(node, ast.Call | ast.Attribute):  # in a chain of methods, on a later line
            own = next(filter(None, (self.applications.get(each.span) for each in self.at(node))), None)
        return own and Spot(span, own.node)

    def outcome(self, node: ast.expr) -> Node | None:
        """The result of the branch or the loop that an expression became."""
        match node:
            case ast.IfExp(test) | ast.BoolOp(_, [test, *_]):
                owners = self.structured(test, core.cond)
            case ast.Compare(_, [_, _, *_]):
                owners = self.structured(node, core.cond)
            case ast.Call(ast.Name("sum" | "any" | "all"), [ast.GeneratorExp(_, [clause, *_])]):
                loops = self.structured(clause.iter, core.for_each)
                folded = (loop.results[0] for loop in loops if loop.results and loop.results[0].name in _FOLDS)
                return next(folded, None)
            case _:
                return None
        return next((owner.results[-1] for owner in owners if owner.results), None)

    def read(self, name: ast.Name, around: tuple[ast.AST, ...]) -> Spot:
        """A name is an operand of the nearest application around it that has one so called, and not yet taken."""
        if isinstance(name.ctx, ast.Load):
            for outer in (name, *reversed(around)):
                for user in self.users_at(outer):
                    for index, arg in enumerate(user.args):
                        if (user, index) not in self.taken and self.is_called(arg, name.id):
                            self.taken.add((user, index))
                            return Spot(self.span(name), arg, user, name.id)
        return Spot(self.span(name), variable=name.id)

    def users_at(self, node: ast.AST) -> list[Apply]:
        """The branches of a conditional expression end at the place of the test that chose them."""
        match node:
            case ast.IfExp(test) | ast.BoolOp(_, [*_, test, _]):
                return [each for each in self.at(test) if each.primitive is core.yield_]
            case ast.Assign(targets):
                return [each for target in targets for each in self.at(target)]
        return self.at(node)

    def at(self, node: ast.AST) -> list[Apply]:
        span = self.span(node)
        same_end = self.ending.get(span[3:], ())
        if isinstance(node, ast.Call | ast.Attribute):
            return [each for each in same_end if each.span[1:3] >= span[1:3]]
        return [each for each in same_end if each.span == span]

    def structured(self, node: ast.AST, *primitives: object) -> list[Apply]:
        return [each for each in self.at(node) if each.primitive in primitives]


_FOLDS = ("total", "found", "holds")  # what the front end calls the running answers of `sum`, `any` and `all`
