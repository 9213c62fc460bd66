"""What a language model needs to go on from where it stopped: rotary positions, and attention to a cache."""

import math
import operator

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.shapes import broadcast_shape, with_size
from ..._ir import primitives as ir
from ..._ir.dtypes import INT32
from ._arguments import as_floats, widened
from ._attention import checked_mask
from ._blocks import in_blocks

__all__ = ["cached_attention", "rotary_embedding", "rotary_tables"]


def narrow_floats(op: str, x: ArrayLike, like: Array | None = None) -> Array:
    x = as_floats(op, x, like)
    if x.dtype.itemsize > 4:
        raise TypeError(f"{op}: this works in float32 or float16, not {x.dtype}")
    return x


def rotary_tables(positions: ArrayLike, frequencies: ArrayLike) -> tuple[Array, Array]:
    """The cosines and sines of each position times each frequency, for `rotary_embedding`."""
    rates = as_floats("rotary_tables", frequencies, positions if isinstance(positions, Array) else None)
    if rates.ndim != 1:
        raise ValueError(f"rotary_tables: the frequencies must be a vector, not {rates.shape}")
    angles = widened(as_array("rotary_tables", positions, rates))[..., None] * widened(rates)
    return pw.cos(angles), pw.sin(angles)


def rotary_embedding(input: ArrayLike, cos: ArrayLike, sin: ArrayLike, interleaved: bool = False) -> Array:
    """Turn pairs of values along the last axis, each by its angle. `cos` and `sin` broadcast.

    With `n` angles, value `i` pairs with `i + n`, or if `interleaved` with its neighbour. Values after the
    first `2 * n` stay as they are.
    """
    op = "rotary_embedding"
    x = as_floats(op, input)
    cos, sin = as_floats(op, cos, x), as_floats(op, sin, x)
    if (
        not (x.ndim and cos.ndim and cos.shape == sin.shape and 2 * cos.shape[-1] <= x.shape[-1])
        or broadcast_shape(op, x.shape[:-1], cos.shape[:-1]) != x.shape[:-1]
    ):
        raise ValueError(f"{op}: angles of shapes {cos.shape} and {sin.shape} do not turn pairs in {x.shape}")
    if x.size == 0 or cos.size == 0:
        return core.snapshot(x)
    half, width = cos.shape[-1], x.shape[-1]

    def for_each_value(table: Array) -> Array:
        table = core.repeat(table, table.ndim - 1, 2, whole=not interleaved)
        return core.window(table, [0] * table.ndim, (*table.shape[:-1], width))

    def shifted(distance: int) -> Array:
        return core.window(x, with_size((0,) * x.ndim, x.ndim - 1, distance), x.shape)

    # No axis is split or joined, so that all of this fuses into the write to a cache.
    place, distance = core.iota((width,), 0, x), 1 if interleaved else half
    partner = pw.where(
        place & 1 == 0 if interleaved else place < half, -shifted(distance), shifted(-distance)
    )
    cos, sin = for_each_value(cos), for_each_value(sin)
    if 2 * half < width:
        turned = place < 2 * half
        cos, sin, partner = pw.where(turned, cos, 1), pw.where(turned, sin, 0), pw.where(turned, partner, 0)
    return core.cast(x * cos + partner * sin, x.dtype)


def cached_attention(
    query: ArrayLike,
    keys: ArrayLike,
    values: ArrayLike,
    position: ArrayLike,
    attn_mask: ArrayLike = None,
    scale: float | None = None,
    window: int | None = None,
) -> Array:
    """Attention of (B, H, T, D) queries to the part of (B, G, S, D) keys and (B, G, S, V) values in use.

    Query `i` sees the keys up to `position + i`, or the last `window` of those. The others cost nothing,
    and may hold anything. `position` is an integer, or one for each of the batch, and may be on the GPU.
    With `None`, every query sees every key. Each of the G heads serves H / G adjacent query heads.
    `attn_mask` is as in `scaled_dot_product_attention`.
    """
    return attention_at("cached_attention", query, keys, values, position, attn_mask, scale, window, True)


def attention_at(
    op: str,
    query: ArrayLike,
    keys: ArrayLike,
    values: ArrayLike,
    position: ArrayLike,
    attn_mask: ArrayLike,
    scale: float | None,
    window: int | None,
    check: bool,
) -> Array:
    """Without `check`, a position out of range gives NaN and no error, which saves a draw."""
    q = narrow_floats(op, query)
    k, v = narrow_floats(op, keys, q), narrow_floats(op, values, q)
    if not (
        q.ndim == k.ndim == v.ndim == 4
        and k.shape[:3] == v.shape[:3]
        and q.shape[::3] == k.shape[::3]
        and 0 not in k.shape[1:]
        and q.shape[1] % k.shape[1] == 0
    ):
        raise ValueError(f"{op}: the query {q.shape}, keys {k.shape} and values {v.shape} do not match")
    if window is not None and (position is None or operator.index(window) < 1):
        raise ValueError(f"{op}: a window needs a position, and must be positive, not {window}")
    (batch, _, count, depth), capacity = q.shape, k.shape[2]
    start = core.constant(0, (), INT32, q) if position is None else as_array(op, position, q)
    if start.dtype.kind not in "iu" or start.shape not in ((), (batch,)):
        raise TypeError(f"{op}: position must be one integer or {batch}, not {start.dtype} {start.shape}")
    if check and position is not None:
        message = f"{op}: {count} more positions do not fit in a cache of {capacity}; reserve room for them"
        outside = (start < 0) | (start > capacity - count)
        start = core.checked(start, pw.any(outside) if start.ndim else outside, message)
    pairs = (*q.shape[:3], capacity)
    mask = checked_mask(op, attn_mask, pairs, q)
    if q.size == 0 or v.size == 0:
        return core.filled(0, q, (*q.shape[:3], v.shape[3]))
    scale = 1 / math.sqrt(depth) if scale is None else float(scale)
    primitive = ir.Attend(scale, position is not None, min(int(window or 0), capacity))

    def attend(first: int, q: Array, k: Array, v: Array, start: Array, mask: Array | None) -> Array:
        start = core.reshape(start, start.shape[:1])
        if q.shape[2] < count:  # a block, which is NaN if any other overhangs
            start = pw.where((start < 0) | (start > capacity - count), -1, start + first)
        inputs = [q, k, v, core.broadcast(start, (batch,))]
        if mask is not None:
            bias = pw.where(mask, 0.0, -math.inf) if mask.dtype.kind == "b" else mask
            inputs.append(core.broadcast(widened(bias), (*q.shape[:3], capacity)))
        return core.apply(primitive, *inputs)

    start = core.as_int32(start)
    return in_blocks(
        attend, [q, k, v, core.reshape(start, (batch, 1, 1, 1)) if start.ndim else start, mask], pairs
    )
