"""Changing the element type."""

from typing import Any

import numpy as np

from ..._arrays import Array, core
from ..._ir.dtypes import FLOAT16, FLOAT32, FLOAT64
from .._values import map_tensors
from .element_types import element_type, type_attributes
from .index import OWN_DOMAIN
from .registry import Value, operator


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


@operator("BitCast", 26, "any", check=type_attributes("fiub", "to"))
def bit_cast(x: Array, *, to: int) -> Array:
    dtype = element_type(to)
    if dtype.itemsize != x.dtype.itemsize:
        raise ValueError(f"{x.dtype} and {dtype} differ in width")
    return core.cast(x, dtype) if "b" in (x.dtype.kind, dtype.kind) else core.bitcast(x, dtype)
