"""The demo's main paths in Firefox and WebKit. The tests of each browser share one visit."""

import functools

import numpy as np
import pytest
from demo_references import cosines, photo_chances
from stock_visitor import visiting

from pywebgl._tools.browser.webkit import WebKitTab
from pywebgl._tools.testing.browsers import STOCK_BROWSERS

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=STOCK_BROWSERS)
def visit(request):
    tab = STOCK_BROWSERS[request.param]
    if not tab.find():
        pytest.skip(f"needs {tab.needs}, and Xvfb")
    with visiting(tab) as visitor:
        visitor.sees("#runtime", "Python is ready")
        yield visitor


@pytest.fixture
def visitor(visit):
    yield visit
    assert visit.problems() == []


def test_the_water_flows_and_pauses(visitor):
    visitor.open("fluid")
    visitor.do("choose", "[name=detail]", "2")
    visitor.sees(".rate", "frames/s")
    before = visitor.pixels("canvas")
    for _ in range(3):
        visitor.do("key", ".surface", "ArrowRight")
    for _ in range(100):
        if (visitor.pixels("canvas") != before).any():
            break
    visitor.do("click", ".play")
    visitor.sees(".status", "Paused")
    after = visitor.pixels("canvas")
    assert after.shape == (160, 256, 4) and (after[..., 3] == 255).all()
    assert (after != before).any() and len(np.unique(after[..., 0])) > 20


def test_a_photo_is_named_as_pytorch_names_it(visitor):
    visitor.open("photos")
    visitor.do("click", ".samples [value='chelsea.png']")
    visitor.sees(".status", "Best guess")
    assert visitor.bars() == pytest.approx(photo_chances("chelsea.png"), abs=0.003)  # Pillow rounds pixels


def test_sentences_are_ranked_as_onnxruntime_ranks_them(visitor):
    query, sentences = "a sleeping cat", ["Shares fell sharply.", "The kitten dozed off.", "A café crème"]
    visitor.open("sentences")
    visitor.do("choose", "textarea", "\n".join(sentences))
    visitor.do("choose", "[name=query]", query)
    visitor.do("click", "form button")
    visitor.sees(".status", "Searched in")
    lengths = {text: max(0, cosine) for text, cosine in cosines(query, sentences).items()}
    assert visitor.bars() == pytest.approx(lengths, abs=0.04)  # its weights have 8 bits


def test_a_little_training_learns_to_read_a_stroke(visitor):
    visitor.open("digits")
    visitor.do("choose", "[name=steps]", "100")
    visitor.do("click", ".train")
    visitor.sees(".status", "Trained")
    assert float(visitor.sees(".accuracy", "%").rstrip("%")) > 80
    for _ in range(6):
        visitor.do("key", ".surface", "ArrowDown")
    visitor.sees(".guess", "1")


def test_the_playground_shows_text_a_picture_and_an_error(visitor):
    code = """import pywebgl as pw
x = pw.arange(6.0).reshape(2, 3)
show(x * 51, vmax=255)
print("sum", await x.sum().numpy_async())
x @ x"""
    visitor.open("playground")
    visitor.sees(".cm-content", "import")
    visitor.do("writeCode", ".cm-content", code)
    visitor.do("click", ".run")
    assert "ValueError" in visitor.sees(".output .traceback", "line 5")
    assert visitor.do("texts", ".output .text") == ["sum 15.0\n"]
    np.testing.assert_array_equal(visitor.pixels(".output canvas")[..., 0], [[0, 51, 102], [153, 204, 255]])


def test_the_self_test_passes(visitor):
    visitor.open("selftest")
    visitor.do("click", ".run")
    visitor.sees(".status", r"(?i)passed|failed")
    marks = visitor.do("texts", ".mark")
    assert len(marks) > 10 and set(marks) == {"pass"}, visitor.do("values", ".report")[0]


@pytest.mark.skipif(not WebKitTab.find(), reason="needs WebKitGTK and Xvfb")
def test_a_browser_without_webgl_in_workers_is_told_so():
    with visiting(functools.partial(WebKitTab, offscreen_webgl=False)) as visitor:
        told = visitor.sees("[role=alert]", "WebGL2")
    assert "worker" in told and "hardware acceleration" not in told
