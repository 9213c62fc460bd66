"""Convolution of (N, C, ...) arrays with any number of spatial axes. `windows` explains the arguments."""

from .._primitives import Window
from .._primitives import primitives as ir
from . import core
from .array import Array
from .convert import ArrayLike
from .promotion import promoted
from .shapes import Sizes
from .windows import Padding, countable, padding_pairs, per_axis, slide, sweep


def _operands(op: str, x: ArrayLike, weight: ArrayLike, groups: int) -> list[Array]:
    x, weight = promoted(op, x, weight)
    if x.dtype.kind == "b":
        raise TypeError(f"{op}: bool is not supported")
    if x.ndim < 3 or weight.ndim != x.ndim:
        raise ValueError(
            f"{op}: the input {x.shape} and the weight {weight.shape} need equal ranks of at least 3"
        )
    if groups < 1 or weight.shape[0] % groups:
        raise ValueError(f"{op}: the weight {weight.shape} cannot be split into {groups} groups")
    return [x, weight]


def _require_channels(op: str, x: Array, weight: Array, groups: int, channels: int) -> None:
    if x.shape[1] != channels:
        raise ValueError(
            f"{op}: the weight {weight.shape} with groups={groups} takes {channels} channels, "
            f"but the input {x.shape} has {x.shape[1]}"
        )


def convolve(
    op: str,
    x: ArrayLike,
    weight: ArrayLike,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Array:
    """The cross-correlation of (N, C, ...) with (O, C / groups, ...)."""
    x, weight = _operands(op, x, weight, groups)
    _require_channels(op, x, weight, groups, weight.shape[1] * groups)
    window, _, outputs = sweep(op, x, weight.shape[2:], stride, padding, dilation)
    return slide(op, ir.Conv(window, int(groups), outputs), x, weight)


def transposed_filters(weight: Array, groups: int) -> Array:
    """(C, O / groups, ...) as (O, C / groups, ...), reversed along each spatial axis."""
    (channels, filters), size = weight.shape[:2], weight.shape[2:]
    weight = core.flip(weight, range(2, weight.ndim))
    if groups == 1:
        return core.transpose(weight, (1, 0, *range(2, weight.ndim)))
    grouped = core.reshape(weight, (groups, channels // groups, filters, *size))
    swapped = core.transpose(grouped, (0, 2, 1, *range(3, grouped.ndim)))
    return core.reshape(swapped, (groups * filters, channels // groups, *size))


def convolve_transposed(
    op: str,
    x: ArrayLike,
    weight: ArrayLike,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Array:
    """The transpose of `convolve`, for (C, O / groups, ...) weights. Padding crops the result."""
    x, weight = _operands(op, x, weight, groups)
    _require_channels(op, x, weight, groups, weight.shape[0])
    rank = x.ndim - 2
    size, stride = per_axis(op, "kernel_size", weight.shape[2:], rank), per_axis(op, "stride", stride, rank)
    dilation, pairs = per_axis(op, "dilation", dilation, rank), padding_pairs(op, padding, rank)
    extra = per_axis(op, "output_padding", output_padding, rank, least=0)
    reach = [(taps - 1) * gap for taps, gap in zip(size, dilation, strict=True)]
    outputs = [
        (x.shape[2 + i] - 1) * stride[i] + reach[i] + 1 + extra[i] - sum(pairs[i]) for i in range(rank)
    ]
    if min(outputs) < 1:
        raise ValueError(
            f"{op}: padding {pairs} leaves nothing of the input {x.shape} with the weight {weight.shape}"
        )
    leading = tuple([span - before for span, (before, _) in zip(reach, pairs, strict=True)])
    window = countable(op, Window(size, (1,) * rank, leading, dilation, stride), outputs)
    return slide(op, ir.Conv(window, int(groups), tuple(outputs)), x, transposed_filters(weight, groups))
