"""Views of stored values, as strides that a shader can follow."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...._ir import Shape
from ..storage import Layout

Stride = tuple[int, int]  # in the element index, and in the tile coordinate
STILL: Stride = (0, 0)


@dataclass(eq=False, slots=True)
class Value:
    """An array that will be in a texture when the plan runs. A `fixed` one outlasts a run.

    A flat one may be `spread_over` the layers of another, from its `first_position` on, so that one fragment
    can write several neighbouring texels. Only accessors know of that, so it never leaves its plan.
    """

    layout: Layout
    dtype: np.dtype
    fixed: bool = False
    spread_over: Value | None = None
    first_position: int = 0

    @property
    def drawn(self) -> Value:
        """The value that has the texture."""
        return self.spread_over or self


class Access(NamedTuple):
    """A view's element `i` is at `origin + sum(i * strides)`: an element index and a tile coordinate.

    The element index counts lanes in a layer, padding included, as if the tile coordinate were 0.
    With no `value`, the element index itself is the view's content.
    """

    value: Value | None
    shape: Shape
    strides: tuple[Stride, ...]
    origin: Stride = STILL

    @staticmethod
    def whole(value: Value) -> Access:
        """The value in its layout's shape."""
        layout = value.layout
        strides, step = [STILL] * len(layout.shape), 4
        for axis, count in zip(reversed(layout.order), reversed(layout.counts), strict=True):
            if layout.shape[axis] > 1:
                strides[axis] = (
                    (1, 0) if axis == layout.order[-1] else (0, 1) if axis == layout.tile else (step, 0)
                )
            step *= count
        return Access(value, layout.shape, tuple(strides))

    @staticmethod
    def iota(shape: Shape, axis: int) -> Access:
        return Access(
            None, shape, tuple([(int(at == axis and size > 1), 0) for at, size in enumerate(shape)])
        )

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.int32) if self.value is None else self.value.dtype

    @property
    def stored(self) -> Value:
        assert self.value is not None
        return self.value

    def transpose(self, order: Sequence[int]) -> Access:
        shape, strides = self.shape, self.strides
        return Access(
            self.value, tuple([shape[a] for a in order]), tuple([strides[a] for a in order]), self.origin
        )

    def broadcast(self, shape: Shape) -> Access:
        return Access(
            self.value, shape, (STILL,) * (len(shape) - len(self.shape)) + self.strides, self.origin
        )

    def slice(self, starts: Sequence[int], steps: Sequence[int], shape: Shape) -> Access:
        element, tile = self.origin
        strides = []
        for (by_element, by_tile), start, step, size in zip(self.strides, starts, steps, shape, strict=True):
            element, tile = element + start * by_element, tile + start * by_tile
            strides.append((by_element * step, by_tile * step) if size > 1 else STILL)
        return Access(self.value, shape, tuple(strides), (element, tile))

    def narrow(self, axis: int, start: int, size: int) -> Access:
        """A slice of one axis. It may overrun."""
        starts, shape = [0] * len(self.shape), list(self.shape)
        starts[axis], shape[axis] = start, size
        return self.slice(starts, [1] * len(shape), tuple(shape))

    def reshape(self, shape: Shape) -> Access | None:
        """None if the view's strides cannot express it."""
        if shape == self.shape:
            return self
        old = [(size, stride) for size, stride in zip(self.shape, self.strides, strict=True) if size > 1]
        strides, left, stride = [], 1, STILL  # `left` elements of the current run are still to be given out
        for size in reversed(shape):
            if size == 1:
                strides.append(STILL)
                continue
            if left == 1:
                left, stride = old.pop()
            while left % size:
                outer, outer_stride = old.pop()
                if outer_stride != (stride[0] * left, stride[1] * left):
                    return None
                left *= outer
            strides.append(stride)
            left, stride = left // size, (stride[0] * size, stride[1] * size)
        return Access(self.value, shape, tuple(reversed(strides)), self.origin)

    def split(self, shape: Shape) -> Access:
        """A reshape that is known to merge no axes that cannot merge."""
        result = self.reshape(shape)
        assert result is not None
        return result

    def is_packed(self, axis: int) -> bool:
        """Whether every four elements along `axis`, from the first, are one texel."""
        axis %= len(self.shape)
        return (
            self.value is not None
            and (self.shape[axis] == 1 or self.strides[axis] == (1, 0))
            and self.origin[0] % 4 == 0
            and all(stride[0] % 4 == 0 for at, stride in enumerate(self.strides) if at != axis)
        )

    def is_tiled(self, axis: int, targets: int) -> bool:
        """Whether every `targets` elements along `axis`, from the first, are the layers of one position."""
        axis %= len(self.shape)
        return (
            self.stored.layout.targets == targets
            and self.strides[axis] == (0, 1)
            and self.origin[1] == 0
            and not any(stride[1] for at, stride in enumerate(self.strides) if at != axis)
        )

    def is_flat(self) -> bool:
        """Whether the element index is the view's row-major index."""
        line = self.reshape((math.prod(self.shape),))
        return line is not None and self.origin == STILL and line.is_packed(0)

    def uniforms(self, name: str) -> dict[str, int]:
        """What `address` refers to."""
        result = {f"{name}_element": wrapped(self.origin[0])}
        for axis, stride in enumerate(self.strides):
            result[f"{name}_element{axis}"] = wrapped(stride[0])
        if self.tiled:
            result[f"{name}_tile"] = self.origin[1]
            for axis, stride in enumerate(self.strides):
                result[f"{name}_tile{axis}"] = stride[1]
        return result

    @property
    def tiled(self) -> bool:
        return self.value is not None and self.value.layout.targets > 1


def wrapped(number: int) -> int:
    """As an int32. An overrunning view may start far outside its value, and shaders' sums wrap back."""
    return (number + 2**31) % 2**32 - 2**31


def address(name: str, coordinates: Sequence[str], tiled: bool) -> str:
    """GLSL arguments, `element, tile`, for an access's element at the coordinates. "0" costs nothing."""

    def total(part: str) -> str:
        terms = [f"{at} * {name}_{part}{axis}" for axis, at in enumerate(coordinates) if at != "0"]
        return " + ".join([f"{name}_{part}", *terms])

    return f"{total('element')}, {total('tile') if tiled else 0}"


def merge_axes(shape: Shape, accesses: Sequence[Access], kinds: Sequence[object]) -> list[list[int]]:
    """Runs of neighbouring axes of one kind that every access can treat as one, less axes of size 1."""
    runs: list[list[int]] = []
    for axis, size in enumerate(shape):
        if size == 1:
            continue
        outer = runs[-1][-1] if runs else None
        if (
            outer is not None
            and kinds[outer] == kinds[axis]
            and all(
                a.strides[outer] == (a.strides[axis][0] * size, a.strides[axis][1] * size) for a in accesses
            )
        ):
            runs[-1].append(axis)
        else:
            runs.append([axis])
    return runs


def best_lane(shape: Shape, accesses: Sequence[Access]) -> int:
    """The axis to run four lanes along, for the fewest fetches and writes."""
    stored = [access for access in accesses if access.value is not None]

    def cost(axis: int) -> float:
        fetches = sum(
            1 if a.strides[axis] == STILL or a.is_packed(axis) else 2 if a.strides[axis] == (1, 0) else 4
            for a in stored
        )
        # A result is most often wanted row-major, so leaving the last axis has to earn something.
        return (fetches + 3 + (axis < len(shape) - 1)) * -(-shape[axis] // 4) / shape[axis]

    return min(reversed(range(len(shape))), key=cost)
