"""Evaluating an expression at every element, and so also copying a view into another layout."""

import math
from typing import NamedTuple

import numpy as np

from ...._ir import Shape
from ..storage import Layout
from .access import Access, Value, address, best_lane, merge_axes
from .arithmetic import arithmetic
from .expression import Expression, ExpressionForm
from .glsl import lines, names, parameters, scalar_type
from .launch import Launches

_AXES_OF_A_COPY = 4  # enough for the weights of any convolution without groups


class Map(NamedTuple):
    body: ExpressionForm
    targets: int

    def glsl(self) -> str:
        coordinates = names("i", self.body.rank)
        return f"""{self.body.glsl()}

            void compute({parameters(coordinates)}) {{
              body_begin({", ".join(coordinates)});
              {lines(f"store{t}(body({t}));" for t in range(self.targets))}
            }}"""


def map_into(launches: Launches, expression: Expression, layout: Layout) -> Value:
    body = expression.bind("body", len(layout.shape), layout.order[-1], layout.tile)
    return launches.emit(Map(body.form, layout.targets), layout, expression.dtype, {}, {}, body)


def map_elements(launches: Launches, expression: Expression, shape: Shape, flat: bool = False) -> Value:
    """In the layout that suits the inputs, or if asked a flat one."""
    runs = merge_axes(shape, expression.loads, [None] * len(shape))
    merged = tuple([math.prod([shape[axis] for axis in run]) for run in runs]) or (1,)
    if flat and len(merged) > 1 and merged[-1] % 4:
        merged = (math.prod(shape),)
    expression = expression.viewed(lambda access: reshaped(launches, access, merged))
    lane = -1 if flat or len(merged) == 1 else best_lane(merged, expression.loads)
    return map_into(launches, expression, Layout.packed(merged, lane))


def copied(launches: Launches, access: Access, layout: Layout) -> Access:
    """The view in `layout`, which has its shape. A plan makes each copy once."""
    key = (access, layout)
    if key not in launches.copies:
        launches.copies[key] = value = map_into(launches, *_in_few_axes(access, layout))
        value.layout = layout
    return Access.whole(launches.copies[key])


def _in_few_axes(access: Access, layout: Layout) -> tuple[Expression, Layout]:
    """The same copy with its axes in order and merged, so that copies of many kinds are one program."""
    if layout.tile is not None or len(layout.shape) < _AXES_OF_A_COPY:
        return Expression.load(access), layout
    access = access.transpose(layout.order)
    *outer, lanes = access.shape
    runs = merge_axes(tuple(outer), [access], [None] * len(outer))
    shape = (*[math.prod([outer[axis] for axis in run]) for run in runs], lanes)
    shape = (1,) * (_AXES_OF_A_COPY - len(shape)) + shape
    return Expression.load(access.split(shape)), Layout.packed(shape)


def packed(launches: Launches, access: Access, lane: int) -> Access:
    """The view with its lanes along the axis `lane`, copied only if need be."""
    return access if access.is_packed(lane) else copied(launches, access, Layout.packed(access.shape, lane))


class Turn(NamedTuple):
    """A copy that reads four texels and writes their transpose, one texel to each target."""

    rank: int
    lane: int
    tiled: bool
    dtype: np.dtype

    def glsl(self) -> str:
        coordinates, numbers, four = names("i", self.rank), arithmetic(self.dtype), range(4)

        def texel(j: int) -> str:
            at = [f"({name} + {j})" if axis == self.lane else name for axis, name in enumerate(coordinates)]
            return f"{numbers.vector} x{j} = x_texel({address('x', at, self.tiled)});"

        return f"""void compute({parameters(coordinates)}) {{
              {lines(map(texel, four))}
              {lines(f"store{t}({numbers.of(*(numbers.lane(f'x{j}', t) for j in four))});" for t in four)}
            }}"""


def turned(launches: Launches, x: Access, lane: int) -> Access:
    """As `packed`, but in a quarter of the fetches if the last axis has the lanes. It becomes the tile.

    Not on a GPU, where the reader's addresses into those tiles take up to twice the registers.
    """
    traits = launches.traits
    fits = traits.has_few_lanes and traits.tile >= 4 and x.shape[-1] >= 4 and x.dtype.itemsize < 8
    if x.is_packed(lane) or not (fits and x.is_packed(-1)):
        return packed(launches, x, lane)
    layout = Layout.packed(x.shape, lane, len(x.shape) - 1, 4)
    if (x, layout) not in launches.copies:
        template, inputs = Turn(len(x.shape), lane, x.tiled, x.dtype), {"x": x.stored}
        copy = launches.emit(template, layout, x.dtype, inputs, x.uniforms("x"), cost=96, sampled=None)
        launches.copies[x, layout] = copy
    return Access.whole(launches.copies[x, layout])


def reshaped(launches: Launches, access: Access, shape: Shape) -> Access:
    """The view in another shape, copied only if need be."""
    return access.reshape(shape) or flattened(launches, access).split(shape)


def flattened(launches: Launches, access: Access) -> Access:
    """The view as one row-major line that starts at element 0, copied only if need be."""
    size = math.prod(access.shape)
    if access.is_flat():
        return access.split((size,))
    if access not in launches.copies:
        runs = merge_axes(access.shape, [access], [None] * len(access.shape))
        view = access.split(tuple([math.prod([access.shape[axis] for axis in run]) for run in runs]) or (1,))
        if len(view.shape) == 1 or view.shape[-1] % 4 == 0:
            value = map_into(launches, Expression.load(view), Layout.packed(view.shape))
        else:
            value = _flatten_ragged(launches, view, size)
        launches.copies[access] = value
    return Access.whole(launches.copies[access]).split((size,))


class FlattenRagged(NamedTuple):
    """A copy whose lanes run over the ends of rows, so that each has coordinates of its own."""

    rank: int
    stored: bool
    tiled: bool
    dtype: np.dtype

    def glsl(self) -> str:
        taken = [f"int c{axis} = take_coordinate(index, size{axis});" for axis in range(self.rank - 1, 0, -1)]
        at = address("x", ["index", *names("c", self.rank)[1:]], self.tiled)
        lanes = ["element_at(i)", *(f"element_at(i + {lane})" for lane in (1, 2, 3))]
        return f"""{scalar_type(self.dtype)} element_at(int index) {{
              {lines(taken)}
              return {f"x_value({at})" if self.stored else f"ivec2({at}).x"};
            }}

            void compute(int i) {{
              store0({arithmetic(self.dtype).of(*lanes)});
            }}"""


def _flatten_ragged(launches: Launches, x: Access, size: int) -> Value:
    template = FlattenRagged(len(x.shape), x.value is not None, x.tiled, x.dtype)
    uniforms = x.uniforms("x") | {f"size{axis}": extent for axis, extent in enumerate(x.shape)}
    inputs = {} if x.value is None else {"x": x.value}
    return launches.emit(template, Layout.flat(size), x.dtype, inputs, uniforms, cost=128)
