"""Optimisers, clipping and schedules against PyTorch's."""

import gc
import json

import numpy as np
import pytest

import pywebgl as pw
from pywebgl import nn, optim

RANDOM = np.random.default_rng(0)
X, Y = (RANDOM.normal(size=shape).astype(np.float32) for shape in [(16, 5), (16, 3)])
WEIGHTS = {
    name: RANDOM.normal(size=shape).astype(np.float32) / 2
    for name, shape in {"first": (5, 6), "bias": (6,), "second": (6, 3)}.items()
}


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        for name, value in WEIGHTS.items():
            setattr(self, name, nn.Parameter(value))


def loss_of(xp, weights, x, y):
    error = xp.tanh(x @ weights["first"] + weights["bias"]) @ weights["second"] - y
    return xp.sum(error * error) / 16


def gradients(model):
    return pw.grad(lambda m: loss_of(pw, dict(m.named_parameters()), X, Y))(model)


def stepper(model, opt, clip=None):
    def step():
        grads = gradients(model)
        if clip:
            getattr(optim, clip[0])(grads, *clip[1:])
        opt.step(grads)

    return step


def values(model):
    return {name: x.numpy() for name, x in model.named_parameters()}


def changed(model):
    return {name for name, x in values(model).items() if not np.array_equal(x, WEIGHTS[name])}


def assert_close(model, expected):
    for name, x in values(model).items():
        np.testing.assert_allclose(x, expected[name], rtol=0, atol=1e-4 * np.ptp(expected[name]))


def grouped(weights):
    return [{"params": [weights["first"], weights["second"]]}, {"params": weights["bias"], "lr": 0.003}]


def torch_run(name, settings, clip=None, schedule=None, thaw_at=0):
    import torch

    weights = {key: torch.tensor(value, requires_grad=True) for key, value in WEIGHTS.items()}
    opt = getattr(torch.optim, name)(grouped(weights), **settings)
    scheduler = schedule and getattr(torch.optim.lr_scheduler, schedule[0])(opt, *schedule[1:])
    for number in range(20):
        weights["first"].requires_grad = number >= thaw_at
        opt.zero_grad()
        loss_of(torch, weights, torch.tensor(X), torch.tensor(Y)).backward()
        if clip:
            getattr(torch.nn.utils, clip[0])(weights.values(), *clip[1:])
        opt.step()
        if scheduler:
            scheduler.step()
    return {key: value.detach().numpy() for key, value in weights.items()}


def our_run(name, settings, clip=None, schedule=None, thaw_at=0, wrap=pw.compile):
    model = Net()
    opt = getattr(optim, name)(grouped(dict(model.named_parameters())), **settings)
    scheduler = schedule and getattr(optim.lr_scheduler, schedule[0])(opt, *schedule[1:])
    step = wrap(stepper(model, opt, clip))
    for number in range(20):
        model.first.requires_grad = number >= thaw_at
        step()
        if scheduler:
            scheduler.step()
    return model


RUNS = {
    "sgd": ("SGD", {"lr": 0.05}),
    "momentum": ("SGD", {"lr": 0.05, "momentum": 0.9, "dampening": 0.3, "weight_decay": 0.1}),
    "nesterov": ("SGD", {"lr": 0.05, "momentum": 0.8, "nesterov": True}),
    "adam": ("Adam", {"lr": 0.02}),
    "amsgrad": ("Adam", {"lr": 0.02, "betas": (0.0, 0.5), "amsgrad": True, "weight_decay": 0.1}),
    "adamw": ("AdamW", {"lr": 0.02, "weight_decay": 0.3, "maximize": True}),
    "rmsprop": ("RMSprop", {}),
    "centered": ("RMSprop", {"momentum": 0.5, "centered": True, "weight_decay": 0.1}),
    "norm": ("SGD", {"lr": 0.05}, ("clip_grad_norm_", 1.5)),
    "norm-inf": ("SGD", {"lr": 0.05}, ("clip_grad_norm_", 0.5, np.inf)),
    "norm-1": ("SGD", {"lr": 0.05}, ("clip_grad_norm_", 9, 1)),
    "value": ("SGD", {"lr": 0.05}, ("clip_grad_value_", 0.2)),
    "step": ("SGD", {"lr": 0.05}, None, ("StepLR", 6, 0.5)),
    "cosine": ("Adam", {"lr": 0.02}, None, ("CosineAnnealingLR", 7, 0.001)),
    "thawed": ("Adam", {"lr": 0.02}, None, None, 8),
}


@pytest.mark.backends
@pytest.mark.parametrize("run", RUNS)
def test_twenty_steps_match_torch(host, run):
    assert_close(our_run(*RUNS[run]), host(torch_run, *RUNS[run]))


@pytest.mark.backends
def test_uncompiled_steps_match_torch(host):
    assert_close(our_run(*RUNS["thawed"], wrap=lambda step: step), host(torch_run, *RUNS["thawed"]))


@pytest.mark.backends
@pytest.mark.parametrize("run", ["momentum", "adam", "centered"])
def test_resumed_run_equals_one_never_stopped(run, tmp_path):
    name, settings = RUNS[run]

    def start(**settings):
        model = Net()
        opt = getattr(optim, name)(model.parameters(), **settings)
        return model, opt, optim.lr_scheduler.CosineAnnealingLR(opt, 12)

    def train(model, opt, scheduler):
        step = pw.compile(stepper(model, opt))
        for _ in range(5):
            step()
            scheduler.step()
        return values(model)

    parts, fresh = start(**settings), start(lr=1.0)
    train(*parts)
    for part, other in zip(parts, fresh, strict=True):
        pw.save_safetensors(part.state_dict(), tmp_path / "part.safetensors")
        other.load_state_dict(pw.load_safetensors(tmp_path / "part.safetensors"))
    np.testing.assert_equal(train(*fresh), train(*parts))


@pytest.mark.backends
def test_a_new_rate_traces_and_compiles_nothing():
    model, traces = Net(), []
    opt = optim.SGD(model.parameters(), lr=0.0)
    step = pw.compile(lambda: (traces.append(1), stepper(model, opt)())[1])
    step(), step()
    assert not changed(model)
    expected = {name: WEIGHTS[name] - 0.25 * x.numpy() for name, x in gradients(model).items()}
    programs = pw.stats()["programs"]
    opt.param_groups[0].update(lr=0.25)
    step()
    assert (len(traces), pw.stats()["programs"]) == (1, programs)
    assert_close(model, expected)


def test_other_settings_and_new_groups_reach_a_compiled_step():
    results = []
    for wrap in (pw.compile, lambda step: step):
        model = Net()
        opt = optim.SGD([model.first], lr=0.1)
        step = wrap(stepper(model, opt))
        step()
        opt.param_groups[0]["momentum"] = 0.9
        step(), step()
        opt.add_param_group({"params": model.bias, "name": "biases"})
        step()
        results.append(values(model))
        assert changed(model) == {"first", "bias"}
    np.testing.assert_equal(*results)


def test_the_rate_cannot_be_set_inside_a_compiled_function():
    scheduler = optim.lr_scheduler.StepLR(optim.SGD(Net().parameters()), 1)
    with pytest.raises(RuntimeError, match="outside the compiled function"):
        pw.compile(scheduler.step)()
    assert (scheduler.last_epoch, scheduler.get_last_lr()) == (0, [1e-3])


@pytest.mark.parametrize("convert", [lambda grads: grads, dict, lambda grads: dict(reversed(grads.items()))])
def test_each_optimiser_takes_its_own_parameters(convert):
    model = Net()
    model.first.requires_grad = False
    grads = gradients(model)
    optim.SGD([model.second, model.first], lr=1).step(convert(grads))
    assert changed(model) == {"second"}
    optim.SGD([model.bias], lr=1).step(convert(grads))
    assert_close(model, WEIGHTS | {name: WEIGHTS[name] - x.numpy() for name, x in grads.items()})


def test_modules_with_the_same_names_are_not_confused():
    one, other = Net(), Net()
    with pytest.raises(ValueError, match="none of the gradients"):
        optim.SGD(other.parameters()).step(gradients(one))
    both = optim.SGD([*one.parameters(), *other.parameters()])
    with pytest.raises(ValueError, match="fit several modules"):
        both.step(dict(gradients(one)))
    both.step(gradients(one))
    assert changed(one) and not changed(other)
    both.step((gradients(one), gradients(other)))
    assert changed(other)


def test_gradients_made_by_hand_and_plain_arrays():
    model, a, b = Net(), pw.asarray([1.0]), pw.asarray([2.0], np.float16)
    optim.SGD(model.parameters(), lr=1).step({"bias": np.ones(6)})
    assert_close(model, WEIGHTS | {"bias": WEIGHTS["bias"] - 1})
    optim.SGD([a, b], lr=1).step([np.ones(1), None])
    optim.SGD({"a": a, "b": b}, lr=1).step({"b": np.full(1, 3.0), "a": np.ones(1)})
    assert (a.numpy(), b.numpy(), b.dtype) == (-1, -1, np.float16)


@pytest.mark.parametrize(
    ("grads", "error", "message"),
    [
        (None, TypeError, "value_and_grad"),
        ({"bias": np.ones(6), "firts": np.ones((5, 6))}, ValueError, "no parameter is named 'firts'"),
        ({"bias": np.ones(6), "first": np.ones(6)}, ValueError, r"'first' has the shape \(6,\)"),
        ([np.ones((5, 6))], ValueError, "1 gradients for 3 parameters"),
        ({}, ValueError, "none of the gradients"),
    ],
)
def test_bad_gradients_change_nothing(grads, error, message):
    model = Net()
    with pytest.raises(error, match=message):
        optim.Adam(model.parameters()).step(grads)
    assert not changed(model)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("state.2.exp_avg_sq", None, "'state.2.exp_avg_sq' is missing"),
        ("state.2.exp_avg", np.ones(2), "'state.2.exp_avg' has the shape"),
        ("state.3.step", np.ones(()), "'state.3.step' is unexpected"),
        ("param_groups", np.arange(9, dtype=np.uint8), "'param_groups' is damaged"),
    ],
)
def test_a_bad_state_dict_changes_nothing(key, value, message):
    model = Net()
    trained, opt = optim.Adam(model.parameters(), lr=0.5), optim.Adam(model.parameters())
    trained.step(gradients(model))
    before = {name: x.numpy() for name, x in opt.state_dict().items()}
    damaged = {name: x for name, x in (trained.state_dict() | {key: value}).items() if x is not None}
    with pytest.raises(ValueError, match=message):
        opt.load_state_dict(damaged)
    with pytest.raises(ValueError, match="another kind"):
        opt.load_state_dict(optim.SGD(model.parameters()).state_dict())
    np.testing.assert_equal({name: x.numpy() for name, x in opt.state_dict().items()}, before)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: optim.SGD([]), "no parameters"),
        (lambda m: optim.SGD(m), r"model.parameters\(\)"),
        (lambda m: optim.SGD([m.bias, m.bias]), "twice"),
        (lambda m: optim.SGD([np.ones(2)]), "not ndarray"),
        (lambda m: optim.SGD(m.parameters(), lr=np.nan), "lr must be"),
        (lambda m: optim.SGD(m.parameters(), nesterov=True), "needs a momentum"),
        (lambda m: optim.Adam(m.parameters(), betas=(0.9, 1)), "betas must be"),
        (lambda m: optim.lr_scheduler.StepLR(optim.SGD(m.parameters()), 0), "step_size"),
        (lambda m: optim.clip_grad_norm_(m.parameters(), 1), "not the parameters"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(Net())


def stored(settings_key, settings, **arrays):
    """A safetensors file with the arrays, and then the settings as the bytes of JSON."""
    arrays[settings_key] = np.frombuffer(settings.encode(), np.uint8)
    header, end = {}, 0
    for name, x in arrays.items():
        code = {"int32": "I32", "float32": "F32", "uint8": "U8"}[x.dtype.name]
        header[name] = {"dtype": code, "shape": x.shape, "data_offsets": [end, end := end + x.nbytes]}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + b"".join(x.tobytes() for x in arrays.values())


@pytest.mark.parametrize(
    ("name", "settings", "buffers"),
    [
        (
            "SGD",
            '[{"lr": 0.001, "momentum": 0.9, "dampening": 0.0, "nesterov": false, "weight_decay": 0.0, '
            '"maximize": false}]',
            ["momentum_buffer"],
        ),
        (
            "AdamW",
            '[{"lr": 0.1, "betas": [0.9, 0.999], "eps": 1e-08, "amsgrad": false, "weight_decay": 0.01, '
            '"maximize": false}]',
            ["exp_avg", "exp_avg_sq"],
        ),
        (
            "RMSprop",
            '[{"lr": 0.01, "alpha": 0.99, "eps": 1e-08, "momentum": 0.5, "centered": true, '
            '"weight_decay": 0.0, "maximize": false}]',
            ["square_avg", "grad_avg", "momentum_buffer"],
        ),
    ],
    ids=["SGD", "AdamW", "RMSprop"],
)
def test_checkpoints_in_the_first_releases_layout_load_whole(name, settings, buffers):
    state = {f"state.0.{key}": np.float32([0.25, at]) for at, key in enumerate(buffers)}
    files = [
        stored("param_groups", settings, **{"state.0.step": np.int32(7), **state}),
        stored("StepLR", '{"last_epoch": 1, "base_lrs": [0.1], "step_size": 2, "gamma": 0.1}'),
    ]
    opt = getattr(optim, name)([pw.ones(2)])
    parts = [opt, optim.lr_scheduler.StepLR(opt, 5)]
    for part, file in zip(parts, files, strict=True):
        part.load_state_dict(pw.load_safetensors(file))
    assert [pw.save_safetensors(part) for part in parts] == files


def test_names_are_read_in_the_modules_that_hold_the_parameters():
    model = Net()
    outer = nn.Sequential(model)
    opt = optim.SGD(outer.parameters(), lr=1)
    for _ in range(3):
        list(nn.Sequential(nn.Identity(), model).parameters())
    gc.collect()
    opt.step({"0.bias": np.ones(6)})
    assert changed(model) == {"bias"}
    with pytest.raises(ValueError, match=r"no parameter is named '1\.bias'"):
        opt.step({"1.bias": np.ones(6)})
