"""Scatter with no blending and no atomics, so the result is the same on every run.

The row indices are sorted, a segmented scan combines the updates of equal indices, and each row of the
result looks for the end of its segment by binary search.
"""

from typing import NamedTuple

import numpy as np

from ..storage import Layout
from .access import Access, Value, address
from .arithmetic import arithmetic
from .glsl import vector_type
from .launch import Launches
from .map import packed
from .reduce import accumulator
from .sort import sorted_records

_RADIX = 8


class Sorted(NamedTuple):
    """How a kernel reads the sorted indices, and the updates in their order."""

    dtype: np.dtype
    records_tiled: bool
    updates_tiled: bool
    updates_sorted: bool

    def glsl(self) -> str:
        row = "at" if self.updates_sorted else "record_at(at).y"
        return f"""ivec2 record_at(int at) {{
              return records_texel({address("records", ["0", "at", "0"], self.records_tiled)}).xy;
            }}

            {vector_type(self.dtype)} update_at(int at, int column) {{
              int row = {row};
              return updates_texel({address("updates", ["row", "column"], self.updates_tiled)});
            }}"""


class CombineEquals(NamedTuple):
    kind: str
    source: Sorted

    def glsl(self) -> str:
        return f"""{self.source.glsl()}

            void compute(int at, int column) {{
              int key = record_at(at).x;
              {vector_type(self.source.dtype)} total = update_at(at, column);
              for (int back = 1; back < {_RADIX}; back++) {{
                at -= span;
                if (at < 0 || record_at(at).x != key) break;
                total = {arithmetic(self.source.dtype).combined(self.kind, "update_at(at, column)", "total")};
              }}
              store0(total);
            }}"""


class Deliver(NamedTuple):
    kind: str
    source: Sorted
    x_tiled: bool

    def glsl(self) -> str:
        update, x = "update_at(low - 1, column)", address("x", ["row", "column"], self.x_tiled)
        if self.kind != "set":
            update = arithmetic(self.source.dtype).combined(self.kind, "value", update)
        return f"""{self.source.glsl()}

            void compute(int row, int column) {{
              int low = 0, high = count;
              bool found = false;
              while (low < high) {{
                int middle = low + ((high - low) >> 1);
                int key = record_at(middle).x;
                found = found || key == row;
                if (key <= row) low = middle + 1; else high = middle;
              }}
              {vector_type(self.source.dtype)} value = x_texel({x});
              if (found) value = {update};
              store0(value);
            }}"""


def scatter(launches: Launches, kind: str, x: Access, index: Access, updates: Access) -> Value:
    (count,) = index.shape
    if x.dtype.kind == "b":
        kind = {"sum": "max", "prod": "min"}.get(kind, kind)
    records = sorted_records(launches, index.split((1, count)), False, count)
    x, updates = packed(launches, x, 1), packed(launches, updates, 1)

    def reading(span: int) -> tuple[Sorted, dict[str, Value], dict[str, int]]:
        uniforms = records.uniforms("records") | updates.uniforms("updates") | {"span": span, "count": count}
        inputs = {"records": records.stored, "updates": updates.stored}
        return Sorted(x.dtype, records.tiled, updates.tiled, span > 1), inputs, uniforms

    span, combining = 1, 0 if kind == "set" else arithmetic(x.dtype).combining_work(kind)[0]
    while kind != "set" and span < count:
        source, inputs, uniforms = reading(span)
        layout, dtype = Layout.packed(updates.shape), accumulator(x.dtype)
        value = launches.emit(
            CombineEquals(kind, source), layout, dtype, inputs, uniforms, cost=(64 + combining) * _RADIX
        )
        updates, span = Access.whole(value), span * _RADIX
    source, inputs, uniforms = reading(min(span, count))
    inputs["x"] = x.stored
    template = Deliver(kind, source, x.tiled)
    return launches.emit(
        template, Layout.packed(x.shape), x.dtype, inputs, uniforms | x.uniforms("x"), cost=1024 + combining
    )
