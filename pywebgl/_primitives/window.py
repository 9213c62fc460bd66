"""The geometry shared by convolution and pooling."""

from typing import NamedTuple


class Window(NamedTuple):
    """One entry per spatial axis in each field.

    Output position `o` and tap `k` meet the input at `(o * stride + k * dilation - padding) / spread`,
    where that is a whole number inside the input. `padding` is the leading side's and may be negative;
    the result's shape implies the trailing side's. Only `conv` takes a `spread` above 1, which makes it
    a transposed convolution.
    """

    size: tuple[int, ...]
    stride: tuple[int, ...]
    padding: tuple[int, ...]
    dilation: tuple[int, ...]
    spread: tuple[int, ...]
