"""Every optimiser and schedule, step by step against PyTorch's."""

import numpy as np
import pytest
from optim_cases import RULES, SCHEDULES, START, loss_of, schedule_of, step_schedule

import pywebgl as pw
from pywebgl import optim


def torch_steps(name, settings, schedule=None):
    import torch

    weights = [torch.tensor(x, requires_grad=True) for x in START[: 2 if name == "Muon" else 3]]
    opt = getattr(torch.optim, name)(weights, **settings)
    scheduler, history = schedule and schedule_of(torch.optim.lr_scheduler, opt, schedule), []

    def closure():
        opt.zero_grad()
        loss = loss_of(weights)
        loss.backward()
        for x in weights if name == "SparseAdam" else ():
            x.grad = x.grad.to_sparse(1)
        return loss

    for number in range(3 if name == "LBFGS" else 10):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                torch.Tensor, "bfloat16", torch.Tensor.clone
            )  # Muon's, which is too coarse to compare
            opt.step(closure)
        if scheduler:
            step_schedule(scheduler, number)
        history.append(np.concatenate([x.detach().numpy().ravel() for x in weights]))
    return np.array(history)


def our_steps(name, settings, schedule=None, resume_at=None):
    weights = [pw.asarray(x) for x in START[: 2 if name == "Muon" else 3]]
    history, traces = [], []

    def start():
        opt = getattr(optim, name)(weights, **settings)
        parts = [opt, schedule_of(optim.lr_scheduler, opt, schedule)] if schedule else [opt]
        if name == "LBFGS":
            return parts, lambda: opt.step(lambda: pw.value_and_grad(loss_of)(weights))
        return parts, pw.compile(lambda: (traces.append(1), opt.step(pw.grad(loss_of)(weights))))

    parts, step = start()
    for number in range(3 if name == "LBFGS" else 10):
        if number == resume_at:
            files, (parts, step) = [pw.save_safetensors(part) for part in parts], start()
            for part, file in zip(parts, files, strict=True):
                part.load_state_dict(pw.load_safetensors(file))
        step()
        if schedule:
            step_schedule(parts[1], number)
        history.append(np.concatenate([x.numpy().ravel() for x in weights]))
    return np.array(history), len(traces)


@pytest.mark.parametrize("rule", RULES)
def test_each_step_matches_torch_and_resumes(rule):
    found, traces = our_steps(*RULES[rule])
    np.testing.assert_allclose(found, torch_steps(*RULES[rule]), rtol=2e-5, atol=2e-5)
    assert traces <= 1
    np.testing.assert_array_equal(our_steps(*RULES[rule], resume_at=2)[0], found)


@pytest.mark.slow
@pytest.mark.backends
@pytest.mark.one_driver
@pytest.mark.parametrize(("rule", "schedule"), [("radam", "one-cycle"), ("wolfe", None)])
def test_a_sample_on_each_backend(host, rule, schedule):
    expected = host(torch_steps, *RULES[rule], schedule)
    np.testing.assert_allclose(our_steps(*RULES[rule], schedule)[0], expected, rtol=2e-5, atol=2e-5)


@pytest.mark.parametrize(
    ("rule", "schedule"), [*(("sgd", name) for name in SCHEDULES), ("adam", "one-cycle")]
)
def test_each_schedule_matches_torch_resumes_and_is_not_traced_again(rule, schedule):
    found, traces = our_steps(*RULES[rule], schedule)
    np.testing.assert_allclose(found, torch_steps(*RULES[rule], schedule), rtol=2e-6, atol=2e-6)
    assert traces <= (2 if "cycl" in schedule else 1)
    np.testing.assert_array_equal(our_steps(*RULES[rule], schedule, resume_at=2)[0], found)


def test_a_failing_closure_changes_nothing():
    weights, calls = [pw.asarray(x) for x in START], iter(range(3))
    opt = optim.LBFGS(weights)
    before = pw.save_safetensors(opt)
    with pytest.raises(StopIteration):
        opt.step(lambda: (next(calls), pw.value_and_grad(loss_of)(weights))[1])
    np.testing.assert_equal([x.numpy() for x in weights], START)
    assert pw.save_safetensors(opt) == before
