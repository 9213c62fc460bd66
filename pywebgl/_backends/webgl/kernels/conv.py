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
from .map import copied, turned
from .pairs import Texels, can_pair
from .parts import Cut, Sum, cut_of, summed
from .work import MOST_ROUNDS, most_steps


class Conv(NamedTuple):
    dtype: np.dtype
    columns: int
    stride: int
    taps: tuple[int, ...]  # the offsets of the filter columns that are unrolled
    loop_columns: bool
    one_row: bool  # the filter has one, which never meets the padding
    transposed: bool  # the output has one more axis, the column's phase, and a tile keeps to one phase
    masked: tuple[int, ...]  # the offsets of the input columns that may lie in the padding
    same_tiles: int | None  # the padding, if the input has the output's tiles: its layers are then constants
    depthwise: bool
    whole_blocks: bool  # there are at least four input channels
    odd_channels: int
    x_tiled: bool
    w_tiled: bool
    in_parts: bool  # the output has a first axis more, for parts of the sum over channels and looped taps
    paired: bool
    tail: ExpressionForm

    @property
    def _last(self) -> int:
        return self.tail.rank - 4 - self.transposed - self.in_parts

    @property
    def _offsets(self) -> list[int]:
        return _input_columns(self.columns, self.stride, self.taps)

    @property
    def _x(self) -> Texels:
        return Texels("x", self.dtype, tuple(self._offsets), self.paired)

    def glsl(self) -> str:
        numbers, last, tile = arithmetic(self.dtype), self._last, range(self.columns)
        coordinates = ["n", "group", "channel", *names("o", last + 1), *["phase"] * self.transposed]
        coordinates = ["part"] * self.in_parts + coordinates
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
              {self._enter_part(looped) if self.in_parts else ""}
              {"" if self.loop_columns else self._find_columns(f"start{last}")}
              {lines(map(self._open_loop, looped))}
                ivec2 row = {self._input_at([*names("at", last), "0"])} - corner;
                {self._x.begin("column@ + row" if self.same_tiles is None else "column@ + ivec2(row.x, 0)")}
                w_place weight_row = w_place_of(ivec2({weight_row}, weights.y));
                {self._channels()}
              {lines("}" for _ in looped)}
              tail_begin({", ".join(coordinates)});
              {lines(f"store{t}(tail({numbers.sum(f'sum{t}')}, {t}));" for t in tile)}
            }}"""

    def _enter_part(self, looped: range) -> str:
        """A part has a smaller filter, which starts further on, and a run of the channels."""
        filters = [
            f"""int from{d} = take_coordinate(index, part_count{d + 1}) * part_length{d + 1};
                int taps{d} = min(part_length{d + 1}, size{d} - from{d});
                start{d} += from{d} * dilation{d};
                weights.x += from{d} * w_step{d};"""
            for d in reversed(looped)
        ]
        return f"""int index = first_part + part;
            {lines(filters)}
            int first_block = index * part_length0;
            int end_block = min(input_blocks, first_block + part_length0);
            bool has_rest = within(input_blocks - first_block, part_length0);"""

    def _open_loop(self, axis: int) -> str:
        if self.one_row and axis < self._last:
            return f"{{\nint k{axis} = 0, at{axis} = start{axis};"
        size = f"taps{axis}" if self.in_parts else f"size{axis}"
        k, spot = f"k{axis}", f"start{axis} + k{axis} * dilation{axis}"
        if self.transposed:
            first = f"first_tap(start{axis}, dilation{axis}, spread{axis}, tap_step{axis}, {size})"
            loop = f"for (int {k} = {first}; {k} < {size}; {k} += tap_step{axis}) {{"
            spot = f"exact_quotient({spot}, spread{axis})"
        else:
            loop = f"for (int {k} = 0; {k} < {size}; {k}++) {{"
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
        first, end = ("first_block", "end_block") if self.in_parts else ("0", "input_blocks")
        loop = f"for (int block = {first}; block < {end}; block++) {{\n{self._block('block', 4)}\n}}"
        rest = self._block("0" if self.depthwise else "input_blocks", self.odd_channels)
        rest = f"{'if (has_rest) ' * self.in_parts}{{\n{rest}\n}}"
        return lines([loop] * self.whole_blocks + [rest] * bool(self.odd_channels))

    def _block(self, block: str, channels: int) -> str:
        """One filter row over up to four input channels. Lanes past them are never used."""
        vector, x, last = arithmetic(self.dtype).vector, self._x, self._last
        weights = [self._weights(k, channels) for k in range(len(self.taps))]
        columns = {j: f"{vector} x{j} = {x.value(j, block)};" for j in self._offsets}
        for j in self.masked:  # apart from the fetch, so that it is no branch
            columns[j] += f"\nx{j} = {arithmetic(self.dtype).or_zero(f'inside{j}', f'x{j}')};"
        uses = [(k, t, t * self.stride + tap) for k, tap in enumerate(self.taps) for t in range(self.columns)]
        statements = [f"w_place w_tap0 = w_moved(weight_row, 4 * {block});"]
        statements += [
            f"w_place w_tap{k} = w_moved(w_tap0, {k} * w_step{last});" for k in range(1, len(weights))
        ]
        # The side with fewer texels is held in registers, and the other streams past it.
        if self.paired or (len(weights) - 1) * channels < len(columns):
            statements += [*weights, *x.fetch_ahead(block)]
            for j, column in columns.items():
                statements += [column, *(self._products(*use, channels) for use in uses if use[2] == j)]
        else:
            statements += columns.values()
            for k, weight in enumerate(weights):
                statements += [weight, *(self._products(*use, channels) for use in uses if use[0] == k)]
        return lines(statements)

    def _weights(self, k: int, channels: int) -> str:
        weight = f"w_load(w_moved(w_tap{k}, @))" if self.odd_channels else f"w_of_four(w_tap{k}, @)"
        vector = arithmetic(self.dtype).vector
        return lines(f"{vector} w{k}_{c} = {weight.replace('@', str(c))};" for c in range(channels))

    def _products(self, k: int, t: int, j: int, channels: int) -> str:
        """Of the tap `k` and the input column `j`, for the target `t`."""
        numbers = arithmetic(self.dtype)
        if self.depthwise:
            return numbers.add_products(f"sum{t}", [(f"w{k}_0", f"x{j}")])
        if channels == 4:
            return numbers.add_four_products(f"sum{t}", f"w{k}_", f"x{j}")
        factors = [(f"w{k}_{c}", numbers.element(f"x{j}", c)) for c in range(channels)]
        return numbers.add_multiples(f"sum{t}", factors)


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


def _is_plain(window: Window, axis: int, x_shape: Shape, shape: Shape) -> bool:
    """Whether each output reads one place along an axis of space, and that inside the input."""
    reach = (shape[3 + axis] - 1) * window.stride[axis]
    return window.size[axis] == 1 and window.padding[axis] == 0 and reach < x_shape[3 + axis]


def separable(launches: Launches, x: Access) -> Access:
    """`x` packed along its channels, and so that a column's address adds to a row's."""
    *rows, columns = (tile for _, tile in x.strides[3:])
    return copied(launches, x, Layout.packed(x.shape, 2)) if columns and any(rows) else turned(launches, x, 2)


def weights_in_order(w: Access) -> Access:
    """(group, output, input, *taps) as (group, block of outputs, *taps, input, 4): the order of use."""
    groups, outputs, *rest = w.shape
    blocks = ceil_div(outputs, 4)
    w = w.narrow(1, 0, 4 * blocks).split((groups, blocks, 4, *rest))
    return w.transpose([0, 1, *range(4, len(w.shape)), 3, 2])


def _loops_over_columns(window: Window, method: Method) -> bool:
    size, dilation = window.size[-1], window.dilation[-1]
    shares_columns = size <= method.unroll and (dilation == 1 or dilation < method.targets // 2)
    return max(window.spread) > 1 or (size > 1 and not shares_columns)


def direct_work(dtype: np.dtype, inputs: int, window: Window, method: Method, shape: Shape) -> Sum:
    """For `inputs` channels in each group. `shape` is as in `direct`."""
    numbers, transposed, rank = arithmetic(dtype), max(window.spread) > 1, len(window.size)
    looped = window.size if _loops_over_columns(window, method) else window.size[:-1]
    terms = math.prod(window.size) * inputs // math.prod(window.spread)
    passes = 1 + transposed  # a transposed one searches for each loop's first tap
    return Sum(
        fragments=Layout.packed(shape, 2, 2 + rank, method.targets).positions,
        loops=(ceil_div(inputs, 4), *looped),
        cost=terms * (6 * method.targets + 16 + numbers.product_cost)
        + 16 * transposed * math.prod(window.size),
        multiply_adds=math.prod(shape) * terms,
        longest=most_steps(
            MOST_ROUNDS // passes, numbers.rounds_of_four_products, *looped, ceil_div(inputs, 4)
        ),
    )


def direct(
    launches: Launches, x: Access, w: Value, window: Window, method: Method, shape: Shape, tail: Expression
) -> Value:
    """`x` is `separable`, and `w` is laid out by `weights_in_order`. `shape` may end in phases."""
    cut = cut_of(
        launches.traits, direct_work(x.dtype, w.layout.shape[-2], window, method, shape), method.split
    )

    def launch(first_part: int | None, after: Expression) -> Value:
        return _launch(launches, x, w, window, method, shape, cut, first_part, after)

    return launch(None, tail) if cut.is_whole else summed(launches, cut, launch, 0, x.dtype, tail)


def _launch(
    launches: Launches,
    x: Access,
    w: Value,
    window: Window,
    method: Method,
    shape: Shape,
    cut: Cut,
    first_part: int | None,
    tail: Expression,
) -> Value:
    last, inputs, weights = len(window.size) - 1, w.layout.shape[-2], Access.whole(w)
    transposed, columns = len(shape) > len(x.shape), method.targets
    size, stride, dilation = window.size[last], window.stride[last], window.dilation[last]
    loop_columns, in_parts = _loops_over_columns(window, method), first_part is not None
    taps = (0,) if loop_columns else tuple(range(0, size * dilation, dilation))
    offsets = _input_columns(columns, stride, taps)
    same_tiles = (
        stride == 1 and not loop_columns and 0 <= window.padding[last] < size and x.is_tiled(-1, columns)
    )
    layout = Layout.packed((cut.abreast,) * in_parts + shape, 2 + in_parts, 3 + last + in_parts, columns)
    after = tail.bind("tail", len(layout.shape), layout.order[-1], layout.tile)
    template = Conv(
        dtype=x.dtype,
        columns=columns,
        stride=stride,
        taps=taps,
        loop_columns=loop_columns,
        one_row=not transposed and all(_is_plain(window, axis, x.shape, shape) for axis in range(last)),
        transposed=transposed,
        masked=tuple(_masked_columns(offsets, window, x.shape[-1], shape[3 + last], columns)),
        same_tiles=window.padding[last] if same_tiles else None,
        depthwise=inputs < x.shape[2],
        whole_blocks=inputs >= 4,
        odd_channels=inputs % 4,
        x_tiled=x.tiled,
        w_tiled=weights.tiled,
        in_parts=in_parts,
        paired=inputs == x.shape[2] and can_pair(launches.traits, x.dtype, layout),
        tail=after.form,
    )
    uniforms = x.uniforms("x") | weights.uniforms("w") | window_uniforms(window, x.shape[3:])
    uniforms["input_blocks"] = inputs // 4
    for axis, spread in enumerate(window.spread):
        uniforms[f"w_step{axis}"] = weights.strides[2 + axis][0] // 4
        uniforms[f"spread{axis}"] = spread
        uniforms[f"tap_step{axis}"] = spread // math.gcd(spread, window.dilation[axis])
    if first_part is not None:
        uniforms |= cut.uniforms(first_part)
    return launches.emit(
        template,
        layout,
        tail.dtype,
        {"x": x.stored, "w": w},
        uniforms,
        after,
        cost=cut.cost,
        multiply_adds=cut.multiply_adds,
        sampled=method.sampled,
    )


def window_uniforms(window: Window, extents: Shape) -> dict[str, int]:
    """`size0`, `stride0`, `padding0`, `dilation0` and the input's `extent0`, and so on for each axis."""
    fields = {"size": window.size, "stride": window.stride, "padding": window.padding}
    fields |= {"dilation": window.dilation, "extent": extents}
    return {
        f"{name}{axis}": number for name, numbers in fields.items() for axis, number in enumerate(numbers)
    }
