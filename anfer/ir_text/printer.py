"""Typed graphs as text."""

import base64
import functools
import keyword
import math
import struct
import sys
import types
from typing import Any
from unicodedata import is_normalized

import numpy as np

from anfer.analysis.effects import effects_of
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.analysis.lattice.notation import show
from anfer.analysis.lattice.values import ANY, Value, is_constant, is_numeric
from anfer.backend.locating import locate
from anfer.backend.names import NameSupply
from anfer.backend.outside import Outside, attributes_of
from anfer.backend.recipes import OWN_MAKING, Memories, Rebuilt, Recipe, recipe_of
from anfer.ir import core
from anfer.ir.graph import Apply, Constant, Graph, Imported, Node, Signature, functions
from anfer.ir.primitive import BY_KEY, Primitive, primitive_for
from anfer.ir.schema import positional_count
from anfer.ir.spelling import Attribute, Method
from anfer.ir_text.names import FORMAT, written
from anfer.jobs import working
from anfer.ops.nests import instance_fields
from anfer.ops.python.objects.constants import is_immutable
from anfer.ops.python.objects.definitions import Definition
from anfer.ops.python.objects.headers import Header

_DEEPEST = 40  # Python's parser allows 100 levels, so deeper regions are printed at the top of their function
_REGION_NAMES = {core.cond: ("then", "otherwise"), core.finally_: ("body", "cleanup")}
_RESERVED = ("anfer_ir", "UNBOUND", "UNNAMED")


def show_ir(entry: Graph, outside: Outside | None = None) -> str:
    with working():
        return IRPrinter(outside).program(entry)


class Names:
    def __init__(self) -> None:
        self.of: dict[object, str] = {}
        self.supply = NameSupply(_RESERVED, temporary="v")

    def give(self, thing: object, hint: str | None) -> str:
        if hint and hint.isidentifier() and hint.isascii() and not keyword.iskeyword(hint):
            self.of[thing] = self.supply.fresh(hint)
        else:
            self.of[thing] = self.supply.fresh("v", ("v",))  # always with a number
        return self.of[thing]


class IRPrinter:
    """Functions and data are referred to as `program.name`, so they cannot collide with a function's values."""

    def __init__(self, outside: Outside | None = None) -> None:
        self.outside = outside or Outside()
        self.bodies = functools.cache(self.outside.general_body)
        self.shared = Names()
        self.data: list[str] = []
        self.pending: list[Graph] = []
        self.types = functools.cache(lambda value: show(value or ANY, exact=True))
        self.keep: list[object] = []  # so that no id is reused
        self.open: set[int] = set()
        self.memories = Memories()

    def program(self, entry: Graph) -> str:
        # Code that we only call may use the very globals that the program does.
        nodes = (node for graph in functions(entry) for node in graph.walk())
        self.shares_globals = bool(self.outside.shared) or any(map(_runs_unknown_code, nodes))
        self.function_name(entry)
        bodies = ["\n".join(self.function(graph)) for graph in self.pending]
        return "\n\n".join([f"anfer_ir({FORMAT})", *(["\n".join(self.data)] if self.data else []), *bodies]) + "\n"

    def function_name(self, graph: Graph) -> str:
        if graph not in self.shared.of:
            self.shared.give(graph, graph.name.strip("<>") + "_" * (graph.name == "<lambda>") or "main")
            self.pending.append(graph)
        return self.shared.of[graph]

    def function(self, graph: Graph) -> list[str]:
        self.names = Names()
        self.hoisted: list[tuple[str, Graph]] = []
        lines = [f"@captures({graph.captures})"] if graph.captures else []
        lines += ["@generator"] * graph.generator
        if graph.signature is not None:
            lines.append(f"@signature({self.signature(graph.signature)})")
        if type(own := graph.signature) is Header and (own.qualified_name != self.shared.of[graph] or own.doc):
            lines.append(f"@named({own.qualified_name!r}, {own.doc!r})")
        header, *body = self.region(self.shared.of[graph], graph, 0)
        deep = [line for name, region in self.hoisted for line in self.region(name, region, 1)]
        return [*lines, header, *deep, *body]

    def signature(self, signature: Signature) -> str:
        defaults = [
            f"{name!r}: {f'capture({default})' if isinstance(default, int) else self.operand(default)}"
            for name, default in signature.defaults.items()
        ]
        fields = (
            signature.positional,
            signature.rest,
            signature.keyword_only,
            signature.extra,
            signature.positional_only,
        )
        return f"{', '.join(map(repr, fields))}, {{{', '.join(defaults)}}}"

    def declare(self, node: Node) -> str:
        return f"{self.names.give(node, node.name)}: {self.types(node.type)}"

    def region(self, name: str, graph: Graph, depth: int) -> list[str]:
        lines = [f"{'    ' * depth}def {name}({', '.join(map(self.declare, graph.parameters))}):"]
        indent = "    " * (depth + 1)
        for node in graph.body:
            text = self.application(node)
            if node.regions or node.results:
                hints = _REGION_NAMES.get(node.primitive) or ["body", *["handler"] * (len(node.regions) - 1)]
                names = [self.names.give(region, hint) for region, hint in zip(node.regions, hints)]
                for region_name, region in zip(names, node.regions):
                    if depth < _DEEPEST:
                        lines += self.region(region_name, region, depth + 1)
                    else:
                        self.hoisted.append((region_name, region))
                lines += [indent + self.declare(result) for result in node.results]
                targets = f"[{', '.join(self.names.of[result] for result in node.results)}] = " if node.results else ""
                lines.append(indent + targets + text + (f"[{', '.join(names)}]" if names else ""))
            else:
                lines.append(indent + (text if node.primitive in core.EXITS else f"{self.declare(node)} = {text}"))
        return lines

    def application(self, node: Apply) -> str:
        head, args = self.primitive(node.primitive), node.args
        if (member := node.member) and member.isidentifier() and is_normalized("NFKC", member):
            head, args = written(f"{node.primitive.key}.{member}"), [args[0], *args[2:]]
        operands = [self.operand(arg) for arg in args]
        if all(word.isidentifier() and word.isascii() and not keyword.iskeyword(word) for word in node.keywords):
            count = positional_count(args, node.keywords)
            operands[count:] = [f"{word}={operand}" for word, operand in zip(node.keywords, operands[count:])]
        else:
            operands.append(f"**{node.keywords!r}")
        text = f"{head}({', '.join(operands)})"
        return f"doubtful({text})" if node.unresolved else text

    def primitive(self, primitive: Primitive) -> str:
        if BY_KEY.get(primitive.key) is primitive:
            return written(primitive.key)
        spelling = primitive.spelling
        if isinstance(spelling, Method | Attribute):  # a dialect's, which the text leaves to be looked up by name
            return written(f"{'method' if type(spelling) is Method else 'attribute'}.{spelling.name}")
        place = getattr(spelling, "function", primitive.run)
        module = getattr(spelling, "module", None) or getattr(place, "__module__", "")
        name = getattr(spelling, "name", None) or getattr(place, "__qualname__", "")
        module, name = (module, name) if module and name else locate(place) or ("", "")  # compiled code may not tell
        return f"foreign({primitive.name!r}, {module!r}, {name!r})"

    def operand(self, node: Node) -> str:
        if not isinstance(node, Constant):
            return self.names.of[node]
        return self.constant(node.value, node.type, node.name)

    def constant(self, real: Any, value: Value | None = None, hint: str | None = None) -> str:
        """Immutable data stands in place. Anything with an identity is defined once, before the functions."""
        # A global tuple of objects is shared as a whole, or some of them would be copies and some not.
        shared = self.shares_globals and type(real) is tuple and value and not is_constant(value) and _home(real, hint)
        if not shared and (text := self.immediate(real)) is not None:
            return text
        if id(real) in self.open or id(real) in self.outside.function_parts:  # the first contains itself
            return "UNNAMED"
        if id(real) not in self.shared.of:
            self.open.add(id(real))
            self.keep.append(real)
            text = self.by_name(real, hint) if self.shares_globals else None
            if text is None and "UNNAMED" in (text := self.datum(real)):  # it holds itself, or what cannot be copied
                text = self.by_name(real, hint) or text
            self.open.remove(id(real))
            self.data.append(f"{self.shared.give(id(real), hint or 'data')}: {self.types(value)} = {text}")
        return f"program.{self.shared.of[id(real)]}"

    def by_name(self, real: Any, hint: str | None) -> str | None:
        holder, name = self.outside.shared.get(id(real), (None, ""))
        if isinstance(holder, type) and (place := locate(holder)):
            return f"imported({place[0]!r}, {f'{place[1]}.{name}'!r})"
        return f"imported({home!r}, {hint!r})" if (home := _home(real, hint)) else None

    def immediate(self, real: Any) -> str | None:
        kind = type(real)
        if kind is int:
            return hex(real) if real.bit_length() > 256 else repr(real)
        if kind in (bool, str, bytes, type(None)):
            return repr(real)
        if kind is float:
            if math.isnan(real) and (bits := struct.pack(">d", real)) != struct.pack(">d", math.nan):
                return f"bits({bits.hex()!r})"
            return repr(real) if math.isfinite(real) else f"float('{real}')"
        if kind is complex:
            return f"complex({self.constant(real.real)}, {self.constant(real.imag)})"
        if kind is tuple:
            return f"({', '.join(map(self.constant, real))}{',' * (len(real) == 1)})"
        if kind in (slice, range):
            return f"{kind.__name__}({', '.join(map(self.constant, (real.start, real.stop, real.step)))})"
        if real is ... or kind is core.Marker:
            return "..." if real is ... else real.name
        if isinstance(real, np.generic) and is_numeric(real.dtype):
            return f"scalar({real.dtype.name!r}, {self.constant(real.item())})"
        if isinstance(real, np.dtype) and real.names is None and real.subdtype is None:
            return f"dtype({str(real)!r})"
        if hasattr(kind, "__anfer_model__") and not locate(real):
            return self.constant(real.__anfer_model__)
        if kind is types.FunctionType and not locate(real) and (body := self.bodies(real)) and not body.external:
            return self.immediate(body)
        if kind is Graph:
            is_imported = real.external or (attributes_of(real) and locate(real.origin))
            return self.constant(real.origin) if is_imported else f"program.{self.function_name(real)}"
        if (op := primitive_for(real)) and not isinstance(real, type) and BY_KEY.get(op.key) is op:
            return f"primitive({written(op.key)})"
        if kind is Definition:
            return self.immediate(real.outline)
        if kind is Slot:
            cell = getattr(real.namespace, "outer", None)
            return "UNNAMED" if cell else f"slot({self.constant(real.namespace.real)}, {real.name!r})"
        return "None" if isinstance(real, Namespace) else None

    def datum(self, real: Any) -> str:
        kind = type(real)
        if kind is np.ndarray and not real.dtype.hasobject and real.dtype.names is None:
            return self.array(real) if real.flags.writeable else f"read_only({self.array(real)})"
        if kind is list:
            return f"[{', '.join(map(self.constant, real))}]"
        if kind is dict:
            return "{" + ", ".join(f"{self.constant(key)}: {self.constant(item)}" for key, item in real.items()) + "}"
        if kind in (set, frozenset):
            return f"{kind.__name__}([{', '.join(sorted(map(self.constant, real)))}])"
        if (
            imported := (real.module, real.name)
            if kind is Imported
            else locate(real, getattr(real, "run", None) if kind is Primitive else None)
        ):
            return f"imported{imported!r}"
        if kind is Rebuilt:
            return f"instance({self.constant(real.kind)}, {self.datum(real.fields)})"
        if isinstance(real, tuple) and hasattr(real, "_fields"):
            return f"instance({self.constant(kind)}, {self.datum(dict(zip(real._fields, real)))})"
        ordinary = all(vars(base).keys().isdisjoint(OWN_MAKING) for base in kind.__mro__[:-1])
        if ordinary and not is_immutable(kind) and kind.__module__ != "builtins" and kind not in (Recipe, np.ufunc):
            return f"instance({self.constant(kind)}, {self.datum(instance_fields(real))})"
        has_lost_its_name = callable(real) and hasattr(real, "__qualname__") and kind is not types.BuiltinMethodType
        recipe = real if kind is Recipe else None if has_lost_its_name else recipe_of(real)
        if recipe is None:
            return "UNNAMED"
        plain = ", ".join(map(self.constant, (recipe.maker, recipe.args, recipe.state)))
        filling = ", ".join(map(self.datum, (recipe.fields, recipe.items, recipe.entries)))
        return f"reduced({plain}, {filling}{f', {self.constant(recipe.container)}' if recipe.container else ''})"

    def array(self, real: Any) -> str:
        if behind := self.memories.behind(real):
            return f"view({self.constant(behind[0])}, {str(real.dtype)!r}, {real.shape}, {behind[1]}, {real.strides})"
        return f"array({str(real.dtype)!r}, {real.shape}, 'C', {base64.b64encode(real.tobytes()).decode()!r})"


def _runs_unknown_code(node: Apply) -> bool:
    if node.regions or node.primitive in core.EXITS or (node.primitive is core.call and not node.unresolved):
        return node.primitive is core.with_
    return node.unresolved and effects_of(node).opaque


def _home(real: Any, name: str | None) -> str | None:
    """The module that has this mutable object as a global."""
    if name is None or callable(real) or type(real) in (Imported, types.ModuleType):
        return None
    homes = (key for key, module in list(sys.modules.items()) if getattr(module, "__dict__", {}).get(name) is real)
    return next((home for home in homes if home != "__main__"), None)
