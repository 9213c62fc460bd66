"""Eigenvalues and eigenvectors."""

from typing import NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convert import ArrayLike, from_host
from .._arrays.elementwise import conj, real
from .._ir.dtypes import COMPLEX64
from .._lazy import state
from ._gradients import Arrays, differentiated, with_own_gradient
from ._jacobi import diagonalise
from ._loops import have_values
from ._scaling import is_complex
from ._stacks import Batch, adjoint, diagonal_of, hermitian, with_diagonal, zeros

__all__ = ["eig", "eigh", "eigvals", "eigvalsh"]


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


def _over_gaps(x: Array, values: Array, by_values: Array) -> Array:
    """Entry (i, j) over value j less value i, and on the diagonal the gradient by the values."""
    gaps = with_diagonal(values[:, None] - values[:, :, None], 1)
    return with_diagonal(x / gaps, by_values[:, None])


def _eigvalsh_rule(grad: Array, a: Array, vectors: Array) -> Array:
    return (vectors * grad[:, None]) @ adjoint(vectors)


def _eigh_rule(grads: Arrays, results: Arrays, a: Array) -> Arrays:
    values, vectors = results
    turns = adjoint(vectors) @ grads[1]
    return [vectors @ _over_gaps((turns - adjoint(turns)) * 0.5, values, grads[0]) @ adjoint(vectors)]


def _hermitian_results(op: str, a: ArrayLike, triangle: str, with_vectors: bool) -> list[Array]:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"{op}: UPLO is 'L' or 'U', not {triangle!r}")
    batch = Batch(op, a, square=True)
    a = adjoint(batch.stack) if triangle in "Uu" else batch.stack
    if not a.size:
        return [batch.restore(real(zeros(a, a.shape[1]))), batch.restore(a)]
    with_vectors |= bool(state.tapes)
    values, *vectors = differentiated(lambda a: diagonalise(op, hermitian(a), with_vectors), _eigh_rule, a)
    return list(map(batch.restore, [with_own_gradient(values, _eigvalsh_rule, a, *vectors), *vectors]))


def eigh(a: ArrayLike, /, UPLO: str = "L") -> EighResult:
    """The rising eigenvalues of symmetric or Hermitian matrices, and their eigenvectors as columns.

    Only the lower triangle is read, or with "U" the upper.
    """
    return EighResult(*_hermitian_results("linalg.eigh", a, UPLO, True))


def eigvalsh(a: ArrayLike, /, UPLO: str = "L") -> Array:
    """The eigenvalues of `eigh`, for less work."""
    return _hermitian_results("linalg.eigvalsh", a, UPLO, False)[0]


def _out_of_basis(middle: Array, a: Array, vectors: Array) -> Array:
    """The gradient by `a`, from that by `inv(vectors) @ a @ vectors`."""
    from ._solvers import inverse_of

    grad = adjoint(inverse_of("the gradient of linalg.eig", vectors)) @ middle @ adjoint(vectors)
    return grad if is_complex(a) else real(grad)


def _eigvals_rule(grad: Array, a: Array, vectors: Array) -> Array:
    return _out_of_basis(with_diagonal(core.filled(0, vectors), grad[:, None]), a, vectors)


def _eig_rule(grads: Arrays, results: Arrays, a: Array) -> Arrays:
    values, vectors = results
    turns = adjoint(vectors) @ grads[1]
    turns = turns - adjoint(vectors) @ (vectors * real(diagonal_of(turns)).mT)  # lengths are fixed at 1
    return [_out_of_basis(_over_gaps(turns, conj(values), grads[0]), a, vectors)]


def _general_results(op: str, a: ArrayLike, with_vectors: bool) -> list[Array]:
    batch = Batch(op, a, square=True)
    if not have_values(batch.stack):
        raise RuntimeError(
            f"{op}: it runs on the host, and so not under pw.compile or pw.vmap; call it outside, or "
            "use eigh if the matrices are symmetric"
        )
    dtype = np.promote_types(batch.stack.dtype, COMPLEX64)
    with_vectors |= bool(state.tapes)

    def on_the_host(a: Array) -> Arrays:
        host = a.numpy()
        try:
            results = np.linalg.eig(host) if with_vectors else [np.linalg.eigvals(host)]
        except LinAlgError as error:
            raise LinAlgError(f"{op}: {error}") from None
        return [from_host(op, x, dtype, a) for x in results]

    values, *vectors = differentiated(on_the_host, _eig_rule, batch.stack)
    results = [with_own_gradient(values, _eigvals_rule, batch.stack, *vectors), *vectors]
    return [core.reshape(x, (*batch.shape, *x.shape[1:])) for x in results]


def eig(a: ArrayLike, /) -> EigResult:
    """The eigenvalues of any square matrices, and their eigenvectors as columns, found on the host.

    Differs: the results are complex even if every eigenvalue is real.
    """
    return EigResult(*_general_results("linalg.eig", a, True))


def eigvals(a: ArrayLike, /) -> Array:
    """The eigenvalues of `eig`, which are always complex. NumPy finds them on the host."""
    return _general_results("linalg.eigvals", a, False)[0]
