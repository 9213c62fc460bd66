"""Work that would pass a driver's limit on a fragment's loops, which Mesa enforces without a word."""

import numpy as np
import pytest

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl._arrays import core
from pywebgl._ir import Window
from pywebgl._ir import primitives as ir

pytestmark = [pytest.mark.browser, pytest.mark.one_driver]  # Mesa, where it is present


def whole_numbers(*shape, seed=0):
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(np.float32)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual.numpy(), expected)


def slow_remainders(x, count):
    """Whole numbers again, by way of the largest quotients that `%` can meet."""
    for _ in range(count):
        x = (x * np.float32(2**104) + np.float32(2**127)) % np.float32(1021 * 2.0**-100) * np.float32(2**100)
    return x


def in_torch(name, *arrays, **options):
    import torch

    x, *others = map(torch.from_numpy, arrays)
    return getattr(torch.nn.functional, name)(x, *others, **options).numpy()


def max_pool_in_torch(name, x, **options):
    import torch

    found = getattr(torch.nn.functional, name)(torch.from_numpy(x), **options, return_indices=True)
    return [part.numpy() for part in found]


def test_remainders_are_exact_for_every_gap_between_exponents():
    rng = np.random.default_rng(0)
    significands = rng.integers(0, 2**23, (2, 254, 400))
    significands[..., :9] = np.reshape(np.meshgrid([0, 1, 2**23 - 1], [0, 1, 2**23 - 1]), (2, 1, 9))
    exponents = np.stack([np.full(254, 254), np.arange(1, 255)])[..., None]
    a, b = (exponents << 23 | significands).astype(np.int32).view(np.float32)
    expected = np.fmod(a, b)
    normal = expected >= np.finfo(np.float32).tiny
    assert_same(pw.fmod(pw.asarray(a), pw.asarray(b)), np.where(normal, expected, 0))


def test_remainders_inside_a_reduction():
    x = np.abs(whole_numbers(2, 2048))
    assert_same(slow_remainders(pw.asarray(x), 6).sum(1), slow_remainders(x, 6).sum(1))


def test_integer_powers_inside_a_reduction():
    x = np.random.default_rng(0).integers(0, 2**31, (2, 2048), np.uint32) * 2 + 1

    def formula(x):
        for _ in range(6):
            x = x ** np.uint32(2**32 - 3)
        return x.sum(1, dtype=np.uint32)

    assert_same(formula(pw.asarray(x)), formula(x))


def test_remainders_in_the_tail_of_a_long_filter():
    """Eight targets make sixteen of them in one shader."""
    x, w = np.abs(whole_numbers(1, 1, 9_007)), np.abs(whole_numbers(1, 1, 9_000, seed=1))
    expected = slow_remainders(np.correlate(x[0, 0], w[0, 0]), 2)
    assert_same(slow_remainders(F.conv1d(pw.asarray(x), pw.asarray(w)), 2)[0, 0], expected)


def test_a_filter_whose_short_axes_lie_inside_a_long_one():
    x, w = whole_numbers(4, 9_999), whole_numbers(4, 9_998, seed=1)
    volume, filters = pw.asarray(x).reshape(1, 4, -1, 1, 1), pw.asarray(w).reshape(4, 1, -1, 1, 1)
    result = F.conv3d(volume, filters.swapaxes(0, 1))
    assert_same(result.ravel(), sum(map(np.correlate, x, w)))
    result = F.conv_transpose3d(volume, filters, stride=(1, 2, 2), padding=(9_997, 0, 0))
    assert_same(result.ravel(), sum(map(np.correlate, x, w[:, ::-1])))


@pytest.mark.parametrize(
    ("space", "size", "padding"),
    [
        ((70_001,), (69_999,), (3,)),
        ((14_999, 1, 1), (14_998, 1, 1), (0, 0, 0)),
        ((301, 302), (300, 300), (1, 0)),
    ],
)
def test_huge_pooling_windows(host, space, size, padding):
    x, options = whole_numbers(1, 5, *space), {"kernel_size": size, "stride": 1, "padding": padding}
    x[0, 1].flat[-2] = 9
    x[0, 2].flat[[5, -9]] = np.nan
    x[0, 3] = -np.inf
    pool = f"max_pool{len(space)}d"
    values, places = getattr(F, pool)(pw.asarray(x), **options, return_indices=True)
    expected = host(max_pool_in_torch, pool, x, **options)
    assert_same(values, expected[0])
    assert_same(places + 1, expected[1] + 1)
    pool = f"avg_pool{len(space)}d"
    mean = getattr(F, pool)(pw.asarray(x), **options).numpy()
    np.testing.assert_allclose(mean, host(in_torch, pool, x, **options), rtol=1e-5)


def test_positions_of_integers_in_a_huge_window_that_may_be_empty():
    x = np.full((1, 1, 40_000), -128, np.int8)
    x[..., [30_000, 39_000]] = 5
    window = Window((40_000,), (20_000,), (40_000,), (1,), (1,))
    places = core.apply(ir.Pool("argmax", window, (4,)), pw.asarray(x))
    assert_same(places[0, 0], [-1, 0, 30_000, 30_000])


@pytest.mark.parametrize(
    ("kind", "size"), [("sum", (70_000,)), ("max", (70_000,)), ("sum", (14_000, 1, 1, 1))]
)
def test_the_gradient_of_a_great_many_overlapping_windows(kind, size):
    length, ones = size[0], (1,) * len(size)
    grad, winners = whole_numbers(length + 2), np.int32([0, *[1] * length, 2])
    window = Window(size, ones, tuple(taps - 1 for taps in size), ones, ones)
    inputs = [pw.asarray(x).reshape(1, 1, -1, *ones[1:]) for x in (grad, winners)[: 1 + (kind == "max")]]
    slope = core.apply(ir.Unpool(window, (3, *ones[1:])), *inputs)
    by_sum = [grad[at : at + length].sum() for at in range(3)]
    assert_same(slope.ravel() * 2, 2 * (np.array(by_sum) if kind == "sum" else np.bincount(winners, grad)))


@pytest.mark.no_draws
def test_a_window_whose_positions_would_wrap_around_is_refused():
    x, w = pw.ones((1, 1, 4)), pw.ones((1, 1, 1))
    for call in [
        lambda: F.conv1d(x, w, stride=2**30, padding=2**31 - 1),
        lambda: F.conv1d(x, w, dilation=2**40),
        lambda: F.conv_transpose1d(x[..., :1], w, stride=2**32),
        lambda: F.max_pool2d(x[None], 2**20, padding=2**19),
    ]:
        with pytest.raises(ValueError, match="reaches past"):
            call()
