"""New arrays: filled ones, ranges and matrices."""

import math
import operator
from typing import Any, Literal, overload

import numpy as np

from .._ir.dtypes import FLOAT32, INT32, INT64, INTEGER_RANGES, UINT64
from . import core
from .array import Array
from .convert import ArrayLike, as_array, converted, first_array, from_host, nested_array, on_device
from .dtypes import as_dtype, fit_scalar, is_scalar, result_type, working_type
from .elementwise import where
from .indexing import diagonal
from .placement import place
from .shapes import Sizes, as_shape, with_size
from .views import broadcast_value, moveaxis

__all__ = [
    "arange",
    "diag",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "identity",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def _filled(op: str, shape: Sizes, value: int, dtype: Any, like: Array | None) -> Array:
    dtype = FLOAT32 if dtype is None else as_dtype(op, dtype)
    return core.constant(fit_scalar(op, value, dtype), as_shape(op, shape), dtype, like)._mutable()


def _filled_like(
    op: str, x: ArrayLike, value: int, dtype: Any, shape: Sizes | None, device: str | None
) -> Array:
    x = as_array(op, x)
    return _filled(
        op,
        x.shape if shape is None else shape,
        value,
        x.dtype if dtype is None else dtype,
        on_device(device, x),
    )


def zeros(shape: Sizes, dtype: Any = None, *, device: str | None = None) -> Array:
    """An array of zeros."""
    return _filled("zeros", shape, 0, dtype, on_device(device))


def ones(shape: Sizes, dtype: Any = None, *, device: str | None = None) -> Array:
    """An array of ones."""
    return _filled("ones", shape, 1, dtype, on_device(device))


def empty(shape: Sizes, dtype: Any = None, *, device: str | None = None) -> Array:
    """An array to be filled in later."""
    return _filled("empty", shape, 0, dtype, on_device(device))


def zeros_like(
    x: ArrayLike, /, dtype: Any = None, *, shape: Sizes | None = None, device: str | None = None
) -> Array:
    """Zeros, with `x`'s shape and type."""
    return _filled_like("zeros_like", x, 0, dtype, shape, device)


def ones_like(
    x: ArrayLike, /, dtype: Any = None, *, shape: Sizes | None = None, device: str | None = None
) -> Array:
    """Ones, with `x`'s shape and type."""
    return _filled_like("ones_like", x, 1, dtype, shape, device)


def empty_like(
    x: ArrayLike, /, dtype: Any = None, *, shape: Sizes | None = None, device: str | None = None
) -> Array:
    """An array with `x`'s shape and type, to be filled in later."""
    return _filled_like("empty_like", x, 0, dtype, shape, device)


def full(shape: Sizes, fill_value: ArrayLike, dtype: Any = None, *, device: str | None = None) -> Array:
    """An array filled with `fill_value`."""
    value = converted("full", fill_value, dtype, on_device(device))
    return broadcast_value("full", value, as_shape("full", shape))._mutable()


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: Any = None,
    *,
    shape: Sizes | None = None,
    device: str | None = None,
) -> Array:
    """`fill_value`, with `x`'s shape and type."""
    x = as_array("full_like", x)
    value = converted("full_like", fill_value, x.dtype if dtype is None else dtype, on_device(device, x))
    return broadcast_value(
        "full_like", value, x.shape if shape is None else as_shape("full_like", shape)
    )._mutable()


def _number(value: Any) -> int | float:
    number: int | float = value.item() if isinstance(value, (Array, np.ndarray, np.generic)) else value
    return number


def arange(
    start: float | None = None,
    stop: float | None = None,
    step: float = 1,
    dtype: Any = None,
    *,
    device: str | None = None,
) -> Array:
    """Values from `start` up to but not including `stop`, `step` apart.

    Differs: fractional steps are worked out on the host and uploaded, so that they round as NumPy's do.
    """
    if start is None and stop is None:
        raise TypeError("arange: a stop is needed")
    limits = (0, start) if stop is None else (0 if start is None else start, stop)
    start, stop, step = map(_number, (*limits, step))
    if step == 0 or not all(map(math.isfinite, (start, stop, step))):
        raise ValueError(f"arange: cannot count from {start} to {stop} in steps of {step}")
    whole = all(isinstance(value, int) for value in (start, stop, step))
    count = max(0, int(-((start - stop) // step)) if whole else math.ceil((stop - start) / step))
    shape, like = as_shape("arange", count), on_device(device)
    ends = (start, step, start + max(count - 1, 0) * step) if count > 1 else (start, 1, start)
    if dtype is None and (whole or max(map(abs, ends)) <= 2**24):
        dtype = int if whole else float
    if dtype is not None:
        dtype = as_dtype("arange", dtype)
        counter = INT64 if dtype in (INT64, UINT64) else INT32
        lowest, highest = INTEGER_RANGES[counter]
        if dtype.kind in "iu" and whole and count:
            fit_scalar("arange", ends[0], dtype), fit_scalar("arange", ends[2], dtype)
        if (whole or dtype.kind not in "iu") and all(
            end % 1 == 0 and lowest <= end <= highest for end in ends
        ):
            counted = core.cast(core.iota(shape, 0, like), counter)
            return core.cast(counted if ends[:2] == (0, 1) else counted * int(ends[1]) + int(start), dtype)
        if whole:
            return from_host("arange", np.array(range(int(start), int(stop), int(step)), dtype), dtype, like)
    # Fractions need the host's 64 bits to round as NumPy's do.
    integral = dtype is not None and dtype.kind in "iu"
    values = np.arange(start, stop, step, dtype=np.int64 if integral else np.float64)
    return from_host("arange", values.tolist() if integral else values, dtype, like)


@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: str | None = None,
) -> Array: ...


@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    *,
    retstep: Literal[True],
    dtype: Any = None,
    axis: int = 0,
    device: str | None = None,
) -> tuple[Array, Any]: ...


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: str | None = None,
) -> Array | tuple[Array, Any]:
    """`num` evenly spaced values from `start` to `stop`, and with `retstep` the step between them.

    Differs: for ends that are host data, the values are worked out on the host and uploaded.
    """
    inside = nested_array((start, stop))
    like = on_device(device, inside)
    (num,) = as_shape("linspace", operator.index(num))
    dtype = None if dtype is None else as_dtype("linspace", dtype)
    integral = dtype is not None and dtype.kind in "iu"
    if inside is None:  # the host's 64 bits round as NumPy's do
        start, stop = (
            np.asarray(end) * np.float64(1) if type(end) is not int else float(end) for end in (start, stop)
        )
        host, step = np.linspace(start, stop, num, endpoint, retstep=True, axis=axis)
        values = from_host("linspace", np.floor(host) if integral else host, dtype, like)
        return (
            (values, from_host("linspace", step, None, like) if np.ndim(step) else np.asarray(step).item())
            if retstep
            else values
        )
    ends = [end if is_scalar(end) else as_array("linspace", end, like) for end in (start, stop)]
    wide = working_type(*[end for end in ends if isinstance(end, Array)])
    wide = result_type(*ends, wide, wide if dtype is None or integral else dtype)
    first, last = (converted("linspace", end, wide, like) for end in ends)
    shares = np.linspace(0, 1, num, endpoint).reshape(num, *[1] * max(first.ndim, last.ndim))
    share = from_host("linspace", shares, np.finfo(wide).dtype, like)
    values = core.snapshot(moveaxis(first * (1 - share) + last * share, 0, axis))
    values = converted("linspace", values // 1 if integral else values, dtype, like)
    return (values, (last - first) / (num - endpoint if num > endpoint else math.nan)) if retstep else values


def diagonal_number(shape: tuple[int, ...], like: Array | None) -> Array:
    """Which diagonal each element of a matrix is on: 0 is the main one, and above it is positive."""
    return core.iota(shape, 1, like) - core.iota(shape, 0, like)


def eye(
    n_rows: int, n_cols: int | None = None, /, k: int = 0, dtype: Any = None, *, device: str | None = None
) -> Array:
    """A matrix with ones on diagonal `k` and zeros elsewhere."""
    shape = as_shape("eye", (n_rows, n_rows if n_cols is None else n_cols))
    chosen = diagonal_number(shape, on_device(device)) == operator.index(k)
    return core.cast(chosen, FLOAT32 if dtype is None else as_dtype("eye", dtype))


def identity(n: int, dtype: Any = None, *, device: str | None = None) -> Array:
    """The identity matrix."""
    return eye(n, dtype=dtype, device=device)


def meshgrid(
    *arrays: ArrayLike, indexing: str = "xy", sparse: bool = False, copy: bool = True
) -> tuple[Array, ...]:
    """Coordinate arrays from coordinate vectors. With "xy" the first two axes are exchanged."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing is 'xy' or 'ij', not {indexing!r}")
    vectors = [as_array("meshgrid", x, first_array(arrays)) for x in arrays]
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    shape = as_shape("meshgrid", [vectors[axis].size for axis in axes])
    lines = [
        core.reshape(x, with_size((1,) * len(axes), axis, x.size))
        for axis, x in zip(axes, vectors, strict=True)
    ]
    return tuple(lines if sparse else [core.broadcast(line, shape) for line in lines])


def _triangle(op: str, x: ArrayLike, k: int, lower: bool) -> Array:
    x = as_array(op, x)
    if x.ndim == 0:
        raise ValueError(f"{op}: the array has no axes")
    number = diagonal_number(x.shape[-2:] if x.ndim > 1 else x.shape * 2, x)
    return where(number <= operator.index(k) if lower else number >= operator.index(k), x, zeros_like(x))


def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """`x` with zeros above diagonal `k` of its last two axes."""
    return _triangle("tril", x, k, lower=True)


def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """`x` with zeros below diagonal `k` of its last two axes."""
    return _triangle("triu", x, k, lower=False)


def diag(x: ArrayLike, /, k: int = 0) -> Array:
    """Diagonal `k` of a matrix, or the matrix that has a vector on that diagonal."""
    x = as_array("diag", x)
    if x.ndim not in (1, 2):
        raise ValueError(f"diag: the shape {x.shape} is neither a vector's nor a matrix's")
    if x.ndim == 2:
        return diagonal(x, k)
    row = place(x, (max(k, 0),), (1,), core.filled(0, x, as_shape("diag", x.size + abs(k))))
    return where(diagonal_number(row.shape * 2, x) == k, row, zeros_like(row))
