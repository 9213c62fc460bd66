"""Turning host floats into the codes of a packed matrix. It works on a few rows at a time, in float32."""

import numpy as np

# Of the range of a block that its 16 codes span. Clipping the extremes makes the steps finer for the rest.
_SPAN = 0.93


def as_float32(rows: np.ndarray) -> np.ndarray:
    """uint16 stands for the bits of bfloat16, which NumPy lacks."""
    if rows.dtype == np.uint16:
        return (rows.astype(np.uint32) << 16).view(np.float32)
    return rows.astype(np.float32, copy=False)


def bfloat16_bits(values: np.ndarray) -> np.ndarray:
    """Rounded to the nearest, and a tie to the even one."""
    bits = np.ascontiguousarray(values).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def in_blocks(values: np.ndarray, block: int) -> np.ndarray:
    """(rows, blocks, block), with zeros after the last column."""
    if spare := -values.shape[1] % block:
        values = np.pad(values, ((0, 0), (0, spare)))
    return values.reshape(len(values), -1, block)


def _inverse(scales: np.ndarray) -> np.ndarray:
    tiny = np.finfo(np.float32).tiny
    inverse: np.ndarray = np.where(np.abs(scales) < tiny, 0, 1 / np.where(np.abs(scales) < tiny, 1, scales))
    return inverse


def eight_bits(blocks: np.ndarray) -> tuple[np.ndarray, ...]:
    """Codes around 128, and each block's scale."""
    scales = np.abs(blocks).max(-1) / 127
    codes = blocks * _inverse(scales)[..., None]
    codes += 128.5
    return codes.astype(np.uint8), scales


def four_bits(blocks: np.ndarray) -> tuple[np.ndarray, ...]:
    """Codes, and each block's scale and zero point."""
    low, high = np.minimum(blocks.min(-1), 0), np.maximum(blocks.max(-1), 0)
    inverse = _inverse((high / 15 - low / 15) * _SPAN)
    zeros = np.clip(np.rint(7.5 - (high / 2 + low / 2) * inverse), 0, 15)
    codes = blocks * inverse[..., None]
    codes += zeros[..., None] + 0.5
    codes = np.clip(codes, 0, 15, out=codes).astype(np.uint8)
    levels = codes - zeros[..., None]
    scales = np.einsum("rbk,rbk->rb", blocks, levels) * _inverse(np.einsum("rbk,rbk->rb", levels, levels))
    return codes, scales, zeros.astype(np.uint8)


def squeezed(codes: np.ndarray, bits: int) -> np.ndarray:
    """Rows of codes as bytes, with the first code in the low bits."""
    each = 8 // bits
    if each == 1:
        return codes
    parts = in_blocks(codes, each)
    result = parts[..., 0].copy()
    for place in range(1, each):
        result |= parts[..., place] << place * bits
    return result
