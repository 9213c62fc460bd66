"""Norms. Decompositions and solvers are not offered."""

import math

from ._arrays import core
from ._arrays.array import Array
from ._arrays.convert import ArrayLike, as_array
from ._arrays.dtypes import floating
from ._arrays.elementwise import sqrt
from ._arrays.reductions import reduce
from ._arrays.shapes import Axes, as_axes, reduced_shape
from ._ir.dtypes import FLOAT32

__all__ = ["norm"]

_OP = "linalg.norm"


def _extreme(x: Array, sign: float, axis: Axes) -> Array:
    return reduce(_OP, "min" if sign < 0 else "max" if x.size else "sum", x, axis, True)


def _norm(x: Array, order: float | str | None, axes: tuple[int, ...]) -> Array:
    if order is None or (order, len(axes)) in ((2, 1), ("fro", 2)):
        return sqrt(reduce(_OP, "sum", x * x, axes, True))
    if len(axes) == 1 and not isinstance(order, str):
        if math.isinf(order):
            return _extreme(abs(x), order, axes)
        if order in (0, 1):
            return reduce(_OP, "sum", abs(x) if order else core.cast(x != 0, FLOAT32), axes, True)
        return reduce(_OP, "sum", abs(x) ** float(order), axes, True) ** (1 / float(order))
    if len(axes) == 2 and not isinstance(order, str) and abs(order) in (1, math.inf):
        summed, compared = axes if abs(order) == 1 else axes[::-1]
        return _extreme(reduce(_OP, "sum", abs(x), summed, True), order, compared)
    raise ValueError(f"{_OP}: the order {order!r} is not supported over {len(axes)} axes")


def norm(x: ArrayLike, /, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """A vector norm over one axis or a matrix norm over two; by default the root of the sum of squares.

    Differs: the matrix orders 2, -2 and "nuc" need singular values, and raise.
    """
    x = as_array(_OP, x)
    axes = as_axes(_OP, axis, x.ndim)
    result = core.cast(_norm(core.cast(x, FLOAT32), ord, axes), floating(x.dtype))
    return core.reshape(result, reduced_shape(x.shape, axes, keepdims))


def __dir__() -> list[str]:
    return __all__
