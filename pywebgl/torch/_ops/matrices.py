"""The linear algebra of the main namespace, most of it older spellings of `torch.linalg`'s."""

import math
from collections import namedtuple
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._lazy import state
from . import factors
from .arguments import inexact, real_only
from .defining import define, offered
from .views import adjoint

_Factored = namedtuple("_Factored", "LU pivots info")

define("det", lambda input: pw.linalg.det(inexact("det", input)))
define("slogdet", lambda input: pw.linalg.slogdet(inexact("slogdet", input)), returns="sign logabsdet")
define("inverse", lambda input: pw.linalg.inv(inexact("inverse", input)))
define("pinverse", lambda input, rcond=1e-15: pw.linalg.pinv(inexact("pinverse", input), rcond))
define("matrix_power", lambda input, n: pw.linalg.matrix_power(input, n))
define("matrix_exp", factors.matrix_exp)
define("cholesky", lambda input, upper=False: pw.linalg.cholesky(input, upper=upper))
define("cholesky_solve", factors.cholesky_solve)
define("qr", lambda input, some=True: pw.linalg.qr(input, "reduced" if some else "complete"), returns="Q R")
define("lu_unpack", factors.lu_unpack, method=False, returns="P L U")
define("lu_solve", lambda b, LU_data, LU_pivots: factors.lu_solve(LU_data, LU_pivots, b))
define("orgqr", factors.householder_product)


@offered()
def logdet(input: Array) -> Array:
    sign, size = pw.linalg.slogdet(inexact("logdet", input))
    if sign.dtype.kind == "c":
        return pw.log(sign) + size
    return size + pw.where(sign < 0, math.nan, 0.0)


@offered()
def cholesky_inverse(input: Array, upper: bool = False) -> Array:
    return factors.cholesky_solve(factors.identity(input, input.shape[-1]), input, upper)


@offered()
def lu(A: Array, pivot: bool = True, get_infos: bool = False) -> tuple[Array, ...]:
    found = factors.lu_factor_ex(A, pivot=pivot)
    return _Factored(*found) if get_infos else found[:2]


@offered(returns="solution cloned_coefficient")
def triangular_solve(
    b: Array, A: Array, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> tuple[Array, Array]:
    x = factors.solve_triangular(
        A.mT if transpose else A, b, upper=upper != transpose, unitriangular=unitriangular
    )
    return x, core.broadcast(A, (*x.shape[:-2], *A.shape[-2:]))


@offered(returns="U S V")
def svd(input: Array, some: bool = True, compute_uv: bool = True) -> tuple[Any, ...]:
    if not compute_uv:
        *stack, rows, columns = input.shape
        u, v = (core.filled(0, input, (*stack, size, size)) for size in (rows, columns))
        return u, pw.linalg.svdvals(input), v
    u, values, vh = pw.linalg.svd(inexact("svd", input), not some)
    return u, values, adjoint(vh)


@offered()
def ormqr(input: Array, tau: Array, other: Array, left: bool = True, transpose: bool = False) -> Array:
    q = factors.reflections(input, tau, input.shape[-2])
    q = adjoint(q) if transpose else q
    return q @ other if left else other @ q


@offered(method=False)
def svd_lowrank(
    A: Array, q: int | None = 6, niter: int | None = 2, M: Array | None = None
) -> tuple[Any, ...]:
    """The leading part of the exact decomposition, which PyTorch's random method approaches."""
    x = real_only("svd_lowrank", A if M is None else A - M)
    if state.tapes and x.size:  # singular values of exactly zero, though dropped, would make the gradient NaN
        u, values, v = svd(core.detached(x))
        nudges = values[..., :1] * (1 + core.coordinate(values, values.ndim - 1)) * float(pw.finfo(x).eps)
        x = x + (u * nudges[..., None, :] * 2) @ adjoint(v)
    return tuple([part[..., : 6 if q is None else q] for part in svd(x)])


@offered(method=False)
def pca_lowrank(A: Array, q: int | None = None, center: bool = True, niter: int = 2) -> tuple[Any, ...]:
    return svd_lowrank(A, q, M=A.mean(-2, keepdims=True) if center else None)
