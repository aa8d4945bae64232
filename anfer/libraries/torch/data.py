"""Data sets, and the batches that a `DataLoader` makes of their items."""

from __future__ import annotations

from typing import Any

from anfer import kit
from anfer.kit import ANY, UNKNOWN, Items, Many, RuleContext, Size, Value
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.declaring import primitive, torch
from anfer.libraries.torch.dtypes import BOOL, I64
from anfer.libraries.torch.tensors.attributes import is_tensor
from anfer.libraries.torch.values import dense, tensor

_FROM_NUMBERS = {bool: BOOL, int: I64, float: dtypes.F64}


def _collated(item: Value, count: Size) -> Value:
    """As by `default_collate`, which stacks the leaves and keeps the nest around them. A tuple becomes a list."""
    if isinstance(item, kit.Shaped):
        is_known = item.element is not None or bool(item.shape)  # or else it may be any object
        return tensor(item.element, None if item.shape is None else (count, *item.shape)) if is_known else ANY
    if dtype := _FROM_NUMBERS.get(kit.scalar_kind(item)):  # type: ignore[arg-type]
        return dense(dtype, [count])
    if isinstance(item, kit.Instance) and item.kind.is_described and item.kind.name == "Image":
        raise kit.Fault(TypeError, "value", "images cannot be collated; the data set needs a ToTensor transform")
    if isinstance(item, Items | Many | kit.Record) or len(kit.members(item)) > 1:
        parts = [_collated(part, count) for part in item.parts]
        if isinstance(item, Items) and item.kind is tuple:
            return Items(list, tuple(parts))
        return Many(list, parts[0], item.length) if isinstance(item, Many) else item.rebuild(parts)
    return ANY


@kit.intrinsic
def _batches(context: RuleContext, item: Value, length: Value, size: Value, drop_last: Value) -> Value:
    total, full, contents = kit.as_size(length), kit.as_size(size), context.export(item)

    def batch(count: Size) -> Value:
        return _collated(contents, count)

    if kit.flag(drop_last) or total % full == 0:
        return kit.batches(context, total // full, batch(full), batch(full))
    if kit.flag(drop_last) is None:
        return kit.batches(context, UNKNOWN, batch(full), batch(UNKNOWN))
    count = (total + full - 1) // full
    last = batch(total - (count - 1) * full if isinstance(count, int) else UNKNOWN)
    return kit.batches(context, count, last if count == 1 else batch(full), last)


@kit.intrinsic
def _some_index() -> Value:
    return kit.INT


@kit.whole
class Dataset:
    def __add__(self, other: Any) -> Any:
        return kit.unknown(self, other)


@kit.extensible
class TensorDataset(Dataset):
    def __init__(self, *tensors: Any) -> None:
        for each in tensors:
            if kit.is_known(each) and not _is_tensor(each):
                kit.fail(TypeError, "tensors are needed, not {}", each, code="type")
            kit.need_equal(len(each), len(tensors[0]), "the tensors must be equally long, but {} is not {}")
        self.tensors = tensors

    def __getitem__(self, index: Any) -> Any:
        return tuple([each[index] for each in self.tensors])

    def __len__(self) -> int:
        return len(self.tensors[0])


@kit.extensible
class Subset(Dataset):
    def __init__(self, dataset: Any, indices: Any) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, index: Any) -> Any:
        return self.dataset[_some_index()] if isinstance(index, int) else kit.unknown()

    def __len__(self) -> int:
        return len(self.indices)


def random_split(dataset: Any, lengths: Any, generator: Any = None) -> Any:
    total = len(dataset)
    if isinstance(lengths[0], float):
        counts = [int(total * each) for each in lengths]
        spare = total - sum(counts)  # these go to the first parts
        counts = [count + (spare + len(counts) - 1 - at) // len(counts) for at, count in enumerate(counts)]
    else:
        counts = list(lengths)
        if sum(counts) > 1:
            kit.need_equal(sum(counts), total, "the lengths add up to {}, but the data set has {} items")
    return [Subset(dataset, _positions(count)) for count in counts]


@kit.whole
class DataLoader:
    def __init__(
        self,
        dataset: Any,
        batch_size: Any = 1,
        shuffle: Any = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: Any = 0,
        collate_fn: Any = None,
        pin_memory: Any = False,
        drop_last: Any = False,
        *args: Any,
        **options: Any,
    ) -> None:
        self.dataset, self.batch_size, self.drop_last = dataset, batch_size, drop_last
        self._sampler, self._batch_sampler, self._collate = sampler, batch_sampler, collate_fn
        kit.read(args, options)

    def _length(self) -> Any:
        return len(self.dataset) if self._sampler is None else kit.unknown()

    def __len__(self) -> Any:
        if self._batch_sampler is not None or self.batch_size is None:
            return kit.unknown()
        return (self._length() + (0 if self.drop_last else self.batch_size - 1)) // self.batch_size

    def __iter__(self) -> Any:
        if self._batch_sampler is not None or self.batch_size is None:
            return kit.unknown(self.dataset, self._collate)
        item = self.dataset[_some_index()]
        if self._collate is None:
            return _batches(item, self._length(), self.batch_size, self.drop_last)
        return _repeated(self._collate(_listed(item)), len(self))

    def __getattr__(self, name: str) -> Any:
        return kit.unknown()


@kit.intrinsic
def _listed(context: RuleContext, item: Value) -> Value:
    """Items that each have their own sizes."""
    return Many(list, kit.anonymous(context.export(item)))


@kit.intrinsic
def _repeated(context: RuleContext, batch: Value, count: Value) -> Value:
    any_one = kit.anonymous(context.export(batch))
    return kit.batches(context, kit.as_size(count), any_one, any_one)


@kit.intrinsic
def _positions(count: Value) -> Value:
    return Many(list, kit.INT, kit.as_size(count))


_is_tensor = primitive(is_tensor)
for _member in (Dataset, TensorDataset, Subset, random_split, DataLoader):
    torch.members[f"utils.data.{_member.__name__}"] = _member
    torch.members[f"utils.data.{'dataloader' if _member is DataLoader else 'dataset'}.{_member.__name__}"] = _member
