"""Attention over a cache, in two draws whose loops cover only the keys that a query sees.

The first stores the scores. The second takes their softmax on the way, keeping a running maximum, and sums
the values. Whatever lies beyond a query's keys is selected away, since it may be NaN.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...._ir import Shape
from ...._ir.dtypes import FLOAT32
from ...._ir.primitives import Attend
from ..storage import Layout
from .access import Access, Value, address
from .glsl import lines, literal
from .launch import Launches
from .map import packed
from .work import MOST_ROUNDS


def _span(position_tiled: bool) -> str:
    return f"""// The first key that a query sees, and the one after its last. None, if the queries overhang.
        ivec2 span_of(int item, int row) {{
          if (causal == 0) return ivec2(0, capacity);
          int start = position_value({address("position", ["item"], position_tiled)});
          if (start < 0 || start > last_start) return ivec2(0);
          return ivec2(max(0, start + row + 1 - window), start + row + 1);
        }}"""


class Scores(NamedTuple):
    """A fragment has one query and four keys."""

    position_tiled: bool
    query_tiled: bool
    keys_tiled: bool
    bias_tiled: bool | None  # None if there is no bias
    ragged: bool  # the heads' size is no multiple of 4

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

            void compute(int item, int head, int row, int key) {{
              ivec2 span = span_of(item, row);
              vec4 sum = vec4(0);
              if (key < span.y && key + 4 > span.x) {{
                int group = head / heads_in_group;
                ivec2 asking = query_locate({query});
                {lines(f"ivec2 key{j} = keys_locate({keys[j]});" for j in range(4))}
                for (int k = 0; 4 * k < depth; k++) {{
                  {lines(f"vec4 part{j} = {fetched('keys', f'key{j}')};" for j in range(4))}
                  sum += {fetched("query", "asking")} * mat4(part0, part1, part2, part3);
                }}
                sum *= intBitsToFloat(scale_bits);
                {"" if self.bias_tiled is None else f"sum += bias_texel({bias});"}
              }}
              store0(sum);
            }}"""


class WeightedValues(NamedTuple):
    """A fragment has one query and four columns of the values."""

    position_tiled: bool
    values_tiled: bool

    def glsl(self) -> str:
        scores = address("scores", ["item", "head", "row", "0"], False)
        values = [
            address("values", ["item", "group", f"(key + {j})", "column"], self.values_tiled)
            for j in range(4)
        ]
        fetches = [
            f"vec4 value{j} = select(bvec4(seen[{j}]), values_texel({values[j]}), vec4(0));" for j in range(4)
        ]
        return f"""{_span(self.position_tiled)}

            void compute(int item, int head, int row, int column) {{
              ivec2 span = span_of(item, row);
              int group = head / heads_in_group, first = scores_locate({scores}).x;
              float lowest = {literal(float(np.finfo(np.float32).min), FLOAT32)}, peak = lowest;
              vec4 total = vec4(0), sum = vec4(0);
              for (int key = span.x & ~3; key < span.y; key += 4) {{
                bvec4 seen = lessThan(uvec4(key + LANES - span.x), uvec4(span.y - span.x));
                vec4 score = select(seen, scores_fetch(first + (key >> 2), 0), vec4(lowest));
                float higher = max(peak, max(max(score.x, score.y), max(score.z, score.w)));
                float shrink = peak < higher - 87.0 ? 0.0 : peak < higher ? exp(peak - higher) : 1.0;
                vec4 below = score - higher;
                bvec4 counts = both(seen, greaterThan(below, vec4(-87)));
                vec4 power = keep_nan(below, select(counts, exp(max(below, -87.0)), vec4(0)));
                {lines(fetches)}
                sum = sum * shrink + mat4(value0, value1, value2, value3) * power;
                total = total * shrink + power;
                peak = higher;
              }}
              store0(span.y == 0 ? vec4(NAN) : sum / max(total.x + total.y + total.z + total.w, 1.0));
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
    scores = launches.emit(
        Scores(position.tiled, query.tiled, keys.tiled, bias[0].tiled if bias else None, depth % 4 > 0),
        Layout.packed((batch, heads, count, capacity)),
        FLOAT32,
        {"position": position.stored} | {name: access.stored for name, access in read.items()},
        uniforms,
        cost=24 * depth,
        sampled=None,
    )
    return launches.emit(
        WeightedValues(position.tiled, values.tiled),
        Layout(shape, (0, 2, 1, 3)),  # so that the heads can be joined with no copy
        query.dtype,
        {"position": position.stored, "scores": scores, "values": values.stored},
        shared | Access.whole(scores).uniforms("scores") | values.uniforms("values"),
        cost=48 * capacity,
        sampled=None,
    )
