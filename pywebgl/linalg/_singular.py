"""Singular values, and what follows from them: ranks, pseudo-inverses and least squares."""

import math
from typing import NamedTuple

import numpy as np

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convert import ArrayLike, as_array, converted
from .._arrays.elementwise import real, where
from .._arrays.reductions import any as any_of
from .._arrays.reductions import count_nonzero
from .._arrays.reductions import sum as sum_of
from .._lazy import state
from ._gradients import Arrays, by_leading_columns, differentiated, with_own_gradient
from ._jacobi import decompose
from ._loops import have_values
from ._scaling import epsilon, exponent_of, is_complex, peak, shifted, size_of, squared, times, working
from ._stacks import Batch, adjoint, hermitian, identity, solved, system, with_diagonal, zeros

__all__ = ["lstsq", "matrix_rank", "pinv", "svd", "svdvals"]


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


class LstsqResult(NamedTuple):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


def _svdvals_rule(grad: Array, a: Array, u: Array, v: Array) -> Array:
    return (u[:, :, : grad.shape[1]] * grad[:, None]) @ adjoint(v)


def _svd_rule(grads: Arrays, results: Arrays, a: Array) -> Arrays:
    values, u, v = results
    size = values.shape[1]
    u, by_u = u[:, :, :size], by_leading_columns(grads[1], u, size)
    across, down = values[:, None], values[:, :, None]
    left, right = adjoint(u) @ by_u, adjoint(v) @ grads[2]
    first, second = left - adjoint(left), right - adjoint(right)
    middle = with_diagonal((first + second) / with_diagonal(across - down, 1), 2 * grads[0][:, None])
    sums = across + down if is_complex(a) else with_diagonal(across + down, 1)  # real vectors have no phase
    inside = u @ ((middle + (first - second) / sums) * 0.5)
    if a.shape[1] > size:
        inside = inside + (by_u - u @ left) / across
    return [inside @ adjoint(v)]


def _decomposition(op: str, a: Array, full: bool = False) -> Arrays:
    """The singular values, U and V."""
    _, height, width = a.shape
    if height < width:
        values, v, u = _decomposition(op, adjoint(a), full)
        return values, u, v
    columns = height if full else width
    if not a.size:
        return real(zeros(a, width)), identity(a, height, columns), identity(a, width)
    values, u, v = differentiated(lambda a: decompose(op, a, columns), _svd_rule, a)
    return with_own_gradient(values, _svdvals_rule, a, u, v), u, v


def _values(op: str, a: Array) -> Array:
    if state.tapes or not a.size:
        return _decomposition(op, a)[0]
    return decompose(op, a if a.shape[1] >= a.shape[2] else a.mT, 0)[0]


def _batch(op: str, a: ArrayLike, is_hermitian: bool) -> Batch:
    batch = Batch(op, a, square=is_hermitian)
    if is_hermitian:
        batch.stack = hermitian(batch.stack)
    return batch


def svd(
    a: ArrayLike, /, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult:
    """`U`, the falling singular values `S`, and `Vh`, with `a == (U * S) @ Vh` in the reduced form.

    `full_matrices` makes `U` and `Vh` square. Without `compute_uv` the result is `S` alone. With `hermitian`
    only the lower triangle is read.
    """
    op = "linalg.svd"
    batch = _batch(op, a, hermitian)
    if not compute_uv:
        return batch.restore(_values(op, batch.stack))  # type: ignore[return-value]
    values, u, v = _decomposition(op, batch.stack, full_matrices)
    return SVDResult(*map(batch.restore, (u, values, adjoint(v))))


def svdvals(x: ArrayLike, /) -> Array:
    """The singular values, largest first."""
    batch = Batch("linalg.svdvals", x)
    return batch.restore(_values("linalg.svdvals", batch.stack))


def normalised(a: Array) -> tuple[Array, Array]:
    """Matrices whose singular values cannot overflow, and the exponents that they were divided by."""
    exponent = exponent_of(peak(size_of(core.detached(a)), (1, 2)))
    return shifted(a, -exponent), exponent


def _for_each_matrix(op: str, tolerance: ArrayLike, batch: Batch) -> Array:
    given = converted(op, tolerance, real(batch.stack).dtype, batch.stack)
    if np.broadcast_shapes(given.shape, batch.shape) != batch.shape:
        raise ValueError(f"{op}: tolerances of shape {given.shape} do not fit a stack of shape {batch.shape}")
    return core.reshape(core.broadcast(core.detached(given), batch.shape), (len(batch.stack), 1))


def matrix_rank(
    a: ArrayLike, /, tol: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = None
) -> Array:
    """How many singular values are above `tol`, or above `rtol` times the largest.

    By default `rtol` is the longer side times the type's epsilon.
    """
    op = "linalg.matrix_rank"
    if tol is not None and rtol is not None:
        raise ValueError(f"{op}: give tol or rtol, not both")
    if (a := as_array(op, a)).ndim < 2:
        return count_nonzero(any_of(a))
    batch = _batch(op, core.detached(a), hermitian)
    stack, exponent = normalised(batch.stack)
    values = _values(op, stack)
    if tol is not None:
        least = shifted(_for_each_matrix(op, tol, batch), -exponent[:, 0])
    else:
        rtol = max(stack.shape[1:]) * epsilon(stack) if rtol is None else rtol
        least = _for_each_matrix(op, rtol, batch) * values[:, :1]
    return batch.restore(count_nonzero(values > least, 1))


def _noise(a: Array) -> float:
    """The share of the largest singular value below which the others are taken for rounding error.

    For float64 it is NumPy's. That rule would make float32 drop real columns of a tall matrix.
    """
    longer, shorter = max(a.shape[1:]), min(a.shape[1:])
    return max(longer * float(np.finfo(np.float64).eps), (2 + math.sqrt(shorter)) * epsilon(a))


def _inverse_factors(op: str, a: Array, rtol: Array | float) -> Arrays:
    """For `a` over `2 ** exponent`: two factors of its pseudo-inverse, `exponent`, its values, those kept."""
    a, exponent = normalised(a)
    values, u, v = _decomposition(op, a)
    kept = values > rtol * values[:, :1]
    return times(v, where(kept, 1 / values, 0)[:, None]), adjoint(u), exponent, values, kept


def _pseudo_inverse(op: str, a: Array, rtol: Array) -> Array:
    def algorithm(a: Array, rtol: Array) -> Arrays:
        left, right, exponent, *_ = _inverse_factors(op, a, rtol)
        return [shifted(left @ right, -exponent)]

    def rule(grads: Arrays, results: Arrays, a: Array, rtol: Array) -> Arrays:
        return _through_pseudo_inverse(grads[0], results[0], a), core.filled(0, rtol)

    return differentiated(algorithm, rule, a, rtol)[0]


def _through_pseudo_inverse(grad: Array, inverse: Array, a: Array) -> Array:
    """The gradient by `a`, at a constant rank. Only the shorter side is ever squared."""
    if a.shape[1] < a.shape[2]:
        return adjoint(_through_pseudo_inverse(adjoint(grad), adjoint(inverse), adjoint(a)))
    back = adjoint(inverse)
    outward, inward = adjoint(grad) @ (inverse @ back), back @ (inverse @ adjoint(grad))
    return outward - a @ (inverse @ outward) + inward - inward @ (inverse @ a) - back @ (grad @ back)


def pinv(
    a: ArrayLike, /, rcond: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = None
) -> Array:
    """The pseudo-inverse. Singular values up to `rtol` (or `rcond`) times the largest count as zero.

    Differs: the default is the level of the type's rounding error.
    """
    op = "linalg.pinv"
    if rcond is not None and rtol is not None:
        raise ValueError(f"{op}: rcond and rtol are two names for one thing; give one")
    batch = _batch(op, a, hermitian)
    rtol = next(x for x in (rtol, rcond, _noise(batch.stack)) if x is not None)
    return batch.restore(_pseudo_inverse(op, batch.stack, _for_each_matrix(op, rtol, batch)))


def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> LstsqResult:
    """The shortest `x` that minimises `norm(a @ x - b)`, the squared residuals, the rank and `svdvals(a)`.

    Singular values up to `rcond` times the largest count as zero. The residuals are empty unless `a` is tall
    and of full rank.

    Differs: it takes stacks. For those, and under `compile` and `vmap`, a tall `a` has residuals at any rank.
    """
    op = "linalg.lstsq"
    a, b = system(op, a, b)
    batch, found = Batch(op, a), []
    height, width = a.shape[-2:]
    rtol = _noise(batch.stack) if rcond is None else epsilon(batch.stack) if rcond < 0 else float(rcond)

    def algorithm(a: Array, b: Array) -> Arrays:
        left, right, exponent, values, kept = _inverse_factors(op, a, rtol)
        found.extend([count_nonzero(kept, 1), shifted(values, exponent[:, 0])])
        b, scale = normalised(b)
        return [shifted(left @ (right @ b), scale - exponent)]

    def rule(grads: Arrays, results: Arrays, a: Array, b: Array) -> Arrays:
        inverse = _pseudo_inverse(op, a, core.constant(rtol, (len(a), 1), real(a).dtype, a))
        return _through_pseudo_inverse(grads[0] @ adjoint(b), inverse, a), adjoint(inverse) @ grads[0]

    x = solved(op, a, b, False, lambda a, b: differentiated(algorithm, rule, a, b)[0])
    rank, values = map(batch.restore, found)
    if height <= width or (a.ndim == 2 and b.ndim <= 2 and have_values(rank) and int(rank) < width):
        residuals = core.filled(0, values, (0,))
    else:
        fitted, sides = (x[..., None], b[:, None]) if b.ndim == 1 else (x, b)
        residuals = core.cast(sum_of(squared(working(a) @ working(fitted) - sides), -2), values.dtype)
    return LstsqResult(x, residuals, rank, svdvals(a) if state.tapes else values)
