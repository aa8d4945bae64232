"""The transformer and its parts, as code over the layers that they are made of."""

from __future__ import annotations

import copy
from typing import Any

from anfer import kit
from anfer.libraries.torch.declaring import primitive
from anfer.libraries.torch.nn import activations, attention, containers, normalization  # noqa: F401  (they declare the layers)
from anfer.libraries.torch.nn.layers import class_of_layer, described
from anfer.libraries.torch.nn.module import Module
from anfer.libraries.torch.tensors.creation import zeros

Linear, LayerNorm, Dropout, Attention, ModuleList = map(
    class_of_layer, ("Linear", "LayerNorm", "Dropout", "MultiheadAttention", "ModuleList")
)
_zeros = primitive(zeros)


@kit.extensible
class _Block(Module):
    norm1: Any
    self_attn: Any

    def __init__(
        self,
        d_model: Any,
        nhead: Any,
        dim_feedforward: Any = 2048,
        dropout: Any = 0.1,
        activation: Any = None,
        layer_norm_eps: Any = 1e-05,
        batch_first: Any = False,
        norm_first: Any = False,
        bias: Any = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        Module.__init__(self)
        self.self_attn = Attention(d_model, nhead, bias=bias, batch_first=batch_first, dtype=dtype)
        self.linear1 = Linear(d_model, dim_feedforward, bias, dtype=dtype)
        self.dropout = Dropout(dropout)
        self.linear2 = Linear(dim_feedforward, d_model, bias, dtype=dtype)
        self.norm1, self.norm2 = LayerNorm(d_model, bias=bias, dtype=dtype), LayerNorm(d_model, bias=bias, dtype=dtype)
        self.dropout1, self.dropout2, self.norm_first = Dropout(dropout), Dropout(dropout), norm_first
        if isinstance(self, TransformerDecoderLayer):
            self.multihead_attn = Attention(d_model, nhead, bias=bias, batch_first=batch_first, dtype=dtype)
            self.norm3, self.dropout3 = LayerNorm(d_model, bias=bias, dtype=dtype), Dropout(dropout)


@described
class TransformerEncoderLayer(_Block):
    def forward(self, src: Any, src_mask: Any = None, src_key_padding_mask: Any = None, is_causal: Any = False) -> Any:
        return self.self_attn(src, src, src, src_key_padding_mask, False, src_mask, is_causal=is_causal)[0]


@described
class TransformerDecoderLayer(_Block):
    def forward(
        self,
        tgt: Any,
        memory: Any,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
        tgt_is_causal: Any = False,
        memory_is_causal: Any = False,
    ) -> Any:
        x = self.self_attn(tgt, tgt, tgt, tgt_key_padding_mask, False, tgt_mask, is_causal=tgt_is_causal)[0]
        return self.multihead_attn(
            x, memory, memory, memory_key_padding_mask, False, memory_mask, is_causal=memory_is_causal
        )[0]


@kit.extensible
class _Stack(Module):
    def _fill(self, layer: Any, count: Any, norm: Any) -> None:
        Module.__init__(self)
        self.layers, self.num_layers, self.norm = ModuleList([copy.deepcopy(layer) for _ in range(count)]), count, norm

    def _run(self, x: Any, *args: Any, **masks: Any) -> Any:
        x = self.layers[0](x, *args, **masks)  # PyTorch needs a first layer too
        for each in list(self.layers)[1:]:
            x = each(x, *args, **masks)
        return x if self.norm is None else self.norm(x)


@described
class TransformerEncoder(_Stack):
    def __init__(self, encoder_layer: Any, num_layers: Any, norm: Any = None, *args: Any, **options: Any) -> None:
        self._fill(encoder_layer, num_layers, norm)

    def forward(self, src: Any, mask: Any = None, src_key_padding_mask: Any = None, is_causal: Any = None) -> Any:
        return self._run(src, src_mask=mask, src_key_padding_mask=src_key_padding_mask, is_causal=bool(is_causal))


@described
class TransformerDecoder(_Stack):
    def __init__(self, decoder_layer: Any, num_layers: Any, norm: Any = None) -> None:
        self._fill(decoder_layer, num_layers, norm)

    def forward(self, tgt: Any, memory: Any, *masks: Any, tgt_is_causal: Any = None, **named: Any) -> Any:
        return self._run(tgt, memory, *masks, tgt_is_causal=bool(tgt_is_causal), **named)


@described
class Transformer(Module):
    def __init__(
        self,
        d_model: Any = 512,
        nhead: Any = 8,
        num_encoder_layers: Any = 6,
        num_decoder_layers: Any = 6,
        dim_feedforward: Any = 2048,
        dropout: Any = 0.1,
        activation: Any = None,
        custom_encoder: Any = None,
        custom_decoder: Any = None,
        layer_norm_eps: Any = 1e-05,
        batch_first: Any = False,
        norm_first: Any = False,
        bias: Any = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        Module.__init__(self)
        options = d_model, nhead, dim_feedforward, dropout, None, None, batch_first, norm_first, bias, None, dtype
        self.encoder, self.decoder = custom_encoder, custom_decoder
        if custom_encoder is None:
            norm = LayerNorm(d_model, bias=bias, dtype=dtype)
            self.encoder = TransformerEncoder(TransformerEncoderLayer(*options), num_encoder_layers, norm)
        if custom_decoder is None:
            norm = LayerNorm(d_model, bias=bias, dtype=dtype)
            self.decoder = TransformerDecoder(TransformerDecoderLayer(*options), num_decoder_layers, norm)
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first

    def forward(
        self,
        src: Any,
        tgt: Any,
        src_mask: Any = None,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        src_key_padding_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
        src_is_causal: Any = None,
        **causal: Any,
    ) -> Any:
        memory = self.encoder(src, src_mask, src_key_padding_mask, src_is_causal)
        return self.decoder(tgt, memory, tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask, **causal)

    @staticmethod
    def generate_square_subsequent_mask(sz: Any, device: Any = None, dtype: Any = None) -> Any:
        return _zeros(sz, sz, dtype=dtype)
