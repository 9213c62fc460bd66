"""`torch.linalg`. As in `pywebgl.linalg`, the error for a singular matrix comes when a result is read."""

from collections.abc import Callable, Sequence
from typing import Any

import pywebgl as pw

from .._arrays import Array, core
from ._core.operator import promoted
from ._core.tensor import FUNCTIONS
from ._ops import factors, joining, products, reductions, views
from ._ops.arguments import Dims, as_dims, in_type, inexact, same_type
from ._ops.defining import member

LinAlgError = pw.linalg.LinAlgError


def _matrix(op: str) -> Callable[[Array], Any]:
    def function(A: Array) -> Any:
        result = getattr(pw.linalg, op)(inexact(f"linalg.{op}", A))
        return tuple(result) if isinstance(result, tuple) else result

    return function


def _qr(A: Array, mode: str = "reduced") -> tuple[Array, Array]:
    if mode == "r":
        return core.filled(0, A, (0,)), pw.linalg.qr(A, "r")
    return pw.linalg.qr(inexact("linalg.qr", A), mode)  # type: ignore[call-overload, no-any-return]


def _norm(
    input: Array, ord: Any = None, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Array:
    x, axes = inexact("linalg.norm", in_type(input, dtype)), as_dims("linalg.norm", dim, input)
    count = x.ndim if axes is None else len(axes)
    if ord is None or (count == 1 and not isinstance(ord, str)):
        return reductions.vector_norm(x, 2 if ord is None else ord, axes, keepdim)
    return pw.linalg.norm(x, ord, axes, keepdim)


def _matrix_norm(
    input: Array, ord: Any = "fro", dim: Any = (-2, -1), keepdim: bool = False, *, dtype: Any = None
) -> Array:
    if len(dim) != 2:
        raise RuntimeError(f"linalg.matrix_norm: dim must name two dimensions, not {dim}")
    return _norm(input, ord, dim, keepdim, dtype=dtype)


def _matrix_rank(
    input: Array, tol: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Array:
    atol, rtol = (atol, rtol) if tol is None else (tol, 0.0)
    share = factors.relative_cutoff(inexact("linalg.matrix_rank", input), atol, rtol, hermitian)
    return pw.linalg.matrix_rank(input, hermitian=hermitian, rtol=share)


def _pinv(
    input: Array, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Array:
    share = factors.relative_cutoff(
        inexact("linalg.pinv", input), atol, rtol if rcond is None else rcond, hermitian
    )
    if hermitian:  # one triangle is read, but in PyTorch both get a gradient
        low = pw.tril(core.detached(input), -1)
        whole = low + views.adjoint(low) + joining.diag_embed(views.diagonal(input, 0, -2, -1).real)
        input = core.with_gradient(whole, (input,), lambda grad, *_: (grad,))
    return pw.linalg.pinv(input, rtol=share)


def _matrix_power(input: Array, n: int) -> Array:
    return pw.linalg.matrix_power(input, n)


def _multi_dot(tensors: Sequence[Array]) -> Array:
    return pw.linalg.multi_dot([same_type("linalg.multi_dot", tensors[0], x) for x in tensors])


def _vecdot(x: Array, y: Array, *, dim: int = -1) -> Array:
    return pw.vecdot(*pw.broadcast_arrays(*promoted(x, y)), axis=dim)


det = member("det", _matrix("det"))
inv = member("inv", _matrix("inv"))
eigvals = member("eigvals", _matrix("eigvals"))
eig = member("eig", _matrix("eig"), returns="eigenvalues eigenvectors")
slogdet = member("slogdet", _matrix("slogdet"), returns="sign logabsdet")
eigh = member("eigh", lambda A, UPLO="L": pw.linalg.eigh(A, UPLO), returns="eigenvalues eigenvectors")
eigvalsh = member("eigvalsh", lambda A, UPLO="L": pw.linalg.eigvalsh(A, UPLO))
svd = member("svd", lambda A, full_matrices=True: pw.linalg.svd(A, full_matrices), returns="U S Vh")
svdvals = member("svdvals", _matrix("svdvals"))
qr = member("qr", _qr, returns="Q R")
cholesky = member("cholesky", lambda input, *, upper=False: pw.linalg.cholesky(input, upper=upper))
cholesky_ex = member("cholesky_ex", factors.cholesky_ex, returns="L info")
lu = member("lu", factors.lu, returns="P L U")
lu_factor_ex = member("lu_factor_ex", factors.lu_factor_ex, returns="LU pivots info")
lu_factor = member(
    "lu_factor",
    lambda A, *, pivot=True: factors.lu_factor_ex(A, pivot=pivot, check_errors=True)[:2],
    returns="LU pivots",
)
householder_product = member("householder_product", factors.householder_product)

solve = member("solve", factors.solve)
solve_ex = member("solve_ex", factors.solve_ex, returns="result info")
solve_triangular = member("solve_triangular", factors.solve_triangular)
lu_solve = member("lu_solve", factors.lu_solve)
lstsq = member("lstsq", factors.lstsq, returns="solution residuals rank singular_values")
inv_ex = member("inv_ex", factors.inv_ex, returns="inverse info")
pinv = member("pinv", _pinv)
tensorinv = member("tensorinv", lambda A, ind=2: pw.linalg.tensorinv(A, ind))
tensorsolve = member("tensorsolve", lambda A, B, dims=None: pw.linalg.tensorsolve(A, B, dims))

norm = member("norm", _norm)
vector_norm = member("vector_norm", reductions.vector_norm)
matrix_norm = member("matrix_norm", _matrix_norm)
cond = member("cond", lambda input, p=None: pw.linalg.cond(input, p))
matrix_rank = member("matrix_rank", _matrix_rank)

matmul = FUNCTIONS["matmul"]
matrix_exp = member("matrix_exp", factors.matrix_exp)
matrix_power = member("matrix_power", _matrix_power)
multi_dot = member("multi_dot", _multi_dot)
vecdot = member("vecdot", _vecdot)
cross = member("cross", lambda input, other, *, dim=-1: products.cross(input, other, dim))
vander = member("vander", lambda x, *, N=None: joining.powers(pw.atleast_1d(x), N))
diagonal = member(
    "diagonal", lambda A, *, offset=0, dim1=-2, dim2=-1: views.diagonal(A, offset, dim1, dim2), view=True
)

__all__ = ["LinAlgError", *[name for name, item in globals().items() if hasattr(item, "in_place")]]
