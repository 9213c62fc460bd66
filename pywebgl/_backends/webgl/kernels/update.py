"""Writing one array into a region of another.

A small region is drawn as points, one to a texel, into a texture that already holds the old values, so the
cost is the region's alone. A region that covers texels only in part has a point for each element, and a
draw for each of the four lanes with the other three masked. A large region is cheaper as one whole pass.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...._ir import Elementwise, Shape
from ...._ir.dtypes import BOOL
from ...._ir.elementwise import SELECT
from ..storage import Layout
from .access import STILL, Access, Value, address, merge_axes
from .expression import Expression, ExpressionForm, Term
from .glsl import lines, names
from .launch import Launches
from .map import flattened, map_elements, map_into, reshaped
from .shader import WHOLE_TEXELS

_TEXELS_FOR_A_POINT = 16  # that a whole pass writes in the time of one point
_EVERY_LANE = 0b1111
_SMALL = 4096  # elements, for which any one draw costs the same
_WITHIN = Elementwise("within", NotImplemented, {"i": "lessThan(uvec4(a), uvec4(b))"}, predicate=True)


class Offset(NamedTuple):
    """A scalar on the GPU, which moves the region along an axis."""

    axis: int
    amount: Access


class Update(NamedTuple):
    part: ExpressionForm
    whole_texels: bool
    offset_tiled: bool | None  # None if there is no offset

    def glsl(self) -> str:
        coordinates = names("i", self.part.rank)
        last, step = coordinates[-1], 4 if self.whole_texels else 1
        taken = [f"int i{at} = take_coordinate(index, count{at});" for at in range(self.part.rank - 1, 0, -1)]
        unpack = lines([*taken, "int i0 = index;", f"{last} *= {step};"])
        moved = f"""int offset = offset_value({address("offset", coordinates, bool(self.offset_tiled))});
              if (offset < offset_least || offset > offset_most) return -1;
              element += offset * offset_stride;"""
        bits = "bits_of(part(0))"
        if self.part.steps[-1].dtype.itemsize == 8:
            bits_type, bits = "wide4", bits if self.whole_texels else f"wide4_of(lane_of({bits}, 0))"
        else:
            bits_type, bits = "uvec4", bits if self.whole_texels else f"{bits}.xxxx"
        return f"""{self.part.glsl()}

            int destination(int index) {{
              {unpack}
              int element = ivec2({address("region", coordinates, False)}).x;
              {"" if self.offset_tiled is None else moved}
              return element;
            }}

            {bits_type} content(int index) {{
              {unpack}
              part_begin({", ".join(coordinates)});
              return {bits};
            }}"""


def update(
    launches: Launches,
    base: Access,
    part: Expression,
    shape: Shape,
    starts: Sequence[int],
    offset: Offset | None,
) -> Value:
    """`base` with `part`, which has `shape`, at `starts`."""
    region = _row_major(base.shape).slice(starts, [1] * len(shape), shape)
    moves = offset and _Moves(
        offset.amount.broadcast(shape),
        math.prod(base.shape[offset.axis + 1 :]),
        -starts[offset.axis],
        base.shape[offset.axis] - shape[offset.axis] - starts[offset.axis],
    )
    points, size = _Points.covering(region, part, moves), math.prod(base.shape)
    if offset is None and (size <= _SMALL or 4 * points.cost > size):
        return _in_one_pass(launches, base, part, shape, starts)
    old = flattened(launches, base)
    if any(access.value is old.value for access in (*part.loads, *part.tables)):
        part = _stored(launches, part, shape)  # a texture cannot be read while it is drawn to
    return points.drawn(launches, _to_draw_over(launches, old), part)


def with_rows(launches: Launches, base: Access, index: Access, rows: Access) -> Value:
    """The matrix `base` with `rows[i]` at `index[i]`. Points are drawn in order: the last of equals wins."""
    part, into = Expression.load(rows), _to_draw_over(launches, flattened(launches, base))
    return _row_points(base.shape, index, part).drawn(launches, into, part)


def cost_of_rows(shape: Shape, index: Access) -> int:
    """Of `with_rows` for a matrix of this shape, in the texels that a whole pass writes in that time."""
    return _row_points(shape, index, Expression(())).cost


def _row_major(shape: Shape) -> Access:
    return Access(None, shape, tuple([(math.prod(shape[axis + 1 :]), 0) for axis in range(len(shape))]))


class _Moves(NamedTuple):
    """Each element goes `amount * stride` further, or is dropped if its amount is out of range."""

    amount: Access
    stride: int
    least: int
    most: int


class _Points(NamedTuple):
    region: Access  # of the flat array, with as few axes as may be
    moves: _Moves | None
    lanes: int  # as in `Launch`

    @staticmethod
    def covering(region: Access, part: Expression, moves: _Moves | None) -> "_Points":
        shape, amounts = region.shape, [moves.amount] if moves else []
        runs = merge_axes(shape, [region, *amounts, *part.loads], [None] * len(shape))
        merged = tuple([math.prod([shape[axis] for axis in run]) for run in runs]) or (1,)
        region, moves = region.split(merged), moves and moves._replace(amount=moves.amount.split(merged))
        *outer, inner = [stride for stride, _ in region.strides]
        lane = region.origin[0] % 4
        if any(n % 4 for n in outer) or (moves and moves.stride % 4):
            return _Points(region, moves, _EVERY_LANE)
        if inner == 1 and merged[-1] % 4 == 0 and lane == 0:
            return _Points(region, moves, WHOLE_TEXELS)
        return _Points(region, moves, _EVERY_LANE if inner % 4 else 1 << lane)

    @property
    def number(self) -> int:
        return math.prod(self.region.shape) // (4 if self.lanes == WHOLE_TEXELS else 1)

    @property
    def cost(self) -> int:
        return _TEXELS_FOR_A_POINT * self.number * (4 if self.lanes == _EVERY_LANE else 1)

    def drawn(self, launches: Launches, into: Value, part: Expression) -> Value:
        region, moves, whole = self.region, self.moves, self.lanes == WHOLE_TEXELS
        view = region.shape if whole else (*region.shape, 1)
        part = part.viewed(lambda access: reshaped(launches, access, view))
        bound = part.bind("part", len(view), len(view) - 1)
        uniforms = region.split(view).uniforms("region")
        uniforms |= {f"count{axis}": n for axis, n in enumerate((*view[:-1], view[-1] // 4 if whole else 1))}
        inputs = {}
        if moves is not None:
            inputs["offset"] = moves.amount.stored
            uniforms |= moves.amount.split(view).uniforms("offset")
            uniforms |= {
                "offset_stride": moves.stride,
                "offset_least": moves.least,
                "offset_most": moves.most,
            }
        template = Update(bound.form, whole, moves and moves.amount.tiled)
        return launches.emit_points(template, into, self.number, self.lanes, inputs, uniforms, bound)


def _row_points(shape: Shape, index: Access, part: Expression) -> _Points:
    (rows, columns), (count,) = shape, index.shape
    region = _row_major((columns,)).broadcast((count, columns))
    amounts = index.split((count, 1)).broadcast((count, columns))
    return _Points.covering(region, part, _Moves(amounts, columns, 0, rows - 1))


def _to_draw_over(launches: Launches, old: Access) -> Value:
    """A copy of a flat view. Lowering draws over the original instead, if this is its last use."""
    into = map_into(launches, Expression.load(old), Layout.flat(old.shape[0]))
    if old.stored.drawn.layout.targets == 1 and old.stored.layout.positions == into.layout.positions:
        launches.originals[into] = old.stored
    return into


def _stored(launches: Launches, part: Expression, shape: Shape) -> Expression:
    return Expression.load(reshaped(launches, Access.whole(map_elements(launches, part, shape)), shape))


def _in_one_pass(
    launches: Launches, base: Access, part: Expression, shape: Shape, starts: Sequence[int]
) -> Value:
    """The part is worked out everywhere, and chosen where every coordinate is within the region."""
    if len(part.steps) > 1 and math.prod(base.shape) > max(_SMALL, 4 * math.prod(shape)):
        part = _stored(launches, part, shape)
    back, ones = [-start for start in starts], [1] * len(shape)
    part = part.viewed(lambda access: access.slice(back, ones, base.shape))
    steps, loads, result = list(part.steps), list(part.loads), len(part.steps) - 1

    def add(step: Term) -> int:
        steps.append(step)
        return len(steps) - 1

    def load(access: Access) -> int:
        loads.append(access)
        return add(Term("load", len(loads) - 1, access.dtype))

    old = load(base)
    for axis, size in enumerate(shape):
        if size < base.shape[axis]:
            coordinate = load(Access.iota(base.shape, axis).slice(back, ones, base.shape))
            limit = load(Access(None, base.shape, (STILL,) * len(shape), (size, 0)))
            inside = add(Term("map", _WITHIN, BOOL, (coordinate, limit)))
            result = add(Term("map", SELECT, base.dtype, (inside, result, old)))
    if result != len(steps) - 1:  # the region is the whole
        return map_elements(launches, part, base.shape)
    return map_elements(launches, part._replace(steps=tuple(steps), loads=tuple(loads)), base.shape)
