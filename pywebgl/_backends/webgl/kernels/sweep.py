"""Scatter into a few short rows, as for a histogram, with no sort.

A fragment has four rows for each target, and compares them with every index of one part. That is all
arithmetic, and for up to some thousands of rows far faster than a sort's fetches.
"""

import functools
import math
from typing import NamedTuple

from ...._ir import Elementwise
from ..storage import Layout, ceil_div
from .access import Access, Value
from .arithmetic import arithmetic
from .expression import Expression, ExpressionForm, Term
from .glsl import combined, lines
from .launch import Launches
from .map import map_elements, reshaped
from .reduce import accumulator, reduce

_MOST_ELEMENTS = 4096
_BLOCK = 64  # updates that are added up apart, so that a float sum's error stays small
_SHORTEST_PART = 4 * _BLOCK


class Sweep(NamedTuple):
    """Over (part, column, group of four rows, row). Both inputs are over (column, update)."""

    kind: str
    targets: int
    keys: ExpressionForm
    updates: ExpressionForm

    def glsl(self) -> str:
        numbers, tile = arithmetic(accumulator(self.updates.steps[-1].dtype)), range(self.targets)
        vector = numbers.vector

        def folded(name: str, other: str) -> str:
            return f"{name} = {numbers.combined(self.kind, name, other)};"

        def met(lane: str) -> str:
            spread = f"spread = select(equal(key.{lane * 4} & 3, LANES), update.{lane * 4}, nothing);"
            hits = [folded(f"block{t}", f"select(bvec4(hit.{lane} == {t}), spread, nothing)") for t in tile]
            return lines([spread, *hits])

        return f"""{self.keys.glsl()}

            {self.updates.glsl()}

            void compute(int part, int column, int group, int row) {{
              {vector} nothing = {numbers.identity(self.kind)}, spread;
              {lines(f"{vector} total{t} = nothing;" for t in tile)}
              keys_begin(column, part * part_length);
              updates_begin(column, part * part_length);
              int terms = min(part_length, count - part * part_length);
              for (int start = 0; start < terms; start += {_BLOCK}) {{
                {lines(f"{vector} block{t} = nothing;" for t in tile)}
                int end = min(terms, start + {_BLOCK});
                for (int t = start; t < end; t += 4) {{
                  ivec4 key = select(lessThan(t + LANES, ivec4(end)), keys(t), ivec4(-1));
                  ivec4 hit = (key >> 2) - group;
                  {vector} update = updates(t);
                  {lines(map(met, "xyzw"))}
                }}
                {lines(folded(f"total{t}", f"block{t}") for t in tile)}
              }}
              {lines(f"store{t}(total{t});" for t in tile)}
            }}"""


def can_sweep(kind: str, x: Access) -> bool:
    """Wider rows fill a sort's texels, and wider types would make the comparisons long."""
    return kind != "set" and x.shape[1] < 4 and math.prod(x.shape) <= _MOST_ELEMENTS and x.dtype.itemsize < 8


def sweep(launches: Launches, kind: str, x: Access, index: Access, updates: Access) -> Value:
    (rows, columns), (count,) = x.shape, index.shape
    # With parts twice as long as the result, their results take half the memory of the indices.
    length = max(_SHORTEST_PART, ceil_div(2 * rows * columns, _BLOCK) * _BLOCK)
    parts, groups, targets = ceil_div(count, length), ceil_div(rows, 4), launches.traits.tile
    keys = Expression.load(index.broadcast((columns, count))).bind("keys", 2, 1, 1)
    terms = Expression.load(updates.transpose((1, 0))).bind("updates", 2, 1, 1)
    value = launches.emit(
        Sweep(kind, targets, keys.form, terms.form),
        Layout.packed((parts, columns, groups, 4), -1, 2, targets),
        accumulator(x.dtype),
        {},
        {"part_length": length, "count": count},
        keys,
        terms,
        cost=min(length, count) * (8 * targets + 16),
        sampled=None,
    )
    totals = Access.whole(value)
    if parts > 1:
        head, tail = Expression.load(totals), Expression.core(value.dtype)
        totals = Access.whole(reduce(launches, kind, head, totals.shape, [0], tail))
    totals = reshaped(launches, totals, (columns, 4 * groups)).narrow(1, 0, rows).transpose((1, 0))
    steps = (
        Term("load", 0, x.dtype),
        Term("cast", None, value.dtype, (0,)),
        Term("load", 1, value.dtype),
        Term("map", _combination(kind), value.dtype, (1, 2)),
        Term("cast", None, x.dtype, (3,)),
    )
    return map_elements(launches, Expression(steps, (x, totals)), x.shape)


@functools.cache
def _combination(kind: str) -> Elementwise:
    both = combined(kind, "a", "b")
    # A row that met no update keeps even the sign of its zero.
    floats = f"select(equal(floatBitsToUint(b), uvec4(0)), a, {both})" if kind == "sum" else both
    return Elementwise(f"with_{kind}", NotImplemented, {"f": floats, "iub": both})
