"""No layer, loss or optimiser rounds float64 to float32 on the way. The answers are PyTorch's."""

import numpy as np
import pytest

import pywebgl as pw
from pywebgl import nn, optim
from pywebgl.nn import functional as F

CALLS = [
    *(f"F.{name}(x)" for name in ("gelu", "silu", "softplus", "elu", "mish", "hardswish", "leaky_relu")),
    "F.gelu(x, approximate='tanh')",
    "F.softmax(x, 1)",
    "F.log_softmax(x, 1)",
    "F.normalize(x)",
    "F.layer_norm(x, (5,), w[0, 0, 0])",
    "F.rms_norm(x * 1e-6, (5,))",
    "F.group_norm(x, 2)",
    "F.batch_norm(x, None, None, w[0, :, 0, 0], training=True)",
    "F.conv2d(x, w[:, :, :3, :3], padding=1)",
    "F.conv_transpose2d(x, w[:, :, :3, :3].reshape(4, 2, 3, 3), stride=2)",
    "F.max_pool2d(x, 2)",
    "F.avg_pool2d(x, 3, 2, 1, count_include_pad=False)",
    "F.adaptive_avg_pool2d(x, (2, 3))",
    "F.interpolate(x, (7, 3), mode='bilinear')",
    "F.interpolate(x, scale_factor=1.7, mode='bicubic', align_corners=True)",
    "F.interpolate(x, (2, 3), mode='bilinear', antialias=True)",
    "F.linear(x, w[0, 0], w[1, 0, :, 0])",
    "F.scaled_dot_product_attention(x, w, x, is_causal=True)",
    "F.mse_loss(x, w)",
    "F.binary_cross_entropy_with_logits(x, abs(w) / 5)",
    "F.cross_entropy(x, w.argmax(1), label_smoothing=0.1)",
]
X, W = np.random.default_rng(0).standard_normal((2, 2, 4, 3, 5))


def assert_agrees(found, expected):
    assert found.dtype == np.float64
    np.testing.assert_allclose(found.numpy(), expected.detach().numpy(), 1e-11, 1e-13)


@pytest.mark.parametrize("call", CALLS)
def test_functions_and_their_gradients(call):
    import torch

    x, function = torch.tensor(X, requires_grad=True), eval(f"lambda F, x, w: {call}")
    expected = function(torch.nn.functional, x, torch.tensor(W))
    expected.sin().sum().backward()
    ours, w = pw.asarray(X, pw.float64), pw.asarray(W, pw.float64)
    assert_agrees(function(F, ours, w), expected)
    assert_agrees(pw.grad(lambda x: pw.sin(function(F, x, w)).sum())(ours), x.grad)


@pytest.mark.parametrize(
    "name, settings", [("SGD", {"momentum": 0.9, "dampening": 0.3}), ("AdamW", {}), ("RMSprop", {})]
)
def test_optimisers(name, settings):
    import torch

    theirs, ours = torch.tensor(X, requires_grad=True), nn.Parameter(pw.asarray(X, pw.float64))
    single = nn.Parameter(X)
    expected = getattr(torch.optim, name)([theirs], lr=0.1, **settings)
    saved = None
    for _ in range(3):
        theirs.grad, grads = theirs.detach().cos(), [pw.cos(ours), pw.zeros_like(single)]
        assert_agrees(optim.clip_grad_norm_(grads, 0.7), torch.nn.utils.clip_grad_norm_(theirs, 0.7))
        opt = getattr(optim, name)([ours, single], lr=0.1, **settings)
        if saved:
            opt.load_state_dict(pw.load_safetensors(saved))
        opt.step(grads)
        expected.step()
        saved = pw.save_safetensors(opt)
    assert_agrees(ours, theirs)
    assert single.dtype == np.float32
