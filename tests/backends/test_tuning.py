"""Tuning and profiling."""

import json

import numpy as np
import pytest

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl._backends.webgl.planning.lowering import lower
from pywebgl._backends.webgl.tuning import Tuning
from pywebgl._lazy import state

pytestmark = pytest.mark.browser


@pytest.fixture(autouse=True)
def untuned(monkeypatch):
    monkeypatch.setattr(state.backend, "tuning", Tuning())
    monkeypatch.setattr(state.backend, "_planner", None)


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def torch_conv(x, w):
    import torch

    return torch.nn.functional.conv2d(torch.from_numpy(x), torch.from_numpy(w), padding=1).relu().numpy()


def work(name, host):
    if name == "conv":
        x, w = noise(1, 6, 9, 13), noise(5, 6, 3, 3)
        return lambda x, w: F.relu(F.conv2d(x, w, padding=1)), (x, w), host(torch_conv, x, w)
    a, b = noise(2, 11, 528), noise(528, 7)
    return lambda a, b: a @ b + 1, (a, b), a @ b + 1


def assert_close(actual, expected):
    np.testing.assert_allclose(actual.numpy(), expected, rtol=0, atol=1e-5 * np.abs(expected).max())


def only_choice(function, arrays):
    function(*map(pw.asarray, arrays)).numpy()
    request = next(reversed(state.backend._planner.plans))
    (choice,) = lower(request, state.backend.device.traits).choices.items()
    return choice


@pytest.mark.small_device
@pytest.mark.parametrize("name", ["conv", "matmul"])
def test_every_method_gives_the_result(name, host):
    function, arrays, expected = work(name, host)
    arrays = [pw.asarray(array) for array in arrays]
    key, choice = only_choice(function, arrays)
    compiled, shaders = pw.compile(function), set()
    everything_changed = type(choice.methods[0])(
        *(
            next((field for field in offer if field != offer[0]), offer[0])
            for offer in zip(*choice.methods, strict=True)
        )
    )
    for method in [*choice.methods, everything_changed]:
        stored = json.loads(pw.export_tuning()) | {"methods": {key: method._asdict()}}
        assert pw.load_tuning(json.dumps(stored))
        assert_close(compiled(*arrays), expected)
        shaders.add(tuple(compiled.glsl(*arrays)))
    assert len(shaders) >= len({method._replace(split=method.split > 1) for method in choice.methods})


async def test_choices_are_found_stored_and_not_searched_for_again(host):
    function, arrays, expected = work("matmul", host)
    tuned = pw.compile(function, tune=True)
    await tuned.warm_up(*arrays)
    assert_close(tuned(*arrays), expected)
    stored = pw.export_tuning()
    assert len(json.loads(stored)["methods"]) == 1

    state.backend.tuning = Tuning()
    for field in ("renderer", "version", "format"):
        assert not pw.load_tuning(json.dumps(json.loads(stored) | {field: "other"}))
    assert json.loads(pw.export_tuning())["methods"] == {}
    assert pw.load_tuning(stored.encode("utf-8-sig"))
    draws = pw.stats()["draws"]
    assert_close(pw.compile(function, tune=True)(*arrays), expected)
    assert pw.stats()["draws"] - draws <= 4


def test_stored_choices_cannot_ask_for_what_is_not_on_offer(host):
    function, arrays, expected = work("matmul", host)
    key, _ = only_choice(function, arrays)
    stored = json.loads(pw.export_tuning())
    stored["methods"] = {key: {"algorithm": "}", "targets": 99, "unroll": [], "sampled": "x"}}
    assert pw.load_tuning(json.dumps(stored))
    assert_close(pw.compile(function)(*arrays), expected)
    for text in ("", "<html>", "[]", json.dumps(stored | {"methods": {key: 3}})):
        with pytest.raises(ValueError, match="not what export_tuning wrote"):
            pw.load_tuning(text)


def test_a_stored_choice_of_a_method_that_is_gone_gives_the_usual_one(host):
    function, arrays, expected = work("conv", host)
    arrays = [pw.asarray(array) for array in arrays]
    key, choice = only_choice(function, arrays)
    usual = pw.compile(function).glsl(*arrays)
    gone = choice.methods[0]._asdict() | {"algorithm": "winograd"}
    assert pw.load_tuning(json.dumps(json.loads(pw.export_tuning()) | {"methods": {key: gone}}))
    tuned = pw.compile(function, tune=True)
    assert_close(tuned(*arrays), expected)
    assert tuned.glsl(*arrays) == usual


def assert_profiled(profile):
    (product,) = profile.kernels
    assert (product.name, product.calls, product.draws, product.multiply_adds) == ("Matmul", 2, 2, 2 * 128**3)
    assert product.bytes == 2 * 2 * 4 * 128**2
    assert product.glsl.startswith("#version 300 es")
    assert product.seconds > 0
    assert 0 < profile.python_seconds < profile.seconds
    assert "Matmul 128×128" in str(profile)


async def test_profile():
    x = pw.asarray(np.ones((128, 128), np.float32))
    with pw.profile() as blocking:
        assert [(x @ x).numpy()[0, 0] for _ in range(2)] == [128, 128]
    assert_profiled(blocking)
    async with pw.profile() as awaited:
        assert [(await (x @ x).numpy_async())[0, 0] for _ in range(2)] == [128, 128]
    assert_profiled(awaited)
