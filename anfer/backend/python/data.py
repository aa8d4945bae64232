"""Writing real objects by value, bit for bit."""

from __future__ import annotations

import base64
import math
import struct
import types
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from anfer import limits
from anfer.analysis.heap.namespaces import Namespace, Slot
from anfer.backend.python import forms, runtime
from anfer.backend.python.code import ATOM, CHOICE, LITERAL, NUMBER, SIGN, Expression, is_identifier, text
from anfer.backend.recipes import Memories, Rebuilt, Recipe, assigns_plainly, recipe_of
from anfer.ir.graph import Graph, Imported

if TYPE_CHECKING:
    from anfer.backend.python.module import Module

_DISPLAYS = (tuple, list, set, frozenset)


def literal(module: Module, real: Any, depth: int = 0) -> Expression | None:
    """The object as a short expression that is cheap to evaluate, if it has one."""
    kind = type(real)
    if kind is int or (kind is float and math.isfinite(real)):
        digits = hex(real) if kind is int and real.bit_length() > limits.FOLDED_BITS else repr(real)
        return Expression([digits], SIGN if digits[0] == "-" else NUMBER)
    if real is None or kind is bool or real is ...:
        return Expression(["..." if real is ... else repr(real)], LITERAL)
    if kind is str or kind is bytes:
        return Expression([repr(real)], LITERAL)
    if kind is complex and _bits(real.real) == _bits(0.0) and 0 < real.imag < math.inf:
        return Expression([f"{real.imag!r}j"], NUMBER)
    if kind is slice or (kind is tuple and len(real) <= limits.LITERAL_ITEMS and depth < 2):
        parts = real if kind is tuple else (real.start, real.stop, real.step)
        items = [item for part in parts if (item := literal(module, part, depth + (type(part) is tuple)))]
        if len(items) == len(parts):
            return forms.tuple_display(items) if kind is tuple else forms.slice_display(module, items)
    return None


def holds_stand_ins(real: Any) -> bool:
    """Whether the constant was read from text, and names objects that are still to be made or imported."""
    found, seen = [real], {id(real)}
    for each in found:
        if type(each) in (Imported, Rebuilt, Recipe, Graph):
            return True
        parts = (*each, *each.values()) if type(each) is dict else each if type(each) in _DISPLAYS else ()
        found += [part for part in parts if id(part) not in seen]
        seen.update(map(id, parts))
    return False


def _bits(number: float) -> bytes:
    return struct.pack(">d", number)


class Data:
    """Each object is made once, so that those which were one object, or shared memory, still do."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.open: dict[int, bool] = {}  # the containers being written, and whether one was met inside itself
        self.memories = Memories()

    def write(self, real: Any, wanted: str | None) -> str:
        module, kind = self.module, type(real)
        if isinstance(real, type | types.FunctionType | Namespace | Slot):
            name = getattr(real, "__qualname__", None) or real.name  # type: ignore[union-attr]
            raise module.refuse(f"{name}, which has no name to import it by,")
        if kind is float and (math.isinf(real) or _bits(real) == _bits(math.nan)) and not real < 0:
            return module.imported("math", repr(real))
        if isinstance(real, np.dtype) and _is_simple(real):
            return module.define(wanted or real.name, f"{module.imported('numpy', 'dtype')}({self.dtype(real)})")
        if (value := self.immutable(real)) is not None:
            return module.define(wanted or "constant", value)
        name = module.remember(real, module.fresh(wanted or ("array" if kind is np.ndarray else kind.__name__.lower())))
        if kind is np.ndarray and not real.dtype.hasobject:
            module.add(name, f"{name} = {self.array(real, name)}")
            if not real.flags.writeable:
                module.add(name, f"{name}.flags.writeable = False")
        elif kind in (list, dict, set):
            self.container(real, name)
        elif kind is Rebuilt:
            module.add(name, f"{name} = {self.call(runtime.rebuild, real.kind, dict(real.fields))}")
        elif recipe := real if kind is Recipe else recipe_of(real):
            self.follow(recipe, name, kind)
        else:
            raise module.refuse(f"{name}, a {kind.__name__} that cannot be copied,")
        return name

    def item(self, real: Any, wanted: str | None = None) -> str:
        if id(real) in self.open:
            self.declare(real)
        return text(self.module.expression(real, wanted).within(CHOICE))

    def items(self, reals: Iterable[Any]) -> str:
        return ", ".join(map(self.item, reals))

    def call(self, function: Any, *args: Any) -> str:
        return f"{text(self.module.expression(function).within(ATOM))}({self.items(args)})"

    def immutable(self, real: Any) -> str | None:
        kind, module = type(real), self.module
        if kind is float:
            if real == -math.inf:
                return f"-{module.imported('math', 'inf')}"
            return f"{module.imported('struct', 'unpack')}('>d', {_bits(real)!r})[0]"
        if kind is complex:
            return self.call(complex, real.real, real.imag)
        if kind is tuple:
            return f"({self.items(real)}{',' * (len(real) == 1)})"
        if kind is slice or kind is range:
            return self.call(kind, real.start, real.stop, real.step)
        if kind is frozenset:
            return f"{module.reference(frozenset)}([{self.members(real)}])"
        if isinstance(real, np.generic) and real.dtype.kind in "biufc":
            return self.call(kind, real.item()) if _is_plain(real) else f"{self.contiguous(np.asarray(real))}[()]"
        return None

    def members(self, real: Any) -> str:
        """Strings are sorted, since their order depends on the hash seed."""
        return self.items(real if all(type(each) is int for each in real) else sorted(real, key=repr))

    # Containers and instances.

    def container(self, real: Any, name: str) -> None:
        self.open[id(real)] = False
        if type(real) is dict:
            display = "{" + ", ".join(f"{self.item(key)}: {self.item(value)}" for key, value in real.items()) + "}"
        elif type(real) is set:
            display = "{" + self.members(real) + "}" if real else self.call(set)
        else:
            display = f"[{self.items(real)}]"
        filling = f"{name}.{'extend' if type(real) is list else 'update'}({display})"
        self.module.add(name, filling if self.open.pop(id(real)) else f"{name} = {display}")

    def declare(self, real: Any) -> None:
        """A container that holds itself is made empty first, and filled afterwards."""
        if not self.open[id(real)]:
            self.open[id(real)], name = True, self.module.reference(real)
            self.module.add(name, f"{name} = {self.call(type(real))}")

    def follow(self, recipe: Recipe, name: str, kind: type) -> None:
        """In the order of `pickle`, since `__setstate__` may look at the items."""
        module, args = self.module, recipe.args
        base = recipe.container and self.item(recipe.container)
        if base:
            module.add(name, f"{name} = {base}.__new__({self.item(recipe.maker)})")
            module.add(name, f"{base}.__init__({', '.join([name, *map(self.item, args)])})")
        elif getattr(recipe.maker, "__name__", None) == "__newobj__":
            module.add(name, f"{name} = {self.item(args[0])}.__new__({self.items(args)})")
        else:
            module.add(name, f"{name} = {self.call(recipe.maker, *args)}")
        for item in map(self.item, recipe.items):
            module.add(name, f"{base}.append({name}, {item})" if base else f"{name}.append({item})")
        for entry in recipe.entries:
            key, value = map(self.item, entry)
            module.add(name, f"{base}.__setitem__({name}, {key}, {value})" if base else f"{name}[{key}] = {value}")
        if recipe.state is not None:
            module.add(name, f"{name}.__setstate__({self.item(recipe.state)})")
        for field, value in recipe.fields.items():
            if kind is not Recipe and is_identifier(field) and assigns_plainly(kind, field):
                module.add(name, f"{name}.{field} = {self.item(value, field)}")
            else:
                module.add(name, f"{module.reference(runtime.store_field)}({name}, {self.items((field, value))})")

    # Arrays.

    def dtype(self, dtype: np.dtype[Any]) -> str:
        if dtype.kind in "biufc" and dtype.isnative:
            return self.module.reference(dtype.type)
        return self.item(dtype.str if _is_simple(dtype) else dtype)

    def array(self, real: Any, name: str) -> str:
        if (behind := self.memories.behind(real)) is None:
            return self.contiguous(real)
        memory, offset = behind
        base = self.module.reference(memory, f"{name}_base")
        if real.flags.c_contiguous and (real.dtype, real.size) == (memory.dtype, memory.size):
            return f"{base}.reshape({self.item(real.shape)})"
        layout = f"{self.item(real.shape)}, {self.dtype(real.dtype)}, {base}, {offset}, {self.item(real.strides)}"
        return f"{self.module.imported('numpy', 'ndarray')}({layout})"

    def contiguous(self, real: Any) -> str:
        module, dtype, shape = self.module, self.dtype(real.dtype), self.item(real.shape)
        if not any(real.tobytes()[:64]) and not np.frombuffer(real.tobytes(), np.uint8).any():
            return f"{module.imported('numpy', 'zeros')}({shape}, {dtype})"
        if real.size <= limits.LITERAL_ITEMS and real.dtype.kind != "c" and _is_plain(real):
            return f"{module.imported('numpy', 'array')}({real.tolist()!r}, {dtype})"
        data = base64.b64encode(real.tobytes()).decode()
        return f"{module.reference(runtime.decode_array)}({dtype}, {shape}, {data!r})"


def _is_simple(dtype: np.dtype[Any]) -> bool:
    """Whether its string tells all of it."""
    return dtype.kind not in "VT" and dtype.metadata is None


def _is_plain(numbers: Any) -> bool:
    """Whether Python's numbers hold these exactly, and print so that they read back."""
    return numbers.dtype.char in "?bBhHiIlLqQefdFD" and bool(np.isfinite(numbers).all())
