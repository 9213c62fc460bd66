"""Multi-head attention, with its projections."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ._arguments import require_probability, unbatched, with_shape
from ._attention import attention, attention_weights, places, scores_shape, with_mask
from ._dropout import dropout_by_rows, row_seeds
from ._linear import linear
from ._rearranging import pad

__all__ = ["multi_head_attention_forward"]

_OP = "MultiheadAttention"


class Options(NamedTuple):
    heads: int
    batch_first: bool
    add_zero_attn: bool
    dropout: float
    is_causal: bool
    need_weights: bool
    average_weights: bool


def attended(
    options: Options,
    sequences: Sequence[ArrayLike],
    matrices: Sequence[ArrayLike],
    bias: ArrayLike,
    extra: Sequence[ArrayLike],
    attn_mask: ArrayLike,
    key_padding_mask: ArrayLike,
    static: Sequence[ArrayLike] = (None, None),
) -> tuple[Array, Array | None]:
    """The heads' joined outputs before their projection, and the attention weights.

    `matrices` project the query, key and value, and may be one. `extra` is the learned key and value.
    `static` has keys and values that are projected already, to use in place of the others.
    """
    inputs = [as_array(_OP, x) for x in sequences]
    single, heads = inputs[0].ndim == 2, options.heads
    weights_in = [as_array(_OP, matrix, inputs[0]) for matrix in matrices]
    weights_in = weights_in if len(weights_in) == 3 else list(pw.split(weights_in[0], 3))
    inputs = _batch_major(inputs, [matrix.shape[1] for matrix in weights_in], options.batch_first)
    biases = [None] * 3 if bias is None else pw.split(bias, 3)
    q, k, v = (_heads(linear(*parts), heads) for parts in zip(inputs, weights_in, biases, strict=True))
    batch, _, length, width = q.shape
    k, v = (
        own if x is None else pw.reshape(x, (batch, heads, -1, width))
        for own, x in zip((k, v), static, strict=True)
    )
    keys, masks = k.shape[2], []
    if attn_mask is not None:
        mask = as_array(_OP, attn_mask, q)
        leading = (batch * heads,) if mask.ndim == 3 else ()
        mask = with_shape(_OP, "attn_mask", mask, (*leading, length, keys), q)
        masks.append(core.reshape(mask, (batch, heads, length, keys)) if leading else mask)
    if key_padding_mask is not None:
        mask = with_shape(_OP, "key_padding_mask", key_padding_mask, (keys,) if single else (batch, keys), q)
        masks.append(core.reshape(mask, (batch, 1, 1, keys)))
    if extra[0] is not None:
        learned = (_heads(pw.reshape(x, (1, 1, heads * width)), heads) for x in extra)
        k, v = (
            pw.concat([x, core.broadcast(last, (batch, heads, 1, width))], axis=2)
            for x, last in zip((k, v), learned, strict=True)
        )
    if options.add_zero_attn:
        k, v = pad(k, (0, 0, 0, 1)), pad(v, (0, 0, 0, 1))
    added = k.shape[2] - keys  # no mask covers the learned key or the zero key
    masks = [pad(mask, (0, added)) if added else mask for mask in masks]
    causal = options.is_causal and attn_mask is None
    require_probability("dropout", "p", options.dropout)

    def weigh(scores: Array, first: int, *others: Array) -> Array:
        if causal:
            own, at = places(scores, first)
            scores = with_mask(scores, (at <= own) | (at >= keys) if added else at <= own)
        scores = functools.reduce(_masked, others[: len(masks)], scores)
        return dropout_by_rows(attention_weights(scores), options.dropout, others[len(masks) :])

    seeds = row_seeds(scores_shape(q, k), options.dropout, q)
    attend = functools.partial(attention, weigh, q, k, v, *masks, *seeds, causal=causal and not added)
    merged = core.reshape(core.transpose(attend(), (0, 2, 1, 3)), (batch, length, heads * width))
    merged = core.cast(merged, q.dtype)
    merged = unbatched(merged, single) if single or options.batch_first else core.transpose(merged, (1, 0, 2))
    if not options.need_weights:
        return merged, None
    # Worked out apart, so that they cost nothing unless they are used.
    weights = attend(keep=lambda x: pw.mean(x, axis=1) if options.average_weights else x)
    return merged, unbatched(core.cast(weights, q.dtype), single)


def _batch_major(inputs: list[Array], widths: list[int], batch_first: bool) -> list[Array]:
    if {x.ndim for x in inputs} in ({2}, {3}) and [x.shape[-1] for x in inputs] == widths:
        order = (0, 1, 2) if batch_first else (1, 0, 2)
        q, k, v = (x[None] if x.ndim == 2 else core.transpose(x, order) for x in inputs)
        if q.shape[0] == k.shape[0] and k.shape[:2] == v.shape[:2]:
            return [q, k, v]
    raise ValueError(
        f"{_OP}: the query, key and value {[x.shape for x in inputs]} are not sequences of one batch "
        f"with the widths {widths} (batch_first={batch_first})"
    )


def _heads(x: Array, heads: int) -> Array:
    return core.transpose(pw.reshape(x, (*x.shape[:2], heads, x.shape[2] // heads)), (0, 2, 1, 3))


def _masked(scores: Array, mask: Array) -> Array:
    if mask.dtype.kind not in "bf":
        raise TypeError(f"{_OP}: a mask must be bool or float, not {mask.dtype}")
    return pw.where(mask, -math.inf, scores) if mask.dtype.kind == "b" else scores + mask


def multi_head_attention_forward(
    query: ArrayLike,
    key: ArrayLike,
    value: ArrayLike,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: ArrayLike,
    in_proj_bias: ArrayLike,
    bias_k: ArrayLike,
    bias_v: ArrayLike,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: ArrayLike,
    out_proj_bias: ArrayLike,
    training: bool = True,
    key_padding_mask: ArrayLike = None,
    need_weights: bool = True,
    attn_mask: ArrayLike = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: ArrayLike = None,
    k_proj_weight: ArrayLike = None,
    v_proj_weight: ArrayLike = None,
    static_k: ArrayLike = None,
    static_v: ArrayLike = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Array, Array | None]:
    """`nn.MultiheadAttention` as a function, of (L, N, E) or (L, E)."""
    q = as_array(_OP, query)
    if q.shape[-1:] != (embed_dim_to_check,):
        raise ValueError(f"{_OP}: the query {q.shape} is not {embed_dim_to_check} wide")
    rate = dropout_p if training else 0.0
    options = Options(num_heads, False, add_zero_attn, rate, is_causal, need_weights, average_attn_weights)
    matrices = [q_proj_weight, k_proj_weight, v_proj_weight] if use_separate_proj_weight else [in_proj_weight]
    merged, weights = attended(
        options,
        (q, key, value),
        matrices,
        in_proj_bias,
        (bias_k, bias_v),
        attn_mask,
        key_padding_mask,
        (static_k, static_v),
    )
    return linear(merged, out_proj_weight, out_proj_bias), weights
