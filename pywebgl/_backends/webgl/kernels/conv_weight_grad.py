"""The gradient of a convolution by its weight, in any number of dimensions.

The sum runs over the batch and every output position. It is cut into runs along the last axis; a fragment
adds up a few runs, and a reduction adds up the fragments. Lanes are four output channels, so one texel of
the gradient serves every target. The targets are either input channels or, where there are few of those,
the filter's columns, whose inputs then slide from one to the next instead of being fetched again.

Arrays are viewed as (batch, group, channel, *space), as in `conv`.
"""

import math
from typing import NamedTuple

import numpy as np

from ...._primitives import Shape, Window
from ..storage import Layout, ceil_div
from .access import Access, Value, address
from .conv import window_uniforms
from .expression import Expression
from .glsl import lines, names, parameters
from .launch import Launches
from .map import packed
from .reduce import reduce

_LONGEST_RUN = 256
_FEWEST_TERMS, _MOST_TERMS = 128, 4096  # in one fragment's sum
_WANTED_FRAGMENTS = 8192


class ConvWeightGrad(NamedTuple):
    rank: int
    targets: int
    slide: int | None  # how many of the targets' inputs are new at each column; None: targets are channels
    depthwise: bool
    x_tiled: bool
    grad_tiled: bool

    def glsl(self) -> str:
        last, tile = self.rank - 1, range(self.targets)
        rows = [
            f"""int o{axis} = take_coordinate(index, outputs{axis});
                int at{axis} = o{axis} * stride{axis} + k{axis} * dilation{axis} - padding{axis};
                if (!within(at{axis}, extent{axis})) continue;"""
            for axis in reversed(range(last))
        ]
        x_at = ["index", "group", "kernel" if self.depthwise else "channel", *names("at", last), "column"]
        grad_at = ["index", "group", "kernel", *names("o", last), "first"]
        coordinates = ["part", "group", "kernel", "channel", *names("k", self.rank)]
        return f"""void compute({parameters(coordinates)}) {{
              {lines(f"vec4 sum{t} = vec4(0.0);" for t in tile)}
              int offset = k{last} * dilation{last} - padding{last};
              {self._columns_that_count()}
              ivec2 x_step = {_step("x", 3 + last, self.x_tiled)};
              ivec2 grad_step = {_step("grad", 3 + last, self.grad_tiled)};
              int last_run = min(runs, (part + 1) * runs_in_part);
              for (int run = part * runs_in_part; run < last_run; run++) {{
                int index = run;
                int start = take_coordinate(index, runs_in_row) * {_LONGEST_RUN};
                {lines(rows)}
                int first = max(start, low), end = min(start + {_LONGEST_RUN}, high);
                int column = first * stride{last} + offset;
                ivec2 x_at = ivec2({address("x", x_at, self.x_tiled)});
                ivec2 grad_at = ivec2({address("grad", grad_at, self.grad_tiled)});
                {lines(f"{self._input_type} x{t} = {self._input(t)};" for t in self._carried)}
                for (int o = first; o < end; o++) {{
                  vec4 grad = grad_texel(grad_at.x, grad_at.y);
                  {self._by_channel() if self.slide is None else self._by_column(self.slide)}
                  column += stride{last};
                  x_at += x_step * stride{last};
                  grad_at += grad_step;
                }}
              }}
              {lines(f"store{t}(sum{t});" for t in tile)}
            }}"""

    def _columns_that_count(self) -> str:
        """With one filter column, the padding is left out of the loop instead of being tested in it."""
        last = self.rank - 1
        if self.slide is not None:
            return f"int low = 0, high = outputs{last};"
        return f"""int low = max(0, stride{last} - 1 - offset) / stride{last};
            int high = min(outputs{last}, max(0, extent{last} + stride{last} - 1 - offset) / stride{last});"""

    def _by_channel(self) -> str:
        fetches = [f"vec4 x{j} = x_fetch(texel.x + {j}, texel.y);" for j in range(ceil_div(self.targets, 4))]
        sums = [f"sum{t} += grad * x{t // 4}[{t % 4}];" for t in range(self.targets)]
        return lines(["ivec2 texel = x_locate(x_at.x, x_at.y);", *fetches, *sums])

    def _by_column(self, slide: int) -> str:
        tile = range(self.targets)
        fetches = [f"{self._input_type} x{t} = {self._input(t)};" for t in tile if t not in self._carried]
        sums = [f"sum{t} += grad * x{t};" for t in tile]
        return lines([*fetches, *sums, *(f"x{t} = x{t + slide};" for t in self._carried)])

    @property
    def _carried(self) -> range:
        return range(0 if self.slide is None else self.targets - self.slide)

    @property
    def _input_type(self) -> str:
        return "vec4" if self.depthwise else "float"

    def _input(self, t: int) -> str:
        ahead, last = f"{t} * dilation{self.rank - 1}", self.rank - 1
        at = f"x_at.x + {ahead} * x_step.x, x_at.y + {ahead} * x_step.y"
        inside = f"within(column + {ahead}, extent{last})"
        if self.depthwise:
            return f"select(bvec4({inside}), x_texel({at}), vec4(0.0))"
        return f"mix(0.0, x_value({at}), {inside})"


def _step(name: str, axis: int, tiled: bool) -> str:
    return f"ivec2({name}_element{axis}, {f'{name}_tile{axis}' if tiled else 0})"


def _tiling(channels: int, window: Window, depthwise: bool, most: int) -> tuple[int, int | None]:
    """The number of targets and the `slide` that take the fewest fetches."""
    size, stride, dilation = window.size[-1], window.stride[-1], window.dilation[-1]
    columns = ceil_div(size, ceil_div(size, most))
    slide = min(columns, stride // dilation if stride % dilation == 0 else columns)
    together = min(channels, 8 if most >= 8 else 4 if most >= 4 else 1)  # whole texels of channels
    by_column = channels * ceil_div(size, columns) * (1 + slide)
    by_channel = ceil_div(channels, together) * size * (1 + ceil_div(together, 4))
    if depthwise or by_column < by_channel or together < min(channels, 4):
        return columns, slide
    return together, None


def conv_weight_grad(
    launches: Launches, x: Access, grad: Access, window: Window, groups: int, shape: Shape, tail: Expression
) -> Value:
    rank, depthwise = len(window.size), groups == x.shape[1] == shape[0] > 1
    groups = 1 if depthwise else groups
    x, grad = (a.split((a.shape[0], groups, a.shape[1] // groups, *a.shape[2:])) for a in (x, grad))
    targets, slide = _tiling(shape[1], window, depthwise, launches.traits.targets)
    grad = packed(launches, grad, 2)
    if depthwise or slide is None:
        x = packed(launches, x, 2)

    def layout_of(parts: int) -> Layout:
        whole = (parts, groups, grad.shape[2], *shape[1:])
        return Layout.packed(whole, 2, 3 if slide is None else 3 + rank, targets)

    width = grad.shape[-1]
    rows, runs_in_row = math.prod([grad.shape[0], *grad.shape[3:-1]]), ceil_div(width, _LONGEST_RUN)
    terms = min(max(rows * width * layout_of(1).positions // _WANTED_FRAGMENTS, _FEWEST_TERMS), _MOST_TERMS)
    runs_in_part = ceil_div(terms, min(width, _LONGEST_RUN))
    uniforms = x.uniforms("x") | grad.uniforms("grad") | window_uniforms(window, x.shape[3:])
    uniforms |= {f"outputs{axis}": extent for axis, extent in enumerate(grad.shape[3:])}
    uniforms |= {"runs": rows * runs_in_row, "runs_in_row": runs_in_row, "runs_in_part": runs_in_part}
    sums = launches.emit(
        ConvWeightGrad(rank, targets, slide, depthwise, x.tiled, grad.tiled),
        layout_of(ceil_div(rows * runs_in_row, runs_in_part)),
        np.dtype(np.float32),
        {"x": x.stored, "grad": grad.stored},
        uniforms,
        cost=terms * (4 * targets + 16 * (1 + (slide or 2))),
        multiply_adds=math.prod(grad.shape) * math.prod(shape[1:]),
        sampled=None,
    )
    return reduce(launches, "sum", Expression.load(Access.whole(sums)), sums.layout.shape, [0], tail)
