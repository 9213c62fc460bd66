"""onnxruntime's fused attention, with its caches and rotary positions.

Where `filled` is given, only so many of the past's positions are real, and the rest is room; see `_growing`.
"""

import functools
import math
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import gather_block
from ...nn.functional._attention import attention, attention_weights, places, scores_shape
from ...nn.functional._decoding import attention_at, rotary_embedding
from ...nn.functional._positions import steps
from .attention import Window
from .attributes import Count, Counts, Flag, Size
from .common import (
    along,
    appended,
    biased,
    broadcast_into,
    check_shape,
    entries,
    in_range,
    merge_heads,
    split_heads,
    written,
    zeros,
)
from .normalization import rms_norm
from .registry import Unsupported, operator

_LOWEST = float(np.finfo(np.float32).min)

contrib = functools.partial(operator, domain="com.microsoft")


@contrib(
    "Attention",
    1,
    "float[B,S,C] float[C,W] float[W] index float[2,B,_,_,_] float[_,_,S,_] index[]",
    narrow=["weight"],
    choices={"do_rotary": (0,), "past_present_share_buffer": (0,)},
)
def self_attention(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    mask: Array | None = None,
    past: Array | None = None,
    score_bias: Array | None = None,
    past_length: Array | None = None,  # only for a shared buffer
    *,
    num_heads: Count,
    qkv_hidden_sizes: Counts = (),
    scale: float = 0.0,
    unidirectional: Flag = 0,
    mask_filter_value: float = -10000.0,
    do_rotary: int = 0,
    past_present_share_buffer: int = 0,
    rotary_embedding_dim: Size = 0,  # only for do_rotary
    outputs: int,
    filled: Array | None = None,
) -> tuple[Array, ...]:
    width, key_width, value_width = entries("qkv_hidden_sizes", qkv_hidden_sizes, 3, weight.shape[1] // 3)
    if not 0 < width == key_width or 2 * width + value_width != weight.shape[1]:
        raise ValueError(f"{weight.shape[1]} columns are not a query, a key as wide, and a value")
    parts = pw.split(biased(x @ weight, bias), [width, 2 * width], axis=2)
    heads = [split_heads(part, num_heads) for part in parts]
    pasts = (None, None) if past is None else (past[0], past[1])
    y, key, value = _attend(heads, pasts, filled, mask, score_bias, scale, unidirectional, mask_filter_value)
    return (y, pw.stack([key, value])) if outputs > 1 else (y,)


@contrib(
    "MultiHeadAttention",
    1,
    "float[B,S,_,*] float[B,_,_,*] float[B,_,_,*] float[_] index float[_,_,S,_] "
    "float[B,H,P,_] float[B,H,P,_] index",
)
def multi_head_attention(
    query: Array,
    key: Array | None = None,
    value: Array | None = None,
    bias: Array | None = None,
    mask: Array | None = None,
    score_bias: Array | None = None,
    past_key: Array | None = None,
    past_value: Array | None = None,
    past_length: Array | None = None,
    beams: Array | None = None,
    *,
    num_heads: Count,
    mask_filter_value: float = -10000.0,
    scale: float = 0.0,
    unidirectional: Flag = 0,
    outputs: int,
    filled: Array | None = None,
) -> tuple[Array, ...]:
    if past_length is not None or beams is not None:
        raise Unsupported("a shared cache buffer is not supported")
    parts: list[Array] = []
    for x in (query, key, value):
        if x is not None and x.ndim == 5:  # several of them, packed after the heads
            parts += pw.unstack(pw.permute_dims(x, (3, 0, 2, 1, 4)))
        elif x is not None:
            parts.append(x if x.ndim == 4 and parts else split_heads(x, num_heads))
    if (
        len(parts) != 3
        or {x.shape[1] for x in parts} != {num_heads}
        or parts[1].shape[2] != parts[2].shape[2]
    ):
        raise ValueError(
            f"{[x.shape for x in parts]} are not a query, a key and a value of {num_heads} heads"
        )
    if bias is not None:
        ends = np.cumsum([num_heads * x.shape[3] for x in parts]).tolist()
        check_shape("the bias", bias, (ends[2],))
        projected = key is not None and key.ndim == 4  # as a decoder keeps the encoder's keys: bias included
        for at, share in enumerate(pw.split(bias, ends[:2])[: 1 if projected else 3]):
            parts[at] = parts[at] + pw.reshape(share, (num_heads, 1, -1))
    pasts = past_key, past_value
    return _attend(
        parts, pasts, filled, mask, score_bias, scale, unidirectional, mask_filter_value, outputs > 3
    )


def _attend(
    heads: list[Array],
    pasts: tuple[Array | None, Array | None],
    filled: Array | None,
    mask: Array | None,
    score_bias: Array | None,
    scale: float,
    causal: int,
    masked_score: float,
    with_scores: bool = False,
) -> tuple[Array, ...]:
    """The result, all the keys and values, and perhaps the scores."""
    (query, key, value), count = heads, heads[1].shape[2]
    before: Any = 0
    if pasts[0] is not None or pasts[1] is not None:
        if pasts[0] is None or pasts[1] is None:
            raise ValueError("past_key and past_value go together")
        key, value = appended(pasts[0], key, 2, filled), appended(pasts[1], value, 2, filled)
        before = pasts[0].shape[2] if filled is None else filled
    pairs = core.iota(scores_shape(query, key), 0, query)
    broadcast_into(pairs, score_bias)
    # Each of a row's single values would shift all its scores alike.
    flags = (
        None if mask is None or mask.shape in ((len(query), 1), (1, 1)) else _attended(mask, pairs, before)
    )

    def masked(
        scores: Array, first: int, score_bias: Array | None, flags: Array | None, before: Any
    ) -> Array:
        scores, (own, at) = biased(scores, score_bias), places(scores, first)
        if flags is not None:
            scores = scores + pw.where(core.broadcast(flags, scores.shape), 0.0, masked_score)
        if causal:
            scores = pw.where(at - own > before, _LOWEST, scores)
        return scores if filled is None else pw.where(at < before + count, scores, -math.inf)

    operands = query, key, value, score_bias, flags, before
    y = attention(lambda *block: pw.softmax(masked(*block), axis=-1), *operands, scale=scale or None)
    scores = [attention(masked, *operands, scale=scale or None, keep=core.snapshot)] if with_scores else []
    return merge_heads(y), key, value, *scores


def _attended(mask: Array, scores: Array, before: Any) -> Array:
    """A vector holds each row's end, then perhaps its start. Any other mask is a flag for each key."""
    (batch, _, queries, keys), at = scores.shape, core.coordinate(scores, 3)
    if mask.shape == (2 * batch,):
        return (at < along(mask[:batch], 0, 4)) & (at >= along(mask[batch:], 0, 4))
    if mask.shape in ((batch,), (3 * batch + 2,)):  # the rest of the longer one follows from the ends
        return at < along(mask[:batch], 0, 4)
    if mask.ndim == 4 and mask.shape[:2] == (batch, 1) and mask.shape[2] == mask.shape[3] >= keys:
        return gather_block(mask[..., :keys], 2, 3, steps(queries, -1, mask) + before) > 0
    check_shape("the mask", mask, (batch, keys), (batch, queries, keys))
    return pw.reshape(mask, (batch, 1, 1 if mask.ndim == 2 else queries, keys)) > 0


def _angles(op: str, cos: Array, sin: Array, positions: Array, shape: tuple[int, int]) -> list[Array]:
    """The tables' rows for a batch of sequences. A single position is that of the first of each."""
    if positions.size == 1:
        positions = pw.reshape(positions, (1, 1)) + steps(shape[1], -1, cos)
    check_shape("the positions", positions, shape, (1, shape[1]))
    rows = in_range(op, positions, len(cos))
    return [gather_block(table, 0, 1, rows)[:, None] for table in (cos, sin)]


@contrib(
    "RotaryEmbedding",
    1,
    "float[_,_,_,*] index float[M,H] float[M,H]",
    choices={"is_packed_batching": (0,), "scale": (1.0,)},
)
def rotary(
    x: Array,
    positions: Array,
    cos: Array,
    sin: Array,
    *,
    interleaved: Flag = 0,
    is_packed_batching: int = 0,
    num_heads: Size = 0,
    rotary_embedding_dim: Size = 0,
    scale: float = 1.0,
) -> Array:
    turned = 2 * cos.shape[1]
    heads = x if x.ndim == 4 else split_heads(x, num_heads or x.shape[2] // max(turned, 1))
    if turned != (rotary_embedding_dim or heads.shape[3]):
        raise ValueError(
            f"angles of shape {cos.shape} do not turn {rotary_embedding_dim or heads.shape[3]} values"
        )
    angles = _angles("RotaryEmbedding", cos, sin, positions, (len(heads), heads.shape[2]))
    y = rotary_embedding(heads, angles[0], angles[1], bool(interleaved))
    return y if x.ndim == 4 else merge_heads(y)


@contrib(
    "GroupQueryAttention",
    1,
    "float[B,S,_] float[B,S,W] float[B,S,W] float[B,G,P,D] float[B,G,P,D] index index[] float[M,H] "
    "float[M,H] index float[_,_,S,_] float[_] float' float' float[_] float[_] index",
    host=["total"],
    choices={
        **dict.fromkeys(("k_quant_type", "v_quant_type"), ("NONE",)),
        **dict.fromkeys(("kv_cache_bit_width", "sliding_window_cache"), (0,)),
        "qk_output": range(3),
    },
)
def group_query_attention(
    query: Array,
    key: Array | None,
    value: Array | None,
    past_key: Array | None,
    past_value: Array | None,
    last: Array,
    total: np.ndarray,
    cos: Array | None = None,
    sin: Array | None = None,
    positions: Array | None = None,
    score_bias: Array | None = None,
    sinks: Array | None = None,
    k_scale: Array | None = None,  # only for a quantised cache
    v_scale: Array | None = None,
    q_norm: Array | None = None,
    k_norm: Array | None = None,
    query_lengths: Array | None = None,
    *,
    kv_num_heads: Count,
    num_heads: Count,
    causal: Flag = 1,
    do_rotary: Flag = 0,
    k_norm_epsilon: float | None = None,
    k_quant_type: str = "NONE",
    kv_cache_bit_width: int = 0,
    local_window_size: Window = -1,
    q_norm_epsilon: float | None = None,
    qk_norm_epsilon: float = 1e-6,
    qk_output: int = 0,
    rotary_interleaved: Flag = 0,
    scale: float = 0.0,
    sliding_window_cache: int = 0,
    smooth_softmax: int = -1,
    softcap: float = 0.0,
    v_quant_type: str = "NONE",
    outputs: int,
) -> tuple[Array, ...]:
    """`last` is each sequence's last position. The cache grows to `total`, unless it has the room."""
    if query_lengths is not None:
        raise Unsupported("the input query_seqlens is not supported")
    if (
        (key is None) != (value is None)
        or (past_key is None) != (past_value is None)
        or num_heads % kv_num_heads
    ):
        raise ValueError(
            "keys and values go together, and as many query heads must share each of their heads"
        )
    if key is None or value is None:
        joined = split_heads(query, num_heads + 2 * kv_num_heads)
        q, k, v = pw.split(joined, [num_heads, num_heads + kv_num_heads], axis=1)
    else:
        q, k, v = (
            split_heads(query, num_heads),
            split_heads(key, kv_num_heads),
            split_heads(value, kv_num_heads),
        )
    batch, _, count, depth = q.shape
    if past_key is None or past_value is None:
        past_key = past_value = zeros((batch, kv_num_heads, 0, depth), q)
    check_shape("the past", past_key, (batch, kv_num_heads, past_key.shape[2], k.shape[3]))
    check_shape("seqlens_k", last, (batch,), (batch, 1), *[()] * (batch == 1))
    if not count <= total.item() <= past_key.shape[2] + count:
        raise ValueError(
            f"{past_key.shape[2]} past positions and {count} new ones do not make {total.item()}"
        )
    capacity = max(total.item(), past_key.shape[2])
    last = in_range("GroupQueryAttention", pw.reshape(last, (batch,)), capacity)
    start = pw.maximum(last + 1 - count, 0)  # a first prompt may end in padding
    if q_norm is not None:
        q = rms_norm(q, q_norm, epsilon=q_norm_epsilon or qk_norm_epsilon)[0]
    if k_norm is not None:
        k = rms_norm(k, k_norm, epsilon=k_norm_epsilon or qk_norm_epsilon)[0]
    if do_rotary:
        if cos is None or sin is None:
            raise ValueError("do_rotary needs the cosines and the sines")
        positions = start[:, None] + steps(count, -1, q) if positions is None else positions
        cos, sin = _angles("GroupQueryAttention", cos, sin, positions, (batch, count))
        q, k = (rotary_embedding(x, cos, sin, bool(rotary_interleaved)) for x in (q, k))
    k, v = (written(past, x, 2, along(start, 0, 4), capacity) for past, x in ((past_key, k), (past_value, v)))
    if score_bias is not None:
        score_bias = pw.pad(score_bias, [(0, 0)] * 3 + [(0, max(capacity - score_bias.shape[3], 0))])[
            ..., :capacity
        ]
    window = min(local_window_size, capacity) if local_window_size >= 0 else None
    if causal and sinks is None and smooth_softmax != 1 and not (softcap or qk_output) and window != 0:
        y = attention_at("GroupQueryAttention", q, k, v, start, score_bias, scale or None, window, False)
        return merge_heads(y), k, v

    broadcast_into(core.iota(scores_shape(q, k, True), 0, q), score_bias)
    check_shape("head_sink", sinks, (num_heads,))
    sink = along(sinks, 1, 4) if sinks is not None else zeros((), q) if smooth_softmax == 1 else None

    def capped(scores: Array, first: int, score_bias: Array | None, *_: Any) -> Array:
        return biased(softcap * pw.tanh(scores / softcap) if softcap > 0 else scores, score_bias)

    def weigh(scores: Array, first: int, bias: Array | None, start: Array, last: Array, sink: Any) -> Array:
        own, at = places(scores, first)
        own = own + start
        seen = at <= (own if causal else last)
        seen = seen if window is None else seen & (at > own - window)
        masked = pw.where(seen, capped(scores, first, bias), -math.inf)
        if sink is None:
            return attention_weights(masked)
        # One more score, which has no value.
        masked = pw.concat([masked, pw.broadcast_to(sink, (*scores.shape[:-1], 1))], axis=-1)
        return attention_weights(masked)[..., :capacity]

    operands = q, k, v, score_bias, along(start, 0, 4), along(last, 0, 4), sink
    attend = functools.partial(attention, scale=scale or None, shared_heads=True)
    y, shown = merge_heads(attend(weigh, *operands)), capped if qk_output == 1 else weigh
    stages = [attend(shown, *operands, keep=lambda x: x[..., : total.item()])] if outputs > 3 else []
    return y, k, v, *stages
