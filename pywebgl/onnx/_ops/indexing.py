"""Gathering and scattering by index."""

from collections.abc import Callable
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import as_index, gather_block, scatter_rows
from ..._arrays.shapes import as_axis, with_size
from ..._ir.dtypes import INT32
from ...nn.functional._positions import ravel
from .attributes import Size
from .common import along, check_shape, in_range, zeros
from .inputs import widened
from .integers import floored_mean
from .registry import operator

# The scatter primitive's names for ONNX's.
_COMBINATIONS = {"none": "set", "add": "sum", "mul": "prod", "max": "max", "min": "min"}
_REDUCTIONS = {"reduction": (*_COMBINATIONS, "mean")}


def _scattered(x: Array, depth: int, rows: Array, updates: Array, reduction: str) -> Array:
    """`x` with `updates` combined into rows that are numbered flat over its first `depth` axes."""
    if reduction != "none":
        x, updates = widened(x), widened(updates)
    if reduction != "mean":
        return scatter_rows(_COMBINATIONS[reduction], x, 0, depth, rows, updates)
    if x.dtype.kind == "b":
        raise TypeError("bools have no mean")

    def total(term: Callable[[Array], Array]) -> Array:
        return scatter_rows("sum", term(x), 0, depth, rows, term(updates))

    ones = pw.ones((*x.shape[:depth], *[1] * (x.ndim - depth)), dtype=pw.int64, device=x.device)
    counts = scatter_rows("sum", ones, 0, depth, rows, pw.ones_like(rows, dtype=pw.int64))
    if x.dtype.kind == "f":
        return total(core.snapshot) / core.cast(counts, x.dtype)
    return core.cast(floored_mean(total, counts, x.dtype)[0], x.dtype)


def _element_positions(op: str, x: Array, indices: Array, axis: int) -> Array:
    """Flat positions in `x`: `indices` along `axis`, and each index's own coordinates elsewhere."""
    axis = as_axis(op, axis, x.ndim)
    if indices.ndim != x.ndim or any(indices.shape[at] > x.shape[at] for at in range(x.ndim) if at != axis):
        raise ValueError(f"indices of shape {indices.shape} do not fit data of shape {x.shape}")
    coordinates = [core.iota(indices.shape, at, x) for at in range(x.ndim)]
    coordinates[axis] = as_index(op, indices, x.shape[axis], x)
    return ravel(coordinates, x.shape)


def _row_positions(op: str, x: Array, indices: Array, batch_dims: int = 0) -> tuple[Array, int]:
    """The rows of `x` that the tuples along the last axis of `indices` name, and how many axes they span."""
    depth = batch_dims + indices.shape[-1]
    if depth > x.ndim or batch_dims >= indices.ndim or indices.shape[:batch_dims] != x.shape[:batch_dims]:
        raise ValueError(f"indices of shape {indices.shape} do not fit data of shape {x.shape}")
    if depth == 0:  # an empty tuple names all of `x`
        return zeros(indices.shape[:-1], core.cast(indices, INT32)), 0
    coordinates = [core.iota(indices.shape[:-1], at, x) for at in range(batch_dims)]
    coordinates += [
        as_index(op, indices[..., at - batch_dims], x.shape[at], x) for at in range(batch_dims, depth)
    ]
    return ravel(coordinates, x.shape[:depth]), depth


@operator("GatherElements", 11, "any index")
def gather_elements(x: Array, indices: Array, *, axis: int = 0) -> Array:
    return core.gather(x, _element_positions("GatherElements", x, indices, axis))


@operator("GatherND", 11, "any index[*,_]")
def gather_nd(x: Array, indices: Array, *, batch_dims: Size = 0) -> Array:
    rows, depth = _row_positions("GatherND", x, indices, batch_dims)
    return gather_block(x, 0, depth, rows)


@operator("Scatter", 9, "any index[*S] any[*S]")
@operator("ScatterElements", 11, "any index[*S] any[*S]", choices=_REDUCTIONS)
def scatter_elements(
    x: Array, indices: Array, updates: Array, *, axis: int = 0, reduction: str = "none"
) -> Array:
    positions = _element_positions("ScatterElements", x, indices, axis)
    return _scattered(x, x.ndim, positions, updates, reduction)


def _host_scatter_nd(
    x: np.ndarray, indices: np.ndarray, updates: np.ndarray, *, reduction: str = "none"
) -> Any:
    depth = indices.shape[-1]
    if (
        reduction != "none"
        or not 0 < depth <= x.ndim
        or updates.shape != indices.shape[:-1] + x.shape[depth:]
    ):
        return NotImplemented
    result = x.copy()
    result[tuple(np.moveaxis(indices, -1, 0))] = updates
    return result


@operator("ScatterND", 11, "any index[*,_] any", on_host=_host_scatter_nd, choices=_REDUCTIONS)
def scatter_nd(x: Array, indices: Array, updates: Array, *, reduction: str = "none") -> Array:
    rows, depth = _row_positions("ScatterND", x, indices)
    check_shape("the updates", updates, (*rows.shape, *x.shape[depth:]))
    return _scattered(x, depth, rows, updates, reduction)


@operator("TensorScatter", 24, "any[N,*] any[N,*] index[N]", choices={"mode": ("linear", "circular")})
def tensor_scatter(
    cache: Array, update: Array, starts: Array | None = None, *, axis: int = -2, mode: str = "linear"
) -> Array:
    axis = as_axis("TensorScatter", axis, cache.ndim)
    length, count = cache.shape[axis], update.shape[axis] if axis < update.ndim else 0
    if not axis or count > length or update.shape != with_size(cache.shape, axis, count):
        raise ValueError(f"the update {update.shape} does not fit the cache {cache.shape} along axis {axis}")
    if update.size == 0:
        return cache
    coordinates = [core.iota(cache.shape, at, cache) for at in range(cache.ndim)]
    if starts is not None:
        if mode == "linear":
            starts = in_range("TensorScatter", starts, length - count + 1)
        coordinates[axis] = (
            coordinates[axis] - along(core.as_int32(starts % length), 0, cache.ndim)
        ) % length
    return pw.where(coordinates[axis] < count, core.gather(update, ravel(coordinates, update.shape)), cache)
