"""Products of vectors, and the Kronecker product."""

from . import core
from .array import Array
from .convert import ArrayLike, promoted
from .manipulation import stack, unstack
from .products import vecdot
from .shapes import as_shape
from .views import moveaxis, with_rank

__all__ = ["cross", "kron", "matvec", "vdot", "vecmat"]


def cross(
    a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    """The cross product of vectors of size 3.

    Size 2 stands for a zero third part, and two such give only that.
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    first, second = promoted("cross", a, b)
    pair = moveaxis(first, axisa, -1), moveaxis(second, axisb, -1)
    sizes = {x.shape[-1] for x in pair}
    if not sizes <= {2, 3}:
        raise ValueError(f"cross: vectors have 2 or 3 elements, not {sorted(sizes)}")
    u, v = ([*unstack(x, axis=-1), core.filled(0, x, ())] for x in pair)
    parts = [u[i] * v[j] - u[j] * v[i] for i, j in ((0, 1),) * (sizes == {2}) or ((1, 2), (2, 0), (0, 1))]
    return parts[0] if sizes == {2} else stack(parts, axisc)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a copy of `b` for each element of `a`, scaled by it."""
    x, y = promoted("kron", a, b)
    x, y = with_rank(x, y.ndim), with_rank(y, x.ndim)
    as_shape("kron", [m * n for m, n in zip(x.shape, y.shape, strict=True)])
    for axis, (m, n) in enumerate(zip(x.shape, y.shape, strict=True)):
        x, y = core.repeat(x, axis, n), core.repeat(y, axis, m, whole=True)
    return x * y


def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The dot product of the flattened arrays, with the first conjugated."""
    x, y = promoted("vdot", a, b)
    return vecdot(x.ravel(), y.ravel())


def matvec(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Matrices times vectors; the leading axes broadcast."""
    matrices, lines = promoted("matvec", x1, x2)
    return (lines[..., None, :] @ matrices.mT)[..., 0, :].copy()


def vecmat(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Conjugated vectors times matrices; the leading axes broadcast."""
    lines, matrices = promoted("vecmat", x1, x2)
    return matvec(matrices.mT, lines.conj())
