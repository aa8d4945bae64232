"""Finishing the typed graphs that the engine wrote, so that they form a program without it.

Calls in a typed program are direct. A function that is also used as a value gets a second body, which has its
source's signature: a general one if it is exposed to calls resolved at run time, and otherwise a placeholder.
"""

from attrs import evolve

from anfer.analysis.engine import Engine
from anfer.analysis.lattice.functions import Closure, NeverCalled
from anfer.analysis.lattice.values import ANY, NEVER, Const
from anfer.ir import core
from anfer.ir.errors import AnferError
from anfer.ir.graph import Apply, Constant, Graph, Node, Result, Signature, link_users


def finish(engine: Engine, entry: Graph) -> None:
    _Linker(engine).link(entry)


class _Linker:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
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
        exports = self.engine.exports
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
            for inner in node.regions:
                self.finish_region(inner, seen)
        for parameter in region.parameters:
            if parameter in exports:
                parameter.type = exports[parameter][0]

    def as_value(self, constant: Constant, exposed: bool = False) -> Constant:
        """The constant for a function that is used as a value."""
        source: Graph = constant.type.graph
        if constant.type.captured:  # a closure that predates the program is known only by name
            return constant
        exposed = exposed or source in self.engine.exposed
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
        self.copy_region(source, body, {})
        body.signature = source.signature or Signature(
            tuple(p.name or "_" for p in source.parameters[source.captures :])
        )
        defaults = {
            name: self.copy_constant(d) if isinstance(d, Constant) else d for name, d in body.signature.defaults.items()
        }
        body.signature = evolve(body.signature, defaults=defaults)
        link_users(body)

    def copy_constant(self, constant: Constant) -> Constant:
        engine = self.engine
        value = constant.type or engine.world.value_of(engine, constant.value)
        if type(value) is Closure:
            return self.as_value(Constant(constant.value, value, constant.name), exposed=True)
        return Constant(constant.value, ANY if value.refs else value, constant.name)

    def copy_region(self, source: Graph, target: Graph, copies: dict[Node, Node]) -> Graph:
        for parameter in source.parameters:
            copies[parameter] = target.add_parameter(parameter.name, ANY, parameter.span)
        for node in source.body:
            if node.primitive is core.load_global and type(node.args[0].type) is Const:
                slot = node.args[0].type.value
                if not slot.volatile and (first := self.engine.first_value(slot)):
                    copies[node] = self.copy_constant(first)
                    continue
            args = [self.copy_constant(arg) if type(arg) is Constant else copies[arg] for arg in node.args]
            value = None if node.regions else NEVER if node.primitive in core.EXITS else ANY
            copies[node] = copy = Apply(node.primitive, args, node.keywords, node.span, target, value, node.name)
            copy.regions = tuple(self.copy_region(region, Graph(), copies) for region in node.regions)
            copy.results = tuple(Result(copy, result.name, ANY, node.span) for result in node.results)
            copies.update(zip(node.results, copy.results))
            target.body.append(copy)
        return target
