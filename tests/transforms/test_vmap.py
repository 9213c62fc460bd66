"""`vmap`, against loops in NumPy and PyTorch. Random graphs and every gradient rule are batched elsewhere."""

import numpy as np
import pytest
from gradient_check import assert_within_range, samples

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn


def test_axes_of_arguments_and_results():
    a, b, c = samples([(3, 4), (4, 3), (4,)])

    def f(tree, scale, *, shift):
        return {"y": tree["a"] * tree["b"] * scale + shift, "same": tree["c"], "one": 1.0, "none": None}

    out = pw.vmap(f, ({"a": 0, "b": -1, "c": None}, None), {"y": 1, "same": None, "one": 0, "none": 0})(
        {"a": a, "b": b, "c": c}, 2, shift=a[:, 0]
    )
    np.testing.assert_allclose(out["y"], (a * b.T * 2 + a[:, :1]).T, rtol=1e-6)
    np.testing.assert_array_equal(out["same"], c)
    np.testing.assert_array_equal(out["one"], [1, 1, 1])
    assert out["none"] is None


@pytest.mark.backends
@pytest.mark.parametrize("prepare", [lambda f: f, pw.compile], ids=["plain", "compiled"])
def test_nested_with_a_closure(prepare):
    xs, ys = samples([(5, 3), (4, 3)])
    distances = prepare(lambda xs, ys: pw.vmap(lambda x: pw.vmap(lambda y: pw.sum((x - y) ** 2))(ys))(xs))
    for scale in (1, 2):
        np.testing.assert_allclose(
            distances(xs * scale, ys), ((xs[:, None] * scale - ys) ** 2).sum(-1), rtol=1e-5
        )


def test_around_a_compiled_function():
    (x,) = samples([(3, 4)])
    np.testing.assert_allclose(
        pw.vmap(pw.compile(lambda row: row - row.max()))(x), x - x.max(1, keepdims=True)
    )


def test_timestamps_keep_their_digits():
    times = 1_700_000_000_000 + np.arange(6, dtype=np.int64).reshape(2, 3)
    found = pw.vmap(lambda row: (row / 1000).std())(times)
    np.testing.assert_allclose(found, (times / 1000).std(1), rtol=1e-6)


def test_no_examples():
    assert pw.vmap(lambda x: x @ x.T)(pw.zeros((0, 2, 3))).numpy().shape == (0, 2, 2)


def test_a_long_function():
    def f(x):
        for _ in range(3000):
            x = x + 1
        return x

    np.testing.assert_array_equal(pw.vmap(f)(pw.arange(2.0)), [3000, 3001])


@pytest.mark.backends
def test_each_example_writes_at_its_own_place():
    def f(row, at):
        row[at] = -1
        return row[at - 1]

    x = pw.asarray(np.arange(12.0).reshape(3, 4))
    np.testing.assert_array_equal(pw.vmap(f)(x, pw.asarray([2, 0, -1])), [1, 7, 10])
    np.testing.assert_array_equal(x, [[0, 1, -1, 3], [-1, 5, 6, 7], [8, 9, 10, -1]])


@pytest.mark.parametrize("transform", [lambda f: f, pw.grad], ids=["value", "gradient"])
def test_one_bad_index_raises(transform):
    pick = pw.vmap(transform(lambda row, at: pw.take(row * row, at)))
    x = pw.ones((3, 4))
    assert pick(x, pw.asarray([0, 3, -4])).numpy().any()
    with pytest.raises(IndexError):
        pick(x, pw.asarray([0, 4, 1])).numpy()


def test_stop_gradient_holds():
    slopes = pw.grad(lambda xs: pw.vmap(lambda x: x * pw.stop_gradient(x))(xs).sum())(pw.asarray([2.0, 3.0]))
    np.testing.assert_array_equal(slopes, [2, 3])


@pytest.mark.parametrize("prepare", [lambda f: f, pw.compile], ids=["plain", "compiled"])
def test_examples_draw_their_own_random_numbers(prepare):
    draw = prepare(pw.vmap(pw.vmap(lambda: pw.random.random(4), axis_size=3), axis_size=2))
    assert len(np.unique([draw().numpy(), draw().numpy()])) == 48


@pytest.mark.parametrize("prepare", [lambda f: f, pw.compile], ids=["plain", "compiled"])
def test_a_write_to_a_shared_array_is_refused_and_undone(prepare):
    norm = nn.BatchNorm1d(3)
    with pytest.raises(RuntimeError, match="all examples share"):
        prepare(pw.vmap(norm))(pw.ones((2, 4, 3)))
    np.testing.assert_array_equal(norm.running_mean, 0)
    assert int(norm.num_batches_tracked) == 0


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: pw.vmap(pw.add)(x, x.T), ValueError, r"one size, and have \[2, 3\]"),
        (lambda x: pw.vmap(pw.add)(x, 1), ValueError, "a scalar has no axis"),
        (lambda x: pw.vmap(pw.add, (0,))(x, x), ValueError, "in_axes has 1 items where the values have 2"),
        (lambda x: pw.vmap(pw.sin, None)(x), ValueError, "no argument is mapped"),
        (lambda x: pw.vmap(pw.sin, 2)(x), np.exceptions.AxisError, "vmap"),
        (lambda x: pw.vmap(pw.sin, 0, None)(x), ValueError, "differs between the examples"),
        (lambda x: pw.vmap(lambda m, row: m(row))(nn.ReLU(), x), TypeError, "give None for it"),
        (lambda x: pw.vmap(lambda row: row if row[0] > 0 else -row)(x), RuntimeError, "while pw.vmap traces"),
        (lambda x: pw.vmap(x), TypeError, "takes a function"),
    ],
)
def test_mistakes(call, error, words):
    with pytest.raises(error, match=words):
        call(pw.ones((2, 3)))


@pytest.mark.browser
@pytest.mark.one_driver
def test_a_kernel_of_ones_own():
    doubled = pw.kernel("return 2.0 * x(i);", index="i", inputs=["x"])
    (x,) = samples([(3, 5)])
    np.testing.assert_array_equal(pw.vmap(doubled)(x), 2 * x)


def cnn(nn):
    return nn.Sequential(
        *(nn.Conv2d(1, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(4, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(32, 5)),
    )


def torch_per_sample(x, labels):
    import torch

    torch.manual_seed(0)
    model = cnn(torch.nn)
    rows = [
        torch.autograd.grad(
            torch.nn.functional.cross_entropy(model(one[None]), label[None]), model.parameters()
        )
        for one, label in zip(torch.tensor(x), torch.tensor(labels), strict=True)
    ]
    weights = {name: x.numpy() for name, x in model.state_dict().items()}
    return weights, [torch.stack(column).numpy() for column in zip(*rows, strict=True)]


@pytest.mark.backends
@pytest.mark.one_driver
def test_per_sample_gradients_take_about_the_draws_of_one_batch(host):
    (x,), labels = samples([(16, 1, 8, 8)]), np.arange(16, dtype=np.int64) % 5
    weights, right = host(torch_per_sample, x, labels)
    model = cnn(nn)
    model.load_state_dict(weights)
    slopes = pw.grad(lambda m, x, labels: F.cross_entropy(m(x), labels))
    per_sample = pw.compile(pw.vmap(lambda x, label: slopes(model, x[None], label[None])))
    whole = pw.compile(lambda x, labels: slopes(model, x, labels))
    assert_within_range([g.numpy() for g in per_sample(x, labels).values()], right)
    if pw.ones(1).device == "webgl":
        whole(x, labels)
        counts = [pw.stats()["draws"]]
        for function in (whole, per_sample):
            function(x, labels)
            counts.append(pw.stats()["draws"])
        of_one_batch, of_each_sample = np.diff(counts)
        assert of_each_sample <= 1.25 * of_one_batch
