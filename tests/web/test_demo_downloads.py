"""Every file that the demo needs, cut off and stalled: the page names it, and Try again gets through."""

import collections
import contextlib
import re

import pytest
import tiny_models
from demo_visitor import FOLDER, PATIENCE, PHONE, visiting
from flaky_server import FlakyServer
from playwright.sync_api import expect
from published_models import SMOLLM2, WHISPER

from pywebgl._tools.browser.chromium import launch
from pywebgl._tools.sites.site import read

pytestmark = pytest.mark.one_driver
WASM, WORKER = "pyodide/pyodide.asm.wasm", ["worker.js", "js/boot.js", "pywebgl.mjs"]


class Line:
    """A visitor, whose page waits one second before it reports a silence, and the server's faults."""

    def __init__(self, visitor):
        self.visitor, self.page, self.server = visitor, visitor.page, visitor.server
        index = read(self.server.site[FOLDER + "index.html"])
        self.server.site[FOLDER + "index.html"] = index.replace(b'data-patience="20"', b'data-patience="1"')

    def breaks(self, fault=None, *paths):
        self.server.faults = {FOLDER + path: fault for path in paths}

    def arrives(self):
        """At a part that starts nothing by itself."""
        self.page.goto("about:blank")
        self.server.log.clear()
        self.page.goto(self.visitor.url + "#selftest", wait_until="commit")

    def banner(self, *texts):
        banner = self.page.get_by_role("alert")
        for text in texts:
            banner = banner.filter(has_text=text)
        expect(banner).to_be_visible(timeout=PATIENCE / 5)
        return banner

    def tries_again(self, banner):
        banner.get_by_role("button", name="Try again").press("Enter")

    def is_ready(self):
        expect(self.page.locator("#runtime")).to_have_text("Python is ready", timeout=PATIENCE)
        expect(self.page.get_by_role("alert")).to_have_count(0)

    def requests(self):
        return [path.removeprefix(FOLDER) for path, _ in self.server.log]


@pytest.fixture(scope="module")
def line_on(playwright):
    lines = {}

    def connect(driver):
        if driver not in lines:
            browser = stack.enter_context(launch(playwright, driver))
            line = lines[driver] = Line(
                stack.enter_context(visiting(browser, serve=FlakyServer, viewport=PHONE))
            )
            line.breaks("slow", WASM)  # for twice the page's patience
            line.arrives()
            line.is_ready()
            line.first_visit = line.requests()
            line.page_files = line.page.evaluate(
                """[...document.querySelectorAll("[rel=modulepreload], [rel=stylesheet]")]
                    .map((link) => link.getAttribute("href").replace("./", ""))"""
            )
            others = {*line.page_files, *WORKER, "index.html", "icon.svg", "python/selftest.py"}
            line.python_files = sorted(p for p in {*line.first_visit} - others if not p.endswith(".woff2"))
        return lines[driver]

    with contextlib.ExitStack() as stack:
        yield connect


@pytest.fixture
def line(line_on, browser, driver):
    line = line_on(driver)
    line.breaks()
    line.server.knows_ranges = True
    return line


def test_a_slow_start_succeeds_and_fetches_each_file_once(line):
    twice = {path for path, times in collections.Counter(line.first_visit).items() if times > 1}
    assert twice <= {"js/transfer.js", "icon.svg"}  # the worker has modules of its own, and so has the tab
    assert {WASM, "pyodide/python_stdlib.zip", "python/bridge.py"} < {*line.python_files}
    unlisted = [path for path in line.python_files if path.startswith(("js/", "vendor/codemirror"))]
    assert not unlisted, "add these to MODULES in index.html"


def test_each_file_of_python_cut_off(line):
    first, *rest = [*WORKER, *line.python_files]
    line.breaks("cut", first)
    line.arrives()
    banner = line.banner("Python could not start", first)
    for path in rest:
        line.breaks("cut", path)
        if path == "python/bridge.py":  # the page has it by now
            line.arrives()
        else:
            line.tries_again(banner)
        banner = line.banner("Python could not start", path, "" if path in WORKER else "broke off")
    line.visitor.open("fluid")
    expect(line.visitor.part.locator(".status")).to_have_text("Python is not running")
    line.breaks()
    line.tries_again(banner)
    line.is_ready()
    line.visitor.sees(".status", "Paused")  # the part has caught up


@pytest.mark.slow
def test_each_file_of_python_stalled(line):
    wheels = [path for path in line.python_files if path.endswith(".whl")]
    stages = [
        *([path] for path in WORKER),
        [path for path in line.python_files if path not in wheels],
        wheels,
    ]
    line.breaks("stall", *WORKER, *line.python_files)
    line.server.faults[FOLDER + "pyodide/pyodide-lock.json"] = "mute"
    line.arrives()
    for paths in stages:
        banner = line.banner("Nothing has come", *paths)
        assert line.visitor.fits()  # with the count of megabytes in the header
        for path in paths:
            del line.server.faults[FOLDER + path]
        line.tries_again(banner)
    line.is_ready()
    assert any(start for _, start in line.server.log)  # it asked only for the rest


@pytest.mark.slow
def test_a_sample_photo_and_a_source_file_cut_off(line):
    with line.visitor.serving("worker.js", b""):
        line.breaks("cut", "samples/coffee.png", "python/photos.py")
        line.arrives()
        line.visitor.open("photos")
        banners = [line.banner(path, "broke off") for path in ("samples/coffee.png", "python/photos.py")]
        line.breaks()
        for banner in banners:
            line.tries_again(banner)
            expect(banner).to_be_hidden()
        expect(line.page.get_by_alt_text("Coffee")).to_have_js_property("naturalWidth", 600)
        expect(line.page.get_by_role("textbox", name="Python source")).to_contain_text("Name a photo")


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "cause"), [("cut", "did not load"), ("stall", "still waiting")])
def test_each_script_and_style_sheet_of_the_page(line, fault, cause):
    with line.visitor.serving("worker.js", b""):  # Python is not needed
        for at in range(0, len(line.page_files), 5):
            paths = line.page_files[at : at + 5]
            line.breaks(fault, *paths)
            line.arrives()
            banner = line.banner(cause, *paths)
        line.breaks()
        line.tries_again(banner)
        line.visitor.open("digits")
        expect(line.page.locator("#no-scripts")).to_be_hidden()


@pytest.mark.slow
@pytest.mark.parametrize("path", [WASM, "pyodide/pyodide.asm.mjs", "js/bars.js"])
def test_a_damaged_file_is_named(line, path):
    with line.visitor.serving(path, b"<!doctype html>Please sign in"):
        line.arrives()
        line.banner(path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "button", "done", "paths"),
    [
        ("digits", "Show a test digit", "", ["models/mnist-5k.zlib", "python/digits.py"]),
        ("photos", "Cat", "Egyptian cat", ["models/resnet18.safetensors", "models/labels.json"]),
        (
            "sentences",
            "Search",
            "Searched",
            ["models/minilm-int8.onnx", "models/minilm-tokenizer.json", "protobuf"],
        ),
    ],
)
def test_each_download_of_a_part_cut_off_and_stalled(line, part, button, done, paths):
    visitor = line.visitor
    paths = [next(name for name in line.server.site if path in name).removeprefix(FOLDER) for path in paths]
    line.server.knows_ranges = part != "digits"
    if part == "digits" or not line.page.get_by_text("Python is ready").count():
        line.arrives()
    for path in paths:
        line.page.evaluate("globalThis.caches?.delete('pywebgl-models')")
        line.breaks("cut", path, *[later for later in paths if later.startswith("python/")])
        visitor.open(part)
        visitor.press(button)
        banner = visitor.part.get_by_role("alert").filter(has_text=re.compile(f"failed.*{path}", re.DOTALL))
        expect(visitor.part).to_have_attribute("aria-busy", "false", timeout=PATIENCE)
        expect(banner).to_be_visible()
    line.page.evaluate("globalThis.caches?.delete('pywebgl-models')")
    models = [path for path in paths if path.startswith("models/")]
    line.breaks("stall", *paths)
    line.tries_again(banner)
    for stalled in (models, [path for path in paths if path not in models]):
        if stalled:
            banner = line.banner("Nothing has come", *stalled)
            for path in stalled:
                del line.server.faults[FOLDER + path]
            line.tries_again(banner)
    visitor.waits()  # and no banner is left
    assert done in visitor.part.locator(".status").first.inner_text()
    assert part != "digits" or visitor.pixels(".surface canvas")[..., 0].max() > 200


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "button", "name", "tiny"),
    [
        ("chat", "Load SmolLM2 (271 MB)", SMOLLM2, "llama"),
        ("speech", "Load Whisper (154 MB)", WHISPER, "whisper"),
    ],
)
def test_the_weights_of_a_hub_model_cut_off_and_stalled(line, part, button, name, tiny):
    visitor, folder = line.visitor, tiny_models.folder(tiny)
    visitor.bundles({name: folder})
    weights = f"models/{name}/{min(folder.glob('*.safetensors')).name}"
    line.breaks("cut", weights)
    line.arrives()
    visitor.open(part)
    visitor.press(button)
    banner = line.banner("A download failed", weights, "cut short")
    line.breaks("stall", weights)
    line.tries_again(banner)
    banner = line.banner("Nothing has come", weights)
    line.breaks()
    line.tries_again(banner)
    visitor.waits()
    visitor.sees(".status", "Ready")
    assert [start for path, start in line.server.log if path == FOLDER + weights][-1] > 0
