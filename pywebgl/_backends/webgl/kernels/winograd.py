"""Winograd's F(4, 3) down the rows, for filters three rows high: half the fetches and multiplies.

Each six input rows are mixed into six planes, each plane is convolved directly with a filter one row
high, and the six results are mixed into four output rows. Transforming the columns as well saves more
multiplies, but fewer fetches, and costs accuracy.
"""

import math
from typing import NamedTuple

from ...._primitives import Shape, Window
from ...._primitives.dtypes import FLOAT32
from ..storage import Layout, ceil_div
from .access import Access, Value
from .conv import direct, weights_in_order
from .expression import Expression, ExpressionForm
from .glsl import lines, literal, names, parameters
from .launch import Launches, Method

Matrix = tuple[tuple[float, ...], ...]

# For the points 0, 1, -1, 2, -1/2 and infinity, which lose less than the usual 0, ±1, ±2.
_POINTS = (0, 1, -1, 2, -0.5)
_PLANES, _ROWS = 6, 4
_MIX_INPUTS: Matrix = (
    (1, 1.5, -2, -1.5, 1, 0),
    (0, -1, -2.5, -0.5, 1, 0),
    (0, 1, 0.5, -2.5, 1, 0),
    (0, -0.5, -1, 0.5, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 1, 1.5, -2, -1.5, 1),
)
_MIX_WEIGHTS: Matrix = (
    *(tuple(p**k / math.prod(p - q for q in _POINTS if q != p) for k in range(3)) for p in _POINTS),
    (0, 0, 1),
)
_MIX_OUTPUTS: Matrix = tuple((*(p**row for p in _POINTS), row == _ROWS - 1) for row in range(_ROWS))


class Mix(NamedTuple):
    """Writes `matrix` times the head's first few steps, one row of it to each target."""

    matrix: Matrix
    head: ExpressionForm
    tail: ExpressionForm

    def glsl(self) -> str:
        coordinates, row = names("i", self.head.rank), f"i{self.head.rank - 2}"
        start = [
            f"{name} / {_ROWS}" if name == row and self.matrix == _MIX_OUTPUTS else name
            for name in coordinates
        ]
        steps = [f"head({j})" for j in range(len(self.matrix[0]))]
        if self.matrix == _MIX_INPUTS:
            steps = _zero_padded(steps, row)
        sums = [_weighted(factors, "d") for factors in self.matrix]
        return f"""{self.head.glsl()}

            {self.tail.glsl()}

            void compute({parameters(coordinates)}) {{
              head_begin({", ".join(start)});
              {lines(f"vec4 d{j} = {step};" for j, step in enumerate(steps))}
              tail_begin({", ".join(coordinates)});
              {lines(f"store{t}(tail({total}, {t}));" for t, total in enumerate(sums))}
            }}"""


class Remix(NamedTuple):
    """One layer's output mix and tail, then the next one's input mix, with nothing stored between them.

    A band's six input rows are the last output row of the band above, its own four, and the first below.
    """

    head: ExpressionForm
    tail: ExpressionForm

    def glsl(self) -> str:
        coordinates, row = names("i", self.head.rank), f"i{self.head.rank - 2}"

        def at(rows: str) -> str:
            return ", ".join(rows if name == row else name for name in coordinates)

        def planes(name: str, band: str, needed: range) -> str:
            return lines([f"head_begin({at(band)});", *(f"vec4 {name}{j} = head({j});" for j in needed)])

        outputs = [
            _weighted(_MIX_OUTPUTS[-1], "above"),
            *(_weighted(factors, "own") for factors in _MIX_OUTPUTS),
            _weighted(_MIX_OUTPUTS[0], "below"),
        ]
        rows = _zero_padded([f"tail({total}, {j})" for j, total in enumerate(outputs)], row)
        return f"""{self.head.glsl()}

            {self.tail.glsl()}

            void compute({parameters(coordinates)}) {{
              {planes("above", f"{row} - 1", range(1, _PLANES))}
              {planes("own", row, range(_PLANES))}
              {planes("below", f"{row} + 1", range(_PLANES - 1))}
              tail_begin({at(f"{row} * {_ROWS} - 1")});
              {lines(f"vec4 d{j} = {value};" for j, value in enumerate(rows))}
              {lines(f"store{t}({_weighted(factors, 'd')});" for t, factors in enumerate(_MIX_INPUTS))}
            }}"""


def _weighted(factors: tuple[float, ...], name: str) -> str:
    return " + ".join(
        f"{name}{j}" if k == 1 else f"{literal(k, FLOAT32)} * {name}{j}" for j, k in enumerate(factors) if k
    )


def _zero_padded(rows: list[str], band: str) -> list[str]:
    return [
        f"select(bvec4(within({band} * {_ROWS} - padding + {j}, extent)), {row}, vec4(0))"
        for j, row in enumerate(rows)
    ]


def applies(launches: Launches, x: Access, w: Access, window: Window) -> bool:
    return (
        launches.traits.targets >= _PLANES
        and x.dtype.kind == "f"
        and x.shape[1] == 1
        and x.shape[2] == w.shape[2]
        and len(window.size) > 1
        and (window.size[-2], window.stride[-2], window.dilation[-2], max(window.spread)) == (3, 1, 1, 1)
    )


def pays(launches: Launches, w: Access, shape: Shape) -> bool:
    """Whether the two more passes are known to cost less than they save.

    Small maps gain less, and belong to layers whose weights are too large to double.
    """
    _, outputs, inputs, *_ = w.shape
    return launches.traits.software and shape[-2] >= 14 and inputs * outputs >= 16 * (inputs + outputs)


def conv(
    launches: Launches, x: Access, w: Access, window: Window, method: Method, shape: Shape, tail: Expression
) -> Value:
    row = len(shape) - 2
    tiles = ceil_div(shape[row], _ROWS)
    plain = Expression.core(FLOAT32)

    planes = _input_planes(launches, x, window.padding[-2], tiles)

    taps = weights_in_order(w)
    order = list(range(len(taps.shape)))
    order[0], order[-4] = order[-4], 0
    taps = taps.transpose(order)
    layout = Layout.packed((_PLANES, *taps.shape[1:]), -1, 0, _PLANES)
    weights = _mix(launches, _MIX_WEIGHTS, taps, 0, layout, plain, {})

    flat = window._replace(
        size=(*window.size[:-2], 1, window.size[-1]), padding=(*window.padding[:-2], 0, window.padding[-1])
    )
    mixed = (shape[0], _PLANES, *shape[2:row], tiles, shape[-1])
    sums = Access.whole(direct(launches, Access.whole(planes), weights, flat, method, mixed, plain))
    result = _mix(launches, _MIX_OUTPUTS, sums, 1, Layout.packed(shape, 2, row, _ROWS), tail, {})
    launches.unmixed[result] = (sums, tail)
    return result


def _input_planes(launches: Launches, x: Access, padding: int, tiles: int) -> Value:
    rank, row = len(x.shape), len(x.shape) - 2
    shape = (x.shape[0], _PLANES, *x.shape[2:row], tiles, x.shape[-1])
    layout, bounds = Layout.packed(shape, 2, 1, _PLANES), {"padding": padding, "extent": x.shape[row]}
    if x.stored in launches.unmixed and padding == 1 and x == Access.whole(x.stored) and not x.stored.fixed:
        sums, tail = launches.unmixed[x.stored]
        before, between = Expression.load(sums).bind("head", rank, 2, 1), tail.bind("tail", rank, 2, row)
        template = Remix(before.form, between.form)
        return launches.emit(template, layout, FLOAT32, {}, bounds, before, between, cost=160)

    # Overlapping bands of rows: the group axis walks within a band, and the row axis from band to band.
    strides = list(x.strides)
    strides[1], strides[row] = strides[row], (strides[row][0] * _ROWS, strides[row][1] * _ROWS)
    bands = x.narrow(row, -padding, x.shape[row])._replace(shape=shape, strides=tuple(strides))
    return _mix(launches, _MIX_INPUTS, bands, 1, layout, Expression.core(FLOAT32), bounds)


def _mix(
    launches: Launches,
    matrix: Matrix,
    source: Access,
    walk: int,
    layout: Layout,
    tail: Expression,
    uniforms: dict[str, int],
) -> Value:
    rank, lane = len(layout.shape), layout.order[-1]
    before = Expression.load(source).bind("head", rank, lane, walk)
    after = tail.bind("tail", rank, lane, layout.tile)
    return launches.emit(
        Mix(matrix, before.form, after.form), layout, tail.dtype, {}, uniforms, before, after
    )
