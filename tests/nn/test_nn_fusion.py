"""What follows a convolution, up to the next one, happens in the same draw."""

import numpy as np
import pytest
from against_torch import assert_close, check, normal, run_in_torch

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn

pytestmark = pytest.mark.browser

CALL = "lambda f, x, skip: f[2](f[:2](x) + skip)"


@pytest.mark.parametrize(
    ("convolution", "activation"),
    [
        ("3, padding=1", "ReLU()"),
        ("3, padding=1", "ReLU6()"),
        ("3, padding=1", "PReLU(6)"),
        ("1", "LeakyReLU(2)"),
        ("1", "ELU()"),
        ("3, padding=1, groups=6", "Sigmoid()"),
        ("3, padding=1, groups=6", "Hardswish()"),
    ],
)
def test_bias_batch_norm_residual_and_activation_are_one_draw(host, convolution, activation):
    block = f"nn.Sequential(nn.Conv2d(6, 6, {convolution}), nn.BatchNorm2d(6), nn.{activation}).eval()"
    inputs = [normal(1, 6, 9, 10, seed=seed) for seed in (0, 1)]
    state, (expected,), _, _ = host(run_in_torch, block, CALL, inputs, False)
    model, call = eval(block, {"nn": nn}), eval(CALL)
    model.load_state_dict(state)

    # A block's input comes from another, and its output goes to one, so count what a further block adds.
    def chain(x, skip, blocks):
        for _ in range(blocks):
            x, skip = call(model, x, skip), x
        return x

    compiled, arrays, draws = pw.compile(chain), [pw.asarray(x) for x in inputs], []
    assert_close(compiled(*arrays, 1), expected)
    for blocks in (3, 4):
        compiled(*arrays, blocks).numpy()
        before = pw.stats()["draws"]
        compiled(*arrays, blocks).numpy()
        draws.append(pw.stats()["draws"] - before)
    assert draws[1] - draws[0] == 1


def test_residual_blocks_share_programs_whatever_follows_them():
    convs = [nn.Conv2d(8, 8, size, padding=size // 2) for size in (3, 3, 3, 1)]

    def network(x, ending):
        x = pw.maximum(convs[0](x), 0)
        return ending(pw.maximum(convs[1](x) + x, 0))

    def shaders(ending):
        with pw.profile() as profile:
            network(pw.asarray(normal(1, 8, 8, 8)), ending).numpy()
        return {kernel.glsl for kernel in profile.kernels if kernel.name == "Conv"}

    plain = shaders(lambda x: x)
    assert shaders(lambda x: x.sum((2, 3))) == plain
    assert len(shaders(lambda x: pw.maximum(convs[2](x) + convs[3](x), 0)) - plain) == 1


def test_a_compiled_network_in_training(host):
    layers = (
        "nn.Conv2d(1, 5, 3), nn.BatchNorm2d(5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(45, 3)"
    )
    check(host, f"nn.Sequential({layers})", normal(4, 1, 8, 8), compiled=True)


def test_relu_and_hardtanh_at_the_edges_of_floats():
    x = np.float32([-np.inf, -3e38, -1e-30, -0.0, 0, 1e-30, 5, 7, np.inf, np.nan, -np.nan])
    np.testing.assert_array_equal(F.relu(x), np.maximum(x, 0))
    np.testing.assert_array_equal(F.relu6(x), np.clip(x, 0, 6))
    np.testing.assert_array_equal(F.hardtanh(x, -np.inf, np.nan), np.clip(x, -np.inf, np.nan))
