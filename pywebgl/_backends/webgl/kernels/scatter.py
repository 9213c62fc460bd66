"""Scatter with no blending and no atomics, so the result is the same on every run.

The row indices are sorted, a segmented scan combines the updates of equal indices, and each row of the
result looks for the end of its segment by binary search. Where rows far outnumber updates, the updates are
drawn as points instead. Indices are taken a chunk at a time, for linear time and a sort of fixed size.
"""

from typing import NamedTuple

import numpy as np

from ..storage import Layout, ceil_div
from .access import Access, Value, address
from .arithmetic import arithmetic
from .expression import Expression
from .glsl import vector_type
from .launch import Launches
from .map import flattened, map_elements, packed, reshaped
from .reduce import accumulator
from .sort import sorted_records
from .sweep import can_sweep, sweep
from .update import cost_of_rows, with_rows

_RADIX = 8
_CHUNK = 2**18
# In texels that a plain pass writes in the same time.
_COST_OF_A_SEARCH = 8
_COST_OF_SORTING_AN_INDEX = 64
_SMALL = 4096  # texels, for which any one draw costs the same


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


class Meet(NamedTuple):
    """Each sorted update, combined with the row that it is for."""

    kind: str
    source: Sorted
    x_tiled: bool

    def glsl(self) -> str:
        numbers = arithmetic(self.source.dtype)
        lanes = [f"x_value({address('x', ['key', f'(column + {j})'], self.x_tiled)})" for j in range(4)]
        return f"""{self.source.glsl()}

            void compute(int at, int column) {{
              int key = record_at(at).x;
              {numbers.vector} value = {numbers.of(*lanes)};
              store0({numbers.combined(self.kind, "value", "update_at(at, column)")});
            }}"""


def scatter(launches: Launches, kind: str, x: Access, index: Access, updates: Access) -> Value:
    (count,), dtype = index.shape, x.dtype
    if dtype.kind == "b":
        kind = {"sum": "max", "prod": "min"}.get(kind, kind)
    if can_sweep(kind, x):
        return sweep(launches, kind, x, index, updates)
    chunks = ceil_div(count, _CHUNK)
    texels = x.shape[0] * ceil_div(x.shape[1], 4)
    spared = _COST_OF_A_SEARCH * texels * chunks + _COST_OF_SORTING_AN_INDEX * count * (kind == "set")
    as_points = max(texels, count) > _SMALL and cost_of_rows(x.shape, index) < spared
    if as_points and kind == "set":
        return with_rows(launches, x, index, updates)
    if as_points:
        x = flattened(launches, x).split(x.shape)
    if chunks > 1 and kind != "set":
        x = _converted(launches, x, accumulator(dtype))
    for chunk in range(chunks):
        start = chunk * _CHUNK
        size = min(_CHUNK, count - start)
        part = index.narrow(0, start, size), updates.narrow(0, start, size)
        x = reshaped(launches, Access.whole(_scatter_sorted(launches, kind, x, *part, as_points)), x.shape)
    return _converted(launches, x, dtype).stored


def _converted(launches: Launches, x: Access, dtype: np.dtype) -> Access:
    if x.dtype == dtype:
        return x
    value = map_elements(launches, Expression.core(dtype).with_core(x), x.shape)
    return Access.whole(value).split(x.shape)


def _scatter_sorted(
    launches: Launches, kind: str, x: Access, index: Access, updates: Access, as_points: bool
) -> Value:
    (count,) = index.shape
    records = sorted_records(launches, index.split((1, count)), False, count)
    updates = packed(launches, updates, 1)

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
    x = x if as_points else packed(launches, x, 1)
    template = (Meet if as_points else Deliver)(kind, source, x.tiled)
    layout = Layout.packed(updates.shape if as_points else x.shape)
    inputs, uniforms = inputs | {"x": x.stored}, uniforms | x.uniforms("x")
    result = launches.emit(template, layout, x.dtype, inputs, uniforms, cost=1024 + combining)
    if not as_points:
        return result
    return with_rows(launches, x, records.narrow(2, 0, 1).split((count,)), Access.whole(result))
