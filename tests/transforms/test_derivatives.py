"""`vjp`, `jvp`, `jacobian` and `hessian`, against `torch.func`, which has JAX's meanings too."""

import numpy as np
import pytest
from gradient_check import assert_within_range, samples

import pywebgl as pw
from pywebgl import nn
from pywebgl._transforms.trees import flatten, mapped


def leaves(tree):
    found = []
    flatten(tree, found)
    return [np.asarray(x) for x in found]


def narrow(xp, tree, b):
    return {"y": xp.tanh(tree["w"] @ tree["x"]) * b, "total": (tree["x"] ** 3).sum()}


def wide(xp, tree, b):
    return [xp.sin(tree["w"][:, None] * tree["x"][:, None] * b)]


def scalar(xp, tree, b):
    return xp.logsumexp(tree["w"] @ tree["x"] * b, 0)


def arguments():
    w, x, b = samples([(2, 3), (3,), ()])
    return {"w": w, "x": x}, b


def in_torch(transform, name):
    import torch

    given = mapped(lambda x: torch.tensor(x, dtype=torch.float64), arguments())
    return leaves(getattr(torch.func, transform)(lambda *xs: globals()[name](torch, *xs), (0, 1))(*given))


@pytest.mark.parametrize("prepare", [lambda f: f, pw.compile], ids=["plain", "compiled"])
@pytest.mark.parametrize("function", [narrow, wide, scalar])
@pytest.mark.parametrize(("ours", "theirs"), [(pw.jacobian, "jacrev"), (pw.hessian, "hessian")])
def test_trees(ours, theirs, function, prepare):
    found = prepare(ours(lambda *xs: function(pw, *xs), (0, 1)))(*arguments())
    assert_within_range(leaves(found), in_torch(theirs, function.__name__))


@pytest.mark.backends
@pytest.mark.one_driver
def test_hessians_of_a_batch():
    points = np.array([[1.0, 1], [0.5, -2]], np.float32)
    found = pw.compile(pw.vmap(pw.hessian(lambda p: (1 - p[0]) ** 2 + 100 * (p[1] - p[0] ** 2) ** 2)))(points)
    right = [[[2 - 400 * y + 1200 * x * x, -400 * x], [-400 * x, 200]] for x, y in points]
    np.testing.assert_allclose(found, right, rtol=1e-5)


def test_a_tall_jacobian_needs_no_basis_of_its_outputs():
    t = np.linspace(0, 1, 100_000, dtype=np.float32)
    found, aux = pw.jacobian(lambda p: (p[0] * pw.exp(p[1] * t), "aux"), has_aux=True)(pw.asarray([2.0, -1]))
    np.testing.assert_allclose(found, np.stack([np.exp(-t), 2 * t * np.exp(-t)], 1), rtol=1e-5)
    assert aux == "aux"


def test_a_pullback_serves_many_times_and_outlasts_writes():
    x = pw.asarray([1.0, 2])
    (square, same), pullback, aux = pw.vjp(lambda x, s: ((x * x * s, x), 7), x, 3.0, has_aux=True)
    x[...] = square[...] = 0
    for scale in (1.0, 2.0):
        by_x, by_s = pullback(([scale, 0] * np.ones(2), pw.ones(2)))
        np.testing.assert_array_equal(by_x, [6 * scale + 1, 1])
        assert by_s == scale
    assert aux == 7
    np.testing.assert_array_equal(same, [1, 2])


def test_a_hessian_vector_product():
    x, v = samples([(4,), (4,)])
    slopes, product = pw.jvp(pw.grad(lambda x: pw.sum(x**4)), (x,), (v,))
    np.testing.assert_allclose(slopes, 4 * x**3, rtol=1e-5)
    np.testing.assert_allclose(product, 12 * x**2 * v, rtol=1e-5)


def test_the_gradient_of_a_jvp():
    found = pw.grad(lambda x: pw.jvp(pw.sin, (x,), (x,))[1])(0.5)
    np.testing.assert_allclose(found, np.cos(0.5) - 0.5 * np.sin(0.5), rtol=1e-5)


def test_a_jvp_leaves_out_the_branch_not_taken():
    _, found = pw.jvp(lambda x: pw.where(x > 0, pw.sqrt(x), 0), [pw.asarray([-1.0, 4])], [pw.ones(2)])
    np.testing.assert_array_equal(found, [0, 0.25])


def test_by_a_module():
    layer, (x, by_weight, by_bias) = nn.Linear(3, 2), samples([(3,), (2, 3), (2,)])
    _, change = pw.jvp(lambda m: m(x), (layer,), ({"bias": by_bias, "weight": by_weight},))
    np.testing.assert_allclose(change, by_weight @ x + by_bias, rtol=1e-5)
    np.testing.assert_array_equal(pw.jacobian(lambda m: m(x))(layer)["bias"], np.eye(2))


def test_a_long_function():
    def f(x):
        for _ in range(2000):
            x = -x
        return x

    assert pw.jvp(f, (1.0,), (3.0,))[1] == 3


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: pw.jvp(pw.sin, x, x), TypeError, "are tuples"),
        (lambda x: pw.jvp(pw.sin, (x,), (x, x)), ValueError, "2 items where the values have 1"),
        (
            lambda x: pw.jvp(pw.sin, (x,), (x[:2],)),
            ValueError,
            r"tangent has the shape \(2,\), and not \(3,\)",
        ),
        (lambda x: pw.vjp(pw.sin, x)[1](1.0), ValueError, "cotangent has the shape"),
        (lambda x: pw.vjp(pw.sin, x > 0), TypeError, "only floats"),
        (lambda x: pw.jacobian(lambda x: x > 0)(x), TypeError, "holds bool"),
    ],
)
def test_mistakes(call, error, words):
    with pytest.raises(error, match=words):
        call(pw.ones(3))
