"""Resizing, one axis at a time. Coordinates are rounded as PyTorch's are, so the same pixels are chosen."""

import math
from collections.abc import Sequence

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.dtypes import needs_double
from ..._arrays.resample import resample, select
from ..._arrays.shapes import Sizes, within_size_limit
from ..._arrays.windows import per_axis
from ..._ir import Shape
from ..._ir.dtypes import INTEGER_RANGES
from ._arguments import require_choice, widened
from ._filters import filter_taps
from ._pooling import adaptive_average

__all__ = ["interpolate"]

Factors = float | Sequence[float]

_OP = "interpolate"
_SMOOTH_RANKS = {"linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}
MODES = ("nearest", "nearest-exact", "area", *_SMOOTH_RANKS)


def interpolate(
    input: ArrayLike,
    size: Sizes | None = None,
    scale_factor: Factors | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Array:
    """Resize the spatial axes of (N, C, ...) to `size`, or by `scale_factor`.

    `mode` is "nearest", "nearest-exact", "area", "linear", "bilinear", "bicubic" or "trilinear". Integers
    keep their type: they are rounded, and clipped to its range, once at the end.
    """
    x = as_array(_OP, input)
    _check_mode(x, mode, align_corners, antialias)
    counts, factors = _target(x, size, scale_factor)
    dtype, extents = x.dtype, x.shape[2:]
    if mode == "area":
        return _as_type(adaptive_average(_OP, widened(x), counts), dtype)
    real = np.float64 if needs_double(x) and mode in _SMOOTH_RANKS else np.float32
    # What shrinks most goes first. Among near equals the outer axis does, whose taps read whole rows.
    for at in sorted(range(len(counts)), key=lambda at: int(math.log2(counts[at] / extents[at]))):
        extent, count = extents[at], counts[at]
        if align_corners:
            step = real(extent - 1) / real(count - 1) if count > 1 else real(0)
        elif factors and not recompute_scale_factor:
            step = real(1 / factors[at])
        else:
            step = real(extent) / real(count)
        if mode not in _SMOOTH_RANKS:
            x = select(_OP, x, 2 + at, _nearest(extent, count, step, exact=mode == "nearest-exact"))
        elif count != extent or (mode == "bicubic" and not antialias and step != 1):
            cubic = mode == "bicubic"
            spots = _spots(count, step, bool(align_corners), antialias)
            if antialias:  # the filter is stretched over all that an output covers, as in Pillow
                table = filter_taps(spots, extent, max(float(step), 1.0), -0.5 if cubic else None, True)
            else:
                table = filter_taps(spots if cubic else spots.clip(0), extent, 1.0, -0.75 if cubic else None)
            x = resample(_OP, x, 2 + at, *table)
    return _as_type(x, dtype)


def _as_type(x: Array, dtype: np.dtype) -> Array:
    if x.dtype.kind != dtype.kind:
        x = pw.clip(pw.floor(x + 0.5), *INTEGER_RANGES[dtype])
    return core.cast(x, dtype)


def _check_mode(x: Array, mode: str, align_corners: bool | None, antialias: bool) -> None:
    require_choice(_OP, "mode", mode, MODES)
    if not 3 <= x.ndim <= 5 or 0 in x.shape[2:]:
        raise ValueError(f"{_OP}: the input must be (N, C) and 1 to 3 non-empty spatial axes, not {x.shape}")
    if _SMOOTH_RANKS.get(mode, x.ndim - 2) != x.ndim - 2:
        raise ValueError(f"{_OP}: {mode} needs an input of {_SMOOTH_RANKS[mode] + 2} axes, not {x.shape}")
    if mode not in _SMOOTH_RANKS and (align_corners is not None or antialias):
        raise ValueError(f"{_OP}: align_corners and antialias do not apply to the mode {mode!r}")
    if x.dtype.kind == "b" and not mode.startswith("nearest"):
        raise TypeError(f"{_OP}: bool cannot be blended; use the mode 'nearest'")


def _target(x: Array, size: Sizes | None, scale_factor: Factors | None) -> tuple[Shape, list[float]]:
    """The output's spatial sizes, and the factors if they were given."""
    rank, factors = x.ndim - 2, []
    if (size is None) == (scale_factor is None):
        raise ValueError(f"{_OP}: give either size or scale_factor")
    if scale_factor is not None:
        factors = [float(factor) for factor in np.ravel(scale_factor)]
        if len(factors) not in (1, rank) or not all(0 < factor < math.inf for factor in factors):
            raise ValueError(f"{_OP}: scale_factor must be 1 or {rank} positive numbers, not {scale_factor}")
        factors *= rank // len(factors)
        size = tuple([math.floor(n * factor) for n, factor in zip(x.shape[2:], factors, strict=True)])
    counts = per_axis(_OP, "the output size", size, rank)
    within_size_limit(_OP, (*x.shape[:2], *counts))
    return counts, factors


def _nearest(extent: int, count: int, step: np.floating, exact: bool) -> np.ndarray:
    spots = (np.arange(count, dtype=np.float32) + np.float32(0.5 * exact)) * step
    return np.minimum(spots.astype(np.int32), extent - 1)


def _spots(count: int, step: np.floating, align_corners: bool, antialias: bool) -> np.ndarray:
    """Where each output lies on the input's axis, with PyTorch's roundings."""
    outputs = np.arange(count, dtype=np.float64)
    if antialias:
        return ((outputs + 0.5) * step).astype(step.dtype).astype(np.float64) - 0.5
    spots = outputs * step if align_corners else (outputs + 0.5) * step - 0.5
    return spots.astype(step.dtype).astype(np.float64)
