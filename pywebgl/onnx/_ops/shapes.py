"""Operators that make, measure or move elements. Each serves both arrays and host shape arithmetic."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.dtypes import as_dtype
from ..._arrays.shapes import as_axes, as_axis, as_shape, broadcast_shape
from .registry import Value, operator

# Nothing this large is a shape, so it is made on the GPU.
_MOST_ON_HOST = 4096


def _ints(values: np.ndarray) -> list[int]:
    return [int(value) for value in values.ravel().tolist()]


def _reshaped(x: Value, shape: Sequence[int]) -> Value:
    return core.reshape(x, as_shape("reshape", shape)) if isinstance(x, Array) else x.reshape(shape)


def _sliced(x: Value, axis: int, part: slice) -> Value:
    return x[(*[slice(None)] * axis, part)]


@operator("Constant")
def constant(
    *,
    value: np.ndarray | None = None,
    sparse_value: np.ndarray | None = None,
    value_float: float | None = None,
    value_floats: Sequence[float] | None = None,
    value_int: int | None = None,
    value_ints: Sequence[int] | None = None,
) -> np.ndarray:
    for forms, dtype in (
        ((value, sparse_value), None),
        ((value_float, value_floats), np.float32),
        ((value_int, value_ints), np.int64),
    ):
        for form in forms:
            if form is not None:
                return np.asarray(form, dtype)
    raise ValueError("it has no value")


@operator("Identity", either=["x"], on_host=True)
def identity(x: Any) -> Any:
    return x


@operator("Shape", either=["x"])
def shape_of(x: Value, *, start: int = 0, end: int | None = None) -> np.ndarray:
    return np.array(x.shape[start:end], np.int64)


@operator("Size", either=["x"])
def size_of(x: Value) -> np.ndarray:
    return np.array(x.size, np.int64)


@operator("Reshape", 5, host=["shape"], on_host=True)
def reshape(x: Value, shape: np.ndarray, *, allowzero: int = 0) -> Value:
    sizes = _ints(shape)
    if not allowzero and 0 in sizes:
        sizes = [x.shape[axis] if size == 0 and axis < x.ndim else size for axis, size in enumerate(sizes)]
    if sizes.count(-1) == 1 and (known := -math.prod(sizes)) > 0:
        sizes[sizes.index(-1)] = x.size // known
    if math.prod(sizes) != x.size or min(sizes, default=0) < 0:
        raise ValueError(f"cannot reshape {x.shape} into {tuple(_ints(shape))}")
    return _reshaped(x, sizes)


@operator("Squeeze", on_host=True)
def squeeze(x: Value, *, axes: Sequence[int] = ()) -> Value:
    dropped = as_axes("axes", axes, x.ndim) or [axis for axis, size in enumerate(x.shape) if size == 1]
    if any(x.shape[axis] != 1 for axis in dropped):
        raise ValueError(f"the axes {tuple(axes)} of {x.shape} do not all have the size 1")
    return _reshaped(x, [size for axis, size in enumerate(x.shape) if axis not in dropped])


@operator("Squeeze", 13, host=["axes"], on_host=True)
def squeeze_13(x: Value, axes: np.ndarray | None = None) -> Value:
    return squeeze(x, axes=() if axes is None else _ints(axes))


@operator("Unsqueeze", on_host=True)
def unsqueeze(x: Value, *, axes: Sequence[int]) -> Value:
    sizes = list(x.shape)
    for axis in sorted(as_axes("axes", axes, x.ndim + len(axes))):
        sizes.insert(axis, 1)
    return _reshaped(x, sizes)


@operator("Unsqueeze", 13, host=["axes"], on_host=True)
def unsqueeze_13(x: Value, axes: np.ndarray) -> Value:
    return unsqueeze(x, axes=_ints(axes))


@operator("Flatten", on_host=True)
def flatten(x: Value, *, axis: int = 1) -> Value:
    if not -x.ndim <= axis <= x.ndim:
        raise ValueError(f"the axis {axis} is outside the shape {x.shape}")
    return _reshaped(x, (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


@operator("Transpose", on_host=True)
def transpose(x: Value, *, perm: Sequence[int] = ()) -> Value:
    order = perm or range(x.ndim)[::-1]
    return pw.permute_dims(x, order) if isinstance(x, Array) else x.transpose(order)


def _expand_on_host(x: np.ndarray, shape: np.ndarray) -> Any:
    sizes = broadcast_shape("expand", x.shape, as_shape("expand", _ints(shape)))
    return np.broadcast_to(x, sizes) if math.prod(sizes) <= _MOST_ON_HOST else NotImplemented


@operator("Expand", 8, host=["shape"], on_host=_expand_on_host)
def expand(x: Array, shape: np.ndarray) -> Array:
    return core.broadcast(x, broadcast_shape("expand", x.shape, as_shape("expand", _ints(shape))))


def _tile_on_host(x: np.ndarray, repeats: np.ndarray) -> Any:
    return (
        np.tile(x, _ints(repeats)) if x.size * math.prod(_ints(repeats)) <= _MOST_ON_HOST else NotImplemented
    )


@operator("Tile", 6, host=["repeats"], on_host=_tile_on_host)
def tile(x: Array, repeats: np.ndarray) -> Array:
    if repeats.size != x.ndim:
        raise ValueError(f"the shape {x.shape} cannot have the repeats {_ints(repeats)}")
    return pw.tile(x, _ints(repeats))


def _slice(x: Value, starts: Sequence[int], ends: Sequence[int], axes: Sequence[int], steps: Any) -> Value:
    key = [slice(None)] * x.ndim
    chosen = as_axes("axes", axes or range(len(starts)), x.ndim)
    for axis, start, end, step in zip(chosen, starts, ends, steps or [1] * len(starts), strict=True):
        size = x.shape[axis]
        # Going backwards from before the start takes element 0, where Python takes none.
        key[axis] = slice(max(start, -size), end, step)
    return x[tuple(key)]


@operator("Slice", on_host=True)
def slice_1(x: Value, *, starts: Sequence[int], ends: Sequence[int], axes: Sequence[int] = ()) -> Value:
    return _slice(x, starts, ends, axes, ())


@operator("Slice", 10, host=["starts", "ends", "axes", "steps"], on_host=True)
def slice_10(
    x: Value,
    starts: np.ndarray,
    ends: np.ndarray,
    axes: np.ndarray | None = None,
    steps: np.ndarray | None = None,
) -> Value:
    chosen, strides = ([] if values is None else _ints(values) for values in (axes, steps))
    return _slice(x, _ints(starts), _ints(ends), chosen, strides)


@operator("Concat", on_host=True)
def concat(first: Value, *others: Value, axis: int = 1) -> Value:
    # An empty part may have any shape: PyTorch starts a cache with one of rank 1.
    parts: list[Any] = [part for part in (first, *others) if part.size] or [first, *others]
    return pw.concat(parts, axis=axis) if isinstance(first, Array) else np.concatenate(parts, axis)


def split_by_sizes(x: Value, sizes: Sequence[int], axis: int) -> tuple[Value, ...]:
    axis = as_axis("axis", axis, x.ndim)
    if sum(sizes) != x.shape[axis] or min(sizes, default=0) < 0:
        raise ValueError(f"axis {axis} of {x.shape} does not split into {list(sizes)}")
    bounds = itertools.pairwise([0, *itertools.accumulate(sizes)])
    return tuple([_sliced(x, axis, slice(start, end)) for start, end in bounds])


@operator("Split", 2, on_host=True)
def split_2(x: Value, *, outputs: int, axis: int = 0, split: Sequence[int] = ()) -> tuple[Value, ...]:
    return split_by_sizes(x, split or [x.shape[axis] // outputs] * outputs, axis)


@operator("Split", 13, host=["split"], on_host=True)
def split_13(
    x: Value, split: np.ndarray | None = None, *, outputs: int, axis: int = 0, num_outputs: int = 0
) -> tuple[Value, ...]:
    if split is None and num_outputs:
        size = x.shape[axis]
        most = -(-size // num_outputs)
        return split_by_sizes(x, [max(min(most, size - at * most), 0) for at in range(num_outputs)], axis)
    return split_2(x, outputs=outputs, axis=axis, split=() if split is None else _ints(split))


def _gather_on_host(x: np.ndarray, indices: np.ndarray, *, axis: int = 0) -> np.ndarray:
    key: list[Any] = [slice(None)] * as_axis("axis", axis, x.ndim)
    return x[(*key, indices)]  # np.take refuses int64 indices on a 32-bit platform


@operator("Gather", either=["indices"], on_host=_gather_on_host)
def gather(x: Array, indices: Value, *, axis: int = 0) -> Array:
    axis = as_axis("axis", axis, x.ndim)
    if isinstance(indices, np.ndarray) and indices.size == 1:  # a view, which needs no arithmetic
        row = x[(*[slice(None)] * axis, int(indices.item()))]
        return core.reshape(row, (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))
    return pw.take(x, indices, axis=axis)


def _range_length(start: np.ndarray, limit: np.ndarray, delta: np.ndarray) -> int:
    span, step = limit.item() - start.item(), delta.item()
    if step == 0 or not math.isfinite(span / step):
        raise ValueError(f"there is no range from {start} to {limit} in steps of {delta}")
    return max(-(-span // step) if isinstance(step, int) else math.ceil(span / step), 0)


def _range_on_host(start: np.ndarray, limit: np.ndarray, delta: np.ndarray, *, stash_type: int = 1) -> Any:
    length = _range_length(start, limit, delta)
    if length > _MOST_ON_HOST:
        return NotImplemented
    return (start.item() + np.arange(length, dtype=np.int64) * delta.item()).astype(start.dtype)


@operator("Range", 11, host=["start", "limit", "delta"], on_host=_range_on_host)
def range_of(start: np.ndarray, limit: np.ndarray, delta: np.ndarray, *, stash_type: int = 1) -> Array:
    (length,) = as_shape("range", _range_length(start, limit, delta))
    dtype = as_dtype("range", start.dtype)
    if dtype.kind != "f" and not -(2**31) <= start.item() + max(length - 1, 0) * delta.item() < 2**31:
        raise OverflowError(f"the range from {start} to {limit} does not fit 32 bits")
    return core.cast(core.iota((length,), 0) * delta.item() + start.item(), dtype)


_ZERO = np.zeros(1, np.float32)


def _filled_on_host(shape: np.ndarray, *, value: np.ndarray = _ZERO) -> Any:
    sizes = as_shape("shape", _ints(shape))
    return np.full(sizes, value.item(), value.dtype) if math.prod(sizes) <= _MOST_ON_HOST else NotImplemented


@operator("ConstantOfShape", 9, host=["shape"], on_host=_filled_on_host)
def constant_of_shape(shape: np.ndarray, *, value: np.ndarray = _ZERO) -> Array:
    return core.broadcast(pw.asarray(value.reshape(())), as_shape("shape", _ints(shape)))
