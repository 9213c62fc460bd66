"""Changing the element type."""

from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._ir.dtypes import FLOAT16, FLOAT32
from .._values import held_type, map_tensors
from .element_types import element_type, type_attributes
from .index import OWN_DOMAIN
from .registry import Unsupported, Value, operator


def _converted(op: str, x: Value, dtype: np.dtype) -> Value:
    if dtype == FLOAT16 and x.dtype != FLOAT16:  # `_halves` says where it is rounded
        dtype = FLOAT32
    if isinstance(x, np.ndarray):
        with np.errstate(all="ignore"):
            return x.astype(dtype)
    y = pw.astype(x, held_type(dtype))
    if dtype.itemsize < 8 or dtype.kind == "f" or x.size == 0:
        return y
    # A 64-bit integer is held in 32 bits, so a value that needs more must not pass unnoticed.
    if x.dtype == pw.float32:
        lost = pw.isfinite(x) & ((x < np.iinfo(y.dtype).min) | (x >= np.iinfo(y.dtype).max + 1.0))
    elif x.dtype == pw.uint32 and dtype.kind == "i":
        lost = y < 0
    elif x.dtype.kind in "if" and dtype.kind == "u":
        lost = x <= -1
    else:
        return y
    return core.checked(
        y, pw.any(lost), f"{op}: a value does not fit the 32 bits that hold {dtype} on the GPU"
    )


# `saturate` and `round_mode` concern only the 8-bit floats, which are refused.
@operator("Cast", 6, "any", on_host=True, check=type_attributes("fiub", "to"))
def cast(x: Value, *, to: int, saturate: int = 1, round_mode: str = "up") -> Value:
    return _converted("Cast", x, element_type(to))


@operator("CastLike", 15, "any any'", either=["x", "target"])
def cast_like(x: Value, target: Value, *, saturate: int = 1, round_mode: str = "up") -> Value:
    dtype = target.dtype
    if isinstance(x, np.ndarray) and isinstance(target, Array) and dtype in (pw.int32, pw.uint32):
        dtype = np.dtype(dtype.kind + "8")  # the target may stand for that, and then `x` must not wrap
    return _converted("CastLike", x, dtype)


@operator("RoundToHalf", 1, "value", domain=OWN_DOMAIN, either=["value"], on_host=True)
def round_to_half(value: Any) -> Any:
    with np.errstate(over="ignore"):
        return map_tensors(lambda x: x.astype(FLOAT16) if x.dtype == FLOAT32 else x, value)


def _refuse_64_bits(to: int = 1, **_: Any) -> None:
    if element_type(to).itemsize == 8:
        raise Unsupported("the bits of a 64-bit type")


@operator("BitCast", 26, "any", check=_refuse_64_bits)
def bit_cast(x: Array, *, to: int) -> Array:
    dtype = element_type(to)
    if dtype.itemsize != x.dtype.itemsize:
        raise ValueError(f"{x.dtype} and {dtype} differ in width")
    return core.cast(x, dtype) if "b" in (x.dtype.kind, dtype.kind) else core.bitcast(x, dtype)
