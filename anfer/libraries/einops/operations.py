"""The functions of einops. Each gives an array of the library that its input is from."""

import string
from collections.abc import Sequence

import numpy as np

from anfer import kit
from anfer.kit import ANY, DTYPES, UNKNOWN, Array, Const, DType, Items, Many, Shape, Shaped, Tensor, Unknown, Value
from anfer.libraries.einops import patterns
from anfer.libraries.einops.patterns import REST, names_in, read_side, refuse

einops = kit.Library("einops")


def _text(value: Value) -> str:
    if type(value) is not Const or type(value.value) is not str:
        raise Unknown("the pattern is not a constant")
    return value.value


def _like(array: Shaped, element: DType | None, shape: Shape) -> Shaped:
    if type(array) is Tensor:
        return Tensor(element, shape, array.dialect)
    return Array(kit.numpy_dtype(element), shape, False if shape else None)


def _as_array(value: Value) -> Shaped:
    """A list of arrays is stacked."""
    if isinstance(value, Shaped):
        return value
    if isinstance(value, Items | Many) and value.kind is list and len(set(value.parts)) == 1:
        item, count = _as_array(value.parts[0]), len(value.items) if isinstance(value, Items) else value.length
        return _like(item, item.element, None if item.shape is None else (count, *item.shape))
    raise Unknown(f"{kit.describe(value)} is given to einops")


def _shape(array: Shaped, pattern: str, lengths: dict[str, Value], drops: bool = False, adds: bool = False) -> Shape:
    if pattern.count("->") != 1:
        raise refuse(f"the pattern {pattern!r} needs one '->'")
    left, right = map(read_side, pattern.split("->"))
    before, after = set(names_in(left)), set(names_in(right))
    if stray := sorted((set() if drops else before - after) | (after - before - (lengths.keys() if adds else set()))):
        raise refuse(f"in the pattern {pattern!r}, only one side has {' and '.join(stray)}")
    if unused := sorted(lengths.keys() - before - after):
        raise refuse(f"the pattern {pattern!r} has no axis {unused[0]}")
    if array.shape is None and REST in before:
        return None
    shape = (UNKNOWN,) * len(left) if array.shape is None else array.shape
    spare = patterns.spare_axes(left, shape, pattern)
    given = {name: kit.as_size(each) for name, each in lengths.items()}
    sizes = patterns.match(patterns.spelt_out(left, spare), shape, given)
    groups = patterns.spelt_out(right, spare)
    return tuple(kit.product([sizes[axis] if isinstance(axis, str) else axis for axis in group]) for group in groups)


def rearrange(tensor: Value, pattern: Value, **lengths: Value) -> Value:
    array = _as_array(tensor)
    return _like(array, array.element, _shape(array, _text(pattern), lengths))


def repeat(tensor: Value, pattern: Value, **lengths: Value) -> Value:
    array = _as_array(tensor)
    return _like(array, array.element, _shape(array, _text(pattern), lengths, adds=True))


def reduce(tensor: Value, pattern: Value, reduction: Value, **lengths: Value) -> Value:
    array, how = _as_array(tensor), _text(reduction)
    element, shape = array.element, _shape(array, _text(pattern), lengths, drops=True)
    keeps = how in ("min", "max") or (how in ("mean", "sum", "prod") and element and element.kind in "fc")
    return _like(
        array, element if keeps or element is DTYPES["b8" if how in ("any", "all") else "i64"] else None, shape
    )


def _common(arrays: Sequence[Shaped], shape: Shape) -> Shaped:
    return _like(arrays[0], arrays[0].element if len({each.element for each in arrays}) == 1 else None, shape)


def einsum(*arguments: Value) -> Value:
    if len(arguments) < 2:
        raise Unknown("einsum takes arrays, and then a pattern")
    arrays, (inputs, _, output) = [*map(_as_array, arguments[:-1])], _text(arguments[-1]).partition("->")
    terms = [names_in(read_side(each)) for each in (*inputs.split(","), output)]
    letters = dict(zip(sorted({name for term in terms for name in term}), string.ascii_letters)) | {REST: REST}
    *left, right = ("".join(letters[name] for name in term) for term in terms)
    if REST in inputs and REST not in output:  # PyTorch sums those axes, and NumPy refuses
        return _common(arrays, None)
    operands = [Array(np.dtype(float), each.shape) for each in arrays]
    found = kit.numpy_type(np.einsum, Const(f"{','.join(left)}->{right}"), *operands)
    return _common(arrays, getattr(found, "shape", None))


def parse_shape(x: Value, pattern: Value) -> Value:
    side, shape = read_side(_text(pattern)), _as_array(x).shape
    if shape is None or any(len(group) != 1 and group != ("", REST) for group in side):
        raise Unknown("this form of parse_shape is not described")
    groups = patterns.spelt_out(side, patterns.spare_axes(side, shape, _text(pattern)))
    named = {axis: size for (axis,), size in zip(groups, shape) if str(axis).isidentifier() and axis != "_"}
    return kit.Record(tuple(map(Const, named)), tuple(map(kit.integer, named.values())))


def _around_star(pattern: Value) -> tuple[int, int]:
    """How many axes stand before it and after it."""
    if (words := _text(pattern).split()).count("*") != 1:
        raise refuse(f"the pattern {_text(pattern)!r} needs one '*'")
    return words.index("*"), words[::-1].index("*")


def pack(tensors: Value, pattern: Value) -> Value:
    before, after = _around_star(pattern)
    arrays = [_as_array(each) for each in tensors.items] if isinstance(tensors, Items) else []
    if not arrays or len(shapes := [each.shape for each in arrays if each.shape is not None]) < len(arrays):
        raise Unknown("the arrays are not known one by one")
    if (short := next((each for each in shapes if len(each) < before + after), None)) is not None:
        raise refuse(f"the pattern {_text(pattern)!r} takes {before + after} or more axes, not {kit.show_shape(short)}")
    middles = [each[before : len(each) - after] for each in shapes]
    flat = [(*each[:before], kit.product(middle), *each[len(each) - after :]) for each, middle in zip(shapes, middles)]
    shape = kit.with_size(kit.joinable(flat, before), before, sum(each[before] for each in flat))
    listed = Items(list, tuple(kit.tuple_of(*map(kit.integer, each)) for each in middles))
    return kit.tuple_of(_common(arrays, shape), listed)


def unpack(tensor: Value, packed_shapes: Value, pattern: Value) -> Value:
    array, (before, after) = _as_array(tensor), _around_star(pattern)
    middles = [kit.as_sizes(each) for each in packed_shapes.items] if isinstance(packed_shapes, Items) else [None]
    if array.shape is None or len(array.shape) != before + 1 + after or None in middles:
        return Many(list, ANY)
    known = [tuple(size if kit.less(size, 0) is False else UNKNOWN for size in each or ()) for each in middles]
    shapes = [(*array.shape[:before], *each, *array.shape[before + 1 :]) for each in known]
    return Items(list, tuple(_like(array, array.element, each) for each in shapes))


for _rule in (rearrange, repeat, reduce, einsum, parse_shape, pack, unpack):
    einops.members[_rule.__name__] = einops.members[f"einops.{_rule.__name__}"] = _made = kit.intrinsic(_rule)
    _made.traits = {kit.Trait.DIALECT}
