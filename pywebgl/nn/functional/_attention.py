"""Scaled dot-product attention."""

import math

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.core import with_gradient
from ..._arrays.shapes import broadcast_shape
from ._arguments import as_floats, require_probability, widened
from ._dropout import dropout

__all__ = ["scaled_dot_product_attention"]

_OP = "scaled_dot_product_attention"


def by_shared_heads(a: Array, b: Array) -> Array:
    """`a @ b`, where each head of `b` serves several adjacent heads of `a`. No head is copied."""
    *batch, heads, rows, inner = a.shape
    product = pw.reshape(a, (*batch, b.shape[-3], heads // b.shape[-3] * rows, inner)) @ b
    return pw.reshape(product, (*product.shape[:-3], heads, rows, b.shape[-1]))


def attention_scores(
    query: Array, key: Array, scale: float | None, is_causal: bool, shared_heads: bool = False
) -> Array:
    scale = 1 / math.sqrt(query.shape[-1] or 1) if scale is None else float(scale)
    product = by_shared_heads if shared_heads else pw.matmul
    scores = product(widened(query), pw.matrix_transpose(widened(key))) * scale
    if not is_causal:
        return scores
    rows, columns = (core.iota(scores.shape, scores.ndim - back, scores) for back in (2, 1))
    return pw.where(columns <= rows, scores, -math.inf)


def with_mask(scores: Array, mask: Array) -> Array:
    """A bool mask is true where a key takes part, and any other is added."""
    return pw.where(mask, scores, -math.inf) if mask.dtype.kind == "b" else scores + mask


def attention_weights(scores: Array) -> Array:
    """The softmax of the last axis, except that a row with every key masked gives zeros and not NaN."""
    if scores.size == 0:
        return scores
    peak = pw.max(scores, axis=-1, keepdims=True)
    powers = pw.exp(scores - pw.where(peak == -math.inf, 0, peak))
    weights = powers / pw.maximum(pw.sum(powers, axis=-1, keepdims=True), 1)
    return with_gradient(
        weights, (scores,), lambda g, y, _: ((g - pw.sum(g * y, axis=-1, keepdims=True)) * y,)
    )


def scaled_dot_product_attention(
    query: ArrayLike,
    key: ArrayLike,
    value: ArrayLike,
    attn_mask: ArrayLike = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Array:
    """softmax(query @ key.mT * scale) @ value, for (..., L, E), (..., S, E) and (..., S, V).

    A bool `attn_mask` is true where a key takes part; a float one is added to the scores. With
    `enable_gqa`, several query heads share each key head.
    """
    require_probability(_OP, "dropout_p", dropout_p)
    q = as_floats(_OP, query)
    k, v = as_floats(_OP, key, q), as_floats(_OP, value, q)
    shapes = f"query {q.shape}, key {k.shape} and value {v.shape}"
    if (
        min(q.ndim, k.ndim, v.ndim) < 2 + enable_gqa
        or q.shape[-1] != k.shape[-1]
        or k.shape[-2] != v.shape[-2]
    ):
        raise ValueError(f"{_OP}: the {shapes} do not match")
    if enable_gqa and (q.shape[-3] % k.shape[-3] or q.shape[-3] % v.shape[-3]):
        raise ValueError(f"{_OP}: the heads of the {shapes} cannot be grouped")
    broadcast_shape(_OP, *[x.shape[: -3 if enable_gqa else -2] for x in (q, k, v)])
    scores = attention_scores(q, k, scale, is_causal, enable_gqa)
    if attn_mask is not None:
        mask = as_array(_OP, attn_mask, q)
        if mask.dtype.kind not in "bf":
            raise TypeError(f"{_OP}: attn_mask must be bool or float, not {mask.dtype}")
        if broadcast_shape(_OP, mask.shape, scores.shape) != scores.shape:
            raise ValueError(f"{_OP}: attn_mask {mask.shape} does not broadcast to the scores {scores.shape}")
        scores = with_mask(scores, mask)
    weights = dropout(attention_weights(scores), dropout_p)
    return core.cast(by_shared_heads(weights, v) if enable_gqa else weights @ v, q.dtype)
