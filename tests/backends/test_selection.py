"""What a shader does not choose leaves no trace, and sums keep their rounding error."""

import numpy as np
import pytest

import pywebgl as pw
import pywebgl.nn.functional as F

pytestmark = pytest.mark.browser

X = np.float32([[1, 2, 3], [4, 0.5, 9]])
CENTRED = X - X.mean(1, keepdims=True)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        pytest.param(lambda x: x[0].sum(), 6, id="sum"),
        pytest.param(lambda x: x.max(1), [3, 9], id="max"),
        pytest.param(lambda x: x.min(0), [1, 0.5, 3], id="min"),
        pytest.param(lambda x: x.cumsum(1), X.cumsum(1), id="cumsum"),
        pytest.param(lambda x: pw.sort(x), np.sort(X), id="sort"),
        pytest.param(pw.sqrt, np.sqrt(X), id="sqrt"),
        pytest.param(pw.log, np.log(X), id="log"),
        pytest.param(pw.sin, np.sin(X), id="sin"),
        pytest.param(pw.softmax, np.exp(X) / np.exp(X).sum(1, keepdims=True), id="softmax"),
        pytest.param(lambda x: F.layer_norm(x, (3,), eps=0), CENTRED / X.std(1, keepdims=True), id="norm"),
        pytest.param(lambda x: x @ x.T, X @ X.T, id="matmul"),
        pytest.param(lambda x: F.max_pool1d(x, 2, 1), [[2, 3], [4, 9]], id="pool"),
    ],
)
def test_ordinary_numbers(function, expected):
    np.testing.assert_allclose(function(pw.asarray(X)).numpy(), expected, rtol=1e-5)


@pytest.mark.parametrize("other", [-1e9, np.inf, np.nan])
def test_the_side_not_chosen(other):
    chosen = pw.where(pw.asarray([True, False]), 0.5, other)
    np.testing.assert_array_equal(chosen.numpy(), [0.5, other])


def test_an_element_of_a_users_kernel_beside_a_nan():
    x = np.float32([np.nan, 0.5, -np.inf, 1e9, 2])
    copy = pw.kernel("return a(i);", index="i", inputs=["a"])
    np.testing.assert_array_equal(copy(pw.asarray(x)).numpy(), x)


def test_a_sum_keeps_what_each_addition_rounds_away():
    """With a fragment for each lane of the device, so that one fragment adds all the blocks."""
    columns = 4 * pw.info().get("planning", {}).get("lanes", 1)
    x = np.zeros((257, columns), np.float32)
    x[::16], x[0] = 1, 2**24
    assert pw.asarray(x).sum(0).tolist() == [2**24 + 16] * columns
