"""Gathering and scattering by index."""

import math
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.shapes import as_axis
from .common import along, in_range, ravel, steps, zeros
from .registry import operator

# ONNX's name, then the scatter primitive's and NumPy's.
_COMBINATIONS: dict[str, tuple[str, Any]] = {
    "none": ("set", None),
    "add": ("sum", np.add),
    "mul": ("prod", np.multiply),
    "max": ("max", np.maximum),
    "min": ("min", np.minimum),
}


def scatter_rows(x: Array, rows: Array, updates: Array, width: int, reduction: str = "none") -> Array:
    """`x`, seen as rows of `width` elements, with `updates` combined into the numbered rows."""
    if updates.size == 0:
        return x
    operands = pw.reshape(x, (-1, width)), pw.reshape(rows, (-1,)), pw.reshape(updates, (rows.size, width))
    kind = _COMBINATIONS[reduction][0]
    return pw.reshape(core.apply("scatter", operands, (kind,), operands[0].shape, x.dtype), x.shape)


def _element_positions(op: str, x: Array, indices: Array, axis: int) -> Array:
    """Flat positions in `x`: `indices` along `axis`, and each index's own coordinates elsewhere."""
    axis = as_axis(op, axis, x.ndim)
    if indices.ndim != x.ndim or any(indices.shape[at] > x.shape[at] for at in range(x.ndim) if at != axis):
        raise ValueError(f"indices of shape {indices.shape} do not fit data of shape {x.shape}")
    coordinates = [core.iota(indices.shape, at, x) for at in range(x.ndim)]
    coordinates[axis] = in_range(op, indices, x.shape[axis])
    return ravel(coordinates, x.shape)


def _row_positions(op: str, x: Array, indices: Array, batch_dims: int = 0) -> tuple[Array, tuple[int, ...]]:
    """The rows of `x` that the tuples along the last axis of `indices` name, and the shape of a row."""
    depth = batch_dims + indices.shape[-1]
    if not batch_dims < depth <= x.ndim or indices.shape[:batch_dims] != x.shape[:batch_dims]:
        raise ValueError(f"indices of shape {indices.shape} do not fit data of shape {x.shape}")
    coordinates = [core.iota(indices.shape[:-1], at, x) for at in range(batch_dims)]
    coordinates += [
        in_range(op, indices[..., at - batch_dims], x.shape[at]) for at in range(batch_dims, depth)
    ]
    return ravel(coordinates, x.shape[:depth]), x.shape[depth:]


@operator("GatherElements", 11)
def gather_elements(x: Array, indices: Array, *, axis: int = 0) -> Array:
    positions = _element_positions("GatherElements", x, indices, axis)
    return core.gather(x, positions) if positions.size else zeros(positions.shape, x)


@operator("GatherND", 11)
def gather_nd(x: Array, indices: Array, *, batch_dims: int = 0) -> Array:
    rows, row = _row_positions("GatherND", x, indices, batch_dims)
    shape = (*rows.shape, *row)
    if 0 in shape:
        return zeros(shape, x)
    within = [steps(size, axis - len(row), x) for axis, size in enumerate(row)]
    return core.gather(x, ravel([pw.reshape(rows, (*rows.shape, *[1] * len(row))), *within], (0, *row)))


@operator("Scatter", 9)
@operator("ScatterElements", 11, choices={"reduction": _COMBINATIONS})
def scatter_elements(
    x: Array, indices: Array, updates: Array, *, axis: int = 0, reduction: str = "none"
) -> Array:
    if updates.shape != indices.shape:
        raise ValueError(f"the updates have shape {updates.shape}, but the indices {indices.shape}")
    return scatter_rows(x, _element_positions("ScatterElements", x, indices, axis), updates, 1, reduction)


def _host_scatter_nd(
    x: np.ndarray, indices: np.ndarray, updates: np.ndarray, *, reduction: str = "none"
) -> Any:
    result, key = x.copy(), tuple(np.moveaxis(indices, -1, 0))
    if reduction == "none":
        result[key] = updates
    else:
        _COMBINATIONS[reduction][1].at(result, key, updates)
    return result


@operator("ScatterND", 11, on_host=_host_scatter_nd, choices={"reduction": _COMBINATIONS})
def scatter_nd(x: Array, indices: Array, updates: Array, *, reduction: str = "none") -> Array:
    rows, row = _row_positions("ScatterND", x, indices)
    if updates.shape != (*rows.shape, *row):
        raise ValueError(f"the updates have shape {updates.shape}, not {(*rows.shape, *row)}")
    return scatter_rows(x, rows, updates, math.prod(row), reduction)


@operator("TensorScatter", 24, choices={"mode": ("linear", "circular")})
def tensor_scatter(
    cache: Array, update: Array, starts: Array | None = None, *, axis: int = -2, mode: str = "linear"
) -> Array:
    axis = as_axis("TensorScatter", axis, cache.ndim)
    length, count = cache.shape[axis], update.shape[axis]
    if count > length or np.delete(cache.shape, axis).tolist() != np.delete(update.shape, axis).tolist():
        raise ValueError(f"an update of shape {update.shape} does not fit a cache of shape {cache.shape}")
    if update.size == 0:
        return cache
    coordinates = [core.iota(cache.shape, at, cache) for at in range(cache.ndim)]
    if starts is not None:
        if mode == "linear":
            starts = in_range("TensorScatter", starts, length - count + 1, from_end=False)
        coordinates[axis] = (coordinates[axis] - along(starts, 0, cache.ndim)) % length
    return pw.where(coordinates[axis] < count, core.gather(update, ravel(coordinates, update.shape)), cache)
