"""Every described function and method, on the sample and error inputs that PyTorch tests itself with."""

import itertools
import pkgutil

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db

from anfer import kit
from anfer.analysis import rules
from anfer.analysis.lattice.values import inside
from anfer.libraries import members_around
from anfer.libraries.torch.tensors.attributes import NUMPY_ONLY
from anfer.libraries.torch.values import TORCH
from tests.with_torch.judging import RAISED, blurred, holds, is_exact, named, outcome, type_of

MEMBERS = members_around("torch")
DTYPES = (torch.float32, torch.int64, torch.bool, torch.complex64, torch.float16, torch.uint8)
SAMPLES = 40
# Their shapes depend on the data, or are not described.
INEXACT = {"argwhere", "bincount", "diff", "linalg.lstsq", "masked_select", "nonzero", "unique"}
INEXACT |= {"tril_indices", "triu_indices"}
INEXACT |= {f"{name}_loss" for name in ("cosine_embedding", "ctc", "gaussian_nll", "hinge_embedding", "poisson_nll")}
INEXACT |= {f"{name}_loss" for name in ("margin_ranking", "multi_margin", "multilabel_margin", "triplet_margin")}
INEXACT |= {"multilabel_soft_margin_loss", "soft_margin_loss"}


def forms(op):
    """Each rule that stands for it, with the real function."""
    is_wrapped = op.variant_test_name == "singular"  # its samples are for another function
    for name in [] if is_wrapped else [op.name, *(alias.name for alias in op.aliases)]:
        if not name.startswith("__") and f"torch.{name}" in MEMBERS:
            yield MEMBERS[f"torch.{name}"], pkgutil.resolve_name(f"torch.{name}")
        for method in (name, f"{name}_"):
            if method in TORCH.members and callable(real := getattr(torch.Tensor, method, None)):
                yield TORCH.members[method], real


def inferred(rule, operands, keywords):
    try:
        return rules.infer(rule, operands.parts, keywords)[0]
    except kit.Unknown:
        return kit.ANY
    except kit.Fault as fault:
        return fault


def calls(op):
    torch.manual_seed(0)
    for dtype in DTYPES:
        if dtype in op.supported_dtypes("cpu"):
            yield from itertools.islice(op.sample_inputs("cpu", dtype), SAMPLES if dtype is torch.float32 else 8)
    if op.error_inputs_func:
        yield from (each.sample_input for each in op.error_inputs("cpu"))


def problems(rule, function, sample, exact):
    args, keywords = (sample.input, *sample.args), tuple(sample.kwargs)
    operands = type_of((*args, *sample.kwargs.values()))
    is_in_place = rule.name.endswith("_") and isinstance(sample.input, torch.Tensor)
    given = (sample.input.clone(), *sample.args) if is_in_place else args
    if (real := outcome(function, *given, **sample.kwargs)) is RAISED or real is NotImplemented:
        return
    operands = type_of((given[0], *args[1:], *sample.kwargs.values())) if is_in_place else operands
    exact.append(not isinstance(result := inferred(rule, operands, keywords), kit.Fault) and is_exact(result))
    is_empty = any(0 in getattr(part, "shape", ()) for part in inside(operands))  # PyTorch then skips many checks
    for case in [operands] if is_empty or len(exact) % 3 != 1 else [operands, *blurred(operands)]:
        result = inferred(rule, case, keywords)
        if isinstance(result, kit.Fault) or not holds(result, real):
            yield f"{rule.name}{case} {keywords}: {result!r:.200} for {type_of(real)}"
    symbolic, to_numbers = named(operands)
    result = inferred(rule, symbolic, keywords)  # a named size is rigid, so there may be errors
    if not isinstance(result, kit.Fault) and not holds(to_numbers(result), real):
        yield f"{rule.name}{symbolic} {keywords}: {result} for {type_of(real)}"


DESCRIBED = [op for op in op_db if any(getattr(rule, "abstract_eval", None) for rule, _ in forms(op))]


@pytest.mark.parametrize("op", DESCRIBED, ids=lambda op: f"{op.name}.{op.variant_test_name}".rstrip("."))
def test_no_wrong_type_and_no_false_error(op):
    found, exact = [], []
    for rule, function in forms(op):
        for sample in calls(op) if getattr(rule, "abstract_eval", None) else ():
            found += problems(rule, function, sample, exact)
    assert not found, "\n".join(found[:5])
    assert any(exact) or not exact or op.name.removeprefix("nn.functional.") in INEXACT


def test_every_described_member_exists():
    for path in MEMBERS:
        assert pkgutil.resolve_name(path.rstrip(".")) is not None if path.startswith("torch.") else True
    assert {name for name in TORCH.members if not hasattr(torch.Tensor, name)} == set(NUMPY_ONLY)
