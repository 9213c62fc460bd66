"""Products with a packed matrix, and looking up its rows.

As in `matmul`, a fragment computes four columns of several rows, one row to each target.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...._ir import Shape
from ...._ir.dtypes import FLOAT32
from ...._ir.primitives import PackedMatmul, PackedRows
from ..storage import Layout, ceil_div
from .access import Access, Value, address
from .accessors import SPREAD
from .expression import Expression, ExpressionForm
from .glsl import lines
from .launch import Launches, Method
from .map import packed, reshaped
from .packed_vector import Norm, packed_vector, suits
from .parts import Cut, Sum, best_tile, cut_of, summed
from .unpacking import PackedMatrix, Unpacking, packed_matrix

_LONGEST_SUM = 8192
_LONG_ENOUGH_TO_SPREAD = 256
_MOST_TERMS_IN_A_TILE = 16  # in one round of the loop, to keep the text short


class PackedProduct(NamedTuple):
    """The output's axes are the part of the sum, the row and the column."""

    matrix: Unpacking
    transposed: bool
    rows: int
    terms: int  # in each round of the loop
    run: int  # so many neighbouring columns of the matrix are sure to share a scale
    x_tiled: bool
    ragged: bool  # the sum's length may be no multiple of `terms`
    tail: ExpressionForm

    def glsl(self) -> str:
        rows = range(self.rows)
        starts = [address("x", [f"(row + {t})", "0"], self.x_tiled) for t in rows]
        return f"""{self.matrix.glsl()}

            {self.tail.glsl()}

            void compute(int part, int row, int column) {{
              {lines(f"ivec2 x_row{t} = x_locate({starts[t]});" for t in rows)}
              {lines(f"vec4 sum{t} = vec4(0);" for t in rows)}
              int first = (first_part + part) * part_depth;
              int end = min(depth, first + part_depth);
              for (int k = first; k < end; k += {self.terms}) {{
                {self._along_rows() if self.transposed else self._down_columns()}
              }}
              tail_begin(part, row, column);
              {lines(f"store{t}(tail(sum{t}, {t}));" for t in rows)}
            }}"""

    def _along_rows(self) -> str:
        per_word = self.matrix.per_word
        statements = [self.matrix.fetch_words("column >> 2", "k", self.terms // per_word)]
        for j in range(self.terms):
            if j % self.run == 0:
                statements.append(f"Scaling scaling{j} = scaling_at(column >> 2, k + {j});")
            scaling = f"scaling{j - j % self.run}"
            statements.append(
                f"vec4 w{j} = level(word{j // per_word}, {j % per_word}, {scaling}) * {scaling}.scale;"
            )
            if j % 4 == 3:
                statements += self._multiply(f"mat4(w{j - 3}, w{j - 2}, w{j - 1}, w{j}) * {{}}", j - 3)
        return lines(statements)

    def _down_columns(self) -> str:
        columns = ", ".join(f"weights_at(k >> 2, column + {j})" for j in range(4))
        return lines([f"mat4 w = mat4({columns});", *self._multiply("{} * w", 0)])

    def _multiply(self, product: str, first: int) -> list[str]:
        """The matrix is padded with finite values, so only the other operand has to be selected away."""
        statements = []
        for t in range(self.rows):
            x = f"x_fetch(x_row{t}.x + (k >> 2) + {first // 4}, x_row{t}.y)"
            if self.ragged:
                x = f"select(lessThan(k + {first} + LANES, ivec4(end)), {x}, vec4(0))"
            statements.append(f"sum{t} += {product.format(x)};")
        return statements


def packed_matmul(
    launches: Launches, op: PackedMatmul, x: Access, parts: Sequence[Access], shape: Shape, tail: Expression
) -> Value:
    matrix, transposed = packed_matrix(launches, op.packing, parts), op.transposed
    (m, n), depth, traits = shape, x.shape[-1], launches.traits
    x = packed(launches, x, -1)

    def work_with(rows: int) -> Sum:
        terms = _terms_in_a_step(matrix, transposed, rows)
        return Sum(
            fragments=ceil_div(m, rows) * ceil_div(n, 4),
            loops=(ceil_div(depth, terms),),
            cost=depth * (8 * rows + (24 if transposed else 64)),
            multiply_adds=m * n * depth,
            longest=_LONGEST_SUM // terms,
        )

    usual = Method("direct", best_tile(traits, 1 if m == 1 else traits.tile, work_with), 1, traits.sampled)
    methods = [usual, *launches.variations(usual, 1 if m == 1 else traits.targets)]
    is_vector = m == 1 and transposed and suits(op.packing)
    if is_vector and _can_spread(launches, n):
        methods.insert(0 if traits.has_few_lanes else 1, usual._replace(algorithm="spread"))

    def lower(launches: Launches, method: Method) -> Value:
        cut = cut_of(traits, work_with(method.targets), method.split)

        def launch(first_part: int, after: Expression) -> Value:
            return _launch(
                launches, method, x, matrix, transposed, (cut.abreast, m, n), cut, first_part, after
            )

        if not cut.is_whole:
            return summed(launches, cut, launch, 0, FLOAT32, tail)
        if is_vector:
            return packed_vector(launches, method, x, matrix, tail)
        return launch(0, tail.viewed(lambda access: reshaped(launches, access, (1, m, n))))

    key = f"packed {matrix.packing.encoding} {x.shape} {shape}{' transposed' * transposed}"
    return launches.choose(key, methods, lower)


def normed_product(
    launches: Launches, op: PackedMatmul, x: Access, norm: Norm, parts: Sequence[Access], tail: Expression
) -> Value:
    """One vector's norm times the matrix's transpose."""
    matrix, size = packed_matrix(launches, op.packing, parts), op.packing.columns
    x, gain = (packed(launches, row.split((1, size)), -1) for row in (x, norm.gain))
    method = Method(
        "spread" if _can_spread(launches, op.packing.rows) else "direct", 1, 1, launches.traits.sampled
    )
    return packed_vector(launches, method, x, matrix, tail, norm._replace(gain=gain))


def _can_spread(launches: Launches, size: int) -> bool:
    return launches.traits.targets >= SPREAD and size >= _LONG_ENOUGH_TO_SPREAD


def _terms_in_a_step(matrix: PackedMatrix, transposed: bool, rows: int) -> int:
    terms = 4 * matrix.form.per_word if transposed else 4
    return min(terms, _MOST_TERMS_IN_A_TILE) if rows > 1 else terms


def _launch(
    launches: Launches,
    method: Method,
    x: Access,
    matrix: PackedMatrix,
    transposed: bool,
    shape: Shape,
    cut: Cut,
    first_part: int,
    tail: Expression,
) -> Value:
    rows, depth = method.targets, x.shape[-1]
    layout = Layout.packed(shape, -1, 1, rows)
    after = tail.bind("tail", 3, 2, layout.tile)
    terms = _terms_in_a_step(matrix, transposed, rows)
    run = terms if matrix.packing.blocks_in_row <= 1 else math.gcd(terms, matrix.packing.block)
    template = PackedProduct(
        matrix.form, transposed, rows, terms, run, x.tiled, depth % terms > 0, after.form
    )
    return launches.emit(
        template,
        layout,
        tail.dtype,
        {"x": x.stored, **matrix.inputs},
        x.uniforms("x")
        | matrix.uniforms
        | {"depth": depth, "part_depth": cut.lengths[0] * terms, "first_part": first_part},
        after,
        cost=cut.cost,
        multiply_adds=cut.multiply_adds,
        sampled=method.sampled,
    )


class RowLookup(NamedTuple):
    matrix: Unpacking
    index_tiled: bool
    tail: ExpressionForm

    def glsl(self) -> str:
        values = ", ".join(f"weights_at(row >> 2, column + {j})[row & 3]" for j in range(4))
        return f"""{self.matrix.glsl()}

            {self.tail.glsl()}

            void compute(int item, int column) {{
              int row = clamp(index_value({address("index", ["item"], self.index_tiled)}), 0, last_row);
              tail_begin(item, column);
              store0(tail(vec4({values}), 0));
            }}"""


def packed_rows(
    launches: Launches, op: PackedRows, index: Access, parts: Sequence[Access], shape: Shape, tail: Expression
) -> Value:
    matrix = packed_matrix(launches, op.packing, parts)
    after = tail.viewed(lambda access: reshaped(launches, access, shape)).bind("tail", 2, 1)
    return launches.emit(
        RowLookup(matrix.form, index.tiled, after.form),
        Layout.packed(shape),
        tail.dtype,
        {"index": index.stored, **matrix.inputs},
        index.uniforms("index") | matrix.uniforms | {"last_row": matrix.packing.rows - 1},
        after,
        cost=256,
    )
