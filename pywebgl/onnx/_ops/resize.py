"""Resize, one axis at a time. The host works out small tables of source positions and weights."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.convert import from_host
from ..._arrays.resample import resample, select
from ..._arrays.shapes import as_axes
from ...nn.functional._filters import filter_taps
from .attributes import Flag
from .common import along, sized, zeros
from .limits import check_table
from .registry import operator

_TIE = 1e-6  # onnxruntime takes a position this near a half for a tie
_ROUNDINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "round_prefer_floor": lambda at: np.ceil(at - 0.5 - _TIE),
    "round_prefer_ceil": lambda at: np.floor(at + 0.5 + _TIE),
    "floor": np.floor,
    "ceil": np.ceil,
}
_CHOICES = {
    "mode": ("nearest", "linear", "cubic"),
    "nearest_mode": _ROUNDINGS,
    "keep_aspect_ratio_policy": ("stretch", "not_larger", "not_smaller"),
    "coordinate_transformation_mode": (
        *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"),
        *("tf_half_pixel_for_nn", "tf_crop_and_resize"),
    ),
}
_OLD_MODES = {"mode": ("nearest", "linear")}


def _sources(transform: str, extent: int, count: int, scale: Any, crop: np.ndarray) -> np.ndarray:
    """Where each output position lies on the input's axis, worked out in `scale`'s type."""
    at = np.arange(count, dtype=scale.dtype)
    if transform == "asymmetric":
        return at / scale
    if transform == "tf_half_pixel_for_nn":
        return (at + 0.5) / scale
    if transform == "align_corners":
        return at * (extent - 1) / max(count - 1, 1)
    if transform == "tf_crop_and_resize":
        start, end = crop
        if count == 1:
            return at + (start + end) * (extent - 1) / 2
        return at * (end - start) * (extent - 1) / (count - 1) + start * (extent - 1)
    if transform == "pytorch_half_pixel" and count == 1:
        return at
    shift = extent / 2 * (1 - count / (scale * extent)) if transform == "half_pixel_symmetric" else 0
    return shift + (at + 0.5) / scale - 0.5


def _targets(extents: list[int], scales: Any, sizes: Any, policy: str) -> tuple[np.ndarray, list[int]]:
    """The scale and the new size of each axis."""
    given = [values for values in (scales, sizes) if values is not None and values.size]
    if len(given) != 1 or given[0].shape != (len(extents),):
        raise ValueError(f"either scales or sizes is needed, with a value for each of {len(extents)} axes")
    if given[0] is scales:
        if not (np.isfinite(scales) & (scales > 0)).all():
            raise ValueError(f"the scales {scales.tolist()} are not all positive")
        # In float32, as onnxruntime does: 10 * 0.7 is then 7, though the stored 0.7 is a little less.
        counts = np.multiply(scales.clip(None, 2.0**32), extents, dtype=np.float32)
        return scales.astype(np.float64), [int(n) for n in counts]
    ratios = np.array(sized(sizes.tolist())) / np.maximum(extents, 1)
    if policy == "stretch":
        return ratios, sizes.tolist()
    ratios[:] = ratios.min() if policy == "not_larger" else ratios.max()
    return ratios, [int(n + 0.5) for n in ratios * extents]


@operator("Resize", 11, "any float float' index", host=["roi", "scales", "sizes"], choices=_CHOICES)
def resize(
    x: Array,
    roi: np.ndarray | None = None,
    scales: np.ndarray | None = None,
    sizes: np.ndarray | None = None,
    *,
    antialias: Flag = 0,
    axes: Sequence[int] | None = None,
    coordinate_transformation_mode: str = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: Flag = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: str = "stretch",
    mode: str = "nearest",
    nearest_mode: str = "round_prefer_floor",
) -> Array:
    axes, transform, y = as_axes("Resize", axes, x.ndim), coordinate_transformation_mode, x
    ratios, counts = _targets([x.shape[axis] for axis in axes], scales, sizes, keep_aspect_ratio_policy)
    new_sizes = dict(zip(axes, counts, strict=True))
    shape = sized([new_sizes.get(axis, size) for axis, size in enumerate(x.shape)])
    if 0 in shape:
        return zeros(shape, x)
    if x.size == 0:
        raise ValueError(f"the empty shape {x.shape} cannot be resized to {shape}")
    cropping = transform == "tf_crop_and_resize"
    bounds = roi if cropping and roi is not None and roi.size else np.repeat([0, 1], len(axes))
    if bounds.size != 2 * len(axes) or not (abs(bounds) <= 2**31).all():
        raise ValueError(f"the roi {bounds.tolist()} is not a start and an end for each of {len(axes)} axes")
    crops = bounds.reshape(2, len(axes)).T
    outside = []
    # Shrinking first leaves less for the other axes to do.
    for ratio, axis, crop in sorted(zip(ratios, axes, crops, strict=True), key=lambda entry: entry[0]):
        extent, count = x.shape[axis], shape[axis]
        if ratio == 1 and count == extent and crop.tolist() == [0, 1]:
            continue
        check_table(count)
        # A nearest neighbour hangs on the last bit, so it is found in float32 as other runtimes find it.
        scale = np.float32(ratio) if mode == "nearest" else ratio
        at = _sources(transform, extent, count, scale, crop.astype(scale.dtype))
        if cropping:
            outside.append(along(from_host("Resize", (at < 0) | (at > extent - 1), None, x), axis, x.ndim))
        if mode == "nearest":
            y = select(
                "Resize", y, axis, _ROUNDINGS[nearest_mode](at.astype(float)).clip(0, extent - 1).astype(int)
            )
        else:
            stretch, sharpness = (
                max(1 / ratio, 1.0) if antialias else 1.0,
                cubic_coeff_a if mode == "cubic" else None,
            )
            check_table(math.ceil(4 * stretch if mode == "cubic" else 2 * stretch) * count)
            taps = filter_taps(at, extent, stretch, sharpness, bool(exclude_outside))
            y = resample("Resize", y, axis, *taps)
    for beyond in outside:
        y = pw.where(beyond, pw.astype(extrapolation_value, y.dtype), y)
    if y.dtype != x.dtype and x.dtype.kind in "iu":
        y = pw.clip(pw.round(y), float(np.iinfo(x.dtype).min), float(np.iinfo(x.dtype).max))
    return y if x.dtype.kind == "f" else pw.astype(y, x.dtype)


@operator("Upsample", 9, "any float[_]", host=["scales"], choices=_OLD_MODES)
@operator("Resize", 10, "any float[_]", host=["scales"], choices=_OLD_MODES)
def resize_10(x: Array, scales: np.ndarray, *, mode: str = "nearest") -> Array:
    """The nearest neighbour is the one below where an axis grows, and the one above where it shrinks."""
    for rounding, chosen in (("ceil", scales < 1), ("floor", ~(scales < 1))):
        settings: dict[str, Any] = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": rounding}
        x = resize(x, None, np.where(chosen, scales, 1), mode=mode, **settings)
    return x


@operator("Upsample", 7, "any", choices=_OLD_MODES)
def upsample_7(x: Array, *, scales: Sequence[float], mode: str = "nearest") -> Array:
    return resize_10(x, np.array(scales, np.float32), mode=mode)
