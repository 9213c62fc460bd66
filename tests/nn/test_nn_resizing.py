"""Interpolation and padding against PyTorch."""

import random

import numpy as np
import pytest
from against_torch import assert_close, check, normal, run_in_torch

import pywebgl as pw
import pywebgl.nn.functional as F

pytestmark = pytest.mark.backends


@pytest.mark.parametrize(
    ("mode", "ranks", "antialias"),
    [
        ("nearest", (1, 2, 3), False),
        ("nearest-exact", (1, 2, 3), False),
        ("area", (2,), False),
        ("linear", (1,), False),
        ("bilinear", (2,), False),
        ("bilinear", (2,), True),
        ("bicubic", (2,), False),
        ("bicubic", (2,), True),
        ("trilinear", (3,), False),
    ],
)
def test_interpolation_sweep(host, driver, mode, ranks, antialias):
    rng = random.Random(mode)
    for _ in range(50 if driver == "numpy" else 2):
        shape = [rng.randint(3, 23) for _ in range(rng.choice(ranks))]
        shape[-1] += 3 * antialias  # PyTorch repeats the first row of an antialiased result of width 1
        options = {"mode": mode, "antialias": antialias}
        if mode.endswith(("linear", "cubic")):
            options["align_corners"] = rng.random() < 0.4
        if rng.random() < 0.5:
            options["size"] = [rng.randint(1 + antialias, 30) for _ in shape]
        else:
            options["scale_factor"] = [rng.choice((0.34, 0.5, 0.7, 1.0, 1.5, 2.0, 2.6, 3.0)) for _ in shape]
            options["recompute_scale_factor"] = rng.random() < 0.3
        check(host, f"lambda x: F.interpolate(x, **{options})", normal(2, 3, *shape))


@pytest.mark.parametrize(
    "layer", ["nn.Upsample(scale_factor=2)", "nn.PixelShuffle(2)", "nn.PixelUnshuffle(2)"]
)
def test_upsampling_layers(host, layer):
    check(host, layer, normal(2, 8, 4, 6))


@pytest.mark.parametrize("options", ["mode='bilinear'", "mode='bicubic'", "mode='bicubic', antialias=True"])
def test_a_factor_that_leaves_the_size_as_it_is(host, options):
    """Values only: here PyTorch's gradient is not that of its own result."""
    source = f"lambda x: F.interpolate(x, scale_factor=(2, 1.04), {options})"
    check(host, source, normal(2, 3, 7, 9), gradients=False)


@pytest.mark.slow
@pytest.mark.small_device
def test_shrinking_a_12_megapixel_photo(host):
    photo = large_photo()
    image = pw.permute_dims(pw.asarray(photo), (2, 0, 1))[None]
    resized = F.interpolate(image, (235, 313), mode="bicubic", antialias=True).numpy()
    np.testing.assert_allclose(resized, host(torch_shrunk_photo), rtol=0, atol=0.501)


def large_photo():
    blocks = np.random.default_rng(0).integers(0, 256, (375, 500, 3), np.uint8)
    return blocks.repeat(8, 0).repeat(8, 1)


def torch_shrunk_photo():
    import torch

    image = torch.from_numpy(large_photo()).permute(2, 0, 1)[None].float()
    return (
        torch.nn.functional.interpolate(image, (235, 313), mode="bicubic", antialias=True)
        .clip(0, 255)
        .numpy()
    )


def test_antialiasing_to_one_column():
    x = np.broadcast_to(normal(1, 1, 9, 1), (1, 1, 9, 6))
    wide, narrow = (F.interpolate(x, (4, width), mode="bilinear", antialias=True) for width in (6, 1))
    assert_close(narrow, wide[..., :1])


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
def test_uint8_is_rounded_and_clipped(host, mode):
    photo = (normal(61, 83, 3) * 200 + 128).clip(0, 255).astype(np.uint8)
    options = {"size": (50, 19), "mode": mode, "antialias": mode != "nearest"}
    floats = photo.transpose(2, 0, 1)[None].astype(np.float32)
    exact = host(
        run_in_torch, f"lambda x: F.interpolate(x, **{options})", "lambda f, x: f(x)", [floats], False
    )
    resized = F.interpolate(pw.permute_dims(pw.asarray(photo), (2, 0, 1))[None], **options).numpy()
    assert resized.dtype == np.uint8
    np.testing.assert_allclose(resized, exact[1][0].clip(0, 255), rtol=0, atol=0.501)


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate", "circular"])
@pytest.mark.parametrize("amounts", [(2, 3), (1, -2, -1, 3), (1, 0, 2, 2, 0, 3)])
def test_pad(host, mode, amounts):
    value = -1.5 if mode == "constant" else None
    check(
        host,
        f"lambda x: F.pad(x, {amounts}, {mode!r}, {value})",
        normal(2, 3, *(4, 5, 6)[: len(amounts) // 2]),
    )


@pytest.mark.parametrize(
    "layer", ["nn.ZeroPad2d(1)", "nn.ReflectionPad2d((1, 2, 0, 3))", "nn.ReplicationPad2d(2)"]
)
def test_padding_layers(host, layer):
    check(host, layer, normal(2, 3, 4, 5), gradients=False)
