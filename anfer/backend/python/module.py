"""A whole emitted module: its functions, and the top-level names that they use."""

from __future__ import annotations

import ast
import builtins
import copy
import functools
import inspect
import re
import sys
import textwrap
import types
from typing import Any

from anfer.analysis.heap.namespaces import Slot
from anfer.analysis.lattice.functions import PrimitiveFunction
from anfer.analysis.lattice.values import Const, Value, inside, is_constant
from anfer.backend.locating import locate
from anfer.backend.names import NameSupply
from anfer.backend.outside import Outside, attributes_of
from anfer.backend.python import forms, runtime
from anfer.backend.python.code import Expression, identifier, is_identifier, text
from anfer.backend.python.data import Data, holds_stand_ins, literal
from anfer.backend.python.definitions import Definitions, parameter_names
from anfer.backend.python.positions import relocated
from anfer.frontend.live.caches import call_behind, entries_of
from anfer.frontend.live.libraries import LiveLibrary
from anfer.frontend.live.sources import EMITTED
from anfer.ir import core, spelling
from anfer.ir.errors import AnferError, refusal
from anfer.ir.graph import Constant, Graph, Imported, Signature, functions
from anfer.ir.primitive import Primitive, primitive_for
from anfer.ir.source import NOWHERE, Span
from anfer.ops.python.library import MISSING, Wrapping
from anfer.ops.python.objects.classes import Class
from anfer.ops.python.protocols.wrappers import kind_of_wrapper

GRAPHS = "__anfer_graphs__"  # in the namespace of a compiled program
_BUILTINS = frozenset(vars(builtins))


def graph_of(function: Any) -> Graph:
    """What a compiled program made this function or closure from."""
    graph: Graph = function.__globals__[GRAPHS][function.__code__.co_qualname.partition(".")[0]]
    return graph


class Module:
    """With a `namespace`, objects are put there by reference. Without one the text stands alone."""

    def __init__(self, entry: Graph, outside: Outside, namespace: dict[str, Any] | None = None) -> None:
        self.entry, self.outside, self.namespace = entry, outside, namespace
        self.name = identifier(entry.name) if entry.name.isidentifier() else "main"
        self.parameters = parameter_names(entry)
        self.span: Span = NOWHERE
        self.names = NameSupply({*_BUILTINS, self.name})  # no local variable may have one of these names
        self.reserved = {self.name, *self.parameters}  # names that must stay, even if they hide a builtin
        self.imports: dict[tuple[str, str], str] = {}
        self.paths: dict[tuple[str, str], str] = {}
        self.operators: dict[str, str] = {}
        self.known: dict[int, tuple[object, str]] = {}
        self.defined: dict[str, str] = {}
        self.helpers: list[str] = []
        self.early: list[str] = []  # data, which the functions' defaults may use
        self.late: list[str] = []  # data that holds functions
        self.late_names: set[str] = set()
        self.literals: dict[Value, Expression] = {}
        self.data, self.definitions = Data(self), Definitions(self)

    def write(self, keyword_only: int = 0) -> str:
        """The last `keyword_only` parameters of the entry are passed by name."""
        defined = self.definitions.write(keyword_only)
        body = [*self.helpers, "\n".join(self.early), *defined, "\n".join(self.late)]
        for name, alias in self.operators.items():
            if any(f"{alias}(" in section for section in body):
                self.imports["operator", name] = alias
        imports = sorted(self.imports.items(), key=lambda entry: (bool(entry[0][1]), entry[0]))
        head = "\n".join(_import_line(*source, name) for source, name in imports)
        return "\n\n\n".join(filter(None, [head, *body])) + "\n"

    def compile(self) -> Any:
        """The entry as a function."""
        assert self.namespace is not None
        runs = self.namespace[EMITTED] = {}
        code = compile(self.write(), f"<anfer program {self.name}>", "exec", dont_inherit=True)
        exec(relocated(code, self.definitions.listings, runs), self.namespace)
        self.definitions.listings.clear()  # they are large, and this object lives until the next garbage collection
        self.namespace[GRAPHS] = {name: graph for graph, name in self.definitions.names.items()}
        return self.namespace[self.name]

    def refuse(self, what: str) -> AnferError:
        return refusal("unsupported", f"{what} cannot be written as standalone Python", self.span)

    # Top-level names.

    def fresh(self, wanted: str) -> str:
        stem = identifier(wanted.strip("_") or "v") if wanted.startswith("__") else identifier(wanted)
        return self.names.fresh(stem, self.reserved)

    def reserve(self, signature: Signature | None) -> None:
        if signature:
            self.reserved.update(signature.positional, signature.keyword_only)

    def imported(self, module: str, dotted: str = "") -> str:
        path = self.paths.get((module, dotted))
        if path is None:
            path = self.paths[module, dotted] = self._import(module, dotted)
        return path

    def _import(self, module: str, dotted: str) -> str:
        steps = dotted.split(".") if dotted else []
        if not all(map(is_identifier, [*module.split("."), *steps])):
            raise self.refuse(f"an import of {dotted or module!r} from {module!r}")
        package, *inner = module.split(".")
        if module == "builtins" and steps and steps[0] not in self.reserved:
            return dotted
        if package == "numpy":
            module, member, steps, wanted = package, "", [*inner, *steps], "np"
        elif steps and (inner or package not in sys.stdlib_module_names):
            member = wanted = steps.pop(0)
        else:
            member, wanted = "", module.rpartition(".")[2]
        if (module, member) not in self.imports:
            self.imports[module, member] = self.fresh(wanted)
        return ".".join([self.imports[module, member], *steps])

    def operator(self, name: str) -> str:
        """A function of `operator`, which is imported only if the finished text calls it."""
        return self.operators.get(name) or self.operators.setdefault(name, self.fresh(name))

    def define(self, wanted: str, value: str) -> str:
        """A name for an immutable value, so that it is made once."""
        if value not in self.defined:
            self.defined[value] = name = self.fresh(wanted)
            self.add(name, f"{name} = {value}")
        return self.defined[value]

    def add(self, name: str, statement: str) -> None:
        """A top-level statement that makes or fills `name`. It follows the functions if it depends on one."""
        if self.is_late(statement):
            self.late_names.add(name)
            self.late.append(statement)
        else:
            self.early.append(statement)

    def is_late(self, code: str) -> bool:
        return bool(self.late_names) and not self.late_names.isdisjoint(re.findall(r"\w+", code))

    def remember(self, real: object, name: str) -> str:
        self.known[id(real)] = real, name
        return name

    # Values.

    def constant(self, node: Constant) -> Expression:
        if known := self.literals.get(node.type):
            return known
        if node.value is core.UNNAMED:
            raise self.refuse(f"{node.name or 'a value'} of type {node.type}, which has no name to import it by,")
        if self.namespace is None and _is_ours(node) and not _may_run(self.entry, node.type):
            return Expression([self.reference(runtime.resolved)])
        if not (value := literal(self, node.value)):
            return Expression([self.reference(node.value, node.name)])
        if type(node.type) is Const or is_constant(node.type):
            self.literals[node.type] = value
        return value

    def expression(self, real: Any, name: str | None = None) -> Expression:
        return literal(self, real) or Expression([self.reference(real, name)])

    def reference(self, real: Any, name: str | None = None) -> str:
        """A name, perhaps dotted, for an object that has no literal."""
        if known := self.known.get(id(real)):
            return known[1]
        if type(real) is Graph:
            return self._function(real)
        return self.remember(real, self._reference(real, name))

    def _reference(self, real: Any, name: str | None) -> str:
        if type(real) is Imported:
            return self.imported(real.module, real.name)
        if isinstance(real, Primitive):
            return self._primitive(real)
        if real is core.UNNAMED:
            raise self.refuse("an object that has no name to import it by")
        if isinstance(real, ast.AST):
            raise self.refuse("`super()` in a local class")
        if self.namespace is not None and not holds_stand_ins(real):
            name = self.fresh(name or (real.__name__ if isinstance(real, type | types.FunctionType) else "constant"))
            self.namespace[name] = real
            return name
        if id(real) in self.outside.function_parts:
            raise self.refuse(f"{name or 'an object'}, which is also a part of a function,")
        if id(real) in self.outside.shared:
            return self.define(name or "shared", self._shared(real))
        if id(real) in self.outside.unnamed:
            raise self.refuse(f"{name or 'an object'}, which unknown code shares and no name leads to,")
        if real is core.UNBOUND:
            return self.define("UNBOUND", f"{self.reference(object)}()")
        if hasattr(type(real), "__anfer_model__"):
            return self.reference(real.__anfer_model__, name)
        if (wrapper := kind_of_wrapper(real)) and (graph := self.outside.general_body(real.__wrapped__)):
            return self._rewrapped(real, wrapper, graph)
        if type(real) is types.FunctionType:
            if real.__module__ == runtime.__name__:
                return self._copy(real)
            if graph := self.outside.general_body(real):
                return self._function(graph)
        if place := locate(real):
            return self.imported(*place)
        return self.data.write(real, name)

    def _function(self, graph: Graph) -> str:
        """With the attributes that the user has given to it."""
        name = self.remember(graph, self.definitions.name_of(graph))
        for attribute, real in attributes_of(graph).items() if self.namespace is None else ():
            self.late.append(f"{self.reference(setattr)}({name}, {attribute!r}, {text(self.expression(real).parts)})")
        return name

    def _rewrapped(self, real: Any, wrapper: Wrapping, inner: Graph) -> str:
        """A cache starts with the entries that it has now, which its function may no longer give."""
        name = self.remember(real, self.fresh(real.__name__))
        decorator = self.imported("contextlib", "contextmanager") if wrapper is Wrapping.FACTORY else None
        if decorator is None:
            options = ", ".join(f"{key}={value!r}" for key, value in real.cache_parameters().items())
            decorator = f"{self.imported('functools', 'lru_cache')}({options})"
        if wrapper is Wrapping.FACTORY or not real.cache_info().currsize:
            self.add(name, f"{name} = {decorator}({self.definitions.name_of(inner)})")
            return name
        if (entries := entries_of(real)) is None:
            raise self.refuse(f"the cache of {real.__name__}")
        calls = [(*call_behind(key, real.cache_parameters()["typed"]), result) for key, result in entries]
        operands = f"{decorator}, {self.definitions.name_of(inner)}, {self.reference(calls, f'{name}_entries')}"
        self.add(name, f"{name} = {self.reference(runtime.filled_cache)}({operands})")
        return name

    def _primitive(self, primitive: Primitive) -> str:
        written, run = primitive.spelling, forms.FUNCTIONS.get(primitive, primitive.run)
        if run is None and primitive.key.startswith("array."):
            from anfer.backend.python.array_ops import spelling_of  # only a lowered program needs these

            run = getattr(written := spelling_of(primitive), "function", None)
        match written:
            case spelling.Function(_, name) if self.namespace is not None and primitive_for(primitive.run) is primitive:
                return self.reference(primitive.run, name.rpartition(".")[2])  # its name may be patched
            case spelling.Function(module, name):
                return self.imported(module, name)
            case spelling.Helper(function) if self.namespace is None:
                return self._copy(function)
        if run is None:
            raise self.refuse(f"the primitive {primitive.name}")
        if type(primitive.spelling) is spelling.Method:
            run = getattr(run, "__wrapped__", run)
        if self.namespace is not None or primitive in forms.FUNCTIONS:
            return self.reference(run, primitive.name)
        if place := locate(run) or locate(primitive, like=run):
            return self.imported(*place)
        raise self.refuse(f"the primitive {primitive.name}, which has no name to import it by,")

    def _copy(self, function: Any) -> str:
        if known := self.known.get(id(function)):
            return known[1]
        tree, outside = copy.deepcopy(_definition(function)), function.__globals__
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        local = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
        local |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        local |= {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node is not tree}
        tree.name = self.remember(function, self.fresh(function.__name__.lstrip("_")))
        for node in names:
            if node.id not in local:
                real = outside[node.id] if node.id in outside else getattr(builtins, node.id)
                is_sibling = type(real) is types.FunctionType and real.__module__.startswith(
                    ("anfer.ops", "anfer.backend")
                )
                node.id = self._copy(real) if is_sibling else text(self.expression(real, node.id).parts)
        self.helpers.append(ast.unparse(tree))
        return tree.name

    # Variables outside functions.

    def place(self, slot: Slot, span: Span) -> str:
        """What is assigned to, for a variable of a module, a class or a closure that predates the program."""
        self.span, home, name = span, slot.namespace, slot.name
        if known := self.known.get(id(slot)):
            return known[1]
        contents = getattr(home, "contents", None)
        if isinstance(home, Class | LiveLibrary) or (contents is None and home.real is not None):
            if home.real is None or not is_identifier(name):
                raise self.refuse(f"the variable {slot}")
            return f"{self.reference(home.real)}.{name}"
        if self.namespace is None and id(slot) in self.outside.shared:
            return self._shared(slot)
        if self.namespace is None and id(slot) in self.outside.unnamed:
            raise self.refuse(f"the variable {name}, which unknown code shares and no name leads to,")
        if self.namespace is None or contents is None:
            own = self.remember(slot, self.fresh(name))
            if contents is not None and (first := home.current(name)) is not MISSING:  # type: ignore[attr-defined]
                self.add(own, f"{own} = {text(self.expression(first, f'first_{name}').parts)}")
            return own
        if getattr(home, "outer", None):
            return f"{self.reference(contents[name], name)}.cell_contents"
        return f"{self.reference(contents, 'module')}[{name!r}]"

    def _shared(self, thing: object) -> str:
        holder, name = self.outside.shared[id(thing)]
        if type(holder) is not types.FunctionType:
            return f"{self.reference(holder)}.{name}"
        return f"{self.define('module', self.imported(*locate(holder) or ('',)) + '.__globals__')}[{name!r}]"

    def load(self, slot: Slot, span: Span) -> str:
        place, contents = self.place(slot, span), getattr(slot.namespace, "contents", {})
        if self.namespace is not None and place.endswith("]") and slot.name not in contents:
            return f"{self.reference(runtime.read_global)}({self.reference(contents)}, {slot.name!r})"
        holder, dot, name = place.rpartition(".")
        if dot and name in vars(builtins) and name not in contents and not isinstance(slot.namespace, Class):
            # The module has no such variable unless unknown code gives it one.
            return f"{self.reference(getattr)}({holder}, {name!r}, {self.reference(getattr(builtins, name))})"
        return place


def _is_ours(constant: Constant) -> bool:
    """Whether it is a function, such as `grad`, that needs anfer in order to run."""
    if type(constant.type) is not PrimitiveFunction:
        return False
    primitive = constant.type.primitive
    home = getattr(primitive.run, "__module__", None) or ""
    return home.startswith("anfer.runtime.")


def _may_run(entry: Graph, function: Value) -> bool:
    """Whether the function value reaches a call that is left to run time, or leaves the program."""
    for graph in functions(entry):
        if graph.signature is not None and graph is not entry:  # a body typed `Any` may call anything
            return True
        for node in graph.walk():
            indirect = node.primitive is core.call and not isinstance(getattr(node.args[0], "value", None), Graph)
            leaves = node.primitive is core.store_global or (node.primitive is core.return_ and graph is entry)
            if (node.unresolved or indirect or leaves) and any(function in inside(arg.type) for arg in node.args):
                return True
    return False


def _import_line(module: str, member: str, name: str) -> str:
    if not member:
        return f"import {module}" + f" as {name}" * (name != module)
    return f"from {module} import {member}" + f" as {name}" * (name != member)


@functools.cache
def _definition(function: Any) -> ast.FunctionDef:
    """The function's source, without the annotations that would need imports."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(tree, ast.FunctionDef)
    tree.returns, tree.decorator_list = None, []
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.AnnAssign):
            node.annotation = ast.Constant(None)
    return tree
