"""The transformer's encoder and decoder."""

import copy
from collections.abc import Callable
from typing import Any, ClassVar

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.convert import ArrayLike, as_array
from .. import functional as F
from .. import init
from .._module import Module
from ..functional._arguments import require_choice
from .attention import MultiheadAttention
from .containers import ModuleList
from .dropout import Dropout
from .linear import Linear
from .normalization import LayerNorm

__all__ = [
    "Transformer",
    "TransformerDecoder",
    "TransformerDecoderLayer",
    "TransformerEncoder",
    "TransformerEncoderLayer",
]


class _Block(Module):
    """Attention layers and then a feed-forward one, each with a norm, dropout and a residual connection."""

    _attentions: tuple[str, ...]
    _activations: ClassVar[dict[str, Callable[[Array], Array]]] = {"relu": F.relu, "gelu": F.gelu}

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str | Callable[[Array], Array] = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
    ) -> None:
        if isinstance(activation, str):
            require_choice(type(self).__name__, "activation", activation, self._activations)
            activation = self._activations[activation]
        for name in self._attentions:
            self.add_module(
                name, self._own(MultiheadAttention)(d_model, nhead, dropout, bias, batch_first=batch_first)
            )
        self.linear1 = self._own(Linear)(d_model, dim_feedforward, bias)
        self.dropout = self._own(Dropout)(dropout)
        self.linear2 = self._own(Linear)(dim_feedforward, d_model, bias)
        stages = range(1, len(self._attentions) + 2)
        for stage in stages:
            self.add_module(f"norm{stage}", self._own(LayerNorm)(d_model, layer_norm_eps, bias=bias))
        for stage in stages:
            self.add_module(f"dropout{stage}", self._own(Dropout)(dropout))
        self.activation, self.norm_first = activation, norm_first

    def _through(self, input: ArrayLike, *attentions: Callable[[Array], Array]) -> Array:
        x = self._on_arrays(as_array, type(self).__name__, input)
        for stage, branch in enumerate((*attentions, self._ff_block), 1):
            norm = getattr(self, f"norm{stage}")
            x = x + branch(norm(x)) if self.norm_first else norm(x + branch(x))
        return x

    # The branches have PyTorch's names, because subclasses replace them.

    def _sa_block(
        self, x: Array, attn_mask: ArrayLike, key_padding_mask: ArrayLike, is_causal: bool = False
    ) -> Array:
        return self.dropout1(_attend(self.self_attn, x, x, attn_mask, key_padding_mask, is_causal))

    def _mha_block(
        self,
        x: Array,
        mem: ArrayLike,
        attn_mask: ArrayLike,
        key_padding_mask: ArrayLike,
        is_causal: bool = False,
    ) -> Array:
        return self.dropout2(_attend(self.multihead_attn, x, mem, attn_mask, key_padding_mask, is_causal))

    def _ff_block(self, x: Array) -> Array:
        dropout = getattr(self, f"dropout{len(self._attentions) + 1}")
        return dropout(self.linear2(self.dropout(self.activation(self.linear1(x)))))


def _attend(
    layer: Module, x: Array, source: ArrayLike, mask: ArrayLike, padding: ArrayLike, is_causal: bool
) -> Array:
    return layer(
        x,
        source,
        source,
        attn_mask=mask,
        key_padding_mask=padding,
        need_weights=False,
        is_causal=bool(is_causal),
    )[0]


class TransformerEncoderLayer(_Block):
    """Self-attention and a feed-forward network."""

    _attentions = ("self_attn",)

    def forward(
        self,
        src: ArrayLike,
        src_mask: ArrayLike = None,
        src_key_padding_mask: ArrayLike = None,
        is_causal: bool = False,
    ) -> Array:
        return self._through(src, lambda x: self._sa_block(x, src_mask, src_key_padding_mask, is_causal))


class TransformerDecoderLayer(_Block):
    """Self-attention, attention to the encoder's output, and a feed-forward network."""

    _attentions = ("self_attn", "multihead_attn")

    def forward(
        self,
        tgt: ArrayLike,
        memory: ArrayLike,
        tgt_mask: ArrayLike = None,
        memory_mask: ArrayLike = None,
        tgt_key_padding_mask: ArrayLike = None,
        memory_key_padding_mask: ArrayLike = None,
        tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> Array:
        memory = self._on_arrays(as_array, "TransformerDecoderLayer", memory)
        return self._through(
            tgt,
            lambda x: self._sa_block(x, tgt_mask, tgt_key_padding_mask, tgt_is_causal),
            lambda x: self._mha_block(x, memory, memory_mask, memory_key_padding_mask, memory_is_causal),
        )


class _Stack(Module):
    def __init__(self, layer: Module, num_layers: int, norm: Module | None) -> None:
        self.layers = self._own(ModuleList)(copy.deepcopy(layer) for _ in range(num_layers))
        self.num_layers, self.norm = num_layers, norm

    def _through(self, x: ArrayLike, *args: Any, **kwargs: Any) -> Array:
        for layer in self.layers:
            x = layer(x, *args, **kwargs)
        return x if self.norm is None else self.norm(x)


class TransformerEncoder(_Stack):
    """Copies of `encoder_layer` in turn, then `norm`. The last two arguments have no effect here."""

    def __init__(
        self,
        encoder_layer: Module,
        num_layers: int,
        norm: Module | None = None,
        enable_nested_tensor: bool = True,
        mask_check: bool = True,
    ) -> None:
        super().__init__(encoder_layer, num_layers, norm)

    def forward(
        self,
        src: ArrayLike,
        mask: ArrayLike = None,
        src_key_padding_mask: ArrayLike = None,
        is_causal: bool | None = None,
    ) -> Array:
        return self._through(
            src, src_mask=mask, src_key_padding_mask=src_key_padding_mask, is_causal=bool(is_causal)
        )


class TransformerDecoder(_Stack):
    """Copies of `decoder_layer` in turn, then `norm`."""

    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(self, tgt: ArrayLike, memory: ArrayLike, *masks: Any, **named_masks: Any) -> Array:
        """The arguments are those of `TransformerDecoderLayer`."""
        return self._through(tgt, memory, *masks, **named_masks)


class Transformer(Module):
    """An encoder and a decoder, each of which ends with a norm."""

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str | Callable[[Array], Array] = "relu",
        custom_encoder: Module | None = None,
        custom_decoder: Module | None = None,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
    ) -> None:
        def stack(kind: Any, block: type[_Block], count: int) -> Module:
            layer = self._own(block)(
                d_model,
                nhead,
                dim_feedforward,
                dropout,
                activation,
                layer_norm_eps,
                batch_first,
                norm_first,
                bias,
            )
            return self._own(kind)(layer, count, self._own(LayerNorm)(d_model, layer_norm_eps, bias=bias))

        self.encoder = (
            stack(TransformerEncoder, TransformerEncoderLayer, num_encoder_layers)
            if custom_encoder is None
            else custom_encoder
        )
        self.decoder = (
            stack(TransformerDecoder, TransformerDecoderLayer, num_decoder_layers)
            if custom_decoder is None
            else custom_decoder
        )
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for parameter in self.parameters():
            if parameter.ndim > 1:
                self._on_values(init.xavier_uniform_, parameter)

    def forward(
        self,
        src: ArrayLike,
        tgt: ArrayLike,
        src_mask: ArrayLike = None,
        tgt_mask: ArrayLike = None,
        memory_mask: ArrayLike = None,
        src_key_padding_mask: ArrayLike = None,
        tgt_key_padding_mask: ArrayLike = None,
        memory_key_padding_mask: ArrayLike = None,
        src_is_causal: bool | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Array:
        memory = self.encoder(
            src, mask=src_mask, src_key_padding_mask=src_key_padding_mask, is_causal=src_is_causal
        )
        return self.decoder(
            tgt,
            memory,
            tgt_mask=tgt_mask,
            memory_mask=memory_mask,
            tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask,
            tgt_is_causal=tgt_is_causal,
            memory_is_causal=memory_is_causal,
        )

    @staticmethod
    def generate_square_subsequent_mask(sz: int) -> Array:
        """The float mask that hides later positions: 0 up to the diagonal, and -inf above it."""
        return pw.triu(pw.full((sz, sz), -pw.inf), k=1)
