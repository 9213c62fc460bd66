"""A parameter that the loss does not use keeps its value, its state and its step count, as in PyTorch."""

import numpy as np
import pytest

import pywebgl as pw
from pywebgl import nn, optim

pytestmark = pytest.mark.one_driver

WEIGHTS = dict(
    zip(["always", "sometimes", "never", "flat"], np.float32([[1, -2], [3, 1], [2, 5], [4, -1]]), strict=True)
)
USES_SOMETIMES = [False, False, True, False, True, True, False, False]
OPTIMISERS = {
    "SGD": {"lr": 0.05, "momentum": 0.9, "dampening": 0.2, "weight_decay": 0.1},
    "Adam": {"lr": 0.05, "weight_decay": 0.1, "amsgrad": True},
    "AdamW": {"lr": 0.05, "weight_decay": 0.3},
    "RMSprop": {"momentum": 0.5, "centered": True, "weight_decay": 0.1},
}


def loss_of(weights, branch):
    """The gradient of "flat" is zero, but it is used, so it decays."""
    loss = (weights["always"] * weights["always"]).sum() + (weights["flat"] * 0).sum()
    return loss + (weights["sometimes"] * weights["always"]).sum() if branch else loss


def torch_run(name, batches):
    import torch

    weights = {key: torch.tensor(value, requires_grad=True) for key, value in WEIGHTS.items()}
    opt = getattr(torch.optim, name)(weights.values(), **OPTIMISERS[name])
    for branches in np.reshape(USES_SOMETIMES, (-1, batches)):
        opt.zero_grad()
        for branch in branches:
            (loss_of(weights, branch) / batches).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 5.0)
        torch.nn.utils.clip_grad_value_(weights.values(), 3.0)
        opt.step()
    return {key: value.detach().numpy() for key, value in weights.items()}


class Ours:
    def __init__(self, name):
        self.model = nn.Module()
        for key, value in WEIGHTS.items():
            setattr(self.model, key, nn.Parameter(value))
        self.opt = getattr(optim, name)(self.model.parameters(), **OPTIMISERS[name])

    def gradients(self, branch):
        return pw.grad(lambda m: loss_of(dict(m.named_parameters()), branch))(self.model)

    def update(self, grads):
        optim.clip_grad_norm_(grads, 5.0)
        optim.clip_grad_value_(grads, 3.0)
        self.opt.step(grads)

    def check(self, expected, counts):
        state = {key: x.numpy() for key, x in self.opt.state_dict().items()}
        assert [state[f"state.{at}.step"] for at in range(4)] == counts
        assert not any(x.any() for key, x in state.items() if key.startswith("state.2."))
        np.testing.assert_array_equal(self.model.never.numpy(), WEIGHTS["never"])
        for key, x in self.model.named_parameters():
            np.testing.assert_allclose(x.numpy(), expected[key], rtol=1e-4)


def plain(function):
    return function


@pytest.mark.parametrize("compiled", ["nothing", "whole", "gradients", "update", "both"])
@pytest.mark.parametrize("name", OPTIMISERS)
def test_steps_match_torch(host, name, compiled):
    ours = Ours(name)
    gradients = (pw.compile if compiled in ("gradients", "both") else plain)(ours.gradients)
    update = (pw.compile if compiled in ("update", "both") else plain)(ours.update)
    step = (pw.compile if compiled == "whole" else plain)(lambda branch: update(gradients(branch)))
    for branch in USES_SOMETIMES:
        step(branch)
    ours.check(host(torch_run, name, 1), [8, 3, 0, 8])


@pytest.mark.parametrize("wrap", [pw.compile, plain], ids=["compiled", "plain"])
def test_summed_gradients_match_torch(host, wrap):
    ours = Ours("AdamW")

    @wrap
    def step(*branches):
        parts = list(map(ours.gradients, branches))
        ours.update({key: sum(part[key] for part in parts) / 2 for key in WEIGHTS})

    for at in range(0, 8, 2):
        step(*USES_SOMETIMES[at : at + 2])
    ours.check(host(torch_run, "AdamW", 2), [4, 2, 0, 4])


@pytest.mark.backends
@pytest.mark.parametrize("wrap", [pw.compile, plain], ids=["compiled", "plain"])
def test_gradients_accumulated_in_place_match_torch(host, wrap):
    ours, totals = Ours("SGD"), {key: pw.zeros(2) for key in WEIGHTS}

    @wrap
    def accumulate(branch):
        for key, grad in ours.gradients(branch).items():
            totals[key] += grad * 0.5

    @wrap
    def update():
        ours.update(totals)
        for total in totals.values():
            total[...] = 0

    for at, branch in enumerate(USES_SOMETIMES):
        accumulate(branch)
        if at % 2:
            update()
    ours.check(host(torch_run, "SGD", 2), [4, 2, 0, 4])


@pytest.mark.parametrize("wrap", [pw.compile, plain], ids=["compiled", "plain"])
def test_an_unused_gradient_counts_once_something_is_added(wrap):
    x, extra = pw.asarray([1.0]), pw.zeros(1)
    opt = optim.SGD([x], lr=1, weight_decay=0.5)
    step = wrap(lambda: opt.step(pw.grad(lambda x: pw.asarray(1.0))(x) + extra))
    step()
    assert x.item() == 1
    extra += 2
    step()
    assert x.item() == -1.5
