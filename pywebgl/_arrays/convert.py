"""Making arrays from what users pass, and bringing them to one type."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._ir import Scalar, saturating_cast
from .._ir.dtypes import BOOL, FLOAT16, FLOAT32, INTEGER_RANGES
from .._lazy import record, state
from . import core
from .array import Array
from .dtypes import (
    SCALAR_TYPES,
    arriving,
    as_dtype,
    default_dtype,
    fit_scalar,
    is_scalar,
    promote,
    promote_with_scalar,
)
from .shapes import as_shape

__all__ = ["array", "asarray", "astype", "copy", "from_dlpack", "stop_gradient"]

ArrayLike = Any


def asarray(obj: Any, /, dtype: Any = None, *, device: str | None = None, copy: bool | None = None) -> Array:
    """An array with the values of an array, nested list, scalar, buffer or JavaScript typed array.

    Differs: host data is always copied, so changing it afterwards does not change the array.
    """
    if isinstance(obj, Array) and device in (None, obj.device):
        wanted = obj.dtype if dtype is None else as_dtype("asarray", dtype)
        if wanted == obj.dtype and not copy and (copy is False or not obj._is_scalar):
            return obj
        if copy is False:
            raise ValueError(f"asarray: converting {obj.dtype} to {wanted} needs a copy")
        return core.cast(obj, wanted)._mutable()
    if copy is False:
        raise ValueError("asarray: data from the host or another device cannot be used without a copy")
    if isinstance(obj, Array):
        return from_host("asarray", obj.numpy(), obj.dtype if dtype is None else dtype, on_device(device))
    return from_host("asarray", obj, dtype, on_device(device))


def array(obj: Any, /, dtype: Any = None, *, device: str | None = None, copy: bool | None = True) -> Array:
    """Like `asarray`, but a copy by default."""
    return asarray(obj, dtype, device=device, copy=copy)


def astype(x: ArrayLike, dtype: Any, /, *, copy: bool = True, device: str | None = None) -> Array:
    """`x` converted to `dtype`.

    Differs: a float past 32 bits becomes the nearest 32-bit integer, and NaN becomes 0.
    """
    x = as_array("astype", x)
    result = asarray(x, as_dtype("astype", dtype), device=device, copy=copy or None)
    if not x._is_scalar:
        return result
    return x if not copy and result._node is x._node else core.snapshot(result)


def copy(x: ArrayLike, /) -> Array:
    """A copy. It costs nothing until one of the two is written to."""
    return core.snapshot(as_array("copy", x))._mutable()


def stop_gradient(x: ArrayLike, /) -> Array:
    """A copy of `x` that gradients treat as a constant."""
    return core.detached(as_array("stop_gradient", x))


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    """An array with the values of another library's CPU array.

    Differs: the data is always copied.
    """
    return asarray(x if isinstance(x, Array) else np.from_dlpack(x), device=device, copy=copy)


def on_device(device: str | None, default: Array | None = None) -> Array | None:
    """A `like` argument that puts new arrays on `device`."""
    if device is None:
        return default
    return Array(record.constant(False, (), BOOL, state.backend_named(device)))


def nested_array(items: Any) -> Array | None:
    """One of our arrays, if `items` is one or is a nested list with one in it."""
    if not isinstance(items, (list, tuple)):
        return items if isinstance(items, Array) else None
    if not any(issubclass(found, (Array, list, tuple)) for found in set(map(type, items))):
        return None
    return first_array(map(nested_array, items))


def from_host(op: str, obj: Any, dtype: Any = None, like: Array | None = None) -> Array:
    """Upload `obj` to `like`'s backend, refusing values that a 64-bit type held and ours cannot."""
    if isinstance(obj, (list, tuple)) and (inside := nested_array(obj)) is not None:
        stacked: Array = inside.__array_namespace__().stack(
            [_nested(op, item, dtype, inside) for item in obj]
        )
        return stacked
    if hasattr(obj, "to_py"):  # a JavaScript array
        obj = obj.to_py()
    try:
        host = np.asarray(obj)
    except ValueError as error:
        raise ValueError(f"{op}: {error}") from None
    if host.dtype == object and all(isinstance(item, int) for item in host.flat):
        if dtype is None or as_dtype(op, dtype).kind != "f":
            raise OverflowError(f"{op}: an integer does not fit 32 bits")
        host = host.astype(np.float64)
    source = arriving(op, host.dtype)
    target = source if dtype is None else as_dtype(op, dtype)
    as_shape(op, host.shape)
    if source.kind == "c" and target.kind not in "cb":
        raise TypeError(f"{op}: complex numbers cannot become {target}; take their real part or abs first")
    if target.kind in "iu" and host.dtype != target and host.size:
        typed = isinstance(obj, (np.ndarray, np.generic, memoryview))
        # A typed array asked to become a narrower type wraps, as in NumPy.
        if not typed or dtype is None:
            _check_range(op, host, target)
    try:
        with np.errstate(over="raise" if target.itemsize == 4 else "ignore", invalid="ignore"):
            host = np.asarray(host if host.dtype == target else saturating_cast(host, target), order="C")
    except FloatingPointError:
        raise OverflowError(f"{op}: a value does not fit {target}") from None
    if host.ndim == 0:
        return core.constant(host.item(), (), target, like)._mutable()
    return Array(record.upload(host, core.backend_of(like)))


def _nested(op: str, item: Any, dtype: Any, like: Array) -> Array | Scalar:
    if isinstance(item, Array):
        return asarray(item, dtype)
    return item if dtype is None and is_scalar(item) else from_host(op, item, dtype, like)


def _check_range(op: str, host: np.ndarray, dtype: np.dtype) -> None:
    lowest, highest = INTEGER_RANGES[dtype]
    for extreme in (host.min().item(), host.max().item()):
        if not lowest - 1 < extreme < highest + 1:
            raise OverflowError(f"{op}: {extreme} does not fit {dtype}")


def first_array(items: Iterable[Any]) -> Array | None:
    """The array whose backend the other items should join."""
    return next((x for x in items if isinstance(x, Array)), None)


def as_array(op: str, x: ArrayLike, like: Array | None = None) -> Array:
    return x if isinstance(x, Array) else from_host(op, x, None, like)


def converted(op: str, value: ArrayLike, dtype: Any, like: Array | None) -> Array:
    """`value` in `dtype` (None keeps its own), as when it is stored in an array of that type."""
    if isinstance(value, Array):
        return core.cast(value, value.dtype if dtype is None else as_dtype(op, dtype))
    return from_host(op, value, dtype, like)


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
        if type(x) not in SCALAR_TYPES:
            x = as_array(op, x, like)
            found = x._value.dtype
            dtype = found if dtype is None or dtype is found else promote(op, dtype, found)
        items.append(x)
    for x in items:
        if type(x) in SCALAR_TYPES:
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


def factors(op: str, x: ArrayLike, weight: ArrayLike) -> list[Array]:
    """`promoted`, for a product. Its kernel reads float16 weights as they are, which spares a wider copy."""
    if isinstance(x, Array) and isinstance(weight, Array):
        first, second = x._value.dtype, weight._value.dtype
        # The gradient rules take operands of one type.
        if first is second or ((first, second) == (FLOAT32, FLOAT16) and not state.tapes):
            return [x, weight]
    return promoted(op, x, weight)
