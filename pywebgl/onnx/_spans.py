"""Values that stand for a whole span of lengths of a decoder's past."""

from typing import Any

import numpy as np

from .._arrays import Array, core
from .._ir.dtypes import INT32
from ._values import to_gpu

# The operators that take a past, and its positions among their inputs.
PASTS = {
    ("", "Attention"): (4, 5),
    ("com.microsoft", "Attention"): (4,),
    ("com.microsoft", "MultiHeadAttention"): (6, 7),
    ("com.microsoft", "GroupQueryAttention"): (3, 4),
}


class NoRule(Exception):
    """The model does something with its past that is not followed."""


class Crossing(Exception):
    """Something is not linear over the span, but may be over a shorter one."""


class Span:
    """The lengths that one trace serves, and the true one, which is an int64 on the GPU."""

    def __init__(self, lengths: range, length: Array) -> None:
        self.first, self.width, self._length = lengths[0], len(lengths) - 1, length
        self._known: dict[tuple[int, int], Array] = {(1, 0): length}  # so that the layers share them

    def between(self, low: Any, high: Any) -> Any:
        """A value that varies, or a plain one if nothing differs."""
        same = low.shape == high.shape if isinstance(high, Array) else np.array_equal(low, high)
        return high if same else Varying(low, high, self)

    def _line(self, low: Any, high: Any) -> tuple[Any, Any]:
        slope = (high - low) // self.width
        return slope, low - slope * self.first

    def number(self, low: int, high: int) -> Array:
        """The true value of what is `low` at one end and `high` at the other."""
        slope, offset = line = self._line(low, high)
        if line not in self._known:
            self._known[line] = self._length * slope + offset
        return self._known[line]

    def numbers(self, low: np.ndarray, high: np.ndarray) -> Array:
        if high.size == 1:
            return core.cast(core.reshape(self.number(low.item(), high.item()), high.shape), high.dtype)
        slope, offset = self._line(low, high)
        return core.cast(self._length * to_gpu(slope) + to_gpu(offset), high.dtype)

    def before(self, x: Array, axis: int, low: int) -> Array:
        """Which elements are real, along an axis whose size at the span's start is `low`.

        All of it has the array's shape, so that it joins the work on the array and needs no draw.
        """
        slope, offset = self._line(low, x.shape[axis])
        length = core.broadcast(core.cast(self._length, INT32), x.shape)
        return core.iota(x.shape, axis, x) - offset < (length if slope == 1 else length * slope)  # type: ignore[no-any-return]


class Varying:
    """A value at both ends of a span: host integers, or else a padded array and one that has only a shape."""

    def __init__(self, low: Any, high: Any, span: Span) -> None:
        self.low, self.high, self.span = low, high, span
        self.padded_with_zeros = False

    def size_on_gpu(self, axis: int) -> Array:
        return self.span.number(self.low.shape[axis], self.high.shape[axis])

    def on_gpu(self) -> Array:
        """The host integers' true values."""
        return self.span.numbers(self.low, self.high)
