"""Each row's gradient against PyTorch's. The rules are compositions, so most run on NumPy alone."""

# ruff: noqa: SIM905

import numpy as np
import pytest

import pywebgl as pw

UNARY = """abs negative positive sign floor ceil trunc round square sqrt reciprocal exp exp2 expm1
    log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf
    erfc sigmoid deg2rad rad2deg nan_to_num real conj lgamma erfinv i0""".split()
BINARY = """add subtract multiply divide remainder fmod pow hypot atan2 logaddexp maximum minimum
    fmax fmin copysign nextafter""".split()
POINTS = np.float32([-2.7, -1, -0.6, 0, 0.35, 1, 1.9, 4])


def gradients(function, *operands):
    arrays = [pw.asarray(x, dtype=x.dtype) for x in operands]
    return [g.numpy() for g in pw.grad(lambda xs: pw.sum(function(*xs) * 1.5))(arrays)]


def check(ours, theirs, *operands):
    import torch

    leaves = [torch.tensor(x, requires_grad=True) for x in operands]
    result = theirs(*leaves)
    defined = np.isfinite(result.detach().numpy())
    rtol, atol = (1e-12, 1e-14) if operands[0].dtype == np.float64 else (2e-5, 1e-6)
    for got, want in zip(
        gradients(ours, *operands), torch.autograd.grad((result * 1.5).sum(), leaves), strict=True
    ):
        np.testing.assert_allclose(got[defined], want.numpy()[defined], rtol=rtol, atol=atol)


def in_torch(name):
    import torch

    return getattr(torch, name)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", UNARY)
def test_unary(name, dtype):
    check(getattr(pw, name), in_torch(name), POINTS.astype(dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", BINARY)
def test_binary(name, dtype):
    check(getattr(pw, name), in_torch(name), *np.meshgrid(*[POINTS.astype(dtype)] * 2))


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 4, 0.5, 1.5, -1, -2])
def test_scalar_powers(exponent):
    check(lambda x: pw.pow(x, exponent), lambda x: x**exponent, POINTS)


def test_digamma():
    """PyTorch's has only nine digits, so float64 is checked against mpmath with the special functions."""
    check(pw.digamma, in_torch("digamma"), POINTS)


def test_cube_root():
    check(pw.cbrt, lambda x: x.sign() * x.abs() ** (1 / 3), POINTS[POINTS != 0])


@pytest.mark.parametrize(("low", "high"), [(-1, 1), (0, None), (None, 0), (1, 1), (1, -1)])
def test_clip_to_scalars(low, high):
    check(lambda x: pw.clip(x, low, high), lambda x: x.clamp(low, high), POINTS)


def test_clip_to_arrays():
    check(pw.clip, in_torch("clamp"), *np.meshgrid(POINTS, np.float32([-1, 0, 2]), np.float32([-0.6, 1])))


@pytest.mark.backends
def test_edges():
    zero = np.zeros(3, np.float32)
    np.testing.assert_array_equal(gradients(lambda x: x**2, zero), [zero])
    np.testing.assert_array_equal(gradients(pw.pow, zero, np.float32([0, 1, 2])), [[0, 1.5, 0], zero])
    np.testing.assert_array_equal(gradients(pw.maximum, zero, np.float32([-1, 0, 1]))[0], [1.5, 0.75, 0])
    far = np.float32([-1000, 1000])
    np.testing.assert_array_equal(gradients(lambda x: pw.tanh(x) + pw.sigmoid(x) + pw.erf(x), far), [[0, 0]])
