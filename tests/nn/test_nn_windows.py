"""Convolution and pooling: values and gradients against PyTorch."""

import random

import numpy as np
import pytest
from against_torch import assert_close, check, normal

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn
from pywebgl._arrays import windows

pytestmark = pytest.mark.backends

CHANNELS = (1, 2, 3, 4, 5, 7, 9)


def sweep(driver, seed, in_browser):
    """Each case in a browser links several programs, so NumPy gets more of them."""
    rng = random.Random(seed)
    return [rng] * (40 if driver == "numpy" else in_browser)


def pick(rng, rank, *choices):
    return tuple(rng.choice(choices) for _ in range(rank))


def extents(rng, size, dilation):
    return [(k - 1) * d + 1 + rng.randrange(20 // len(size)) for k, d in zip(size, dilation, strict=True)]


def channels(rng):
    groups = rng.choice((1, 1, 1, 2, 3, 6))
    if groups == 6:
        return 6, 6 * rng.choice((1, 2)), 6
    return groups * rng.choice(CHANNELS), groups * rng.choice(CHANNELS), groups


@pytest.mark.small_device
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_convolution_sweep(host, driver, rank):
    for rng in sweep(driver, rank, 6 if rank == 2 else 2):
        inputs, outputs, groups = channels(rng)
        size, stride = (
            pick(rng, rank, *(1, 2, 3, 3, 4, 5)[: 8 - rank - (rank == 3)]),
            pick(rng, rank, 1, 1, 2, 3),
        )
        padding, dilation = pick(rng, rank, 0, 1, 2, 4), pick(rng, rank, 1, 1, 2, 3)
        layer = (
            f"nn.Conv{rank}d{inputs, outputs, size, stride, padding, dilation, groups, rng.random() < 0.7}"
        )
        check(host, layer, normal(rng.choice((1, 2, 3)), inputs, *extents(rng, size, dilation)))


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_transposed_convolution_sweep(host, driver, rank):
    for rng in sweep(driver, 10 + rank, 3 if rank == 2 else 1):
        inputs, outputs, groups = channels(rng)
        size, stride = pick(rng, rank, 1, 2, 3, 4), pick(rng, rank, 1, 2, 2, 3)
        padding, dilation = pick(rng, rank, 0, 1, 2), pick(rng, rank, 1, 1, 2)
        extra = tuple(rng.randrange(step) for step in stride)
        layer = (
            f"nn.ConvTranspose{rank}d{inputs, outputs, size, stride, padding, extra, groups, True, dilation}"
        )
        check(host, layer, normal(2, inputs, *pick(rng, rank, 5, 6, 7)))


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        ("nn.Conv2d(13, 10, 1)", (2, 13, 5, 9)),
        ("nn.Conv2d(7, 7, 3, padding=1, groups=7)", (2, 7, 9, 11)),
        ("nn.Conv1d(3, 5, 4, padding='same')", (3, 9)),
        ("nn.Conv2d(3, 5, 3, padding=(1, 2), padding_mode='reflect')", (2, 3, 6, 7)),
        ("nn.Conv2d(3, 5, 3, padding=(2, 1), padding_mode='replicate')", (2, 3, 6, 7)),
        ("nn.Conv2d(3, 5, 3, padding='same', padding_mode='circular')", (3, 6, 7)),
    ],
)
@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_convolution_forms(host, layer, shape):
    check(host, layer, normal(*shape))


def test_transposed_convolution_to_a_chosen_size(host):
    call = "lambda f, x: f(x, output_size=(2, 4, 10))"
    check(host, "nn.ConvTranspose1d(3, 4, 3, 2, 1)", normal(2, 3, 5), call=call, gradients=False)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_max_pool_sweep(host, driver, rank):
    for rng in sweep(driver, 20 + rank, 3):
        size, stride, dilation = pick(rng, rank, 1, 2, 3), pick(rng, rank, 1, 2, 3), pick(rng, rank, 1, 2)
        padding = tuple(rng.randrange(k // 2 + 1) for k in size)
        layer = f"nn.MaxPool{rank}d{size, stride, padding, dilation, True, rng.random() < 0.5}"
        ties = np.round(normal(2, rng.choice(CHANNELS), *extents(rng, size, dilation)))
        check(host, layer, ties)


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("dilation", [1, 2])
def test_max_pool_of_nan_and_infinities(host, rank, dilation):
    x = np.round(normal(2, 5, *[7] * rank))
    x[0, 0], x[0, 1], x[0, 2] = -np.inf, np.nan, 1
    x[1][normal(*x.shape[1:], seed=1) > 1.8] = np.nan
    x[1][normal(*x.shape[1:], seed=2) > 0] = -np.inf
    x[0, 3][x[0, 3] > 0] = np.inf
    check(host, f"nn.MaxPool{rank}d(3, 2, 1, {dilation}, return_indices=True)", x)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_average_pool_sweep(host, driver, rank):
    for rng in sweep(driver, 30 + rank, 2):
        size, stride = pick(rng, rank, 1, 2, 3, 4), pick(rng, rank, 1, 2, 3)
        padding = tuple(rng.randrange(k // 2 + 1) for k in size)
        options = (rng.random() < 0.5, rng.random() < 0.5, *([3] if rank > 1 and rng.random() < 0.2 else []))
        x = normal(2, rng.choice(CHANNELS), *extents(rng, size, [1] * rank))
        check(host, f"nn.AvgPool{rank}d{size, stride, padding, *options}", x)


@pytest.mark.parametrize("kind", ["Avg", "Max"])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_adaptive_pool_sweep(host, driver, kind, rank):
    for rng in sweep(driver, 40 + rank, 1):
        x = np.round(normal(2, 3, *pick(rng, rank, 1, 4, 6, 7, 11)) * 2)
        indices = ", return_indices=True" if kind == "Max" else ""
        check(host, f"nn.Adaptive{kind}Pool{rank}d({pick(rng, rank, 1, 2, 3, 5, 9)}{indices})", x)


@pytest.mark.parametrize(
    "layer",
    [
        "nn.AdaptiveAvgPool2d((5, 3))",
        "nn.AdaptiveAvgPool2d((None, 5))",
        "nn.AdaptiveAvgPool2d(1)",
        "nn.AdaptiveMaxPool2d((5, 3), return_indices=True)",
    ],
)
def test_adaptive_pools_keep_nan_and_infinity_in_their_windows(host, layer):
    x = normal(4, 7, 10)
    x[0, 2, 4], x[1, 1, 3], x[2, 6, 9] = np.nan, np.inf, -np.inf
    check(host, layer, x)


def test_same_upper_padding():
    pairs = windows.same_padding((4, 4), (3, 3), (2, 2), (1, 1))
    y = windows.convolve("conv", np.arange(16.0).reshape(1, 1, 4, 4), np.ones((1, 1, 3, 3)), 2, pairs)
    np.testing.assert_array_equal(y.numpy()[0, 0], [[45, 39], [66, 50]])


def correlate(x, weight):
    views = np.lib.stride_tricks.sliding_window_view(np.pad(x[0], ((0, 0), (1, 1), (1, 1))), (3, 3), (1, 2))
    return np.tensordot(weight, views, ((1, 2, 3), (0, 3, 4)))[None]


@pytest.mark.parametrize("step", [11, pytest.param(1, marks=pytest.mark.slow)])
def test_3x3_convolution_at_sides_from_190_to_310(step):
    image, weight = normal(1, 2, 310, 310), normal(3, 2, 3, 3)
    for side in range(190, 311, step):
        x = image[..., :side, :side]
        assert_close(F.conv2d(x, weight, padding=1), correlate(x, weight), f"side {side}")


@pytest.mark.no_draws
def test_empty_inputs():
    assert nn.Conv2d(3, 5, 3)(pw.zeros((0, 3, 8, 8))).numpy().shape == (0, 5, 6, 6)
    assert F.max_pool2d(pw.zeros((0, 3, 8, 8)), 2).numpy().shape == (0, 3, 4, 4)
    assert F.interpolate(pw.zeros((0, 3, 8, 8)), 5, mode="bilinear").numpy().shape == (0, 3, 5, 5)
    no_channels = F.conv1d(pw.zeros((1, 0, 4)), pw.zeros((2, 0, 3)), [1.0, 2.0])
    np.testing.assert_array_equal(no_channels.numpy(), [[[1, 1], [2, 2]]])
