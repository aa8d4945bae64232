"""Models as people write them, with no PyTorch in the process."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

import anfer
from anfer.cli import commands
from tests.judge import PROGRAMS

MODELS = PROGRAMS / "models"
RESULTS = {
    "resnet": ("torch.f32[B, 3, H, W]", "torch.f32[B, 1000]"),
    "unet": ("torch.f32[B, 3, H, W]", "torch.f32[B, 2, H, W]"),
    "vit": ("torch.f32[B, 3, 224, 224]", "torch.f32[B, 10]"),
    "tagger": ("torch.i64[B, T]", "torch.f32[B, T, 17]"),
    "gpt": ("torch.i64[B, T]", "(torch.f32[B, T, 50304], None)"),
}


def infer(path, *words):
    return CliRunner().invoke(commands, ["infer", f"{path}:Net()", *words], catch_exceptions=False)


def changed(folder, name, old, new):
    text = (MODELS / f"{name}.py").read_text()
    assert text.count(old) == 1
    (folder / "model.py").write_text(text.replace(old, new))
    return folder / "model.py"


@pytest.mark.parametrize("name", RESULTS)
def test_result_is_exact(name):
    given, wanted = RESULTS[name]
    assert infer(MODELS / f"{name}.py", given).output.strip() == wanted
    assert anfer.check(MODELS / f"{name}.py") == []


def test_pytorch_is_not_imported():
    script = "import sys, anfer; anfer.check(sys.argv[1]); assert 'anfer.libraries.torch' in sys.modules; "
    script += "assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, MODELS / "tagger.py"], check=True)


def test_explore_shows_a_model_in_a_file():
    words = ["explore", f"{MODELS / 'tagger.py'}:Net()", "torch.i64[B, T]"]
    page = CliRunner().invoke(commands, words, catch_exceptions=False).stdout
    assert '["Net.embedding","Embedding(5000, 100)","torch.f32[B, T, 100]","500,000"]' in page


def test_table_of_layers():
    lines = infer(MODELS / "tagger.py", "torch.i64[B, T]", "--verbose").output.splitlines()
    rows = {line.split()[0]: " ".join(line.split()[1:]) for line in lines[3:7]}
    assert rows["Net.embedding"] == "Embedding(5000, 100) torch.f32[B, T, 100] 500,000"
    assert rows["Net.hidden2tag"] == "Linear(256, 17) torch.f32[B * T, 17] 4,369"


@pytest.mark.parametrize(
    ("name", "old", "new", "says"),
    [
        ("resnet", "nn.BatchNorm2d(64)", "nn.BatchNorm2d(32)", "self.bn1: BatchNorm2d(32)"),
        ("resnet", "512 * block.expansion", "512", "self.fc: Linear(512, 1000)"),
        (
            "resnet",
            "conv3x3(planes, planes, stride)",
            "conv3x3(inplanes, planes, stride)",
            "self.conv2: Conv2d(256, 64",
        ),
        ("tagger", "hidden_dim * 2, tags", "hidden_dim, tags", "self.hidden2tag: Linear(128, 17)"),
    ],
)
def test_a_fault_is_found_whether_or_not_the_model_is_called(tmp_path, name, old, new, says):
    path = changed(tmp_path, name, old, new)
    (error,) = anfer.check(path)
    assert error.code == "shape" and says in str(error)
    called = infer(path, RESULTS[name][0])
    assert called.exit_code == 1 and f"model.py:{error.line}:" in called.output and says in called.output


def test_an_error_names_the_layer_and_the_origin_of_each_size(written):
    (error,) = anfer.check(
        written("""
        from torch import nn
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.encoder = nn.Sequential(
                    nn.Conv2d(3, 32, 3),
                    nn.ReLU(),
                    nn.Conv2d(64, 128, 3),
                )
            def forward(self, x):
                return self.encoder(x)
        """)
    )
    assert error.line == 13 and "self.encoder[2]: Conv2d(64, 128" in error.message
    assert "32 comes from line 8" in str(error) and "64 comes from line 10" in str(error)


@pytest.mark.parametrize(
    ("loss", "codes"),
    [
        ("nn.MSELoss()(column, flat)", ["loss-broadcast"]),
        ("F.l1_loss(flat, column)", ["loss-broadcast"]),
        ("F.mse_loss(column.squeeze(1), flat)", []),
        ("F.binary_cross_entropy(column, flat)", ["shape"]),
    ],
)
def test_a_loss_that_broadcasts(written, loss, codes):
    head = "import torch, torch.nn.functional as F\nfrom torch import nn\n"
    path = written(f"{head}column, flat = torch.rand(8, 1), torch.rand(8)\n{loss}")
    assert [each.code for each in anfer.check(path)] == codes


def test_a_bare_folder_of_the_librarys_name_does_not_hide_it(tmp_path, written):
    (tmp_path / "torch").mkdir()
    assert [each.code for each in anfer.check(written("import torch\ntorch.ones(2) + torch.ones(3)"))] == ["broadcast"]


def test_a_missing_forward_is_an_error_only_where_the_class_is_known(written):
    base = "import torch\nclass Base(torch.nn.Module):\n    def predict(self):\n        return self(torch.ones(2))\n"
    assert anfer.check(written(base)) == []
    (error,) = anfer.check(written(f"{base}Base().predict()"))
    assert "no forward" in error.message
