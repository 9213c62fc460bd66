"""The accessor of a packed matrix, through which every kernel reads one.

A texel holds a word of each of four rows, so each function gives a column of that group of rows:

    Scaling scaling_at(int group, int column)              what the column's block shares
    vec4    level(uvec4 word, int place, Scaling scaling)  the values at a place in the words, still unscaled
    vec4    weights_at(int group, int column)              the values themselves, with the words fetched
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...._ir.packing import Packing, bits_in
from .access import Access, Value
from .glsl import lines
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
                int at = (group & ~3) * blocks_in_row + 4 * min(block, blocks_in_row - 1) + (group & 3);
                return Scaling(scales_fetch(at, 0), vec4({zeros}));"""
            unpacked = f"""ivec4 code = ivec4(word >> (place * {bits})) & {2**bits - 1};
                return vec4(code) - scaling.zero;"""
        return f"""struct Scaling {{ vec4 scale; vec4 zero; }};

            Scaling scaling_at(int group, int column) {{
              {scaling}
            }}

            vec4 level(uvec4 word, int place, Scaling scaling) {{
              {unpacked}
            }}

            int word_at(int group, int column) {{
              int word = column >> {shift};
              return (group & ~3) * words_in_row + 4 * ((word & ~3) + (group & 3)) + (word & 3);
            }}

            vec4 weights_at(int group, int column) {{
              uvec4 word = words_bits(word_at(group, column), 0);
              Scaling scaling = scaling_at(group, column);
              return level(word, column & {self.per_word - 1}, scaling) * scaling.scale;
            }}"""

    def fetch_words(self, group: str, column: str, count: int) -> str:
        """Statements that declare `word0`, `word1`... The column is a multiple of all that they hold."""
        fetch = "words_bits_of_four(at, 0, {})" if count == 4 else "words_bits(at + {}, 0)"
        at = f"int at = word_at({group}, {column});"
        return lines([at, *(f"uvec4 word{j} = {fetch.format(j)};" for j in range(count))])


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
