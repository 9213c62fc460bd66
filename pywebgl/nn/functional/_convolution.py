"""Convolutions and their transposes, in one, two and three dimensions."""

from typing import Protocol

from ..._arrays import Array, windows
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.elementwise.table import named
from ..._arrays.shapes import Sizes
from ..._arrays.windows import Pairs, per_axis
from ..._ir import Shape
from ._arguments import batched, per_channel, require_choice, unbatched, with_shape

__all__ = ["conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"]


class Convolution(Protocol):
    def __call__(
        self,
        input: ArrayLike,
        weight: ArrayLike,
        bias: ArrayLike = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Array: ...


class TransposedConvolution(Protocol):
    def __call__(
        self,
        input: ArrayLike,
        weight: ArrayLike,
        bias: ArrayLike = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Array: ...


def padding_amounts(op: str, padding: Sizes | str, size: Shape, stride: Sizes, dilation: Sizes) -> Pairs:
    """PyTorch's `padding` argument as (before, after) for each axis."""
    rank = len(size)
    if not isinstance(padding, str):
        return tuple([(amount, amount) for amount in per_axis(op, "padding", padding, rank, least=0)])
    require_choice(op, "padding", padding, ("valid", "same"))
    if padding == "valid":
        return ((0, 0),) * rank
    ones = (1,) * rank
    if per_axis(op, "stride", stride, rank) != ones:
        raise ValueError(f"{op}: padding='same' needs a stride of 1, not {stride}")
    return windows.same_padding(ones, size, ones, per_axis(op, "dilation", dilation, rank))


def _filters(op: str, weight: ArrayLike, x: Array) -> Array:
    filters = as_array(op, weight, x)
    if filters.ndim != x.ndim:
        raise ValueError(f"{op}: the weight must have {x.ndim} axes, not the shape {filters.shape}")
    return filters


def _biased(op: str, y: Array, bias: ArrayLike) -> Array:
    return y if bias is None else y + per_channel(with_shape(op, "the bias", bias, y.shape[1:2], y), y)


def _convolution(rank: int) -> Convolution:
    op = f"conv{rank}d"

    def function(
        input: ArrayLike,
        weight: ArrayLike,
        bias: ArrayLike = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Array:
        """Cross-correlate (N, C, ...) with (O, C / groups, ...). `padding` may be "valid" or "same"."""
        x, single = batched(op, input, rank)
        filters = _filters(op, weight, x)
        pairs = padding_amounts(op, padding, filters.shape[2:], stride, dilation)
        y = windows.convolve(op, x, filters, stride, pairs, dilation, groups)
        return unbatched(_biased(op, y, bias), single)

    return named(function, op, function.__doc__)


def _transposed_convolution(rank: int) -> TransposedConvolution:
    op = f"conv_transpose{rank}d"

    def function(
        input: ArrayLike,
        weight: ArrayLike,
        bias: ArrayLike = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Array:
        """The transpose of a convolution, from (N, C, ...) and a weight of (C, O / groups, ...)."""
        x, single = batched(op, input, rank)
        steps, gaps = per_axis(op, "stride", stride, rank), per_axis(op, "dilation", dilation, rank)
        extra = per_axis(op, "output_padding", output_padding, rank, least=0)
        if any(amount >= max(step, gap) for amount, step, gap in zip(extra, steps, gaps, strict=True)):
            raise ValueError(f"{op}: output_padding {extra} must be below stride {steps} or dilation {gaps}")
        cropped = per_axis(op, "padding", padding, rank, least=0)
        filters = _filters(op, weight, x)
        y = windows.convolve_transposed(op, x, filters, steps, cropped, extra, gaps, groups)
        return unbatched(_biased(op, y, bias), single)

    return named(function, op, function.__doc__)


conv1d, conv2d, conv3d = map(_convolution, (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(_transposed_convolution, (1, 2, 3))
