"""Convolution layers and their transposes."""

import math
from collections.abc import Sequence

from ..._arrays import Array
from ..._arrays.convert import ArrayLike
from ..._arrays.shapes import Sizes
from ..._arrays.windows import per_axis
from .. import functional as F
from ..functional._arguments import batched, require_choice, unbatched
from ..functional._convolution import padding_amounts
from .base import Layer

__all__ = ["Conv1d", "Conv2d", "Conv3d", "ConvTranspose1d", "ConvTranspose2d", "ConvTranspose3d"]


class _Filters(Layer):
    _rank: int

    def _configure(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes,
        dilation: Sizes,
        groups: int,
    ) -> None:
        op = type(self).__name__
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(
                f"{op}: {in_channels} input and {out_channels} output channels cannot form {groups} groups"
            )
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = per_axis(op, "kernel_size", kernel_size, self._rank)
        self.stride = per_axis(op, "stride", stride, self._rank)
        self.dilation = per_axis(op, "dilation", dilation, self._rank)

    def _create(self, whole: int, grouped: int, bias: bool) -> None:
        self.weight = self._new_parameter(whole, grouped // self.groups, *self.kernel_size)
        self.register_parameter("bias", self._new_parameter(self.out_channels) if bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new filters and biases."""
        self._fill_uniformly(math.prod(self.weight.shape[1:]))


class _Conv(_Filters):
    transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
    ) -> None:
        op = type(self).__name__
        self._configure(in_channels, out_channels, kernel_size, stride, dilation, groups)
        require_choice(op, "padding_mode", padding_mode, ("zeros", "reflect", "replicate", "circular"))
        pairs = padding_amounts(op, padding, self.kernel_size, stride, dilation)
        self.padding = padding if isinstance(padding, str) else tuple([before for before, _ in pairs])
        self.padding_mode, self.output_padding = padding_mode, (0,) * self._rank
        self._create(out_channels, in_channels, bias)

    def forward(self, input: ArrayLike) -> Array:
        return self._conv_forward(input, self.weight, self.bias)

    def _conv_forward(self, input: ArrayLike, weight: ArrayLike, bias: ArrayLike) -> Array:
        return self._on_arrays(self._convolution, input, weight, bias)

    def _convolution(self, input: ArrayLike, weight: ArrayLike, bias: ArrayLike) -> Array:
        convolve = (F.conv1d, F.conv2d, F.conv3d)[self._rank - 1]
        if self.padding_mode == "zeros":
            return convolve(input, weight, bias, self.stride, self.padding, self.dilation, self.groups)
        op = type(self).__name__
        x, single = batched(op, input, self._rank)
        pairs = padding_amounts(op, self.padding, self.kernel_size, self.stride, self.dilation)
        x = F.pad(x, [amount for pair in reversed(pairs) for amount in pair], self.padding_mode)
        return unbatched(convolve(x, weight, bias, self.stride, 0, self.dilation, self.groups), single)


class Conv1d(_Conv):
    """`F.conv1d` with learned filters, for (N, C, L)."""

    _rank = 1


class Conv2d(_Conv):
    """`F.conv2d` with learned filters, for (N, C, H, W)."""

    _rank = 2


class Conv3d(_Conv):
    """`F.conv3d` with learned filters, for (N, C, D, H, W)."""

    _rank = 3


class _ConvTranspose(_Filters):
    transposed = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
    ) -> None:
        op = type(self).__name__
        self._configure(in_channels, out_channels, kernel_size, stride, dilation, groups)
        require_choice(op, "padding_mode", padding_mode, ("zeros",))
        self.padding, self.padding_mode = per_axis(op, "padding", padding, self._rank, least=0), padding_mode
        self.output_padding = per_axis(op, "output_padding", output_padding, self._rank, least=0)
        self._create(in_channels, out_channels, bias)

    def forward(self, input: ArrayLike, output_size: Sequence[int] | None = None) -> Array:
        """`output_size` chooses among the sizes that a strided convolution maps to the input's."""
        return self._on_arrays(self._convolution, input, self.weight, self.bias, output_size)

    def _convolution(
        self, input: ArrayLike, weight: Array, bias: ArrayLike, output_size: Sequence[int] | None
    ) -> Array:
        x, single = batched(type(self).__name__, input, self._rank)
        extra = self.output_padding if output_size is None else self._padding_for(x, output_size)
        convolve = (F.conv_transpose1d, F.conv_transpose2d, F.conv_transpose3d)[self._rank - 1]
        y = convolve(x, weight, bias, self.stride, self.padding, extra, self.groups, self.dilation)
        return unbatched(y, single)

    def _padding_for(self, x: Array, output_size: Sequence[int]) -> list[int]:
        op, extra = type(self).__name__, []
        for axis, size in enumerate(per_axis(op, "output_size", output_size[-self._rank :], self._rank)):
            stride, reach = self.stride[axis], (self.kernel_size[axis] - 1) * self.dilation[axis]
            least = (x.shape[2 + axis] - 1) * stride + reach + 1 - 2 * self.padding[axis]
            if not least <= size < least + stride:
                raise ValueError(
                    f"{op}: {x.shape} can give {least} to {least + stride - 1} outputs, not {size}"
                )
            extra.append(size - least)
        return extra


class ConvTranspose1d(_ConvTranspose):
    """`F.conv_transpose1d` with learned filters."""

    _rank = 1


class ConvTranspose2d(_ConvTranspose):
    """`F.conv_transpose2d` with learned filters."""

    _rank = 2


class ConvTranspose3d(_ConvTranspose):
    """`F.conv_transpose3d` with learned filters."""

    _rank = 3
