"""Typed graphs from text. Nothing in the text is run, and nothing that it names is imported."""

import ast
import base64
import binascii
import math
import struct
import warnings
from typing import Any

import numpy as np
from attrs import astuple

from anfer import limits
from anfer.analysis.canonical import canonicalize
from anfer.analysis.constants import constant
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.lattice.functions import Closure, PrimitiveFunction
from anfer.analysis.lattice.reading import NotationError, read
from anfer.analysis.lattice.values import ANY, NEVER, Const, Items, Value
from anfer.backend.recipes import Rebuilt, Recipe
from anfer.ir import core
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import UNTYPED, Apply, Constant, Graph, Imported, Node, Result, Signature, link_users
from anfer.ir.primitive import Primitive
from anfer.ir.source import Source, Span
from anfer.ir.verify import verify
from anfer.ir_text.names import FORMAT, foreign_primitive, member_named, operator_hint, primitive_named
from anfer.ir_text.operands import check_operands
from anfer.jobs import working
from anfer.ops.python.library import library_value
from anfer.ops.python.objects.headers import Header

_CONSTRUCTORS: dict[str, Any] = {kind.__name__: kind for kind in (float, complex, slice, range, set, frozenset)}


def read_ir(text: str, path: str = "<text IR>") -> Graph:
    """The entry graph, which is the first function of the text."""
    if len(text) > limits.TEXT_IR_BYTES:
        raise refusal("limit", f"{path} is larger than {limits.TEXT_IR_BYTES >> 20} MiB")
    source = Source(path, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    with working():
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(source.text)
        except SyntaxError as error:
            line, column = error.lineno or 1, error.offset or 1
            raise refusal("ir", f"this is not text IR: {error.msg}", source.span(line, column, line, column)) from None
        except (RecursionError, MemoryError, ValueError) as error:
            raise refusal("ir", f"{path} is not text IR: {error or 'it is nested too deeply'}") from None
        return _Reader(source).program(tree)


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.shared: dict[str, Constant] = {}
        self.slots: dict[tuple[Any, str], Slot] = {}
        self.foreign: dict[tuple[str, ...], Primitive] = {}
        self.values: dict[str, Node] = {}
        self.regions: dict[str, ast.FunctionDef] = {}

    def span(self, at: Any) -> Span:
        return Span(self.source, at.lineno, at.col_offset, at.end_lineno, at.end_col_offset)

    def flaw(self, problem: str, at: ast.AST) -> AnferError:
        return refusal("ir", problem, self.span(at))

    def program(self, tree: ast.Module) -> Graph:
        match tree.body:
            case [ast.Expr(ast.Call(ast.Name("anfer_ir"), [ast.Constant(version)])) as head, *statements]:
                if version != FORMAT:
                    raise self.flaw(f"this text IR has format {version!r}, and this anfer reads format {FORMAT}", head)
            case _:
                raise refusal("ir", f"{self.source.path} is not text IR, which begins with anfer_ir({FORMAT})")
        definitions = [node for node in statements if isinstance(node, ast.FunctionDef)]
        if not definitions:
            raise self.flaw("the text defines no function", head)
        graphs = [Graph(node.name, span=self.span(node)._replace(end_line=node.lineno)) for node in definitions]
        self.shared = {graph.name: Constant(graph, Closure(graph, ())) for graph in graphs}
        for node in statements:
            match node:
                case ast.AnnAssign(ast.Name(name), annotation, value) if value and name not in self.shared:
                    self.shared[name] = Constant(self.real(value), self.type(annotation), name)
                case ast.FunctionDef(name) if self.shared[name].value.span.line == node.lineno:
                    pass
                case _:
                    raise self.flaw("expected data or a function, with a name of its own", node)
        for graph, definition in zip(graphs, definitions):
            self.function(graph, definition)
        for graph in graphs:
            verify(graph, linked=False, alone=True)
            check_operands(graph)
            for application in graph.walk():
                canonicalize(application)
                application.hint = application.hint or operator_hint(application)
            link_users(graph)
        return graphs[0]

    def function(self, graph: Graph, definition: ast.FunctionDef) -> None:
        self.values, self.regions = {}, {}
        for decorator in definition.decorator_list:
            match decorator:
                case ast.Name("generator"):
                    graph.generator = True
                case ast.Call(ast.Name("captures"), [ast.Constant(int(count))]):
                    graph.captures = count
                case ast.Call(ast.Name("signature"), [*fields, ast.Dict(keys, values)]) if len(fields) == 5:
                    defaults = {key and self.real(key): self.default(value) for key, value in zip(keys, values)}
                    graph.signature = Signature(*map(self.real, fields), defaults)  # type: ignore[call-arg]
                case ast.Call(ast.Name("named"), [ast.Constant(str(name)), ast.Constant(str() | None as doc)]) if (
                    type(graph.signature) is Signature
                ):
                    graph.signature = Header(*astuple(graph.signature, recurse=False), name, doc)  # type: ignore[call-arg]
                case _:
                    raise self.flaw("unknown decorator", decorator)
        self.region(graph, definition)
        if not _fits(graph):
            raise self.flaw(f"the decorators of {graph.name} do not fit its parameters", definition)

    def default(self, node: ast.expr) -> Constant | int:
        match node:
            case ast.Call(ast.Name("capture"), [ast.Constant(int(index))]):
                return index
        return self.constant(node)

    def type(self, annotation: ast.expr | None) -> Value:
        try:
            return read(annotation) if annotation else ANY
        except NotationError as error:
            raise self.flaw(str(error), annotation) from None  # type: ignore[arg-type]

    def define(self, name: str, node: Node, at: ast.AST) -> None:
        if self.values.setdefault(name, node) is not node:
            raise self.flaw(f"{name} is defined twice", at)

    def region(self, graph: Graph, definition: ast.FunctionDef) -> Graph:
        for each in definition.args.args:
            self.define(each.arg, graph.add_parameter(each.arg, self.type(each.annotation), self.span(each)), each)
        declared: dict[str, Value] = {}
        for statement in definition.body:
            match statement:
                case ast.FunctionDef(name):
                    self.regions[name] = statement
                case ast.AnnAssign(ast.Name(name), annotation, None):
                    declared[name] = self.type(annotation)
                case ast.AnnAssign(ast.Name(name), annotation, ast.expr() as value):
                    node = self.application(value, graph)
                    node.type, node.name = self.type(annotation), None if _is_temporary(name) else name
                    self.define(name, node, statement)
                case ast.Assign([ast.List(targets)], value) if all(isinstance(t, ast.Name) for t in targets):
                    node = self.application(value, graph)
                    names = [ast.unparse(target) for target in targets]
                    node.results = tuple(
                        Result(node, None if _is_temporary(name) else name, declared.get(name, ANY), node.span)
                        for name in names
                    )
                    for name, result in zip(names, node.results):
                        self.define(name, result, statement)
                case ast.Expr(value):
                    node = self.application(value, graph)
                    node.type = UNTYPED if node.regions else NEVER if node.primitive in core.EXITS else ANY
                case _:
                    raise self.flaw("expected an application or a region", statement)
        return graph

    def application(self, source: ast.expr, graph: Graph) -> Apply:
        regions: list[ast.expr] = []
        call, unresolved = source, False
        if isinstance(call, ast.Subscript):
            regions = call.slice.elts if isinstance(call.slice, ast.Tuple) else [call.slice]
            call = call.value
        match call:
            case ast.Call(ast.Name("doubtful"), [inner]):
                call, unresolved = inner, True
        if not isinstance(call, ast.Call):
            raise self.flaw("expected an application", source)
        args = [self.operand(arg) for arg in (*call.args, *[word.value for word in call.keywords if word.arg])]
        keywords = tuple(word.arg for word in call.keywords if word.arg)
        for word in call.keywords:
            keywords = keywords if word.arg else self.real(word.value)
        if not (isinstance(keywords, tuple) and all(isinstance(word, str) for word in keywords)):
            raise self.flaw("keywords are a tuple of strings", call)
        if member := member_named(ast.unparse(call.func)):
            args.insert(min(1, len(call.args)), constant(member[1]))
        node = Apply(
            member[0] if member else self.primitive(call.func),
            args,
            keywords,
            self.span(source),
            graph,
            unresolved=unresolved,
        )
        for region in regions:
            if (definition := self.regions.pop(ast.unparse(region), None)) is None:
                raise self.flaw("this is not a region that is defined and still unused", region)
            node.regions += (self.region(Graph(), definition),)
        graph.body.append(node)
        return node

    def primitive(self, node: ast.expr) -> Primitive:
        match node:
            case ast.Call(
                ast.Name("foreign"), [ast.Constant(str(name)), ast.Constant(str(module)), ast.Constant(str(at))]
            ):
                self.check_name(module, at, node)
                return self.foreign.setdefault((name, module, at), foreign_primitive(name, module, at))
        found = primitive_named(ast.unparse(node))
        if found is None or found is core.call_object:
            raise self.flaw(f"{ast.unparse(node)} is not a primitive", node)
        return found

    def check_name(self, module: str, name: str, at: ast.AST) -> None:
        if not all(part.isidentifier() for part in [*module.split("."), *(name.split(".") if name else ())]):
            raise self.flaw(f"{module}:{name} cannot be imported by that name", at)

    def operand(self, node: ast.expr) -> Node:
        if isinstance(node, ast.Name) and node.id in self.values:
            return self.values[node.id]
        return self.constant(node)

    def constant(self, node: ast.expr) -> Constant:
        match node:
            case ast.Attribute(ast.Name("program"), name) if name in self.shared:
                return self.shared[name]
            case ast.Tuple(items):
                parts = [self.constant(item) for item in items]
                return Constant(tuple(part.value for part in parts), Items(tuple, tuple(part.type for part in parts)))
        real = self.real(node)
        if isinstance(real, Primitive):
            return Constant(real.run or real, PrimitiveFunction(real))
        return Constant(real, Const(real) if isinstance(real, Slot) or real is core.UNBOUND else library_value(real))

    def real(self, node: ast.expr) -> Any:
        try:
            return self._real(node)
        except (TypeError, ValueError, OverflowError, SyntaxError, BufferError, binascii.Error) as error:
            raise self.flaw(f"bad constant: {error}", node) from None

    def _real(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
                return -value
            case ast.Name("UNBOUND" | "UNNAMED" as name):
                return core.Marker[name]
            case ast.Attribute(ast.Name("program"), name) if name in self.shared:
                return self.shared[name].value
            case ast.Tuple(items) | ast.List(items):
                reals = [self.constant(item).value for item in items]
                return tuple(reals) if isinstance(node, ast.Tuple) else reals
            case ast.Dict(keys, values) if None not in keys:
                return {self.real(key): self.constant(value).value for key, value in zip(keys, values) if key}
            case ast.Call(ast.Name("primitive"), [name]):
                return self.primitive(name)
            case ast.Call(ast.Name("set" | "frozenset" as name), [ast.List() as items]):
                return _CONSTRUCTORS[name](self.real(items))
            case ast.Call(ast.Name(name), args) if name not in ("set", "frozenset"):
                return self.made(name, [self.real(arg) for arg in args], node)
            case ast.Name(name):
                raise self.flaw(f"{name} is not defined", node)
        raise self.flaw("expected a value or a constant", node)

    def made(self, name: str, args: list[Any], at: ast.AST) -> Any:
        match name, args:
            case "float", ["nan"]:
                return math.nan  # one object, as `np.nan` is: containers compare their items by identity first
            case _ if name in _CONSTRUCTORS:
                return _CONSTRUCTORS[name](*args)
            case "dtype", [str(dtype)]:
                return np.dtype(dtype)
            case "scalar", [str(dtype), bool() | int() | float() | complex() as number] if (
                np.dtype(dtype).kind in "biufc"
            ):
                return np.dtype(dtype).type(number)
            case "array", [str(dtype), tuple(shape), "C" | "F" as order, str(content)]:
                flat = np.frombuffer(base64.b64decode(content, validate=True), np.dtype(dtype))
                return flat.reshape(shape, order=order).copy(order)
            case "view", [np.ndarray() as memory, str(dtype), tuple(shape), int(offset), tuple(strides)] if (
                not np.dtype(dtype).hasobject
                and memory.size
                and _fits_inside(memory, np.dtype(dtype), shape, offset, strides)
            ):
                return np.ndarray(shape, dtype, memory, offset, strides)
            case "read_only", [np.ndarray() as array]:
                array.flags.writeable = False
                return array
            case "bits", [str(digits)] if len(digits) == 16 and digits.isalnum():
                return struct.unpack(">d", bytes.fromhex(digits))[0]
            case "reduced", [maker, tuple(given), state, dict(fields), list(items), list(entries), *base] if (
                len(base) < 2
                and all(type(key) is str for key in fields)
                and all(type(entry) is tuple and len(entry) == 2 for entry in entries)
            ):
                return maker if maker is core.UNNAMED else Recipe(maker, given, state, fields, items, entries, *base)
            case "imported", [str(module), str(qualified)]:
                self.check_name(module, qualified, at)
                return Imported(module, qualified)
            case "instance", [Imported() | core.UNNAMED as kind, dict(fields)] if all(
                isinstance(key, str) for key in fields
            ):
                return kind if kind is core.UNNAMED else Rebuilt(kind, fields)
            case "slot", [owner, str(variable)] if variable.isidentifier():
                if not isinstance(owner, Imported):
                    return core.UNNAMED
                namespace = Namespace(owner.name or owner.module, real=owner)
                return self.slots.setdefault(
                    (owner, variable), Slot(namespace, variable, volatile=True, clobbered=True)
                )
        raise self.flaw(f"{name}(...) is not a constant", at)


def _fits_inside(memory: Any, dtype: np.dtype[Any], shape: Any, offset: int, strides: Any) -> bool:
    """Worked out on Python's integers, since NumPy's own check can overflow."""
    if not all(type(number) is int for number in (*shape, *strides)) or min(shape, default=1) < 1:
        return False
    reaches = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
    first, last = offset + sum(min(each, 0) for each in reaches), offset + sum(max(each, 0) for each in reaches)
    return bool(first >= 0 and last + dtype.itemsize <= memory.nbytes)


def _is_temporary(name: str) -> bool:
    return name[0] == "v" and name[1:].isdigit()


def _fits(graph: Graph) -> bool:
    signature = graph.signature
    if signature is None:
        return 0 <= graph.captures <= len(graph.parameters)
    if not (isinstance(signature.positional, tuple) and isinstance(signature.keyword_only, tuple)):
        return False
    names = [*signature.positional, *signature.keyword_only, *filter(None, (signature.rest, signature.extra))]
    indices = [default for default in signature.defaults.values() if isinstance(default, int)]
    return (
        all(isinstance(name, str) and name.isidentifier() for name in names)
        and len(set(names)) == len(names) == len(graph.parameters) - graph.captures
        and signature.positional_only in range(len(signature.positional) + 1)
        and signature.defaults.keys() <= set(names)
        and all(0 <= index < graph.captures for index in indices)
    )
