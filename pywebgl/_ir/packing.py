"""How a matrix lies in 32-bit words.

Rows go in groups of four, so that a texel holds one word of each. Four groups make a band, and take turns
within it, so that a fragment which works on a whole band reads memory in order. There are up to three parts:

    words    uint32   (bands, words in a row / 4, 4 groups, 4 words, 4 rows)
    scales   float32  (bands, blocks in a row,    4 groups, 1,       4 rows)
    zeros    any      as the scales

A row's values fill each word from its low bits upwards, and zero bits pad it. Only codes have scales. Their
value is `(code - zero) * scale`, and zeros that are left out are the middle code.
"""

from typing import NamedTuple

BAND = 16  # rows


class Packing(NamedTuple):
    encoding: str  # "float32", "float16" (finite values only), "bfloat16", "uint8", "uint4" or "uint2"
    rows: int
    columns: int
    block: int = 0  # the columns that share a scale; 0 for floats

    @property
    def bits(self) -> int:
        return bits_in(self.encoding)

    @property
    def bands(self) -> int:
        return -(-self.rows // BAND)

    @property
    def words_in_row(self) -> int:
        return -(-self.columns * self.bits // 128) * 4

    @property
    def blocks_in_row(self) -> int:
        return -(-self.columns // self.block) if self.block else 0


def bits_in(encoding: str) -> int:
    return int(encoding.lstrip("abfilnotu"))
