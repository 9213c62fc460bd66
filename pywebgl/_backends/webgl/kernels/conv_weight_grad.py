"""The gradient of a convolution by its weight, in any number of dimensions.

The sum runs over the batch and every output position. A fragment adds up a few rows, or a stretch of
one row, and a reduction adds up the fragments. Lanes are four output channels, so one texel of
the gradient serves every target. The targets are either input channels or, where there are few of those,
the filter's columns, which share the inputs of neighbouring positions.

Arrays are viewed as (batch, group, channel, *space), as in `conv`.
"""

import math
from typing import NamedTuple

import numpy as np

from ...._ir import Shape, Window
from ..storage import LONGEST_ODD_TILE, Layout, ceil_div
from ..symbols import formula
from .access import Access, Value, address
from .arithmetic import arithmetic
from .conv import window_uniforms
from .expression import Expression, ExpressionForm
from .glsl import lines, names, parameters, scalar_type
from .launch import Launches
from .map import packed
from .parts import Sum, cut_of, summed
from .reduce import accumulator

_FEWEST_TERMS, _MOST_TERMS = 128, 4096  # in one fragment's sum
_WANTED_FRAGMENTS = 8192


class ConvWeightGrad(NamedTuple):
    dtype: np.dtype  # of the sums
    rank: int
    targets: int
    stride: int
    dilation: int | None  # between the targets' filter columns; None: the targets are channels
    columns: tuple[int, ...]  # how many each loop takes at a time; a second loop takes what is left
    depthwise: bool
    x_tiled: bool
    grad_tiled: bool
    tail: ExpressionForm

    def glsl(self) -> str:
        numbers, last, tile = arithmetic(self.dtype), self.rank - 1, range(self.targets)
        rows = [
            f"""int o{axis} = take_coordinate(index, outputs{axis});
                int at{axis} = o{axis} * stride{axis} + k{axis} * dilation{axis} - padding{axis};
                if (!within(at{axis}, extent{axis})) continue;"""
            for axis in reversed(range(last))
        ]
        x_at = ["index", "group", "kernel" if self.depthwise else "channel", *names("at", last), "0"]
        grad_at = ["index", "group", "kernel", *names("o", last), "0"]
        coordinates = ["part", "group", "kernel", "channel", *names("k", self.rank)]
        return f"""{self.tail.glsl()}

            void compute({parameters(coordinates)}) {{
              {lines(numbers.begin_sum(f"sum{t}", "0.0") for t in tile)}
              int offset = k{last} * dilation{last} - padding{last};
              int band = first_part + part;
              int first = take_coordinate(band, part_count1) * part_length1 * {self.columns[0]};
              int end = min(first + part_length1 * {self.columns[0]}, outputs{last});
              int last_row = min(rows, (band + 1) * part_length0);
              for (int row = band * part_length0; row < last_row; row++) {{
                int index = row, o = first;
                {lines(rows)}
                ivec2 x_row = ivec2({address("x", x_at, self.x_tiled)});
                ivec2 grad_row = ivec2({address("grad", grad_at, self.grad_tiled)});
                {lines(map(self._loop, self.columns))}
              }}
              tail_begin({", ".join(coordinates)});
              {lines(f"store{t}(tail({numbers.sum(f'sum{t}')}, {t}));" for t in tile)}
            }}"""

    def _loop(self, count: int) -> str:
        """Several columns at a time, because SwiftShader pays dearly for each write to a sum."""
        columns, tile, gap = range(count), range(self.targets), self.dilation or 0
        grads = [self._at("grad", f"(o + {j})", self.grad_tiled) for j in columns]
        inputs = sorted({j * self.stride + t * gap for j in columns for t in tile})

        numbers = arithmetic(self.dtype)

        def term(j: int, t: int) -> tuple[str, str]:
            x = f"x{j * self.stride + t * gap}"
            return f"grad{j}", numbers.element(f"{x}_{t // 4}", t % 4) if self.dilation is None else x

        return f"""for (; o + {count} <= end; o += {count}) {{
              int column = o * {self.stride} + offset;
              {lines(f"{numbers.vector} grad{j} = grad_texel({at});" for j, at in enumerate(grads))}
              {lines(f"bool inside{j} = within(column + {j}, extent{self.rank - 1});" for j in inputs)}
              {lines(map(self._input, inputs))}
              {lines(numbers.add_products(f"sum{t}", [term(j, t) for j in columns]) for t in tile)}
            }}"""

    def _input(self, j: int) -> str:
        at = self._at("x", f"(column + {j})", self.x_tiled)

        numbers, scalar = arithmetic(self.dtype), scalar_type(self.dtype)

        def padded(name: str, fetch: str) -> str:
            return f"{numbers.vector} {name} = {fetch};\n{name} = {numbers.or_zero(f'inside{j}', name)};"

        if self.depthwise:
            return padded(f"x{j}", f"x_texel({at})")
        if self.dilation is not None:
            return f"{scalar} x{j} = x_value({at});\nx{j} = inside{j} ? x{j} : {scalar}(0);"
        blocks = [
            padded(f"x{j}_{b}", f"x_fetch(texel{j}.x + {b}, texel{j}.y)")
            for b in range(ceil_div(self.targets, 4))
        ]
        return lines([f"ivec2 texel{j} = x_locate({at});", *blocks])

    def _at(self, name: str, column: str, tiled: bool) -> str:
        axis = self.rank + 2
        tile = f"{name}_row.y + {column} * {name}_tile{axis}" if tiled else "0"
        return f"{name}_row.x + {column} * {name}_element{axis}, {tile}"


def _tiling(channels: int, window: Window, depthwise: bool, most: int) -> tuple[int, int | None]:
    """The number of targets and the template's `dilation` that take the fewest fetches."""
    size, stride, dilation = window.size[-1], window.stride[-1], window.dilation[-1]
    taps = most if size > LONGEST_ODD_TILE else ceil_div(size, ceil_div(size, most))
    unshared = min(taps, stride // dilation if stride % dilation == 0 else taps)
    together = min(channels, 8 if most >= 8 else 4 if most >= 4 else 1)  # whole texels of channels
    by_column = channels * ceil_div(size, taps) * (1 + unshared)
    by_channel = ceil_div(channels, together) * size * (1 + ceil_div(together, 4))
    if depthwise or by_column < by_channel or together < min(channels, 4):
        return taps, dilation
    return together, None


def conv_weight_grad(
    launches: Launches, x: Access, grad: Access, window: Window, groups: int, shape: Shape, tail: Expression
) -> Value:
    rank, depthwise = len(window.size), groups == x.shape[1] == shape[0] > 1
    groups = 1 if depthwise else groups
    x, grad = (a.split((a.shape[0], groups, a.shape[1] // groups, *a.shape[2:])) for a in (x, grad))
    dtype = accumulator(grad.dtype)
    numbers = arithmetic(dtype)
    targets, dilation = _tiling(shape[1], window, depthwise, 1 if numbers.is_long else launches.traits.tile)
    grad = packed(launches, grad, 2)
    if depthwise or dilation is None:
        x = packed(launches, x, 2)

    def layout_of(parts: int) -> Layout:
        whole = (parts, groups, grad.shape[2], *shape[1:])
        return Layout.packed(whole, 2, 3 if dilation is None else 3 + rank, targets)

    width, rows, fragments = (
        grad.shape[-1],
        math.prod([grad.shape[0], *grad.shape[3:-1]]),
        layout_of(1).positions,
    )
    sevens = width % 7 == 0 and (launches.traits.has_few_lanes or fragments * rows >= launches.traits.lanes)
    columns = (1,) if numbers.is_long else (7,) if sevens else (4,) if width % 4 == 0 else (4, 1)
    work = Sum(
        fragments,
        loops=(rows, ceil_div(width, columns[0])),
        cost=rows * width * (4 * targets + 48 + numbers.product_cost),
        multiply_adds=math.prod(grad.shape) * math.prod(shape[1:]),
        longest=_most_steps(fragments, rows, width, columns[0]),
    )
    cut = cut_of(launches.traits, work)
    layout = layout_of(cut.abreast)
    uniforms = x.uniforms("x") | grad.uniforms("grad") | window_uniforms(window, x.shape[3:]) | {"rows": rows}
    uniforms |= {f"outputs{axis}": extent for axis, extent in enumerate(grad.shape[3:])}

    def launch(first_part: int, adding: Expression) -> Value:
        after = adding.bind("tail", len(layout.shape), 2, layout.tile)
        form = (dtype, rank, targets, window.stride[-1], dilation, columns, depthwise, x.tiled, grad.tiled)
        return launches.emit(
            ConvWeightGrad(*form, after.form),
            layout,
            dtype,
            {"x": x.stored, "grad": grad.stored},
            uniforms | cut.uniforms(first_part),
            after,
            cost=cut.cost,
            multiply_adds=cut.multiply_adds,
            sampled=None,
        )

    return summed(launches, cut, launch, 0, dtype, tail)


@formula
def _most_steps(fragments: int, rows: int, width: int, columns: int) -> int:
    """Short sums are accurate, and keep what they read in the cache on any device."""
    terms = min(max(rows * width * fragments // _WANTED_FRAGMENTS, _FEWEST_TERMS), _MOST_TERMS)
    if width > 2 * terms or width > _MOST_TERMS:
        return ceil_div(min(2 * terms, _MOST_TERMS), columns)
    return ceil_div(terms, width) * ceil_div(width, columns)
