"""One check for each factorisation: against NumPy where the answer is unique, and else by its definition."""

import numpy as np
from sample_matrices import adjoint, assert_near, assert_orthonormal, exact, normal, ours

from pywebgl import linalg


def check_solve(a):
    b = normal(*a.shape[:-1], 2, dtype=a.dtype, seed=2)
    x = linalg.solve(ours(a), ours(b))
    assert x.dtype == a.dtype
    assert_near(x, np.linalg.solve(exact(a), b), a.dtype, 100)


def check_det(a):
    assert linalg.det(ours(a)).dtype == a.dtype
    assert_near(linalg.det(ours(a)), np.linalg.det(exact(a)), a.dtype, 100)
    (sign, size), expected = linalg.slogdet(ours(a)), np.linalg.slogdet(exact(a))
    assert (sign.dtype, size.dtype) == (a.dtype, a.real.dtype)
    assert_near(sign, expected.sign, a.dtype, 100)
    assert_near(exact(size) + 10, expected.logabsdet + 10, a.dtype)


def check_cholesky(a):
    a = a @ adjoint(a)
    low = linalg.cholesky(ours(np.tril(a)))
    assert low.dtype == a.dtype
    assert_near(low, np.linalg.cholesky(exact(a)), a.dtype)
    assert not np.triu(low.numpy(), 1).any()


def check_lu(a):
    p, low, high = map(exact, linalg.lu(ours(a)))
    assert_near(p @ low @ high, a, a.dtype)
    assert (p.sum(-1) == 1).all() and (p.sum(-2) == 1).all() and (abs(low) < 1.42).all()
    assert not np.triu(low, 1).any() and not np.tril(high, -1).any()


def check_qr(a, mode="reduced"):
    q, r = linalg.qr(ours(a), mode)
    assert [(x.shape, x.dtype) for x in (q, r)] == [(x.shape, x.dtype) for x in np.linalg.qr(a, mode)]
    assert_orthonormal(q)
    assert_near(exact(q) @ exact(r), a, a.dtype)
    assert not np.tril(r.numpy(), -1).any()


def check_eigh(a, eigh=linalg.eigh):
    a = a / 2 + adjoint(a) / 2
    values, vectors = eigh(ours(np.tril(a)))
    assert (values.dtype, vectors.dtype) == (a.real.dtype, a.dtype)
    assert_near(values, np.linalg.eigvalsh(exact(a)), a.dtype)
    assert_orthonormal(vectors)
    assert_near(exact(vectors) * exact(values)[..., None, :] @ adjoint(exact(vectors)), a, a.dtype, 100)


def check_svd(a, full=False, svd=linalg.svd):
    u, s, vh = results = svd(ours(a), full)
    assert [(x.shape, x.dtype) for x in results] == [(x.shape, x.dtype) for x in np.linalg.svd(a, full)]
    assert_near(s, np.linalg.svdvals(exact(a)), a.dtype)
    assert (np.diff(s.numpy()) <= 0).all()
    assert_orthonormal(u)
    assert_orthonormal(vh.mT)
    size = s.shape[-1]
    assert_near(exact(u)[..., :size] * exact(s)[..., None, :] @ exact(vh)[..., :size, :], a, a.dtype, 100)


SQUARE_CHECKS = [check_solve, check_det, check_cholesky, check_eigh]
OBLONG_CHECKS = [check_lu, check_qr, check_svd]
