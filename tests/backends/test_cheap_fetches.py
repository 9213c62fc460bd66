"""What software drivers do to fetch less: neighbours share texels, and addresses are not rounded."""

import numpy as np
import pytest
from gl_faults import faulty_driver
from numpy.lib.stride_tricks import sliding_window_view

import pywebgl as pw
import pywebgl.nn.functional as F

pytestmark = pytest.mark.browser


def whole_numbers(*shape, seed=0):
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(np.float32)


def spoilt(x):
    """With values that must reach only the outputs that use them."""
    x = x.copy()
    x.flat[[5, x.size // 3, x.size // 2 + 1, -2]] = np.inf, np.nan, -np.inf, 2.0**100
    return x


def product(a, b):
    with np.errstate(invalid="ignore"):
        return (a[:, :, None].astype(np.float64) * b).sum(1).astype(np.float32)


@pytest.mark.parametrize("columns", [24, 12], ids=["in-pairs", "odd-blocks"])
def test_a_product_keeps_infinities_and_nan_to_their_rows(columns):
    a, b = spoilt(whole_numbers(27, 22)), whole_numbers(22, columns, seed=1)
    np.testing.assert_array_equal((pw.asarray(a) @ pw.asarray(b)).numpy(), product(a, b))


def test_a_convolution_keeps_infinities_and_nan_to_their_windows():
    x, w = spoilt(whole_numbers(1, 6, 5, 12)), whole_numbers(8, 6, 3, 3, seed=1)
    windows = sliding_window_view(np.pad(x[0], [(0, 0), (1, 1), (1, 1)]), (3, 3), (1, 2))
    expected = product(windows.transpose(1, 2, 0, 3, 4).reshape(60, -1), w.reshape(8, -1).T)
    found = F.conv2d(pw.asarray(x), pw.asarray(w), padding=1).numpy()
    np.testing.assert_array_equal(found, expected.T.reshape(1, 8, 5, 12))


def test_large_weights_give_whole_numbers_exactly():
    a, b = whole_numbers(9, 256), whole_numbers(256, 512, seed=1)
    weights = pw.asarray(b)
    np.testing.assert_array_equal(pw.compile(lambda x: x @ weights)(pw.asarray(a)).numpy(), a @ b)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [2**21 - 5000, 2**21 + 5000])
def test_every_texel_is_found_on_both_sides_of_the_limit_of_unrounded_addresses(rows):
    x = np.arange(4 * rows, dtype=np.float32).reshape(rows, 4)
    np.testing.assert_array_equal(pw.asarray(x).max(1).numpy(), x[:, 3])


@pytest.mark.parametrize(
    ("trait", "right", "wrong"),
    [
        ("paired", r"dFdx\(", "0.5 * dFdx("),
        ("paired", r"dFdx(\(.*\));", "dFdx$1 + float(u[0].w) * dFdy$1;"),
        ("linear", r"byTheEdge, 0", "round(byTheEdge * 512.0) / 512.0, 0"),
    ],
    ids=["other-derivative", "derivative-that-spreads-nan", "eight-bits-within-a-texel"],
)
def test_what_a_driver_does_not_allow_is_not_planned(trait, right, wrong):
    a = whole_numbers(16, 16)
    with faulty_driver(shaderSource=f"(gl, real, id, text) => real(id, text.replace(/{right}/g, '{wrong}'))"):
        assert pw.info()["planning"][trait] is False
        np.testing.assert_array_equal((pw.asarray(a) @ pw.asarray(a)).numpy(), a @ a)


@pytest.mark.no_draws
def test_the_software_drivers_allow_what_is_planned_for_them():
    info = pw.info()
    is_mesa = "llvmpipe" in info["renderer"]
    assert info["planning"]["paired"] == is_mesa
    assert info["planning"]["linear"] == (is_mesa or "SwiftShader" in info["renderer"])
