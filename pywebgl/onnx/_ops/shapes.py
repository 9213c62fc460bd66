"""Operators that make, measure or move elements. Each serves both arrays and host shape arithmetic."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.shapes import as_axes, as_axis, broadcast_shape, with_size
from ..._ir import Shape
from .._values import to_gpu
from .attributes import Flag, Size, SparseTensor
from .common import entries, sized, zeros
from .limits import MOST_ON_HOST
from .matrices import Matrix
from .registry import Value, operator


def _ints(values: np.ndarray) -> list[int]:
    return [int(value) for value in values.ravel().tolist()]


def _reshaped(x: Value, shape: Sequence[int]) -> Value:
    return core.reshape(x, sized(shape)) if isinstance(x, Array) else x.reshape(sized(shape))


def _sliced(x: Value, axis: int, part: slice) -> Value:
    return x[(*[slice(None)] * axis, part)]


def _one_value(**attributes: Any) -> None:
    if len(attributes) != 1:
        raise ValueError(f"it must have one value, not {len(attributes)}")


@operator("Constant", check=_one_value)
def constant(
    *,
    value: np.ndarray | None = None,
    sparse_value: SparseTensor | None = None,
    value_float: float | None = None,
    value_floats: Sequence[float] | None = None,
    value_int: int | None = None,
    value_ints: Sequence[int] | None = None,
) -> np.ndarray:
    forms = (value, sparse_value, value_float, value_floats, value_int, value_ints)
    at = next(at for at, form in enumerate(forms) if form is not None)
    return np.asarray(forms[at], (None, np.float32, np.int64)[at // 2])


@operator("Identity", 1, "value", either=["x"], on_host=True)
def identity(x: Any) -> Any:
    return x


@operator("Shape", 1, "any", either=["x"])
def shape_of(x: Value, *, start: int = 0, end: int | None = None) -> np.ndarray:
    return np.array(x.shape[start:end], np.int64)


@operator("Size", 1, "any", either=["x"])
def size_of(x: Value) -> np.ndarray:
    return np.array(x.size, np.int64)


@operator("Reshape", 5, "any index[_]", host=["shape"], on_host=True)
def reshape(x: Value, shape: np.ndarray, *, allowzero: Flag = 0) -> Value:
    sizes = _ints(shape)
    if not allowzero and 0 in sizes:
        sizes = [x.shape[axis] if size == 0 and axis < x.ndim else size for axis, size in enumerate(sizes)]
    if sizes.count(-1) == 1 and (known := -math.prod(sizes)) > 0:
        sizes[sizes.index(-1)] = x.size // known
    if math.prod(sizes) != x.size or min(sizes, default=0) < 0:
        raise ValueError(f"cannot reshape {x.shape} into {tuple(_ints(shape))}")
    return _reshaped(x, sizes)


@operator("Squeeze", 1, "any", on_host=True)
def squeeze(x: Value, *, axes: Sequence[int] = ()) -> Value:
    dropped = as_axes("axes", axes, x.ndim) or [axis for axis, size in enumerate(x.shape) if size == 1]
    if any(x.shape[axis] != 1 for axis in dropped):
        raise ValueError(f"the axes {tuple(axes)} of {x.shape} do not all have the size 1")
    return _reshaped(x, [size for axis, size in enumerate(x.shape) if axis not in dropped])


@operator("Squeeze", 13, "any index", host=["axes"], on_host=True)
def squeeze_13(x: Value, axes: np.ndarray | None = None) -> Value:
    return squeeze(x, axes=() if axes is None else _ints(axes))


@operator("Unsqueeze", 1, "any", on_host=True)
def unsqueeze(x: Value, *, axes: Sequence[int]) -> Value:
    sizes = list(x.shape)
    for axis in sorted(as_axes("axes", axes, x.ndim + len(axes))):
        sizes.insert(axis, 1)
    return _reshaped(x, sizes)


@operator("Unsqueeze", 13, "any index", host=["axes"], on_host=True)
def unsqueeze_13(x: Value, axes: np.ndarray) -> Value:
    return unsqueeze(x, axes=_ints(axes))


@operator("Flatten", 1, "any", on_host=True)
def flatten(x: Value, *, axis: int = 1) -> Value:
    if not -x.ndim <= axis <= x.ndim:
        raise ValueError(f"the axis {axis} is outside the shape {x.shape}")
    return _reshaped(x, (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


@operator("Transpose", 1, "any", on_host=True)
def transpose(x: Value, *, perm: Sequence[int] = ()) -> Value:
    order = as_axes("perm", entries("perm", perm, x.ndim) if perm else range(x.ndim)[::-1], x.ndim)
    return pw.permute_dims(x, order) if isinstance(x, Array) else x.transpose(order)


def _expanded_shape(x: Value, shape: np.ndarray) -> Shape:
    return sized(broadcast_shape("expand", x.shape, sized(_ints(shape))))


def _expand_on_host(x: np.ndarray, shape: np.ndarray) -> Any:
    sizes = _expanded_shape(x, shape)
    return np.broadcast_to(x, sizes) if math.prod(sizes) <= MOST_ON_HOST else NotImplemented


@operator("Expand", 8, "any index", host=["shape"], on_host=_expand_on_host)
def expand(x: Array, shape: np.ndarray) -> Array:
    return core.broadcast(x, _expanded_shape(x, shape))


def _tiled_shape(x: Value, repeats: np.ndarray) -> Shape:
    if repeats.size != x.ndim or (repeats < 0).any():
        raise ValueError(f"the shape {x.shape} cannot have the repeats {_ints(repeats)}")
    return sized([size * count for size, count in zip(x.shape, _ints(repeats), strict=True)])


def _tile_on_host(x: np.ndarray, repeats: np.ndarray) -> Any:
    return (
        np.tile(x, _ints(repeats))
        if 0 < math.prod(_tiled_shape(x, repeats)) <= MOST_ON_HOST
        else NotImplemented
    )


@operator("Tile", 6, "any index", host=["repeats"], on_host=_tile_on_host)
def tile(x: Array, repeats: np.ndarray) -> Array:
    shape = _tiled_shape(x, repeats)
    return zeros(shape, x) if 0 in shape else pw.tile(x, _ints(repeats))


def _slice(x: Value, starts: Sequence[int], ends: Sequence[int], axes: Sequence[int], steps: Any) -> Value:
    key = [slice(None)] * x.ndim
    chosen = as_axes("axes", axes or range(len(starts)), x.ndim)
    if not len(chosen) == len(starts) == len(ends) or 0 in steps:
        raise ValueError("each axis needs one start, one end, and a step other than 0")
    for axis, start, end, step in zip(chosen, starts, ends, steps or [1] * len(starts), strict=True):
        size = x.shape[axis]
        # Going backwards from before the start takes element 0, where Python takes none.
        key[axis] = slice(max(start, -size), end, step)
    return x[tuple(key)]


@operator("Slice", 1, "any", on_host=True)
def slice_1(x: Value, *, starts: Sequence[int], ends: Sequence[int], axes: Sequence[int] = ()) -> Value:
    return _slice(x, starts, ends, axes, ())


@operator("Slice", 10, "any index[K]", host=["starts", "ends", "axes", "steps"], on_host=True)
def slice_10(
    x: Value,
    starts: np.ndarray,
    ends: np.ndarray,
    axes: np.ndarray | None = None,
    steps: np.ndarray | None = None,
) -> Value:
    chosen, strides = ([] if values is None else _ints(values) for values in (axes, steps))
    return _slice(x, _ints(starts), _ints(ends), chosen, strides)


@operator("Concat", 4, "any", on_host=True)
def concat(first: Value, *others: Value, axis: int) -> Value:
    # A part that adds nothing may have any shape: PyTorch starts a cache with an empty one of rank 1.
    parts: list[Any] = [first, *others]
    parts = [x for x in parts if x.size or (-x.ndim <= axis < x.ndim > 1 and x.shape[axis])] or parts
    axis = as_axis("axis", axis, parts[0].ndim)
    if len({(part.ndim, with_size(part.shape, axis, 0)) for part in parts}) > 1:
        raise ValueError(f"the shapes {[part.shape for part in parts]} do not join along axis {axis}")
    return pw.concat(parts, axis=axis) if isinstance(first, Array) else np.concatenate(parts, axis)


def split_by_sizes(x: Value, sizes: Sequence[int], axis: int) -> tuple[Value, ...]:
    axis = as_axis("axis", axis, x.ndim)
    if sum(sizes) != x.shape[axis] or min(sizes, default=0) < 0:
        raise ValueError(f"axis {axis} of {x.shape} does not split into {list(sizes)}")
    bounds = itertools.pairwise([0, *itertools.accumulate(sizes)])
    return tuple([_sliced(x, axis, slice(start, end)) for start, end in bounds])


@operator("Split", 2, "any", on_host=True)
def split_2(x: Value, *, outputs: int, axis: int = 0, split: Sequence[int] = ()) -> tuple[Value, ...]:
    even = x.shape[as_axis("axis", axis, x.ndim)] // outputs
    return split_by_sizes(x, entries("split", split, outputs, even), axis)


@operator("Split", 13, "any index[_]", host=["split"], on_host=True)
def split_13(
    x: Value, split: np.ndarray | None = None, *, outputs: int, axis: int = 0, num_outputs: Size = 0
) -> tuple[Value, ...]:
    if num_outputs:
        if split is not None or num_outputs != outputs:
            raise ValueError(f"num_outputs={num_outputs} must be its number of outputs, and excludes a split")
        size = x.shape[as_axis("axis", axis, x.ndim)]
        most = -(-size // num_outputs)
        return split_by_sizes(x, [max(min(most, size - at * most), 0) for at in range(num_outputs)], axis)
    return split_2(x, outputs=outputs, axis=axis, split=() if split is None else _ints(split))


def _gather_on_host(x: np.ndarray, indices: np.ndarray, *, axis: int = 0) -> np.ndarray:
    key: list[Any] = [slice(None)] * as_axis("axis", axis, x.ndim)
    sized((*x.shape[: len(key)], *indices.shape, *x.shape[len(key) + 1 :]))
    if indices.size and not -x.shape[axis] <= int(indices.min()) <= int(indices.max()) < x.shape[axis]:
        raise IndexError(
            f"an index of {indices.tolist()} is out of range for an axis of size {x.shape[axis]}"
        )
    return x[(*key, indices)]  # np.take refuses int64 indices on a 32-bit platform


@operator("Gather", 1, "any index", either=["indices"], on_host=_gather_on_host)
def gather(x: Array | Matrix, indices: Value, *, axis: int = 0) -> Value:
    axis = as_axis("axis", axis, x.ndim)
    if isinstance(x, Matrix):
        return x.rows(indices)
    if isinstance(indices, np.ndarray) and indices.size == 1:  # a view, which needs no arithmetic
        row = x[(*[slice(None)] * axis, int(indices.item()))]
        return _reshaped(row, (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))
    return pw.take(x, indices, axis=axis)


def _range_length(start: np.ndarray, limit: np.ndarray, delta: np.ndarray) -> int:
    span, step = limit.item() - start.item(), delta.item()
    if step == 0 or not math.isfinite(span / step):
        raise ValueError(f"there is no range from {start} to {limit} in steps of {delta}")
    return max(-(-span // step) if isinstance(step, int) else math.ceil(span / step), 0)


def _range_on_host(start: np.ndarray, limit: np.ndarray, delta: np.ndarray, *, stash_type: int = 1) -> Any:
    length = _range_length(start, limit, delta)
    if length > MOST_ON_HOST:
        return NotImplemented
    return (start.item() + np.arange(length, dtype=np.int64) * delta.item()).astype(start.dtype)


@operator("Range", 11, "number[]", host=["start", "limit", "delta"], on_host=_range_on_host)
def range_of(start: np.ndarray, limit: np.ndarray, delta: np.ndarray, *, stash_type: int = 1) -> Array:
    (length,) = sized(_range_length(start, limit, delta))
    return core.cast(core.iota((length,), 0), start.dtype) * delta.item() + start.item()


_ZERO = np.zeros(1, np.float32)


def _one_element(value: np.ndarray = _ZERO) -> None:
    if value.size != 1:
        raise ValueError(f"its value must be a single one, not of shape {value.shape}")


def _filled_on_host(shape: np.ndarray, *, value: np.ndarray = _ZERO) -> Any:
    sizes = sized(_ints(shape))
    return np.full(sizes, value.item(), value.dtype) if math.prod(sizes) <= MOST_ON_HOST else NotImplemented


@operator("ConstantOfShape", 9, "index", host=["shape"], on_host=_filled_on_host, check=_one_element)
def constant_of_shape(shape: np.ndarray, *, value: np.ndarray = _ZERO) -> Array:
    return core.broadcast(to_gpu(value.reshape(())), sized(_ints(shape)))
