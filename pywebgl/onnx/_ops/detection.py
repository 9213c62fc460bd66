"""The operators of object detectors: regions of interest, and suppression of overlapping boxes."""

import math
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import gather_block
from ...nn.functional._positions import steps
from .attributes import Count, Counts, Flag, Size
from .common import along, in_range, zeros
from .limits import check_table
from .registry import operator
from .sampling import weighted_taps

_MOST_TERMS = 2**24  # gathered by one pass over regions, or compared by one pass over boxes
_ROUNDS_PER_READ = 4


@operator(
    "RoiAlign",
    10,
    "float[N,C,H,W] float[R,4] index[R]",
    dynamic=True,
    choices={"mode": ("avg", "max"), "coordinate_transformation_mode": ("half_pixel", "output_half_pixel")},
)
def roi_align(
    x: Array,
    regions: Array,
    images: Array,
    *,
    coordinate_transformation_mode: str | None = None,
    mode: str = "avg",
    output_height: Count = 1,
    output_width: Count = 1,
    sampling_ratio: Size = 0,
    spatial_scale: float = 1.0,
    opset: int,
) -> Array:
    count, bins = images.size, (output_height, output_width)
    nothing = zeros((count, x.shape[1], *bins), x)
    if count == 0 or x.size == 0:
        return nothing
    centred = (
        coordinate_transformation_mode == "half_pixel" if coordinate_transformation_mode else opset >= 16
    )
    corners = pw.flip(pw.reshape(regions, (count, 2, 2)), axis=2) * spatial_scale - (0.5 if centred else 0.0)
    starts, sizes = corners[:, 0], corners[:, 1] - corners[:, 0]  # y, then x
    bin_sizes = (sizes if centred else pw.maximum(sizes, 1)) / pw.where(steps(2, -1, x) == 0, *bins)
    if sampling_ratio > 0:
        samples, needed = zeros(sizes.shape, x) + sampling_ratio, np.full(sizes.shape, sampling_ratio)
    else:
        samples = pw.maximum(pw.ceil(bin_sizes), 0)
        needed = pw.astype(pw.maximum(samples, 1), pw.int32).numpy()
    planes = along(in_range("RoiAlign", images, x.shape[0]), 0, 4) * x.shape[1] + steps(x.shape[1], -3, x)
    check_table(math.prod((*bins, *needed.max(0).tolist())))
    each = max(_MOST_TERMS // (4 * x.shape[1] * math.prod((*bins, *needed.max(0).tolist()))), 1)
    parts = [slice(first, first + each) for first in range(0, count, each)]
    return pw.concat(
        [
            _aligned(
                x, planes[part], starts[part], bin_sizes[part], samples[part], bins, needed[part].max(0), mode
            )
            for part in parts
        ]
    )


def _aligned(
    x: Array, planes: Array, starts: Array, bin_sizes: Array, samples: Array, bins: Any, most: Any, mode: str
) -> Array:
    """Every bin takes `most` samples; those past its region's own number are masked.

    The axes are: tap, sample's row, sample's column, region, channel, bin's row, bin's column.
    """
    positions = []
    wanted: Any = True
    inside: Any = True
    for axis, extent in enumerate(x.shape[2:]):
        start, size, count = (along(values[:, axis], 0, 4) for values in (starts, bin_sizes, samples))
        sample = steps(int(most[axis]), axis - 6, x)
        at = (
            start
            + steps(bins[axis], axis - 2, x) * size
            + (pw.astype(sample, size.dtype) + 0.5) * size / count
        )
        wanted, inside = (sample < count) & wanted, (at >= -1) & (at <= extent) & inside
        positions.append(pw.clip(at, 0, extent - 1))
    terms = pw.where(inside & wanted, weighted_taps(x, planes, positions, border="border"), 0)
    taken = along(samples[:, 0] * samples[:, 1], 0, 4)
    if mode == "avg":
        return pw.sum(terms, axis=(0, 1, 2)) / pw.maximum(taken, 1)
    return pw.where(taken > 0, pw.max(pw.where(wanted, terms, -math.inf), axis=(0, 1, 2)), 0)


@operator("MaxRoiPool", 1, "float[N,C,H,W] float[R,5]")
def max_roi_pool(x: Array, regions: Array, *, pooled_shape: Counts, spatial_scale: float = 1.0) -> Array:
    if len(pooled_shape) != 2:
        raise ValueError(f"pooled_shape {pooled_shape} is not a height and a width")
    scaled = regions[:, 1:] * spatial_scale
    corners = pw.trunc(scaled + pw.copysign(0.5, scaled))  # halves round away from zero
    y = gather_block(x, 0, 1, in_range("MaxRoiPool", regions[:, 0], x.shape[0]))
    for axis, count in enumerate(pooled_shape):  # each pass pools the last axis but one, and puts it last
        start, end = (along(corners[:, column - axis], 0, 5) for column in (1, 3))
        size, index, at = (
            pw.maximum(end - start + 1, 1) / count,
            steps(count, -1, x),
            steps(y.shape[2], -3, x),
        )
        within = (at >= pw.floor(index * size) + start) & (at < pw.ceil((index + 1) * size) + start)
        y = pw.max(pw.where(within, y[..., None], -math.inf), axis=2)
    return pw.where(y == -math.inf, 0, y)


@operator(
    "NonMaxSuppression",
    10,
    "float[N,B,4] float[N,C,B] index float",
    dynamic=True,
    host=["limit", "iou_threshold", "score_threshold"],
)
def non_max_suppression(
    boxes: Array,
    scores: Array,
    limit: np.ndarray | None = None,
    iou_threshold: np.ndarray | None = None,
    score_threshold: np.ndarray | None = None,
    *,
    center_point_box: Flag = 0,
) -> Array:
    """Candidates are settled in blocks, best first, until every class has enough or has run out."""
    most, overlap = min(_scalar(limit, 0), scores.shape[2]), _scalar(iou_threshold, 0.0)
    if not 0 <= overlap <= 1:
        raise ValueError(f"iou_threshold must be from 0 to 1, not {overlap}")
    passing = scores > _scalar(score_threshold, -math.inf)
    candidates = pw.sum(passing, axis=2, keepdims=True)
    total = int(pw.max(candidates)) if most > 0 and scores.size else 0
    if total == 0:
        return zeros((0, 3), candidates)
    _, order = pw.topk(pw.where(passing, scores, -math.inf), total)
    sides = _sides(boxes, order, center_point_box)
    kept = zeros((*scores.shape[:2], 0), passing)
    while (done := kept.shape[2]) < total:
        block = min(max(_MOST_TERMS // (candidates.size * max(done, 256)), 16), 256, total - done)
        earlier, current = sides[..., :done], sides[..., done : done + block]
        free = (steps(block, -1, scores) + done < candidates) & ~_hit(
            _overlaps(current, earlier, overlap), kept
        )
        kept = pw.concat([kept, _settled(free, _overlaps(current, current, overlap))], axis=2)
        if pw.all((pw.sum(kept, axis=2, keepdims=True) >= most) | (candidates <= done + block)):
            break
    image, label, rank = pw.nonzero(kept & (pw.cumulative_sum(pw.astype(kept, pw.int32), axis=2) <= most))
    return pw.stack(
        [image, label, core.gather(order, (image * scores.shape[1] + label) * total + rank)], axis=1
    )


def _scalar(value: np.ndarray | None, default: float) -> Any:
    if value is not None and value.size > 1:
        raise ValueError(f"a limit or threshold must be a single value, not {value}")
    return default if value is None or value.size == 0 else value.item()


def _sides(boxes: Array, order: Array, centred: int) -> Array:
    """(low or high, y or x, batch, class, candidate)."""
    box = steps(boxes.shape[0], -3, boxes) * boxes.shape[1] + order
    first, second = (core.gather(boxes, box * 4 + half + steps(2, -4, boxes)) for half in (0, 2))
    if centred:
        return pw.stack([first - second / 2, first + second / 2])
    return pw.stack([pw.minimum(first, second), pw.maximum(first, second)])


def _overlaps(rows: Array, columns: Array, threshold: float) -> Array:
    """Whether each pair's intersection over union is above the threshold."""
    a, b = rows[..., None], columns[..., None, :]
    lengths = [
        pw.maximum(pw.minimum(a[1, at], b[1, at]) - pw.maximum(a[0, at], b[0, at]), 0) for at in (0, 1)
    ]
    areas = [(box[1, 0] - box[0, 0]) * (box[1, 1] - box[0, 1]) for box in (a, b)]
    shared = lengths[0] * lengths[1]
    return (shared > 0) & (shared / (areas[0] + areas[1] - shared) > threshold)


def _hit(overlaps: Array, kept: Array) -> Array:
    return pw.any(overlaps & kept[..., None, :], axis=-1)


def _settled(free: Array, overlaps: Array) -> Array:
    """The greedy choice, as the fixed point of "keep what no kept, better box overlaps"."""
    beaten_by = overlaps & (core.coordinate(overlaps, 3) < core.coordinate(overlaps, 2))
    kept = free
    while True:
        for _ in range(_ROUNDS_PER_READ):
            before, kept = kept, free & ~_hit(beaten_by, kept)
        if pw.all(kept == before):
            return kept
