"""How `grad` treats arguments, modules, state and `compile`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pywebgl as pw
from pywebgl import nn

backends = pytest.mark.backends
X = np.array([1.0, -2.0, 3.0], np.float32)


class Scale(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight, self.bias = nn.Parameter(X), nn.Parameter(X * 2)
        self.register_buffer("seen", np.zeros(3, np.float32))

    def forward(self, x):
        y = self.weight * x + self.bias
        self.seen[...] = self.seen + y
        return y


@backends
def test_containers_argnums_and_aux():
    def f(tree, unused, b, *, power):
        return pw.sum(tree["a"][0] ** power * b) + tree["c"], {"b": b + 1}

    tree = {"a": [pw.asarray(X), None, X], "c": 2.0}
    (value, aux), (by_b, by_tree) = pw.value_and_grad(f, (-1, 0), has_aux=True)(tree, "text", X, power=2)
    assert_allclose(value, (X**3).sum() + 2)
    assert_allclose(aux["b"], X + 1)
    assert_allclose(by_b, X**2)
    assert_allclose(by_tree["a"][0], 2 * X * X)
    assert by_tree["a"][1] is None
    assert_array_equal(by_tree["a"][2], np.zeros(3, np.float32), strict=True)
    assert by_tree["c"].numpy() == 1


@backends
def test_equal_values_stay_apart():
    x = pw.asarray(X)
    by_a, by_b = pw.grad(lambda a, b: pw.sum(a * 2 + b * x), (0, 1))(x, x)
    assert_array_equal(by_a, [2, 2, 2])
    assert_array_equal(by_b, X)
    by_a, by_b = pw.grad(lambda a, b: pw.sum(a + b), (0, 1))(x, x)
    by_a[0] = 9
    assert_array_equal(by_b, [1, 1, 1])


@backends
def test_higher_orders_and_stop_gradient():
    assert pw.grad(pw.grad(pw.grad(lambda x: x * x * x * x)))(2.0).numpy() == 48
    assert pw.grad(pw.grad(lambda x: x * x * pw.stop_gradient(x * x)))(3.0).numpy() == 18
    # The inner derivative is by y alone, although y has the value of x.
    assert pw.grad(lambda x: x * pw.grad(lambda y: x + y)(x))(1.0).numpy() == 1
    assert pw.grad(lambda x: pw.grad(lambda y: x * y * y)(x))(3.0).numpy() == 12


@backends
@pytest.mark.parametrize("wrap", [lambda f: f, pw.compile], ids=["lazy", "compiled"])
def test_modules(wrap):
    model = Scale()
    model.tied, model.unused = model.weight, nn.Parameter(X)
    gradients = wrap(pw.grad(lambda m, x: pw.sum(m(x) + m.tied * 10)))
    grads = gradients(model, pw.asarray(X))
    assert list(grads) == ["weight", "bias", "unused"]
    assert_array_equal(grads["weight"], X + 10)
    assert_array_equal(grads["unused"], X * 0)
    model.bias.requires_grad = False
    assert list(gradients(model, pw.asarray(X))) == ["weight", "unused"]
    assert_array_equal(model.seen, 2 * (X * X + 2 * X))


def test_parameters_passed_apart_from_their_module():
    model = Scale()
    by_weight, _ = pw.grad(lambda parameters: pw.sum(model(X * 3)))(list(model.parameters()))
    assert_array_equal(by_weight, X * 3)


@backends
def test_around_a_compiled_function():
    cube = pw.compile(lambda x: pw.sum(x * x * x))
    assert cube(pw.asarray(X)).numpy() == 20
    assert_allclose(pw.grad(cube)(X), 3 * X * X)
    assert_allclose(pw.compile(pw.grad(cube))(X), 3 * X * X)


@backends
def test_writes_and_views():
    def f(x):
        y = x * 2
        tail = y[1:]
        y[1] = x[0] * x[2]
        tail *= tail
        x[0] = 7
        return pw.sum(y) + x[0]

    x = pw.asarray(X)
    assert_allclose(pw.grad(f)(x), [2 + 2 * 1 * 9, 0, 2 * 3 + 8 * 3])
    assert_array_equal(x, [7, -2, 3])


@backends
def test_values_may_be_read_and_chains_may_be_long():
    def f(x):
        for number in range(150):
            x = x * 1.01 if number % 50 or float(x) > 0 else x
        return x

    assert_allclose(pw.grad(f)(1.0), 1.01**150, rtol=1e-5)


@backends
def test_a_bad_index_spoils_the_gradient():
    grads = pw.grad(lambda x: pw.sum(x[pw.asarray([0, 3])]))(X)
    with pytest.raises(IndexError):
        grads.numpy()


def test_types_follow_the_arguments():
    grads = pw.grad(lambda a, b: pw.sum(a * b + a.astype(np.int32)), (0, 1))(X.astype(np.float16), X)
    assert_array_equal(grads[0].numpy(), X.astype(np.float16), strict=True)
    assert_array_equal(grads[1].numpy(), X, strict=True)
    assert pw.grad(lambda x: pw.sum(x @ x.T))(np.ones((2, 0), np.float32)).numpy().shape == (2, 0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pw.grad(lambda x: x)(X), TypeError, r"one float, not float32 of shape \(3,\)"),
        (lambda: pw.grad(lambda x: (x, x))(1.0), TypeError, "has_aux=True"),
        (lambda: pw.grad(lambda x: x, has_aux=True)(1.0), TypeError, "must return a pair"),
        (lambda: pw.grad(lambda x: float(x))(1.0), TypeError, "returned a float"),
        (lambda: pw.grad(lambda x: x * 1.0)(1), TypeError, "holds int64"),
        (lambda: pw.grad(lambda x: x, 1)(1.0), TypeError, "1 positional"),
        (lambda: pw.grad(lambda x: x, (0, -1))(1.0), ValueError, "repeated"),
        (lambda: pw.grad(pw.asarray(1.0)), TypeError, "takes a function"),
        (lambda: pw.asarray(1.0).backward(), RuntimeError, "value_and_grad"),
    ],
)
def test_misuse_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert pw.grad(lambda x: x * x)(3.0).numpy() == 6
