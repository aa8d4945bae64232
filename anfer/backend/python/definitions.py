"""The `def` statements of an emitted module."""

from __future__ import annotations

import types
from collections import deque
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from anfer.backend.locating import locate
from anfer.backend.python import cells, control, forms  # noqa: F401  (importing attaches the rules)
from anfer.backend.python.code import CHOICE, Variable, identifier, text
from anfer.backend.python.naming import Naming
from anfer.backend.python.positions import Listing
from anfer.backend.python.printing import INDENT, Printer
from anfer.backend.python.statements import StatementBuilder
from anfer.ir import core
from anfer.ir.callgraph import CallGraph
from anfer.ir.graph import Graph, Imported, Signature, functions
from anfer.ops.python.objects.headers import Header

if TYPE_CHECKING:
    from anfer.backend.python.module import Module

_LABELS = ("__name__", "__qualname__", "__doc__")


class Definitions:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.names: dict[object, str] = {module.entry: module.name}
        self.placeholders: set[str] = set()
        self.listings: dict[str, Listing] = {}  # by name
        self.pending = deque([(module.entry, module.name)])

    def write(self, keyword_only: int) -> list[str]:
        """Callees come first. Typings of one function that come to the same text are written once."""
        entry, written, alike = self.module.entry, dict[str, str](), dict[object, str]()
        calls = CallGraph(entry)
        for function in calls.sites:
            self.module.reserve(function.signature)
        for function in calls.functions:
            # A recursive function is named before it is written.
            if not (function in self.names or _is_value(function)):
                rest = self._text(function, "", 0).removeprefix("def ")
                if function in self.names:
                    continue
                place = None if self.module.namespace is None else function.span  # a traceback tells them apart
                if (key := (function.name, place, rest)) not in alike:
                    alike[key] = self.module.fresh(function.name.strip("<>") or "function")
                    written[alike[key]] = f"def {alike[key]}{rest}"
                    if "" in self.listings:
                        self.listings[alike[key]] = self.listings.pop("")
                self.names[function] = alike[key]
        while self.pending:
            function, name = self.pending.popleft()
            written[name] = self._text(function, name, keyword_only if function is entry else 0)
        main = written.pop(self.module.name)
        return [*written.values(), main]

    def name_of(self, graph: Graph) -> str:
        """All the bodies of one live function have one name, so that it is one object."""
        live = graph.origin if isinstance(graph.origin, types.FunctionType | Imported) else None
        if graph.external or (self.module.namespace is not None and isinstance(live, types.FunctionType)):
            if self.module.namespace is not None or type(live) is Imported:
                return self.module.reference(graph.origin)
            if place := locate(graph.origin):
                return self.module.imported(*place)
            raise self.module.refuse(f"{graph.name}, which cannot be analysed and has no name to import it by,")
        name = self.names.get(live or graph)
        if name is None or (name in self.placeholders and not _is_placeholder(graph)):
            wanted = graph.name.strip("<>") or "function"
            name = name or self.module.fresh(f"make_{wanted}" if graph.captures and _is_value(graph) else wanted)
            self.names[live or graph] = name
            self.placeholders.add(name) if _is_placeholder(graph) else self.placeholders.discard(name)
            self.module.reserve(graph.signature)
            self.pending.append((graph, name))
            if _is_value(graph):
                self.module.late_names.add(name)
        return name

    def _text(self, function: Graph, name: str, keyword_only: int) -> str:
        self.module.span = function.span
        if _is_placeholder(function) and function.captures:  # its closures are taken apart, and never called
            return f"def {name}(*captured):\n{INDENT}return lambda: captured"
        builder = StatementBuilder(function, self.module)
        parameters, body = builder.build()
        captures = function.captures if _is_value(function) else 0
        captured, given = parameters[:captures], parameters[captures:]
        if signature := function.signature:
            fixed = [*signature.positional, *[""] * bool(signature.rest), *signature.keyword_only]
            for parameter, exact in zip(given, fixed):
                parameter.name = exact and identifier(exact)
        elif function is self.module.entry:
            for parameter, exact in zip(given, self.module.parameters):
                parameter.name = exact
        naming = Naming(self.module.names.used, getattr(function.origin, "rebound", None))
        body = naming.run(parameters, body)
        printer, indent = Printer(naming.fresh, function.span), INDENT * (2 if captures else 1)
        environment = naming.fresh("captured")
        listed = [parameter.name for parameter in given]
        if signature:
            listed = self._parameter_list(signature, given, None if captures else name, environment)
        elif _is_placeholder(function) and not given:
            listed = ["*args", "**kwargs"]
        elif keyword_only:
            listed.insert(len(listed) - keyword_only, "*")
        inner = naming.fresh(identifier(function.name.strip("<>"))) if captures else name
        if captures:
            printer.lines.append(f"def {name}(*{environment}):")
        printer.lines.append(f"{indent[4:]}def {inner}({', '.join(listed)}):")
        if builder.rebound_globals:
            printer.lines.append(f"{indent}global {', '.join(builder.rebound_globals)}")
        if captures:
            printer.lines.append(f"{indent}[{', '.join(each.name for each in captured)}] = {environment}")
        if function.generator and not any(forms.is_yield(node) for node in function.walk()):
            printer.lines.append(f"{indent}yield from ()")
        printer.suite(body, indent, "return")
        renaming = [f"{inner}.{key} = {value!r}" for key, value in self._labels(function, inner).items()]
        annotations = getattr(function.signature, "annotations", None)
        if annotations and self.module.namespace is not None:
            renaming.append(f"{inner}.__annotations__ = {self.module.reference(annotations)}({environment})")
        if captures:
            printer.lines += ["", *[INDENT + line for line in renaming], f"{INDENT}return {inner}"]
        else:
            self.module.late += renaming
        if self.module.namespace is not None:
            starts = {index: builder.origins[each] for index, each in printer.starts.items() if each in builder.origins}
            self.listings[name] = Listing(function.span, printer.lines, starts, builder.nested)
        return "\n".join(printer.lines)

    def _labels(self, function: Graph, name: str) -> dict[str, str]:
        """The attributes of a function value that its `def` does not give it.

        To keep standalone source short, what has no name of its own gets them only if the program reads one.
        """
        header = function.signature
        if type(header) is not Header or function is self.module.entry:
            return {}
        own_name = header.qualified_name.rpartition(".")[2]
        if not (own_name.isidentifier() or self.module.namespace is not None or self._reads_labels):
            return {}
        wanted = own_name, header.qualified_name, header.doc
        given = name, None if function.captures else name, None
        return {key: value for key, value, old in zip(_LABELS, wanted, given) if value and value != old}

    @cached_property
    def _reads_labels(self) -> bool:
        return any(node.member in _LABELS for function in functions(self.module.entry) for node in function.walk())

    def _parameter_list(
        self, signature: Signature, given: Sequence[Variable], top_name: str | None, environment: str
    ) -> list[str]:
        defaults = {
            name: f"{environment}[{value}]"
            if isinstance(value, int)
            else text(self.module.constant(value).within(CHOICE))
            for name, value in signature.defaults.items()
        }
        if top_name and any(
            map(self.module.is_late, defaults.values())
        ):  # they do not exist yet where the `def` stands
            values = "".join(f"{defaults[name]}, " for name in signature.positional if name in defaults)
            named = ", ".join(f"{name!r}: {defaults[name]}" for name in signature.keyword_only if name in defaults)
            self.module.late.append(f"{top_name}.__defaults__, {top_name}.__kwdefaults__ = ({values}), {{{named}}}")
            defaults = {}
        listed = [f"{each.name}={defaults[each.name]}" if each.name in defaults else each.name for each in given]
        count = len(signature.positional)
        if signature.extra:
            listed[-1] = f"**{given[-1].name}"
        if signature.rest:
            listed[count] = f"*{given[count].name}"
        elif signature.keyword_only:
            listed.insert(count, "*")
        if signature.positional_only:
            listed.insert(signature.positional_only, "/")
        return listed


def parameter_names(entry: Graph) -> list[str]:
    names: dict[str, None] = {}
    wanted = {parameter.name for parameter in entry.parameters}
    for position, parameter in enumerate(entry.parameters):
        name = identifier(parameter.name or f"arg{position}")
        while name in names or (name != parameter.name and name in wanted):
            name += "_"
        names[name] = None
    return list(names)


def _is_placeholder(graph: Graph) -> bool:
    return len(graph.body) == 1 and graph.exit.primitive is core.unreachable and graph.signature is None


def _is_value(graph: Graph) -> bool:
    """Whether the graph is a function value's body, and not the callee of direct calls."""
    return graph.signature is not None or graph.captures > 0 or _is_placeholder(graph)
