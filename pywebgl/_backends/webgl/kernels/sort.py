"""A stable merge sort of each row, one launch for each doubling of the sorted runs.

A record is a texel: an int32 key whose order is the values', and the value's index, which breaks ties.
A 64-bit key has its low word in the third lane.
A fragment finds its place in a pair of runs by binary search, then merges one record for each target.
When only the first few of a row are wanted, runs are cut to that length, and the work shrinks as it goes.
Far fewer are found without a record for every value: they lie in the blocks whose own first comes earliest.
"""

import math
from typing import NamedTuple

import numpy as np

from ...._ir import Shape
from ...._ir.dtypes import INT32
from ..storage import Layout, ceil_div
from ..symbols import formula
from .access import Access, Value, address
from .expression import Expression
from .glsl import lines
from .launch import Launches
from .map import map_elements, reshaped


class _Records(NamedTuple):
    type: str
    last: str  # sorts after every real one
    lanes: str  # of a texel
    as_texel: str


_NARROW = _Records("ivec2", "LAST_RECORD", "xy", "xyxy")
_WIDE = _Records("wide_record", "LAST_WIDE_RECORD", "xyz", "xyzz")
_MOST_BLOCK_SHIFT = 6
_LEAST_TO_SIFT = 2**15  # values: with fewer, the further draws cost more than they save


def _records_for(dtype: np.dtype) -> _Records:
    return _WIDE if dtype.itemsize == 8 else _NARROW


class SortTiles(NamedTuple):
    dtype: np.dtype
    descending: bool
    x_tiled: bool
    width: int
    items: str  # "values", the first of each of the "blocks", or the values in the "chosen" blocks

    def glsl(self) -> str:
        value = f"x_value({address('x', ['row', 'at'], self.x_tiled)})"
        key = {"f": f"float_keys(vec4({value})).x", "i": value}.get(
            self.dtype.kind, f"int({value} ^ 0x80000000u)"
        )
        records, flip = _records_for(self.dtype), "~" * self.descending
        record = f"ivec2({flip}{key}, at)"
        if records is _WIDE:
            record = f"wide_record_of({flip}{self.dtype.kind}64_key({value}), at)"
        pairs = [t for turn in range(self.width) for t in range(turn % 2, self.width - 1, 2)]
        chosen = address("chosen", ["row", "(item >> block_shift)", "0"], self.width > 1)
        item = {
            "values": "return record_at(row, item);",
            "blocks": f"""{records.type} best = {records.last};
                for (int step = 0; step < 1 << block_shift; step++) {{
                  {records.type} next = record_at(row, (item << block_shift) + step);
                  order_records(best, next);
                }}
                return best;""",
            "chosen": f"""int mask = (1 << block_shift) - 1;
                int at = (chosen_texel({chosen}).y & ~mask) | (item & mask);
                return record_at(row, item < items ? at : row_length);""",
        }[self.items]
        return f"""{records.type} record_at(int row, int at) {{
              {records.type} record = {record};
              return uint(at) < uint(row_length) ? record : {records.last};
            }}

            {records.type} item_at(int row, int item) {{
              {item}
            }}

            void compute(int row, int first, int lane) {{
              {lines(f"{records.type} r{t} = item_at(row, first + {t});" for t in range(self.width))}
              {lines(f"order_records(r{t}, r{t + 1});" for t in pairs)}
              {lines(f"store{t}(r{t}.{records.as_texel});" for t in range(self.width))}
            }}"""


class Merge(NamedTuple):
    width: int
    records: _Records

    def glsl(self) -> str:
        record, last, lanes, as_texel = self.records
        advance = f"""takes_left = comes_first(left, right);
            store@((takes_left ? left : right).{as_texel});"""
        refill = """i += int(takes_left);
            j += int(!takes_left);
            next = record_at(row, takes_left ? i : j, takes_left ? left_end : right_end);
            left = takes_left ? next : left;
            right = takes_left ? right : next;"""
        return f"""{record} record_at(int row, int at, int end) {{
              {record} record = runs_texel({address("runs", ["row", "at", "0"], self.width > 1)}).{lanes};
              return at < end ? record : {last};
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
                {record} left = record_at(row, left_start + middle, left_end);
                {record} right = record_at(row, left_end + taken - middle - 1, right_end);
                if (comes_first(left, right)) low = middle + 1; else high = middle;
              }}

              int i = left_start + low, j = left_end + taken - low;
              {record} left = record_at(row, i, left_end), right = record_at(row, j, right_end), next;
              bool takes_left;
              {f"{chr(10)}{refill}{chr(10)}".join(advance.replace("@", str(t)) for t in range(self.width))}
            }}"""


def sorted_records(launches: Launches, x: Access, descending: bool, wanted: int) -> Access:
    """For (rows, length) values, (rows, wanted, 2): keys and indices, in order."""
    rows, length = x.shape
    shift = _block_shift(length, wanted)
    if shift < 2 or rows * length < _LEAST_TO_SIFT:
        return _sorted(launches, x, descending, wanted, "values", length)
    blocks = _sorted(launches, x, descending, wanted, "blocks", ceil_div(length, 1 << shift), shift)
    return _sorted(launches, x, descending, wanted, "chosen", wanted << shift, shift, blocks)


@formula
def _block_shift(length: int, wanted: int) -> int:
    """For about as many blocks as there are values in the chosen ones."""
    return min(_MOST_BLOCK_SHIFT, math.isqrt(length // wanted).bit_length() - 1)


def _sorted(
    launches: Launches,
    x: Access,
    descending: bool,
    wanted: int,
    items: str,
    length: int,
    block_shift: int = 0,
    chosen: Access | None = None,
) -> Access:
    """The first of `length` items in each row, which are as in `SortTiles`."""
    rows, width = x.shape[0], launches.traits.tile

    def layout(total: int) -> Layout:
        return Layout.packed((rows, total, 2), 2, 1, width)

    run, total, longest = width, ceil_div(length, width) * width, ceil_div(wanted, width) * width
    inputs = {"x": x.stored}
    uniforms = x.uniforms("x") | {"row_length": x.shape[1], "items": length, "block_shift": block_shift}
    if chosen is not None:
        inputs, uniforms = inputs | {"chosen": chosen.stored}, uniforms | chosen.uniforms("chosen")
    template = SortTiles(x.dtype, descending, x.tiled, width, items)
    cost = 64 * width << (block_shift if items == "blocks" else 0)
    records = launches.emit(template, layout(total), INT32, inputs, uniforms, cost=cost)
    while run < total:
        merged = min(2 * run, longest)
        uniforms = Access.whole(records).uniforms("runs")
        uniforms |= {"row_length": total, "run_length": run, "merged_length": merged}
        pairs, rest = total // (2 * run), total % (2 * run)
        run, total = merged, pairs * merged + min(rest, merged)
        records = launches.emit(
            Merge(width, _records_for(x.dtype)),
            layout(total),
            INT32,
            {"runs": records},
            uniforms,
            cost=1024,
            sampled=None,
        )
    return Access.whole(records).narrow(1, 0, wanted)


def argsort(launches: Launches, x: Access, descending: bool, shape: Shape) -> Value:
    rows = math.prod(shape[:-1])
    x = reshaped(launches, x, (rows, x.shape[-1]))
    indices = sorted_records(launches, x, descending, shape[-1]).narrow(2, 1, 1)
    return map_elements(launches, Expression.load(indices), indices.shape)
