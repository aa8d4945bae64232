"""Finishing the typed graphs that the engine wrote, so that they form a program without it.

Calls in a typed program are direct. A function that is also used as a value gets a second body, which has its
source's signature: a general one if it is exposed to calls resolved at run time, and otherwise a placeholder.
"""

from collections.abc import Iterable

from attrs import evolve

from anfer.analysis.canonical import canonicalize
from anfer.analysis.lattice.functions import Closure, NeverCalled
from anfer.analysis.lattice.order import join_all
from anfer.analysis.lattice.values import ANY, NEVER, Const, Value
from anfer.analysis.machine import Machine
from anfer.analysis.services.variables import first_value
from anfer.ir import core
from anfer.ir.cloning import Cloner
from anfer.ir.errors import AnferError
from anfer.ir.graph import UNTYPED, Apply, Constant, Graph, Node, Signature, link_users
from anfer.ir.regions import returns


def finish(machine: Machine, entry: Graph) -> None:
    _Linker(machine).link(entry)


class _Linker:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.values: dict[Graph, Graph] = {}  # from an untyped function to the body that it has as a value
        self.general: list[tuple[Graph, Graph]] = []
        self.typed: list[Graph] = []

    def link(self, entry: Graph) -> None:
        self.typed.append(entry)
        seen = {entry}
        for function in self.typed:
            self.finish_region(function, seen)
            link_users(function)
        filled: set[Graph] = set()
        for source, body in self.general:
            if body not in filled:
                filled.add(body)
                self.fill(source, body)

    def finish_region(self, region: Graph, seen: set[Graph]) -> None:
        exports = self.machine.exports
        for position, node in enumerate(region.body):
            if node.type is NEVER and node.primitive not in core.EXITS and node is not region.body[-1]:
                region.body[position + 1 :] = [Apply(core.unreachable, [], (), node.span, region, NEVER)]
            if exports:
                for each in (node, *node.results, *node.args):
                    if each in exports:
                        each.type = exports[each][0]
            for i, arg in enumerate(node.args):
                if type(arg) is Constant and type(arg.type) is Closure:
                    graph = arg.type.graph
                    if not isinstance(graph.origin, Graph):
                        node.args[i] = self.as_value(arg)
                    elif graph not in seen:
                        seen.add(graph)
                        self.typed.append(graph)
            canonicalize(node)
            for inner in node.regions:
                self.finish_region(inner, seen)
        for parameter in region.parameters:
            if parameter in exports:
                parameter.type = exports[parameter][0]

    def as_value(self, constant: Constant, exposed: bool = False) -> Constant:
        """The constant for a function that is used as a value."""
        source = (closure := constant.type_as(Closure)).graph
        if closure.captured:  # a closure that predates the program is known only by name
            return constant
        exposed = exposed or source in self.machine.exposed
        if exposed and hasattr(type(constant.value), "__anfer_model__"):  # a wrapper has attributes of its own
            return constant
        if source not in self.values:
            body = self.values[source] = Graph(source.name, span=source.span, origin=source.origin)
            body.captures = source.captures
            for _ in range(source.captures):
                body.add_parameter(None, ANY)
            body.body.append(Apply(core.unreachable, [], (), source.span, body, NEVER))
        body = self.values[source]
        if exposed:
            self.general.append((source, body))
            return Constant(body, constant.type, constant.name)
        return Constant(body, NeverCalled(source.name), constant.name)

    def fill(self, source: Graph, body: Graph) -> None:
        """Copy the untyped function. Nothing is known about who calls it, so all its types are `Any`."""
        try:
            source.open()
        except AnferError:
            if source.origin is None:
                raise
            body.external = True
            return
        body.parameters, body.body, body.generator = [], [], source.generator
        _GeneralCloner(self).graph(source, body)
        names = tuple(parameter.name or "_" for parameter in source.parameters[source.captures :])
        signature = source.signature or Signature(names)
        copies = {name: self.copy_constant(d) for name, d in signature.defaults.items() if isinstance(d, Constant)}
        body.signature = evolve(signature, defaults=signature.defaults | copies)
        link_users(body)

    def copy_constant(self, constant: Constant) -> Constant:
        machine = self.machine
        value = constant.type or machine.world.value_of(machine, constant.value)
        if type(value) is Closure:
            return self.as_value(Constant(constant.value, value, constant.name), exposed=True)
        return Constant(constant.value, ANY if value.refs else value, constant.name)


class _GeneralCloner(Cloner):
    """Copies an untyped function, and gives each value the type `Any`."""

    def __init__(self, linker: _Linker) -> None:
        super().__init__()
        self.linker = linker

    def graph(self, source: Graph, target: Graph) -> Graph:
        for parameter in super().graph(source, target).parameters:
            parameter.type = ANY
        return target

    def body(self, nodes: Iterable[Apply], target: Graph) -> None:
        for node in nodes:
            if fixed := self._fixed_global(node):
                self.copies[node] = self.linker.copy_constant(fixed)
                continue
            if node.primitive is core.look_up:  # the call is emitted as one expression, in Python's own order
                continue
            copy = self.application(node, target)
            copy.type = UNTYPED if node.regions else NEVER if node.primitive in core.EXITS else ANY
            for result in copy.results:
                result.type = ANY

    def operands(self, node: Apply) -> list[Node]:
        return [self.linker.copy_constant(arg) if type(arg) is Constant else self.copies[arg] for arg in node.args]

    def _fixed_global(self, node: Apply) -> Constant | None:
        if node.primitive is not core.load_global or type(node.args[0].type) is not Const:
            return None
        slot = node.args[0].type.value
        return None if slot.volatile else first_value(self.linker.machine, slot)


def result_type(graph: Graph) -> Value:
    """The join of what a typed function returns."""
    return join_all(node.args[0].type for node in returns(graph))
