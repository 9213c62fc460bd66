"""Forward, backward, update, batch-norm statistics and dropout, as one replay."""

import gc

import numpy as np
import pytest

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim
from pywebgl._lazy.node import Node

X = np.random.default_rng(0).normal(size=(8, 4)).astype(np.float32)
LABELS = np.arange(8, dtype=np.int32) % 3


def training(wrap):
    pw.random.seed(0)
    model = nn.Sequential(nn.Linear(4, 8, bias=False), nn.BatchNorm1d(8), nn.Dropout(0.3), nn.Linear(8, 3))
    opt = optim.Adam(model.parameters(), lr=0.01)
    schedule, traces = optim.lr_scheduler.CosineAnnealingLR(opt, 2000), []

    @wrap
    def step(x, labels):
        traces.append(1)
        loss, grads = pw.value_and_grad(lambda m: F.cross_entropy(m(x), labels))(model)
        opt.step(grads)
        return loss

    def run(count):
        for _ in range(count):
            loss = step(pw.asarray(X), pw.asarray(LABELS))
            schedule.step()
        return loss

    return model, run, traces


@pytest.mark.backends
def test_a_replay_equals_plain_steps():
    states = []
    for wrap, calls in [(pw.compile, 1), (lambda step: step, 4)]:
        model, run, traces = training(wrap)
        run(4)
        assert len(traces) == calls
        states.append({name: x.numpy() for name, x in model.state_dict().items()})
    assert states[0]["1.num_batches_tracked"] == 4
    for name, value in states[0].items():
        np.testing.assert_allclose(value, states[1][name], rtol=1e-4, atol=1e-5)


@pytest.mark.browser
@pytest.mark.parametrize(
    ("wrap", "settling", "steps"),
    [
        pytest.param(pw.compile, 50, 200, id="compiled"),
        pytest.param(pw.compile, 50, 1000, id="thousand", marks=pytest.mark.slow),
        pytest.param(lambda step: step, 20, 150, id="plain", marks=pytest.mark.slow),
    ],
)
def test_memory_and_programs_stay_flat(wrap, settling, steps):
    _, run, _ = training(wrap)

    def after(count):
        assert np.isfinite(run(count).numpy())
        return pw.stats()

    early, late = after(settling), after(steps)
    assert late["programs"] == early["programs"]
    assert late["gpu_bytes"] <= early["gpu_bytes"]


@pytest.mark.parametrize("wrap", [pw.compile, lambda step: step], ids=["compiled", "plain"])
def test_a_step_leaves_no_value_to_the_garbage_collector(wrap):
    _, run, _ = training(wrap)
    run(2)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        run(2)
        gc.collect()
        assert not [item for item in gc.garbage if isinstance(item, Node)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()


def test_plain_steps_leave_no_statistics_pending():
    model, run, _ = training(lambda step: step)
    run(2)
    assert [name for name, x in model.named_buffers() if x._node.inputs] == []
