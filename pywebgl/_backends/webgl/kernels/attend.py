"""Attention over a cache, in two draws whose loops cover only the keys that a query sees.

The first stores the scores. The second takes their softmax on the way, keeping a running maximum, and sums
the values. Whatever lies beyond a query's keys is selected away, since it may be NaN.

Where so few fragments would leave a GPU idle, each takes a share of the keys, and a third draw joins them.
"""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...._ir import Shape
from ...._ir.dtypes import FLOAT32
from ...._ir.primitives import Attend
from ..storage import Layout, ceil_div
from .access import Access, Value, address
from .expression import Expression, ExpressionForm
from .glsl import lines
from .launch import Launches
from .map import packed, reshaped
from .parts import Sum, cut_of, summed
from .work import MOST_ROUNDS

_QUOTIENT = "span.y == 0 ? vec4(NAN) : sum / max(running.y, 1.0)"


def _span(position_tiled: bool) -> str:
    return f"""// The first key that a query sees, and the one after its last. None, if the queries overhang.
        ivec2 span_of(int item, int row) {{
          if (causal == 0) return ivec2(0, capacity);
          int start = position_value({address("position", ["item"], position_tiled)});
          if (start < 0 || start > last_start) return ivec2(0);
          return ivec2(max(0, start + row + 1 - window), start + row + 1);
        }}"""


class Scores(NamedTuple):
    """A fragment has one query, four keys, and a part of the sum."""

    position_tiled: bool
    query_tiled: bool
    keys_tiled: bool
    bias_tiled: bool | None  # None if there is no bias
    ragged: bool  # the heads' size is no multiple of 4
    tail: ExpressionForm

    def glsl(self) -> str:
        query = address("query", ["item", "head", "row", "0"], self.query_tiled)
        keys = [address("keys", ["item", "group", f"(key + {j})", "0"], self.keys_tiled) for j in range(4)]
        bias = address("bias", ["item", "head", "row", "key"], bool(self.bias_tiled))

        def fetched(name: str, at: str) -> str:
            value = f"{name}_fetch({at}.x + k, {at}.y)"
            return (
                f"select(lessThan(4 * k + LANES, ivec4(depth)), {value}, vec4(0))" if self.ragged else value
            )

        return f"""{_span(self.position_tiled)}

            {self.tail.glsl()}

            void compute(int part, int item, int head, int row, int key) {{
              ivec2 span = span_of(item, row);
              vec4 sum = vec4(0);
              if (key < span.y && key + 4 > span.x) {{
                int group = head / heads_in_group;
                ivec2 asking = query_locate({query});
                {lines(f"ivec2 key{j} = keys_locate({keys[j]});" for j in range(4))}
                int first = (first_part + part) * part_length0;
                int end = min((depth + 3) >> 2, first + part_length0);
                for (int k = first; k < end; k++) {{
                  {lines(f"vec4 part{j} = {fetched('keys', f'key{j}')};" for j in range(4))}
                  sum += {fetched("query", "asking")} * mat4(part0, part1, part2, part3);
                }}
                sum *= intBitsToFloat(scale_bits);
                {"" if self.bias_tiled is None else f"if (first == 0) sum += bias_texel({bias});"}
              }}
              tail_begin(part, item, head, row, key);
              store0(tail(sum, 0));
            }}"""


class WeightedValues(NamedTuple):
    """A fragment has one query and four columns of the values.

    In parts, it leaves its sums undivided, and one texel more in each row has their `running` pair.
    """

    position_tiled: bool
    values_tiled: bool
    in_parts: bool

    def glsl(self) -> str:
        scores = address("scores", ["item", "head", "row", "0"], False)
        values = [
            address("values", ["item", "group", f"(key + {j})", "column"], self.values_tiled)
            for j in range(4)
        ]
        fetches = [
            f"vec4 value{j} = select(bvec4(seen[{j}]), values_texel({values[j]}), vec4(0));" for j in range(4)
        ]
        share = """int share = (span.y - span.x + 4 * parts - 1) / (4 * parts) * 4;
            span.x += part * share;
            span.y = min(span.y, span.x + share);
            span.x = min(span.x, span.y);"""
        result = "column < peak_column ? sum : running.xyxy" if self.in_parts else _QUOTIENT
        return f"""{_span(self.position_tiled)}

            void compute({"int part, " * self.in_parts}int item, int head, int row, int column) {{
              ivec2 span = span_of(item, row);
              {share if self.in_parts else ""}
              int group = head / heads_in_group, first = scores_locate({scores}).x;
              vec2 running = NO_SCORES_YET;
              vec4 sum = vec4(0);
              for (int key = span.x & ~3; key < span.y; key += 4) {{
                bvec4 seen = lessThan(uvec4(key + LANES - span.x), uvec4(span.y - span.x));
                float shrink;
                vec4 power = running_powers(scores_fetch(first + (key >> 2), 0), seen, running, shrink);
                {lines(fetches)}
                sum = sum * shrink + mat4(value0, value1, value2, value3) * power;
              }}
              store0({result});
            }}"""


class JoinedValues(NamedTuple):
    """From the parts of `WeightedValues`."""

    position_tiled: bool

    def glsl(self) -> str:
        def texel(column: str) -> str:
            return f"sums_texel({address('sums', ['part', 'item', 'head', 'row', column], False)})"

        return f"""{_span(self.position_tiled)}

            void compute(int item, int head, int row, int column) {{
              ivec2 span = span_of(item, row);
              vec2 running = NO_SCORES_YET;
              vec4 sum = vec4(0);
              for (int part = 0; part < parts; part++) {{
                vec2 own = {texel("peak_column")}.xy;
                float higher = max(running.x, own.x);
                float shrink = shrinking(running.x, higher), weight = shrinking(own.x, higher);
                sum = sum * shrink + {texel("column")} * weight;
                running = vec2(higher, running.y * shrink + own.y * weight);
              }}
              store0({_QUOTIENT});
            }}"""


def attend(launches: Launches, op: Attend, inputs: Sequence[Access], shape: Shape) -> Value:
    position = inputs[3]
    query, keys, values, *bias = (packed(launches, x, -1) for x in (*inputs[:3], *inputs[4:]))
    (batch, heads, count, depth), (_, groups, capacity, _) = query.shape, keys.shape
    if max(capacity, depth) > 4 * MOST_ROUNDS:
        raise ValueError(f"cached_attention: WebGL attends to at most {4 * MOST_ROUNDS} keys, not {capacity}")
    shared = position.uniforms("position") | {
        "causal": int(op.causal),
        "capacity": capacity,
        "last_start": capacity - count,
        "window": op.window or capacity,
        "heads_in_group": heads // groups,
    }
    read = dict(zip(("query", "keys", "bias"), (query, keys, *bias), strict=False))
    uniforms = shared | {"depth": depth, "scale_bits": struct.unpack("<i", struct.pack("<f", op.scale))[0]}
    for name, access in read.items():
        uniforms |= access.uniforms(name)
    square, steps = (batch, heads, count, capacity), ceil_div(depth, 4)
    work = Sum(Layout.packed(square).positions, (steps,), 24 * depth, math.prod(square) * depth, steps)
    cut = cut_of(launches.traits, work)

    def launch(first_part: int, tail: Expression) -> Value:
        after, bias_tiled = tail.bind("tail", 5, 4), bias[0].tiled if bias else None
        return launches.emit(
            Scores(position.tiled, query.tiled, keys.tiled, bias_tiled, depth % 4 > 0, after.form),
            Layout.packed((cut.abreast, *square)),
            FLOAT32,
            {"position": position.stored} | {name: access.stored for name, access in read.items()},
            uniforms | cut.uniforms(first_part),
            after,
            cost=cut.cost,
            sampled=None,
        )

    bare = Expression.core(FLOAT32)
    stored = launch(0, bare) if cut.is_whole else summed(launches, cut, launch, 0, FLOAT32, bare)
    scores = packed(launches, reshaped(launches, Access.whole(stored), square), -1)
    return _weighted(launches, scores, values, position, shared, shape, query.dtype)


def _weighted(
    launches: Launches,
    scores: Access,
    values: Access,
    position: Access,
    shared: dict[str, int],
    shape: Shape,
    dtype: np.dtype,
) -> Value:
    layout = Layout(shape, (0, 2, 1, 3))  # so that the heads can be joined with no copy
    capacity, steps = scores.shape[-1], ceil_div(scores.shape[-1], 4)
    work = Sum(layout.positions, (steps,), 48 * capacity, math.prod(shape) * capacity, steps)
    # Most of a cache is often unused, so on a few cores the third draw would rarely pay.
    cut = cut_of(launches.traits, work, split=int(not launches.traits.has_few_lanes))
    template = WeightedValues(position.tiled, values.tiled, not cut.is_whole)
    inputs = {"position": position.stored, "scores": scores.stored, "values": values.stored}
    uniforms = shared | scores.uniforms("scores") | values.uniforms("values")
    if cut.is_whole:
        return launches.emit(template, layout, dtype, inputs, uniforms, cost=cut.cost, sampled=None)
    # Parts with different peaks cannot be added in a chain. All abreast, they are smaller than the scores.
    parts, width = cut.counts[0], 4 * ceil_div(shape[-1], 4)
    sharing = {"parts": parts, "peak_column": width}
    stacked = Layout.packed((parts, *shape[:-1], width + 4))
    sums = launches.emit(template, stacked, FLOAT32, inputs, uniforms | sharing, cost=cut.cost, sampled=None)
    return launches.emit(
        JoinedValues(position.tiled),
        layout,
        dtype,
        {"position": position.stored, "sums": sums},
        shared | sharing | Access.whole(sums).uniforms("sums"),
        cost=48 * parts,
        sampled=None,
    )
