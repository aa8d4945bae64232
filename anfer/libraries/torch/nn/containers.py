"""The modules that hold other modules."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from anfer import kit
from anfer.kit import ANY, NONE, TRUE, Const, Items, Keywords, Node, RuleContext, Step, Value
from anfer.libraries.torch.declaring import torch
from anfer.libraries.torch.nn.layers import described
from anfer.libraries.torch.nn.module import Module, builtin, own_fields, submodules


def _of_layers(function: Any) -> Any:
    """The method that applies a function to the list."""

    def method(context: RuleContext, self: Value, *args: Value) -> Step[Value]:
        return builtin(context, function, own_fields(context, self).get("_layers", ANY), *args)

    return kit.intrinsic(method, function.__name__)


@kit.extensible
class _Listed(Module):
    _layers: Any
    __len__, __iter__, _item = map(_of_layers, (len, iter, operator.getitem))

    @kit.elaboration
    def __getitem__(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        is_slice = getattr(args[1].type, "kind", None) is slice
        return kit.call_method(context, args[0], "_slice" if is_slice else "_item", args[1:])

    def __setitem__(self, index: Any, module: Any) -> None:
        self._layers[index] = module

    def __delitem__(self, index: Any) -> None:
        del self._layers[index]

    def append(self, module: Any) -> Any:
        self._layers.append(module)
        return self

    def extend(self, modules: Any) -> Any:
        self._layers.extend(modules)
        return self

    def __iadd__(self, modules: Any) -> Any:
        return self.extend(modules)

    def insert(self, index: Any, module: Any) -> Any:
        self._layers.insert(index, module)
        return self

    def pop(self, key: Any) -> Any:
        return self._layers.pop(key)

    def __reversed__(self) -> Any:
        return reversed(self._layers)


@described
class ModuleList(_Listed):
    def __init__(self, modules: Any = None) -> None:
        Module.__init__(self)
        self._layers = [] if modules is None else list(modules)

    def _slice(self, index: Any) -> Any:
        return ModuleList(self._layers[index])

    def __add__(self, other: Any) -> Any:
        return ModuleList([*self._layers, *other])


@described
class ParameterList(_Listed):
    __init__ = ModuleList.__init__

    def _slice(self, index: Any) -> Any:
        return ParameterList(self._layers[index])


def _start_sequence(context: RuleContext, self: Value, *layers: Value) -> Step[Value]:
    is_named = len(layers) == 1 and kit.fields_of(context, layers[0], Module) is None
    kit.set_fields(context, self, training=TRUE, _layers=context.allocate(Items(list, () if is_named else layers)))
    if is_named:
        owner, named = map(context.node_for, (self, *layers))
        yield from context.aside(kit.call_method(context, owner, "_add_named", [named]))
    return NONE


@described
class Sequential(_Listed):
    __init__ = kit.intrinsic(_start_sequence, "__init__")

    def _add_named(self, layers: Any) -> None:
        if isinstance(layers, (list, tuple)):
            kit.fail(TypeError, "the layers must be given one by one, as in Sequential(*layers)", code="type")
        if not isinstance(layers, dict):
            raise NotImplementedError
        for name, module in layers.items():
            self.add_module(name, module)

    @kit.elaboration
    def forward(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        layers = context.load(own_fields(context, args[0].type).get("_layers", ANY))
        if len(args) != 2 or not isinstance(layers, Items):
            return (yield from kit.call_method(context, args[0], "_repeat", args[1:], keywords))
        result = args[1]
        for at, each in enumerate(layers.items):
            callee = context.node_for(each)
            callee.name = f"{args[0].name or kit.class_name(context, args[0].type)}[{at}]"
            result = yield from context.call(callee, [result])
        return result

    def _repeat(self, input: Any) -> Any:
        for each in self._layers:
            input = each(input)
        return input

    def _slice(self, index: Any) -> Any:
        return Sequential().extend(self._layers[index])

    def __add__(self, other: Any) -> Any:
        return Sequential().extend([*self._layers, *other])


@kit.intrinsic
def _entries(context: RuleContext, module: Value) -> Value:
    """A copy, as a dict."""
    found, is_exact = submodules(context, module)
    if not is_exact:
        return kit.Table(kit.STR, kit.join_all([each for _, each in found] or [ANY]))
    return kit.Record(tuple(Const(name) for name, _ in found), tuple(each for _, each in found))


@described
class ModuleDict(Module):
    def __init__(self, modules: Any = None) -> None:
        Module.__init__(self)
        if modules is not None:
            self.update(modules)

    def update(self, modules: Any) -> None:
        for name, module in dict(modules.items() if isinstance(modules, ModuleDict) else modules).items():
            self.add_module(name, module)

    def __getitem__(self, key: Any) -> Any:
        return _entries(self)[key]

    def __setitem__(self, key: Any, module: Any) -> None:
        self.add_module(key, module)

    def __delitem__(self, key: Any) -> Any:
        return kit.unknown(self)

    pop = __delitem__

    def clear(self) -> Any:
        return kit.unknown(self)

    def __len__(self) -> int:
        return len(_entries(self))

    def __iter__(self) -> Any:
        return iter(_entries(self))

    def __contains__(self, key: Any) -> bool:
        return key in _entries(self)

    def keys(self) -> Any:
        return _entries(self).keys()

    def values(self) -> Any:
        return _entries(self).values()

    def items(self) -> Any:
        return _entries(self).items()


@described
class DataParallel(Module):
    def __init__(self, module: Any, *args: Any, **options: Any) -> None:
        Module.__init__(self)
        self.module = module

    @kit.elaboration
    def forward(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        inner = context.node_for(own_fields(context, args[0].type).get("module", ANY))
        return context.call(inner, args[1:], keywords)


@kit.extensible
class DistributedDataParallel(Module):
    __init__, forward = DataParallel.__init__, DataParallel.forward


for _class in (DataParallel, DistributedDataParallel):
    torch.members[f"nn.parallel.{_class.__name__}"] = _class
