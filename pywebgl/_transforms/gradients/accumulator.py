"""Adding up the parts of one value's gradient."""

import functools
import operator

from ..._arrays import core
from ..._arrays.array import Array
from ..._arrays.manipulation import join
from ..._arrays.placement import place
from ..._arrays.shapes import with_size
from ..._ir import Shape

Cut = tuple[Shape, Shape, Shape]  # a slice's starts, steps and shape


class Accumulator:
    """The gradients of slices wait, because together they often tile the value.

    They are then joined in one pass. Padding each to the whole shape would make a loop over time steps
    cost the square of its length.
    """

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._parts: dict[Cut | None, Array] = {}

    def add(self, part: Array, cut: Cut | None = None) -> None:
        self._parts[cut] = self._parts[cut] + part if cut in self._parts else part

    def result(self) -> Array:
        terms = [self._parts[None]] if None in self._parts else []
        slices = {cut: part for cut, part in self._parts.items() if cut is not None}
        for axis in range(len(self._shape) if len(slices) > 1 else 0):
            bands = {cut: part for cut, part in slices.items() if self._is_band(cut, axis)}
            if len(bands) > 1 and (joined := self._joined(bands, axis)) is not None:
                terms.append(joined)
                slices = {cut: part for cut, part in slices.items() if cut not in bands}
        terms += [
            place(part, cut[0], cut[1], core.filled(0, part, self._shape)) for cut, part in slices.items()
        ]
        return functools.reduce(operator.add, terms)

    def _is_band(self, cut: Cut, axis: int) -> bool:
        """Whether the slice takes a run along `axis`, inside the value, and all of every other axis."""
        starts, steps, shape = cut
        return (
            set(steps) == {1}
            and not any(with_size(starts, axis, 0))
            and with_size(shape, axis, self._shape[axis]) == self._shape
            and 0 <= starts[axis] <= self._shape[axis] - shape[axis]
        )

    def _joined(self, bands: dict[Cut, Array], axis: int) -> Array | None:
        """The bands in their places with zeros between, unless they overlap."""
        parts, end = [], 0
        for cut in sorted(bands):
            start, part = cut[0][axis], bands[cut]
            if start < end:
                return None
            parts += [core.filled(0, part, with_size(self._shape, axis, start - end)), part]
            end = start + part.shape[axis]
        rest = core.filled(0, parts[0], with_size(self._shape, axis, self._shape[axis] - end))
        return join("grad", [*parts, rest], axis)
