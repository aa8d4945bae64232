"""Recurrent layers, and sequences of different lengths."""

from __future__ import annotations

import functools
import itertools
from collections import namedtuple
from collections.abc import Sequence

from anfer import kit
from anfer.kit import ANY, FALSE, NONE, TRUE, UNKNOWN, Const, DType, Fault, Items, Shape, Size, Tensor, Value
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.declaring import Rule, op
from anfer.libraries.torch.dtypes import I64
from anfer.libraries.torch.nn.layers import all_fields, layer, parameter
from anfer.libraries.torch.nn.linear import need_size
from anfer.libraries.torch.nn.module import Fields
from anfer.libraries.torch.values import (
    PRESUMED,
    Ranked,
    Sizes,
    as_ranked,
    as_tensor,
    at_least,
    ending_in,
    in_some_case,
    need_rank,
    refuse,
    tensor,
)

_Packed = namedtuple("_Packed", "data batch_sizes sorted_indices unsorted_indices")
_Packed.__name__ = "PackedSequence"
_GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
_DESCRIBED_LAYERS = 16


def _states(hx: Value, shapes: Sequence[Shape], dtype: DType | None) -> Value:
    """Checks the first state, and gives the last. That of an LSTM is a pair."""
    if len(shapes) == 2 and type(hx) is Tensor and hx.dtype and hx.shape and len(hx.shape) == len(shapes[0] or ()):
        raise Fault(TypeError, "type", "the state of an LSTM is a pair (h, c), not one tensor")
    if len(shapes) == 1 and isinstance(hx, Items):
        raise Fault(TypeError, "type", f"the state is one tensor, not {kit.describe(hx)}")
    given = (
        hx.items if isinstance(hx, Items) and len(hx.items) == 2 else [hx if len(shapes) == 1 else ANY] * len(shapes)
    )
    made = []
    for state, shape in zip(given, shapes):
        options = [each for each in kit.members(state) if type(each) is Tensor]
        if len(kit.members(state)) == len(options) == 1 and options[0].shape is not None and shape is not None:
            problem = f"it needs a state of {kit.show_shape(shape)}, not {kit.show_shape(options[0].shape)}"
            if len(shape) != len(options[0].shape):
                raise refuse(problem)
            shape = tuple(kit.same_size(a, b, problem) for a, b in zip(options[0].shape, shape))
            dtypes.need_same(options[0], tensor(dtype, ()), "the state and the weights")
        made.append(tensor(dtype, shape))
    return kit.tuple_of(*made) if len(made) == 2 else made[0]


def _recurrence(kind: str) -> Rule:
    def rule(
        input: Value,
        hx: Value = NONE,
        *,
        weight_ih_l0: Ranked,
        hidden_size: Size,
        num_layers: Size,
        batch_first: Value,
        bidirectional: Value,
        proj_size: Size,
    ) -> Value:
        directions: Size = UNKNOWN if (is_both := kit.flag(bidirectional)) is None else 1 + is_both
        width = hidden_size if proj_size == 0 else proj_size if kit.less(0, proj_size) else UNKNOWN
        is_packed = isinstance(input, Items) and input.kind is _Packed
        steps = as_tensor(input.parts[0] if is_packed else input)
        need_rank(steps, 2, 3)
        need_size(steps, -1, weight_ih_l0.shape[1], "features")
        dtype = dtypes.need_same(steps, weight_ih_l0, "the input and the weights")

        def result(output: Value, *batch: Size) -> Value:
            widths = [width, hidden_size][: 1 + (kind == "LSTM")]
            return kit.tuple_of(
                output, _states(hx, [(directions * num_layers, *batch, each) for each in widths], dtype)
            )

        def run(leading: Sizes) -> Value:
            output = tensor(dtype, (*leading, directions * width))
            if is_packed:
                return result(Items(_Packed, (output, *input.parts[1:])), UNKNOWN)
            batch = {True: leading[0], False: leading[-1], None: UNKNOWN}[kit.flag(batch_first)]
            return result(output, batch) if len(leading) == 2 else result(output)

        if input is ANY or input is PRESUMED:  # it may be packed
            state = ending_in(dtype, width)
            return kit.tuple_of(input, kit.tuple_of(state, ending_in(dtype, hidden_size)) if kind == "LSTM" else state)
        if steps.shape is None:
            return in_some_case(run, [(UNKNOWN,) * count for count in ([1] if is_packed else [2, 1])])
        return run(steps.shape[:-1])

    return rule


def _weights(
    gates: int, inputs: Size, hidden: Size, outputs: Size, bias: Value, dtype: Value, suffix: str = ""
) -> Fields:
    fields = {
        "weight_ih": parameter(dtype, gates * hidden, inputs),
        "weight_hh": parameter(dtype, gates * hidden, outputs),
    }
    fields |= dict.fromkeys(("bias_ih", "bias_hh"), parameter(dtype, gates * hidden, present=bias))
    return {name + suffix: value for name, value in fields.items()}


def _declare(kind: str) -> None:
    def stacked(
        input_size: Size,
        hidden_size: Size,
        num_layers: Size = 1,
        bias: Value = TRUE,
        batch_first: Value = FALSE,
        dropout: Value = Const(0.0),
        bidirectional: Value = FALSE,
        proj_size: Size = 0,
        device: Value = NONE,
        dtype: Value = NONE,
        *,
        nonlinearity: Value = NONE,
    ) -> Fields:
        fields: Fields = {"dropout": kit.FLOAT}
        suffixes, width = ("", "_reverse")[: 1 + (bidirectional is TRUE)], hidden_size if proj_size == 0 else proj_size
        is_known = isinstance(num_layers, int) and num_layers <= _DESCRIBED_LAYERS and type(bidirectional) is Const
        for at, suffix in itertools.product(range(num_layers if is_known else 1), suffixes):  # type: ignore[arg-type]
            inputs = width * len(suffixes) if at else input_size
            fields |= _weights(_GATES[kind], inputs, hidden_size, width, bias, dtype, f"_l{at}{suffix}")
            if proj_size != 0:
                fields[f"weight_hr_l{at}{suffix}"] = parameter(dtype, proj_size, hidden_size)
        return fields if is_known else fields | {"_other_weights": parameter(dtype, UNKNOWN)}

    def plain(
        input_size: Value,
        hidden_size: Value,
        num_layers: Value = Const(1),
        nonlinearity: Value = NONE,
        *args: Value,
        **named: Value,
    ) -> Fields:
        """`RNN` has one more parameter among the first."""
        return all_fields(stacked, input_size, hidden_size, num_layers, *args, **named)

    def step(input: Tensor, hx: Value = NONE, *, weight_ih: Ranked, hidden_size: Size) -> Value:
        need_rank(input, 1, 2)
        need_size(input, -1, weight_ih.shape[1], "features")
        dtype, shape = (
            dtypes.need_same(input, weight_ih, "the input and the weights"),
            input.shape and (*input.shape[:-1], hidden_size),
        )
        return _states(hx, [shape] * (1 + (kind == "LSTM")), dtype)

    @layer(f"{kind}Cell", step)
    def cell(
        input_size: Size,
        hidden_size: Size,
        bias: Value = TRUE,
        *more: Value,
        dtype: Value = NONE,
        nonlinearity: Value = NONE,
    ) -> Fields:
        return _weights(_GATES[kind], input_size, hidden_size, hidden_size, bias, ANY if len(more) > 1 else dtype)

    layer(kind, _recurrence(kind))(plain if kind == "RNN" else stacked)


for _kind in _GATES:
    _declare(_kind)


@op("nn.utils.rnn")
def pack_padded_sequence(
    input: Tensor, lengths: Value, batch_first: Value = FALSE, enforce_sorted: Value = TRUE
) -> Value:
    data = tensor(input.dtype, input.shape and (UNKNOWN, *at_least(as_ranked(input), 2)[2:]))
    return Items(_Packed, (data, tensor(I64, [UNKNOWN]), ANY, ANY))


@op("nn.utils.rnn")
def pad_packed_sequence(
    sequence: Value, batch_first: Value = FALSE, padding_value: Value = NONE, total_length: Value = NONE
) -> Value:
    data = as_tensor(sequence.parts[0]) if isinstance(sequence, Items) and sequence.kind is _Packed else PRESUMED
    return kit.tuple_of(tensor(data.dtype, data.shape and (UNKNOWN, UNKNOWN, *data.shape[1:])), tensor(I64, [UNKNOWN]))


@op("nn.utils.rnn")
def pad_sequence(sequences: Value, batch_first: bool = False, *options: Value, **named: Value) -> Tensor:
    given = [as_tensor(each) for part in sequences.parts or [ANY] for each in kit.members(part)] or [PRESUMED]
    if not all(each.shape and each.shape[1:] == (given[0].shape or ())[1:] for each in given):
        return tensor(None, None)
    count = len(sequences.items) if isinstance(sequences, Items) else getattr(sequences, "length", UNKNOWN)
    lengths = [as_ranked(each).shape[0] for each in given]
    longest = functools.reduce(kit.maximum, lengths) if len(given) == len(sequences.parts) else UNKNOWN
    return tensor(
        given[0].dtype, (*((count, longest) if batch_first else (longest, count)), *as_ranked(given[0]).shape[1:])
    )
