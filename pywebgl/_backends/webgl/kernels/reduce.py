"""Reductions, with an expression before and another after.

A fragment folds blocks of `BLOCK` steps along the last reduced axis. Long reductions are cut into parts,
which a further launch reduces in turn, and so are those that would leave most of a GPU's lanes idle.
Float sums carry their rounding error from block to block, so that accuracy does not fall with length.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...._ir import Shape
from ...._ir.dtypes import FLOAT16, FLOAT32
from ..storage import Layout, ceil_div
from ..symbols import formula
from ..traits import Traits
from .access import STILL, Access, Value, best_lane, merge_axes
from .arithmetic import arithmetic
from .expression import Expression, ExpressionForm
from .glsl import lines, names, parameters
from .launch import Launches
from .map import map_elements, reshaped
from .work import FETCH_WAIT, MOST_ROUNDS, nested_rounds

BLOCK = 16
_BLOCKS_IN_A_PART = 16
_MOST_BLOCKS = 4 * _BLOCKS_IN_A_PART
_MOST_BRANCHES = 4  # in a head: inside a loop, each one doubles SwiftShader's time to compile


def accumulator(dtype: np.dtype) -> np.dtype:
    """The type that partial results are stored in."""
    return FLOAT32 if dtype == FLOAT16 else dtype


class Reduce(NamedTuple):
    """The head's axes are the kept ones, then the reduced ones. The output's are kept ones, part, 1."""

    kind: str
    kept: int
    head: ExpressionForm
    tail: ExpressionForm

    def glsl(self) -> str:
        dtype, last = self.head.steps[-1].dtype, self.head.rank - 1
        numbers = arithmetic(dtype)
        vector, nothing = numbers.vector, numbers.identity(self.kind)
        across_lanes = self.head.lane == last
        step = 4 if across_lanes else 1
        kept, reduced = names("i", self.kept), names("r", self.head.rank - self.kept)
        taken = [f"int r{at} = take_coordinate(index, size{at});" for at in range(len(reduced) - 2, 0, -1)]
        block_in_row = "take_coordinate(index, blocks_in_row)" if len(reduced) > 1 else "index"
        term = "head(t)"
        if across_lanes:
            term = f"{numbers.select}(lessThan(t + LANES, ivec4(left)), {term}, {nothing})"

        def folded(name: str, other: str) -> str:
            return f"{name} = {numbers.combined(self.kind, name, other)};"

        careful = numbers.careful_sum() if self.kind == "sum" else None
        begin, fold, finish = careful or ("", folded("total", "block"), "")
        fold_lanes = [folded("total", numbers.joined(f"total.{order}")) for order in ("zwxy", "yxwz")]
        return f"""{self.head.glsl()}

            {self.tail.glsl()}

            void compute({parameters([*kept, "part", "unit"])}) {{
              {vector} total = {nothing};
              {begin}
              int end = min(blocks, (part + 1) * blocks_in_part);
              for (int at = part * blocks_in_part; at < end; at++) {{
                int index = at;
                int {reduced[-1]} = {block_in_row} * {BLOCK * step};
                {lines(taken)}
                {"int r0 = index;" if len(reduced) > 1 else ""}
                head_begin({", ".join(kept + reduced)});
                int left = min(row_length - {reduced[-1]}, {BLOCK * step});
                {vector} block = {nothing};
                for (int t = 0; t < left; t += {step}) {folded("block", term)}
                {fold}
              }}
              {finish}
              {lines(fold_lanes) if across_lanes else ""}
              tail_begin({", ".join([*kept, "0", "0"])});
              store0(tail(total, 0));
            }}"""


def reduce(
    launches: Launches, kind: str, head: Expression, shape: Shape, axes: Sequence[int], tail: Expression
) -> Value:
    """`head` has `shape`, and `tail` that shape without `axes`, give or take axes of size 1."""
    _, rounds, branches = head.work()
    rounds += arithmetic(head.dtype).combining_work(kind)[1]
    if branches > _MOST_BRANCHES or (rounds and nested_rounds([_MOST_BLOCKS, BLOCK], rounds) > MOST_ROUNDS):
        stored = Access.whole(map_elements(launches, head, shape))
        head = Expression.load(reshaped(launches, stored, shape))
    kept_axes = [axis for axis in range(len(shape)) if axis not in axes]
    kept = tuple([shape[axis] for axis in kept_axes])
    order = [*kept_axes, *axes]
    shape = tuple([shape[axis] for axis in order])
    head = head.viewed(lambda access: access.transpose(order))
    tail = tail.viewed(lambda access: reshaped(launches, access, kept))

    padding = (1,) * len(axes)
    accesses = [*head.loads, *(access.split(kept + padding).broadcast(shape) for access in tail.loads)]
    runs = merge_axes(shape, accesses, [axis < len(kept) for axis in range(len(shape))])
    sizes = [math.prod([shape[axis] for axis in run]) for run in runs]
    count = sum(run[0] < len(kept) for run in runs)
    kept, reduced = tuple(sizes[:count]) or (1,), tuple(sizes[count:]) or (1,)
    head = head.viewed(lambda access: access.split(kept + reduced))
    lane = best_lane(kept + reduced, head.loads)
    if len(kept) <= lane < len(kept + reduced) - 1:  # lanes across a reduced axis need it last
        order = [*(axis for axis in range(len(kept + reduced)) if axis != lane), lane]
        head = head.viewed(lambda access: access.transpose(order))
        reduced, lane = tuple([(kept + reduced)[axis] for axis in order[len(kept) :]]), len(order) - 1

    blocks = _block_count(kept, reduced, lane)
    fragments = Layout.packed((*kept, 1), min(lane, len(kept))).positions
    blocks_in_part = _blocks_in_part(launches.traits, math.prod(kept), fragments, blocks)
    if blocks_in_part == blocks or (blocks <= 2 * _BLOCKS_IN_A_PART and _is_repeated(head, kept)):
        tail = tail.viewed(lambda access: access.split((*kept, 1, 1)))
        return _launch(launches, kind, head, kept, reduced, lane, blocks, tail)
    parts = partial_results(launches, kind, head, kept, reduced, lane, blocks_in_part)
    return reduce(launches, kind, Expression.load(parts), parts.shape, [len(kept)], tail)


@formula
def _blocks_in_part(traits: Traits, results: int, fragments: int, blocks: int) -> int:
    is_long = blocks > 1 and blocks * BLOCK * FETCH_WAIT > 2 * traits.draw_cost
    if is_long and fragments < traits.lanes and not traits.has_few_lanes:
        return max(1, min(_BLOCKS_IN_A_PART, blocks * fragments // traits.lanes))
    is_short = blocks <= 2 * _BLOCKS_IN_A_PART or (blocks <= _MOST_BLOCKS and results >= 4096)
    return blocks if is_short else _BLOCKS_IN_A_PART


def partial_results(
    launches: Launches, kind: str, head: Expression, kept: Shape, reduced: Shape, lane: int, blocks: int
) -> Access:
    """Of shape (*kept, parts), each part covering `blocks` blocks."""
    tail = Expression.core(accumulator(head.dtype))
    value = _launch(launches, kind, head, kept, reduced, lane, blocks, tail)
    return Access.whole(value).split(value.layout.shape[:-1])


def _is_repeated(head: Expression, kept: Shape) -> bool:
    """Whether neighbours have the same result, which they work out again to save a draw (see `repeating`)."""
    return kept[-1] > 1 and all(x.strides[len(kept) - 1] == STILL for x in head.loads)


def _block_count(kept: Shape, reduced: Shape, lane: int) -> int:
    return math.prod(reduced[:-1]) * ceil_div(reduced[-1], BLOCK * (4 if lane >= len(kept) else 1))


def _launch(
    launches: Launches,
    kind: str,
    head: Expression,
    kept: Shape,
    reduced: Shape,
    lane: int,
    blocks_in_part: int,
    tail: Expression,
) -> Value:
    rank, blocks = len(kept + reduced), _block_count(kept, reduced, lane)
    # When the lanes are folded too, each result gets a texel to itself: the trailing axis of size 1.
    across = lane if lane < len(kept) else -1
    if across < 0 and _is_repeated(head, kept):
        across = len(kept) - 1  # unless four neighbours have the same result
    layout = Layout.packed((*kept, ceil_div(blocks, blocks_in_part), 1), across)
    before = head.bind("head", rank, lane, rank - 1)
    after = tail.bind("tail", len(kept) + 2, layout.order[-1])
    uniforms = {f"size{at}": size for at, size in enumerate(reduced)} | {
        "blocks": blocks,
        "blocks_in_part": blocks_in_part,
        "blocks_in_row": blocks // math.prod(reduced[:-1]),
        "row_length": reduced[-1],
    }
    template = Reduce(kind, len(kept), before.form, after.form)
    cost = (before.cost + arithmetic(head.dtype).combining_work(kind)[0]) * BLOCK * blocks_in_part
    return launches.emit(template, layout, tail.dtype, {}, uniforms, before, after, cost=cost, sampled=None)
