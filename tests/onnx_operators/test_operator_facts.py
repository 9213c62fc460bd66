"""Known values, random operators and refusals."""

import math

import numpy as np
import pytest
from single_nodes import f32, floats, i32, i64, model_of, node

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl.onnx import InferenceSession

pytestmark = pytest.mark.backends


@pytest.fixture
def load(host):
    return lambda node, constant=False: InferenceSession(host(model_of, node, constant))


@pytest.fixture
def run(load):
    def run_node(*arguments, **attributes):
        single = node(*arguments, **attributes)
        return load(single).run(None, single.feeds)[0]

    return run_node


def test_same_upper_pads_after(run):
    x, ones = f32(np.arange(16).reshape(1, 1, 4, 4)), f32(np.ones((1, 1, 3, 3)))
    assert run("Conv", 11, x, ones, strides=[2, 2], auto_pad="SAME_UPPER").tolist() == [
        [[[45, 39], [66, 50]]]
    ]


@pytest.mark.parametrize("length", [4099, 1200])
def test_long_transforms_are_accurate(run, length):
    """NumPy is the oracle: onnxruntime is off by 1e-2 at lengths that are not powers of two."""
    x = floats(2, length, 2)
    y = run("DFT", 20, x)
    np.testing.assert_allclose(y @ [1, 1j], np.fft.fft(x @ [1, 1j]), atol=3e-4)


def test_a_flat_frame_has_the_small_terms_of_its_window(load):
    """Kokoro takes Atan(imaginary / real) of each, and a negative mean must lie above the branch cut."""
    window = f32(np.hanning(21)[:20])
    x = f32([[-0.13238296] * 40, [-0.02944175] * 40, -0.3 + floats(40) / 10])
    (y,) = load(node("STFT", 17, x, i64(5), window), constant=True).run(None, {})
    frames = np.lib.stride_tricks.sliding_window_view(x.astype(float), 20, axis=1)[:, ::5]
    expected = np.fft.rfft(frames * window)
    np.testing.assert_allclose(y[:2] @ [1, 1j], expected[:2], rtol=1e-4)
    np.testing.assert_allclose(y[2] @ [1, 1j], expected[2], atol=1e-6)
    assert (y[..., 0, 1] > 0).all()


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64])
@pytest.mark.parametrize("count", [3, 100, 70_000])
def test_an_integer_mean_is_exact_though_its_sum_overflows(run, dtype, count):
    low, high = (0, 2**32) if dtype == np.uint32 else (-(2**31), 2**31)
    x = np.random.default_rng(count).integers(low, high, (5, count), np.int64)
    x[0], x[1], x[2], x[3] = 1_700_000_000, low, high - 1, np.minimum(x[3], low // 2 + 7)
    expected = [abs(total) // count * (-1 if total < 0 else 1) for total in x.sum(1).tolist()]
    assert run("ReduceMean", 13, x.astype(dtype), axes=[1], keepdims=0).tolist() == expected


def test_other_integer_reductions_survive_large_sums(run):
    large = np.full((2, 100), 1_700_000_000, np.int32) * i32([[1], [-1]])
    assert run("ReduceLogSum", 13, large[0]).tolist() == [25]
    assert run("ReduceLogSumExp", 13, large, axes=[1]).tolist() == [[1_700_000_004], [-1_699_999_995]]
    rows = [[3, 4], [0, 0], [1, 1], [2**24 + 1, 0], [300_000, -400_000], [4_000_000, 2828], [4_000_000, 2829]]
    assert run("ReduceL2", 13, i32(rows), axes=[1], keepdims=0).tolist() == [
        math.isqrt(a * a + b * b) for a, b in rows
    ]
    scattered = run("ScatterElements", 29, large[0, :2], i32([0, 0]), large[0, :2] + 3, reduction="mean")
    assert scattered.tolist() == [1_700_000_002, 1_700_000_000]


def by_torch(name, x, settings):
    import torch

    x = torch.tensor(x, dtype=torch.float64, requires_grad=True)
    y = getattr(torch.nn.functional, name)(x, **settings)
    return y.detach().numpy(), torch.autograd.grad(y.sum(), x)[0].numpy()


@pytest.mark.parametrize(
    ("operator", "name", "settings"),
    [
        *[
            (name, name.lower(), {})
            for name in ("Elu", "Selu", "Celu", "Relu", "Mish", "Softplus", "Softsign")
        ],
        *[("Gelu", "gelu", {"approximate": form}) for form in ("none", "tanh")],
        ("LeakyRelu", "leaky_relu", {}),
        ("HardSwish", "hardswish", {}),
        ("Swish", "silu", {}),
    ],
)
def test_activations_and_their_gradients_are_those_of_nn(host, load, operator, name, settings):
    x = f32([-100, -6, -1, 0, 0.5, 6, 100])
    session = load(node(operator, 24, x, **settings))

    def apply(x):
        return session.run(None, {"x0": x}, device_outputs=True)[0]

    y, slope = apply(x).numpy(), pw.grad(lambda x: apply(x).sum())(pw.asarray(x)).numpy()
    np.testing.assert_allclose(y, getattr(F, name)(x, **settings).numpy(), rtol=2e-7)
    expected = host(by_torch, name, x, settings)
    np.testing.assert_allclose(y, expected[0], rtol=1e-4, atol=1e-14)
    np.testing.assert_allclose(slope, expected[1], rtol=1e-4, atol=1e-6)


def test_random_operators_have_their_distributions(run):
    pw.random.seed(0)
    count = 20_000
    zeros, margin = np.zeros(count, np.float32), 4 / count**0.5  # four standard errors of a unit variance
    for y in run("RandomNormalLike", 7, zeros, mean=3.0), run("RandomNormal", 7, shape=[count], mean=3.0):
        np.testing.assert_allclose([y.mean(), y.std()], [3, 1], atol=margin)
    bounds = {"low": 2.0, "high": 4.0}
    for y in run("RandomUniformLike", 7, zeros, **bounds), run("RandomUniform", 7, shape=[count], **bounds):
        np.testing.assert_allclose([y.min(), y.mean(), y.max()], [2, 3, 4], atol=margin)
    assert run("Bernoulli", 15, zeros + 0.2).mean() == pytest.approx(0.2, abs=margin / 2)
    kept = run("Dropout", 13, zeros + 1, f32(0.75), np.array(True))
    assert set(kept.tolist()) == {0, 4} and (kept > 0).mean() == pytest.approx(0.25, abs=margin / 2)
    classes = run("Multinomial", 7, f32([[0, -np.inf, np.log(3)]]), sample_size=count)
    np.testing.assert_allclose(np.bincount(classes[0]) / count, [0.25, 0, 0.75], atol=margin / 2)


def test_noise_is_not_folded_into_a_constant(load):
    session = load(node("RandomNormalLike", 7, floats(8)), constant=True)
    first, second, third = (tuple(session.run(None, {})[0]) for _ in range(3))
    assert len({first, second, third}) == 3


@pytest.mark.parametrize(
    "single",
    [
        node("GatherElements", 13, floats(2, 3), i64([[3]]), axis=1),
        node("GatherND", 13, floats(2, 3), i64([[0, -4]])),
        node("ScatterND", 13, floats(2, 3), i64([[2]]), floats(1, 3)),
        node("NegativeLogLikelihoodLoss", 13, floats(2, 3), i64([0, -1])),
        node("TensorScatter", 24, floats(1, 4, 2), floats(1, 2, 2), i64([3])),
    ],
    ids=lambda single: single.operator,
)
def test_an_index_out_of_range_raises(load, single):
    with pytest.raises(IndexError, match=f"{single.operator}.*out of range"):
        load(single).run(None, single.feeds)


@pytest.mark.parametrize("x, to", [(f32([1, 3e9]), 7), (np.uint32([1, 2**31]), 7), (np.int32([1, -1]), 13)])
def test_a_cast_that_needs_64_bits_is_exact(run, x, to):
    y = run("Cast", 13, x, to=to)
    np.testing.assert_array_equal(y, x.astype(np.int64 if to == 7 else np.uint64), strict=True)


@pytest.mark.no_draws
def test_constant_arithmetic_is_exact_in_64_bits(load):
    a, b = [2**62 + 1, -(2**40) - 1], [3, 2**20]
    quotient, remainder = (
        load(node(name, 13, i64(a), i64(b)), True).run(None, {})[0] for name in ("Div", "Mod")
    )
    assert quotient.tolist() == [a[0] // 3, -(2**20)]
    assert remainder.tolist() == [a[0] % 3, 2**20 - 1]


@pytest.mark.no_draws
@pytest.mark.parametrize(
    "single, error, message",
    [
        (node("Resize", 19, floats(4), None, f32([2]), mode="area"), NotImplementedError, "mode='area'"),
        (node("Resize", 19, floats(4), None, f32([-2])), ValueError, "Resize.*not all positive"),
        (node("Resize", 19, floats(4, 4), None, f32([1e6, 1e6])), MemoryError, "Resize.*elements"),
        (node("Cast", 19, floats(4), to=17), NotImplementedError, "float8e4m3fn"),
        (node("Pad", 13, floats(4, 4), i64([1, 1])), ValueError, "Pad.*need 4 pads"),
        (node("Conv", 11, floats(1, 3, 4, 4), floats(2, 2, 3, 3)), ValueError, "Conv.*takes 2 channels"),
        (node("RNN", 14, *[floats(1, 1, 1)] * 3, activations=["Gelu"]), NotImplementedError, "'Gelu'"),
    ],
)
def test_bad_nodes_are_refused_by_name(load, single, error, message):
    with pytest.raises(error, match=message):
        load(single).run(None, single.feeds)
