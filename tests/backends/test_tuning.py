"""Tuning and profiling."""

import json

import numpy as np
import pytest

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl._backends.webgl.device.shelf import Shelf
from pywebgl._backends.webgl.planning.lowering import lower
from pywebgl._backends.webgl.tuning import Tuning
from pywebgl._browser import run_script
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


@pytest.mark.one_driver
def test_methods_stored_before_there_was_a_split_field_load(host):
    function, arrays, expected = work("matmul", host)
    key, _ = only_choice(function, arrays)
    origin = {"format": 1, "version": "0.1.0", "renderer": pw.info()["renderer"]}
    method = {"algorithm": "split", "targets": 4, "unroll": 1, "sampled": True}
    assert pw.load_tuning(json.dumps(origin | {"methods": {key: method}})) == (pw.__version__ == "0.1.0")
    assert_close(pw.compile(function)(*arrays), expected)


def draws_of_a_first_call(function, arrays, tune):
    before = pw.stats()["draws"]
    pw.compile(function, tune=tune)(*arrays).numpy()
    return pw.stats()["draws"] - before


@pytest.mark.one_driver
def test_a_search_that_ran_out_of_time_goes_on_only_with_more(host):
    function, arrays, _ = work("matmul", host)
    _, again, with_more = (draws_of_a_first_call(function, arrays, tune) for tune in (1e-9, 1e-9, 0.05))
    assert again <= 2 < 4 < with_more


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


SPOIL = """async (text) => {
  const cache = await caches.open("pywebgl-tuning");
  const [address] = await cache.keys();
  const [name] = Object.keys(await (await cache.match(address)).json());
  await cache.put(address, new Response(text.replace("@", name)));
}"""
FAULTY_STORES = {
    "absent": "get: () => undefined",
    "forbidden": "get() { throw new DOMException('no', 'SecurityError'); }",
    "stuck": "value: { match: () => new Promise(() => {}) }",
    "full": "value: { match: async () => {}, open: async () => ({ put: async () => { throw Error(); } }) }",
}


async def another_visit(function, arrays, expected, tune):
    """The methods that it ends with."""
    state.backend.tuning, state.backend._planner = Tuning(Shelf()), None
    compiled = pw.compile(function, tune=tune)
    await compiled.warm_up(*arrays)
    assert_close(compiled(*arrays), expected)
    return json.loads(pw.export_tuning())["methods"]


@pytest.mark.one_driver
async def test_choices_are_kept_and_a_corrupt_store_is_an_empty_one(host):
    job, forget = work("matmul", host), run_script("() => caches.delete('pywebgl-tuning')")
    await forget()
    try:
        found = await another_visit(*job, tune=0.05)
        assert len(found) == 1 and await another_visit(*job, tune=False) == found
        entries = ["3", "null", '{"method": 3}', '{"method": {"x": 1}}', '"method"', '{"method": []}']
        for text in ["<html>", "null", "[1]", '{"@": 7}', *(f'{{"@": {{"k": {x}}}}}' for x in entries)]:
            await run_script(SPOIL)(text)
            assert await another_visit(*job, tune=False) == {}
            assert len(await another_visit(*job, tune=1e-9)) == 1
    finally:
        await forget()


@pytest.mark.one_driver
@pytest.mark.parametrize("fault", FAULTY_STORES)
async def test_tuning_works_without_a_store(fault, host):
    run_script(f"Object.defineProperty(self, 'caches', {{ configurable: true, {FAULTY_STORES[fault]} }}), 0")
    try:
        assert len(await another_visit(*work("matmul", host), tune=1e-9)) == 1
    finally:
        run_script("delete self.caches")
