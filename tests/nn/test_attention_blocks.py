"""Attention in two draws, and in blocks whose memory grows with the length alone."""

import gc
import tracemalloc

import numpy as np
import pytest
from against_torch import assert_close, check, normal
from lowered import DEVICES, request_for, unknown
from microsoft_nodes import CASES as CASES_OF_ONNX
from microsoft_nodes import FUSED_CASES, one_node
from model_text import assert_same, reference

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn
from pywebgl._arrays import core
from pywebgl._backends.webgl.planning.lowering import lower
from pywebgl.nn.functional import _blocks
from pywebgl.onnx import InferenceSession

SDPA = F.scaled_dot_product_attention
QUERY, KEY, VALUE = normal(2, 4, 21, 6), normal(2, 4, 27, 6), normal(2, 4, 27, 5)
RAGGED = np.arange(27) < np.arange(21)[:, None] % 8 * 4  # with rows that see nothing
CASES = {
    "causal": ("is_causal=True, scale=0.3", [QUERY, KEY, VALUE]),
    "more queries than keys": ("is_causal=True", [KEY, QUERY, VALUE[:, :, :21]]),
    "rows fully masked": ("*mask", [QUERY, KEY, VALUE, RAGGED]),
    "learned mask": ("*mask", [QUERY, KEY, VALUE, normal(4, 21, 27)]),
    "mask of keys": ("*mask", [QUERY, KEY, VALUE, normal(2, 1, 1, 27)]),
    "grouped": ("*mask, enable_gqa=True", [QUERY, KEY[:, :2], VALUE[:, :2], normal(4, 21, 27) > 0]),
    "grouped unevenly": ("enable_gqa=True", [QUERY, KEY[:, :2], VALUE[:, :1]]),
    "broadcast": ("", [QUERY[0, 0], KEY[:, :1], VALUE[0]]),
    "float64": ("is_causal=True", [x.astype(np.float64) for x in (QUERY, KEY, VALUE)]),
}


@pytest.fixture
def short_blocks(monkeypatch):
    monkeypatch.setattr(_blocks, "QUERIES", 8)
    monkeypatch.setattr(_blocks, "FEWEST_SCORES", 0)


def compare(host, case, **options):
    arguments, inputs = CASES[case]
    check(
        host,
        f"lambda q, k, v, *mask: F.scaled_dot_product_attention(q, k, v, {arguments})",
        *inputs,
        **options,
    )


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("compiled", [False, True])
def test_blocks_against_pytorch(host, short_blocks, case, compiled):
    compare(host, case, compiled=compiled)


@pytest.mark.slow
@pytest.mark.backends
@pytest.mark.one_driver
def test_blocks_and_their_gradients_on_a_driver(host, short_blocks):
    compare(host, "rows fully masked")


@pytest.mark.backends
@pytest.mark.parametrize("case", ["rows fully masked", "grouped"])
def test_two_draws_against_pytorch(host, case):
    compare(host, case, gradients=False)


def test_layers_in_blocks(host, short_blocks):
    x, memory, padding = normal(2, 21, 6), normal(2, 27, 6), np.arange(27) >= np.array([[27], [4]])
    layer = "nn.MultiheadAttention(6, 2, add_bias_kv=True, add_zero_attn=True, batch_first=True)"
    call = "lambda f, x, y, padding, mask: f(x, y, y, padding, True, mask)"
    check(host, layer, x, memory, padding, normal(4, 21, 27) > 1, call=call)
    layer = "nn.TransformerDecoderLayer(6, 2, 8, dropout=0, batch_first=True)"
    call = "lambda f, x, y, later: f(x, y, later, tgt_is_causal=True)"
    check(host, layer, x, memory, np.triu(np.ones((21, 21), bool), 1), call=call)


def test_onnx_operators_in_blocks(short_blocks, monkeypatch):
    monkeypatch.setattr(_blocks, "QUERIES", 2)
    monkeypatch.setattr(_blocks, "_TILE", 1)
    for case in [case for case in (*CASES_OF_ONNX, *FUSED_CASES) if "Attention" in case[0]]:
        model, feed = one_node(*case), {"x0": case[1][0]}
        assert_same(InferenceSession(model).run(None, feed), reference(model, feed))


def spelled(q, k, v):
    later = np.triu(np.full((q.shape[-2], k.shape[-2]), -np.inf, np.float32), 1)
    return pw.softmax(q @ k.mT * q.shape[-1] ** -0.5 + later) @ v


def energy(attend):
    return lambda *xs: (attend(*xs) ** 2).sum()


@pytest.mark.parametrize(
    "transform",
    [
        lambda f, *xs: [pw.vmap(f)(*xs)],
        lambda f, *xs: pw.vmap(pw.grad(energy(f), (0, 1, 2)))(*xs),
        lambda f, *xs: pw.grad(energy(pw.vmap(f)), (0, 1, 2))(*xs),
        lambda f, *xs: pw.jvp(f, xs, [x[::-1] for x in xs]),
        lambda f, *xs: pw.grad(energy(pw.grad(energy(f), 1)), (0, 1, 2))(*xs),
    ],
    ids=["vmap", "vmap of grad", "grad of vmap", "jvp", "grad of grad"],
)
def test_transforms_of_blocks(short_blocks, transform):
    inputs = list(map(pw.asarray, (QUERY, KEY, VALUE)))
    found = transform(lambda *xs: SDPA(*xs, is_causal=True), *inputs)
    for x, expected in zip(found, transform(spelled, *inputs), strict=True):
        assert_close(x, expected)


def test_the_gradient_of_blocks_drops_the_same_weights(short_blocks):
    """With the identity for values, the result is the weights."""
    q, k, identity = pw.asarray(QUERY), pw.asarray(KEY), pw.eye(27)
    dropped, pull = pw.vjp(lambda v: SDPA(q, k, v, dropout_p=0.25), identity)
    weights, grad = dropped.numpy(), normal(*dropped.shape)
    assert_close(pull(grad)[0], np.einsum("bhqk,bhqv->kv", weights, grad))
    assert 0.22 < (weights == 0).mean() < 0.28
    assert len(np.unique((weights == 0).reshape(-1, 27), axis=0)) == 2 * 4 * 21
    assert_close(weights, np.where(weights == 0, 0, SDPA(q, k, identity).numpy() / 0.75))
    assert not SDPA(q, k, identity, dropout_p=1).numpy().any()


def test_float16_gradients_of_many_blocks_are_rounded_once(short_blocks):
    """Each query gives each value a quarter. In a float16 sum, the first block would swamp the rest."""
    q, k, v = pw.zeros((400, 4), "float16"), pw.zeros((4, 4), "float16"), pw.ones((4, 1), "float16")
    seed = np.where(np.arange(400)[:, None] < 8, 1024, 0.25).astype(np.float16)
    (grad,) = pw.vjp(lambda v: SDPA(q, k, v), v)[1](pw.asarray(seed))
    assert grad.dtype == np.float16
    np.testing.assert_array_equal(grad.numpy(), np.full((4, 1), 2048 + 392 / 16, np.float16))


def test_cached_attention_in_blocks(host, short_blocks):
    seen = np.arange(27) <= np.arange(21)[:, None] + np.array([0, 6]).reshape(2, 1, 1, 1)
    found = F.cached_attention(QUERY, KEY[:, :2], VALUE[:, :2], np.array([0, 6]), RAGGED)
    assert_close(found, SDPA(QUERY, KEY[:, :2], VALUE[:, :2], seen & RAGGED, enable_gqa=True))


@pytest.mark.backends
def test_extreme_scores():
    inf, nan, lowest = np.inf, np.nan, np.finfo(np.float32).min
    scores = np.float32(
        [
            [0, -inf, -1e9, -200, -inf, -inf],  # the huge values get no weight at all
            [-inf] * 5 + [-3e38],
            [lowest] * 6,
            [-3e38, 1, 2, 3, 3e38, 3e38],
            [1, 2, 3, 4, nan, 6],
            [nan] + [-inf] * 5,
            [1, inf, 3, 4, 5, 6],
            [-inf] * 6,
        ]
    )
    values = normal(6, 8) * np.float32([[1], [1e36], [1e36], [1e36], [1], [1]])
    with np.errstate(invalid="ignore"):
        powers = np.exp(scores.astype(np.float64) - scores.max(1, keepdims=True))
        expected = powers / powers.sum(1, keepdims=True) @ values
    np.testing.assert_allclose(pw.softmax(pw.asarray(scores)) @ values, expected, rtol=1e-5)
    expected[-1] = 0
    np.testing.assert_allclose(SDPA(pw.zeros((8, 4)), pw.zeros((6, 4)), values, scores), expected, rtol=1e-5)


def kernels(arrays, device):
    traits = DEVICES[device]._replace(paired=device == "software")
    launches = lower(request_for(arrays), traits).launches
    return [type(launch.shader.template).__name__ for launch in launches]


@pytest.mark.parametrize("device", ["software", "gpu"])
def test_attention_takes_two_draws(device):
    q, k, few = unknown(1, 12, 128, 32), unknown(1, 12, 128, 32), unknown(1, 4, 128, 32)
    for y in (
        SDPA(q, k, k, is_causal=True),
        SDPA(q, few, few, unknown(128, 128), enable_gqa=True),
        pw.softmax(q @ k.mT / 8) @ k,
    ):
        assert kernels([y], device) == ["Matmul", "SoftmaxMatmul"]
    for weights in (pw.softmax(q @ k.mT, -2), pw.softmax(q @ k.mT) * 2):
        assert "SoftmaxMatmul" not in kernels([weights @ k], device)
    weights = pw.softmax(q @ k.mT)
    assert "SoftmaxMatmul" not in kernels([weights @ k, weights], device)


def memory_of(attend, length):
    """The most bytes in use at once."""
    inputs = [pw.asarray(normal(2, length, 4, seed=seed)) for seed in range(3)]
    if pw.info()["backend"] == "numpy":
        tracemalloc.start()
        results = attend(*inputs)
        for result in results:  # one at a time, which is the harder case
            result.numpy()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak
    gc.collect()
    pw.set_memory_limit(0)
    pw.set_memory_limit(None)
    before = pw.stats()["gpu_bytes"]
    core.read(attend(*inputs))
    return pw.stats()["gpu_bytes"] - before  # the pool still has all that was used


def masked(*xs):
    return SDPA(*xs, pw.arange(xs[1].shape[1]) % 7 > 0)


def through_torch(*xs):
    from pywebgl import torch

    tensors = [torch.as_tensor(x).requires_grad_() for x in xs]
    loss = torch.nn.functional.scaled_dot_product_attention(*tensors).square().sum()
    loss.item()
    loss.backward()
    return [pw.asarray(x.grad) for x in tensors]


USES = {
    "forward": lambda *xs: [masked(*xs)],
    "gradient": lambda *xs: pw.grad(energy(masked), (0, 1, 2))(*xs),
    "compiled gradient": lambda *xs: pw.compile(pw.grad(energy(masked), (0, 1, 2)))(*xs)[::-1],
    "causal dropout": lambda *xs: pw.grad(energy(lambda *xs: SDPA(*xs, None, 0.1, True)), (0, 1, 2))(*xs),
    "jvp": lambda *xs: pw.jvp(masked, xs, xs),
    "vmap": lambda *xs: [pw.vmap(SDPA)(*xs)],
    "layer": lambda *xs: nn.MultiheadAttention(4, 1, batch_first=True)(*xs)[:1],
    "cache": lambda *xs: [F.cached_attention(*[x[None] for x in xs], 0)],
    "torch": through_torch,
}


def assert_linear(monkeypatch, use, length):
    monkeypatch.setattr(_blocks, "QUERIES", 64)
    monkeypatch.setattr(_blocks, "FEWEST_SCORES", 0)
    memory_of(USES[use], 8)  # for the imports
    short, long = memory_of(USES[use], length), memory_of(USES[use], 2 * length)
    assert long < 2.4 * short


@pytest.mark.parametrize("use", USES)
def test_memory_grows_with_the_length(monkeypatch, use):
    assert_linear(monkeypatch, use, 256)


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize(
    "use",
    [use if use == "forward" else pytest.param(use, marks=pytest.mark.slow) for use in USES],
)
def test_textures_grow_with_the_length(monkeypatch, use):
    assert_linear(monkeypatch, use, 256)
