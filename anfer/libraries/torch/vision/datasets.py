"""The data sets whose sizes are in torchvision's documentation. No file is read."""

from typing import Any

import numpy as np

from anfer import kit
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.data import Dataset
from anfer.libraries.torch.declaring import primitive
from anfer.libraries.torch.tensors.creation import zeros

datasets = kit.Library("torchvision.datasets")
_zeros, _BYTE, _LONG = primitive(zeros), dtypes.constant_of(dtypes.U8), dtypes.constant_of(dtypes.I64)


@kit.extensible
class _Pictures(Dataset):
    transform: Any
    target_transform: Any

    def _item(self, mode: str, size: Any) -> Any:
        picture, label = kit.member("PIL.Image.new")(mode, size), int(kit.unknown())
        picture = picture if self.transform is None else self.transform(picture)
        return picture, label if self.target_transform is None else self.target_transform(label)

    def __getattr__(self, name: str) -> Any:
        return kit.unknown()


@kit.extensible
class _Bundled(_Pictures):
    data: Any

    def __init__(
        self, root: Any, train: Any = True, transform: Any = None, target_transform: Any = None, download: Any = False
    ) -> None:
        self.train, self.transform, self.target_transform = train, transform, target_transform
        self._load(train)

    def __len__(self) -> int:
        return len(self.data)


@datasets.code()
@kit.extensible
class MNIST(_Bundled):
    def _load(self, train: Any) -> None:
        count = 60000 if train else 10000
        self.data, self.targets = _zeros(count, 28, 28, dtype=_BYTE), _zeros(count, dtype=_LONG)

    def __getitem__(self, index: Any) -> Any:
        return self._item("L", (28, 28))


@datasets.code()
@kit.extensible
class CIFAR10(_Bundled):
    def _load(self, train: Any) -> None:
        self.data = kit.some_array(np.uint8, (50000 if train else 10000, 32, 32, 3))

    def __getitem__(self, index: Any) -> Any:
        return self._item("RGB", (32, 32))


for _name, _base in {"FashionMNIST": MNIST, "KMNIST": MNIST, "CIFAR100": CIFAR10}.items():
    datasets.members[_name] = kit.extensible(type(_name, (_base,), {"__module__": __name__}))


@datasets.code()
@kit.extensible
class ImageFolder(_Pictures):
    def __init__(self, root: Any, transform: Any = None, target_transform: Any = None) -> None:
        self.transform, self.target_transform, self._count = transform, target_transform, int(kit.unknown())

    def __getitem__(self, index: Any) -> Any:
        return self._item("RGB", (int(kit.unknown()), int(kit.unknown())))

    def __len__(self) -> int:
        return self._count
