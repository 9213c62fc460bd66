"""Multi-head attention."""

import math

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from .. import functional as F
from .. import init
from ..functional._arguments import require_probability, unbatched, with_shape
from ..functional._attention import attention_scores, attention_weights
from .base import Layer
from .linear import Linear

__all__ = ["MultiheadAttention"]

_OP = "MultiheadAttention"


class MultiheadAttention(Layer):
    """Attention over (L, N, E), over (N, L, E) with `batch_first`, or over one sequence (L, E)."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
    ) -> None:
        if min(embed_dim, num_heads) < 1 or embed_dim % num_heads:
            raise ValueError(f"{_OP}: embed_dim {embed_dim} cannot be split into {num_heads} heads")
        require_probability(_OP, "dropout", dropout)
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim, self.vdim = kdim or embed_dim, vdim or embed_dim
        self.dropout, self.add_zero_attn, self.batch_first = dropout, add_zero_attn, batch_first
        joined = self.kdim == self.vdim == embed_dim
        for name, present, shape in (
            ("in_proj_weight", joined, (3 * embed_dim, embed_dim)),
            ("q_proj_weight", not joined, (embed_dim, embed_dim)),
            ("k_proj_weight", not joined, (embed_dim, self.kdim)),
            ("v_proj_weight", not joined, (embed_dim, self.vdim)),
            ("in_proj_bias", bias, (3 * embed_dim,)),
            ("bias_k", add_bias_kv, (1, 1, embed_dim)),
            ("bias_v", add_bias_kv, (1, 1, embed_dim)),
        ):
            self.register_parameter(name, self._new_parameter(*shape) if present else None)
        for name, parameter in self.named_parameters():
            if name != "in_proj_bias":
                (init.xavier_uniform_ if name.endswith("weight") else init.xavier_normal_)(parameter)
        self.out_proj = Linear(embed_dim, embed_dim, bias)
        if bias:
            init.zeros_(self.out_proj.bias)

    def forward(
        self,
        query: ArrayLike,
        key: ArrayLike,
        value: ArrayLike,
        key_padding_mask: ArrayLike = None,
        need_weights: bool = True,
        attn_mask: ArrayLike = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Array, Array | None]:
        """The output and the attention weights. A bool mask is true where a key is left out.

        `is_causal` masks later keys when there is no `attn_mask`. A query with no key left gets zeros.
        """
        inputs = [as_array(_OP, x) for x in (query, key, value)]
        single = inputs[0].ndim == 2
        q, k, v = self._projected(self._batch_major(inputs))
        batch, _, length, _ = q.shape
        scores = attention_scores(q, k, None, is_causal and attn_mask is None)
        if attn_mask is not None:
            mask = as_array(_OP, attn_mask, q)
            heads = (batch * self.num_heads,) if mask.ndim == 3 else ()
            mask = with_shape(_OP, "attn_mask", mask, (*heads, *scores.shape[2:]), q)
            scores = _masked(scores, core.reshape(mask, scores.shape) if heads else mask)
        if key_padding_mask is not None:
            keys = k.shape[2]
            mask = with_shape(
                _OP, "key_padding_mask", key_padding_mask, (keys,) if single else (batch, keys), q
            )
            scores = _masked(scores, core.reshape(mask, (batch, 1, 1, keys)))
        scores, v = self._with_extra_keys(q, scores, v)
        weights = F.dropout(attention_weights(scores), self.dropout, self.training)
        merged = core.reshape(core.transpose(weights @ v, (0, 2, 1, 3)), (batch, length, self.embed_dim))
        output = self.out_proj(core.cast(merged, q.dtype))
        output = (
            unbatched(output, single) if single or self.batch_first else core.transpose(output, (1, 0, 2))
        )
        if not need_weights:
            return output, None
        return output, unbatched(pw.mean(weights, axis=1) if average_attn_weights else weights, single)

    def _batch_major(self, inputs: list[Array]) -> list[Array]:
        widths = [self.embed_dim, self.kdim, self.vdim]
        if {x.ndim for x in inputs} in ({2}, {3}) and [x.shape[-1] for x in inputs] == widths:
            order = (0, 1, 2) if self.batch_first else (1, 0, 2)
            q, k, v = (x[None] if x.ndim == 2 else core.transpose(x, order) for x in inputs)
            if q.shape[0] == k.shape[0] and k.shape[:2] == v.shape[:2]:
                return [q, k, v]
        raise ValueError(
            f"{_OP}: the query, key and value {[x.shape for x in inputs]} are not sequences of one batch "
            f"with the widths {widths} (batch_first={self.batch_first})"
        )

    def _heads(self, x: Array) -> Array:
        return core.transpose(core.reshape(x, (*x.shape[:2], self.num_heads, self.head_dim)), (0, 2, 1, 3))

    def _projected(self, inputs: list[Array]) -> list[Array]:
        separate = [self.q_proj_weight, self.k_proj_weight, self.v_proj_weight]
        matrices = separate if self.in_proj_weight is None else pw.split(self.in_proj_weight, 3)
        biases = [None] * 3 if self.in_proj_bias is None else pw.split(self.in_proj_bias, 3)
        return [self._heads(F.linear(*parts)) for parts in zip(inputs, matrices, biases, strict=True)]

    def _with_extra_keys(self, q: Array, scores: Array, v: Array) -> tuple[Array, Array]:
        """The learned key and the zero key, which no mask covers."""
        if self.bias_k is not None:
            scores = pw.concat([scores, attention_scores(q, self._heads(self.bias_k), None, False)], axis=3)
            v = pw.concat(
                [v, core.broadcast(self._heads(self.bias_v), (*v.shape[:2], 1, self.head_dim))], axis=2
            )
        if self.add_zero_attn:
            scores, v = F.pad(scores, (0, 1)), F.pad(v, (0, 0, 0, 1))
        return scores, v


def _masked(scores: Array, mask: Array) -> Array:
    if mask.dtype.kind not in "bf":
        raise TypeError(f"{_OP}: a mask must be bool or float, not {mask.dtype}")
    return pw.where(mask, -math.inf, scores) if mask.dtype.kind == "b" else scores + mask
