"""`torch.optim`, with each program run on both PyTorch and pywebgl.torch."""

import copy
import inspect
import io

import numpy as np
import pytest
from optim_cases import RULES, SCHEDULES, START, loss_of, schedule_of, step_schedule

import pywebgl as pw
import pywebgl.torch as ours
from pywebgl._transforms.replay import Replay


@pytest.fixture
def real():
    import torch

    return torch


class Run:
    def __init__(self, torch, name="Adam", settings=None, schedule=None):
        self.torch = torch
        self.weights = [torch.tensor(x, requires_grad=True) for x in START]
        make = getattr(torch.optim, name) if isinstance(name, str) else name
        self.opt = make(self.weights, **(settings or {}))
        self.scheduler = schedule and schedule_of(torch.optim.lr_scheduler, self.opt, schedule)

    def closure(self):
        self.opt.zero_grad()
        loss = loss_of(self.weights)
        loss.backward()
        return loss

    def train(self, steps, between=lambda run, number: None):
        for number in range(steps):
            between(self, number)
            self.opt.step(self.closure)
            if self.scheduler:
                step_schedule(self.scheduler, number)
        return np.concatenate([np.array(x.tolist()).ravel() for x in self.weights])

    def resume_from(self, other):
        file = io.BytesIO()
        parts = [other.opt, other.scheduler] if other.scheduler else [other.opt]
        other.torch.save([other.weights, *(part.state_dict() for part in parts)], file)
        file.seek(0)
        weights, *states = self.torch.load(file, weights_only=True)
        for x, saved in zip(self.weights, weights, strict=True):
            x.data = saved.data
        for part, state in zip([self.opt, self.scheduler], states, strict=False):
            part.load_state_dict(state)
        return self


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=3e-5, atol=3e-5)


def parameters_of(cls):
    return [(x.name, x.kind, x.default) for x in inspect.signature(cls).parameters.values()]


def test_every_class_has_pytorchs_signature(real):
    for theirs, own in [(real.optim, ours.optim), (real.optim.lr_scheduler, ours.optim.lr_scheduler)]:
        for name in theirs.__all__:
            if inspect.isclass(getattr(theirs, name)):
                assert parameters_of(getattr(own, name)) == parameters_of(getattr(theirs, name)), name


QUICK = [("sgd", None), ("nadam", None), ("wolfe", None), ("adamw", "sequential"), ("adamw", "one-cycle")]
DENSE = [name for name in RULES if not name.startswith(("muon", "sparse"))]


@pytest.mark.parametrize(
    ("rule", "schedule"),
    [
        pytest.param(*case, marks=() if case in QUICK else pytest.mark.slow)
        for case in [*((x, None) for x in DENSE), *(("adamw", x) for x in SCHEDULES)]
    ],
)
def test_a_run_can_move_between_the_two(real, rule, schedule):
    steps = 1 if RULES[rule][0] == "LBFGS" else 4
    own, theirs = (Run(torch, *RULES[rule], schedule) for torch in (ours, real))
    assert_close(own.train(steps), theirs.train(steps))
    assert own.opt.param_groups[0].keys() == theirs.opt.param_groups[0].keys()
    if steps > 1:
        assert own.opt.state[own.weights[0]].keys() == theirs.opt.state[theirs.weights[0]].keys()
    moved = [Run(torch, *RULES[rule], schedule).resume_from(x) for torch, x in [(ours, theirs), (real, own)]]
    expected = theirs.train(steps)
    for run in [own, *moved]:
        assert_close(run.train(steps), expected)


def set_data(run, number):
    run.weights[0].data = run.weights[0].data * 0.9


def replace_state(run, number):
    if number == 2:
        state = run.opt.state[run.weights[0]]
        state["exp_avg"] = state["exp_avg"] * 0
        run.opt.state[run.weights[1]]["step"] += 5
    if number == 4:
        del run.opt.state[run.weights[2]]


def set_settings(run, number):
    run.opt.param_groups[0].update(
        lr=0.1 / (number + 1), weight_decay=number % 3 / 10, betas=[0.5 + number / 20, 0.9]
    )


def freeze(run, number):
    run.weights[1].requires_grad_(number % 3 != 0)


def regroup(run, number):
    if number == 2:
        run.opt.add_param_group({"params": run.opt.param_groups[0]["params"].pop(), "lr": 0.3})


def duplicate(run, number):
    if number == 2:
        run.weights, run.opt = copy.deepcopy((run.weights, run.opt))


@pytest.mark.parametrize("change", [set_data, replace_state, set_settings, freeze, regroup, duplicate])
def test_changes_between_steps_are_followed(real, change):
    assert_close(*(Run(torch, "Adam", {"lr": 0.05}).train(7, change) for torch in (ours, real)))


def test_a_users_own_optimiser_and_scheduler(real):
    def train(torch):
        class Averaged(torch.optim.Optimizer):
            def __init__(self, params):
                super().__init__(params, {"lr": 0.1})

            @torch.no_grad()
            def step(self, closure):
                with torch.enable_grad():
                    closure()
                for group in self.param_groups:
                    for x in group["params"]:
                        self.state[x]["mean"] = (self.state[x].get("mean", 0) + x.grad) / 2
                        x -= group["lr"] * self.state[x]["mean"]

        class Warming(torch.optim.lr_scheduler._LRScheduler):
            def get_lr(self):
                return [rate * self._step_count / (self.last_epoch + 4) for rate in self.base_lrs]

        run, calls = Run(torch, Averaged), []
        run.scheduler = Warming(run.opt)
        run.opt.register_step_post_hook(lambda *arguments: calls.append(1))
        return [*run.train(4), len(calls), *run.scheduler.get_last_lr()]

    assert_close(train(ours), train(real))


def test_a_state_dict_that_does_not_fit_changes_nothing():
    run, other = Run(ours), Run(ours, "RMSprop")
    run.train(2), other.train(1)
    reordered = copy.deepcopy(run.opt.state_dict())
    reordered["param_groups"][0]["params"].reverse()
    for state, message in [(other.opt.state_dict(), "has no 'exp_avg"), (reordered, "has the shape")]:
        with pytest.raises(ValueError, match=message):
            run.opt.load_state_dict(state)
    np.testing.assert_array_equal(run.train(2), Run(ours).train(4))


@pytest.mark.browser
@pytest.mark.one_driver
def test_a_new_rate_in_every_step_plans_nothing(monkeypatch):
    def set_rate(run, number):
        run.opt.param_groups[0]["lr"] *= 0.9

    run = Run(ours, "AdamW", {"fused": True})
    run.train(2, set_rate)
    before = pw.stats()
    monkeypatch.setattr(pw.optim.Adam, "_update", None)
    run.train(4, set_rate)
    assert pw.stats()["programs"] == before["programs"]


@pytest.mark.parametrize("schedule", ["linear", "one-cycle"])
def test_a_compiled_step_follows_its_schedule(real, schedule, monkeypatch):
    run, replays, replay = Run(ours, *RULES["adamw"], schedule), [], Replay.run
    # Counted from outside, since a step that counted its own calls could not be replayed.
    monkeypatch.setattr(Replay, "run", lambda self, *args: (replays.append(self), replay(self, *args))[1])
    step = ours.compile(lambda: run.opt.step(run.closure), fullgraph=True)
    for _ in range(9):
        step()
        run.scheduler.step()
    assert replays[-7:] == [replays[-1]] * 7
    assert_close(run.train(1), Run(real, *RULES["adamw"], schedule).train(10))


def test_a_rate_set_inside_a_compiled_step_is_used(real):
    def train(torch, wrap):
        run = Run(torch, "SGD")
        group = run.opt.param_groups[0]

        @wrap
        def step(rate):
            group["lr"] = rate
            run.opt.step(run.closure)

        for rate in [0.1, 0.1, 0.1, 0.01, 0.01, 0.01, 0.1, 0.01]:
            step(rate)
        return run.train(0)

    assert_close(train(ours, ours.compile), train(real, lambda step: step))
