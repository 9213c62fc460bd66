"""A stable merge sort of each row, one launch for each doubling of the sorted runs.

A record is a texel: an int32 key whose order is the values', and the value's index, which breaks ties.
A fragment finds its place in a pair of runs by binary search, then merges one record for each target.
When only the first few of a row are wanted, runs are cut to that length, and the work shrinks as it goes.
"""

import math
from typing import NamedTuple

import numpy as np

from ...._ir import Shape
from ...._ir.dtypes import INT32
from ..storage import Layout, ceil_div
from .access import Access, Value, address
from .expression import Expression
from .glsl import lines
from .launch import Launches
from .map import map_elements, reshaped


class SortTiles(NamedTuple):
    dtype: np.dtype
    descending: bool
    x_tiled: bool
    width: int

    def glsl(self) -> str:
        value = f"x_value({address('x', ['row', 'at'], self.x_tiled)})"
        key = {"f": f"float_keys(vec4({value})).x", "i": value}.get(
            self.dtype.kind, f"int({value} ^ 0x80000000u)"
        )
        pairs = [t for turn in range(self.width) for t in range(turn % 2, self.width - 1, 2)]
        return f"""ivec2 record_at(int row, int at) {{
              return at < row_length ? ivec2({"~" * self.descending}{key}, at) : LAST_RECORD;
            }}

            void compute(int row, int first, int lane) {{
              {lines(f"ivec2 r{t} = record_at(row, first + {t});" for t in range(self.width))}
              {lines(f"order_records(r{t}, r{t + 1});" for t in pairs)}
              {lines(f"store{t}(r{t}.xyxy);" for t in range(self.width))}
            }}"""


class Merge(NamedTuple):
    width: int

    def glsl(self) -> str:
        advance = """from_left = comes_first(left, right);
            store@((from_left ? left : right).xyxy);"""
        refill = """i += int(from_left);
            j += int(!from_left);
            next = record_at(row, from_left ? i : j, from_left ? left_end : right_end);
            left = from_left ? next : left;
            right = from_left ? right : next;"""
        return f"""ivec2 record_at(int row, int at, int end) {{
              ivec2 record = runs_texel({address("runs", ["row", "at", "0"], self.width > 1)}).xy;
              return at < end ? record : LAST_RECORD;
            }}

            void compute(int row, int first, int lane) {{
              int pair = first;
              int taken = take_coordinate(pair, merged_length);
              int left_start = pair * 2 * run_length;
              int left_end = min(left_start + run_length, row_length);
              int right_end = min(left_end + run_length, row_length);

              // Of the `taken` records before this fragment's, how many come from the left run?
              int low = max(0, taken - (right_end - left_end));
              int high = min(taken, left_end - left_start);
              while (low < high) {{
                int middle = (low + high) >> 1;
                ivec2 left = record_at(row, left_start + middle, left_end);
                ivec2 right = record_at(row, left_end + taken - middle - 1, right_end);
                if (comes_first(left, right)) low = middle + 1; else high = middle;
              }}

              int i = left_start + low, j = left_end + taken - low;
              ivec2 left = record_at(row, i, left_end), right = record_at(row, j, right_end), next;
              bool from_left;
              {f"{chr(10)}{refill}{chr(10)}".join(advance.replace("@", str(t)) for t in range(self.width))}
            }}"""


def sorted_records(launches: Launches, x: Access, descending: bool, wanted: int) -> Access:
    """For (rows, length) values, (rows, wanted, 2): keys and indices, in order."""
    rows, length = x.shape
    width = launches.traits.targets

    def layout(total: int) -> Layout:
        return Layout.packed((rows, total, 2), 2, 1, width)

    run, total, longest = width, ceil_div(length, width) * width, ceil_div(wanted, width) * width
    uniforms = x.uniforms("x") | {"row_length": length}
    template = SortTiles(x.dtype, descending, x.tiled, width)
    records = launches.emit(template, layout(total), INT32, {"x": x.stored}, uniforms, cost=64 * width)
    while run < total:
        merged = min(2 * run, longest)
        uniforms = Access.whole(records).uniforms("runs")
        uniforms |= {"row_length": total, "run_length": run, "merged_length": merged}
        pairs, rest = total // (2 * run), total % (2 * run)
        run, total = merged, pairs * merged + min(rest, merged)
        records = launches.emit(
            Merge(width), layout(total), INT32, {"runs": records}, uniforms, cost=1024, sampled=None
        )
    return Access.whole(records).narrow(1, 0, wanted)


def argsort(launches: Launches, x: Access, descending: bool, shape: Shape) -> Value:
    rows = math.prod(shape[:-1])
    x = reshaped(launches, x, (rows, x.shape[-1]))
    indices = sorted_records(launches, x, descending, shape[-1]).narrow(2, 1, 1)
    return map_elements(launches, Expression.load(indices), indices.shape)
