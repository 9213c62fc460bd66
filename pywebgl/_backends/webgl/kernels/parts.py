"""Cutting a long sum into parts: to fill a device's lanes, and to keep loops and draws short.

Parts lie abreast, along one more axis of a launch's output, and a reduction adds them up. Where that would
take much memory, launches form a chain, in which each adds further parts to the sums of the one before.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..storage import ceil_div
from ..symbols import formula
from ..traits import Traits
from .access import Access, Value
from .expression import Expression
from .launch import Launches
from .reduce import accumulator, reduce
from .sums import core_plus
from .work import FETCH_WAIT

_HEAVY = 10**6  # multiply-adds: a draw of more must fill the lanes
_FEWEST_WANTED = 1024  # fragments, once a second draw has to be paid for anyway
_MOST_ABREAST = 2**17  # fragments of partial sums
_ROOM = 3  # so many times the lanes fit in a safe draw, and so each of its equal shares still fills them


class Sum(NamedTuple):
    """What a kernel would do in one launch, uncut."""

    fragments: int
    loops: tuple[int, ...]  # the steps of each of a fragment's nested loops; the first is cut first
    cost: int  # of a fragment
    multiply_adds: int
    longest: int  # the most steps that a part may have, in all loops together

    @property
    def numbers(self) -> tuple[int, ...]:
        return self.fragments, self.cost, self.multiply_adds, self.longest, *self.loops


class Cut(NamedTuple):
    """Parts are numbered with the first loop outermost. Those past the last must come out as zero."""

    lengths: tuple[int, ...]  # of a part, in steps of each loop
    counts: tuple[int, ...]  # of parts, along each loop
    abreast: int
    links: int
    cost: int  # of a fragment
    multiply_adds: int  # of a launch

    @property
    def is_whole(self) -> bool:
        return self.abreast * self.links == 1

    def uniforms(self, first_part: int) -> dict[str, int]:
        lengths = {f"part_length{at}": length for at, length in enumerate(self.lengths)}
        counts = {f"part_count{at}": count for at, count in enumerate(self.counts) if at}
        return {"first_part": first_part, **lengths, **counts}


def cut_of(traits: Traits, work: Sum, split: int = 1) -> Cut:
    """`split` is as in `Method`."""
    cut = _cut(traits, split, *work.numbers)
    loops = range(len(work.loops))
    lengths, counts = (tuple([_item(row, at) for at in loops]) for row in (cut.lengths, cut.counts))
    return Cut(lengths, counts, cut.abreast, cut.links, cut.cost, cut.multiply_adds)


def best_tile(traits: Traits, widest: int, work_with: Callable[[int], Sum]) -> int:
    """The number of targets: `widest`, unless that leaves lanes idle and a narrower tile is done sooner.

    There are few to choose from, because each is another program.
    """
    if widest == 1 or not _is_idle(traits, *work_with(widest).numbers[:3]):
        return widest
    tiles = (widest, ceil_div(widest, 2), 1)
    return tiles[_place_of_least(*[_duration(traits, *work_with(tile).numbers) for tile in tiles])]


def summed(
    launches: Launches,
    cut: Cut,
    launch: Callable[[int, Expression], Value],
    axis: int,
    dtype: np.dtype,
    tail: Expression,
) -> Value:
    """`launch(first_part, its_tail)` computes `cut.abreast` parts, along that axis of its layout's shape."""
    sums = Access.whole(launch(0, Expression.core(accumulator(dtype))))
    for link in range(1, cut.links):
        sums = Access.whole(launch(link * cut.abreast, core_plus(sums)))
    return reduce(launches, "sum", Expression.load(sums), sums.shape, [axis], tail)


@formula
def starves(traits: Traits, fragments: int, cost: int, multiply_adds: int) -> bool:
    """Whether a launch whose sum cannot be cut would have heavy draws that leave lanes idle."""
    if fragments * cost > traits.safe_cost and _ROOM * traits.lanes * cost > traits.safe_cost:
        return True
    return fragments < traits.lanes and multiply_adds > _HEAVY


@formula
def _is_idle(traits: Traits, fragments: int, cost: int, multiply_adds: int) -> bool:
    return fragments < traits.lanes and (multiply_adds > _HEAVY or cost > 2 * traits.draw_cost)


def _parts_to_fill(traits: Traits, fragments: int, cost: int, multiply_adds: int) -> int:
    if not _is_idle(traits, fragments, cost, multiply_adds):
        return 1
    # With more parts than this, adding them up takes longer than computing one.
    balanced = min(math.isqrt(cost // FETCH_WAIT), ceil_div(max(traits.lanes, _FEWEST_WANTED), fragments))
    return max(balanced, ceil_div(traits.lanes, fragments) if multiply_adds > _HEAVY else 1)


@formula
def _cut(
    traits: Traits, split: int, fragments: int, cost: int, multiply_adds: int, longest: int, *loops: int
) -> Cut:
    loops = tuple([max(1, count) for count in loops])
    wanted = max(1, split * _parts_to_fill(traits, fragments, cost, multiply_adds))
    steps = math.prod(loops)
    if fragments * cost > traits.safe_cost:
        longest = min(longest, traits.safe_cost * steps // (_ROOM * traits.lanes * cost))
    lengths, counts = _shares(loops, wanted, longest)
    parts = math.prod(counts)
    links = ceil_div(parts, max(1, _MOST_ABREAST // fragments))
    part_cost = ceil_div(cost * math.prod(lengths), steps)
    return Cut(lengths, counts, ceil_div(parts, links), links, part_cost, multiply_adds // links)


def _shares(loops: Sequence[int], wanted: int, longest: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The lengths and counts for at least `wanted` parts, as far as there are steps."""
    lengths, counts = [], []
    for at, steps in enumerate(loops):
        most = longest // math.prod(loops[at + 1 :])
        count = ceil_div(steps, max(1, min(steps // wanted, most)))
        lengths.append(ceil_div(steps, count))
        counts.append(count)
        wanted, longest = ceil_div(wanted, count), longest // lengths[-1]
    return tuple(lengths), tuple(counts)


@formula
def _duration(traits: Traits, fragments: int, *rest: int) -> float:
    cut = _cut(traits, 1, fragments, *rest)
    waves = fragments * cut.abreast / traits.lanes
    if waves < 1 and cut.multiply_adds > _HEAVY:
        return traits.safe_cost / waves  # worse than any tile that fills them
    adding = 0 if cut.is_whole else traits.draw_cost + FETCH_WAIT * math.isqrt(cut.abreast)
    return cut.links * cut.cost * max(1, waves) + adding


@formula
def _place_of_least(*numbers: float) -> int:
    return numbers.index(min(numbers))


@formula
def _item(row: tuple[int, ...], at: int) -> int:
    return row[at]
