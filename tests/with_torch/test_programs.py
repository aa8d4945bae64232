"""Modules, data sets and einops in small programs, and the whole scripts and models."""

import pytest
import torch

import anfer
from tests.checking.trees import failing_line, marked_lines
from tests.judge import PROGRAMS, load
from tests.libraries.tables import table_tests
from tests.libraries.torch.test_models import RESULTS

HEAD = """
import collections, copy
import einops, numpy as np, torch, torch.nn.functional as F
from einops.layers.torch import Rearrange, Reduce
from torch import distributions as D, nn
from torch.utils.data import DataLoader, Dataset, Subset, TensorDataset, random_split
x, images, labels = torch.ones(10, 4), torch.ones(2, 3, 8, 8), torch.zeros(10, dtype=torch.long)
class Scaled(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.gain, self.inner = nn.Parameter(torch.ones(size)), nn.Linear(size, 2)
        self.register_buffer("shift", torch.zeros(size))
    def forward(self, x):
        return self.inner(x * self.gain + self.shift)
class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, dim):
        ctx.save_for_backward(x)
        return torch.cat([x, x], dim)
class Newer(torch.autograd.Function):
    @staticmethod
    def forward(x):
        return x.t()
    @staticmethod
    def setup_context(ctx, inputs, output):
        pass
def uses(d):
    return d.sample(), d.sample((5,)), d.log_prob(d.sample(torch.Size([2, 3]))), d.entropy(), d.mean, d.stddev
class Rows(Dataset):
    def __len__(self):
        return 10
    def __getitem__(self, at):
        return {"row": np.ones(4), "pair": (x[at], at), "weight": 0.5}
"""
EXACT = [
    "x * 2, labels * 2, labels / 2, labels + 0.5, x.double() + x, x.half() + torch.tensor(1.0, dtype=torch.float64)",
    "x[0], x[:, None, ::2], x[labels], x[..., [0, 1]], images[0, :, labels, labels]",
    "torch.from_numpy(np.ones((2, 3))), x.numpy(), x.t().contiguous().view(-1), torch.tensor([[1, 2]])",
    "y = x.clone(); y.unsqueeze_(0); y += 1; y",
    "Scaled(4)(x), Scaled(4).double()(x.double()), Scaled(4).to('cpu').eval().shift",
    "nn.Sequential(*(nn.Linear(a, b) for a, b in zip((4, 5), (5, 6))))(x)",
    "net = nn.Sequential(collections.OrderedDict(a=nn.Linear(4, 3), b=nn.ReLU())); net.a(x), net[:1](x), net(x)",
    "net = nn.Sequential(); net.add_module('a', Scaled(4)); net.append(nn.Linear(2, 7)); net(x)",
    "y = x\nfor layer in nn.ModuleList(nn.Linear(n, n + 1) for n in range(4, 8)):\n y = layer(y)\ny",
    "heads = nn.ModuleDict({'a': nn.Linear(4, 1), 'b': Scaled(4)}); {name: head(x) for name, head in heads.items()}",
    "net = Scaled(4); net.inner = nn.Linear(4, 9); net.apply(lambda each: None); copy.deepcopy(net)(x)",
    "nn.DataParallel(Scaled(4))(x), nn.DataParallel(Scaled(4)).module.gain",
    "with torch.no_grad():\n y = Scaled(4)(x)\ny",
    "net = Scaled(4); step = torch.optim.SGD(net.parameters(), 0.1); net(x).sum().backward(); step.step(); net(x)",
    "list(DataLoader(TensorDataset(x, labels), batch_size=4))",
    "list(DataLoader(TensorDataset(x), batch_size=4, drop_last=True))",
    "next(iter(DataLoader(Rows(), batch_size=5, shuffle=True)))",
    "[torch.ones(len(part)) for part in random_split(Rows(), [0.75, 0.25])], Subset(TensorDataset(x), [1, 2])[0]",
    "einops.rearrange(images, 'b c (h p) (w q) -> b (h w) (p q c)', p=2, q=4)",
    "einops.reduce(np.ones((4, 6)), 'a (b 2) -> b', 'mean'), einops.repeat(np.ones(3), 'a -> n a', n=2)",
    "einops.einsum(x, x, 'i d, j d -> i j'), einops.rearrange([x, x], 'n ... d -> ... (n d)')",
    "packed, shapes = einops.pack([images, images[:, 0]], 'b * w'); packed, einops.unpack(packed, shapes, 'b * w')",
    "nn.Sequential(Rearrange('b c h w -> b (h w) c'), nn.Linear(3, 5), Reduce('b n d -> b d', 'max'))(images)",
    "uses(D.Normal(x, x[0])), uses(D.normal.Normal(0, 1)), uses(D.Normal(0.0, x.double())), D.Normal(0, x).loc",
    "uses(D.Uniform(0, x)), uses(D.Beta(x, 2.0)), uses(D.Bernoulli(logits=x)), D.Bernoulli(0.5).sample()",
    "uses(D.Categorical(x)), uses(D.Categorical(logits=x[0])), D.Categorical(logits=images).probs",
    "uses(D.MultivariateNormal(x, torch.eye(4))), uses(D.MultivariateNormal(x[0], scale_tril=x.diag_embed()))",
    "uses(D.Independent(D.Normal(images, 1), 2)), uses(D.Independent(D.Bernoulli(x), 1))",
    "D.kl_divergence(D.Normal(x, 1), D.Normal(0, 1)), D.kl.kl_divergence(D.Categorical(x), D.Categorical(x[0]))",
    "y = x.clone().requires_grad_(); torch.autograd.grad(y.sum(1), y, x[:, 0]), torch.autograd.grad(y.sum(), [y, y])",
    "net = Scaled(4); net.load_state_dict(Scaled(4).double().state_dict(), strict=False); net(x)",
    "Doubled.apply(x, 1)",
    "net = Scaled(4); torch.optim.LBFGS(net.parameters()).step(lambda: net(x).sum())",
    "nn.CTCLoss(reduction='none')(images[0], labels[:8, None] + 1, labels[:8] + 3, labels[:8] + 1)",
    "F.ctc_loss(x, labels[:2] + 1, torch.tensor(10), torch.tensor(2), reduction='none')",
    "torch.LongTensor(tuple([0] * 16))",
]
SOUND = {
    "c = nn.Conv2d(1, 4, 3); c.weight.data = c.weight.data.repeat(1, 3, 1, 1); c(images)": "torch.f32[2, 4, 6, 6]",
    "c = nn.Linear(3, 2); c.weight.data = torch.ones(2, 4); c.double()(x.double())": "torch.f64[10, 2]",
    "net = nn.Linear(4, 2)\nfor p in net.parameters():\n p.data = p.data.double()\nnet(x.double()).shape": "(10, 2)",
    "net = nn.Linear(4, 2); net.load_state_dict(nn.Linear(4, 2).double().state_dict(), assign=True); net(x.double())": (
        "torch.f64[10, 2]"
    ),
    "Newer.apply(x)": "Any",
    "y = x.clone().requires_grad_(); torch.autograd.grad(y.sum(), [y], allow_unused=True)": "Any",
    "D.Independent(D.Laplace(x, 1), 1).sample()": "Any",
    "torch.Tensor(x.shape)": "torch.f32[...]",
    "x[x > 0]": "torch.f32[_]",
    "with torch.autocast('cpu'):\n y = Scaled(4)(x)\ny.shape": "(10, 2)",
    "net = Scaled(4); net.register_forward_hook(lambda *args: x); net(x)": "Any",
}
FAILS = {
    "D.Normal(x, x[:, 0])": "broadcast",
    "D.Normal(x, 1).log_prob(x) * x[:, 0]": "broadcast",
    "D.Categorical(x).log_prob(labels[:4])": "broadcast",
    "y = x.clone().requires_grad_(); torch.autograd.grad(y.sum(1), y, x)": "grad_outputs",
    "Doubled.apply(x, 2)": "dimension 2",
    "net = Scaled(5); torch.optim.LBFGS(net.parameters()).step(lambda: net(x).sum())": "4",
    "F.ctc_loss(images[0], labels[:8, None] + 1, labels[:3] + 3, labels[:8] + 1)": "input_lengths has 3",
    "x.t().view(-1)": "view",
    "Scaled(5)(x)": "4",
    "Scaled(4)(x.double())": "float64",
    "nn.Linear(4, 2)(np.ones((1, 4)))": "NumPy array",
    "F.cross_entropy(x, labels[:, None])": "target",
    "F.cross_entropy(x, labels.float())": "",
    "y = labels.clone(); y += 0.5; y": "",
    "nn.ModuleList([Scaled(4)])(x)": "forward",
    "TensorDataset(x, labels[1:])": "equally long",
    "random_split(Rows(), [8, 3])": "add up to 11",
    "for (batch,) in DataLoader(TensorDataset(x), batch_size=4):\n batch.view(4, 4)\n0": "[2, 4]",
    "einops.rearrange(images, 'b c (h 3) w -> b c h w')": "",
    "einops.rearrange(np.ones((2, 3)), 'a b c -> a (b c)')": "",
}
test_exact, test_sound, test_fails = table_tests(HEAD, EXACT, SOUND, FAILS)


@pytest.mark.parametrize("path", sorted((PROGRAMS / "torch_scripts").glob("*.py")), ids=lambda path: path.stem)
def test_a_script_stops_at_its_mark(path):
    assert {failing_line(path)} - {None} == {(path.name, line) for line in marked_lines(path)}


@pytest.mark.parametrize("name", RESULTS)
def test_a_live_model(name):
    (given, wanted), sizes = RESULTS[name], str.maketrans({"B": "2", "T": "5", "H": "40", "W": "50"})
    with torch.device("meta"):
        model, example = load(PROGRAMS / "models" / f"{name}.py").Net(), anfer.spec(given.translate(sizes))
        real = model(torch.zeros(example.shape, dtype=torch.long if "i64" in given else torch.float))
    assert str(anfer.typeof(real)) == wanted.translate(sizes)
    analysis = anfer.infer(model, anfer.spec(given))
    assert str(analysis.result) == wanted
    count = sum(each.numel() for _, each in model.named_parameters(remove_duplicate=False))
    assert analysis.layers["Net"].parameters == count


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("rescaled", [torch.nn.utils.spectral_norm, torch.nn.utils.weight_norm])
def test_a_live_layer_whose_weight_is_rescaled(rescaled):
    model = torch.nn.Sequential(rescaled(torch.nn.Linear(4, 2)))
    assert str(anfer.infer(model, anfer.spec("torch.f32[B, 4]")).result) == "torch.f32[B, 2]"
