"""The texels that a step of a tiled product takes from its input, one for each row or column of the tile.

Two fragments side by side have neighbouring blocks of outputs, and so need the same texels. Where the device
allows, each fetches half of them and hands them to the other.
"""

from typing import NamedTuple

import numpy as np

from ..storage import Layout
from ..traits import Traits
from .arithmetic import arithmetic
from .glsl import lines


def can_pair(traits: Traits, dtype: np.dtype, layout: Layout) -> bool:
    """For an output whose fragments all read the same input along the axis of its lanes."""
    is_float = dtype.kind == "f" and dtype.itemsize < 8
    return traits.paired and is_float and layout.targets > 1 and layout.counts[-1] % 2 == 0


class Texels(NamedTuple):
    """Of the input `name`. They become the vectors `name`j, for each j of `numbers`."""

    name: str
    dtype: np.dtype
    numbers: tuple[int, ...]
    paired: bool

    @property
    def _groups(self) -> list[tuple[int, ...]]:
        size = 1 + self.paired
        return [self.numbers[at : at + size] for at in range(0, len(self.numbers), size)]

    def begin(self, located: str) -> str:
        """Before the loop. `located` gives a texel's position and layer, with `@` for its number."""
        a, statements = self.name, []
        for first, *second in self._groups:
            at = located.replace("@", str(first))
            if second:
                at = f"pair_side() == 0 ? {at} : {located.replace('@', str(second[0]))}"
            statements.append(f"{a}_place {a}_from{first} = {a}_place_of({at});")
        return lines(statements)

    def fetch_ahead(self, step: str) -> list[str]:
        """To start a step with. Mesa's fetches overlap best when no arithmetic stands between them."""
        vector = arithmetic(self.dtype).vector
        firsts = [group[0] for group in self._groups if self.paired]
        return [f"{vector} {self.name}_own{j} = {self._fetched(j, step)};" for j in firsts]

    def value(self, j: int, step: str) -> str:
        """The texel `step` positions after the one that `begin` located."""
        if not self.paired:
            return self._fetched(j, step)
        (group,) = [group for group in self._groups if j in group]
        own = f"{self.name}_own{group[0]}"
        return own if len(group) == 1 else f"from_{'left' if j == group[0] else 'right'}({own})"

    def _fetched(self, j: int, step: str) -> str:
        return f"{self.name}_load({self.name}_moved({self.name}_from{j}, {step}))"
