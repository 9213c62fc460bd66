"""The matrix product. A fragment computes four columns of several rows, one row to each target."""

import math
from typing import NamedTuple

import numpy as np

from ...._ir import Shape
from ..storage import Layout, ceil_div
from .access import STILL, Access, Value, address
from .arithmetic import arithmetic
from .expression import Expression, ExpressionForm
from .glsl import lines, names, parameters
from .launch import Launches, Method
from .map import copied, packed, reshaped
from .pairs import Texels, can_pair
from .parts import Cut, Sum, best_tile, cut_of, summed

_LONGEST_SUM = 8192
_LARGE_WEIGHTS = 2**17


class Matmul(NamedTuple):
    dtype: np.dtype
    rows: int
    unroll: int
    a_tiled: bool
    b_tiled: bool
    b_along_sum: bool  # b's lanes run down its columns, as in x @ w.T
    ragged: bool  # the sum's length may be no multiple of 4
    in_parts: bool  # the last batch axis counts parts of one long sum
    paired: bool
    tail: ExpressionForm

    @property
    def _a(self) -> Texels:
        return Texels("a", self.dtype, tuple(range(self.rows)), self.paired)

    def glsl(self) -> str:
        batch, numbers, rows = names("i", self.tail.rank - 2), arithmetic(self.dtype), range(self.rows)
        a_row = address("a", [*batch, "(row + @)"], self.a_tiled)
        columns = range(4 if self.b_along_sum else 1)
        b_starts = [address("b", [*batch, "0", f"(column + {j})"], self.b_tiled) for j in columns]
        terms = f"clamp(depth_left - {batch[-1]} * depth, 0, depth)" if self.in_parts else "depth"
        step = self._step(masked=False)
        body = step if self.unroll == 1 else "\nk++;\n".join([f"{{\n{step}\n}}"] * self.unroll)
        return f"""{self.tail.glsl()}

            void compute({parameters([*batch, "row", "column"])}) {{
              {self._a.begin(f"a_locate({a_row})")}
              {lines(f"b_place b_from{j} = b_place_of(b_locate({b_starts[j]}));" for j in columns)}
              {lines(numbers.begin_sum(f"sum{t}") for t in rows)}
              int terms = {terms};
              int steps = terms >> 2;
              for (int k = 0; k < steps; k++) {{
                {body}
              }}
              {self._last_step() if self.ragged else ""}
              tail_begin({", ".join([*batch, "row", "column"])});
              {lines(f"store{t}(tail({numbers.sum(f'sum{t}')}, {t}));" for t in rows)}
            }}"""

    def _last_step(self) -> str:
        return f"""if ((terms & 3) != 0) {{
            int k = steps;
            bvec4 used = lessThan(LANES, ivec4(terms & 3));
            {self._step(masked=True)}
            }}"""

    def _step(self, masked: bool) -> str:
        numbers = arithmetic(self.dtype)
        vector = numbers.vector

        def kept(where: str, value: str) -> str:
            return f"{numbers.select}({where}, {value}, {numbers.of('0')})" if masked else value

        if self.b_along_sum:
            statements = [f"{vector} down{j} = b_load(b_moved(b_from{j}, k));" for j in range(4)]
            across = [numbers.of(*(numbers.lane(f"down{j}", lane) for j in range(4))) for lane in range(4)]
        else:
            statements = ["b_place b_here = b_moved(b_from0, 4 * k * b_step);"]
            across = ["b_load(b_here)", *(f"b_load(b_moved(b_here, {j} * b_step))" for j in (1, 2, 3))]
        statements += self._a.fetch_ahead("k")
        for j, value in enumerate(across):
            statements.append(f"{vector} b{j} = {kept(f'bvec4(used[{j}])', value)};")
        for t in range(self.rows):
            statements.append(f"{vector} a{t} = {kept('used', self._a.value(t, 'k'))};")
            statements.append(numbers.add_four_products(f"sum{t}", "b", f"a{t}"))
        return lines(statements)


def matmul(launches: Launches, a: Access, b: Access, shape: Shape, tail: Expression) -> Value:
    *batch, m, n = shape
    depth = a.shape[-1]
    a = packed(launches, a, -1).broadcast((*batch, m, depth))
    traits, is_long = launches.traits, arithmetic(a.dtype).is_long
    # The tile does not follow the number of rows, so that a new batch size needs no new program.
    is_tiled = m > 1 and not is_long
    rows = best_tile(traits, traits.tile if is_tiled else 1, lambda rows: _work(a, n, rows, 1))
    # Unrolled code takes longer to compile, which pays only in a function that is run again and again.
    is_large = is_tiled and b.value is not None and b.value.fixed and depth * n >= _LARGE_WEIGHTS
    usual = Method("direct", rows, traits.unroll if is_large else 1, traits.sampled)
    methods = [
        usual,
        usual._replace(algorithm="reordered"),
        *launches.variations(usual, traits.targets if is_tiled else 1),
        usual._replace(unroll=1 if is_long or usual.unroll > 1 else 4),
    ]
    key = f"matmul {a.dtype.str[1:]} {a.shape} {b.shape}{' transposed' * b.is_packed(-2)}"
    return launches.choose(key, methods, lambda into, method: _lower(into, method, a, b, tail))


def _work(a: Access, columns: int, rows: int, unroll: int) -> Sum:
    *batch, m, depth = a.shape
    return Sum(
        fragments=math.prod(batch) * ceil_div(m, rows) * ceil_div(columns, 4),
        loops=(ceil_div(depth, 4 * unroll),),
        cost=depth * (8 * rows + 16 + arithmetic(a.dtype).product_cost),
        multiply_adds=math.prod(a.shape) * columns,
        longest=_LONGEST_SUM // (4 * unroll),
    )


def _lower(launches: Launches, method: Method, a: Access, b: Access, tail: Expression) -> Value:
    *batch, m, depth = a.shape
    n = b.shape[-1]
    if method.algorithm == "reordered":
        b, along_sum = _in_order_of_use(launches, b), False
    else:
        if not b.is_packed(-2) and not (b.is_packed(-1) and b.strides[-2][1] == 0):
            b = copied(launches, b, Layout.packed(b.shape, -2 if b.strides[-2] == (1, 0) or n == 1 else -1))
        along_sum = b.is_packed(-2)
    b = b.broadcast((*batch, depth, n))
    if method.unroll > 1 and depth % (4 * method.unroll):
        method = method._replace(unroll=1)
    cut = cut_of(launches.traits, _work(a, n, method.targets, method.unroll), method.split)
    if cut.is_whole:
        tail = tail.viewed(lambda access: reshaped(launches, access, (*batch, m, n)))
        return _launch(launches, method, a, b, along_sum, cut, None, tail)
    parts, terms, last = cut.abreast, cut.lengths[0] * 4 * method.unroll, len(batch)

    def launch(first_part: int, after: Expression) -> Value:
        first = first_part * terms
        left = a.narrow(-1, first, parts * terms).split((*batch, m, parts, terms))
        left = left.transpose([*range(last), last + 1, last, last + 2])
        right = b.narrow(-2, first, parts * terms).split((*batch, parts, terms, n))
        return _launch(launches, method, left, right, along_sum, cut, depth - first, after)

    return summed(launches, cut, launch, last, a.dtype, tail)


def _in_order_of_use(launches: Launches, b: Access) -> Access:
    """A copy in which a fragment's texels are consecutive. Its strides hold for every fourth column only."""
    *batch, depth, n = b.shape
    last, blocks = len(batch), ceil_div(n, 4)
    view = b.narrow(-1, 0, 4 * blocks).split((*batch, depth, blocks, 4))
    view = view.transpose([*range(last), last + 1, last, last + 2])
    copy = copied(launches, view, Layout.packed(view.shape))
    return Access(copy.value, b.shape, (*copy.strides[:last], (4, 0), (depth, 0)))


def _launch(
    launches: Launches,
    method: Method,
    a: Access,
    b: Access,
    along_sum: bool,
    cut: Cut,
    depth_left: int | None,  # for a launch of parts: the terms from its first to the end of the sum
    tail: Expression,
) -> Value:
    shape, depth = (*a.shape[:-1], b.shape[-1]), a.shape[-1]
    rank, rows = len(shape), method.targets
    # With the last batch axis inside the rows, attention's heads can be joined again with no copy.
    order = (*range(rank - 3), rank - 2, *range(rank - 2)[-1:], rank - 1)
    layout = Layout(shape, order, rank - 2 if rows > 1 else None, rows)
    after = tail.bind("tail", rank, rank - 1, layout.tile)
    # Attention's lengths keep changing, and one program should serve them all.
    is_batched = any(stride != STILL for stride in b.strides[: -2 - (depth_left is not None)])
    template = Matmul(
        dtype=a.dtype,
        rows=rows,
        unroll=method.unroll,
        a_tiled=a.tiled,
        b_tiled=b.tiled,
        b_along_sum=along_sum,
        ragged=depth_left is not None or depth % 4 > 0 or is_batched,
        in_parts=depth_left is not None,
        paired=not is_batched and can_pair(launches.traits, a.dtype, layout),
        tail=after.form,
    )
    uniforms = a.uniforms("a") | b.uniforms("b")
    uniforms |= {
        "depth": depth,
        "depth_left": depth if depth_left is None else depth_left,
        "b_step": b.strides[-2][0] // 4,
    }
    return launches.emit(
        template,
        layout,
        tail.dtype,
        {"a": a.stored, "b": b.stored},
        uniforms,
        after,
        cost=cut.cost,
        multiply_adds=cut.multiply_adds,
        sampled=method.sampled,
    )
