"""Each training example must learn."""

import xml.etree.ElementTree as ElementTree

import char_transformer
import fashion_mnist
import fine_tune
import numpy as np
import pytest
import shapes_3d

import pywebgl as pw


def decoded(name):
    from PIL import Image

    from pywebgl._tools.downloads.assets import asset

    return np.asarray(Image.open(asset(name)).convert("RGB"))


@pytest.mark.backends
async def test_fashion_mnist(asset):
    files, shown = {name: asset(name).read_bytes() for name in fashion_mnist.FILES}, []
    _, accuracy = await fashion_mnist.main(files, steps=40, tested=500, show=shown.append)
    assert accuracy > 0.7
    curve = ElementTree.fromstring(shown[-1]._repr_svg_()).find("{*}polyline").get("points").split()
    assert len(shown) == len(curve) == 4


@pytest.mark.backends
async def test_shapes_3d():
    _, accuracy = await shapes_3d.main(steps=50)
    assert accuracy > 0.85


@pytest.mark.backends
async def test_char_transformer():
    _, text = await char_transformer.main(steps=80)
    assert text.startswith("three four five six seven eight nine ten one")


@pytest.mark.backends
async def test_fine_tune(host, asset):
    photos = [host(decoded, name) for name in ("chelsea.png", "coffee.png", "rocket.jpg")]
    model, accuracy = await fine_tune.main(asset("resnet18"), photos, steps=8)
    assert accuracy > 0.9
    original = pw.load_safetensors(asset("resnet18"))
    for name in ("conv1.weight", "layer4.1.bn2.weight", "layer4.1.bn2.running_mean"):
        np.testing.assert_array_equal(model.state_dict()[name], original[name])


@pytest.mark.slow
def test_the_page_shows_progress_and_a_result(page):
    import serve_training

    from pywebgl._tools.sites.server import Server

    with Server(serve_training.site()) as server:
        page.goto(server.url)
        page.get_by_role("button", name="Fine-tune").click(timeout=120_000)
        page.locator("fieldset:not([disabled])").wait_for(timeout=180_000)
        assert page.locator("#status").inner_text().endswith("three photos: 100%")
        assert page.locator("progress").evaluate("bar => bar.value") == 1
        assert "step 12 of 12" in page.locator("svg").text_content()
