"""What `jit`, `optimize`, `grad` and `explore` do with code that calls PyTorch."""

import numpy as np
import pytest
import torch
from torch import nn

import anfer

NET = nn.Sequential(nn.Linear(4, 3), nn.ReLU(), nn.Linear(3, 2))


def mixed(x, a):
    before = torch.tanh(x)
    x.mul_(2)
    return before, torch.tanh(x), NET(x).detach(), np.sin(a) + np.sin(a), torch.rand(2) - torch.rand(2)


@pytest.mark.parametrize("make", [anfer.jit, lambda f: anfer.optimize(f, torch.ones(5, 4), np.ones(3))])
def test_calls_into_pytorch_stay_as_they_are(make):
    results = []
    for function in (mixed, make(mixed)):
        torch.manual_seed(0)
        results.append([*function(x := torch.ones(5, 4), np.ones(3)), x])
    assert all(np.array_equal(a, b) for a, b in zip(*results, strict=True))


def test_a_program_follows_a_module_that_is_replaced():
    net = nn.Sequential(nn.Linear(4, 3))
    compiled = anfer.jit(lambda x: net(x).shape)
    assert compiled(torch.ones(5, 4)) == (5, 3)
    net[0] = nn.Linear(4, 6)
    assert compiled(torch.ones(5, 4)) == (5, 6)


@pytest.mark.parametrize(
    ("function", "argument"),
    [(lambda x: (x * x).sum(), torch.ones(3)), (lambda a: torch.tanh(torch.tensor(a)).sum(), np.ones(3))],
)
def test_grad_points_to_pytorchs_own(function, argument):
    with pytest.raises(anfer.AnferError, match=r"torch\.func\.grad"):
        anfer.grad(function)(argument)


def test_infer_takes_live_tensors_and_reports_a_bare_layer():
    assert str(anfer.infer(NET, torch.ones(5, 4)).result) == "torch.f32[5, 2]"
    with pytest.raises(anfer.AnferError, match=r"Sequential\[0\]: Linear\(4, 3\)"):
        anfer.infer(NET, anfer.spec("torch.f32[B, 5]"))


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 7)

    def forward(self, x):
        return self.linear(x).mean(0)


@pytest.mark.parametrize(("module", "shown"), [(Head(), "torch.f32[B, 7]"), (NET, "torch.f32[B, 2]")])
def test_explore_shows_a_module(module, shown):
    assert shown in anfer.explore(module, anfer.spec("torch.f32[B, 4]")).html
