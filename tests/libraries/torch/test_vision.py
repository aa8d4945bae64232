"""The results are those of torchvision 0.28, written out, since it cannot be imported beside every build of PyTorch."""

import pytest

import anfer
from anfer.checking.entries import FunctionInFile

HEAD = """
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import datasets, transforms as T
from torchvision.transforms import v2, functional as TF
def main():
    wide, grey = Image.new("RGB", (300, 200)), Image.new("L", (28, 28))
    return {}
"""
TRANSFORMS = {
    "T.ToTensor()(wide)": "torch.f32[3, 200, 300]",
    "T.PILToTensor()(grey)": "torch.u8[1, 28, 28]",
    "T.ToTensor()(np.zeros((4, 5, 3)))": "torch.f64[3, 4, 5]",
    "T.Compose([T.Resize(100), T.ToTensor()])(wide)": "torch.f32[3, 100, 150]",
    "T.Compose([T.Resize((10, 20)), T.Grayscale(), T.ToTensor(), T.Normalize(0.5, 0.5)])(wide)": "torch.f32[1, 10, 20]",
    "T.Compose([T.RandomCrop(32, padding=4), T.RandomHorizontalFlip(), T.ToTensor()])(wide)": "torch.f32[3, 32, 32]",
    "T.Compose([T.ToTensor(), T.Pad((1, 2)), T.Lambda(lambda x: x.flatten())])(grey)": "torch.f32[960]",
    "T.CenterCrop(8)(torch.zeros(5, 3, 20, 20))": "torch.f32[5, 3, 8, 8]",
    "TF.to_tensor(TF.crop(wide, 0, 0, 7, 9))": "torch.f32[3, 7, 9]",
    "v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True)])(grey)": "torch.f32[1, 28, 28]",
    "v2.Normalize([0.5] * 3, [0.5] * 3)(torch.zeros(1, 4, 4))": "torch.f32[3, 4, 4]",
}
DATA_SETS = {
    "datasets.MNIST('.', transform=T.ToTensor())[0][0]": "torch.f32[1, 28, 28]",
    "datasets.FashionMNIST('.', train=False).data": "torch.u8[10000, 28, 28]",
    "next(iter(DataLoader(datasets.CIFAR10('.', True, T.ToTensor()), 5)))": "[torch.f32[5, 3, 32, 32], torch.i64[5]]",
}
FAILS = {
    "T.Normalize([0.5] * 3, [0.5] * 3)(T.ToTensor()(grey))": "3 means",
    "T.Compose([T.Normalize(0.5, 0.5), T.ToTensor()])(grey)": "ToTensor must come first",
    "T.ToTensor()(torch.zeros(3, 4, 4))": "an image or a NumPy array",
    "list(DataLoader(datasets.MNIST('.')))": "ToTensor transform",
}


@pytest.mark.parametrize(("case", "wanted"), (TRANSFORMS | DATA_SETS).items())
def test_result(written, case, wanted):
    function = FunctionInFile.read(written(HEAD.format(case)), "main", only_types=True)
    assert str(anfer.infer(function.entry_point).result) == wanted


@pytest.mark.parametrize(("case", "says"), FAILS.items())
def test_error(written, case, says):
    (error,) = anfer.check(written(HEAD.format(case) + "main()"))
    assert says in error.message
