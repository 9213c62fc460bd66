"""Scaled dot-product attention."""

import math
from collections.abc import Callable
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.core import with_gradient
from ..._arrays.elementwise.attention import PEAK_OR_ZERO, TOTAL_OR_ONE
from ..._arrays.elementwise.table import apply_row
from ..._arrays.shapes import broadcast_shape, with_size
from ..._ir import Shape
from ._arguments import as_floats, require_probability, widened
from ._blocks import in_blocks
from ._dropout import dropout_by_rows, row_seeds

__all__ = ["scaled_dot_product_attention"]

_OP = "scaled_dot_product_attention"

# The weights, from a block's scores, the number of its first query, and its share of the other operands.
Weigh = Callable[..., Array]


def attention(
    weigh: Weigh,
    query: Array,
    key: Array,
    value: Array,
    *others: Any,
    scale: float | None = None,
    shared_heads: bool = False,
    causal: bool = False,
    keep: Callable[[Array], Array] | None = None,
) -> Array:
    """The weighted sums of the values, or what `keep` makes of the weights. Long ones go in blocks.

    `others` and `causal` are as for `in_blocks`. With `shared_heads`, each head of the key and value serves
    several adjacent heads of the query, and is not copied. `weigh` then sees the heads on two axes.
    """
    factor = 1 / math.sqrt(query.shape[-1] or 1) if scale is None else float(scale)
    operands = [query, key, value, *others]
    shared_heads = shared_heads and key.shape[-3] not in (1, query.shape[-3])
    if shared_heads:
        operands = [_in_groups(x, key.shape[-3]) for x in operands]

    def attend(first: int, query: Array, key: Array, value: Array, *others: Any) -> Array:
        weights = weigh(widened(query) @ pw.matrix_transpose(widened(key)) * factor, first, *others)
        return weights @ value if keep is None else keep(weights)

    y = in_blocks(attend, operands, scores_shape(operands[0], operands[1]), causal and keep is None)
    return core.reshape(y, (*y.shape[:-4], query.shape[-3], *y.shape[-2:])) if shared_heads else y


def _in_groups(x: Any, groups: int) -> Any:
    if not isinstance(x, Array) or x.ndim < 3:
        return x
    groups = 1 if x.shape[-3] == 1 else groups
    return core.reshape(x, (*x.shape[:-3], groups, x.shape[-3] // groups, *x.shape[-2:]))


def scores_shape(query: Array, key: Array, shared_heads: bool = False) -> Shape:
    keys = with_size(key.shape, key.ndim - 3, 1) if shared_heads else key.shape
    return (*broadcast_shape("attention", query.shape[:-2], keys[:-2]), query.shape[-2], key.shape[-2])


def places(scores: Array, first: int) -> tuple[Array, Array]:
    """The number of each score's query, and that of its key. They take no memory."""
    count = scores.shape[-2]
    queries = core.window(core.iota((first + count, 1), 0, scores), (first, 0), (count, 1))
    return core.broadcast(queries, scores.shape), core.iota(scores.shape, scores.ndim - 1, scores)


def with_mask(scores: Array, mask: Array | None) -> Array:
    """A bool mask is true where a key takes part, and any other is added."""
    if mask is None:
        return scores
    return pw.where(mask, scores, -math.inf) if mask.dtype.kind == "b" else scores + mask


def attention_weights(scores: Array) -> Array:
    """The softmax of the last axis, except that a row with every key masked gives zeros and not NaN."""
    if scores.size == 0:
        return scores
    powers = pw.exp(scores - apply_row(PEAK_OR_ZERO, pw.max(scores, axis=-1, keepdims=True)))
    weights = powers / apply_row(TOTAL_OR_ONE, pw.sum(powers, axis=-1, keepdims=True))
    return with_gradient(
        weights, (scores,), lambda g, y, _: ((g - pw.sum(g * y, axis=-1, keepdims=True)) * y,)
    )


def checked_mask(op: str, attn_mask: ArrayLike, scores: Shape, like: Array) -> Array | None:
    if attn_mask is None:
        return None
    mask = as_array(op, attn_mask, like)
    if mask.dtype.kind not in "bf":
        raise TypeError(f"{op}: attn_mask must be bool or float, not {mask.dtype}")
    if broadcast_shape(op, mask.shape, scores) != scores:
        raise ValueError(f"{op}: attn_mask {mask.shape} does not broadcast to the scores {scores}")
    return mask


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
    `enable_gqa`, several query heads share each key head. Memory grows with L and S, and not with
    their product.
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
    if enable_gqa and k.shape[-3] != v.shape[-3]:
        k, v = (core.repeat(x, x.ndim - 3, math.lcm(k.shape[-3], v.shape[-3]) // x.shape[-3]) for x in (k, v))
    shape = scores_shape(q, k, enable_gqa)

    def weigh(scores: Array, first: int, mask: Array | None, *seeds: Array) -> Array:
        if is_causal:
            queries, keys = places(scores, first)
            scores = with_mask(scores, keys <= queries)
        return dropout_by_rows(attention_weights(with_mask(scores, mask)), dropout_p, seeds)

    others = checked_mask(_OP, attn_mask, shape, q), *row_seeds(shape, dropout_p, q)
    y = attention(weigh, q, k, v, *others, scale=scale, shared_heads=enable_gqa, causal=is_causal)
    return core.cast(y, q.dtype)
