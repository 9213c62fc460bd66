"""The linear algebra that PyTorch has and NumPy lacks, as functions of arrays."""

import math

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.operands import require
from ..._ir.dtypes import INT32
from ...linalg._elimination import cholesky_factor
from ...linalg._solvers import inverse_or_identity
from ...linalg._stacks import Batch
from .arguments import inexact, same_type
from .views import adjoint, diagonal


def identity(x: Array, rows: int, columns: int | None = None) -> Array:
    return pw.eye(rows, columns, dtype=x.dtype, device=x.device)


def _first(flags: Array) -> Array:
    """LAPACK's `info`: the place of the first that is set, counted from 1, or else 0."""
    if not flags.shape[-1]:
        return core.constant(0, flags.shape[:-1], INT32, flags)
    return core.cast(pw.where(flags.any(-1), flags.argmax(-1) + 1, 0), INT32)


def _or_nan(x: Array, info: Array) -> Array:
    return pw.where(core.reshape(info, info.shape + (1,) * (x.ndim - info.ndim)) > 0, math.nan, x)


def _or_identity(a: Array, info: Array) -> Array:
    return pw.where(info[..., None, None] > 0, identity(a, a.shape[-1]), a)


def cholesky_ex(input: Array, *, upper: bool = False, check_errors: bool = False) -> tuple[Array, Array]:
    """A matrix that fails gives NaN."""
    batch = Batch("linalg.cholesky_ex", core.detached(adjoint(input) if upper else input), square=True)
    failed = cholesky_factor(batch.stack)[1] if input.size else core.filled(0, input, input.shape[:-1]) != 0
    info = _first(core.reshape(failed, input.shape[:-1]))
    safe = input if check_errors else _or_identity(input, info)
    return _or_nan(pw.linalg.cholesky(safe, upper=upper), info), info


def _singularity(op: str, a: Array) -> Array:
    """`info` names the smallest pivot of a matrix that is singular to the precision of its type."""
    batch = Batch(op, core.detached(a), square=True)
    if not a.size:
        return core.constant(0, batch.shape, INT32, a)
    is_singular = core.reshape(inverse_or_identity(op, batch.stack)[1], batch.shape)
    pivots = abs(diagonal(pw.linalg.lu(core.detached(a)).U, 0, -2, -1))
    return core.cast(pw.where(is_singular, pivots.argmin(-1) + 1, 0), INT32)


def inv_ex(A: Array, *, check_errors: bool = False) -> tuple[Array, Array]:
    info = _singularity("linalg.inv_ex", A)
    return _or_nan(pw.linalg.inv(A if check_errors else _or_identity(A, info)), info), info


def holds_vectors(a: Array, b: Array) -> bool:
    return b.ndim == 1 or b.shape == a.shape[:-1]


def solve(A: Array, B: Array, *, left: bool = True) -> Array:
    if not left:
        return pw.linalg.solve(A.mT, same_type("linalg.solve", A, B).mT).mT
    if holds_vectors(A, same_type("linalg.solve", A, B)):
        return pw.linalg.solve(A, B[..., None])[..., 0]
    return pw.linalg.solve(A, B)


def solve_ex(A: Array, B: Array, *, left: bool = True, check_errors: bool = False) -> tuple[Array, Array]:
    info = _singularity("linalg.solve_ex", A)
    x = solve(A if check_errors else _or_identity(A, info), B, left=left)
    failed = info[..., None] if left and holds_vectors(A, B) else info[..., None, None]
    return pw.where(failed > 0, math.nan, x), info


def solve_triangular(
    A: Array, B: Array, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Array:
    if same_type("linalg.solve_triangular", A, B).ndim < 2:
        raise RuntimeError("linalg.solve_triangular: B must have at least 2 dimensions")
    if left:
        return pw.linalg.solve_triangular(A, B, upper=upper, unit_diagonal=unitriangular)
    return solve_triangular(A.mT, B.mT, upper=not upper, unitriangular=unitriangular).mT


def cholesky_solve(input: Array, input2: Array, upper: bool = False) -> Array:
    def rule(grad: Array, x: Array, b: Array, factor: Array) -> tuple[Array, Array]:
        """PyTorch's, which treats the factor as a full matrix."""
        by_side = cholesky_solve(grad, factor, upper)
        both = by_side @ adjoint(x) + x @ adjoint(by_side)
        return by_side, -(factor @ both if upper else both @ factor)

    low = core.detached(adjoint(input2) if upper else input2)
    x = solve_triangular(adjoint(low), solve_triangular(low, core.detached(input), upper=False), upper=True)
    return core.with_gradient(x, (input, input2), rule)


def lu(A: Array, *, pivot: bool = True) -> tuple[Array, Array, Array]:
    if not pivot:
        raise NotImplementedError("linalg.lu: pivot=False is not supported")
    permutation, low, high = pw.linalg.lu(A)
    return core.detached(permutation), low, high


def _swapped(order: Array, first: int, second: Array) -> Array:
    at, moved = core.coordinate(order, order.ndim - 1), pw.take_along_axis(order, second, -1)
    return pw.where(at == first, moved, pw.where(at == second, order[..., first : first + 1], order))


def _unmoved(stack: tuple[int, ...], rows: int, like: Array) -> Array:
    return core.iota((*stack, rows), len(stack), like)


def lu_factor_ex(A: Array, *, pivot: bool = True, check_errors: bool = False) -> tuple[Array, Array, Array]:
    """The pivots are LAPACK's: the row, counted from 1, with which each row was exchanged in its turn."""
    permutation, low, high = lu(A, pivot=pivot)
    *stack, rows, columns = A.shape
    size, margins = min(rows, columns), [(0, 0)] * len(stack)
    packed = pw.pad(pw.tril(low, -1), [*margins, (0, 0), (0, columns - size)])
    packed = packed + pw.pad(high, [*margins, (0, rows - size), (0, 0)])
    order, swaps = _unmoved(tuple(stack), rows, A), [core.constant(0, (*stack, 0), INT32, A)]
    for step in range(size):
        wanted = permutation.real[..., step].argmax(-1, keepdims=True)
        swaps.append(core.cast((order == wanted).argmax(-1, keepdims=True), INT32))
        order = _swapped(order, step, swaps[-1])
    info = _first(diagonal(high, 0, -2, -1) == 0)
    if check_errors:
        packed = require(packed, info == 0, "linalg.lu_factor: a pivot is zero", RuntimeError)
    return packed, pw.concat(swaps, -1) + 1, info


def lu_unpack(
    LU_data: Array, LU_pivots: Array, unpack_data: bool = True, unpack_pivots: bool = True
) -> tuple[Array, Array, Array]:
    *stack, rows, columns = LU_data.shape
    size, order, nothing = (
        min(rows, columns),
        _unmoved(tuple(stack), rows, LU_data),
        core.filled(0, LU_data, (0,)),
    )
    for step in range(size if unpack_pivots else 0):
        order = _swapped(order, step, LU_pivots[..., step : step + 1] - 1)
    permutation = core.cast(core.iota((rows, 1), 0, order) == order[..., None, :], LU_data.dtype)
    low, high = (
        pw.tril(LU_data[..., :size], -1) + identity(LU_data, rows, size),
        pw.triu(LU_data[..., :size, :]),
    )
    return permutation if unpack_pivots else nothing, *((low, high) if unpack_data else (nothing, nothing))


def lu_solve(LU: Array, pivots: Array, B: Array, *, left: bool = True, adjoint: bool = False) -> Array:
    if not left:
        return pw.conj(lu_solve(LU, pivots, pw.conj(B.mT), adjoint=not adjoint).mT)
    permutation, low, high = lu_unpack(LU, pivots)
    if adjoint:
        partial = solve_triangular(pw.conj(high.mT), B, upper=False)
        return permutation @ solve_triangular(pw.conj(low.mT), partial, upper=True)
    return solve_triangular(high, solve_triangular(low, permutation.mT @ B, upper=False), upper=True)


def reflections(a: Array, tau: Array, columns: int) -> Array:
    """The leading columns of the product of the reflections that LAPACK packs below a diagonal."""
    rows = a.shape[-2]
    vectors = pw.tril(a, -1) + identity(a, rows, a.shape[-1])
    q = core.broadcast(identity(a, rows, columns), (*a.shape[:-1], columns))
    for step in reversed(range(tau.shape[-1])):
        v = vectors[..., step : step + 1]
        q = q - tau[..., step, None, None] * v * (adjoint(v) @ q)
    return q


def householder_product(input: Array, tau: Array) -> Array:
    if (
        input.ndim < 2
        or not input.shape[-2] >= input.shape[-1] >= tau.shape[-1]
        or input.shape[:-2] != tau.shape[:-1]
    ):
        raise RuntimeError(
            f"linalg.householder_product: the shapes {input.shape} and {tau.shape} do not match"
        )
    return reflections(input, same_type("linalg.householder_product", input, tau), input.shape[-1])


def matrix_exp(input: Array) -> Array:
    """Taylor's series of the matrix halved to a norm below 1, squared back. The largest norm is read."""
    batch = Batch("linalg.matrix_exp", inexact("linalg.matrix_exp", input), square=True)
    if not input.size:
        return input
    norms = pw.linalg.matrix_norm(core.detached(batch.stack), ord=1, keepdims=True)
    halvings = pw.where(pw.isfinite(norms), pw.ceil(pw.log2(pw.maximum(norms, 1))), 0)
    small, one = batch.stack * pw.exp2(-halvings), identity(batch.stack, input.shape[-1])
    excess = core.filled(0, small)  # over the identity, beside which small terms would be rounded away
    for term in range(19 if norms.itemsize == 8 else 11, 0, -1):
        excess = (small + small @ excess) / term
    power = one + excess
    for step in range(int(halvings.max())):
        power = pw.where(halvings > step, power @ power, power)
    return batch.restore(power)


def lstsq(
    input: Array, b: Array, rcond: float | None = None, *, driver: str | None = None
) -> tuple[Array, Array, Array, Array]:
    """Every driver uses the singular values. It only decides which results are left empty."""
    if driver not in (None, "gels", "gelsy", "gelsd", "gelss"):
        raise RuntimeError(f"linalg.lstsq: there is no driver {driver!r}")
    is_vector = holds_vectors(input, same_type("linalg.lstsq", input, b))
    x, residuals, rank, values = pw.linalg.lstsq(input, b[..., None] if is_vector else b, rcond)
    if driver in (None, "gelsy") or (
        driver != "gels" and residuals.size and not (rank == input.shape[-1]).all()
    ):
        residuals = core.filled(0, values, (0,))
    return (
        x[..., 0] if is_vector else x,
        residuals,
        core.filled(0, rank, (0,)) if driver == "gels" else rank,
        core.detached(values) if driver in ("gelsd", "gelss") else core.filled(0, values, (0,)),
    )


def relative_cutoff(
    a: Array, atol: Array | float | None, rtol: Array | float | None, hermitian: bool
) -> Array:
    """The share of the largest singular value up to which the others count as zero."""
    if rtol is None:
        rtol = max(a.shape[-2:]) * float(pw.finfo(a.dtype).eps)
        rtol = rtol if atol is None else pw.where(atol > 0, 0, rtol)
    share = pw.asarray(rtol, a.real.dtype, device=a.device)
    if atol is None or not a.size:
        return share
    a = core.detached(a)
    largest = abs(pw.linalg.eigvalsh(a)).max(-1) if hermitian else pw.linalg.svdvals(a)[..., 0]
    return pw.maximum(share, pw.where(largest > 0, atol / largest, 0))
