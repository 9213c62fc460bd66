"""Running sums and products, and their inverse."""

import operator
from typing import Any

from .._ir.dtypes import BOOL, INT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array, promoted
from .manipulation import join
from .placement import place
from .reductions import accumulated
from .shapes import as_axis, with_size
from .views import along

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "diff"]


def _scan(op: str, kind: str, x: Array, axis: int | None, include_initial: bool = False) -> Array:
    if axis is None or x.ndim == 0:
        x = core.reshape(x, (x.size,))
    axis = as_axis(op, axis or 0, x.ndim)
    if x.dtype == BOOL:
        return core.cast(_scan(op, kind, core.cast(x, INT32), axis, include_initial), BOOL)
    x = core.scan(kind, x, axis)
    if not include_initial:
        return x
    initial = core.filled(kind == "prod", x, with_size(x.shape, axis, x.shape[axis] + 1))
    return place(x, with_size((0,) * x.ndim, axis, 1), (1,) * x.ndim, initial)


def _cumulative(
    op: str, kind: str, x: ArrayLike, axis: int | None, dtype: Any, include_initial: bool
) -> Array:
    x = accumulated(op, x, dtype)
    if axis is None and x.ndim > 1:
        raise ValueError(f"{op}: the shape {x.shape} has several axes, so one must be named")
    return _scan(op, kind, x, axis, include_initial)


def cumulative_sum(
    x: ArrayLike, /, *, axis: int | None = None, dtype: Any = None, include_initial: bool = False
) -> Array:
    """The running sum along `axis`, starting with 0 if `include_initial`."""
    return _cumulative("cumulative_sum", "sum", x, axis, dtype, include_initial)


def cumulative_prod(
    x: ArrayLike, /, *, axis: int | None = None, dtype: Any = None, include_initial: bool = False
) -> Array:
    """The running product along `axis`, starting with 1 if `include_initial`."""
    return _cumulative("cumulative_prod", "prod", x, axis, dtype, include_initial)


def cumsum(x: ArrayLike, /, axis: int | None = None, dtype: Any = None) -> Array:
    """The running sum along `axis`, or of the flattened array."""
    return _scan("cumsum", "sum", accumulated("cumsum", x, dtype), axis)


def cumprod(x: ArrayLike, /, axis: int | None = None, dtype: Any = None) -> Array:
    """The running product along `axis`, or of the flattened array."""
    return _scan("cumprod", "prod", accumulated("cumprod", x, dtype), axis)


def diff(
    x: ArrayLike, /, n: int = 1, axis: int = -1, prepend: ArrayLike = None, append: ArrayLike = None
) -> Array:
    """The differences between neighbours along `axis`, taken `n` times."""
    x = as_array("diff", x)
    axis = as_axis("diff", axis, x.ndim)
    if operator.index(n) < 0:
        raise ValueError(f"diff: the order {n} is negative")
    if n == 0:
        return x
    parts = promoted("diff", *[part for part in (prepend, x, append) if part is not None])
    layer = with_size(x.shape, axis, 1)
    x = join("diff", [part if part.ndim else core.broadcast(part, layer) for part in parts], axis)
    for _ in range(min(n, x.shape[axis])):
        later, earlier = along(x, axis, slice(1, None)), along(x, axis, slice(-1))
        x = later != earlier if x.dtype == BOOL else later - earlier
    return x
