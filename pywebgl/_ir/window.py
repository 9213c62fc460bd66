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

    def halves(self, axis: int) -> list[tuple[int, "Window"]]:
        """Two windows that share out this one's taps along `axis`, each with the first of its taps."""
        halves, middle = [], self.size[axis] // 2
        for start, count in ((0, middle), (middle, self.size[axis] - middle)):
            size, padding = list(self.size), list(self.padding)
            size[axis], padding[axis] = count, padding[axis] - start * self.dilation[axis]
            halves.append((start, self._replace(size=tuple(size), padding=tuple(padding))))
        return halves
