"""Every described layer, on the inputs that PyTorch tests itself with: built by analysed code, and as a live object."""

import itertools

import pytest
import torch
from torch.testing._internal.common_modules import module_db

import anfer
from anfer.libraries import members_around
from tests.with_torch.judging import RAISED, holds, is_exact, named, outcome, type_of

LAYERS = {path[9:]: each for path, each in members_around("torch").items() if path[:9] == "torch.nn."}
LAYERS = {name: each for name, each in LAYERS.items() if isinstance(each, type) and "." not in name}
RARE_LOSSES = ("Cosine", "CTC", "Gaussian", "Hinge", "Margin", "Multi", "Poisson", "SoftMargin")


def samples(info):
    torch.manual_seed(0)
    for training in (True, False):
        found = info.module_inputs_func(info, device="cpu", dtype=torch.float32, requires_grad=False, training=training)
        yield from ((each.constructor_input, each.forward_input, training) for each in found[:: len(found) // 12 + 1])


def has_only_data(call):
    return not any(callable(each) for each in (*call.args, *call.kwargs.values()))


@pytest.mark.parametrize(
    "info", [each for each in module_db if each.name.removeprefix("nn.") in LAYERS], ids=lambda info: info.name
)
def test_no_wrong_type_and_no_false_error(info):
    cls, exact = info.module_cls, []

    def build_and_call(args, options, training, /, *inputs, **named_inputs):
        return cls(*args, **options).train(training)(*inputs, **named_inputs)

    for made, call, training in samples(info):
        module = cls(*made.args, **made.kwargs).train(training)
        if (real := outcome(module, *call.args, **call.kwargs)) is RAISED:
            continue
        inputs, options = type_of(call.args), {name: type_of(each) for name, each in call.kwargs.items()}
        analysis = anfer.infer(module, *inputs.items, **options)
        assert holds(analysis.result, real), (module, inputs, options)
        exact.append(is_exact(analysis.result))
        if has_only_data(made):
            given = map(anfer.const, (made.args, made.kwargs, training))
            built = anfer.infer(build_and_call, *given, *inputs.items, **options)
            assert holds(built.result, real), (module, inputs, options)
            counted = next(iter(built.layers.values())).parameters
            assert "Lazy" in info.name or counted == sum(each.numel() for each in module.parameters()), module
        symbolic, to_numbers = named(inputs)
        if (found := outcome(anfer.infer, module, *symbolic.items, **options)) is not RAISED:  # names are rigid
            assert holds(to_numbers(found.result), real), (module, symbolic, options)
    assert any(exact) or (info.name.endswith("Loss") and info.name[3:].startswith(RARE_LOSSES))


def test_layers_extend_one_another_as_in_pytorch():
    for (a, one), (b, other) in itertools.product(LAYERS.items(), repeat=2):
        assert issubclass(one, other) == issubclass(getattr(torch.nn, a), getattr(torch.nn, b)), (a, b)
