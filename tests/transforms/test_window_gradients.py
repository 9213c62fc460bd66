"""Seeded sweeps of the gradients of convolution and pooling, against PyTorch's."""

import numpy as np
import pytest
from gradient_check import assert_within_range, our_gradients, samples, torch_gradients

import pywebgl.nn.functional as F


def random_conv(seed, name="conv"):
    random, rank = np.random.default_rng(seed), seed % 3 + 1
    size, stride, dilation, padding = (
        random.integers(*span, rank) for span in [(1, 5), (1, 4), (1, 3), (0, 3)]
    )
    groups = int(random.choice([1, 1, 2, 5]))
    inputs, outputs = (int(random.choice([1, 1, 2, 3, 4, 6, 9])) for _ in range(2))
    extents = (size - 1) * dilation + random.integers(5, [40, 12, 7][rank - 1], rank)
    weight = (outputs * groups, inputs) if name == "conv" else (inputs * groups, outputs)
    shapes = [(int(random.integers(1, 4)), inputs * groups, *extents.tolist()), (*weight, *size.tolist())]
    options = {"stride": stride.tolist(), "dilation": dilation.tolist(), "padding": padding.tolist()}
    return f"{name}{rank}d", shapes, options | {"groups": groups}


def random_pool(seed, name):
    random, rank = np.random.default_rng(seed), seed % 3 + 1
    size, stride, dilation = (random.integers(*span, rank) for span in [(1, 5), (1, 4), (1, 3)])
    extents = size * dilation + random.integers(0, 7, rank)
    shape = (int(random.integers(1, 3)), int(random.integers(1, 7)), *extents.tolist())
    options = {"kernel_size": size.tolist(), "stride": stride.tolist(), "ceil_mode": bool(seed % 2)}
    options["padding"] = random.integers(0, size // 2 + 1).tolist()
    if name == "max":
        options["dilation"] = dilation.tolist()
    return f"{name}_pool{rank}d", [random.integers(-3, 4, shape)], options  # with many ties


def expected(name, shapes, options, order):
    import torch

    return torch_gradients(
        lambda *xs: getattr(torch.nn.functional, name)(*xs, **options), samples(shapes), order
    )


def check(host, name, shapes, options, order=1):
    found = our_gradients(lambda *xs: getattr(F, name)(*xs, **options), samples(shapes), order)
    assert_within_range(found, host(expected, name, shapes, options, order))


KINDS = {
    "conv": random_conv,
    "transposed": lambda seed: random_conv(seed, "conv_transpose"),
    "max": lambda seed: random_pool(seed, "max"),
    "average": lambda seed: random_pool(seed, "avg"),
}


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("kind", KINDS)
def test_sweep(host, kind, order):
    for seed in range(24):
        check(host, *KINDS[kind](seed), order)


@pytest.mark.browser
@pytest.mark.parametrize("seed", [0, 1, 2, *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 12))])
@pytest.mark.parametrize("kind", KINDS)
def test_sweep_on_webgl(host, kind, seed):
    check(host, *KINDS[kind](seed))


LAYERS = {
    "first": ("conv2d", [(9, 1, 28, 28), (16, 1, 3, 3)], {"padding": 1}),
    "middle": ("conv2d", [(9, 16, 14, 14), (32, 16, 3, 3)], {"padding": 1}),
    "stem": ("conv2d", [(2, 3, 23, 30), (6, 3, 7, 7)], {"padding": 3, "stride": 2}),
    "pointwise": ("conv2d", [(3, 10, 5, 6), (21, 10, 1, 1)], {}),
    "depthwise": ("conv2d", [(3, 10, 9, 8), (10, 1, 3, 3)], {"padding": 1, "groups": 10}),
    "grouped": ("conv2d", [(2, 16, 6, 7), (8, 8, 3, 2)], {"groups": 2}),
    "volume": ("conv3d", [(2, 5, 6, 7, 8), (6, 5, 3, 3, 3)], {"padding": 1}),
    "long-row": ("conv1d", [(1, 2, 70001), (3, 2, 5)], {}),
    "halving": ("max_pool3d", [(2, 6, 6, 7, 8)], {"kernel_size": 2}),
    "overlapping": ("max_pool2d", [(2, 6, 11, 12)], {"kernel_size": 3, "stride": 2, "padding": 1}),
}


@pytest.mark.backends
@pytest.mark.small_device
@pytest.mark.one_target
@pytest.mark.parametrize("layer", LAYERS)
def test_usual_layers(host, layer):
    check(host, *LAYERS[layer])
