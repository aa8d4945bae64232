"""Losses, with their rules for targets, and distances."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

from anfer import kit
from anfer.kit import (
    ANY,
    FALSE,
    NONE,
    TRUE,
    Const,
    DType,
    Keywords,
    Node,
    Primitive,
    RuleContext,
    Shape,
    Step,
    Tensor,
    Value,
)
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.declaring import R, Rule, declare, op, primitive, signature
from anfer.libraries.torch.dtypes import I64
from anfer.libraries.torch.nn.layers import layer
from anfer.libraries.torch.nn.module import Fields
from anfer.libraries.torch.tensors import reductions
from anfer.libraries.torch.values import as_ranked, at_least, need_rank, refuse, replaced, same_shape, tensor

_MEAN = Const("mean")


def _reduced(
    dtype: DType | None, shape: Shape, reduction: Value, size_average: Value = NONE, reduce: Value = NONE
) -> Value:
    """`size_average` and `reduce` are older ways to choose the reduction."""
    if size_average is not NONE or reduce is not NONE:
        reduction = _MEAN if reduce is NONE or reduce is TRUE else Const("none") if reduce is FALSE else ANY
    options = [tensor(dtype, shape), tensor(dtype, ())]
    return kit.join_all([options[reduction.value != "none"]] if type(reduction) is Const else options)


def _differ(input: Value, target: Value) -> bool:
    if not (type(input) is Tensor and type(target) is Tensor) or input.shape is None or target.shape is None:
        return False
    is_single = all(size == 1 for size in (*input.shape, *target.shape))
    return not is_single and (len(input.shape) != len(target.shape) or any(map(kit.clash, input.shape, target.shape)))


def _warning_of_broadcasts(rule: Rule, name: str) -> Primitive:
    typing = primitive(rule, name)

    def loss(context: RuleContext, args: Sequence[Node], keywords: Keywords) -> Step[Node]:
        result = yield from context.apply(typing, args, keywords)
        given = dict(zip(("input", "target"), args[: len(args) - len(keywords)])) | dict(
            zip(keywords, args[len(args) - len(keywords) :])
        )
        if "input" in given and "target" in given:
            pairs = list(itertools.product(*[kit.members(given[each].type) for each in ("input", "target")]))
            if pairs and all(_differ(*pair) for pair in pairs):
                a, b = (kit.describe(given[each].type) for each in ("input", "target"))
                kit.warn(
                    context,
                    "loss-broadcast",
                    f"the input {a} and the target {b} differ in shape, so they are broadcast",
                )
        return result

    made: Primitive = kit.elaboration(loss, name)
    made.traits, made.splits = set(), ()
    return made


def loss(function: str, cls: str, options: str = "", warns: bool = False) -> Callable[[R], R]:
    """`options` are the parameters of the class, in order, if they are not those of the function after the tensors."""

    def decorate(rule: R) -> R:
        typing = (_warning_of_broadcasts if warns else primitive)(rule, function)
        declare(typing, "F", function)

        def constructor(*args: Value, **named: Value) -> Fields:
            names = options.split() or [each for each in signature(rule).positional if each in signature(rule).defaults]
            return {"reduction": _MEAN} | dict(zip(names, args)) | named

        layer(cls, rule, typing=typing)(constructor)
        return rule

    return decorate


def _compared(input: Tensor, target: Tensor) -> tuple[DType | None, Shape]:
    return dtypes.floating(dtypes.result_type(input, target)), kit.broadcast(input.shape, target.shape)


@loss("mse_loss", "MSELoss", warns=True)
@loss("l1_loss", "L1Loss", warns=True)
@loss("smooth_l1_loss", "SmoothL1Loss", warns=True)
def distance(
    input: Tensor,
    target: Tensor,
    size_average: Value = NONE,
    reduce: Value = NONE,
    reduction: Value = _MEAN,
    *more: Value,
    **named: Value,
) -> Value:
    dtype, shape = _compared(input, target)
    return _reduced(dtypes.real_of(dtype), shape, reduction, size_average, reduce)


@loss("huber_loss", "HuberLoss", warns=True)
def huber(input: Tensor, target: Tensor, reduction: Value = _MEAN, delta: Value = NONE, weight: Value = NONE) -> Value:
    return _reduced(*_compared(input, target), reduction)


@loss("kl_div", "KLDivLoss")
def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: Value = NONE,
    reduce: Value = NONE,
    reduction: Value = _MEAN,
    log_target: Value = FALSE,
) -> Value:
    return _reduced(*_compared(input, target), reduction, size_average, reduce)


@loss("binary_cross_entropy_with_logits", "BCEWithLogitsLoss")
def with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Value = NONE,
    reduce: Value = NONE,
    reduction: Value = _MEAN,
    pos_weight: Tensor | None = None,
) -> Value:
    shape = same_shape(input.shape, target.shape, "the input and the target")
    dtypes.need_kind(target, "f", "the target")
    for each in filter(None, (weight, pos_weight)):
        kit.check_fits(each.shape, shape, "the input, which is weighted")
    return _reduced(input.dtype if input.dtype is target.dtype else None, shape, reduction, size_average, reduce)


@loss("binary_cross_entropy", "BCELoss")
def binary(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Value = NONE,
    reduce: Value = NONE,
    reduction: Value = _MEAN,
) -> Value:
    result = with_logits(input, target, weight, size_average, reduce, reduction)
    dtypes.need_same(input, target, "the input and the target")
    return result


@loss("nll_loss", "NLLLoss")
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Value = NONE,
    ignore_index: Value = Const(-100),
    reduce: Value = NONE,
    reduction: Value = _MEAN,
) -> Value:
    """The target has the class at each place: the shape of the input, without its second axis."""
    dtype, shape = dtypes.need_kind(input, "f"), _places(input, weight)
    if shape is not None and target.shape is not None and not (shape == () and len(target.shape) == 1):
        scores, wanted, given = map(kit.show_shape, (input.shape, shape, target.shape))
        problem = f"scores of {scores} need a target of {wanted}, not {given}"
        if len(shape) != len(target.shape):
            raise refuse(problem)
        shape = tuple(kit.same_size(a, b, problem) for a, b in zip(shape, target.shape))
    dtypes.need_index(target, "a target of classes", (I64, dtypes.U8))
    return _reduced(dtype, shape, reduction, size_average, reduce)


def _places(input: Tensor, weight: Tensor | None) -> Shape:
    if input.shape is None:
        return None
    at = min(len(at_least(as_ranked(input), 1)) - 1, 1)
    same_shape(weight.shape if weight else None, input.shape[at : at + 1], "the weights and the classes of the input")
    return replaced(input.shape, at)


@loss("cross_entropy", "CrossEntropyLoss")
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Value = NONE,
    ignore_index: Value = Const(-100),
    reduce: Value = NONE,
    reduction: Value = _MEAN,
    label_smoothing: Value = Const(0.0),
) -> Value:
    """A target that has the shape of the input holds probabilities."""
    a, b = input.shape, target.shape
    may_be_alike = a is None or b is None or (len(a) == len(b) and not any(map(kit.clash, a, b)))
    if not may_be_alike or (target.dtype and target.dtype.kind != "f" and not (a and a == b)):
        return nll_loss(input, target, weight, size_average, ignore_index, reduce, reduction)
    dtypes.need_kind(target, "f", "a target of probabilities, which has the shape of the input,")
    dtype = dtypes.need_kind(input, "f") if target.dtype in (None, input.dtype) else None
    return _reduced(dtype, _places(input, weight), reduction, size_average, reduce)


@loss("ctc_loss", "CTCLoss")
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Value,
    target_lengths: Value,
    blank: Value = NONE,
    reduction: Value = _MEAN,
    zero_infinity: Value = FALSE,
) -> Value:
    """The scores have time first, and then the batch if there is one."""
    need_rank(log_probs, 2, 3)
    batch = log_probs.shape and log_probs.shape[1:-1]
    for name, lengths in {"input_lengths": input_lengths, "target_lengths": target_lengths}.items():
        if batch and type(lengths) is Tensor and lengths.shape is not None:
            count, scores = kit.product(lengths.shape), kit.show_shape(log_probs.shape)
            kit.same_size(count, batch[0], f"scores of {scores} are a batch of {batch[0]}, but {name} has {count}")
    return _reduced(log_probs.dtype, batch, reduction)


def _any_loss(input: Tensor, *args: Value, reduction: Value = _MEAN, reduce: Value = NONE, **named: Value) -> Value:
    """Of the rarer losses, only that they give a number."""
    has_options = any(kit.scalar_kind(each) in (str, bool) for each in args)
    return _reduced(None, None, ANY if has_options else reduction, reduce=reduce)


def _any_options(*args: Value, **named: Value) -> Fields:
    return {"reduction": ANY if any(kit.scalar_kind(each) in (str, bool) for each in args) else _MEAN} | named


op("F", "cosine_embedding_loss gaussian_nll_loss hinge_embedding_loss margin_ranking_loss multi_margin_loss")(_any_loss)
op("F", "multilabel_margin_loss multilabel_soft_margin_loss poisson_nll_loss soft_margin_loss triplet_margin_loss")(
    _any_loss
)
layer("CosineEmbeddingLoss GaussianNLLLoss HingeEmbeddingLoss MarginRankingLoss MultiMarginLoss", _any_loss)(
    _any_options
)
layer("MultiLabelMarginLoss MultiLabelSoftMarginLoss PoissonNLLLoss SoftMarginLoss TripletMarginLoss", _any_loss)(
    _any_options
)


@op("F torch")
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: Value = NONE) -> Tensor:
    both = tensor(*_compared(x1, x2))
    return reductions.reduce(both.dtype, both, (dim,), False)


@op("F torch")
def pairwise_distance(x1: Tensor, x2: Tensor, p: Value = NONE, eps: Value = NONE, keepdim: bool = False) -> Tensor:
    both = tensor(*_compared(x1, x2))
    return reductions.reduce(dtypes.real_of(both.dtype), both, (-1,), keepdim)


layer("CosineSimilarity", cosine_similarity)(lambda dim=Const(1), eps=Const(1e-08): {})
layer("PairwiseDistance", pairwise_distance)(lambda p=Const(2.0), eps=Const(1e-06), keepdim=FALSE: {})
