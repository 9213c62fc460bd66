"""The accessor of a packed matrix, through which every kernel reads one.

A texel holds a word of each of four rows, so each function gives a column of that group of rows:

    Scaling scaling_at(int group, int column)               what the column's block shares
    vec4    unpacked(uvec4 word, int place, Scaling scaling)  the values at a place in those words
    vec4    weights_at(int group, int column)               both in one, with the words fetched
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...._ir.packing import Packing, bits_in
from .access import Access, Value
from .launch import Launches
from .map import flattened

_FLOATS = {
    "float32": "return uintBitsToFloat(word);",
    "bfloat16": "return uintBitsToFloat(place == 0 ? word << 16 : word & 0xffff0000u);",
    # Read as a normal number, a subnormal comes out halfway between itself and the least normal.
    "float16": """uvec4 high = place == 0 ? word << 16 : word;
        vec4 size = uintBitsToFloat(((high & 0x7fff0000u) >> 3) + 0x38000000u);
        size = min(size, size + size - 1.0 / 16384.0);
        return uintBitsToFloat(floatBitsToUint(size) | (high & 0x80000000u));""",
}


class Unpacking(NamedTuple):
    encoding: str
    has_zeros: bool

    @property
    def per_word(self) -> int:
        return 32 // bits_in(self.encoding)

    def glsl(self) -> str:
        bits, shift = bits_in(self.encoding), self.per_word.bit_length() - 1
        if self.encoding in _FLOATS:
            scaling, unpacked = "return Scaling(vec4(1), vec4(0));", _FLOATS[self.encoding]
        else:
            zeros = "zeros_fetch(at, 0)" if self.has_zeros else 2 ** (bits - 1)
            scaling = f"""int block = int((float(column) + 0.5) / float(block_size));
                int at = group * blocks_in_row + min(block, blocks_in_row - 1);
                return Scaling(scales_fetch(at, 0), vec4({zeros}));"""
            unpacked = f"""ivec4 code = ivec4(word >> (place * {bits})) & {2**bits - 1};
                return (vec4(code) - scaling.zero) * scaling.scale;"""
        return f"""struct Scaling {{ vec4 scale; vec4 zero; }};

            Scaling scaling_at(int group, int column) {{
              {scaling}
            }}

            vec4 unpacked(uvec4 word, int place, Scaling scaling) {{
              {unpacked}
            }}

            vec4 weights_at(int group, int column) {{
              uvec4 word = words_bits(group * words_in_row + (column >> {shift}), 0);
              return unpacked(word, column & {self.per_word - 1}, scaling_at(group, column));
            }}"""


class PackedMatrix(NamedTuple):
    """What a launch needs to read one."""

    packing: Packing
    form: Unpacking
    inputs: dict[str, Value]
    uniforms: dict[str, int]


def packed_matrix(launches: Launches, packing: Packing, parts: Sequence[Access]) -> PackedMatrix:
    stored = [flattened(launches, part).stored for part in parts]
    uniforms = {
        "words_in_row": packing.words_in_row,
        "blocks_in_row": packing.blocks_in_row,
        "block_size": packing.block,
    }
    inputs = dict(zip(("words", "scales", "zeros"), stored, strict=False))
    return PackedMatrix(packing, Unpacking(packing.encoding, "zeros" in inputs), inputs, uniforms)
