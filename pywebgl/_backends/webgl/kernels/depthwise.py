"""Depthwise convolution of an input whose lanes run along its rows, as those of an uploaded picture do.

No channel meets another, so nothing is gained by a copy that puts them side by side, and that copy would
take longer than the work. A fragment computes four columns of several rows, one row to each target.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ...._ir import Shape, Window
from ..storage import Layout, ceil_div
from .access import Access, Value, address
from .arithmetic import arithmetic
from .expression import Expression, ExpressionForm
from .glsl import lines
from .launch import Launches, Method
from .map import packed
from .parts import Sum, best_tile

_MOST_TAPS = 25  # all are unrolled
_MOST_TEXELS = 64  # that the tallest tile reads


class Depthwise(NamedTuple):
    dtype: np.dtype
    rows: int
    window: Window
    x_tiled: bool
    w_tiled: bool
    tail: ExpressionForm

    def glsl(self) -> str:
        numbers, window, tile = arithmetic(self.dtype), self.window, range(self.rows)
        (height, width), vector = window.size, numbers.vector
        rows, texels = _reach(window, self.rows)
        statements = []
        for j, k in itertools.product(range(height), range(0, width, 4)):
            place = address("w", ["channel", str(j), str(k)], self.w_tiled)
            statements.append(f"{vector} w{j}_{k // 4} = w_texel({place});")
        for at, texel in enumerate(texels):
            statements.append(
                f"bvec4 across{at} = lessThan(uvec4(left + {4 * texel} + LANES), uvec4(extent1));"
            )
        for row in rows:
            start = address("x", ["n", "0", "channel", f"(top + {row})", "left"], self.x_tiled)
            statements.append(f"ivec2 start{row} = x_locate({start});")
            statements.append(f"bvec4 inside{row} = bvec4(within(top + {row}, extent0));")
            for at, texel in enumerate(texels):
                value, used = (
                    f"x_fetch(start{row}.x + {texel}, start{row}.y)",
                    f"both(inside{row}, across{at})",
                )
                statements.append(f"{vector} x{row}_{at} = select({used}, {value}, {numbers.of('0')});")
            for t, j in itertools.product(tile, range(height)):
                if t * window.stride[0] + j * window.dilation[0] == row:
                    statements.append(numbers.add_products(f"sum{t}", self._products(row, j, texels)))
        return f"""{self.tail.glsl()}

            void compute(int n, int group, int channel, int row, int column) {{
              int top = row * {window.stride[0]} - padding0, left = column * {window.stride[1]};
              {lines(numbers.begin_sum(f"sum{t}") for t in tile)}
              {lines(statements)}
              tail_begin(n, group, channel, row, column);
              {lines(f"store{t}(tail(sum{t}, {t}));" for t in tile)}
            }}"""

    def _products(self, row: int, j: int, texels: list[int]) -> list[tuple[str, str]]:
        """Of an input row with the filter's row `j`."""
        numbers = arithmetic(self.dtype)
        return [
            (
                numbers.of(*[numbers.lane(f"x{row}_{texels.index(at // 4)}", at % 4) for at in columns]),
                numbers.lane(f"w{j}_{k // 4}", k % 4),
            )
            for k, columns in enumerate(_columns(self.window))
        ]


def _columns(window: Window) -> list[list[int]]:
    """For each column of the filter, those of the input that the four lanes read."""
    starts = [k * window.dilation[1] - window.padding[1] for k in range(window.size[1])]
    return [[start + lane * window.stride[1] for lane in range(4)] for start in starts]


def _reach(window: Window, tile: int) -> tuple[list[int], list[int]]:
    """The rows of the input that a tile reads, and the texels of each."""
    rows = {t * window.stride[0] + j * window.dilation[0] for t in range(tile) for j in range(window.size[0])}
    return sorted(rows), sorted({at // 4 for columns in _columns(window) for at in columns})


def _in_two_dimensions(window: Window) -> Window:
    if len(window.size) == 2:
        return window
    return Window(*[(usual, *field) for usual, field in zip((1, 1, 0, 1, 1), window, strict=True)])


def methods_along_rows(launches: Launches, x: Access, window: Window, shape: Shape) -> list[Method]:
    """There are none unless this kernel suits `x`, which is (batch, 1, channel, *space)."""
    if not (
        x.is_packed(-1)
        and x.dtype.itemsize < 8
        and len(window.size) <= 2
        and max(window.spread) == 1
        and math.prod(window.size) <= _MOST_TAPS
        and math.prod(map(len, _reach(_in_two_dimensions(window), 8))) <= _MOST_TEXELS
    ):
        return []
    widest = launches.tile_width(math.prod(shape[3:-1]))
    rows = best_tile(launches.traits, widest, lambda rows: _work(window, rows, shape))
    return [Method("along rows", count, 1, launches.traits.sampled) for count in (rows, ceil_div(rows, 2))]


def _work(window: Window, rows: int, shape: Shape) -> Sum:
    window, height = _in_two_dimensions(window), math.prod(shape[3:-1])
    fragments = math.prod(shape[:3]) * ceil_div(height, rows) * ceil_div(shape[-1], 4)
    cost = 16 * math.prod(map(len, _reach(window, rows))) + 4 * rows * math.prod(window.size)
    return Sum(fragments, (1,), cost, math.prod(shape) * math.prod(window.size), 1)


def depthwise(
    launches: Launches, method: Method, x: Access, w: Access, window: Window, shape: Shape, tail: Expression
) -> Value:
    work, rows = _work(window, method.targets, shape), method.targets
    if len(window.size) == 1:
        x, shape = x.split((*x.shape[:3], 1, x.shape[3])), (*shape[:3], 1, shape[3])
        window, tail = _in_two_dimensions(window), tail.viewed(lambda access: access.split(shape))
    w = packed(launches, w.split((shape[2], *window.size)), -1)
    layout = Layout.packed(shape, -1, 3, rows)
    after = tail.bind("tail", 5, 4, layout.tile)
    unrolled = window._replace(padding=(0, window.padding[1]))
    return launches.emit(
        Depthwise(x.dtype, rows, unrolled, x.tiled, w.tiled, after.form),
        layout,
        tail.dtype,
        {"x": x.stored, "w": w.stored},
        x.uniforms("x")
        | w.uniforms("w")
        | {"extent0": x.shape[3], "extent1": x.shape[4], "padding0": window.padding[0]},
        after,
        cost=work.cost,
        multiply_adds=work.multiply_adds,
        sampled=method.sampled,
    )
