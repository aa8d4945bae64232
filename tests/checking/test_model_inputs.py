"""A model that nothing calls, whose input is tried at each rank."""

import pytest

import anfer

MODEL = """
import torch, torch.nn.functional as F
from torch import nn
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.line, self.head = nn.Conv2d(3, 8, 3), nn.Conv1d(3, 8, 3), nn.Linear({}, 2)
    def forward(self, x{}):
        {}
"""
POOLED = "y = F.adaptive_avg_pool2d(self.conv(x), 1); return self.head(y.view(y.size(0), -1))"


@pytest.mark.parametrize("annotation", ["", ": torch.Tensor"])
@pytest.mark.parametrize("body", [POOLED, "y = self.line(x); return self.head(F.max_pool1d(y, y.size(2)).squeeze(2))"])
def test_an_error_is_that_of_the_rank_that_gets_furthest(written, annotation, body):
    (error,) = anfer.check(written(MODEL.format(4, annotation, body)))
    assert "it takes 4 features" in error.message and "has 8" in error.message
    assert anfer.check(written(MODEL.format(8, annotation, body))) == []


@pytest.mark.parametrize(
    ("features", "body"),
    [
        (1, POOLED),  # a single picture gives [8, 1]
        (8, "return self.head(self.conv(x).permute(1, 2, 0))"),
        (8, "return self.conv(x[0]).permute(0, 2, 3, 1), self.line(x[1]).permute(0, 2, 1)"),
        (8, "a, b = x; return self.conv(a).permute(0, 2, 3, 1), self.line(b).permute(0, 2, 1)"),
        (8, "return [self.conv(x[0]).permute(0, 2, 3, 1)] + [each.permute(1, 0) for each in x[1:]]"),
    ],
)
def test_no_error_if_some_input_passes(written, features, body):
    assert anfer.check(written(MODEL.format(features, "", body))) == []
