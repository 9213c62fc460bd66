"""Small pieces of GLSL text: types, literals and conversions."""

import textwrap
from collections.abc import Iterable

import numpy as np

from ...._ir import Scalar

_SCALARS = {"f": "float", "i": "int", "u": "uint", "b": "uint"}
_VECTORS = {"f": "vec4", "i": "ivec4", "u": "uvec4", "b": "uvec4"}


def scalar_type(dtype: np.dtype) -> str:
    return "uvec2" if dtype.itemsize == 8 else _SCALARS[dtype.kind]


def vector_type(dtype: np.dtype) -> str:
    return "wide4" if dtype.itemsize == 8 else _VECTORS[dtype.kind]


def literal(value: Scalar, dtype: np.dtype) -> str:
    """The GLSL for `value`, exact to the bit."""
    if dtype.kind in "ub":
        return f"{int(value)}u"
    if dtype.kind == "i":
        return (
            "int(0x80000000u)" if value == -(2**31) else f"({int(value)})" if value < 0 else str(int(value))
        )
    with np.errstate(over="ignore"):
        number = np.array(value, dtype).astype(np.float32)
    bits = int(number.view(np.uint32))
    # Compilers may fold constant NaNs, infinities and negative zeros away. Firefox prints each constant
    # again with 8 digits, which some need 9 of. The bits of all those are hidden.
    plain = 2**-126 <= abs(number) < np.inf and np.float32(f"{float(number):.8g}") == number
    if bits == 0 or (plain and 2**-20 <= abs(number) < 2**24 and float(number) * 2**20 % 1 == 0):
        text = np.format_float_positional(float(number), trim="0")  # exact, so no parser can round it
        return f"({text})" if number < 0 else text
    hidden = "" if plain else " ^ OPAQUE_ZERO"
    return f"uintBitsToFloat({bits:#010x}u{hidden})"


def narrowed(value: str, dtype: np.dtype) -> str:
    """A vector computed in 32 bits, wrapped or rounded to `dtype`."""
    if dtype.itemsize >= 4 or dtype.kind == "b":
        return value
    return (
        f"decode_half(encode_half({value}))" if dtype.kind == "f" else decoded(encoded(value, dtype), dtype)
    )


def decoded(bits: str, dtype: np.dtype) -> str:
    """The vector that a texel's bits stand for."""
    if dtype.kind == "f":
        return f"uintBitsToFloat({bits})" if dtype.itemsize == 4 else f"decode_half({bits})"
    if dtype.kind == "i":
        spare = 32 - 8 * dtype.itemsize
        return f"(ivec4({bits} << {spare}) >> {spare})" if spare else f"ivec4({bits})"
    return bits


def encoded(value: str, dtype: np.dtype) -> str:
    if dtype.kind == "f":
        return f"floatBitsToUint({value})" if dtype.itemsize == 4 else f"encode_half({value})"
    return f"uvec4({value})" if dtype.itemsize == 4 else f"(uvec4({value}) & {256**dtype.itemsize - 1:#x}u)"


def converted(value: str, source: np.dtype, target: np.dtype) -> str:
    """Between types of up to 32 bits."""
    if target.kind == "b":
        bits = f"floatBitsToUint({value}) << 1" if source.kind == "f" else value
        return f"uvec4(bvec4({bits}))"
    if source.kind == "f" and target.kind != "f":
        value = f"truncate_to_{'uint' if target == np.uint32 else 'int'}({value})"
    return narrowed(f"{vector_type(target)}({value})", target)


def combined(kind: str, a: str, b: str) -> str:
    """Two vectors under the operation of a reduction."""
    return {"sum": "{} + {}", "prod": "{} * {}", "max": "greatest({}, {})", "min": "least({}, {})"}[
        kind
    ].format(a, b)


def identity_value(kind: str, dtype: np.dtype) -> Scalar:
    """The value that a reduction's operation leaves others unchanged by."""
    if kind in ("sum", "prod"):
        return int(kind == "prod")
    if dtype.kind == "f":
        return -np.inf if kind == "max" else np.inf
    if dtype.kind == "b":
        return kind == "min"
    return int(np.iinfo(dtype).min if kind == "max" else np.iinfo(dtype).max)


def identity(kind: str, dtype: np.dtype) -> str:
    return f"{vector_type(dtype)}({literal(identity_value(kind, dtype), dtype)})"


def lines(statements: Iterable[str]) -> str:
    return "\n".join(statements)


def names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{index}" for index in range(count)]


def parameters(coordinates: Iterable[str]) -> str:
    return ", ".join(f"int {name}" for name in coordinates)


def indented(source: str) -> str:
    """`source` with each line indented by the braces around it, and no runs of blank lines."""
    result: list[str] = []
    depth = 0
    for line in map(str.strip, textwrap.dedent(source).splitlines()):
        if line or depth == 0 and result and result[-1]:
            result.append("  " * (depth - line.startswith("}")) + line)
        depth = max(0, depth + line.count("{") - line.count("}"))
    return "\n".join(result) + "\n"
