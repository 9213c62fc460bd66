"""The conv and pool kernels against the NumPy backend's, over windows that PyTorch cannot all express."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl._arrays import core
from pywebgl._ir import Window
from pywebgl._ir import primitives as ir

pytestmark = [pytest.mark.browser, pytest.mark.small_device, pytest.mark.one_target]


def on_both_backends(op, *inputs):
    actual, expected = (
        core.apply(op, *[pw.asarray(x, device=device) for x in inputs]).numpy()
        for device in ("webgl", "numpy")
    )
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-5 * np.abs(expected).max(initial=1))


def random_window(rng, spread):
    rank = rng.integers(1, 4)

    def numbers(low, high):
        return tuple(rng.integers(low, high + 1, rank).tolist())

    window = Window(numbers(1, 4), numbers(1, 2), numbers(-1, 2), numbers(1, 2), numbers(1, spread))
    return window, numbers(3, 13), numbers(1, 10)


@pytest.mark.parametrize("seed", range(12))
def test_conv(seed):
    rng = np.random.default_rng(seed)
    window, extents, outputs = random_window(rng, spread=3 if seed % 2 else 1)
    groups, inputs, filters = [(1, 3, 5), (5, 1, 1), (2, 6, 3), (1, 8, 8), (3, 1, 2)][seed % 5]
    x = rng.standard_normal((2, groups * inputs, *extents), np.float32)
    w = rng.standard_normal((groups * filters, inputs, *window.size), np.float32)
    on_both_backends(ir.Conv(window, groups, outputs), x, w)


@pytest.mark.parametrize(
    ("stride", "padding", "size"), [(1, 1, 3), (2, 1, 3), (1, 9, 3), (2, 3, 7), (3, 0, 1)]
)
def test_padding_at_the_ends_of_whole_and_partial_tiles(stride, padding, size):
    rng = np.random.default_rng(0)
    window = Window((size,), (stride,), (padding,), (1,), (1,))
    w = rng.standard_normal((4, 4, size), np.float32)
    for outputs in (8, 14, 17, 24):
        for short in (0, 1, 2):
            x = rng.standard_normal(
                (2, 4, max(1, (outputs - 1) * stride + size - padding - short)), np.float32
            )
            on_both_backends(ir.Conv(window, 1, (outputs,)), x, w)


@pytest.mark.parametrize("space", [(6, 8), (5, 7), (2, 3, 4)])
def test_a_product_whose_rows_become_a_map(space):
    """The map's rows and columns then both move across the product's tile."""
    rng = np.random.default_rng(0)
    tokens, project = rng.standard_normal((np.prod(space), 5)), rng.standard_normal((5, 8))
    w = rng.standard_normal((4, 8, *[3] * len(space)))
    convolve = F.conv2d if len(space) == 2 else F.conv3d

    def result(device):
        a, b, c = (pw.asarray(array, device=device) for array in (tokens, project, w))
        return convolve(pw.moveaxis((a @ b).reshape(1, *space, 8), -1, 1), c, padding=1).numpy()

    np.testing.assert_allclose(result("webgl"), result("numpy"), rtol=0, atol=1e-4)


def test_a_filter_longer_than_a_drivers_loop_limit():
    x, w = np.random.default_rng(0).standard_normal((2, 1, 1, 70000), np.float32)
    window = Window((69990,), (1,), (0,), (1,), (1,))
    result = core.apply(ir.Conv(window, 1, (11,)), pw.asarray(x), pw.asarray(w[..., :69990]))
    np.testing.assert_allclose(result.numpy()[0, 0], np.correlate(x[0, 0], w[0, 0, :69990]), atol=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_pool(seed):
    rng = np.random.default_rng(seed)
    window, extents, outputs = random_window(rng, spread=1)
    x = rng.integers(-3, 3, (2, 5, *extents), np.int32)
    kind = ("max", "sum", "argmax")[seed % 3]
    if kind == "max":  # an empty window gives the lowest value, which a tolerance would hide
        x = x.astype(np.int8)
    on_both_backends(ir.Pool(kind, window, outputs), x)


@pytest.mark.parametrize(("space", "size"), [((18, 9), (3, 3)), ((2, 17, 5), (2, 3, 1))])
def test_one_layer_reads_the_tiles_of_another(space, size):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((2, 33, *space), np.float32)
    first, second = (
        rng.standard_normal((outputs, inputs, *size), np.float32) for outputs, inputs in ((38, 33), (3, 38))
    )
    ones = (1,) * len(size)
    window = Window(size, ones, ones, ones, ones)

    def two_layers(device):
        a, b, c = (pw.asarray(array, device=device) for array in (x, first, second))
        hidden = pw.maximum(core.apply(ir.Conv(window, 1, space), a, b), 0)
        return core.read([hidden, core.apply(ir.Conv(window, 1, space), hidden, c)])

    for actual, expected in zip(two_layers("webgl"), two_layers("numpy"), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


def box_sums(x):
    """Over every channel and each 3x3 neighbourhood: ours for each of 32 filters of ones, and NumPy's."""
    ours = F.conv2d(pw.asarray(x[None], dtype="float32"), pw.ones((32, 32, 3, 3)), padding=1).numpy()[0]
    windows = sliding_window_view(np.pad(x.sum(0, dtype=np.float64), 1), (3, 3))
    return ours, np.broadcast_to(windows.sum((2, 3)), ours.shape).astype(np.float32)


def test_a_hole_in_a_mask_stays_exactly_zero():
    mask = np.ones((32, 16, 16))
    mask[:, 5:10, 5:10] = 0
    ours, expected = box_sums(mask)
    assert not ours[:, 6:9, 6:9].any()
    np.testing.assert_array_equal(ours, expected)


def test_counts_of_neighbours_are_whole():
    cells = np.random.default_rng(0).random((1, 32, 16, 16)) < 0.4
    ring = np.ones((3, 3), np.float32)
    ring[1, 1] = 0
    filters = np.eye(32, dtype=np.float32)[:, :, None, None] * ring
    counts = F.conv2d(pw.asarray(cells, dtype="float32"), pw.asarray(filters), padding=1)
    windows = sliding_window_view(np.pad(cells, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))
    np.testing.assert_array_equal((counts == 3).numpy(), (windows * ring).sum((4, 5)) == 3)


@pytest.mark.parametrize("extreme", [-3.4e38, np.nan])
def test_one_pixel_reaches_only_the_outputs_around_it(extreme):
    x = np.ones((32, 16, 16), np.float32)
    x[7, 6, 9] = extreme
    np.testing.assert_array_equal(*box_sums(x))


def large_conv_in_torch():
    import torch

    generator = torch.Generator().manual_seed(0)
    x, w = (torch.randn(shape, generator=generator) for shape in [(1, 64, 512, 512), (64, 64, 3, 3)])
    return x.numpy(), w.numpy(), torch.nn.functional.conv2d(x, w, padding=1).numpy()


@pytest.mark.slow
def test_a_convolution_that_fills_a_small_devices_texture(host):
    x, w, expected = host(large_conv_in_torch)
    error = F.conv2d(pw.asarray(x), pw.asarray(w), padding=1).numpy() - expected
    assert np.abs(error).max() < 1e-5 * np.abs(expected).max()
