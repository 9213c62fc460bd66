"""Every primitive on 64-bit types, against the NumPy backend."""

import math
from fractions import Fraction

import numpy as np
import pytest

import pywebgl as pw
from pywebgl._arrays import core
from pywebgl._ir import Window
from pywebgl._ir import primitives as ir

pytestmark = pytest.mark.browser

SLOW = [pytest.mark.slow, pytest.mark.one_driver]


def on_gpu(x):
    return pw.asarray(x, dtype=x.dtype)


def numbers(dtype, *shape):
    """They fill both words. The floats are whole, and short enough for sums of products to be exact."""
    rng = np.random.default_rng(math.prod(shape))
    if dtype == "float64":
        return rng.integers(-(2**17), 2**17, shape) * 8.0 + 1
    return rng.integers(0, 2**64, shape, np.uint64).view(dtype)


def check(function, *hosts):
    def results(device):
        return list(function(*[pw.asarray(x, dtype=x.dtype, device=device) for x in hosts]))

    for at, (actual, expected) in enumerate(zip(results("webgl"), results("numpy"), strict=True)):
        np.testing.assert_array_equal(actual.numpy(), expected.numpy(), f"result {at}", strict=True)


@pytest.mark.small_device
@pytest.mark.one_target
def test_storage_views_and_constants():
    def work(x, index, narrow):
        yield from (x, x.T.ravel(), x[:, 1:] + (2**40 + 1) + x[::-1, :-1] * -3, core.gather(x, index))
        yield core.bitcast(x, np.dtype("float64")).T
        tiled = core.apply(ir.Unpool(Window((2,), (1,), (0,), (1,), (1,)), (19,)), narrow.T[None])
        yield (tiled * 0.5).astype("int64") - 2**33  # its words take a draw each on any device

    check(work, numbers("int64", 37, 7), np.int32([5, 258, 0]), np.arange(90, dtype="float32").reshape(18, 5))


@pytest.mark.small_device
@pytest.mark.one_target
def test_writes_as_points():
    def work(base, row, at):
        yield core.apply(ir.Update((3, 1)), base, row[:, :3])
        yield core.apply(ir.Update((0, 0), 0), base, row + 1, at)

    check(work, numbers("int64", 900, 64), numbers("int64", 1, 64), np.array(7, np.int32))


@pytest.mark.one_driver
def test_changing_sizes_and_constants_need_no_new_programs():
    compiled = pw.compile(lambda x, y: (x * (2**35 + 1) + (y * 0.5).astype("int64") - 2**50).max(0))
    for rows in range(5, 11):
        if rows == 7:
            programs = pw.stats()["programs"]
        x, y = numbers("int64", rows, 8), np.float32([2] * 8)
        np.testing.assert_array_equal((on_gpu(x) ^ (rows << 40)).numpy(), x ^ (rows << 40))
        np.testing.assert_array_equal(
            compiled(on_gpu(x), on_gpu(y)).numpy(), (x * (2**35 + 1) + 1 - 2**50).max(0)
        )
    assert pw.stats()["programs"] == programs


@pytest.mark.slow
@pytest.mark.one_driver
@pytest.mark.small_device
@pytest.mark.one_target
def test_an_array_of_several_pages():
    if (side := pw.info()["limits"]["texture_side"]) > 2048:
        side = 64  # several pages would not fit a page's memory
    x = np.arange(4 * side * side + 4099, dtype=np.int64)
    x *= 2**33 + 1
    flipped = ~on_gpu(x)[::-1]
    flipped[-2] = 2**50
    np.invert(x, out=x)[1] = 2**50
    assert np.array_equal(flipped.numpy(), x[::-1])


TYPES = ["int64", pytest.param("uint64", marks=SLOW), "float64"]


@pytest.mark.one_driver
@pytest.mark.parametrize("dtype", TYPES)
def test_folds(dtype):
    def work(x, index, updates):
        yield from (x.sum(), x.max(0), x.min(1), x[:2].prod(0), pw.cumsum(x, 1))
        yield core.scatter("sum", x[:, :5], index, updates)

    check(work, numbers(dtype, 9, 701), np.arange(70, dtype=np.int32) % 11, numbers(dtype, 70, 5))


@pytest.mark.one_driver
@pytest.mark.parametrize("dtype", TYPES)
def test_sorts(dtype):
    x = numbers(dtype, 3, 90)
    x[:, 10:30] = x[:, :1] + np.arange(20).astype(dtype) % 7  # these differ in their low words alone
    if dtype == "float64":
        x[:, 40:48] = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 5e-324, 1 + 2**-21]
    else:
        x[:, 40:44] = [np.iinfo(dtype).max, np.iinfo(dtype).min, 2**31, 2**31 - 1]
    check(lambda x: [core.apply(ir.Argsort(down, length), x) for down, length in [(False, 90), (True, 9)]], x)


@pytest.mark.one_driver
@pytest.mark.parametrize("dtype", TYPES)
def test_products(dtype):
    check(lambda a, b: [a @ b + 1, a @ a.mT], numbers(dtype, 2, 9, 7), numbers(dtype, 7, 5))


@pytest.mark.slow
@pytest.mark.one_driver
@pytest.mark.parametrize("dtype", ["int64", "float64"])
def test_windows(dtype):
    window = Window((3, 2), (2, 1), (1, 0), (1, 2), (1, 1))

    def work(x, w, each):
        y = core.apply(ir.Conv(window, 1, (4, 7)), x, w)
        yield from (y, core.apply(ir.Conv(window, 6, (4, 7)), x, each))
        yield core.apply(ir.Conv(window._replace(stride=(1, 1), spread=(2, 2)), 1, (9, 9)), x, w)
        pooled = [core.apply(ir.Pool(kind, window, (4, 7)), x) for kind in ("sum", "max", "argmax")]
        yield from pooled
        if dtype == "float64":
            yield core.apply(ir.ConvWeightGrad(window, 1), x, pooled[1][:, :5])
            yield core.apply(ir.ConvWeightGrad(window, 6), x, pooled[1])
            yield core.apply(ir.ConvWeightGrad(window, 1), x[:, :1], pooled[1])
            yield core.apply(ir.Unpool(window, (8, 9)), pooled[0])
            yield core.apply(ir.Unpool(window, (8, 9)), pooled[0], pooled[2])

    check(work, numbers(dtype, 2, 6, 8, 9), numbers(dtype, 5, 6, 3, 2), numbers(dtype, 6, 1, 3, 2))


@pytest.mark.slow
@pytest.mark.one_driver  # Mesa, which would cut the loops short
def test_long_loops():
    long = Window((69_999,), (1,), (0,), (1,), (1,))

    def work(x, whole):
        yield from (x[:, :, :9001] @ x[0, :, :9001].T, core.apply(ir.Conv(long, 1, (2,)), x, x[..., 1:]))
        yield from (core.apply(ir.Pool(kind, long, (2,)), x) for kind in ("sum", "argmax"))
        yield core.apply(ir.Unpool(Window((20_000,), (1,), (19_999,), (1,), (1,)), (2,)), x[..., :20_001])
        yield ((whole | 1) ** (2**63 - 3) // 12345).sum(1)

    check(work, numbers("float64", 1, 4, 70_000) // 16, numbers("int64", 2, 2048))


def exactly(a, b):
    return np.array(
        [
            [float(sum(map(lambda x, y: Fraction(x) * Fraction(y), row, column))) for column in b.T]
            for row in a
        ]
    )


def test_float64_products_are_accurate_at_every_scale():
    rng = np.random.default_rng(0)
    a = rng.standard_normal((12, 31)) * 2.0 ** rng.integers(-40, 40, (12, 31))
    b = rng.standard_normal((31, 9)) * 2.0 ** rng.integers(-40, 40, (31, 9))
    a[0] *= 1e-305  # subnormals among the operands, and among the results
    a[1] *= 1e250
    a[2] = rng.integers(-99, 99, 31) * 5e-324
    b[:, 0] *= 1e-20
    a[3], b[:, 1] = rng.standard_normal((2, 31))
    expected = exactly(a, b)
    error = np.abs((on_gpu(a) @ on_gpu(b)).numpy() - expected)
    assert (error <= np.spacing(np.abs(expected)) + 2.0**-57 * (np.abs(a) @ np.abs(b))).all()
    np.testing.assert_array_equal((on_gpu(a) @ on_gpu(np.eye(31))).numpy(), a)


def test_float64_products_of_special_values():
    values = np.array([0.0, 1.0, -2.0, np.inf, -np.inf, np.nan, 5e-324, 2.0**500, -(2.0**500)])
    a = np.stack(np.meshgrid(values, values, [0.0]), -1).reshape(-1, 3)
    a = np.concatenate([a, [[1e30, -1e30, 1], [-1, 1e30, -1e30]]])
    b = np.array([[1, 0, np.inf, 1, -1.0], [1, 1, 1, np.nan, -np.inf], [1, 1, 1, 1, 1]])
    with np.errstate(all="ignore"):
        expected = a[:, :1] * b[0] + a[:, 1:2] * b[1] + a[:, 2:] * b[2]
    np.testing.assert_array_equal((on_gpu(a) @ on_gpu(b)).numpy(), expected)
    huge = np.full((1, 3), 1e200)
    assert (on_gpu(huge) @ on_gpu(np.tile(-huge.T, 5))).numpy().tolist() == [[-np.inf] * 5]


@pytest.mark.one_driver
def test_float64_sums_are_as_accurate_as_pairwise_ones():
    rng = np.random.default_rng(0)
    for x in (np.full(300_001, 0.1), rng.random(300_001), rng.random(300_001) * -1e-310):
        assert abs(on_gpu(x).sum().item() - math.fsum(x)) <= 2 * abs(np.spacing(math.fsum(x)))
    for last in (np.inf, -np.inf, np.nan):
        x[-1] = last
        np.testing.assert_array_equal(on_gpu(x).sum().numpy(), last)
