"""Attention, and the position embedding that goes with it."""

import functools
import math
from typing import Annotated, Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import gather_block
from ..._arrays.shapes import MAX_SIZE
from ..._ir import Shape
from ...nn.functional import _attention as attending
from ...nn.functional import _decoding as decoding
from ...nn.functional._attention import attention_weights, places, scores_shape, with_mask
from .attributes import Count, Flag, Size
from .common import (
    along,
    appended,
    broadcast_into,
    check_shape,
    fold,
    in_range,
    merge_heads,
    split_heads,
    zeros,
)
from .limits import unrolled
from .registry import operator

Window = Annotated[int, range(-1, 2**63)]


@operator(
    "Attention",
    23,
    "float[B,_,_,*] float[B,_,_,*] float'[B,_,_,*] any float[B,H,P,_] float'[B,H,P,_] index[B]",
    choices={"qk_matmul_output_mode": range(4)},
)
def attention(
    query: Array,
    key: Array,
    value: Array,
    mask: Array | None = None,
    past_key: Array | None = None,
    past_value: Array | None = None,
    lengths: Array | None = None,
    *,
    is_causal: Flag = 0,
    kv_num_heads: Size = 0,
    left_window_size: Window = -1,
    q_num_heads: Size = 0,
    qk_matmul_output_mode: int = 0,
    right_window_size: Window = -1,
    scale: float | None = None,
    softcap: float = 0.0,
    softmax_precision: int = 1,  # always float32
    outputs: int,
    filled: Array | None = None,
) -> tuple[Array, ...]:
    packed = query.ndim == 3
    if packed:
        query = split_heads(query, q_num_heads)
        key, value = split_heads(key, kv_num_heads), split_heads(value, kv_num_heads)
    if (
        not query.ndim == key.ndim == value.ndim == 4
        or key.shape[:3] != value.shape[:3]
        or not query.shape[3]
    ):
        raise ValueError(f"the shapes {query.shape}, {key.shape} and {value.shape} do not go together")
    if not key.shape[1] or query.shape[1] % key.shape[1]:
        raise ValueError(f"{query.shape[1]} query heads cannot share {key.shape[1]} key heads")
    # How many keys come before the first query.
    offset: Any = 0 if lengths is None else along(lengths, 0, 4) - query.shape[2]
    if past_key is not None or past_value is not None:
        if past_key is None or past_value is None or lengths is not None:
            raise ValueError("past_key and past_value go together, and without nonpad_kv_seqlen")
        offset = past_key.shape[2] if filled is None else filled
        lengths = None if filled is None else filled + key.shape[2]
        key, value = appended(past_key, key, 2, filled), appended(past_value, value, 2, filled)

    left, right = min(left_window_size, MAX_SIZE), 0 if is_causal else min(right_window_size, MAX_SIZE)

    def weigh(raw: Array, first: int, mask: Array | None, offset: Any, ends: Any, stage: int = 3) -> Array:
        capped = softcap * pw.tanh(raw / softcap) if softcap > 0 else raw
        own, at = places(raw, first)
        ahead = at - own - offset
        hidden = [ahead > right] if right >= 0 else []
        hidden += [ahead < -left] if left >= 0 else []
        hidden += [at >= ends] if ends is not None else []
        masked = with_mask(capped, mask)
        masked = pw.where(fold(pw.logical_or, hidden), -math.inf, masked) if hidden else masked
        return attention_weights(masked) if stage == 3 else (raw, capped, masked)[stage]

    mask = None if mask is None else _for_every_key(mask, scores_shape(query, key, True))
    operands = query, key, value, mask, offset, None if lengths is None else along(lengths, 0, 4)
    attend = functools.partial(attending.attention, scale=scale, shared_heads=True)
    y = attend(weigh, *operands, causal=right == 0 and isinstance(offset, int) and offset == 0)
    shown = functools.partial(weigh, stage=qk_matmul_output_mode)
    stages = [attend(shown, *operands, keep=core.snapshot)] if outputs > 3 else []
    return merge_heads(y) if packed else y, key, value, *stages


def _for_every_key(mask: Array, scores: Shape) -> Array:
    """A mask shorter than the keys hides the rest of them."""
    if mask.ndim and mask.shape[-1] < scores[-1]:
        widths = (*[(0, 0)] * (mask.ndim - 1), (0, scores[-1] - mask.shape[-1]))
        mask = pw.pad(mask, widths, constant_values=False if mask.dtype.kind == "b" else -math.inf)
    broadcast_into(core.iota(scores, 0, mask), mask)
    return mask


def _by_shared_heads(a: Array, b: Array) -> Array:
    """`a @ b`, where each head of `b` serves several adjacent heads of `a`. No head is copied."""
    *batch, heads, rows, inner = a.shape
    product = pw.reshape(a, (*batch, b.shape[-3], heads // b.shape[-3] * rows, inner)) @ b
    return pw.reshape(product, (*product.shape[:-3], heads, rows, b.shape[-1]))


@operator(
    "LinearAttention",
    27,
    "float[B,T,_] float[B,T,_] float[B,T,_] float'[B,_,_,_] float[B,T,_]",
    choices={"update_rule": ("linear", "gated", "delta", "gated_delta")},
)
def linear_attention(
    query: Array,
    key: Array,
    value: Array,
    past: Array | None = None,
    decay: Array | None = None,
    beta: Array | None = None,
    *,
    kv_num_heads: Count,
    q_num_heads: Count,
    chunk_size: int = 64,
    scale: float = 0.0,
    update_rule: str = "gated_delta",
    v_num_heads: Size = 0,
    outputs: int,
) -> tuple[Array, ...]:
    if ("gated" in update_rule, "delta" in update_rule) != (decay is not None, beta is not None):
        raise ValueError(f"the inputs decay and beta do not suit the rule {update_rule!r}")
    heads = v_num_heads or kv_num_heads
    if (q_num_heads != kv_num_heads if v_num_heads else q_num_heads % kv_num_heads) or heads % kv_num_heads:
        raise ValueError(
            f"{q_num_heads} query, {kv_num_heads} key and {heads} value heads do not go together"
        )

    def columns(x: Array, count: int) -> Array:
        """(batch, heads, length, width, 1), repeated up to the state's number of heads."""
        x = split_heads(x, count)
        return (pw.repeat(x, heads // count, axis=1) if count < heads else x)[..., None]

    q, k, v = columns(query, q_num_heads), columns(key, kv_num_heads), columns(value, heads).mT
    (batch, readers, length, width, _), shape = q.shape, (*k.shape[:2], k.shape[3], v.shape[4])
    if not width or width != shape[2]:
        raise ValueError(f"the heads of the query and of the key have {width} and {shape[2]} values")
    check_shape("the state", past, shape)
    check_shape("decay", decay, (batch, length, heads), (batch, length, heads * width))
    check_shape("beta", beta, (batch, length, heads), (batch, length, 1))
    kept = None if decay is None else pw.exp(columns(decay, heads))
    rate = None if beta is None else columns(beta, beta.shape[2])
    state, results, states = zeros(shape, k) if past is None else past, [], []
    for t in unrolled(length):
        state = state if kept is None else state * kept[:, :, t]
        written = v[:, :, t]
        if rate is not None:
            written = rate[:, :, t] * (written - k[:, :, t].mT @ state)
        state = state + k[:, :, t] * written
        results.append(_by_shared_heads(q[:, :, t].mT, state))
        states.append(state)
    y = pw.concat(results, axis=2) if length else zeros((batch, readers, 0, shape[3]), k)
    history = pw.stack(states, axis=1) if length and outputs > 2 else zeros((batch, 0, *shape[1:]), k)
    return merge_heads(y * (scale or width**-0.5)), state, history


@operator("RotaryEmbedding", 23, "float[B,_,_,*] float[_,_,*] float[_,_,*] index[_,_]")
def rotary_embedding(
    x: Array,
    cos: Array,
    sin: Array,
    positions: Array | None = None,
    *,
    interleaved: Flag = 0,
    num_heads: Size | None = None,
    rotary_embedding_dim: Size = 0,
) -> Array:
    heads = split_heads(x, num_heads) if x.ndim == 3 else x
    if heads.ndim != 4 or cos.shape != sin.shape or (rotary_embedding_dim or heads.shape[3]) % 2:
        raise ValueError(f"angles of shapes {cos.shape} and {sin.shape} do not turn pairs in {heads.shape}")
    width = heads.shape[3]
    half = (rotary_embedding_dim or width) // 2
    if positions is not None:
        positions = in_range("RotaryEmbedding", positions, cos.shape[0])
        cos, sin = gather_block(cos, 0, 1, positions), gather_block(sin, 0, 1, positions)
    if cos.ndim != 3 or cos.shape[2] != half or 2 * half > width:
        raise ValueError(f"angles of shape {cos.shape} do not turn {2 * half} of {width} values")
    y = decoding.rotary_embedding(heads, cos[:, None], sin[:, None], bool(interleaved))
    return merge_heads(y) if x.ndim == 3 else y
