"""Decoding with a cache, against PyTorch's attention over the whole sequence."""

import numpy as np
import pytest
from against_torch import assert_close, labels, normal

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn


def torch_attention(q, k, v, starts, window, bias):
    """The result, and the gradients of a random sum of it."""
    import torch

    inputs = [torch.from_numpy(x).requires_grad_() for x in (q, k, v, bias)]
    mask = inputs[3]
    if starts is not None:
        age = np.reshape(starts, (-1, 1, 1, 1)) + np.arange(q.shape[2])[:, None] - np.arange(k.shape[2])
        mask = mask.masked_fill(torch.from_numpy((age < 0) | (age >= (window or 10**9))), -np.inf)
    y = torch.nn.functional.scaled_dot_product_attention(*inputs[:3], mask, enable_gqa=True)
    slopes = torch.autograd.grad((y * torch.from_numpy(normal(*y.shape))).sum(), inputs)
    return y.detach().numpy(), [x.numpy() for x in slopes]


def attention_case(count, depth, starts, window):
    q, k, v = normal(2, 6, count, depth) * 3, normal(2, 2, 23, depth), normal(2, 2, 23, depth + 1)
    littered = [k.copy(), v.copy()]
    for item, start in enumerate([] if starts is None else np.broadcast_to(starts, 2)):
        for x in littered:
            x[item, :, start + count :] = np.nan
            x[item, :, : max(0, start + 1 - (window or 99))] = np.inf
    return (q, k, v), littered


CASES = [(1, 8, 0, None), (5, 6, [18, 2], None), (3, 8, [9, 1], 6), (2, 8, None, None)]


@pytest.mark.backends
@pytest.mark.parametrize(("count", "depth", "starts", "window"), CASES)
def test_attention_sees_only_its_keys(host, count, depth, starts, window):
    (q, k, v), littered = attention_case(count, depth, starts, window)
    bias = normal(count, 23) if count == 5 else None
    expected, _ = host(torch_attention, q, k, v, starts, window, normal(count, 23) * (count == 5))
    assert_close(F.cached_attention(q, *littered, starts, bias, window=window), expected, tolerance=1e-5)


@pytest.mark.parametrize(("count", "depth", "starts", "window"), CASES)
def test_gradients_of_attention(count, depth, starts, window):
    (q, k, v), littered = attention_case(count, depth, starts, window)
    _, expected = torch_attention(q, k, v, starts, window, normal(count, 23))

    def loss(q, k, v, bias):
        y = F.cached_attention(q, k, v, starts, bias, window=window)
        return (y * normal(*y.shape)).sum()

    found = pw.grad(loss, (0, 1, 2, 3))(*map(pw.asarray, (q, *littered, normal(count, 23))))
    for slope, wanted in zip(found, expected, strict=True):
        assert_close(slope, wanted, least_range=1)


@pytest.mark.backends
def test_masked_rows_give_zeros_and_nan_spreads():
    q, k, v = normal(1, 1, 3, 6), normal(1, 1, 9, 6), normal(1, 1, 9, 6)
    q[0, 0, 2, 0] = np.nan
    mask = np.zeros((3, 9), bool)
    mask[1:, 5] = True
    expected = [np.zeros(6), v[0, 0, 5], np.full(6, np.nan)]
    assert_close(F.cached_attention(q, k, v, 6, mask)[0, 0], expected, tolerance=1e-6)


def turned(x, angles, interleaved):
    """Each pair as a complex number, times e to the i angle."""
    half, result = angles.shape[-1], x.copy()
    real, imaginary = (
        np.arange(2 * half).reshape(half, 2).T if interleaved else np.arange(2 * half).reshape(2, half)
    )
    product = (x[..., real] + 1j * x[..., imaginary]) * np.exp(1j * angles)
    result[..., real], result[..., imaginary] = product.real, product.imag
    return result


@pytest.mark.backends
@pytest.mark.one_driver
@pytest.mark.parametrize(("half", "interleaved"), [(4, False), (3, True)])
def test_rotary_positions(half, interleaved):
    x, positions, rates = (
        normal(2, 3, 5, 8),
        np.arange(100, 105),
        np.float32(0.5) ** np.arange(half, dtype="f"),
    )
    found = F.rotary_embedding(x, *F.rotary_tables(positions, rates), interleaved)
    assert_close(found, turned(x, positions[:, None] * rates, interleaved))


WIDTH, HEADS, SHARED, DEPTH, WORDS = 64, 4, 2, 16, 40
RATES = np.float32(0.3) ** np.arange(DEPTH // 2, dtype=np.float32)


def matrices(layer):
    shapes = [((HEADS + 2 * SHARED) * DEPTH, WIDTH), (WIDTH, WIDTH), (128, WIDTH), (128, WIDTH), (WIDTH, 128)]
    return [normal(*shape, seed=10 * layer + at) / 8 for at, shape in enumerate(shapes)]


class Decoder(nn.Module):
    """A small Llama."""

    def __init__(self, layers, capacity):
        def packed(matrix):
            return nn.PackedWeight(matrix.shape, matrix, "float32")

        self.table, self.gain, self.rates = (
            packed(normal(WORDS, WIDTH)),
            pw.asarray(normal(WIDTH)),
            pw.asarray(RATES),
        )
        self.layers = nn.ModuleList(nn.ModuleList(map(packed, matrices(at))) for at in range(layers))
        self.cache = nn.KeyValueCache(layers, SHARED, DEPTH, capacity)

    def forward(self, ids, count=None):
        x, length = F.embedding(ids, self.table), ids.shape[1]
        angles = F.rotary_tables(self.cache.positions(length), self.rates)
        for at, (inward, outward, gate, up, down) in enumerate(self.layers):
            heads = F.linear(F.rms_norm(x, WIDTH, self.gain), inward).reshape(1, length, -1, DEPTH)
            q, k, v = pw.split(heads.transpose(0, 2, 1, 3), [HEADS, HEADS + SHARED], axis=1)
            y = self.cache.attend(at, F.rotary_embedding(q, *angles), F.rotary_embedding(k, *angles), v)
            x = x + F.linear(y.transpose(0, 2, 1, 3).reshape(x.shape), outward)
            y = F.rms_norm(x, WIDTH, self.gain)
            x = x + F.linear(F.silu(F.linear(y, gate)) * F.linear(y, up), down)
        self.cache.advance(length if count is None else count)
        return F.linear(x, self.table)


def whole_sequence(ids, layers):
    def norm(x):
        return x / np.sqrt((x * x).mean(-1, keepdims=True)) * normal(WIDTH)

    x, angles = normal(WORDS, WIDTH)[ids], np.arange(ids.shape[1])[:, None] * RATES
    for inward, outward, gate, up, down in map(matrices, range(layers)):
        heads = (norm(x) @ inward.T).reshape(*ids.shape, -1, DEPTH).transpose(0, 2, 1, 3)
        q, k, v = np.split(heads, [HEADS, HEADS + SHARED], axis=1)
        y, _ = torch_attention(
            turned(q, angles, False), turned(k, angles, False), v, 0, None, np.zeros(1, "f")
        )
        x = x + y.transpose(0, 2, 1, 3).reshape(x.shape) @ outward.T
        x = x + (norm(x) @ gate.T / (1 + np.exp(-norm(x) @ gate.T)) * (norm(x) @ up.T)) @ down.T
    return x @ normal(WORDS, WIDTH).T


@pytest.mark.backends
@pytest.mark.one_driver
def test_a_padded_chunk_then_tokens_with_growth_and_a_rewind(host):
    ids, model = labels(WORDS, 1, 12), Decoder(2, capacity=8)
    expected, step = host(whole_sequence, ids, 2), pw.compile(model)
    assert_close(step(ids[:, :8], np.array(5, np.int32))[:, :5], expected[:, :5])
    for at in [*range(5, 12), 7, 8]:
        model.cache.reserve(at + 1)
        if at == 7:
            model.cache.seek(7)
        assert_close(step(ids[:, at : at + 1]), expected[:, at : at + 1])
    assert (model.cache.capacity, model.cache.position.item()) == (16, 9)


@pytest.mark.parametrize("wrap", [lambda model: model, pw.compile])
def test_a_step_that_fails_changes_nothing(wrap):
    ids, model = labels(WORDS, 1, 4), Decoder(2, capacity=3)
    expected, step = whole_sequence(ids, 2), wrap(model)
    step(ids[:, :2])
    with pytest.raises(IndexError, match="outside 0 to 39"):
        step(pw.asarray([[WORDS]])).numpy()
    assert_close(step(ids[:, 2:3]), expected[:, 2:3])
    with pytest.raises(IndexError, match="do not fit in a cache of 3"):
        step(ids[:, 3:]).numpy()
    model.cache.reserve(4)
    assert_close(step(ids[:, 3:]), expected[:, 3:])


def test_a_step_that_returns_nothing_still_reports_an_overflow():
    ids, model = labels(WORDS, 1, 5), Decoder(2, capacity=3)
    read = pw.compile(lambda ids: [model(ids)].clear())
    read(ids[:, :2])
    read(ids[:, 2:4])
    model.cache.reserve(5)
    with pytest.raises(IndexError, match="do not fit in a cache of 3"):
        model(ids[:, 4:]).numpy()


def cost_of_a_token(layers, inside_a_module):
    model, token = Decoder(layers, capacity=4096), pw.asarray(labels(WORDS, 1, 1))
    step = pw.compile(model)
    if inside_a_module:
        outer = nn.Module()
        outer.forward, step = step, outer
    step(token).numpy()
    step(token).numpy()
    before = pw.stats()
    for _ in range(4):
        step(token).numpy()
    return {name: (count - before[name]) / 4 for name, count in pw.stats().items()}


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("inside_a_module", [False, True])
def test_a_token_takes_twelve_draws_a_layer_and_compiles_nothing(inside_a_module):
    two, three = cost_of_a_token(2, inside_a_module), cost_of_a_token(3, inside_a_module)
    assert three["draws"] - two["draws"] <= 12 and two["draws"] <= 2 * 12 + 14
    assert three["programs"] == three["uploaded_bytes"] == 0 and three["gpu_bytes"] < 1000


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("cache.attend(0, x, x[:, :1], x)", ValueError, "do not fit a cache"),
        ("cache.attend(0, *[normal(1, 2, 5, 8)] * 3)", IndexError, "call reserve"),
        ("cache.seek(5)", IndexError, "outside a cache of 4"),
        ("cache.advance(1.5)", TypeError, "one integer"),
        ("pw.compile(lambda: cache.reserve(9))()", RuntimeError, "cannot grow"),
        ("F.cached_attention(x, x, x, 1).numpy()", IndexError, "do not fit"),
        ("F.cached_attention(x, x, x, None, window=2)", ValueError, "needs a position"),
        ("F.rotary_embedding(x, x, x)", ValueError, "do not turn pairs"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        eval(call, {**globals(), "cache": nn.KeyValueCache(1, 2, 8, 4), "x": normal(1, 2, 3, 8)})


@pytest.mark.browser
@pytest.mark.one_driver
def test_one_row_is_normalised_in_one_draw():
    for width in 37, 1022:
        row, before = normal(1, width), pw.stats()["draws"]
        assert_close(F.rms_norm(row, width), row / np.sqrt((row * row).mean()), tolerance=1e-6)
        assert pw.stats()["draws"] - before == 1


@pytest.mark.backends
@pytest.mark.one_driver
def test_a_cache_of_halves(host):
    q, k, v = normal(1, 4, 3, 8), normal(1, 2, 3, 8), normal(1, 2, 3, 8, seed=1)
    rounded = [x.astype(np.float16).astype(np.float32) for x in (k, v)]
    expected, _ = host(torch_attention, q, *rounded, 0, None, np.zeros(1, np.float32))
    found = nn.KeyValueCache(1, 2, 8, dtype=pw.float16).attend(0, q, k, v)
    assert found.dtype == pw.float32
    assert_close(found, expected, tolerance=1e-5)
