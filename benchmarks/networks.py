"""Layers and whole networks, as graphs. Batch norm is folded beforehand, as an exporter would do."""

import math
from collections.abc import Mapping

import numpy as np

from pywebgl._tools.downloads.assets import asset

from .graph import Graph


def _random_weights(g: Graph, *shape: int) -> tuple[str, str]:
    """Weights that keep the activations' size from layer to layer, and a bias."""
    scale = math.sqrt(2 / math.prod(shape[1:]))
    return g.weight(g.normal(*shape, scale=scale)), g.weight(g.normal(shape[0], scale=0.1))


def conv(
    g: Graph,
    x: str,
    inputs: int,
    outputs: int,
    size: int,
    *,
    stride: int = 1,
    depthwise: bool = False,
    activation: str | None = "relu",
    dims: int = 2,
) -> str:
    """A padded convolution with random weights and a bias."""
    groups = inputs if depthwise else 1
    weights = _random_weights(g, outputs, inputs // groups, *[size] * dims)
    options = {"stride": stride, "padding": size // 2, "groups": groups, "activation": activation}
    return g(f"conv{dims}d", x, *weights, **options)


def linear(g: Graph, x: str, inputs: int, outputs: int, activation: str | None = None) -> str:
    """A dense layer with random weights and a bias."""
    return g("linear", x, *_random_weights(g, outputs, inputs), activation=activation)


def _cat_photo() -> np.ndarray:
    from PIL import Image

    pixels = np.asarray(Image.open(asset("chelsea.png")).convert("RGB").resize((224, 224))) / 255
    normalised = (pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    return normalised.transpose(2, 0, 1)[None].astype(np.float32)


def pretrained_resnet18(g: Graph) -> None:
    """timm's ResNet-18 on a photo of a cat."""
    from safetensors.numpy import load_file

    resnet18(g, load_file(asset("resnet18")), _cat_photo())


def resnet18(g: Graph, state: Mapping[str, np.ndarray], photo: np.ndarray) -> None:
    """ResNet-18, from a `state` with timm's names."""

    def conv_norm(x: str, conv: str, norm: str, stride: int, activation: str | None = None) -> str:
        scale = state[f"{norm}.weight"] / np.sqrt(state[f"{norm}.running_var"] + 1e-5)
        weight = state[f"{conv}.weight"] * scale[:, None, None, None]
        bias = state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * scale
        options = {"stride": stride, "padding": weight.shape[-1] // 2, "groups": 1, "activation": activation}
        return g("conv2d", x, g.weight(weight), g.weight(bias), **options)

    x = conv_norm(g.input(photo), "conv1", "bn1", 2, "relu")
    x = g("max_pool2d", x, size=3, stride=2, padding=1)
    for block in (f"layer{layer}.{index}" for layer in (1, 2, 3, 4) for index in (0, 1)):
        shrinks = f"{block}.downsample.0.weight" in state
        y = conv_norm(x, f"{block}.conv1", f"{block}.bn1", 2 if shrinks else 1, "relu")
        y = conv_norm(y, f"{block}.conv2", f"{block}.bn2", 1)
        if shrinks:
            x = conv_norm(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = g("relu", g("add", y, x))
    head = g.weight(state["fc.weight"]), g.weight(state["fc.bias"])
    g("linear", g("global_mean", x), *head, activation=None)


# Expansion, output channels, blocks, and the first block's stride.
_MOBILENET_STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)


def mobilenet_v2(g: Graph) -> None:
    """MobileNetV2 at 224×224 with random weights."""
    channels = 32
    x = conv(g, g.input(g.normal(1, 3, 224, 224)), 3, channels, 3, stride=2, activation="relu6")
    for expansion, outputs, blocks, first_stride in _MOBILENET_STAGES:
        for stride in (first_stride, *[1] * (blocks - 1)):
            wide = channels * expansion
            y = conv(g, x, channels, wide, 1, activation="relu6") if expansion > 1 else x
            y = conv(g, y, wide, wide, 3, stride=stride, depthwise=True, activation="relu6")
            y = conv(g, y, wide, outputs, 1, activation=None)
            x = g("add", y, x) if stride == 1 and channels == outputs else y
            channels = outputs
    x = conv(g, x, channels, 1280, 1, activation="relu6")
    linear(g, g("global_mean", x), 1280, 1000)


def encoder_layer(g: Graph, tokens: int = 128, width: int = 384, heads: int = 12) -> None:
    """PyTorch's `TransformerEncoderLayer` with ReLU and a hidden layer four times as wide."""
    x = g.input(g.normal(tokens, width))

    def project(*axes: int) -> str:
        split = g("reshape", linear(g, x, width, width), shape=(tokens, heads, width // heads))
        return g("transpose", split, axes=axes)

    def add_and_norm(a: str, b: str) -> str:
        gain, shift = g.weight(1 + g.normal(width, scale=0.1)), g.weight(g.normal(width, scale=0.1))
        return g("layer_norm", g("add", a, b), gain, shift, eps=1e-5)

    scores = g("matmul", project(1, 0, 2), project(1, 2, 0))
    attention = g("softmax", g("multiply", scores, g.weight((width // heads) ** -0.5)))
    mixed = g("transpose", g("matmul", attention, project(1, 0, 2)), axes=(1, 0, 2))
    y = add_and_norm(x, linear(g, g("reshape", mixed, shape=(tokens, width)), width, width))
    add_and_norm(y, linear(g, linear(g, y, width, 4 * width, "relu"), 4 * width, width))


def small_cnn_loss(g: Graph, batch: int = 64) -> None:
    """Two convolutions with pooling and a linear layer on 28×28 images, ending in cross-entropy."""
    x = g.input(g.normal(batch, 1, 28, 28, scale=0.3))
    labels = g.input(g.rng.integers(10, size=batch, dtype=np.int32))
    for inputs, outputs in ((1, 16), (16, 32)):
        x = g("max_pool2d", conv(g, x, inputs, outputs, 3), size=2, stride=2, padding=0)
    # The weight has the map's shape, so a channels-last runtime can reorder it once, and not the map.
    logits = g("linear", x, *_random_weights(g, 10, 32, 7, 7), activation=None)
    g("cross_entropy", logits, labels)
