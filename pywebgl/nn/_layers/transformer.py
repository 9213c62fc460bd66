"""The transformer's encoder and decoder."""

import copy
from collections.abc import Callable
from typing import Any

from ..._arrays import Array
from ..._arrays.convert import ArrayLike, as_array
from .. import functional as F
from .._module import Module
from ..functional._arguments import require_choice
from .attention import MultiheadAttention
from .containers import ModuleList
from .dropout import Dropout
from .linear import Linear
from .normalization import LayerNorm

__all__ = ["TransformerDecoder", "TransformerDecoderLayer", "TransformerEncoder", "TransformerEncoderLayer"]

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {"relu": F.relu, "gelu": F.gelu}


class _Block(Module):
    """Attention layers and then a feed-forward one, each with a norm, dropout and a residual connection."""

    _attentions: tuple[str, ...]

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
            require_choice(type(self).__name__, "activation", activation, _ACTIVATIONS)
            activation = _ACTIVATIONS[activation]
        for name in self._attentions:
            self.add_module(name, MultiheadAttention(d_model, nhead, dropout, bias, batch_first=batch_first))
        self.linear1 = Linear(d_model, dim_feedforward, bias)
        self.dropout = Dropout(dropout)
        self.linear2 = Linear(dim_feedforward, d_model, bias)
        stages = range(1, len(self._attentions) + 2)
        for stage in stages:
            self.add_module(f"norm{stage}", LayerNorm(d_model, layer_norm_eps, bias=bias))
        for stage in stages:
            self.add_module(f"dropout{stage}", Dropout(dropout))
        self.activation, self.norm_first = activation, norm_first

    def _through(self, input: ArrayLike, *attentions: Callable[[Array], Array]) -> Array:
        x = as_array(type(self).__name__, input)
        for stage, branch in enumerate((*attentions, self._feed_forward), 1):
            norm, dropout = getattr(self, f"norm{stage}"), getattr(self, f"dropout{stage}")
            x = x + dropout(branch(norm(x))) if self.norm_first else norm(x + dropout(branch(x)))
        return x

    def _feed_forward(self, x: Array) -> Array:
        return self.linear2(self.dropout(self.activation(self.linear1(x))))


def _attending(
    layer: Module, memory: ArrayLike, mask: ArrayLike, padding_mask: ArrayLike, is_causal: bool | None
) -> Callable[[Array], Array]:
    """Attention to `memory`, or without one to the input itself."""

    def branch(x: Array) -> Array:
        source = x if memory is None else memory
        return layer(x, source, source, padding_mask, False, mask, is_causal=bool(is_causal))[0]

    return branch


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
        return self._through(src, _attending(self.self_attn, None, src_mask, src_key_padding_mask, is_causal))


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
        memory = as_array("TransformerDecoderLayer", memory)
        return self._through(
            tgt,
            _attending(self.self_attn, None, tgt_mask, tgt_key_padding_mask, tgt_is_causal),
            _attending(self.multihead_attn, memory, memory_mask, memory_key_padding_mask, memory_is_causal),
        )


class _Stack(Module):
    def __init__(self, layer: Module, num_layers: int, norm: Module | None) -> None:
        self.layers = ModuleList(copy.deepcopy(layer) for _ in range(num_layers))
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
        return self._through(src, mask, src_key_padding_mask, is_causal)


class TransformerDecoder(_Stack):
    """Copies of `decoder_layer` in turn, then `norm`."""

    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        super().__init__(decoder_layer, num_layers, norm)

    def forward(self, tgt: ArrayLike, memory: ArrayLike, *masks: Any, **named_masks: Any) -> Array:
        """The arguments are those of `TransformerDecoderLayer`."""
        return self._through(tgt, memory, *masks, **named_masks)
