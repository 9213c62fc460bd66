"""The gradient of pooling, as a gather: a fragment adds up the windows that its four channels lie in.

It takes several neighbouring columns, one to each target, when they start at a multiple of the stride.
Which windows they lie in is then known in advance, and each window is fetched once.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...._ir import Shape, Window
from ..storage import LONGEST_ODD_TILE, Layout, ceil_div
from .access import Access, Value, address
from .arithmetic import arithmetic
from .conv import window_uniforms
from .expression import Expression, ExpressionForm
from .glsl import lines, names, parameters
from .launch import Launches
from .map import map_elements, packed, reshaped
from .reduce import accumulator
from .sums import sum_of
from .work import MOST_ROUNDS, nested_rounds

_WIDEST_UNROLLED = 8

# A window, counted from the one at the tile's first column, and the targets that lie in it.
Meeting = tuple[int, tuple[int, ...]]


class Unpool(NamedTuple):
    dtype: np.dtype  # of the sums
    columns: int
    meetings: tuple[Meeting, ...] | None  # None: there is one column, and a loop finds its windows
    dilated: bool
    grad_tiled: bool
    argmax_tiled: bool | None  # None for a sum pool
    tail: ExpressionForm

    @property
    def _zero(self) -> str:
        return arithmetic(self.dtype).identity("sum")

    def glsl(self) -> str:
        last, tile = self.tail.rank - 3, range(self.columns)
        coordinates, looped = ["n", "channel", *names("i", last + 1)], range(last + (self.meetings is None))
        place, vector = "i0", arithmetic(self.dtype).vector
        for axis in range(1, last + 1):
            place = f"({place}) * extent{axis} + i{axis}"
        if self.meetings is None:
            body = self._add(f"o{last}", (0,), "true")
        else:
            body = lines(
                f"{{\n{self._add(f'(nearest + {j})', targets, f'within(nearest + {j}, outputs{last})')}\n}}"
                for j, targets in self.meetings
            )
        return f"""{self.tail.glsl()}

            void compute({parameters(coordinates)}) {{
              {lines(f"{vector} sum{t} = {self._zero};" for t in tile)}
              int place = {place};
              {"" if self.meetings is None else f"int nearest = i{last} / stride{last};"}
              {lines(map(self._open_loop, looped))}
                {body}
              {lines("}" for _ in looped)}
              tail_begin({", ".join(coordinates)});
              {lines(f"store{t}(tail(sum{t}, {t}));" for t in tile)}
            }}"""

    def _open_loop(self, axis: int) -> str:
        """Over the windows that span the fragment. A maximum's position already tells if a tap meets it."""
        o, spot, stride = f"o{axis}", f"spot{axis}", f"stride{axis}"
        missed = f"if (({spot} - {o} * {stride}) % dilation{axis} != 0) continue;"
        return f"""int {spot} = i{axis} + padding{axis};
            int first{axis} = max(0, {spot} - (size{axis} - 1) * dilation{axis} + {stride} - 1) / {stride};
            for (int {o} = first{axis}; {o} < outputs{axis} && {o} * {stride} <= {spot}; {o}++) {{
              {missed if self.dilated and self.argmax_tiled is None else ""}"""

    def _add(self, column: str, targets: Sequence[int], exists: str) -> str:
        at = ["n", "channel", *names("o", self.tail.rank - 3), column]
        texel = f"grad_texel({address('grad', at, self.grad_tiled)})"
        numbers = arithmetic(self.dtype)
        statements = [f"{numbers.vector} grad = {numbers.select}(bvec4({exists}), {texel}, {self._zero});"]
        if self.argmax_tiled is None:
            return lines([*statements, *(numbers.add(f"sum{t}", "grad") for t in targets)])
        statements.append(f"ivec4 winner = argmax_texel({address('argmax', at, self.argmax_tiled)}) - place;")
        sums = [
            numbers.add(f"sum{t}", f"{numbers.select}(equal(winner, ivec4({t})), grad, {self._zero})")
            for t in targets
        ]
        return lines([*statements, *sums])


def _tiling(window: Window, width: int, most: int) -> tuple[int, tuple[Meeting, ...] | None]:
    size, stride, padding, dilation, _ = (field[-1] for field in window)
    columns = min(most // stride, ceil_div(width, stride)) * stride
    if not columns or size > _WIDEST_UNROLLED or (width > LONGEST_ODD_TILE and columns & (columns - 1)):
        return 1, None
    targets: dict[int, list[int]] = {}
    for t in range(columns):
        for tap in range(size):
            j, rest = divmod(t + padding - tap * dilation, stride)
            if not rest:
                targets.setdefault(j, []).append(t)
    return columns, tuple([(j, tuple(targets[j])) for j in sorted(targets)])


def unpool(launches: Launches, inputs: list[Access], window: Window, shape: Shape, tail: Expression) -> Value:
    """`inputs` are the gradient and, for a max pool, the positions of the maxima."""
    views = dict(zip(("grad", "argmax"), [packed(launches, access, 1) for access in inputs], strict=False))
    outputs = inputs[0].shape[2:]
    windows = [
        min(count, (size - 1) * dilation // stride + 1)
        for size, stride, _, dilation, _, count in zip(*window, outputs, strict=True)
    ]
    dtype = accumulator(inputs[0].dtype)
    numbers = arithmetic(dtype)
    adding, rounds = numbers.combining_work("sum")
    if nested_rounds(windows, rounds) > MOST_ROUNDS:
        core = Expression.core(dtype)
        halves = window.halves(windows.index(max(windows)))
        parts = [Access.whole(unpool(launches, inputs, half, shape, core)) for _, half in halves]
        total = sum_of(launches, [reshaped(launches, part, shape) for part in parts])
        return map_elements(launches, tail.with_core(total), shape)
    columns, meetings = _tiling(window, shape[-1], 0 if numbers.is_long else launches.traits.tile)
    layout = Layout.packed(shape, 1, len(shape) - 1, columns)
    after = tail.viewed(lambda access: reshaped(launches, access, shape)).bind(
        "tail", len(shape), 1, layout.tile
    )
    argmax_tiled = views["argmax"].tiled if "argmax" in views else None
    template = Unpool(
        dtype, columns, meetings, max(window.dilation) > 1, views["grad"].tiled, argmax_tiled, after.form
    )
    uniforms = window_uniforms(window, shape[2:]) | {f"outputs{axis}": n for axis, n in enumerate(outputs)}
    for name, view in views.items():
        uniforms |= view.uniforms(name)
    stored = {name: view.stored for name, view in views.items()}
    cost = (40 + adding) * math.prod(windows) * columns
    return launches.emit(template, layout, tail.dtype, stored, uniforms, after, cost=cost, sampled=None)
