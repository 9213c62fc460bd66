"""Values that stand for a whole span of lengths of a decoder's past."""

from typing import Any

import numpy as np

from .._arrays import Array, core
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


class Varying:
    """A value that depends on the length of the past, at both ends of a span of lengths; see `_growing`.

    They are host integers, or else `high` is a padded array and `low` has only a shape. The true length is
    `step` of the `width` from one end to the other.
    """

    def __init__(self, low: Any, high: Any, width: int, step: Array) -> None:
        self.low, self.high, self.width, self.step = low, high, width, step

    def between(self, low: Any, high: Any) -> Any:
        """Another such value, or a plain one if nothing differs."""
        same = low.shape == high.shape if isinstance(high, Array) else np.array_equal(low, high)
        return high if same else Varying(low, high, self.width, self.step)

    def interpolated(self, low: int, high: int) -> Array:
        return self.step * ((high - low) // self.width) + low

    def size_on_gpu(self, axis: int) -> Array:
        return self.interpolated(self.low.shape[axis], self.high.shape[axis])

    def on_gpu(self) -> Array:
        """The host integers' true values."""
        slope = np.asarray((self.high - self.low) // self.width, self.high.dtype)
        step = core.cast(self.step.clip(0, self.width), slope.dtype)  # which proves its range
        return step * to_gpu(slope) + to_gpu(self.low)  # type: ignore[no-any-return]
