"""The factorisations into triangles: Cholesky's, LU and QR."""

from typing import Literal, NamedTuple, overload

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convert import ArrayLike
from .._arrays.manipulation import concat
from . import _stacks as stacks
from ._elimination import cholesky_factor, eliminate
from ._gradients import Arrays, by_leading_columns, differentiated
from ._householder import reflected, triangulate
from ._solvers import triangular_solution
from ._stacks import Batch, adjoint, hermitian, identity, lower, refused, rows_of, with_diagonal, zeros

__all__ = ["cholesky", "lu", "qr"]


class LUResult(NamedTuple):
    P: Array
    L: Array
    U: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


def _left_divided(op: str, low: Array, x: Array) -> Array:
    """`inv(adjoint(low)) @ x`, for a gradient."""
    return triangular_solution(f"the gradient of {op}", adjoint(low), x, upper=True)


def _right_divided(op: str, x: Array, high: Array) -> Array:
    """`x @ inv(adjoint(high))`, for a gradient."""
    return adjoint(triangular_solution(f"the gradient of {op}", high, adjoint(x), upper=True))


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Array:
    """The lower triangle `L` with `L @ L.conj().mT == a`, or with `upper` its adjoint.

    Only that triangle of `a` is read.
    """
    op = "linalg.cholesky"

    def algorithm(a: Array) -> Arrays:
        message = f"{op}: Matrix is not positive definite, to the precision of {a.dtype}"
        return [refused(*cholesky_factor(a), message)]

    def rule(grads: Arrays, results: Arrays, a: Array) -> Arrays:
        (low,) = results
        middle = hermitian(adjoint(low) @ lower(grads[0])) * 0.5
        return [_right_divided(op, _left_divided(op, low, middle), adjoint(low))]

    batch = Batch(op, a, square=True)
    if not batch.stack.size:
        return batch.restore(batch.stack)
    (low,) = differentiated(algorithm, rule, adjoint(batch.stack) if upper else batch.stack)
    return batch.restore(adjoint(low) if upper else low)


def _lu(a: Array) -> Arrays:
    triangles, order = eliminate(a)
    count, height, size = *a.shape[:2], min(a.shape[1:])
    permutation = core.cast(rows_of(a, (count, height, height)) == order.mT, a.dtype)
    return permutation, with_diagonal(lower(triangles[:, :, :size]), 1), stacks.upper(triangles[:, :size])


def _lu_rule(grads: Arrays, results: Arrays, a: Array) -> Arrays:
    op, (permutation, low, high), size = "linalg.lu", results, min(a.shape[1:])
    by_low, by_high = lower(grads[1], strictly=True), stacks.upper(grads[2])
    square_low, square_high = low[:, :size], high[:, :, :size]
    # The columns or rows beyond the square come from a triangular solve.
    right = _left_divided(op, square_low, by_high[:, :, size:])
    below = _right_divided(op, by_low[:, size:], square_high)
    by_low = by_low[:, :size] - right @ adjoint(high[:, :, size:])
    by_high = by_high[:, :, :size] - adjoint(low[:, size:]) @ below
    middle = lower(adjoint(square_low) @ by_low, strictly=True) + stacks.upper(by_high @ adjoint(square_high))
    square = _right_divided(op, _left_divided(op, square_low, middle), square_high)
    return [permutation @ (concat([square, right], 2) if right.size else concat([square, below], 1))]


def lu(a: ArrayLike, /) -> LUResult:
    """A permutation `P`, a lower triangle `L` with a diagonal of ones and an upper `U`: `a == P @ L @ U`."""
    batch = Batch("linalg.lu", a)
    a, size = batch.stack, min(batch.stack.shape[1:])
    if a.size:
        return LUResult(*map(batch.restore, differentiated(_lu, _lu_rule, a)))
    empty = identity(a, a.shape[1]), zeros(a, a.shape[1], size), zeros(a, size, a.shape[2])
    return LUResult(*map(batch.restore, empty))


def _qr_rule(grads: Arrays, results: Arrays, a: Array) -> Arrays:
    op, size = "linalg.qr", min(a.shape[1:])
    q, r = results[0][:, :, :size], results[1][:, :size, :size]
    by_r = stacks.upper(grads[1][:, :size])
    by_right = by_r[:, :, size:]  # the columns of a wide matrix beyond the square
    by_q = by_leading_columns(grads[0], results[0], size) + a[:, :, size:] @ adjoint(by_right)
    middle = hermitian(r @ adjoint(by_r[:, :, :size]) - adjoint(by_q) @ q)
    return [concat([_right_divided(op, by_q + q @ middle, r), q @ by_right], 2)]


@overload
def qr(a: ArrayLike, /, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(a: ArrayLike, /, mode: Literal["r"]) -> Array: ...
def qr(a: ArrayLike, /, mode: str = "reduced") -> QRResult | Array:
    """`Q` with orthonormal columns and an upper triangle `R`, with `a == Q @ R`.

    The mode "complete" makes `Q` square, and "r" gives `R` alone.

    Differs: there is no mode "raw".
    """
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"linalg.qr: the mode is 'reduced', 'complete' or 'r', not {mode!r}")
    batch = Batch("linalg.qr", a)
    _, height, width = batch.stack.shape
    size = height if mode == "complete" else min(height, width)

    def algorithm(a: Array) -> Arrays:
        if not a.size:
            return identity(a, height, size), zeros(a, size, width)
        blocks, r = triangulate(a)
        return reflected(blocks, identity(a, height, size)), stacks.padded(r, size, width)

    result = QRResult(*map(batch.restore, differentiated(algorithm, _qr_rule, batch.stack)))
    return result.R if mode == "r" else result
