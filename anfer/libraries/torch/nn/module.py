"""`nn.Module`. Its methods are rules, since a model has many modules, and a rule is far quicker than code.

A module holds its parameters, buffers and submodules as fields. `_submodules` has the names of the last in order, and
a container has them in the list `_layers` instead.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from anfer import kit
from anfer.kit import (
    ANY,
    FALSE,
    NONE,
    TRUE,
    UNKNOWN,
    Const,
    DType,
    Fault,
    Items,
    Keywords,
    Many,
    Node,
    RuleContext,
    Size,
    Step,
    Tensor,
    Unknown,
    Value,
)
from anfer.libraries.torch.declaring import torch
from anfer.libraries.torch.tensors.attributes import legacy_dtype, target_dtype
from anfer.libraries.torch.values import PARAMETER, PRESUMED, TORCH, as_text

Fields = dict[str, Value]
Named = list[tuple[str, Value]]
# Through these a module may change in a way that is not followed. Any other undescribed member is harmless.
_UNFOLLOWED = ("register_forward", "set_submodule", "get_submodule", "_modules", "_parameters", "_buffers", "_apply")
_SHOWN = ("in_features", "out_features", "in_channels", "out_channels", "num_groups", "num_channels", "num_features")
_SHOWN += ("normalized_shape", "num_embeddings", "embedding_dim", "input_size", "hidden_size", "embed_dim", "num_heads")  # type: ignore[assignment]


def fields_of(context: RuleContext, value: Value) -> Fields | None:
    return kit.fields_of(context, value, Module)


def own_fields(context: RuleContext, module: Value) -> Fields:
    if (fields := fields_of(context, module)) is None:
        raise Unknown("the module is not known")
    return fields


def _may_be_module(context: RuleContext, value: Value) -> bool:
    options = (each for each in kit.members(value) if each.refs or each is ANY)
    return any(context.load(each) is ANY or fields_of(context, each) is not None for each in options)


def submodules(context: RuleContext, module: Value) -> tuple[Named, bool]:
    """With their names, and whether these are certainly all of them, in order."""
    fields = fields_of(context, module) or {}
    if "_layers" in fields:
        listed, names = context.load(fields["_layers"]), {value: name for name, value in fields.items()}
        found = [(names.get(each, str(at)), each) for at, each in enumerate(listed.parts or [listed])]
        found = [] if listed is Items(list, ()) else found
    elif isinstance(listed := fields.get("_submodules", ANY), Items) and all(type(n) is Const for n in listed.items):
        found = [(name, fields[name]) for name in map(as_text, listed.items) if fields.get(name, NONE) is not NONE]
    else:
        found, listed = [pair for pair in fields.items() if _may_be_module(context, pair[1])], ANY
    is_exact = isinstance(listed, Items) and all(fields_of(context, each) is not None for _, each in found)
    return found, is_exact


def descendants(context: RuleContext, root: Value, prefix: str = "") -> tuple[Named, bool]:
    """The same for the module and all that is in it, parents first."""
    found, pending, is_exact = dict[Value, str](), [(prefix, root)], True
    while pending:
        path, module = pending.pop()
        if module not in found and _may_be_module(context, module):
            found[module] = path
            inner, are_known = submodules(context, module)
            is_exact &= are_known and not getattr(module, "summary", True)
            pending += [
                (f"{path}.{name}".lstrip("."), each) for name, child in inner[::-1] for each in kit.members(child)
            ]
    return [(path, module) for module, path in found.items()], is_exact


def _tensors(context: RuleContext, root: Value) -> list[Value]:
    """Every field that may be a parameter or a buffer."""
    modules = [fields_of(context, each) or {"": ANY} for _, each in descendants(context, root)[0]]
    options = (option for fields in modules for value in fields.values() for option in kit.members(value))
    return [each for each in options if type(each) is Tensor or each is ANY]


def builtin(context: RuleContext, function: Any, *args: Value) -> Step[Value]:
    return context.call_values(context.constant(function).type, *args)


def _listing(walk: Callable[[RuleContext, Value], tuple[Named, bool]], with_names: bool) -> Any:
    def method(context: RuleContext, self: Value) -> Step[Value]:
        found, is_exact = walk(context, self)
        kit.expect_layers(context, len(found))
        items = [kit.tuple_of(Const(name), each) if with_names else each for name, each in found]
        if is_exact:
            return builtin(context, iter, kit.tuple_of(*items))
        any_one = kit.join_all(each for _, each in found)
        return builtin(context, iter, Many(tuple, kit.tuple_of(kit.STR, any_one) if with_names else any_one))

    return kit.intrinsic(method, "modules")


def _tensor_listing(with_names: bool) -> Any:
    def method(context: RuleContext, self: Value, *options: Value, **named: Value) -> Step[Value]:
        found = [each.with_shape(each.shape) if type(each) is Tensor else each for each in _tensors(context, self)]
        any_one = kit.join_all(found or [ANY])
        return builtin(context, iter, Many(tuple, kit.tuple_of(kit.STR, any_one) if with_names else any_one))

    return kit.intrinsic(method, "parameters")


def initialise(context: RuleContext, self: Value, /, **fields: Value) -> Value:
    kit.expect_layers(context, 1)
    kit.set_fields(context, self, training=TRUE, _submodules=kit.tuple_of(), **fields)
    return NONE


def _other_member(context: RuleContext, self: Value, name: Value) -> Value:
    if as_text(name).startswith(_UNFOLLOWED):
        raise Unknown(f"{as_text(name)} is not described")
    found = dict(submodules(context, self)[0]) if as_text(name).isdigit() else {}
    return found.get(as_text(name), ANY)


def _assign(context: RuleContext, self: Value, name: Value, value: Value) -> Value:
    fields, text = own_fields(context, self), as_text(name)
    if text.startswith(("__", *_UNFOLLOWED)):
        raise Unknown(f"{text} is assigned")
    changed = {text: value}
    if _may_be_module(context, value):
        if "training" not in fields and fields_of(context, value) is not None:
            raise Fault(AttributeError, "attribute", "a submodule is assigned before super().__init__() is called")
        if "_layers" in fields:
            _put_layer(context, fields["_layers"], fields.get(text), value)
        elif not isinstance(names := fields.get("_submodules", ANY), Items):
            changed["_submodules"] = ANY
        elif name not in names.items:
            changed["_submodules"] = kit.tuple_of(*names.items, name)
    kit.set_fields(context, self, **changed)
    return NONE


def _put_layer(context: RuleContext, layers: Value, old: Value | None, new: Value) -> None:
    listed = context.load(layers)
    if (
        isinstance(listed, Items)
        and fields_of(context, new) is not None
        and listed.items.count(old) == (old is not None)
    ):
        context.write(
            layers,
            Items(list, (*listed.items, new)) if old is None else listed.map(lambda each: new if each is old else each),
        )
    else:
        context.write(layers, Many(list, kit.join_all([*(listed.parts or [listed]), new])))


def _register(context: RuleContext, self: Value, name: Value, *args: Value, **named: Value) -> Value:
    """The second parameter has another name in each of the methods."""
    value = next(iter([*args, *(each for key, each in named.items() if key != "persistent")]), ANY)
    return _assign(context, self, name, value)


def _convert(
    context: RuleContext, root: Value, dtype_for: Callable[[Tensor], DType | None], keeps_layout: bool
) -> Value:
    """A tensor that is no parameter is converted only if it is a buffer, which is not followed."""

    def converted(value: Value) -> Value:
        if type(value) is not Tensor or (value.dtype and value.dtype.kind not in "fc"):
            return value
        new = Tensor(dtype_for(value), value.shape, TORCH, (), value.strides if keeps_layout else None, value.subclass)
        return new if value.subclass == PARAMETER else kit.join_all([value, new])

    for _, module in descendants(context, root)[0]:
        fields = fields_of(context, module) or {}
        after = {name: kit.join_all(map(converted, kit.members(value))) for name, value in fields.items()}
        if after != fields:
            kit.set_fields(context, module, **after)
    return root


def _cast(name: str) -> Any:
    def method(context: RuleContext, self: Value) -> Value:
        return _convert(context, self, lambda each: kit.DTYPES[name], True)

    return kit.intrinsic(method, name)


def title_of(context: RuleContext, module: Value) -> str:
    """As in `Conv2d(64, 128)`."""
    fields = fields_of(context, module) or {}
    shown = [fields[name] for name in _SHOWN if name in fields][:2]
    return kit.class_name(context, module) + (f"({', '.join(map(kit.describe, shown))})" if shown else "")


def _written(root: str, path: str) -> str:
    """As code would reach the module at this dotted path."""
    return root + "".join(f"[{step}]" if step.isdigit() else f".{step}" for step in path.split(".") if step)


def _name_of(context: RuleContext, module: Node) -> str | None:
    for name, root in kit.users_variables(context).items():
        for path, each in descendants(context, root)[0] if fields_of(context, root) is not None else ():
            if each is module.type and (not getattr(each, "summary", False) or not module.name):
                return _written(name, path)
    return module.name


def _count(context: RuleContext, module: Value) -> Size:
    found = [each for each in _tensors(context, module) if type(each) is Tensor and each.subclass == PARAMETER]
    return sum(UNKNOWN if each.shape is None else kit.product(each.shape) for each in found)


def _path(context: RuleContext, module: Value) -> str:
    """Each module is marked with its path, which also keeps the calls of like blocks from sharing a summary."""
    if "_path" not in own_fields(context, module):
        for path, each in descendants(context, module)[0]:
            kit.set_fields(context, each, _path=Const(_written(kit.class_name(context, module), path)))
    return str(getattr(own_fields(context, module)["_path"], "value", "?"))


def _call(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
    module, *inputs = args
    kit.expect_layers(context, 1)
    if (table := kit.layer_table(context)) is not None:
        path, nothing = _path(context, module.type), kit.join_all(())
        row = table.setdefault(path, kit.Layer(title_of(context, module.type), nothing, _count(context, module.type)))
    try:
        result = yield from kit.call_method(context, module, "forward", inputs, keywords)
    except Fault as fault:
        if not fault.operands and fault.code != "arity":
            problem = fault.message.removeprefix(f"{kit.class_name(context, module.type)}.forward: ")
            named = filter(None, (_name_of(context, module), title_of(context, module.type), problem))
            fault.message, fault.operands = ": ".join(named), args
        raise
    if table is not None:
        table[path] = row._replace(result=kit.join_all([row.result, context.export(result.type)]))
    return result


@kit.whole
class Module:
    __first_arguments__: ClassVar = {"forward": PRESUMED}
    __init__, __getattr__ = kit.intrinsic(initialise, "__init__"), kit.intrinsic(_other_member, "__getattr__")
    __call__ = kit.elaboration(_call, "__call__")
    __setattr__ = kit.intrinsic(_assign, "__setattr__")
    add_module = register_module = register_buffer = register_parameter = kit.intrinsic(_register, "register")
    children, named_children = _listing(submodules, False), _listing(submodules, True)
    modules, named_modules = _listing(descendants, False), _listing(descendants, True)
    parameters = buffers = _tensor_listing(False)
    named_parameters = named_buffers = _tensor_listing(True)
    half, bfloat16, float, double = map(_cast, ("f16", "bf16", "f32", "f64"))

    @kit.intrinsic
    def forward(context: RuleContext, self: Value, *args: Value, **named: Value) -> Value:
        raise Fault(NotImplementedError, "attribute", "it has no forward method")

    @kit.intrinsic
    def train(context: RuleContext, self: Value, mode: Value = TRUE) -> Value:
        for _, each in descendants(context, self)[0]:
            kit.set_fields(context, each, training=mode)
        return self

    @kit.intrinsic
    def eval(context: RuleContext, self: Value) -> Step[Value]:
        return (
            yield from context.aside(
                kit.call_method(context, context.node_for(self), "train", [context.node_for(FALSE)])
            )
        ).type

    @kit.intrinsic
    def apply(context: RuleContext, self: Value, fn: Value) -> Step[Value]:
        kit.expect_layers(context, len(found := descendants(context, self)[0]))
        for _, each in found[::-1]:
            yield from context.call_values(fn, each)
        return self

    @kit.intrinsic
    def to(context: RuleContext, self: Value, *args: Value, dtype: Value = NONE, **named: Value) -> Value:
        return _convert(context, self, lambda each: target_dtype(each.dtype, args, dtype), "memory_format" not in named)

    @kit.intrinsic
    def type(context: RuleContext, self: Value, dst_type: Value) -> Value:
        return _convert(context, self, lambda each: legacy_dtype(dst_type), True)

    @kit.intrinsic
    def load_state_dict(
        context: RuleContext, self: Value, state_dict: Value, strict: Value = TRUE, assign: Value = FALSE
    ) -> Value:
        """With `assign` the parameters take the dtypes of the loaded tensors. Their shapes must still fit."""
        if kit.flag(assign) is not False:
            _convert(context, self, lambda each: None, False)
        return ANY

    @kit.intrinsic
    def cpu(context: RuleContext, self: Value, *options: Value, **named: Value) -> Value:
        return self

    cuda = to_empty = share_memory = requires_grad_ = cpu


torch.members["nn.Module"] = torch.members["nn.modules.Module"] = torch.members["nn.modules.module.Module"] = Module
