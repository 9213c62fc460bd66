"""Matrices for the tests of `linalg`, and comparison at a type's precision."""

import numpy as np

import pywebgl as pw


def normal(*shape, dtype="float32", seed=0):
    re, im = np.random.default_rng([seed, *shape]).standard_normal((2, *shape))
    return (re + 1j * im if np.dtype(dtype).kind == "c" else re).astype(dtype)


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def with_values(values, rows, columns, dtype="float32", hermitian=False):
    """A random matrix with these singular values, or eigenvalues."""
    wide = np.result_type(dtype, np.float64)
    u = np.linalg.qr(normal(rows, len(values), dtype=wide))[0]
    v = u if hermitian else np.linalg.qr(normal(columns, len(values), dtype=wide, seed=1))[0]
    return ((u * values) @ adjoint(v)).astype(dtype)


def well_conditioned(*shape, dtype="float32"):
    u, s, vh = np.linalg.svd(normal(*shape, dtype=dtype), full_matrices=False)
    return (u * np.linspace(2, 0.5, s.shape[-1]) @ vh).astype(dtype)


def ours(x):
    return pw.asarray(x, x.dtype)


def exact(x):
    """On the host, in double precision."""
    x = np.asarray(x)
    return x.astype(np.result_type(x, np.float64))


def assert_near(actual, expected, dtype, epsilons=50):
    """Within so many of the type's epsilons of the largest expected magnitude."""
    actual, expected = exact(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    extent = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
    np.testing.assert_allclose(actual, expected, rtol=0, atol=epsilons * float(np.finfo(dtype).eps) * extent)


def assert_orthonormal(columns):
    q = exact(columns)
    product = adjoint(q) @ q
    assert_near(product, np.broadcast_to(np.eye(q.shape[-1]), product.shape), columns.dtype)
