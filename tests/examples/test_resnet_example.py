"""Pretrained ResNet-18 on real photos, against PyTorch and Pillow."""

import gc
import json

import numpy as np
import pytest
from resnet import preprocess, resnet18
from resnet_reference import photo_and_tensor, torch_logits
from webgl_device import current_device

import pywebgl as pw


def pretrained(asset):
    model = resnet18().eval()
    model.load_state_dict(pw.load_safetensors(asset("resnet18")))
    return model


@pytest.mark.backends
@pytest.mark.small_device
def test_it_names_photos_as_pytorch_does(host, asset):
    names = json.loads(asset("imagenet-config").read_bytes())["id2label"]
    classify = pw.compile(pretrained(asset))
    for photo, subject in (("chelsea.png", " cat"), ("coffee.png", "espresso")):
        pixels, tensor = host(photo_and_tensor, photo)
        x = preprocess(pw.asarray(pixels))
        logits = classify(x).numpy()
        assert subject in names[str(logits.argmax())]
        np.testing.assert_allclose(logits, host(torch_logits, x.numpy()), rtol=0, atol=1e-3)
        # Pillow rounds and clips between its two passes, which moves a pixel by a level or so.
        levels = np.abs(x.numpy() - tensor) * 255 * 0.225
        assert levels.mean() < 0.25 and np.quantile(levels, 0.999) < 1.1


@pytest.mark.parametrize("shape", [(1, 1), (1, 20_000), (3000, 2)])
def test_photos_of_any_proportions(shape):
    x = preprocess(pw.full((*shape, 3), 255, pw.uint8)).numpy()
    assert x.shape == (1, 3, 224, 224)
    np.testing.assert_allclose(x[0, 0], (1 - 0.485) / 0.229, rtol=1e-5)


@pytest.mark.browser
@pytest.mark.parametrize("calls", [2, pytest.param(50, marks=pytest.mark.slow)])
def test_a_warm_call_is_cheap(asset, calls):
    gc.collect()
    current_device().pool.empty()
    held_by_other_tests = pw.stats()["gpu_bytes"]
    classify, x = pw.compile(pretrained(asset)), pw.asarray(np.ones((1, 3, 224, 224), np.float32))
    classify(x).numpy()
    classify(x).numpy()
    warm = before = pw.stats()
    for _ in range(calls):
        classify(x).numpy()
        after = pw.stats()
        assert after["draws"] - before["draws"] <= 40 and after["crossings"] - before["crossings"] <= 5
        assert after["programs"] == warm["programs"]
        assert after["gpu_bytes"] <= warm["gpu_bytes"] < held_by_other_tests + 128e6
        before = after


@pytest.mark.backends
def test_weights_loaded_after_compiling_take_effect(host, asset):
    model, x = resnet18().eval(), np.linspace(-2, 2, 3 * 32 * 32, dtype=np.float32).reshape(1, 3, 32, 32)
    classify = pw.compile(model)
    untrained = classify(x).numpy()
    model.load_state_dict(pw.load_safetensors(asset("resnet18")))
    expected = host(torch_logits, x)
    assert np.abs(untrained - expected).max() > 1
    np.testing.assert_allclose(classify(x), expected, rtol=0, atol=1e-3)


@pytest.mark.browser
@pytest.mark.no_draws
def test_initial_weights_cost_nothing_until_they_are_used():
    before = pw.stats()
    resnet18()
    assert all(pw.stats()[count] == before[count] for count in ("draws", "uploaded_bytes"))
