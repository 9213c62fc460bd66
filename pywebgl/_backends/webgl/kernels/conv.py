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

from ...._ir import Shape, Window
from ..storage import Layout, ceil_div
from .access import Access, Value, address
from .arithmetic import arithmetic
from .expression import Expression, ExpressionForm
from .glsl import lines, names, parameters
from .launch import Launches, Method
from .map import copied, packed


class Conv(NamedTuple):
    dtype: np.dtype
    columns: int
    stride: int
    taps: tuple[int, ...]  # the offsets of the filter columns that are unrolled
    loop_columns: bool
    transposed: bool  # the output has one more axis, the column's phase, and a tile keeps to one phase
    masked: tuple[int, ...]  # the offsets of the input columns that may lie in the padding
    same_tiles: int | None  # the padding, if the input has the output's tiles: its layers are then constants
    depthwise: bool
    whole_blocks: bool  # there are at least four input channels
    odd_channels: int
    x_tiled: bool
    w_tiled: bool
    tail: ExpressionForm

    @property
    def _last(self) -> int:
        return self.tail.rank - 4 - self.transposed

    @property
    def _offsets(self) -> list[int]:
        return _input_columns(self.columns, self.stride, self.taps)

    def glsl(self) -> str:
        numbers, last, tile = arithmetic(self.dtype), self._last, range(self.columns)
        coordinates = ["n", "group", "channel", *names("o", last + 1), *["phase"] * self.transposed]
        starts = [f"o{axis}" for axis in range(last)]
        starts.append(f"(o{last} * spread{last} + phase)" if self.transposed else f"o{last}")
        looped = range(last + self.loop_columns)
        weight_row = " + ".join(["weights.x", *(f"k{axis} * w_step{axis}" for axis in looped)])
        return f"""{self.tail.glsl()}

            void compute({parameters(coordinates)}) {{
              {lines(numbers.begin_sum(f"sum{t}") for t in tile)}
              ivec2 weights = w_locate({address("w", ["group", "(channel >> 2)"], self.w_tiled)});
              ivec2 corner = {self._input_at(["0"] * (last + 1))};
              {lines(f"int start{d} = {at} * stride{d} - padding{d};" for d, at in enumerate(starts))}
              {"" if self.loop_columns else self._find_columns(f"start{last}")}
              {lines(map(self._open_loop, looped))}
                ivec2 row = {self._input_at([*names("at", last), "0"])} - corner;
                int weight_row = {weight_row};
                {self._channels()}
              {lines("}" for _ in looped)}
              tail_begin({", ".join(coordinates)});
              {lines(f"store{t}(tail({numbers.sum(f'sum{t}')}, {t}));" for t in tile)}
            }}"""

    def _open_loop(self, axis: int) -> str:
        k, spot = f"k{axis}", f"start{axis} + k{axis} * dilation{axis}"
        if self.transposed:
            first = f"first_tap(start{axis}, dilation{axis}, spread{axis}, tap_step{axis}, size{axis})"
            loop = f"for (int {k} = {first}; {k} < size{axis}; {k} += tap_step{axis}) {{"
            spot = f"exact_quotient({spot}, spread{axis})"
        else:
            loop = f"for (int {k} = 0; {k} < size{axis}; {k}++) {{"
        skip = f"if (!within(at{axis}, extent{axis})) continue;"
        return lines(
            [loop, f"int at{axis} = {spot};", skip if axis < self._last else self._find_columns(f"at{axis}")]
        )

    def _input_at(self, space: list[str]) -> str:
        at = ["n", "group", "channel" if self.depthwise else "0", *space]
        return f"x_locate({address('x', at, self.x_tiled)})"

    def _find_columns(self, first: str) -> str:
        statements, rows = [], ["0"] * self._last
        if self.same_tiles is not None:
            statements.append(f"int own_tile = {self._input_at([*rows, f'o{self._last}'])}.x;")
        for j in self._offsets:
            column = self._input_at([*rows, f"({first} + {j})"])
            if self.same_tiles is not None:
                tile, layer = divmod(j - self.same_tiles, self.columns)
                column = f"ivec2(own_tile + {tile} * x_tile_stride, {layer})"
            statements.append(f"ivec2 column{j} = {column};")
            if j in self.masked:
                statements.append(f"bool inside{j} = within({first} + {j}, extent{self._last});")
        return lines(statements)

    def _channels(self) -> str:
        if self.depthwise:
            return self._block("0", 1)
        loop = f"for (int block = 0; block < input_blocks; block++) {{\n{self._block('block', 4)}\n}}"
        rest = f"{{\n{self._block('input_blocks', self.odd_channels)}\n}}"
        return lines([loop] * self.whole_blocks + [rest] * bool(self.odd_channels))

    def _block(self, block: str, channels: int) -> str:
        """One filter row over up to four input channels. Lanes past them are never used."""
        numbers = arithmetic(self.dtype)
        vector = numbers.vector
        statements = [f"int x_at = row.x + {block};", f"int weight_at = weight_row + 4 * {block};"]
        for j in self._offsets:
            value = f"x_fetch(column{j}.x + x_at, column{j}.y{' + row.y' * (self.same_tiles is None)})"
            statements.append(f"{vector} x{j} = {value};")
            if j in self.masked:  # apart from the fetch, so that it is no branch
                statements.append(f"x{j} = {numbers.or_zero(f'inside{j}', f'x{j}')};")
        for k, tap in enumerate(self.taps):
            at = f"weight_at + {k} * w_step{self._last}" if k else "weight_at"
            for c in range(channels):
                weight = (
                    f"w_fetch({at} + {c}, weights.y)"
                    if self.odd_channels
                    else f"w_of_four({at}, weights.y, {c})"
                )
                statements.append(f"{vector} w{k}_{c} = {weight};")
            for t in range(self.columns):
                x = f"x{t * self.stride + tap}"
                if self.depthwise:
                    statements.append(numbers.add_products(f"sum{t}", [(f"w{k}_0", x)]))
                elif channels == 4:
                    statements.append(numbers.add_four_products(f"sum{t}", f"w{k}_", x))
                else:
                    pairs = [(f"w{k}_{c}", numbers.element(x, c)) for c in range(channels)]
                    statements.append(numbers.add_multiples(f"sum{t}", pairs))
        return lines(statements)


def _input_columns(columns: int, stride: int, taps: tuple[int, ...]) -> list[int]:
    """Those that a tile reads, counted from its first."""
    return sorted({t * stride + tap for t in range(columns) for tap in taps})


def _masked_columns(offsets: list[int], window: Window, extent: int, outputs: int, tile: int) -> list[int]:
    """When whole tiles fill a row, only their outer columns can meet the padding."""
    stride, padding = window.stride[-1], window.padding[-1]
    if max(window.spread) > 1:
        return offsets
    reach = (outputs - 1) * stride + (window.size[-1] - 1) * window.dilation[-1] - padding
    if padding <= 0 and reach < extent:
        return []
    if outputs % tile or offsets[-1] != reach + padding - (outputs - tile) * stride:
        return offsets
    return [j for j in offsets if j < padding or offsets[-1] - j <= reach - extent]


def separable(launches: Launches, x: Access) -> Access:
    """`x` packed along its channels, and so that a column's address adds to a row's."""
    *rows, columns = (tile for _, tile in x.strides[3:])
    return copied(launches, x, Layout.packed(x.shape, 2)) if columns and any(rows) else packed(launches, x, 2)


def weights_in_order(w: Access) -> Access:
    """(group, output, input, *taps) as (group, block of outputs, *taps, input, 4): the order of use."""
    groups, outputs, *rest = w.shape
    blocks = ceil_div(outputs, 4)
    w = w.narrow(1, 0, 4 * blocks).split((groups, blocks, 4, *rest))
    return w.transpose([0, 1, *range(4, len(w.shape)), 3, 2])


def direct(
    launches: Launches, x: Access, w: Value, window: Window, method: Method, shape: Shape, tail: Expression
) -> Value:
    """One launch. `x` is `separable`, and `w` is laid out by `weights_in_order`."""
    last, inputs, weights = len(window.size) - 1, w.layout.shape[-2], Access.whole(w)
    transposed, columns = len(shape) > len(x.shape), method.targets
    size, stride, dilation = window.size[last], window.stride[last], window.dilation[last]
    taps = tuple(range(0, size * dilation, dilation))
    shares_columns = size <= method.unroll and (dilation == 1 or dilation < columns // 2)
    loop_columns = transposed or (size > 1 and not shares_columns)
    taps = (0,) if loop_columns else taps
    offsets = _input_columns(columns, stride, taps)
    same_tiles = (
        stride == 1 and not loop_columns and 0 <= window.padding[last] < size and x.is_tiled(-1, columns)
    )
    layout = Layout.packed(shape, 2, 3 + last, columns)
    after = tail.bind("tail", len(shape), 2, layout.tile)
    template = Conv(
        dtype=x.dtype,
        columns=columns,
        stride=stride,
        taps=taps,
        loop_columns=loop_columns,
        transposed=transposed,
        masked=tuple(_masked_columns(offsets, window, x.shape[-1], shape[3 + last], columns)),
        same_tiles=window.padding[last] if same_tiles else None,
        depthwise=inputs < x.shape[2],
        whole_blocks=inputs >= 4,
        odd_channels=inputs % 4,
        x_tiled=x.tiled,
        w_tiled=weights.tiled,
        tail=after.form,
    )
    uniforms = x.uniforms("x") | weights.uniforms("w") | window_uniforms(window, x.shape[3:])
    uniforms["input_blocks"] = inputs // 4
    for axis, spread in enumerate(window.spread):
        uniforms[f"w_step{axis}"] = weights.strides[2 + axis][0] // 4
        uniforms[f"spread{axis}"] = spread
        uniforms[f"tap_step{axis}"] = spread // math.gcd(spread, window.dilation[axis])
    terms = math.prod(window.size) * inputs // math.prod(window.spread)
    return launches.emit(
        template,
        layout,
        tail.dtype,
        {"x": x.stored, "w": w},
        uniforms,
        after,
        cost=terms * (6 * columns + 16 + arithmetic(x.dtype).product_cost)
        + 16 * transposed * math.prod(window.size),
        multiply_adds=math.prod(shape) * terms,
        sampled=method.sampled,
    )


def window_uniforms(window: Window, extents: Shape) -> dict[str, int]:
    """`size0`, `stride0`, `padding0`, `dilation0` and the input's `extent0`, and so on for each axis."""
    fields = {"size": window.size, "stride": window.stride, "padding": window.padding}
    fields |= {"dilation": window.dilation, "extent": extents}
    return {
        f"{name}{axis}": number for name, numbers in fields.items() for axis, number in enumerate(numbers)
    }
