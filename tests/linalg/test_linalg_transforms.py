"""Gradients against PyTorch's, and the factorisations under `compile`, `vmap` and `jvp`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from sample_matrices import adjoint, assert_near, normal, ours, well_conditioned

import pywebgl as pw
from pywebgl import linalg

SQUARE, OBLONG = [(2, 3, 3)], [(2, 3, 3), (4, 2), (2, 4)]


def _svd(xp, a):
    u, s, vh = xp.svd(a, full_matrices=False)
    return s, abs(u), abs(vh), u[..., :1] @ vh[..., :1, :]


def _eig(xp, a):
    values, vectors = xp.eig(a)
    return (values**3).sum(-1), (abs(vectors) * abs(values)[..., None, :]).sum(-1)


def _eigh(xp, a):
    values, vectors = xp.eigh(a + adjoint(a))
    return values, vectors[..., :1] @ adjoint(vectors[..., :1])


# What is returned does not depend on the signs that a library happens to give its vectors.
CASES = {
    "solve": (SQUARE, lambda xp, a: [xp.solve(a, a[:1, :, :2] ** 2)]),
    "triangular": (SQUARE, lambda xp, a: [xp.solve_triangular(a, a * a, upper=x) for x in (True, False)]),
    "inv": (SQUARE, lambda xp, a: [xp.inv(a), xp.matrix_power(a, -2)]),
    "det": (SQUARE, lambda xp, a: [xp.det(a), *xp.slogdet(a)]),
    "cholesky": (SQUARE, lambda xp, a: [xp.cholesky(a @ adjoint(a), upper=x) for x in (True, False)]),
    "lu": (OBLONG, lambda xp, a: xp.lu(a * 0.1 + _dominant(a))[1:]),
    "qr": (OBLONG, lambda xp, a: xp.qr(a)),
    "eigh": (SQUARE, _eigh),
    "eig": (SQUARE, _eig),
    "svd": (OBLONG, _svd),
    "pinv": (OBLONG, lambda xp, a: [xp.pinv(a)]),
    "lstsq": (OBLONG, lambda xp, a: xp.lstsq(a, a[..., :2] ** 2)[:1]),
    "norms": (SQUARE, lambda xp, a: [xp.matrix_norm(a, ord="nuc"), xp.vector_norm(a, ord=3), xp.norm(a)]),
    "cond": (SQUARE, lambda xp, a: [xp.cond(a), xp.cond(a, -2)]),
}


def _dominant(a):
    """Pivots that every rule for choosing them agrees on."""
    return _like(a, np.eye(*a.shape[-2:])[::-1].copy())


def _like(a, host):
    return torch.from_numpy(host) if isinstance(a, torch.Tensor) else ours(host)


def _loss(xp, function, a):
    results = function(xp, a)
    return sum((y * _like(a, normal(*y.shape, 1, dtype="complex128")[..., 0])).real.sum() for y in results)


@pytest.mark.parametrize("dtype", [pytest.param("float64", marks=pytest.mark.slow), "complex128"])
@pytest.mark.parametrize("name", CASES)
def test_first_and_second_derivatives(name, dtype):
    shapes, function = CASES[name]
    for shape in shapes:
        a, direction = well_conditioned(*shape, dtype=dtype), normal(*shape, dtype=dtype, seed=3)
        tensor = torch.from_numpy(a).requires_grad_()
        (first,) = torch.autograd.grad(_loss(torch.linalg, function, tensor), tensor, create_graph=True)
        (second,) = torch.autograd.grad((first * torch.from_numpy(direction)).real.sum(), tensor)

        def along(a, direction=direction):
            slopes = pw.grad(lambda a: _loss(linalg, function, a))(a)
            return (slopes * ours(direction)).real.sum(), slopes

        (_, slopes), curvature = pw.value_and_grad(along, has_aux=True)(ours(a))
        assert_near(slopes, first.detach().resolve_conj().numpy(), dtype, 1e5)
        assert_near(curvature, second.resolve_conj().numpy(), dtype, 1e6)


def test_gradients_where_formulas_divide_by_zero():
    singular = pw.asarray([[1.0, 2], [2, 4]])
    assert_near(pw.grad(linalg.det)(singular), [[4, -2], [-2, 1]], "float32")
    assert_near(pw.grad(lambda a: linalg.eigvalsh(a).sum())(pw.eye(3)), np.eye(3), "float32")
    assert_near(pw.grad(lambda a: linalg.norm(a, "nuc"))(pw.eye(3)), np.eye(3), "float32")
    for order in (2, 3):
        assert pw.grad(linalg.norm)(pw.zeros(2), order).tolist() == [0, 0]


@pytest.mark.parametrize("basis", [lambda a: linalg.svd(a).U, lambda a: linalg.qr(a, "complete").Q])
def test_the_gradient_of_a_null_space(basis):
    a, weights = normal(5, 2, dtype="complex128"), normal(5, 5, dtype="complex128")
    tensor = torch.from_numpy(a).requires_grad_()
    (-tensor @ torch.linalg.pinv(tensor) * torch.from_numpy(weights)).real.sum().backward()

    def loss(a):
        spare = basis(a)[:, 2:]
        return (spare @ adjoint(spare) * ours(weights)).real.sum()

    assert_near(pw.grad(loss)(ours(a)), tensor.grad.numpy(), "float64", 1e3)


def test_vectors_of_equal_values_have_no_gradient():
    assert np.isnan(pw.grad(lambda a: linalg.eigh(a).eigenvectors[0, 1])(pw.eye(2)).numpy()).any()


@pytest.mark.parametrize(
    "name",
    [x if x in ("solve", "eigh") else pytest.param(x, marks=pytest.mark.slow) for x in CASES if x != "eig"],
)
def test_transforms_change_no_value(name):
    a = ours(well_conditioned(2, 1, 3, 3, dtype="float64"))

    def loss(a):
        return _loss(linalg, CASES[name][1], a)

    expected = np.stack([pw.grad(loss)(x).numpy() for x in a])
    assert_near(pw.compile(pw.vmap(pw.grad(loss)))(a), expected, "float64", 1e4)
    assert_near(pw.grad(lambda a: pw.vmap(loss)(a).sum())(a), expected, "float64", 1e4)
    assert_near(pw.jvp(loss, (a[0],), (a[1],))[1], (expected[0] * a[1].numpy()).sum(), "float64", 1e5)


def test_tangents_of_general_eigenvalues():
    a = ours(normal(3, 3, dtype="float64"))
    assert_near(pw.jvp(lambda a: linalg.eigvals(a).sum(), (a,), (a,))[1], np.trace(a.numpy()), "float64", 1e3)


@pytest.mark.parametrize("transform", [pw.compile, pw.vmap])
def test_a_traced_failure_raises(transform):
    with pytest.raises(linalg.LinAlgError, match="Singular"):
        transform(linalg.inv)(pw.stack([pw.eye(2), pw.ones((2, 2))])).numpy()


def test_too_few_sweeps_are_noticed(monkeypatch):
    monkeypatch.setattr("pywebgl.linalg._jacobi._enough_sweeps", lambda size, dtype: 1)
    for function in (linalg.svdvals, linalg.eigvalsh):
        with pytest.raises(linalg.LinAlgError, match="did not converge"):
            pw.compile(function)(ours(normal(6, 6))).numpy()


def test_a_norm_imports_no_factorisation():
    listing = [sys.executable, "-c", "import sys, pywebgl; pywebgl.linalg.norm([1]); print(*sys.modules)"]
    modules = subprocess.check_output(listing, cwd=Path(pw.__file__).parent.parent, text=True).split()
    assert {x for x in modules if "pywebgl.linalg." in x} == {
        "pywebgl.linalg._norms",
        "pywebgl.linalg._scaling",
    }
