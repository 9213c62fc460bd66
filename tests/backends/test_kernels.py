"""Each WebGL kernel against NumPy, on the shapes and layouts that choose its forms."""

import numpy as np
import pytest

import pywebgl as pw

pytestmark = [pytest.mark.backends, pytest.mark.small_device, pytest.mark.one_target]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def assert_close(actual, expected, tolerance=1e-5):
    actual = actual.numpy()
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max(initial=1))


@pytest.mark.no_draws
@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "i4", "u1", "u2", "u4", "f2", "f4"])
def test_transfers_keep_every_bit(dtype):
    for size in (0, 1, 3, 4, 33, 1025):
        bits = np.random.default_rng(size).integers(
            0, 2 if dtype == "?" else 256, size * np.dtype(dtype).itemsize
        )
        x = bits.astype(np.uint8).view(dtype)
        assert pw.asarray(x).numpy().tobytes() == x.tobytes()


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[1:, ::-2, 3:],
        lambda x: x.transpose(2, 0, 1).reshape(7, 15),
        lambda x: x[:, :, :1] + x[0, 0],
        lambda x: x.reshape(-1)[5:-3],
        lambda x: (x @ x[0].T)[:, 1:, 1:].transpose(1, 0, 2).reshape(-1),
        lambda x: x[2, 4, 6],
    ],
)
def test_views_fold_into_loads(view):
    x = noise(3, 5, 7)
    assert_close(view(pw.asarray(x)) * 2, view(x) * 2)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((70001,), None),
        ((9, 131), 1),
        ((700, 12), 0),
        ((5, 6, 7), (0, 2)),
        ((3, 8, 9, 10), (0, 1, 3)),
        ((40, 3), 1),
    ],
)
def test_reductions(shape, axis):
    x = noise(*shape)
    assert_close(pw.sum(pw.asarray(x) * 2, axis) + 1, (x.astype(np.float64) * 2).sum(axis) + 1)
    assert_close(pw.max(pw.asarray(x) - 9, axis, keepdims=True), (x - 9).max(axis, keepdims=True))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((16, 8), (8, 12)),
        ((1, 13), (13, 5)),
        ((2, 3, 9, 6), (3, 6, 7)),
        ((5, 1), (1, 1)),
        ((3, 9001), (9001, 2)),
    ],
)
def test_matmul_with_either_operand_transposed(a, b):
    x, y = noise(*a), noise(*b, seed=1)
    expected = x.astype(np.float64) @ y
    assert_close(pw.asarray(x) @ pw.asarray(y), expected)
    assert_close(pw.asarray(x.mT.copy()).mT @ pw.asarray(y.mT.copy()).mT, expected)


def test_integer_matmul_is_exact():
    x, y = (np.random.default_rng(seed).integers(-(2**31), 2**31, (9, 9), np.int32) for seed in (0, 1))
    np.testing.assert_array_equal((pw.asarray(x) @ pw.asarray(y)).numpy(), x @ y)


def test_a_sum_longer_than_a_drivers_loop_limit():
    ones = np.ones((1, 200000), np.float32)
    assert (pw.asarray(ones) @ pw.asarray(ones.T)).numpy().tolist() == [[200000]]
    x, y = noise(3, 200000), noise(200000, 5, seed=1)
    assert_close(pw.asarray(x) @ pw.asarray(y), x.astype(np.float64) @ y)


def test_what_lies_beside_a_view_does_not_leak_into_a_product():
    x = np.full((8, 8), np.nan, np.float32)
    x[:5, :5] = noise(5, 5)
    corner = pw.asarray(x)[:5, :5]
    assert_close(corner @ corner, x[:5, :5] @ x[:5, :5])
    assert_close(corner @ corner.T, x[:5, :5] @ x[:5, :5].T)


@pytest.mark.parametrize(("shape", "axis"), [((5000,), 0), ((3, 70), 1), ((300, 6), 0), ((2, 18, 3), 1)])
def test_scan(shape, axis):
    x = np.random.default_rng(0).integers(-99, 99, shape, np.int32)
    np.testing.assert_array_equal(pw.cumsum(pw.asarray(x), axis).numpy(), x.cumsum(axis))


@pytest.mark.parametrize("shape", [(5,), (3, 37), (1000,)])
def test_sort_is_stable_and_can_stop_early(shape):
    x = noise(*shape).round(1)
    np.testing.assert_array_equal(pw.argsort(pw.asarray(x)).numpy(), x.argsort(stable=True))
    for k in (1, shape[-1] // 3 + 1):
        np.testing.assert_array_equal(
            pw.topk(pw.asarray(x), k)[1].numpy(), (-x).argsort(stable=True)[..., :k]
        )


@pytest.mark.parametrize(("rows", "count", "width"), [(7, 1, 1), (5, 600, 1), (40, 70, 6)])
def test_scatter_add(rows, count, width):
    x, updates = noise(rows, width), noise(count, width, seed=1)
    index = np.random.default_rng(0).integers(0, rows, count, np.int32)
    result = pw.scatter_add(pw.asarray(x), pw.asarray(index), pw.asarray(updates))
    np.add.at(x, index, updates)
    assert_close(result, x)


def test_fused_float_work_rounds_at_every_step():
    a, b, c = (noise(64, seed=seed) for seed in range(3))
    x, y, z = map(pw.asarray, (a, b, c))
    fused = x * y + z
    np.testing.assert_array_equal((fused == fused.max()).numpy(), a * b + c == (a * b + c).max())
    np.testing.assert_array_equal((x * y + z).numpy(), a * b + c)
    np.testing.assert_array_equal(((x + 1e4) - 1e4).numpy(), (a + 1e4) - 1e4)
