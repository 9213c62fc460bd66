"""ONNX's codes for element types."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._ir.dtypes import FLOAT32, INT32
from .registry import Unsupported

# In the order of TensorProto.DataType, spelled as in onnxruntime's "tensor(float)".
# fmt: off
_NAMES = (
    "undefined", "float", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool", "float16",
    "double", "uint32", "uint64", "complex64", "complex128", "bfloat16", "float8e4m3fn", "float8e4m3fnuz",
    "float8e5m2", "float8e5m2fnuz", "uint4", "int4", "float4e2m1", "float8e8m0", "uint2", "int2",
)
# fmt: on
_DTYPES: dict[int, np.dtype] = {
    code: np.dtype("float32" if code == 1 else _NAMES[code]) for code in (*range(1, 8), *range(9, 16))
}
STRING, BFLOAT16 = 8, 16
NARROW_BITS = {21: 4, 22: 4, 25: 2, 26: 2}
# NumPy lacks these, so they are held in another type.
HELD_IN: dict[int, np.dtype] = {
    STRING: INT32,
    BFLOAT16: FLOAT32,
    **{code: np.dtype(_NAMES[code][:-1] + "8") for code in NARROW_BITS},
}
_DTYPES |= HELD_IN


def type_attributes(kinds: str, *names: str) -> Callable[..., None]:
    """An operator's `check`, for attributes that are codes of types of those NumPy kinds."""

    def check(**attributes: Any) -> None:
        for name in names:
            code = attributes.get(name)
            if code and (element_type(code).kind not in kinds or code == STRING or code in NARROW_BITS):
                raise Unsupported(f"{name}={type_name(code)}")

    return check


def type_name(code: int) -> str:
    return _NAMES[code] if 0 <= code < len(_NAMES) else f"type {code}"


def element_type(code: int) -> np.dtype:
    """The NumPy type that holds a code's values."""
    if code not in _DTYPES:
        raise Unsupported(f"the element type {type_name(code)}")
    return _DTYPES[code]
