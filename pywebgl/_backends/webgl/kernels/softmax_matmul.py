"""`softmax(scores) @ values` in one draw, which is the second of attention's two.

A fragment has four columns of several rows, as in a matrix product. It takes each row's softmax on the way
(see `library/softmax.glsl`), so the weights are never stored.
"""

import math
from typing import NamedTuple

from ...._ir import Shape
from ...._ir.dtypes import FLOAT32
from ..storage import Layout, ceil_div
from ..traits import Traits
from .access import Access, Value, address
from .expression import Expression, ExpressionForm
from .glsl import lines, names, parameters
from .launch import Launches
from .map import packed, reshaped
from .pairs import can_pair
from .parts import starves

_MOST_KEYS = 2**14  # the sums carry no rounding error along
# Every fourth column repeats the exponentials, or in pairs every eighth. A GPU has hardware for those. On a
# software driver they soon outlast the three passes over the scores that are saved.
_MOST_COLUMNS_IN_SOFTWARE, _MOST_COLUMNS_IN_PAIRS = 16, 128
_SLIGHT = 2**19  # multiply-adds, which take less time than those passes' draws


class SoftmaxMatmul(NamedTuple):
    rows: int
    scores_tiled: bool
    values_tiled: bool
    empty_rows_are_zero: bool
    paired: bool  # two neighbours each weigh every second row, and hand each other the weights: see `pairs`
    tail: ExpressionForm

    def glsl(self) -> str:
        batch, rows = names("i", self.tail.rank - 2), range(self.rows)
        own = rows[:: 1 + self.paired]
        scores = address("scores", [*batch, "(first_row + @)"], self.scores_tiled)
        values = address("values", [*batch, "0", "column"], self.values_tiled)
        step = f"ivec2(values_element{len(batch)}, {f'values_tile{len(batch)}' if self.values_tiled else 0})"
        mean = "select(bvec4(total == 0.0), vec4(NAN), sum / total)"

        def of_row(t: int, vector: str) -> str:
            if not self.paired:
                return vector.replace("@", str(t))
            return f"from_{'right' if t % 2 else 'left'}({vector.replace('@', str(t - t % 2))})"

        def for_own_rows(statement: str) -> str:
            return lines(statement.replace("@", str(t)) for t in own)

        sums = [f"sum{t} * {of_row(t, 'vec4(shrink@)')}.x + values * {of_row(t, 'weights@')}" for t in rows]
        means = [f"mean(sum{t}, {of_row(t, 'running@.yyyy')}.x)" for t in rows]
        return f"""{self.tail.glsl()}

            vec4 value_of(ivec2 first, int key) {{
              ivec2 at = first + key * {step};
              return select(bvec4(key < keys), values_texel(at.x, at.y), vec4(0));
            }}

            vec4 mean(vec4 sum, float total) {{
              return {"sum / max(total, 0.5)" if self.empty_rows_are_zero else mean};
            }}

            void compute({parameters([*batch, "row", "column"])}) {{
              int first_row = row{" + pair_side()" * self.paired};
              {for_own_rows(f"scores_place from@ = scores_place_of(scores_locate({scores}));")}
              {for_own_rows("vec2 running@ = NO_SCORES_YET;")}
              {lines(f"vec4 sum{t} = vec4(0);" for t in rows)}
              ivec2 first = ivec2({values});
              for (int k = 0; 4 * k < keys; k++) {{
                bvec4 used = lessThan(4 * k + LANES, ivec4(keys));
                mat4 values = mat4({", ".join(f"value_of(first, 4 * k + {j})" for j in range(4))});
                {for_own_rows("vec4 score@ = scores_load(scores_moved(from@, k));")}
                {for_own_rows("float shrink@;")}
                {for_own_rows("vec4 weights@ = running_powers(score@, used, running@, shrink@);")}
                {lines(f"sum{t} = {sums[t]};" for t in rows)}
              }}
              tail_begin({", ".join([*batch, "row", "column"])});
              {lines(f"store{t}(tail({means[t]}, {t}));" for t in rows)}
            }}"""


def rows_in_a_fragment(traits: Traits, shape: Shape, keys: int) -> int:
    """For a result of `shape`, or 0 where the softmax and the product are faster apart."""
    *batch, queries, columns = shape
    most = _MOST_COLUMNS_IN_PAIRS if traits.paired and columns % 8 == 0 else _MOST_COLUMNS_IN_SOFTWARE
    multiply_adds = math.prod(shape) * keys
    if keys > _MOST_KEYS or (traits.has_few_lanes and columns > most and multiply_adds > _SLIGHT):
        return 0
    rows, across = 1 if queries == 1 else traits.tile, math.prod(batch) * ceil_div(columns, 4)
    while rows and starves(traits, across * ceil_div(queries, rows), _cost(keys, rows), multiply_adds):
        rows //= 2
    return rows


def _cost(keys: int, rows: int) -> int:
    return keys * (20 * rows + 16)


def softmax_matmul(
    launches: Launches,
    scores: Access,
    values: Access,
    empty_rows_are_zero: bool,
    shape: Shape,
    tail: Expression,
) -> Value:
    (*batch, queries, columns), keys, rank = shape, scores.shape[-1], len(shape)
    scores = packed(launches, scores, -1).broadcast((*batch, queries, keys))
    values = packed(launches, values, -1).broadcast((*batch, keys, columns))
    rows = rows_in_a_fragment(launches.traits, shape, keys)
    outer = int(rank > 3)  # the heads lie inside the rows, so that they can be joined with no copy
    order = (*range(outer), rank - 2, *range(outer, rank - 2), rank - 1)
    layout = Layout(shape, order, rank - 2 if rows > 1 else None, rows)
    tail = tail.viewed(lambda access: reshaped(launches, access, shape))
    after = tail.bind("tail", rank, rank - 1, layout.tile)
    paired = can_pair(launches.traits, FLOAT32, layout)
    return launches.emit(
        SoftmaxMatmul(rows, scores.tiled, values.tiled, empty_rows_are_zero, paired, after.form),
        layout,
        tail.dtype,
        {"scores": scores.stored, "values": values.stored},
        scores.uniforms("scores") | values.uniforms("values") | {"keys": keys},
        after,
        cost=_cost(keys, rows),
        multiply_adds=math.prod(shape) * keys,
        sampled=None,
    )
