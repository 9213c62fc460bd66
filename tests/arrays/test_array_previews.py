"""What a notebook shows for an array. Pillow decodes the files."""

import io

import numpy as np
import pytest

import pywebgl as pw


def decode(png):
    from PIL import Image

    Image.open(io.BytesIO(png)).verify()
    return np.asarray(Image.open(io.BytesIO(png)))


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.no_draws
@pytest.mark.backends
@pytest.mark.parametrize("channels", [(), (1,), (3,), (4,)], ids=str)
def test_bytes_are_shown_exactly(host, channels):
    pixels = noise(17, 23, *channels)
    np.testing.assert_array_equal(
        host(decode, pw.asarray(pixels)._repr_png_()), pixels.squeeze(), strict=True
    )


@pytest.mark.backends
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_floats_from_0_to_1_are_scaled(host, dtype):
    pixels = noise(3, 16, 19)
    x = pw.asarray((pixels / 255).astype(dtype)).transpose(1, 2, 0)
    np.testing.assert_array_equal(host(decode, x._repr_png_()), pixels.transpose(1, 2, 0))


@pytest.mark.backends
def test_a_large_picture_is_thinned_before_it_is_read(host):
    pixels, before = noise(2049, 300), pw.stats()["read_bytes"]
    np.testing.assert_array_equal(host(decode, pw.asarray(pixels)._repr_png_()), pixels[::3, ::3])
    assert pw.stats()["read_bytes"] - before < pixels.nbytes


@pytest.mark.backends
@pytest.mark.parametrize("odd", [-0.01, 1.01, np.nan])
def test_a_float_that_no_colour_stands_for_leaves_text(odd):
    values = np.zeros((16, 16, 3), np.float32)
    values[5, 7, 1] = odd
    assert pw.asarray(values)._repr_png_() is None


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        *((shape, "uint8") for shape in [(), (99,), (15, 99), (99, 0, 3), (16, 16, 2), (1, 16, 16, 3)]),
        *(((16, 16, 3), dtype) for dtype in ("int32", "bool")),
        ((16, 16), "float32"),
    ],
)
def test_other_arrays_are_text(shape, dtype):
    assert pw.zeros(shape, dtype=dtype)._repr_png_() is None


def test_a_traced_array_is_text():
    shown = []
    pw.compile(lambda x: shown.append(x._repr_png_()) or x + 1)(pw.asarray(noise(16, 16, 3)))
    assert shown == [None]
