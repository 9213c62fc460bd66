"""Where an array's elements lie in a texture.

Every array is one 2-D array texture of unsigned integers, four elements to a texel, floats as their bits.
Such textures can be drawn to on every WebGL2 device, with no extension, and keep every bit.

A 64-bit type has twice the layers: in each page, those of the low words and then those of the high words.
Where a device has too few targets for both, the two count as pages of their own, and each gets a draw.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._ir import Shape
from ..._ir.shapes import inverse_order
from .symbols import formula
from .traits import Traits

_MOST_POSITIONS = 2**29  # so that an element's index, padding included, fits an int
_SQUARES = 16
LONGEST_ODD_TILE = 2**16  # of an axis whose number of targets is not a power of two


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


class Layout(NamedTuple):
    """An arrangement of the array, reshaped to `shape`.

    The axes are laid out in `order`, outermost first, and the last of them runs across a texel's four
    lanes. Neighbours along the `tile` axis go to `targets` different layers at one position, so that a
    single fragment can write them all. Lanes and layers past the end of an axis hold garbage.
    """

    shape: Shape
    order: tuple[int, ...]
    tile: int | None = None
    targets: int = 1

    @staticmethod
    def flat(size: int) -> "Layout":
        return Layout((size,), (0,))

    @staticmethod
    def packed(shape: Shape, lane: int = -1, tile: int | None = None, targets: int = 1) -> "Layout":
        """Row-major, but with the `lane` axis innermost."""
        lane %= len(shape)
        order = (*(axis for axis in range(len(shape)) if axis != lane), lane)
        return Layout(shape, order, tile if targets > 1 else None, targets)

    @property
    def counts(self) -> Shape:
        """The number of positions along each axis of `order`."""
        shape, together = self.shape, {self.tile: self.targets, self.order[-1]: 4}
        return tuple([-(-shape[at] // together[at]) if at in together else shape[at] for at in self.order])

    @property
    def positions(self) -> int:
        return math.prod(self.counts)

    def gather(self, texels: np.ndarray) -> np.ndarray:
        """The array of `shape` that (targets, positions, 4) texels hold."""
        counts = self.counts
        blocks = texels.reshape(self.targets, *counts[:-1], counts[-1] * 4)
        if self.tile is None:
            padded = blocks[0]
        else:
            at = self.order.index(self.tile)
            padded = np.moveaxis(blocks, 0, at + 1).reshape(*counts[:at], -1, *blocks.shape[at + 2 :])
        cropped = padded[tuple([slice(self.shape[axis]) for axis in self.order])]
        return cropped.transpose(inverse_order(self.order))


class Extent(NamedTuple):
    """A texture's size. Positions fill a layer row by row, then go on in the next page of layers."""

    width: int  # a power of two, and at least 4 if there are that many positions
    height: int  # a power of two, if there are several pages
    pages: int
    targets: int
    itemsize: int

    @property
    def bytes(self) -> int:
        return self.width * self.height * self.pages * self.targets * self.itemsize * 4


@formula
def extent_for(positions: int, targets: int, itemsize: int, traits: Traits) -> Extent:
    side, most_pages = traits.side, traits.layers // (2 * targets if itemsize == 8 else targets)
    if positions > min(_MOST_POSITIONS, side * side * most_pages):
        raise MemoryError(
            f"an array of {positions * targets * 4 * itemsize} bytes is too large for a texture"
        )
    width, height, pages = _sides(positions, side, most_pages, _widest(positions, targets, traits))
    if itemsize < 8:
        return Extent(width, height, pages, targets, itemsize)
    if words_drawn_apart(targets, traits):
        return Extent(width, height, 2 * pages, targets, 4)
    return Extent(width, height, pages, 2 * targets, 4)


def words_drawn_apart(targets: int, traits: Traits) -> bool:
    """Whether the low and high words of a 64-bit layout take a draw each."""
    return 2 * targets > traits.tile


def _widest(positions: int, targets: int, traits: Traits) -> int:
    """A width that leaves so many of the driver's squares that no core waits long for the last."""
    if not traits.square:
        return traits.side
    width = max(4, _power_of_two(ceil_div(positions, _SQUARES * traits.square)))
    if targets > 1:  # such work may be heavy enough to be cut into draws, and each of those needs many
        width = min(width, 8)
    return max(width, _power_of_two(ceil_div(2 * positions, traits.side)))


def _sides(positions: int, side: int, most_pages: int, widest: int) -> tuple[int, int, int]:
    if positions > side * side:
        height = max(side // 4, _power_of_two(ceil_div(positions, side * most_pages)))
        return side, height, ceil_div(positions, side * height)
    # Tall and narrow, because drivers share a draw among their cores by rows or by square tiles.
    width = max(_power_of_two(math.isqrt(positions) // 4), _power_of_two(ceil_div(positions, side)))
    width = max(width, min(8, _power_of_two(math.isqrt(positions))), min(4, _power_of_two(positions)))
    width = min(width, widest)
    rows = ceil_div(positions, width)
    grain = max(1, _power_of_two(rows) // 16)  # few distinct sizes, so that the pool can reuse them
    height = max(3, ceil_div(rows, grain) * grain)
    # Mesa compiles a program again when the height of one of its inputs turns into a power of two.
    return width, min(side, height + (height.bit_count() == 1)), 1


def _power_of_two(at_least: int) -> int:
    return 1 << max(0, at_least - 1).bit_length()
