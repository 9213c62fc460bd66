"""Pooling in any number of dimensions. A fragment folds one window of four channels."""

import math
from typing import NamedTuple

import numpy as np

from ...._primitives import Shape, Window
from ..storage import Layout
from .access import Access, Value, address
from .conv import window_uniforms
from .expression import Expression, ExpressionForm
from .glsl import combined, identity, lines, names, parameters, vector_type
from .launch import MOST_ROUNDS, Launches
from .map import packed, reshaped
from .reduce import accumulator


class Pool(NamedTuple):
    kind: str
    dtype: np.dtype
    x_tiled: bool
    tail: ExpressionForm

    def glsl(self) -> str:
        axes, vector = range(self.tail.rank - 2), vector_type(self.dtype)
        coordinates = ["n", "channel", *names("o", len(axes))]
        loops = [
            f"""for (int k{axis} = 0; k{axis} < size{axis}; k{axis}++) {{
              int at{axis} = o{axis} * stride{axis} + k{axis} * dilation{axis} - padding{axis};
              if (!within(at{axis}, extent{axis})) continue;"""
            for axis in axes
        ]
        argmax = self.kind == "argmax"
        return f"""{self.tail.glsl()}

            void compute({parameters(coordinates)}) {{
              {vector} total = {identity("max" if argmax else self.kind, self.dtype)};
              {"ivec4 found = ivec4(-1);" if argmax else ""}
              {lines(loops)}
                {vector} x = x_texel({address("x", ["n", "channel", *names("at", len(axes))], self.x_tiled)});
                {self._keep_winner() if argmax else f"total = {combined(self.kind, 'total', 'x')};"}
              {lines("}" for _ in axes)}
              tail_begin({", ".join(coordinates)});
              store0(tail({"found" if argmax else "total"}, 0));
            }}"""

    def _keep_winner(self) -> str:
        """As in PyTorch: the first of equal maxima wins, but the last NaN."""
        index = "at0"
        for axis in range(1, self.tail.rank - 2):
            index = f"({index}) * extent{axis} + at{axis}"
        wins = "greaterThan(x, total)"
        if self.dtype.kind == "f":
            wins = f"either(is_nan(x), both({wins}, not(is_nan(total))))"
        return f"""bvec4 wins = either({wins}, lessThan(found, ivec4(0)));
            total = select(wins, x, total);
            found = select(wins, ivec4({index}), found);"""


def pool(launches: Launches, kind: str, x: Access, window: Window, shape: Shape, tail: Expression) -> Value:
    if math.prod(window.size) > MOST_ROUNDS // 2:
        x, window = _pool_longest_axis(launches, kind, x, window, shape)
        return pool(launches, kind, x, window, shape, tail)
    x = packed(launches, x, 1)
    after = tail.viewed(lambda access: reshaped(launches, access, shape)).bind("tail", len(shape), 1)
    template = Pool(kind, x.dtype, x.tiled, after.form)
    uniforms = x.uniforms("x") | window_uniforms(window, x.shape[2:])
    cost = 32 * math.prod(window.size)
    layout = Layout.packed(shape, 1)
    return launches.emit(
        template, layout, tail.dtype, {"x": x.stored}, uniforms, after, cost=cost, sampled=None
    )


def _pool_longest_axis(
    launches: Launches, kind: str, x: Access, window: Window, shape: Shape
) -> tuple[Access, Window]:
    """A window too large for one fragment is separable: pool one axis, and return what is left to do."""
    axis = int(np.argmax(window.size))
    if kind == "argmax" or window.size[axis] > MOST_ROUNDS // 2:
        raise ValueError(f"pool: a window of {window.size} is past the limit of {MOST_ROUNDS // 2} elements")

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
