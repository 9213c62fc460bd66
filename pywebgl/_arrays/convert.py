"""Making arrays from what users pass."""

from typing import Any

import numpy as np

from .._graph import record
from .._primitives import Scalar
from .._primitives.dtypes import INTEGER_RANGES
from . import core
from .array import Array
from .dtypes import as_dtype, default_dtype, fit_scalar, promote, promote_with_scalar
from .shapes import as_shape

__all__ = ["asarray"]

ArrayLike = Any
_SCALARS = (bool, int, float)


def asarray(obj: Any, /, dtype: Any = None, *, device: Any = None, copy: bool | None = None) -> Array:
    """An array with the values of `obj`. Changing a host source afterwards does not change it."""
    if not isinstance(obj, Array):
        if copy is False:
            raise ValueError("asarray: host data cannot be used without a copy")
        return from_host("asarray", obj, dtype)
    wanted = obj.dtype if dtype is None else as_dtype("asarray", dtype)
    if wanted == obj.dtype and not copy:
        return obj
    if copy is False:
        raise ValueError(f"asarray: converting {obj.dtype} to {wanted} needs a copy")
    return core.cast(obj, wanted)


def from_host(op: str, obj: Any, dtype: Any = None, like: Array | None = None) -> Array:
    """Upload `obj` to `like`'s backend, refusing values that a 64-bit type held and ours cannot."""
    host = np.asarray(obj)
    if host.dtype == object and all(isinstance(item, int) for item in host.flat):
        raise OverflowError(f"{op}: an integer does not fit 32 bits")
    source = as_dtype(op, host.dtype)
    target = source if dtype is None else as_dtype(op, dtype)
    as_shape(op, host.shape)
    narrowing = host.itemsize == 8 or not isinstance(obj, (np.ndarray, np.generic))
    if narrowing and host.size and host.dtype.kind in "iu" and target.kind in "iu":
        # A typed array asked to become a narrower type wraps, as in NumPy.
        wraps = (
            isinstance(obj, (np.ndarray, np.generic)) and dtype is not None and np.dtype(dtype).itemsize < 4
        )
        lowest, highest = INTEGER_RANGES[source if wraps else target]
        for extreme in (int(host.min()), int(host.max())):
            if not lowest <= extreme <= highest:
                raise OverflowError(f"{op}: {extreme} does not fit {source if wraps else target}")
    try:
        with np.errstate(over="raise" if target.itemsize == 4 else "ignore", invalid="ignore"):
            host = host.astype(target, order="C", copy=False)
    except FloatingPointError:
        raise OverflowError(f"{op}: a value does not fit {target}") from None
    if host.ndim == 0:
        return core.constant(host.item(), (), target, like)
    return Array(record.upload(host, core.backend_of(like)))


def as_array(op: str, x: ArrayLike, like: Array | None = None) -> Array:
    return x if isinstance(x, Array) else from_host(op, x, None, like)


def is_scalar(x: Any) -> bool:
    """Whether `x` is a Python scalar, which adapts to an array's type."""
    return type(x) in _SCALARS


def common_type(
    op: str, operands: tuple[ArrayLike, ...]
) -> tuple[list[Array | Scalar], np.dtype, Array | None]:
    """The operands as arrays or Python scalars, their promoted type, and an array among them."""
    like = None
    for x in operands:
        if isinstance(x, Array):
            like = x
            break
    items, dtype = [], None
    for x in operands:
        if type(x) not in _SCALARS:
            x = as_array(op, x, like)
            found = x._value.dtype
            dtype = found if dtype is None or dtype is found else promote(op, dtype, found)
        items.append(x)
    for x in items:
        if type(x) in _SCALARS:
            dtype = default_dtype(x) if dtype is None else promote_with_scalar(dtype, x)
    assert dtype is not None
    return items, dtype, like


def as_type(op: str, x: Array | Scalar, dtype: np.dtype, like: Array | None) -> Array:
    if isinstance(x, Array):
        return x if x._value.dtype == dtype else core.cast(x, dtype)
    return core.constant(fit_scalar(op, x, dtype), (), dtype, like)


def promoted(op: str, *operands: ArrayLike) -> list[Array]:
    """The operands as arrays of one type."""
    items, dtype, like = common_type(op, operands)
    return [as_type(op, x, dtype, like) for x in items]
