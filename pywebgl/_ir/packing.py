"""How a matrix lies in 32-bit words.

Rows go in groups of four, so that a texel holds one word of each. A matrix has up to three parts:

    words    uint32   (groups, words in a row, 4)   a row's values, from the low bits of each word upwards
    scales   float32  (groups, blocks in a row, 4)  for codes, whose value is `(code - zero) * scale`
    zeros    any      as the scales                 if left out, they are the middle code

Rows are padded with zero bits to a multiple of four words.
"""

from typing import NamedTuple


class Packing(NamedTuple):
    encoding: str  # "float32", "float16" (finite values only), "bfloat16", "uint8", "uint4" or "uint2"
    rows: int
    columns: int
    block: int = 0  # the columns that share a scale; 0 for floats

    @property
    def bits(self) -> int:
        return bits_in(self.encoding)

    @property
    def groups(self) -> int:
        return -(-self.rows // 4)

    @property
    def words_in_row(self) -> int:
        return -(-self.columns * self.bits // 128) * 4

    @property
    def blocks_in_row(self) -> int:
        return -(-self.columns // self.block) if self.block else 0


def bits_in(encoding: str) -> int:
    return int(encoding.lstrip("abfilnotu"))
