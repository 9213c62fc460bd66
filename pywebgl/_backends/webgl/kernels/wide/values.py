"""Literals of 64-bit types, and conversions from and to them."""

import numpy as np

from ....._ir import Scalar
from ..glsl import narrowed, vector_type


def prefix(dtype: np.dtype) -> str:
    """Of the library's functions for the type."""
    return f"{dtype.kind}64"


def literal(value: Scalar, dtype: np.dtype) -> str:
    bits = int(np.float64(value).view(np.uint64)) if dtype.kind == "f" else int(value) % 2**64
    return f"uvec2({bits % 2**32:#x}u, {bits >> 32:#x}u)"


def converted(value: str, source: np.dtype, target: np.dtype) -> str:
    """The vector named `value` in another type. At least one of the two has 64 bits."""
    if source.itemsize < 8:
        if source.kind == "f":
            return f"{prefix(target)}_from_float_x4({value})"
        if target.kind == "f":
            return f"f64_from_{'int' if source.kind == 'i' else 'uint'}_x4({value})"
        return f"sign_extended({value})" if source.kind == "i" else f"wide4({value}, uvec4(0))"
    if target.kind == "b":
        return f"uvec4(bvec4({value}.low | {value}.high{' << 1' * (source.kind == 'f')}))"
    if target.itemsize == 8:
        if (source.kind == "f") == (target.kind == "f"):
            return value
        return (
            f"f64_to_{prefix(target)}_x4({value})"
            if source.kind == "f"
            else f"f64_from_{prefix(source)}_x4({value})"
        )
    if target.kind == "f":
        if source.kind == "f" and target.itemsize == 2:  # by way of float32 it would be rounded twice
            return f"decode_half(f64_to_half_x4({value}))"
        return narrowed(f"{prefix(source)}_to_float_x4({value})", target)
    word = (
        f"f64_to_{'uint' if target == np.uint32 else 'int'}_x4({value})"
        if source.kind == "f"
        else f"{value}.low"
    )
    return narrowed(f"{vector_type(target)}({word})", target)
