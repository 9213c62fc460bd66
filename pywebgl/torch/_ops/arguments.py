"""PyTorch's conventions for dimensions, sizes and types."""

from collections.abc import Sequence
from operator import index
from typing import Any

import numpy as np

from ..._arrays import Array, core
from ..._arrays.shapes import as_ints
from ..._ir.dtypes import BOOL, INT64, INTEGER_RANGES, UINT8
from .._core import dtypes
from .._core.conversion import cast
from .._core.operator import converted, promoted

Dims = int | Sequence[int] | None
Operand = Any  # an array or a Python number


def as_dim(op: str, dim: int, x: Array) -> int:
    """Not negative. A tensor without dimensions is taken to have one."""
    rank = x.ndim or 1
    if not -rank <= index(dim) < rank:
        raise IndexError(
            f"{op}: Dimension out of range (expected to be in [{-rank}, {rank - 1}], but got {dim})"
        )
    return index(dim) % rank


def as_dims(op: str, dims: Dims, x: Array) -> tuple[int, ...] | None:
    """None stands for all, as an empty list does in PyTorch's reductions."""
    if dims is None:
        return None
    axes = tuple([as_dim(op, dim, x) for dim in as_ints(dims)])
    if len(set(axes)) < len(axes):
        raise RuntimeError(f"{op}: a dimension appears more than once in {dims}")
    return axes if axes and x.ndim else None


def sizes(given: tuple[Any, ...], named: Any = None) -> tuple[int, ...]:
    """Integers that were given one by one, as one sequence, or by keyword."""
    if named is not None and given:
        raise TypeError("the sizes are given both by position and by keyword")
    return as_ints(named if named is not None else given[0] if len(given) == 1 else given)


def operands(*items: Operand) -> list[Any]:
    """In PyTorch's common type. Numbers stay numbers beside an array."""
    return promoted(*items, scalars=True)


def as_floats(*items: Operand) -> list[Any]:
    return promoted(*items, floating=True, scalars=True)


def floating(x: Array) -> Array:
    return x if x.dtype.kind in "fc" else core.cast(x, dtypes.default_float())


def in_type(x: Array, dtype: np.dtype | None) -> Array:
    return x if dtype is None else cast(x, dtype)


def summable(x: Array, dtype: np.dtype | None) -> Array:
    return in_type(x, INT64 if dtype is None and x.dtype.kind not in "fc" else dtype)


def in_one_type(op: str, arrays: Sequence[Array]) -> list[Array]:
    """Unlike in arithmetic, a tensor without dimensions counts as much as any other."""
    if isinstance(arrays, Array) or not all(isinstance(x, Array) for x in arrays):
        raise TypeError(f"{op}: expects a list or tuple of tensors")
    if not arrays:
        raise RuntimeError(f"{op}: expects at least one tensor")
    dtype = arrays[0].dtype
    for x in arrays:
        dtype = dtypes.promote(dtype, x.dtype)
    return [converted(x, dtype) for x in arrays]


def number_in(op: str, value: Operand, dtype: np.dtype, beside: Array | None = None) -> Array:
    """A number, or a tensor without dimensions, as a value to fill with."""
    if isinstance(value, Array):
        if value.ndim:
            raise RuntimeError(f"{op}: the value must have no dimensions, not the shape {value.shape}")
        return cast(value, dtype)
    if isinstance(value, complex) and dtype.kind not in "cb":
        fits, value = not value.imag, value.real
    elif dtype.kind in "iu":
        lowest, highest = INTEGER_RANGES[dtype]
        fits = (lowest or -highest) <= value <= highest
    else:
        fits = dtype.kind != "f" or not float(np.finfo(dtype).max) < abs(value) < np.inf
    if not fits:
        raise RuntimeError(f"{op}: the value {value} cannot be converted to {dtype} without overflow")
    return converted(value, dtype, beside)


def like(op: str, value: Operand, x: Array) -> Array:
    return number_in(op, value, x.dtype, x)


def as_mask(op: str, mask: Array) -> Array:
    if not isinstance(mask, Array) or mask.dtype not in (BOOL, UINT8):
        raise RuntimeError(f"{op}: the mask must be a tensor of bool")
    return core.cast(mask, BOOL)


def same_type(op: str, x: Array, other: Array) -> Array:
    """`other`, which must have the type of `x`."""
    if x.dtype != other.dtype:
        raise RuntimeError(f"{op}: expected tensors of the same dtype, not {x.dtype} and {other.dtype}")
    return other


def inexact(op: str, x: Array) -> Array:
    if x.dtype.kind not in "fc":
        raise RuntimeError(f"{op}: the dtype must be floating point or complex, not {x.dtype}")
    return x


def real_only(op: str, x: Any) -> Any:
    if isinstance(x, Array) and x.dtype.kind == "c":
        raise NotImplementedError(f"{op}: complex numbers are not supported")
    return x
