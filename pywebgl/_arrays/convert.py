"""Making arrays from what users pass, and bringing them to one type."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._ir import Scalar, saturating_cast
from .._ir.dtypes import BOOL, COMPLEX128, FLOAT16, FLOAT32, FLOAT64, INT32, INT64, INTEGER_RANGES, UINT64
from .._lazy import record, state
from .._lazy.magnitude import MAY_BE_LARGE, MOST_EXACT
from . import core
from .array import Array
from .arrival import arrived
from .dtypes import (
    SCALAR_TYPES,
    as_dtype,
    beside,
    default_dtype,
    fit_scalar,
    is_scalar,
    needs_double,
    promote,
    promote_with_scalar,
)
from .shapes import as_shape

__all__ = ["array", "asarray", "astype", "copy", "from_dlpack", "stop_gradient"]

ArrayLike = Any

_OFFSETS = ("add", "subtract")


def asarray(obj: Any, /, dtype: Any = None, *, device: str | None = None, copy: bool | None = None) -> Array:
    """An array with the values of an array, nested list, scalar, buffer or JavaScript typed array.

    Differs: host data is always copied, so changing it afterwards does not change the array.
    """
    if hasattr(type(obj), "__pywebgl_array__"):  # a tensor of pywebgl.torch
        obj = obj.__pywebgl_array__()
    if isinstance(obj, Array) and device in (None, obj.device):
        wanted = _wanted("asarray", obj, dtype)
        if wanted == obj.dtype and not copy and (copy is False or not obj._is_scalar):
            return obj
        if copy is False:
            raise ValueError(f"asarray: converting {obj.dtype} to {wanted} needs a copy")
        return core.cast(obj, wanted)._mutable()
    if copy is False:
        raise ValueError("asarray: data from the host or another device cannot be used without a copy")
    if isinstance(obj, Array):
        return from_host("asarray", obj.numpy(), _wanted("asarray", obj, dtype), on_device(device))
    return from_host("asarray", obj, dtype, on_device(device))


def array(
    obj: Any, /, dtype: Any = None, *, device: str | None = None, copy: bool | None = True, ndmin: int = 0
) -> Array:
    """Like `asarray`, but a copy by default, with leading axes added until there are `ndmin`."""
    x = asarray(obj, dtype, device=device, copy=copy)
    return x if x.ndim >= ndmin else x[(None,) * (ndmin - x.ndim)]


def astype(x: ArrayLike, dtype: Any, /, *, copy: bool = True, device: str | None = None) -> Array:
    """`x` converted to `dtype`.

    Differs: a float too large for an integer of 32 or 64 bits becomes the nearest one, and NaN becomes 0.
    """
    if not isinstance(x, Array):  # converted on the host, so that nothing is rounded on the way
        x = from_host("astype", x if nested_array(x) is not None else np.asarray(x), dtype)
    result = asarray(
        x, _wanted("astype", x, float if dtype is None else dtype), device=device, copy=copy or None
    )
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
    x = x if isinstance(x, Array) else np.from_dlpack(x)
    return asarray(x, x.dtype, device=device, copy=copy)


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
    """Upload `obj` to `like`'s backend.

    Unless a type is named, float64 data becomes float32. It does not if that would destroy it, or if `like`,
    which it is about to meet, has double precision.
    """
    if isinstance(obj, (list, tuple)) and (inside := nested_array(obj)) is not None:
        stacked: Array = inside.__array_namespace__().stack(
            [_nested(op, item, dtype, inside) for item in obj]
        )
        return stacked
    if hasattr(type(obj), "__pywebgl_array__"):
        return asarray(obj, dtype)
    if hasattr(obj, "to_py"):  # a JavaScript array
        obj = obj.to_py()
    named = None if dtype is None else as_dtype(op, dtype)
    host = _on_host(op, obj, named)
    source = as_dtype(op, host.dtype)
    as_shape(op, host.shape)
    if named is not None and source.kind == "c" and named.kind not in "cb":
        raise TypeError(f"{op}: complex numbers cannot become {named}; take their real part or abs first")
    if named is not None and _is_open(dtype) and source.itemsize >= 8:
        named, source = None, promote(op, named, FLOAT64)
    target = source if named is None else named
    if host.dtype != target:
        with np.errstate(all="ignore"):
            host = saturating_cast(host, target)
    if named is None and target in (FLOAT64, COMPLEX128) and (like is None or not needs_double(like)):
        host = arrived(host)
        target = as_dtype(op, host.dtype)
    if host.ndim == 0:
        return core.constant(host.item(), (), target, like)._mutable()
    return Array(record.upload(np.asarray(host, order="C"), core.backend_of(like)))


def _is_open(dtype: Any) -> bool:
    """Python's `float` and `complex` name a kind, and leave the precision to the data."""
    return dtype is float or dtype is complex


def _wanted(op: str, x: Array, dtype: Any) -> np.dtype:
    if dtype is None:
        return x.dtype
    return beside(as_dtype(op, dtype), x) if _is_open(dtype) else as_dtype(op, dtype)


def _on_host(op: str, obj: Any, named: np.dtype | None) -> np.ndarray:
    """`obj` in NumPy. A Python number must fit an integer type, where a typed array wraps as in NumPy."""
    try:
        host = np.asarray(obj)
    except ValueError as error:
        raise ValueError(f"{op}: {error}") from None
    if isinstance(obj, (np.ndarray, np.generic, memoryview)) and host.dtype != object:
        return host
    if named is None and _are_mixed_integers(obj, host):
        named = UINT64
    if named is not None and named.kind in "iu" and host.dtype.kind in "iuf" and host.size:
        if host.dtype.kind == "f" and named.itemsize == 8:  # NumPy may have rounded integers to mix them
            host = np.asarray(obj, object)
        check_range(op, host, named)
        return host.astype(named)
    if host.dtype == object and all(isinstance(item, (int, float)) for item in host.flat):
        if named is None and all(isinstance(item, int) for item in host.flat):
            named = INT64
        if named is None or named.kind not in "iu":
            return host.astype(FLOAT64)
        check_range(op, host, named)
        return host.astype(named)
    # Under Pyodide, NumPy's default integer is int32.
    return host.astype(INT64) if host.dtype == INT32 and _holds_python_integers(obj) else host


def _are_mixed_integers(obj: Any, host: np.ndarray) -> bool:
    """NumPy makes floats of Python integers, if some lie below 2**63 and some above."""
    if host.dtype != FLOAT64 or not _holds_python_integers(obj) or not (host >= 2.0**63).any():
        return False
    return all(isinstance(item, int) for item in np.asarray(obj, object).flat)


def _holds_python_integers(obj: Any) -> bool:
    while isinstance(obj, (list, tuple, range)) and obj:
        obj = obj[0]
    return isinstance(obj, (int, range))


def _nested(op: str, item: Any, dtype: Any, like: Array) -> Array | Scalar:
    if isinstance(item, Array):
        return asarray(item, dtype)
    made = from_host(op, item, dtype, like)
    return item if dtype is None and is_scalar(item) and not needs_double(made) else made


def check_range(op: str, host: np.ndarray, dtype: np.dtype) -> None:
    lowest, highest = INTEGER_RANGES[dtype]
    for extreme in np.array([host.min(), host.max()], host.dtype).tolist() if host.size else ():
        if not lowest - 1 < extreme < highest + 1:
            raise OverflowError(f"{op}: {extreme} does not fit {dtype}")


def first_array(items: Iterable[Any]) -> Array | None:
    """The array whose backend the other items should join."""
    return next((x for x in items if isinstance(x, Array)), None)


def as_array(op: str, x: ArrayLike, like: Array | None = None) -> Array:
    return x if isinstance(x, Array) else from_host(op, x, None, like)


def as_arrays(op: str, *items: ArrayLike) -> list[Array]:
    """Operands on one backend. Where one needs double precision, host data among them keeps its own."""
    like = first_array(items)
    arrays = [as_array(op, x, like) for x in items]
    double = next(filter(needs_double, arrays), like)
    if double is like:
        return arrays
    return [x if x is double else as_array(op, item, double) for item, x in zip(items, arrays, strict=True)]


def converted(op: str, value: ArrayLike, dtype: Any, like: Array | None) -> Array:
    """`value` in `dtype` (None keeps its own), as when it is stored in an array of that type."""
    if isinstance(value, Array):
        return core.cast(value, _wanted(op, value, dtype))
    return from_host(op, value, dtype, like)


def common_type(
    op: str, operands: tuple[ArrayLike, ...]
) -> tuple[list[Array | Scalar], np.dtype, Array | None]:
    """The operands as arrays or Python scalars, their promoted type, and an array among them."""
    given = [x for x in operands if type(x) not in SCALAR_TYPES]
    arrays, items, dtype = given, list(operands), None
    for x in given:
        if not isinstance(x, Array):
            arrays = as_arrays(op, *given)
            rest = iter(arrays)
            items = [x if type(x) in SCALAR_TYPES else next(rest) for x in operands]
            break
    has_integers = False
    for x in arrays:
        found = x._value.dtype
        dtype = found if dtype is None or dtype is found else promote(op, dtype, found)
        has_integers |= found in MAY_BE_LARGE
    for x in operands:
        if type(x) in SCALAR_TYPES:
            if dtype is None:
                dtype = default_dtype(x)
            elif (
                dtype.kind in "iu" and type(x) is float and op in _OFFSETS and MOST_EXACT < abs(x) < math.inf
            ):
                dtype = FLOAT64  # as in `1.7e9 + arange(100)`
            else:
                dtype = promote_with_scalar(dtype, x)
    assert dtype is not None
    return items, beside(dtype, *arrays) if has_integers else dtype, arrays[0] if arrays else None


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
