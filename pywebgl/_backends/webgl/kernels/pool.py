"""Pooling in any number of dimensions. A fragment folds windows of four channels, one for each target.

A tile of windows lies as a convolution's does, so the layers after a pool share programs with the others.
A window too large for that is pooled one axis at a time, or else in parts that a reduction combines.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...._ir import Elementwise, Shape, Window
from ...._ir.dtypes import INT32
from ..storage import Layout, ceil_div
from .access import Access, Value, address
from .arithmetic import arithmetic
from .conv import window_uniforms
from .expression import Expression, ExpressionForm, Term
from .glsl import lines, names, parameters, vector_type
from .launch import Launches
from .map import map_elements, packed, reshaped
from .reduce import accumulator, reduce
from .work import MOST_ROUNDS, nested_rounds

_MOST_UNROLLED = 27
_TAPS_IN_A_PART = 4096

# A part's position `a` and maximum `b`, as a rank that is highest for the part that wins the whole window's
# maximum `c`: the last NaN, or else the first that equals it.
_LOSER = -(2**31)
_RANK = Elementwise(
    "rank_part",
    lambda a, b, c: np.where(np.isnan(b), a, np.where((b == c) & (a >= 0), ~a, _LOSER)),
    {
        "fiu": """bvec4 wins = both(equal(b, c), greaterThanEqual(a, ivec4(0)));
            return select(is_nan(vec4(b)), a, select(wins, ~a, ivec4(0x80000000u)));""",
        "d": "f64_is_nan(b) ? a : f64_equal(b, c) && a >= 0 ? ~a : int(0x80000000u)",
        "qQ": "b == c && a >= 0 ? ~a : int(0x80000000u)",
    },
)
_POSITION = Elementwise(
    "ranked_position",
    lambda a: np.where(a == _LOSER, -1, np.maximum(a, ~a)),
    {"i": "select(equal(a, ivec4(0x80000000u)), ivec4(-1), max(a, ~a))"},
)


class Pool(NamedTuple):
    kind: str
    dtype: np.dtype
    unrolled: Shape | None  # the window's size, if it is small
    overhangs: bool  # some window reaches outside the input
    in_parts: bool  # the output has one more axis, which counts runs of the window's taps
    x_tiled: bool
    columns: int
    tail: ExpressionForm

    def glsl(self) -> str:
        axes = range(self.tail.rank - 2 - self.in_parts)
        coordinates = ["n", "channel", *names("o", len(axes)), *["part"] * self.in_parts]
        tile = range(self.columns)
        if self.in_parts:
            taps = f"""int first = part * {_TAPS_IN_A_PART};
                for (int tap = 0; tap < min({_TAPS_IN_A_PART}, taps - first); tap++) {{
                  int k0 = first + tap;
                  {lines(f"int k{axis} = take_coordinate(k0, size{axis});" for axis in axes[:0:-1])}
                  {self._tap(names("k", len(axes)))}
                }}"""
        elif self.unrolled is None:
            loops = [f"for (int k{axis} = 0; k{axis} < size{axis}; k{axis}++) {{" for axis in axes]
            tap = self._tap(names("k", len(axes))) if self.columns == 1 else self._tap_of_a_tile(len(axes))
            taps = lines([*loops, tap, *["}"] * len(axes)])
        else:
            taps = lines(f"{{\n{self._tap(tap)}\n}}" for tap in np.ndindex(*self.unrolled))
        start, _, result = self._folding()
        corner = address("x", ["n", "channel", *names("start", len(axes))], self.x_tiled)
        return f"""{self.tail.glsl()}

            void compute({parameters(coordinates)}) {{
              {lines(f"int start{axis} = o{axis} * stride{axis} - padding{axis};" for axis in axes)}
              ivec2 corner = ivec2({corner});
              {lines(_of_column(start, t) for t in tile)}
              {taps}
              tail_begin({", ".join(coordinates)});
              {lines(f"store{t}(tail({_of_column(result, t)}, {t}));" for t in tile)}
            }}"""

    def _tap(self, tap: Sequence[object]) -> str:
        axes = range(len(tap))
        element, tile = (
            " + ".join(f"d{axis} * x_{part}{2 + axis}" for axis in axes) for part in ("element", "tile")
        )
        inside = " && ".join(f"within(start{axis} + d{axis}, extent{axis})" for axis in axes)
        at = f"corner.x + {element}, corner.y + {tile if self.x_tiled else 0}"
        index = "start0 + d0"
        for axis in axes[1:]:
            index = f"({index}) * extent{axis} + start{axis} + d{axis}"
        return f"""{lines(f"int d{axis} = {k} * dilation{axis};" for axis, k in enumerate(tap))}
            {f"if ({inside}) {{" if self.overhangs else ""}
            {vector_type(self.dtype)} x = x_texel({at});
            {self._folding()[1].replace("@index", index)}
            {"}" if self.overhangs else ""}"""

    def _tap_of_a_tile(self, rank: int) -> str:
        """With no branch, since in a loop each doubles SwiftShader's time to compile."""
        numbers, last = arithmetic(self.dtype), rank - 1
        steps = [f"ivec2(x_element{2 + d}, {f'x_tile{2 + d}' if self.x_tiled else 0})" for d in range(rank)]
        inside = " * ".join(["1", *(f"int(within(start{d} + d{d}, extent{d}))" for d in range(last))])
        statements = [f"int d{axis} = k{axis} * dilation{axis};" for axis in range(rank)]
        statements.append(f"ivec2 at = corner + {' + '.join(f'd{d} * {steps[d]}' for d in range(rank))};")
        statements.append(f"int extent = extent{last} * {inside}, column = start{last} + d{last};")
        statements.append(f"{numbers.vector} x;")
        for t in range(self.columns):
            value = "x_texel(at.x, at.y)"
            if self.overhangs:
                value = f"select(bvec4(within(column, extent)), {value}, {numbers.identity(self.kind)})"
            statements += [f"x = {value};", _of_column(self._folding()[1], t)]
            statements.append(f"at += stride{last} * {steps[last]}; column += stride{last};")
        return lines(statements)

    def _folding(self) -> tuple[str, str, str]:
        """The GLSL that starts a window, takes in one `x`, and names the result."""
        kind = "max" if self.kind == "argmax" else self.kind
        numbers = arithmetic(self.dtype)
        start = f"{numbers.vector} total = {numbers.identity(kind)};"
        if self.kind == "argmax" and self.dtype.itemsize == 8:
            outranks = f"{self.dtype.kind}64_outranks_x4(x, total)"
            fold = f"""bvec4 wins = either({outranks}, lessThan(found, ivec4(0)));
                found = select(wins, ivec4(@index), found);
                total = wide_select(wins, x, total);"""
            return f"{start}\nivec4 found = ivec4(-1);", fold, "found"
        if self.kind == "argmax" and self.dtype.kind == "f":
            # As in PyTorch, the first of equal maxima wins, but the last NaN: `best` stays below its key.
            fold = """ivec4 key = float_keys(x);
                found = select(greaterThan(key, best), ivec4(@index), found);
                best = max(best, min(key, 0x7ffffffe));"""
            return "ivec4 best = ivec4(-0x7fffffff), found = ivec4(-1);", fold, "found"
        if self.kind == "argmax":
            fold = """bvec4 wins = either(greaterThan(x, total), lessThan(found, ivec4(0)));
                found = select(wins, ivec4(@index), found);
                total = max(total, x);"""
            return f"{start}\nivec4 found = ivec4(-1);", fold, "found"
        if self.kind == "max" and numbers.vector == "vec4":
            # A NaN has the largest bits, so one test at the end finds any.
            fold = "total = max(total, x);\nlargest = max(largest, floatBitsToInt(x) & 0x7fffffff);"
            return f"{start}\nivec4 largest = ivec4(0);", fold, "keep_any_nan(total, largest)"
        return start, f"total = {numbers.combined(kind, 'total', 'x')};", "total"


def _of_column(folding: str, column: int) -> str:
    return re.sub(r"\b(total|largest)\b", rf"\g<1>{column}", folding) if column else folding


def _folding_work(kind: str, dtype: np.dtype) -> tuple[int, int]:
    """Adding is the most work, and so stands for a search for the maximum's position."""
    return arithmetic(dtype).combining_work("sum" if kind == "argmax" else kind)


def pool(launches: Launches, kind: str, x: Access, window: Window, shape: Shape, tail: Expression) -> Value:
    if nested_rounds(window.size, _folding_work(kind, x.dtype)[1]) <= MOST_ROUNDS // 2:
        return _launch(launches, kind, x, window, shape, tail)
    if kind == "argmax":
        return map_elements(launches, tail.with_core(_argmax_of_parts(launches, x, window, shape)), shape)
    if max(window.size) < math.prod(window.size):
        x, window = _pool_longest_axis(launches, kind, x, window, shape)
        return pool(launches, kind, x, window, shape, tail)
    parts = _parts(launches, kind, x, window, shape)
    return reduce(launches, kind, Expression.load(parts), parts.shape, [len(shape)], tail)


def _launch(
    launches: Launches, kind: str, x: Access, window: Window, shape: Shape, tail: Expression
) -> Value:
    x, taps, in_parts = packed(launches, x, 1), math.prod(window.size), len(shape) > len(x.shape)
    is_long = arithmetic(x.dtype).is_long
    is_plain = not (kind == "argmax" or in_parts or is_long or tail.dtype.itemsize == 8)
    columns = launches.tile_width(shape[-1]) if is_plain and x.tiled and taps <= _MOST_UNROLLED else 1
    if math.prod(shape) < 4 * columns * launches.traits.lanes:
        columns = 1
    layout = Layout.packed(shape, 1, len(shape) - 1, columns)
    tail = tail.viewed(lambda access: reshaped(launches, access, shape))
    after = tail.bind("tail", len(shape), 1, layout.tile)
    overhangs = any(
        padding > 0 or (count - 1) * stride + (size - 1) * dilation - padding >= extent
        for size, stride, padding, dilation, _, count, extent in zip(
            *window, shape[2 : len(x.shape)], x.shape[2:], strict=True
        )
    )
    unrolled = window.size if taps <= _MOST_UNROLLED and columns == 1 and not is_long else None
    template = Pool(kind, x.dtype, unrolled, overhangs, in_parts, x.tiled, columns, after.form)
    uniforms = x.uniforms("x") | window_uniforms(window, x.shape[2:]) | {"taps": taps}
    folding = _folding_work(kind, x.dtype)[0]
    cost = (64 + folding) * _TAPS_IN_A_PART if in_parts else (32 + folding) * taps * columns
    return launches.emit(
        template, layout, tail.dtype, {"x": x.stored}, uniforms, after, cost=cost, sampled=None
    )


def _parts(launches: Launches, kind: str, x: Access, window: Window, shape: Shape) -> Access:
    shape = (*shape, ceil_div(math.prod(window.size), _TAPS_IN_A_PART))
    tail = Expression.core(INT32 if kind == "argmax" else accumulator(x.dtype))
    return Access.whole(_launch(launches, kind, x, window, shape, tail))


def _argmax_of_parts(launches: Launches, x: Access, window: Window, shape: Shape) -> Access:
    positions, maxima = (_parts(launches, kind, x, window, shape) for kind in ("argmax", "max"))

    def highest(head: Expression, tail: Expression) -> Access:
        value = reduce(launches, "max", head, maxima.shape, [len(shape)], tail)
        return reshaped(launches, Access.whole(value), shape)

    best = highest(Expression.load(maxima), Expression.core(maxima.dtype))
    loads = (positions, maxima, best.split((*shape, 1)).broadcast(maxima.shape))
    steps = [Term("load", at, access.dtype) for at, access in enumerate(loads)]
    ranks = Expression((*steps, Term("map", _RANK, INT32, (0, 1, 2))), loads)
    return highest(ranks, Expression((Term("core", None, INT32), Term("map", _POSITION, INT32, (0,)))))


def _pool_longest_axis(
    launches: Launches, kind: str, x: Access, window: Window, shape: Shape
) -> tuple[Access, Window]:
    """Sums and maxima are separable: pool one axis, and return what is left to do."""
    axis = int(np.argmax(window.size))

    def only(keep: bool) -> Window:
        neutral = (1, 1, 0, 1, 1)
        fields = zip(window, neutral, strict=True)
        return Window(
            *(tuple(n if (at == axis) == keep else other for at, n in enumerate(f)) for f, other in fields)
        )

    partial = (*x.shape[: 2 + axis], shape[2 + axis], *x.shape[3 + axis :])
    return Access.whole(
        pool(launches, kind, x, only(True), partial, Expression.core(accumulator(x.dtype)))
    ), only(False)
