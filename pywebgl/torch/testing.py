"""`torch.testing`. Tensors are read, and compared on the host."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._core.tensor import Tensor

__all__ = ["assert_close"]

# (rtol, atol) by type. Integers must be equal.
_TOLERANCES = {"float16": (1e-3, 1e-5), "float32": (1.3e-6, 1e-5), "float64": (1e-7, 1e-7)}
_NUMBERS = (int, float, complex, np.number, np.bool_)


def _default_tolerances(*arrays: np.ndarray) -> tuple[float, float]:
    rows = [_TOLERANCES[np.finfo(x.dtype).dtype.name] for x in arrays if x.dtype.kind in "fc"]
    return max(rows, default=(0.0, 0.0))


def _pairs(actual: Any, expected: Any, place: str) -> list[tuple[Any, Any, str]]:
    if isinstance(actual, Mapping) and isinstance(expected, Mapping):
        if actual.keys() != expected.keys():
            raise AssertionError(f"The keys of the mappings do not match{place and ' at '}{place}.")
        keys: Any = actual.keys()
    elif all(isinstance(x, Sequence) and not isinstance(x, str) for x in (actual, expected)):
        if len(actual) != len(expected):
            raise AssertionError(f"The length of the sequences mismatch: {len(actual)} != {len(expected)}")
        keys = range(len(actual))
    else:
        return [] if actual is None and expected is None else [(actual, expected, place)]
    return [pair for key in keys for pair in _pairs(actual[key], expected[key], f"{place}[{key!r}]")]


def _difference(actual: np.ndarray, expected: np.ndarray, rtol: float, atol: float, equal_nan: bool) -> str:
    with np.errstate(all="ignore"):
        wrong = ~np.isclose(actual, expected, rtol, atol, equal_nan) if rtol or atol else actual != expected
        wrong &= ~(equal_nan & np.isnan(actual) & np.isnan(expected))
        if not wrong.any():
            return ""
        gaps = np.where(wrong, abs(actual.astype(complex) - expected), 0)
        shares = np.where(wrong, gaps / abs(expected.astype(complex)), 0)
    lines = [f"Mismatched elements: {wrong.sum()} / {wrong.size} ({wrong.mean():.1%})"]
    for name, sizes, allowed in (("absolute", gaps, atol), ("relative", shares, rtol)):
        index = tuple(map(int, np.unravel_index(sizes.argmax(), sizes.shape)))
        lines.append(f"Greatest {name} difference: {sizes[index]} at index {index} (up to {allowed} allowed)")
    return "Tensor-likes are not close!\n\n" + "\n".join(lines)


def assert_close(
    actual: Any,
    expected: Any,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raise AssertionError unless `|actual - expected| <= atol + rtol * |expected|`, item by item."""
    if (rtol is None) != (atol is None):
        raise ValueError("assert_close: give both rtol and atol, or neither")
    for first, second, place in _pairs(actual, expected, ""):
        kind = next((x for x in (Tensor, np.ndarray, _NUMBERS) if isinstance(first, x)), None)
        if (
            kind is None
            or not isinstance(second, kind)
            or not (allow_subclasses or type(first) is type(second))
        ):
            raise TypeError(
                f"assert_close: cannot compare a {type(first).__name__} with a {type(second).__name__}"
            )
        a, b = (np.asarray(x.detach().clone() if isinstance(x, Tensor) else x) for x in (first, second))
        attributes = [("shape", a.shape, b.shape), *[("dtype", a.dtype, b.dtype)] * check_dtype]
        if check_stride and isinstance(first, Tensor) and isinstance(second, Tensor):
            attributes.append(("stride()", first.stride(), second.stride()))
        unequal = [
            f"The values for attribute {x!r} do not match: {y} != {z}." for x, y, z in attributes if y != z
        ]
        tolerances = _default_tolerances(a, b) if rtol is None or atol is None else (rtol, atol)
        if message := unequal[0] if unequal else _difference(a, b, *tolerances, equal_nan):
            message += f"\n\nThe failure occurred for item {place}" if place else ""
            raise AssertionError(msg(message) if callable(msg) else msg or message)
