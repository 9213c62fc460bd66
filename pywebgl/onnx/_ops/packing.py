"""Small codes packed into words. Codes form groups in base `radix`, and groups a stream of bits."""

from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.convert import from_host
from ..._arrays.shapes import as_axis
from .element_types import element_type
from .registry import Unsupported, operator


def _code(bits: int = 0, radix: int = 0, group_size: int = 0, **_: Any) -> tuple[int, int, int]:
    """The radix, the codes in a group, and a group's width in bits."""
    if 1 <= bits <= 8 and not (radix or group_size):
        return 2**bits, 1, bits
    if bits or not 2 <= radix <= 256 or not 1 <= group_size <= 32 or radix**group_size > 2**32:
        raise Unsupported("a packing other than 1 to 8 bits, or groups of at most 32 bits")
    return radix, group_size, (radix**group_size - 1).bit_length()


def _powers(radix: int, count: int, like: Array) -> Array:
    return from_host("Pack", radix ** np.arange(count, dtype=np.uint32), np.uint32, like)


def _to_digits(x: Array, radix: int, count: int) -> Array:
    """Each uint32 along the last axis as `count` digits, the least significant first."""
    return pw.reshape(x[..., None] // _powers(radix, count, x) % radix, (*x.shape[:-1], x.shape[-1] * count))


def _from_digits(x: Array, radix: int, count: int) -> Array:
    groups = -(-x.shape[-1] // count)
    padded = pw.pad(x, (*[(0, 0)] * (x.ndim - 1), (0, groups * count - x.shape[-1])))
    return pw.sum(
        pw.reshape(padded, (*x.shape[:-1], groups, count)) * _powers(radix, count, x),
        axis=-1,
        dtype=pw.uint32,
    )


@operator("Pack", 29, "quantized", check=_code, choices={"output_type": (2, 12)})
def pack(
    x: Array, *, axis: int = -1, bits: int = 0, group_size: int = 0, output_type: int = 2, radix: int = 0
) -> Array:
    (radix, codes, width), dtype = _code(bits, radix, group_size), element_type(output_type)
    groups = _from_digits(pw.astype(pw.moveaxis(x, axis, -1), pw.uint32), radix, codes)
    words = _from_digits(_to_digits(groups, 2, width), 2, 8 * dtype.itemsize)
    return pw.moveaxis(pw.astype(words, dtype), -1, axis)


@operator("Unpack", 29, "int index[]", host=["count"], check=_code)
def unpack(
    x: Array, count: np.ndarray, *, axis: int = -1, bits: int = 0, group_size: int = 0, radix: int = 0
) -> Array:
    (radix, codes, width), word = _code(bits, radix, group_size), 8 * x.dtype.itemsize
    axis, used = as_axis("axis", axis, x.ndim), -(-count.item() // codes) * width
    if x.dtype not in (pw.uint8, pw.uint32):
        raise TypeError(f"the words must be uint8 or uint32, not {x.dtype}")
    if count < 0 or x.shape[axis] != -(-used // word):
        raise ValueError(f"{x.shape[axis]} words do not hold exactly {count} codes")
    stream = _to_digits(pw.astype(pw.moveaxis(x, axis, -1), pw.uint32), 2, word)
    digits = _to_digits(_from_digits(stream[..., :used], 2, width), radix, codes)
    return pw.moveaxis(pw.astype(digits[..., : count.item()], pw.uint8), -1, axis)
