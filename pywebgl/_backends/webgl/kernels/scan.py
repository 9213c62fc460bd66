"""Running sums and products, in linear work: scan the totals of blocks, then finish each block."""

import math
from typing import NamedTuple

import numpy as np

from ..storage import Layout
from .access import Access, Value, address
from .arithmetic import arithmetic
from .expression import Expression, ExpressionForm
from .glsl import lines, names, parameters
from .launch import Launches
from .map import reshaped
from .reduce import BLOCK, partial_results


class Scan(NamedTuple):
    """Over (outer, inner, along). `carries` are the finished totals of whole blocks."""

    kind: str
    head: ExpressionForm
    carries: bool

    def glsl(self) -> str:
        dtype, along_lanes = self.head.steps[-1].dtype, self.head.lane == 2
        numbers = arithmetic(dtype)
        vector, nothing, joined = numbers.vector, numbers.identity(self.kind), numbers.joined
        step = 4 if along_lanes else 1
        carry = address("carries", ["i0", "i1", "(block - 1)"], tiled=False)
        carried = numbers.of(f"carries_value({carry})") if along_lanes else f"carries_texel({carry})"

        def fold(name: str, *others: str) -> str:
            return lines(f"{name} = {numbers.combined(self.kind, other, name)};" for other in others)

        within_texel = f"""{fold("before", joined("before.zwxy"), joined("before.yxwz"))}
            {fold("own", joined("nothing.x", "own.xyz"), joined("nothing.xy", "own.xy"))}"""
        return f"""{self.head.glsl()}

            void compute({parameters(names("i", 3))}) {{
              {vector} nothing = {nothing};
              int block = i2 / {BLOCK * step};
              int place = i2 - block * {BLOCK * step};
              head_begin(i0, i1, i2 - place);
              {vector} before = nothing;
              for (int t = 0; t < place; t += {step}) {fold("before", "head(t)")}
              {vector} own = head(place);
              {within_texel if along_lanes else ""}
              {fold("own", "before")}
              {f"if (block > 0) {fold('own', carried)}" if self.carries else ""}
              store0(own);
            }}"""


def scan(launches: Launches, kind: str, x: Access, axis: int) -> Value:
    outer, length, inner = math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :])
    x = reshaped(launches, x, (outer, length, inner)).transpose((0, 2, 1))
    value = _scan_last(launches, kind, x, 1 if inner > 1 else 2, x.dtype)
    # The same texels, described in the order of the result's axes.
    value.layout = Layout((outer, length, inner), tuple([(0, 2, 1)[axis] for axis in value.layout.order]))
    return value


def _scan_last(launches: Launches, kind: str, x: Access, lane: int, dtype: np.dtype) -> Value:
    head = Expression.load(x)
    inputs, uniforms = {}, {}
    if x.shape[2] > BLOCK * (4 if lane == 2 else 1):
        totals = partial_results(launches, kind, head, x.shape[:2], x.shape[2:], lane, 1)
        carries = Access.whole(_scan_last(launches, kind, totals, lane, totals.dtype))
        inputs, uniforms = {"carries": carries.stored}, carries.uniforms("carries")
    bound = head.bind("head", 3, lane, 2)
    template = Scan(kind, bound.form, bool(inputs))
    cost = BLOCK * (bound.cost + arithmetic(x.dtype).combining_work(kind)[0])
    return launches.emit(template, Layout.packed(x.shape, lane), dtype, inputs, uniforms, bound, cost=cost)
