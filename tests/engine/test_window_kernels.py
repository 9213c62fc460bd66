"""The conv and pool kernels against the NumPy backend's, over windows that PyTorch cannot all express."""

import numpy as np
import pytest

import pywebgl as pw
from pywebgl._arrays import core
from pywebgl._primitives import Window

pytestmark = [pytest.mark.browser, pytest.mark.small_device]


def on_both_backends(op, inputs, params, shape, dtype=np.float32):
    actual, expected = (
        core.apply(op, [pw.asarray(x, device=device) for x in inputs], params, shape, np.dtype(dtype)).numpy()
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
    on_both_backends("conv", (x, w), (window, groups), (2, groups * filters, *outputs))


def test_a_filter_longer_than_a_drivers_loop_limit():
    x, w = np.random.default_rng(0).standard_normal((2, 1, 1, 70000), np.float32)
    window = Window((69990,), (1,), (0,), (1,), (1,))
    result = core.apply("conv", (pw.asarray(x), pw.asarray(w[..., :69990])), (window, 1), (1, 1, 11), x.dtype)
    np.testing.assert_allclose(result.numpy()[0, 0], np.correlate(x[0, 0], w[0, 0, :69990]), atol=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_pool(seed):
    rng = np.random.default_rng(seed)
    window, extents, outputs = random_window(rng, spread=1)
    x = rng.integers(-3, 3, (2, 5, *extents), np.int32)
    kind = ("max", "sum", "argmax")[seed % 3]
    if kind == "max":  # an empty window gives the lowest value, which a tolerance would hide
        x = x.astype(np.int8)
    on_both_backends("pool", (x,), (kind, window), (2, 5, *outputs), x.dtype)
