"""Questions about arrays, and NumPy's other names for converting to one."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._ir import Shape
from . import core
from .array import Array
from .convert import ArrayLike, as_array, as_arrays, asarray, nested_array
from .dtypes import result_type
from .elementwise import isfinite
from .operands import require
from .reductions import max as amax
from .reductions import min as amin
from .shapes import Axes, as_axes
from .sorting import isin
from .views import _is_contiguous, with_rank

__all__ = [
    "amax",
    "amin",
    "array2string",
    "array_equiv",
    "array_repr",
    "array_str",
    "asanyarray",
    "asarray_chkfinite",
    "ascontiguousarray",
    "iscomplex",
    "iscomplexobj",
    "isreal",
    "isrealobj",
    "isscalar",
    "may_share_memory",
    "min_scalar_type",
    "ndarray",
    "ndenumerate",
    "ndim",
    "promote_types",
    "real_if_close",
    "shape",
    "shares_memory",
    "size",
]


ndarray = Array


def shape(a: ArrayLike) -> Shape:
    """The size of each axis."""
    return np.shape(a) if nested_array(a) is None else as_array("shape", a).shape


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: ArrayLike, axis: Axes = None) -> int:
    """The number of elements, in all or along `axis`."""
    sizes = shape(a)
    return math.prod([sizes[at] for at in as_axes("size", axis, len(sizes))])


def isscalar(element: Any) -> bool:
    """Whether this is a Python or NumPy scalar, or an array that stands for one."""
    return element._is_scalar if isinstance(element, Array) else np.isscalar(element)


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether the two broadcast together, and are then equal."""
    a, b = as_arrays("array_equiv", a1, a2)
    fits = all(m == n or 1 in (m, n) for m, n in zip(a.shape[::-1], b.shape[::-1], strict=False))
    return fits and bool((a == b).all())


def promote_types(type1: Any, type2: Any, /) -> np.dtype:
    """The type in which two types combine."""
    return result_type(np.dtype(type1), np.dtype(type2))


def min_scalar_type(a: ArrayLike, /) -> np.dtype:
    """The smallest type that holds a scalar, which is read; for an array, its own type."""
    if isinstance(a, Array):
        return a.dtype if a.ndim else np.min_scalar_type(a.item())
    return np.min_scalar_type(a)


def may_share_memory(a: ArrayLike, b: ArrayLike, /) -> bool:
    """Whether the two are one array, or views of one."""
    if not (isinstance(a, Array) and isinstance(b, Array) and a.size and b.size):
        return False
    return (a if a._root is None else a._root) is (b if b._root is None else b._root)


def shares_memory(a: ArrayLike, b: ArrayLike, /) -> bool:
    """Whether a write to one could change the other. This waits for the GPU."""
    if not may_share_memory(a, b):
        return False
    root = a if a._root is None else a._root
    places = core.reshape(core.iota((root.size,), 0, root), root.shape)
    in_a, in_b = (Array(x._path(places._node)[-1]) for x in (a, b))
    return bool(isin(in_a, in_b).any())


def asanyarray(a: ArrayLike, dtype: Any = None) -> Array:
    """The same as `asarray`."""
    return asarray(a, dtype)


def ascontiguousarray(a: ArrayLike, dtype: Any = None) -> Array:
    """`asarray` with at least one axis, copied if it is a view with gaps or in another order."""
    x = asarray(a, dtype)
    return with_rank(x if _is_contiguous(x) else x.copy(), 1)


def asarray_chkfinite(a: ArrayLike, dtype: Any = None) -> Array:
    """`asarray`, such that reading the result raises ValueError if it holds NaN or an infinity."""
    x = asarray(a, dtype)
    return require(x, isfinite(x), "asarray_chkfinite: the array holds NaN or an infinity")


def array2string(a: ArrayLike, *args: Any, **options: Any) -> str:
    """The elements as text, with NumPy's options. This waits for the GPU."""
    return np.array2string(np.asarray(a), *args, **options)


def array_str(a: ArrayLike, *args: Any, **options: Any) -> str:
    """`str(a)`, with NumPy's options."""
    return np.array_str(np.asarray(a), *args, **options)


def array_repr(
    arr: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """`repr(arr)`, with NumPy's options."""
    with np.printoptions(linewidth=max_line_width, precision=precision, suppress=suppress_small):
        return repr(as_array("array_repr", arr))


def ndenumerate(arr: ArrayLike) -> Iterator[tuple[Shape, Any]]:
    """Each element's coordinates and value. The array is read once."""
    return np.ndenumerate(np.asarray(arr))


def iscomplexobj(x: ArrayLike) -> bool:
    """Whether the type is complex."""
    return np.iscomplexobj(x) if nested_array(x) is None else as_array("iscomplexobj", x).dtype.kind == "c"


def isrealobj(x: ArrayLike) -> bool:
    """Whether the type is not complex."""
    return not iscomplexobj(x)


def iscomplex(x: ArrayLike) -> Array:
    """Whether each imaginary part is not zero."""
    return as_array("iscomplex", x).imag != 0


def isreal(x: ArrayLike) -> Array:
    """Whether each imaginary part is zero."""
    return as_array("isreal", x).imag == 0


def real_if_close(a: ArrayLike, tol: float = 100) -> Array:
    """The real part, if every imaginary part is within `tol` epsilons of zero. This waits for the GPU."""
    x = as_array("real_if_close", a)
    if x.dtype.kind != "c":
        return x
    return x.real if (abs(x.imag) < (tol * float(np.finfo(x.dtype).eps) if tol > 1 else tol)).all() else x
