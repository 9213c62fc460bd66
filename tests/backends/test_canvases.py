"""Browsers whose canvases can do less: Safari 16 and 17, and WebKitGTK."""

import contextlib
import functools
import json

import numpy as np
import pytest
from gl_faults import drop_context

import pywebgl as pw
from pywebgl._browser import run_script

# Each takes something from the browser, and returns what gives it back.
OLDER = {
    "no-offscreen-canvas": """() => { const real = OffscreenCanvas;
        delete globalThis.OffscreenCanvas;
        return () => (globalThis.OffscreenCanvas = real) }""",
    "offscreen-is-2d-only": """() => { const all = OffscreenCanvas.prototype, real = all.getContext;
        all.getContext = function (kind) {
          if (kind !== "2d") throw new TypeError("not a kind of context");
          return real.call(this, kind) };
        return () => (all.getContext = real) }""",
    "no-reset": """() => { const all = CanvasRenderingContext2D.prototype, real = all.reset;
        delete all.reset;
        return () => (all.reset = real) }""",
}
PIXELS = np.arange(24, dtype=np.uint8).reshape(2, 3, 4) * 10 | np.uint8([0, 0, 0, 255])


@contextlib.contextmanager
def older_browser(name):
    drop_context()
    restore = run_script(OLDER[name])()
    try:
        yield
    finally:
        restore()
        drop_context()


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.main_thread
@pytest.mark.parametrize("name", OLDER)
async def test_arrays_and_pictures_on_the_main_thread(name):
    import js

    data = run_script(f"new ImageData(Uint8ClampedArray.from({PIXELS.ravel().tolist()}), 3)")
    canvas = js.document.createElement("canvas")
    canvas.width, canvas.height = 3, 2
    context = canvas.getContext("2d")
    context.fillRect(0, 0, 3, 2)
    context.scale(2, 2)
    with older_browser(name):
        x = pw.from_image(await js.createImageBitmap(data), channels=4)
        np.testing.assert_array_equal(await x.numpy_async(), PIXELS)
        seen = np.uint8([1, 0, 1])[:, None]
        pw.draw(x * seen, canvas)
        assert context.getImageData(0, 0, 3, 2).data.to_bytes() == (PIXELS * seen).tobytes()


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("name", list(OLDER)[:2])
def test_a_worker_without_webgl_says_where_it_may_be(name):
    with older_browser(name), pytest.raises(pw.WebGLUnavailableError, match="this worker.*main thread"):
        pw.asarray([1, 2])
    assert (pw.asarray([1, 2]) + 1).tolist() == [2, 3]


PROGRAM = b"""
import { bootPython } from "./link.js";
export const run = async (wheels, code) => (await bootPython(wheels)).runPythonAsync(code);
"""
CODE = """
import js, pywebgl as pw
assert not js.OffscreenCanvas.new(1, 1).getContext("webgl2")
try:
    x = await pw.load_image(await js.fetch("picture.gif"))
    pw.draw(x + 1, canvas := js.OffscreenCanvas.new(1, 1))
    outcome = str((await pw.from_image(canvas).numpy_async()).tolist())
except pw.WebGLUnavailableError as error:
    outcome = str(error)
outcome
"""


@pytest.mark.slow
@pytest.mark.parametrize(("thread", "wanted"), [("main", "[[[11, 21, 31]]]"), ("worker", "main thread")])
def test_webkitgtk_as_it_comes(thread, wanted, tmp_path):
    from PIL import Image

    from pywebgl._tools.browser.page import Page
    from pywebgl._tools.browser.webkit import WebKitTab
    from pywebgl._tools.sites.site import python_files

    if not WebKitTab.find():
        pytest.skip("needs WebKitGTK and Xvfb")
    Image.new("RGB", (1, 1), (10, 20, 30)).save(picture := tmp_path / "picture.gif")
    site = python_files() | {"program.js": PROGRAM, picture.name: picture}
    wheels = json.loads(site["wheels.json"])
    with Page(functools.partial(WebKitTab, offscreen_webgl=False), site, "program.js", thread=thread) as page:
        assert wanted in page.call("run", wheels, CODE, timeout=300)
