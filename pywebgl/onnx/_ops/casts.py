"""Changing the element type."""

from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._ir.dtypes import FLOAT16, FLOAT32, FLOAT64, UINT32
from .._values import map_tensors
from .element_types import HELD_IN, element_type, type_attributes, type_name
from .index import OWN_DOMAIN
from .registry import Unsupported, Value, operator


def _converted(x: Value, dtype: np.dtype) -> Value:
    if x.dtype.kind == "c":
        raise TypeError("complex numbers cannot be cast")
    if dtype == FLOAT16 and x.dtype not in (FLOAT16, FLOAT64):  # `_halves` says where it is rounded
        dtype = FLOAT32
    with np.errstate(all="ignore"):
        return x.astype(dtype)


# `saturate` and `round_mode` concern only the 8-bit floats, which are refused.
@operator("Cast", 6, "any", on_host=True, check=type_attributes("fiub", "to"))
def cast(x: Value, *, to: int, saturate: int = 1, round_mode: str = "up") -> Value:
    return _converted(x, element_type(to))


@operator("CastLike", 15, "any any'", either=["x", "target"])
def cast_like(x: Value, target: Value, *, saturate: int = 1, round_mode: str = "up") -> Value:
    return _converted(x, target.dtype)


@operator("RoundToHalf", 1, "value", domain=OWN_DOMAIN, either=["value"], on_host=True)
def round_to_half(value: Any) -> Any:
    with np.errstate(over="ignore"):
        return map_tensors(lambda x: x.astype(FLOAT16) if x.dtype == FLOAT32 else x, value)


@operator("RoundToBfloat16", 1, "value", domain=OWN_DOMAIN, either=["value"], on_host=True)
def round_to_bfloat16(value: Any) -> Any:
    def rounded(x: Any) -> Any:
        xp, bits = pw if isinstance(x, Array) else np, x.view(UINT32)
        return xp.where(xp.isnan(x), x, ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16 << 16).view(FLOAT32))

    with np.errstate(over="ignore"):
        return map_tensors(lambda x: rounded(x) if x.dtype == FLOAT32 else x, value)


def _has_own_bits(to: int = 1) -> None:
    if to in HELD_IN:
        raise Unsupported(f"to={type_name(to)}")
    element_type(to)


@operator("BitCast", 26, "any", check=_has_own_bits)
def bit_cast(x: Array, *, to: int) -> Array:
    dtype = element_type(to)
    if dtype.itemsize != x.dtype.itemsize:
        raise ValueError(f"{x.dtype} and {dtype} differ in width")
    return core.cast(x, dtype) if "b" in (x.dtype.kind, dtype.kind) else core.bitcast(x, dtype)
