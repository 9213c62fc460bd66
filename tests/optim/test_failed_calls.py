"""A call that fails leaves arrays, models and optimisers as they were, and its error is not lost."""

import contextlib
import gc

import numpy as np
import pytest

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim

pytestmark = pytest.mark.one_driver

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(8, 6, 4)).astype(np.float32)
LABELS = RANDOM.integers(0, 3, (8, 6)).astype(np.int32)
BAD = np.int32([0, 1, 3, 0, 1, 2])
assert_equal = np.testing.assert_equal

wraps = pytest.mark.parametrize("wrap", [pw.compile, lambda step: step], ids=["compiled", "plain"])


class Training:
    def __init__(self, wrap):
        pw.random.seed(0)
        self.model = model = nn.Sequential(nn.Linear(4, 5, bias=False), nn.BatchNorm1d(5), nn.Linear(5, 3))
        self.opt = opt = optim.AdamW(model.parameters(), lr=0.1)

        @wrap
        def step(x, labels):
            loss, grads = pw.value_and_grad(lambda m: F.cross_entropy(m(x), labels))(model)
            optim.clip_grad_norm_(grads, 1.0)
            opt.step(grads)
            return loss

        self.step = step

    def on_batch(self, number, bad=False):
        return self.step(pw.asarray(X[number % 8]), pw.asarray(BAD if bad else LABELS[number % 8]))

    def saved(self):
        return pw.save_safetensors(self.model), pw.save_safetensors(self.opt)


def saved_after(wrap, numbers):
    training = Training(wrap)
    for number in numbers:
        training.on_batch(number)
    return training.saved()


@pytest.mark.backends
@wraps
def test_a_bad_label_skips_its_step(wrap):
    training = Training(wrap)
    for number in range(3):
        training.on_batch(number).item()
    before, loss = training.saved(), training.on_batch(3, bad=True)
    for _ in range(2):
        with pytest.raises(IndexError, match="cross_entropy"):
            loss.item()
        assert training.saved() == before
    for number in range(4, 8):
        assert np.isfinite(training.on_batch(number).item())
    assert training.saved() == saved_after(wrap, [0, 1, 2, 4, 5, 6, 7]) != before
    assert training.opt.state_dict()["state.0.step"].item() == 7


@pytest.mark.backends
@wraps
def test_a_bad_label_whose_loss_is_never_read_raises_once(wrap):
    training = Training(wrap)
    for number in range(20):
        training.on_batch(number, bad=number == 3)
    with pytest.raises(IndexError, match=r"cross_entropy.*earlier call, which changed nothing"):
        training.saved()
    assert training.saved() == saved_after(wrap, [0, 1, 2, *range(4, 20)])


@wraps
def test_losses_read_at_the_end_name_only_the_bad_batches(wrap):
    training, failed = Training(wrap), []
    for number, loss in enumerate([training.on_batch(at, bad=at in (3, 40)) for at in range(60)]):
        try:
            loss.item()
        except IndexError:
            failed.append(number)
    assert failed == [3, 40]
    training.saved()


@wraps
def test_a_second_bad_label_is_reported_too(wrap):
    training = Training(wrap)
    for _ in range(2):
        for number in range(20):
            loss = training.on_batch(number, bad=number == 1)
        with pytest.raises(IndexError):
            loss.item()
        assert np.isfinite(loss.item())


@pytest.mark.backends
@wraps
def test_a_bad_index_in_an_argument_skips_the_step(wrap):
    training, rows = Training(wrap), pw.asarray(X)
    training.on_batch(0)
    for index in (1, 8, 2):
        loss = training.step(rows[pw.asarray(index)], pw.asarray(LABELS[index % 8]))
        with pytest.raises(IndexError, match="index") if index == 8 else contextlib.nullcontext():
            loss.item()
    training.on_batch(3)
    found, expected = (map(pw.load_safetensors, x) for x in (training.saved(), saved_after(wrap, range(4))))
    for state, reference in zip(found, expected, strict=True):
        for name, x in state.items():
            np.testing.assert_allclose(x.numpy(), reference[name].numpy(), rtol=1e-4, atol=1e-6)


@pytest.mark.browser
def test_checking_labels_adds_no_draw_for_each_parameter_and_no_read():
    def cost(labels):
        model = nn.Sequential(*(nn.Linear(4, 4) for _ in range(6)))
        opt, x = optim.Adam(model.parameters()), pw.asarray(X[0])
        step = pw.compile(lambda: opt.step(pw.grad(lambda m: F.cross_entropy(m(x), labels))(model)))
        step(), step()
        before = pw.stats()
        step()
        return [pw.stats()[name] - before[name] for name in ("draws", "read_bytes")]

    (unchecked, _), (checked, read) = cost(LABELS[0]), cost(pw.asarray(LABELS[0]))
    assert checked <= unchecked + 2
    assert read == 0


@pytest.mark.backends
@pytest.mark.parametrize(
    "write",
    [
        lambda x, index: x.__setitem__(index, 9),
        lambda x, index: x.__setitem__(slice(2), x[index]),
        lambda x, index: x.__iadd__(x[index].sum()),
        lambda x, index: pw.put_along_axis(x, index, 9, 0),
    ],
    ids=["scatter", "slice", "add", "put"],
)
@wraps
def test_a_write_that_depends_on_a_bad_index_does_not_happen(write, wrap):
    x = pw.asarray([1.0, 2.0, 3.0])
    wrap(lambda x, index: (write(x, index), None)[1])(x, pw.asarray([2, 3]))
    x *= 2
    with pytest.raises(IndexError):
        x.numpy()
    assert_equal(x.numpy(), [2, 4, 6])


@wraps
def test_an_array_filled_inside_the_failed_call_stays_spoilt(wrap):
    weights = pw.asarray([1.0, 2.0])
    opt = optim.SGD([weights], lr=1, weight_decay=0.5)

    def loss_of(w, index):
        picked = pw.zeros(2)
        picked[0] = w[index]
        return picked.sum(), picked

    @wrap
    def step(index):
        grad, picked = pw.grad(loss_of, has_aux=True)(weights, index)
        opt.step(grad)
        return picked

    picked = step(pw.asarray(2))
    for _ in range(2):
        with pytest.raises(IndexError):
            picked.numpy()
    assert_equal(weights.numpy(), [1, 2])


def test_a_failed_call_leaves_random_numbers_alone():
    table = pw.asarray([1.0, 2.0])
    noisy = pw.compile(lambda index: table[index] + pw.random.rand(2))
    noisy(pw.asarray([2, 0]))
    assert pw.random.rand(2).numpy().shape == (2,)


@pytest.mark.parametrize("differentiated", [False, True])
def test_an_exception_in_a_later_layer_leaves_earlier_statistics(differentiated):
    model = nn.Sequential(nn.BatchNorm1d(4), nn.Linear(5, 1))
    before = pw.save_safetensors(model)
    with pytest.raises(ValueError, match="5"):
        pw.grad(lambda m: m[1](m[0](X[0])).sum())(model) if differentiated else model(X[0])
    assert pw.save_safetensors(model) == before


@contextlib.contextmanager
def memory_limit(limit):
    gc.collect()
    pw.set_memory_limit(limit)
    try:
        yield
    finally:
        pw.set_memory_limit(None)


@pytest.mark.browser
@pytest.mark.parametrize("call", ["compiled", "plain", "forward", "function"])
def test_a_batch_that_does_not_fit_leaves_the_statistics(call):
    model = nn.Sequential(nn.BatchNorm2d(3), nn.Conv2d(3, 64, 3), nn.BatchNorm2d(64))
    opt = optim.SGD(model.parameters(), momentum=0.9)

    def step(x):
        loss, grads = pw.value_and_grad(lambda m: m(x).mean())(model)
        opt.step(grads)
        return loss

    run = {
        "compiled": pw.compile(step),
        "plain": step,
        "forward": lambda x: model(x).mean(),
        "function": lambda x: F.batch_norm(model[1](x), *list(model[2].buffers())[:2], training=True).mean(),
    }[call]
    with memory_limit(2**26):
        before = pw.save_safetensors(model), pw.save_safetensors(opt)
        with pytest.raises(MemoryError):
            run(pw.asarray(np.ones((64, 3, 128, 128), np.float32))).item()
        assert (pw.save_safetensors(model), pw.save_safetensors(opt)) == before
        assert np.isfinite(run(pw.asarray(X.reshape(4, 3, 4, 4))).item())
        assert pw.save_safetensors(model) != before[0]


@pytest.mark.browser
def test_a_batch_that_does_not_fit_leaves_weights_that_are_updated_by_hand():
    weight = pw.ones((64, 3, 3, 3))
    slope = pw.grad(lambda w, x: pw.square(F.conv2d(x, w)).mean())
    with memory_limit(2**26):
        with pytest.raises(MemoryError):
            weight -= 0.1 * slope(weight, pw.asarray(np.ones((64, 3, 128, 128), np.float32)))
        np.testing.assert_array_equal(weight.numpy(), 1)


def test_a_compiled_write_inside_a_failed_call_is_undone():
    count = pw.zeros(2)

    @pw.compile
    def advance():
        count[...] += 1

    class Failing(nn.Module):
        def forward(self):
            advance()
            raise KeyError

    with pytest.raises(KeyError):
        Failing()()
    advance()
    assert count.tolist() == [1, 1]


def test_a_refused_rate_changes_no_group():
    class Apart(optim.lr_scheduler.LRScheduler):
        def get_lr(self):
            return [0.5, -1]

    schedule = Apart(optim.SGD([{"params": pw.ones(1)}, {"params": pw.ones(1)}], lr=1))
    with pytest.raises(ValueError, match="lr must be"):
        schedule.step()
    assert (schedule.last_epoch, schedule.get_last_lr()) == (0, [1, 1])
