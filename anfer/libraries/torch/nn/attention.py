"""Attention."""

from __future__ import annotations

from anfer import kit
from anfer.kit import ANY, FALSE, NONE, TRUE, UNKNOWN, Const, Size, Tensor, Value
from anfer.libraries.torch import dtypes
from anfer.libraries.torch.declaring import op
from anfer.libraries.torch.nn.layers import layer, parameter
from anfer.libraries.torch.nn.linear import need_size
from anfer.libraries.torch.nn.module import Fields
from anfer.libraries.torch.values import PRESUMED, Ranked, at_least, ending_in, need_rank, refuse, same_shape, tensor


@op("F")
def scaled_dot_product_attention(
    query: Ranked,
    key: Ranked,
    value: Ranked,
    attn_mask: Tensor | None = None,
    *options: Value,
    enable_gqa: bool = False,
    **named: Value,
) -> Tensor:
    queries, keys, values = (at_least(each, 2) for each in (query, key, value))
    if enable_gqa and min(map(len, (queries, keys, values))) > 2:  # several heads of the query share one
        keys, values = ((*each[:-3], queries[-3], *each[-2:]) for each in (keys, values))
    kit.same_size(queries[-1], keys[-1], f"the queries have {queries[-1]} features, but the keys {keys[-1]}")
    kit.same_size(keys[-2], values[-2], f"there are {keys[-2]} keys, but {values[-2]} values")
    scores = kit.matrix_product_shape(queries, (*keys[:-2], keys[-1], keys[-2]))
    if attn_mask:
        dtypes.need_kind(attn_mask, "bf", "a mask that is not boolean")
        kit.check_fits(attn_mask.shape, scores, "the attention scores")
    dtypes.need_same(query, key, "the query and the key")
    return tensor(dtypes.need_same(query, value, "the query and the value"), kit.matrix_product_shape(scores, values))


def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    key_padding_mask: Tensor | None = None,
    need_weights: Value = TRUE,
    attn_mask: Tensor | None = None,
    average_attn_weights: Value = TRUE,
    is_causal: Value = FALSE,
    *,
    embed_dim: Size,
    kdim: Size,
    vdim: Size,
    num_heads: Size,
    batch_first: Value,
    in_proj_weight: Tensor | None,
    bias_k: Value,
    add_zero_attn: Value,
) -> Value:
    for each, width, role in ((query, embed_dim, "query"), (key, kdim, "key"), (value, vdim, "value")):
        need_rank(each, *(2, 3) if query.shape is None else [len(query.shape)], what=f"the {role}")
        need_size(each, -1, width, f"features in the {role}")
    need_rank(query, 2, 3, what="the query")
    dtype = dtypes.need_same(query, in_proj_weight or PRESUMED, "the query and the weights")
    if query.shape is None or kit.flag(batch_first) is None:
        return kit.tuple_of(ending_in(dtype, embed_dim) if query.shape is None else tensor(dtype, query.shape), ANY)
    sources = same_shape(key.shape and key.shape[:-1], value.shape and value.shape[:-1], "the keys and the values")
    order = slice(None, None, -1 if kit.flag(batch_first) else 1)
    (targets, *batch), (count, *others) = (
        query.shape[:-1][order],
        (sources or [UNKNOWN] * (len(query.shape) - 1))[order],
    )
    batch = list(same_shape(tuple(batch), tuple(others), "the batches of the query and the key") or ())
    if key_padding_mask:
        dtypes.need_kind(key_padding_mask, "bf", "a mask that is not boolean")
        same_shape(key_padding_mask.shape, (*batch, count), "the padding mask and the keys")
    if attn_mask and attn_mask.shape is not None and is_causal is FALSE:
        dtypes.need_kind(attn_mask, "bf", "a mask that is not boolean")
        stacked = [kit.product(batch) * num_heads] * (len(attn_mask.shape) > 2)
        same_shape(attn_mask.shape, (*stacked, targets, count), "the mask and the attention scores")
    count = count if bias_k is NONE and add_zero_attn is FALSE else UNKNOWN
    averaged, apart = tensor(dtype, (*batch, targets, count)), tensor(dtype, (*batch, num_heads, targets, count))
    weights = {True: [averaged], False: [apart], None: [averaged, apart]}[kit.flag(average_attn_weights)]
    given = [*weights * (kit.flag(need_weights) is not False), *[NONE] * (not kit.flag(need_weights))]
    return kit.tuple_of(tensor(dtype, query.shape), kit.join_all(given))


@layer("MultiheadAttention", _attend)
def _projections(
    embed_dim: Size,
    num_heads: Size,
    dropout: Value = Const(0.0),
    bias: Value = TRUE,
    add_bias_kv: Value = FALSE,
    add_zero_attn: Value = FALSE,
    kdim: Size | None = None,
    vdim: Size | None = None,
    batch_first: Value = FALSE,
    device: Value = NONE,
    dtype: Value = NONE,
) -> Fields:
    if kit.equal(embed_dim % num_heads, 0) is False:
        raise refuse(f"{embed_dim} features cannot be divided among {num_heads} heads", embed_dim, num_heads)
    widths = {"q": embed_dim, "k": embed_dim if kdim is None else kdim, "v": embed_dim if vdim is None else vdim}
    is_alike = kit.boolean(
        True if kdim is vdim is None else None if UNKNOWN in widths.values() else len(set(widths.values())) == 1
    )
    is_apart = FALSE if is_alike is TRUE else TRUE if is_alike is FALSE else is_alike
    fields = {
        f"{name}_proj_weight": parameter(dtype, embed_dim, each, present=is_apart) for name, each in widths.items()
    }
    fields |= {f"{name}dim": kit.integer(widths[name]) for name in "kv"}
    fields |= dict.fromkeys(("bias_k", "bias_v"), parameter(dtype, 1, 1, embed_dim, present=add_bias_kv))
    return fields | {
        "head_dim": kit.integer(embed_dim // num_heads),
        "in_proj_weight": parameter(dtype, 3 * embed_dim, embed_dim, present=is_alike),
        "in_proj_bias": parameter(dtype, 3 * embed_dim, present=bias),
        "_out_weight": parameter(dtype, embed_dim, embed_dim),  # PyTorch has these two in a layer `out_proj`
        "_out_bias": parameter(dtype, embed_dim, present=bias),
    }
