"""What several families of operators share."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import as_index
from ..._arrays.shapes import MAX_SIZE, as_shape, broadcast_shape, with_size
from ..._ir import Shape
from ..._ir.dtypes import UINT32
from ...nn.functional._positions import ravel
from .registry import Value


def sized(sizes: Any) -> Shape:
    """A shape that a model asks for. The other axes of an empty one must be within the limit too."""
    shape = as_shape("shape", sizes)
    if math.prod(filter(None, shape)) > MAX_SIZE:
        raise ValueError(
            f"the shape {shape} is empty, but its other axes pass the limit of {MAX_SIZE} elements"
        )
    return shape


def entries(name: str, values: Sequence[int], count: int, default: int = 0) -> tuple[int, ...]:
    """An attribute that has `count` entries, or is left out."""
    if len(values) not in (0, count):
        raise ValueError(f"{name} must have {count} entries, not {len(values)}")
    return tuple(values) or (default,) * count


def check_shape(name: str, x: Value | None, *shapes: Shape) -> None:
    """For an input whose shape takes more to work out than `takes` can say."""
    if x is not None and x.shape not in shapes:
        raise ValueError(f"{name} must have the shape {' or '.join(map(str, shapes))}, not {x.shape}")


def broadcast_into(x: Array, *others: Array | None) -> None:
    """Check ONNX's unidirectional broadcasting."""
    for other in others:
        if other is not None and broadcast_shape("broadcast", x.shape, other.shape) != x.shape:
            raise ValueError(f"the shape {other.shape} does not broadcast to {x.shape}")


def fold(combine: Callable[[Any, Any], Any], items: Sequence[Any]) -> Any:
    return functools.reduce(combine, items)


def zeros(shape: Sequence[int], like: Array) -> Array:
    return core.constant(like.dtype.type(0).item(), sized(shape), like.dtype, like)


def along(values: Array, axis: int, rank: int) -> Array:
    """A vector, shaped to lie along `axis` of an array of that rank."""
    return pw.reshape(values, (values.size, *[1] * (rank - axis - 1)))


def in_range(op: str, index: Array, size: int) -> Array:
    """`as_index`, for the operators in which a negative index is an error."""
    return as_index(op, core.cast(core.as_int32(index), UINT32), size, index)


def split_heads(x: Array, heads: int | None) -> Array:
    """(batch, length, heads * width) as (batch, heads, length, width)."""
    if not heads or x.ndim != 3 or x.shape[2] % heads:
        raise ValueError(f"the shape {x.shape} does not divide into {heads} heads")
    return pw.permute_dims(pw.reshape(x, (*x.shape[:2], heads, x.shape[2] // heads)), (0, 2, 1, 3))


def merge_heads(x: Array) -> Array:
    batch, heads, length, width = x.shape
    return pw.reshape(pw.permute_dims(x, (0, 2, 1, 3)), (batch, length, heads * width))


def biased(x: Array, bias: Array | None) -> Array:
    return x if bias is None else x + bias


def written(past: Array, new: Array, axis: int, start: Array, size: int) -> Array:
    """`past` up to `start` along an axis, then `new`, then zeros up to `size`. `start` broadcasts."""
    shape, count = with_size(past.shape, axis, size), new.shape[axis]
    if shape != with_size(new.shape, axis, size):
        raise ValueError(f"the shapes {past.shape} and {new.shape} do not join along axis {axis}")
    y, at = zeros(shape, new), core.iota(shape, axis, new) - core.as_int32(start)
    if count > 1 and new.size:
        coordinates = [at if other == axis else core.coordinate(new, other) for other in range(new.ndim)]
        new = core.gather(new, ravel(coordinates, new.shape))
    y = pw.where(at < count, new, y) if new.size else y
    return pw.where(at < 0, core.window(past, (0,) * past.ndim, shape), y) if past.size else y


def appended(past: Array, new: Array, axis: int, filled: Array | None) -> Array:
    """`new` after `past`, or after the part of it that is filled."""
    if filled is None:
        return pw.concat([past, new], axis=axis)
    return written(past, new, axis, filled, past.shape[axis] + new.shape[axis])
