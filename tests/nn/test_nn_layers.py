"""Values, gradients and state of the layers without windows, against PyTorch."""

import numpy as np
import pytest
from against_torch import assert_close, check, labels, normal

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn

pytestmark = pytest.mark.backends

KINKS = np.float32([[-6, -3, -1, 0, 1], [3, 6, 1e-3, -1e-3, 0.5]])


@pytest.mark.parametrize(
    "layer",
    [
        "ReLU()",
        "ReLU6()",
        "Hardtanh(-1, 3)",
        "LeakyReLU(0.2)",
        "PReLU()",
        "PReLU(5)",
        "ELU(0.7)",
        "CELU(2)",
        "SELU()",
        "GELU()",
        "GELU('tanh')",
        "Sigmoid()",
        "Tanh()",
        "SiLU()",
        "Mish()",
        "Softplus(2, 5)",
        "LogSigmoid()",
        "Softsign()",
        "Hardsigmoid()",
        "Hardswish()",
        "GLU(0)",
        "Softmax(1)",
        "LogSoftmax(0)",
    ],
)
def test_activation(host, layer):
    for spread in (2, 200):
        check(host, f"nn.{layer}", np.concatenate([KINKS, normal(6, 5) * spread]))


@pytest.mark.parametrize("layer", ["ReLU()", "ReLU6()", "LeakyReLU()", "ELU()", "Softplus()"])
def test_activation_of_nan_and_infinities(host, layer):
    check(host, f"nn.{layer}", np.float32([np.nan, np.inf, -np.inf, 1, -1]), gradients=False)


@pytest.mark.parametrize("alpha", [1, 2.0, 1e-7, 1e20])
def test_leaky_relu_slopes(alpha):
    x = np.float32([-2, -0.5, 0, 3])
    np.testing.assert_allclose(nn.LeakyReLU(alpha)(pw.asarray(x)), np.where(x > 0, x, x * alpha), rtol=1e-6)


def test_inplace_writes_to_the_input(host):
    check(
        host, "lambda x: (y := x * 2, F.relu(y, inplace=True), F.leaky_relu(y - 1, 0.1, True))", normal(3, 5)
    )


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        ("nn.Linear(7, 5)", (3, 7)),
        ("nn.Linear(7, 5)", (7,)),
        ("nn.Linear(7, 5, bias=False)", (2, 9, 7)),
        (
            "nn.Sequential(nn.Flatten(), nn.Identity(3), nn.Linear(12, 6), nn.Unflatten(1, (2, -1)))",
            (2, 3, 4),
        ),
        ("nn.BatchNorm1d(5)", (6, 5)),
        ("nn.BatchNorm1d(5, momentum=None, affine=False)", (3, 5, 7)),
        ("nn.BatchNorm2d(5)", (3, 5, 4, 7)),
        ("nn.BatchNorm2d(5, eps=0.1).eval()", (3, 5, 4, 7)),
        ("nn.BatchNorm2d(5, track_running_stats=False).eval()", (3, 5, 4, 7)),
        ("nn.BatchNorm3d(2, momentum=0.3)", (2, 2, 3, 4, 5)),
        ("nn.InstanceNorm1d(3)", (3, 6)),
        ("nn.InstanceNorm2d(3, affine=True, track_running_stats=True)", (2, 3, 4, 5)),
        ("nn.InstanceNorm3d(3, track_running_stats=True).eval()", (2, 3, 2, 4, 5)),
        ("nn.GroupNorm(2, 6)", (3, 6, 4, 5)),
        ("nn.LayerNorm(7)", (2, 3, 7)),
        ("nn.LayerNorm((3, 7), bias=False)", (2, 3, 7)),
        ("nn.RMSNorm(7)", (2, 3, 7)),
        ("nn.Dropout().eval()", (2, 3)),
        ("lambda x: (F.normalize(x), F.normalize(x, 1, 0), F.cosine_similarity(x, x[:1] + 1))", (4, 6)),
    ],
)
def test_layer(host, layer, shape):
    check(host, layer, normal(*shape) * 2 + 1)


def test_norm_of_values_far_from_zero(host):
    check(host, "nn.LayerNorm(64)", normal(3, 64) + 100)


def test_batch_norm_updates_its_statistics_under_compile(host):
    call = "lambda f, x: (f(x), f(x * 2 + 1))"
    check(host, "nn.BatchNorm2d(5, momentum=None)", normal(3, 5, 4, 7), call=call, compiled=True)


@pytest.mark.parametrize("layer", ["nn.Embedding(6, 5)", "nn.Embedding(6, 5, padding_idx=-2)"])
def test_embedding(host, layer):
    check(host, layer, labels(6, 3, 7))


def test_one_hot(host):
    check(host, "lambda i: (F.one_hot(i), F.one_hot(i, 9))", labels(6, 3, 7), gradients=False)


def test_dropout_scales_what_it_keeps_and_draws_afresh_under_compile():
    pw.random.seed(0)
    layer, x = nn.Dropout(0.25), pw.ones((100, 100))
    step = pw.compile(pw.value_and_grad(lambda x: ((y := layer(x)).sum(), y), has_aux=True))
    ((_, first), slope), ((_, second), _) = step(x), step(x)
    first, second = first.numpy(), second.numpy()
    np.testing.assert_allclose(np.unique(first), [0, 4 / 3])
    np.testing.assert_array_equal(slope, first)
    assert abs((first == 0).mean() - 0.25) < 0.02 and abs((first != second).mean() - 0.375) < 0.02
    layer.eval()
    np.testing.assert_array_equal(step(x)[0][1], 1)
    np.testing.assert_array_equal(F.dropout(x, 1), 0)


def test_channel_dropout_drops_whole_channels():
    pw.random.seed(0)
    y = nn.Dropout2d()(pw.ones((20, 30, 2, 3))).numpy().reshape(600, 6)
    assert (y == y[:, :1]).all() and 250 < (y[:, 0] == 2).sum() < 350 and set(y.flat) == {0, 2}


SCORES, PROBABILITIES = normal(6, 5) * 3, 1 / (1 + np.exp(-normal(6, 5, seed=1)))
WEIGHTS = "array([0.5, 1, 2, 0.1, 3])"


@pytest.mark.parametrize(
    ("loss", "x", "target"),
    [
        ("MSELoss()", SCORES, PROBABILITIES),
        ("L1Loss(reduction='sum')", SCORES.round(), PROBABILITIES.round()),
        ("HuberLoss('none', 2.0)", SCORES, PROBABILITIES),
        ("SmoothL1Loss(beta=0.5)", SCORES, PROBABILITIES),
        ("KLDivLoss(reduction='batchmean')", SCORES, PROBABILITIES),
        ("KLDivLoss(reduction='sum', log_target=True)", SCORES, -PROBABILITIES),
        (f"BCELoss({WEIGHTS})", PROBABILITIES, PROBABILITIES[::-1]),
        ("BCEWithLogitsLoss()", SCORES.round() * 100, PROBABILITIES),
        (f"BCEWithLogitsLoss({WEIGHTS}, pos_weight={WEIGHTS} + 1, reduction='none')", SCORES, PROBABILITIES),
        ("CrossEntropyLoss()", SCORES * 100, labels(5, 6)),
        ("CrossEntropyLoss()", SCORES, np.int32([0, -100, 4, 2, -100, 1])),
        ("CrossEntropyLoss()", SCORES[0], np.int32(3)),
        (
            f"CrossEntropyLoss({WEIGHTS}, ignore_index=2, label_smoothing=0.2)",
            normal(3, 5, 4),
            labels(5, 3, 4),
        ),
        (f"CrossEntropyLoss({WEIGHTS}, label_smoothing=0.2)", SCORES, PROBABILITIES),
        (f"NLLLoss({WEIGHTS}, reduction='none')", normal(2, 5, 3, 4), labels(5, 2, 3, 4)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_loss(host, loss, x, target):
    check(host, f"nn.{loss}", x, target)


def test_losses_at_the_edges(host):
    check(host, "lambda p: F.binary_cross_entropy(p, array([0, 1, 1, 0]))", np.float32([0, 1, 0, 1]))
    check(host, "F.cross_entropy", np.float32([[0, -np.inf, 1], [-np.inf, 2, 2]]), np.int32([0, 2]))


@pytest.mark.parametrize("wrong", [5, -1])
def test_a_label_out_of_range_is_an_error(wrong):
    target, scores = np.int32([0, 1, wrong, 2, 3, 4]), pw.asarray(SCORES)
    with pytest.raises(IndexError, match=f"cross_entropy: the target holds an index outside 0 to 4: {wrong}"):
        F.cross_entropy(scores, target)
    with pytest.raises(IndexError, match="cross_entropy"):
        pw.compile(pw.grad(F.cross_entropy))(scores, target).numpy()
    with pytest.raises(IndexError, match="embedding"):
        nn.Embedding(5, 3)(pw.asarray(target)).numpy()


OWN_RULES = [
    "F.layer_norm(x, (6,))",
    "F.scaled_dot_product_attention(x, x, x)",
    "F.interpolate(x, 9, mode='linear')",
    "F.binary_cross_entropy(F.sigmoid(x), F.sigmoid(x * 0), reduction='none')",
]


def torch_second_gradient(expression, x):
    import torch

    x = torch.from_numpy(x).requires_grad_()
    loss = (eval(expression, {"F": torch.nn.functional, "x": x}) ** 3).sum()
    (slope,) = torch.autograd.grad(loss, x, create_graph=True)
    return torch.autograd.grad((slope * slope).sum(), x)[0].numpy()


@pytest.mark.slow
@pytest.mark.parametrize("expression", OWN_RULES)
def test_functions_with_their_own_gradient_differentiate_twice(host, expression):
    x = normal(2, 3, 6)
    slope = pw.grad(lambda x: (eval(expression, {"F": F, "x": x}) ** 3).sum())
    second = pw.grad(lambda x: (slope(x) ** 2).sum())(pw.asarray(x))
    assert_close(second, host(torch_second_gradient, expression, x))


def test_float16_statistics_do_not_overflow():
    x = (normal(2, 4, 50) * 1000).astype(np.float16)
    wide = x.astype(np.float32)
    y = F.layer_norm(pw.asarray(x), 50)
    assert y.dtype == pw.float16
    standardized = (wide - wide.mean(2, keepdims=True)) / wide.std(2, keepdims=True)
    assert_close(y, standardized, tolerance=1e-3)  # float16 has 11 bits
    np.testing.assert_array_equal(F.avg_pool1d(pw.full((1, 4), 60000, pw.float16), 4), [[60000]])
