"""Square systems, inverses and determinants."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

from numpy.linalg import LinAlgError

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convert import ArrayLike, as_array, promoted
from .._arrays.elementwise import conj, imag, log, sign, where
from .._arrays.shapes import as_axes
from .._arrays.views import moveaxis
from . import _stacks as stacks
from ._elimination import Factored, solve_lower, solve_upper
from ._gradients import Arrays, differentiated
from ._scaling import epsilon, from_parts, is_complex, real_type, shifted
from ._stacks import Batch, adjoint, diagonal_of, identity, refused, solved, total, with_diagonal

__all__ = ["det", "inv", "slogdet", "solve", "solve_triangular", "tensorinv", "tensorsolve"]


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def _solution(op: str, a: Array, b: Array, known_regular: bool = False) -> Array:
    """`solve`, for stacks."""

    def algorithm(a: Array, b: Array) -> Arrays:
        message = f"{op}: Singular matrix, to the precision of {a.dtype}; pinv and lstsq take any matrix"
        x, is_singular = Factored.of(a).solve(b)
        return [x if known_regular else refused(x, is_singular, message)]

    def rule(grads: Arrays, results: Arrays, a: Array, b: Array) -> Arrays:
        by_side = _solution(op, adjoint(a), grads[0], known_regular=True)
        return -by_side @ adjoint(results[0]), by_side

    return differentiated(algorithm, rule, a, b)[0] if b.size else b


def triangular_solution(op: str, a: Array, b: Array, upper: bool) -> Array:
    """`solve_triangular`, for stacks."""

    def algorithm(a: Array, b: Array) -> Arrays:
        x = solve_upper(a, b) if upper else solve_lower(a, b)
        return [refused(x, diagonal_of(a) == 0, f"{op}: Singular matrix: a triangle has 0 on its diagonal")]

    def rule(grads: Arrays, results: Arrays, a: Array, b: Array) -> Arrays:
        by_side = triangular_solution(op, adjoint(a), grads[0], not upper)
        return (stacks.upper if upper else stacks.lower)(-by_side @ adjoint(results[0])), by_side

    return differentiated(algorithm, rule, a, b)[0] if b.size else b


def inverse_of(op: str, a: Array) -> Array:
    return _solution(op, a, identity(a, a.shape[1]))


def inverse_or_identity(op: str, a: Array) -> tuple[Array, Array]:
    """The inverses, with the identity for those that do not exist, and which those are."""
    if not a.size:
        return a, stacks.zeros(a) != 0
    is_singular = Factored.of(core.detached(a)).solve(stacks.zeros(a, a.shape[1], 1))[1]
    return inverse_of(op, where(is_singular[:, None, None], identity(a, a.shape[1]), a)), is_singular


def solve(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The `x` with `a @ x == b`. `b` is one vector, or a stack of matrices that broadcasts with `a`."""
    return solved("linalg.solve", a, b, True, functools.partial(_solution, "linalg.solve"))


def solve_triangular(a: ArrayLike, b: ArrayLike, /, *, upper: bool, unit_diagonal: bool = False) -> Array:
    """`solve`, reading only one triangle of `a`. With `unit_diagonal` its diagonal is taken to be ones."""
    op = "linalg.solve_triangular"

    def substitute(a: Array, b: Array) -> Array:
        return triangular_solution(op, with_diagonal(a, 1) if unit_diagonal else a, b, upper)

    return solved(op, a, b, True, substitute)


def inv(a: ArrayLike, /) -> Array:
    """The inverse of each matrix."""
    batch = Batch("linalg.inv", a, square=True)
    return batch.restore(inverse_of("linalg.inv", batch.stack))


def _cofactors(a: Array) -> Array:
    """The slopes of the determinant. Unlike the inverse, they exist for singular matrices too."""

    def algorithm(a: Array) -> Arrays:
        factored = Factored.of(a)
        pivots = diagonal_of(factored.triangles)
        nudged = with_diagonal(factored.triangles, where(pivots == 0, epsilon(a), pivots))
        factored = factored._replace(triangles=nudged)
        factor, exponent = factored.determinant()
        return [shifted(factored.solve(identity(a, a.shape[1]))[0].mT * factor, exponent)]

    def rule(grads: Arrays, results: Arrays, a: Array) -> Arrays:
        inverse = inverse_of("the second derivative of linalg.det", a).mT
        weight = total(conj(grads[0]) * results[0], (1, 2))
        return [conj(weight * inverse - inverse @ adjoint(grads[0]) @ results[0])]

    return differentiated(algorithm, rule, a)[0]


def det(a: ArrayLike, /) -> Array:
    """The determinant of each matrix."""
    batch = Batch("linalg.det", a, square=True)
    if not batch.stack.size:
        return core.constant(1, batch.shape, batch.dtype, batch.stack)
    (result,) = differentiated(
        lambda a: [shifted(*Factored.of(a).determinant())],
        lambda grads, results, a: [grads[0] * conj(_cofactors(a))],
        batch.stack,
    )
    return batch.restore(core.reshape(result, result.shape[:1]))


def _sign_and_logarithm(a: Array) -> Arrays:
    factor, exponent = Factored.of(a).determinant()
    return sign(factor), log(abs(factor)) + exponent * math.log(2)


def _slogdet_rule(grads: Arrays, results: Arrays, a: Array) -> Arrays:
    weight = from_parts(grads[1], imag(grads[0] * conj(results[0]))) if is_complex(a) else grads[1]
    return [weight * adjoint(inverse_of("the gradient of linalg.slogdet", a))]


def slogdet(a: ArrayLike, /) -> SlogdetResult:
    """The sign of each determinant, and the logarithm of its magnitude, which does not overflow."""
    batch = Batch("linalg.slogdet", a, square=True)
    if not batch.stack.size:
        return SlogdetResult(det(a), core.constant(0, batch.shape, real_type(batch.dtype), batch.stack))
    results = differentiated(_sign_and_logarithm, _slogdet_rule, batch.stack)
    return SlogdetResult(*(batch.restore(core.reshape(x, x.shape[:1])) for x in results))


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """The `x` with `tensordot(a, x, x.ndim) == b`, after `axes` of `a` have been moved to the end."""
    op = "linalg.tensorsolve"
    a, b = promoted(op, a, b)
    if axes is not None:
        a = moveaxis(a, as_axes(op, tuple(axes), a.ndim), tuple(range(-len(axes), 0)))
    shape = a.shape[b.ndim :]
    if math.prod(shape) != b.size or a.size != b.size**2:
        raise LinAlgError(f"{op}: the shapes {a.shape} and {b.shape} do not make a square system")
    return core.reshape(solve(core.reshape(a, (b.size, b.size)), core.reshape(b, (b.size,))), shape)


def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse of `a` under `tensordot` over `ind` axes."""
    op = "linalg.tensorinv"
    a = as_array(op, a)
    if operator.index(ind) <= 0:
        raise ValueError(f"{op}: ind is a positive number of axes, not {ind}")
    before, after = a.shape[:ind], a.shape[ind:]
    if (size := math.prod(before)) != math.prod(after):
        raise LinAlgError(f"{op}: the axes {before} and {after} do not make a square matrix")
    return core.reshape(inv(core.reshape(a, (size, size))), (*after, *before))
