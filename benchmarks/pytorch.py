"""`anfer.infer` on live models, beside PyTorch's own ways to learn shapes. Run it as `python -m benchmarks.pytorch`."""

import contextlib
import shutil
import statistics
import tempfile
import time
import warnings
from pathlib import Path

import torch

import anfer
from benchmarks.__main__ import show
from tests.judge import PROGRAMS, load

ROUNDS = 5
# The type that anfer gets, and the example that PyTorch gets.
INPUTS = {
    "resnet": ("torch.f32[B, 3, H, W]", torch.zeros(2, 3, 224, 224)),
    "unet": ("torch.f32[B, 3, H, W]", torch.zeros(2, 3, 160, 160)),
    "vit": ("torch.f32[B, 3, 224, 224]", torch.zeros(2, 3, 224, 224)),
    "gpt": ("torch.i64[B, T]", torch.zeros(2, 64, dtype=torch.long)),
}


def seconds(action, *args, **options):
    start = time.perf_counter()
    action(*args, **options)
    return time.perf_counter() - start


def one_round(path, text, example):
    with torch.device("meta"), torch.no_grad(), contextlib.redirect_stdout(None):
        model, hollow = load(path).Net().eval(), example.to("meta")
        ours, meta = seconds(anfer.infer, model, anfer.spec(text)), seconds(model, hollow)
    return ours, meta, seconds(torch.export.export, model, (hollow,), dynamic_shapes=[{0: torch.export.Dim.AUTO}])


def row(name, folder):
    """Each round reads a new copy of the source, and the first only warms both sides."""
    copies = (shutil.copy(PROGRAMS / f"models/{name}.py", folder / f"{name}_{at}.py") for at in range(ROUNDS + 1))
    _, *rounds = (one_round(path, *INPUTS[name]) for path in copies)
    ours, *others = map(statistics.median, zip(*rounds))
    return name, f"{ours * 1e3:.3g} ms", *(f"{each * 1e3:,.0f} ms ({each / ours:.1f}x)" for each in others)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        header = ["Model", "anfer", "The meta device", "`torch.export`"]
        show("`infer` of a PyTorch model", header, (row(name, Path(folder)) for name in INPUTS))
