"""Matrix products."""

import math

from .._primitives.dtypes import INT32
from . import core
from .array import Array
from .convert import ArrayLike, promoted
from .dtypes import fit_scalar
from .shapes import broadcast_shape, within_size_limit

__all__ = ["matmul"]

# Shorter matrices than this fill a kernel's tile badly, so a stack of them is run as one matrix.
_SHORT = 8


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix product over the last two axes; the others broadcast."""
    a, b = promoted("matmul", x1, x2)
    if a.ndim == 0 or b.ndim == 0 or a.shape[-1] != b.shape[-2 if b.ndim > 1 else 0]:
        raise ValueError(f"matmul: the shapes {a.shape} and {b.shape} do not match")
    if a.dtype.kind == "b":
        return matmul(core.cast(a, INT32), core.cast(b, INT32)) != 0
    batch = broadcast_shape("matmul", a.shape[:-2], b.shape[:-2])
    rows, columns = a.shape[-2:-1], b.shape[-1:] if b.ndim > 1 else ()
    shape = within_size_limit("matmul", (*batch, *rows, *columns))
    m, k, n = math.prod(rows), a.shape[-1], math.prod(columns)
    if k == 0:
        return core.constant(fit_scalar("matmul", 0, a.dtype), shape, a.dtype, a)
    if b.ndim <= 2 and m < _SHORT and math.prod(batch) > 1:
        m, batch = m * math.prod(batch), ()
        a = core.reshape(a, (m, k))
    a = core.reshape(a, (*[1] * (len(batch) - len(a.shape[:-2])), *a.shape[:-2], m, k))
    b = core.reshape(b, (*[1] * (len(batch) - len(b.shape[:-2])), *b.shape[:-2], k, n))
    return core.reshape(core.apply("matmul", (a, b), (), (*batch, m, n), a.dtype), shape)
