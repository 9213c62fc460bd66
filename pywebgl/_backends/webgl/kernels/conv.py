"""Direct convolution in any number of dimensions.

A fragment computes four output channels at several neighbouring columns, one column to each target. For
each filter row and four input channels it fetches the input columns once, and applies each weight texel
to the whole tile. Wide or sparse filters, and transposed convolutions, loop over filter columns instead.

Arrays are viewed as (batch, group, channel, *space). The depthwise form has one group, and its lanes
do not mix.
"""

import math
from typing import NamedTuple

import numpy as np

from ...._primitives import Shape, Window
from ..storage import Layout, ceil_div
from .access import Access, Value, address
from .expression import Expression, ExpressionForm
from .glsl import lines, names, parameters, vector_type
from .launch import MOST_ROUNDS, Launches
from .map import copied, map_elements, reshaped
from .matmul import multiply_add
from .reduce import accumulator
from .sums import sum_of

_WIDEST_UNROLLED = 7


class Conv(NamedTuple):
    dtype: np.dtype
    columns: int
    stride: int
    taps: tuple[int, ...]  # the offsets of the filter columns that are unrolled
    loop_columns: bool
    transposed: bool  # the output has one more axis, the column's phase, and a tile keeps to one phase
    padded: bool  # along the columns
    depthwise: bool
    whole_blocks: bool  # there are at least four input channels
    odd_channels: int
    x_tiled: bool
    tail: ExpressionForm

    @property
    def _last(self) -> int:
        return self.tail.rank - 4 - self.transposed

    @property
    def _offsets(self) -> list[int]:
        return sorted({t * self.stride + tap for t in range(self.columns) for tap in self.taps})

    def glsl(self) -> str:
        vector, last, tile = vector_type(self.dtype), self._last, range(self.columns)
        coordinates = ["n", "group", "channel", *names("o", last + 1), *["phase"] * self.transposed]
        starts = [f"o{axis}" for axis in range(last)]
        starts.append(f"(o{last} * spread{last} + phase)" if self.transposed else f"o{last}")
        looped = range(last + self.loop_columns)
        weight_row = " + ".join(["filter_start", *(f"k{axis} * weight_step{axis}" for axis in looped)])
        return f"""{self.tail.glsl()}

            void compute({parameters(coordinates)}) {{
              {lines(f"{vector} sum{t} = {vector}(0);" for t in tile)}
              int filter_start = (group * output_blocks + (channel >> 2)) * filter_length;
              {lines(f"int start{axis} = {at} * stride{axis} - padding{axis};" for axis, at in enumerate(starts))}
              {"" if self.loop_columns else self._find_columns(f"start{last}")}
              {lines(map(self._open_loop, looped))}
                int row = {" + ".join(["0", *(f"at{axis} * row_step{axis}" for axis in range(last))])};
                int weight_row = {weight_row};
                {self._channels()}
              {lines("}" for _ in looped)}
              tail_begin({", ".join(coordinates)});
              {lines(f"store{t}(tail(sum{t}, {t}));" for t in tile)}
            }}"""

    def _open_loop(self, axis: int) -> str:
        k, spot = f"k{axis}", f"start{axis} + k{axis} * dilation{axis}"
        if self.transposed:
            first = f"first_tap(start{axis}, dilation{axis}, spread{axis}, tap_step{axis}, size{axis})"
            loop = f"for (int {k} = {first}; {k} < size{axis}; {k} += tap_step{axis}) {{"
            spot = f"exact_quotient({spot}, spread{axis})"
        else:
            loop = f"for (int {k} = 0; {k} < size{axis}; {k}++) {{"
        then = (
            self._find_columns(f"at{axis}")
            if axis == self._last
            else f"if (!within(at{axis}, extent{axis})) continue;"
        )
        return f"{loop}\nint at{axis} = {spot};\n{then}"

    def _find_columns(self, first: str) -> str:
        statements = []
        for j in self._offsets:
            at = ["n", "group", "channel" if self.depthwise else "0", *["0"] * self._last, f"({first} + {j})"]
            statements.append(f"ivec2 column{j} = x_locate({address('x', at, self.x_tiled)});")
            if self.padded:
                statements.append(f"bvec4 inside{j} = bvec4(within({first} + {j}, extent{self._last}));")
        return lines(statements)

    def _channels(self) -> str:
        if self.depthwise:
            return self._block("0", 1)
        loop = f"for (int block = 0; block < input_blocks; block++) {{\n{self._block('block', 4)}\n}}"
        rest = f"{{\n{self._block('input_blocks', self.odd_channels)}\n}}"
        return lines([loop] * self.whole_blocks + [rest] * bool(self.odd_channels))

    def _block(self, block: str, channels: int) -> str:
        """One filter row over up to four input channels. Lanes past them are never used."""
        vector = vector_type(self.dtype)
        statements = [f"int x_at = row + {block};", f"int weight_at = weight_row + 4 * {block};"]
        for j in self._offsets:
            value = f"x_fetch(column{j}.x + x_at, column{j}.y)"
            statements.append(
                f"{vector} x{j} = {f'select(inside{j}, {value}, {vector}(0))' if self.padded else value};"
            )
        for k, tap in enumerate(self.taps):
            at = f"weight_at + {k} * weight_step{self._last}" if k else "weight_at"
            statements += [f"{vector} w{k}_{c} = w_fetch({at} + {c}, 0);" for c in range(channels)]
            for t in range(self.columns):
                x = f"x{t * self.stride + tap}"
                if self.depthwise:
                    statements.append(f"sum{t} += w{k}_0 * {x};")
                elif channels == 4:
                    statements.append(multiply_add(f"sum{t}", f"w{k}_", x, self.dtype))
                else:
                    statements.append(
                        f"sum{t} += {' + '.join(f'w{k}_{c} * {x}[{c}]' for c in range(channels))};"
                    )
        return lines(statements)


def conv(
    launches: Launches, x: Access, w: Access, window: Window, groups: int, shape: Shape, tail: Expression
) -> Value:
    batch, channels, *space = x.shape
    depthwise = groups == channels == shape[1] > 1
    groups = 1 if depthwise else groups
    x = x.split((batch, groups, channels // groups, *space))
    if not x.is_packed(2) or any(tile for _, tile in x.strides[3:-1]):
        x = copied(launches, x, Layout.packed(x.shape, 2))
    w = w.split((groups, shape[1] // groups, *w.shape[1:]))
    shape = (batch, groups, shape[1] // groups, *shape[2:])
    return _grouped(
        launches, x, w, window, depthwise, shape, tail.viewed(lambda a: reshaped(launches, a, shape))
    )


def _grouped(
    launches: Launches, x: Access, w: Access, window: Window, depthwise: bool, shape: Shape, tail: Expression
) -> Value:
    if math.prod(window.size) * (ceil_div(w.shape[2], 4) + 2) > MOST_ROUNDS:
        core = Expression.core(accumulator(x.dtype))
        parts = [_grouped(launches, *half, depthwise, shape, core) for half in _halves(x, w, window)]
        total = sum_of(launches, [reshaped(launches, Access.whole(part), shape) for part in parts])
        return map_elements(launches, tail.with_core(total), shape)
    if max(window.spread) == 1:
        return direct(launches, x, _packed_weights(launches, w), window, depthwise, shape, tail)
    phases = window.spread[-1]
    rounded = (*shape[:-1], ceil_div(shape[-1], phases) * phases)
    by_phase = (*shape[:-1], rounded[-1] // phases, phases)
    tail = tail.viewed(lambda a: a.narrow(-1, 0, rounded[-1]).split(by_phase))
    value = direct(launches, x, _packed_weights(launches, w), window, depthwise, by_phase, tail)
    if rounded == shape:
        return value
    cropped = reshaped(launches, Access.whole(value), rounded).narrow(-1, 0, shape[-1])
    return map_elements(launches, Expression.load(cropped), shape)


def _halves(x: Access, w: Access, window: Window) -> list[tuple[Access, Access, Window]]:
    """Two convolutions that add up to this one, cut along its longest sum."""
    channels, axis = w.shape[2], int(np.argmax(window.size))
    if channels > 4 * window.size[axis]:
        middle = ceil_div(channels, 8) * 4
        return [
            (x.narrow(2, *cut), w.narrow(2, *cut), window)
            for cut in ((0, middle), (middle, channels - middle))
        ]
    halves, middle = [], window.size[axis] // 2
    for start, count in ((0, middle), (middle, window.size[axis] - middle)):
        size, padding = list(window.size), list(window.padding)
        size[axis], padding[axis] = count, padding[axis] - start * window.dilation[axis]
        halves.append(
            (x, w.narrow(3 + axis, start, count), window._replace(size=tuple(size), padding=tuple(padding)))
        )
    return halves


def weights_in_order(w: Access) -> Access:
    """(group, output, input, *taps) as (group, block of outputs, *taps, input, 4): the order of use."""
    groups, outputs, *rest = w.shape
    blocks = ceil_div(outputs, 4)
    w = w.narrow(1, 0, 4 * blocks).split((groups, blocks, 4, *rest))
    return w.transpose([0, 1, *range(4, len(w.shape)), 3, 2])


def _packed_weights(launches: Launches, w: Access) -> Value:
    ordered = weights_in_order(w)
    return copied(launches, ordered, Layout.packed(ordered.shape)).stored


def direct(
    launches: Launches, x: Access, w: Value, window: Window, depthwise: bool, shape: Shape, tail: Expression
) -> Value:
    """One launch. `w` is laid out by `weights_in_order`."""
    last, inputs = len(window.size) - 1, w.layout.shape[-2]
    transposed = len(shape) > len(x.shape)
    width, size, stride, dilation = (
        shape[3 + last],
        window.size[last],
        window.stride[last],
        window.dilation[last],
    )
    columns = launches.tile_width(width)
    taps = tuple(range(0, size * dilation, dilation))
    shares_columns = size <= _WIDEST_UNROLLED and (dilation == 1 or dilation < columns // 2)
    loop_columns = transposed or (size > 1 and not shares_columns)
    reach = (width - 1) * stride + taps[-1] - window.padding[last]
    layout = Layout.packed(shape, 2, 3 + last, columns)
    after = tail.bind("tail", len(shape), 2, layout.tile)
    template = Conv(
        dtype=x.dtype,
        columns=columns,
        stride=stride,
        taps=(0,) if loop_columns else taps,
        loop_columns=loop_columns,
        transposed=transposed,
        padded=transposed or window.padding[last] > 0 or reach >= x.shape[-1],
        depthwise=depthwise,
        whole_blocks=inputs >= 4,
        odd_channels=inputs % 4,
        x_tiled=x.tiled,
        tail=after.form,
    )
    filter_length = math.prod(window.size) * inputs
    uniforms = x.uniforms("x") | window_uniforms(window, x.shape[3:])
    uniforms |= {
        "input_blocks": inputs // 4,
        "output_blocks": w.layout.shape[1],
        "filter_length": filter_length,
    }
    for axis, spread in enumerate(window.spread):
        uniforms[f"row_step{axis}"] = x.strides[3 + axis][0] // 4
        uniforms[f"weight_step{axis}"] = math.prod(window.size[axis + 1 :]) * inputs
        uniforms[f"spread{axis}"] = spread
        uniforms[f"tap_step{axis}"] = spread // math.gcd(spread, window.dilation[axis])
    cost = filter_length * (6 * columns + 16)
    return launches.emit(
        template, layout, tail.dtype, {"x": x.stored, "w": w}, uniforms, after, cost=cost, sampled=True
    )


def window_uniforms(window: Window, extents: Shape) -> dict[str, int]:
    """`size0`, `stride0`, `padding0`, `dilation0` and the input's `extent0`, and so on for each axis."""
    fields = {"size": window.size, "stride": window.stride, "padding": window.padding}
    fields |= {"dilation": window.dilation, "extent": extents}
    return {
        f"{name}{axis}": number for name, numbers in fields.items() for axis, number in enumerate(numbers)
    }
