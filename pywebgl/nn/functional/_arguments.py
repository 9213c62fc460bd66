"""Checks and conversions that several functions share."""

from collections.abc import Collection
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike, as_array
from ..._arrays.dtypes import float_type, only_real, working_type
from ..._arrays.placement import assign
from ..._ir import Shape


def as_floats(op: str, x: ArrayLike, like: Array | None = None) -> Array:
    x = as_array(op, x, like)
    return x if x.dtype.kind == "f" else core.cast(x, float_type(only_real(op, x)))


def widened(x: Array) -> Array:
    """`x` in at least float32, because sums of squares overflow float16."""
    return core.cast(x, working_type(x))


def with_shape(op: str, name: str, x: ArrayLike, shape: Shape, like: Array) -> Array:
    x = as_array(op, x, like)
    if x.shape != shape:
        raise ValueError(f"{op}: {name} has the shape {x.shape}, but {shape} is needed")
    return x


def per_channel(values: Array, x: Array) -> Array:
    """A vector shaped to broadcast along axis 1 of `x`."""
    return core.reshape(values, (values.size, *[1] * (x.ndim - 2)))


def require_choice(op: str, name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in choices:
        raise ValueError(f"{op}: {name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def require_probability(op: str, name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise ValueError(f"{op}: {name} must be between 0 and 1, not {value}")


def batched(op: str, input: ArrayLike, rank: int) -> tuple[Array, bool]:
    """An input with `rank` spatial axes as (N, C, ...), and whether it came without N."""
    x = as_array(op, input)
    if x.ndim not in (rank + 1, rank + 2):
        axes = ", ".join("DHW"[-rank:]) if rank > 1 else "L"
        raise ValueError(f"{op}: the input must be (N, C, {axes}) or (C, {axes}), not {x.shape}")
    return (core.reshape(x, (1, *x.shape)), True) if x.ndim == rank + 1 else (x, False)


def unbatched(x: Array, single: bool) -> Array:
    return core.reshape(x, x.shape[1:]) if single else x


def written_back(result: Array, input: ArrayLike, inplace: bool) -> Array:
    """`result`, which `inplace` also writes into the input. That saves nothing, but is what PyTorch does."""
    if not inplace or not isinstance(input, Array):
        return result
    if result.dtype != input.dtype:
        raise TypeError(f"inplace=True cannot write {result.dtype} into an array of {input.dtype}")
    assign(input, result)
    return input


def checked_indices(
    op: str, name: str, x: ArrayLike, count: int, like: Array | None, ignored: int = 0
) -> Array:
    """int32 indices that are in range(count), or equal to `ignored`.

    Those from the host are checked now, and those on the device when something made from them is read.
    """
    indices = as_array(op, x, like)
    if indices.dtype.kind not in "iu" and indices.size:
        raise TypeError(f"{op}: {name} must hold integers, not {indices.dtype}")
    message = f"{op}: {name} holds an index outside 0 to {count - 1}"
    indices = core.as_int32(indices)
    values = indices if isinstance(x, Array) else np.asarray(x)
    outside = (values < 0) | (values >= count)
    if not 0 <= ignored < count:
        outside = outside & (values != ignored)
    if isinstance(outside, Array):
        return core.checked(indices, pw.any(outside), message)
    if outside.any():
        raise IndexError(f"{message}: {values[outside][0]}")
    return indices
