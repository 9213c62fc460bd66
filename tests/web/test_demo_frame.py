"""The demo page where Python does not start: its looks, its keys, and what it says is wrong."""

import re

import numpy as np
import pytest
from demo_visitor import PARTS, PHONE, visiting
from playwright.sync_api import expect

from pywebgl._tools.browser.chromium import executable
from pywebgl._tools.sites.site import DEMO, demo_site, read

one_driver = pytest.mark.one_driver


@pytest.mark.parametrize(
    ("part", "button"),
    [("photos", "ResNet-18 ({} MB)"), ("sentences", "MiniLM ({} MB)"), ("digits", "({} MB)")],
)
def test_the_stated_sizes_are_the_downloads(part, button):
    site, script = demo_site(), (DEMO / f"js/parts/{part}.js").read_text("utf-8")
    megabytes = round(sum(len(read(site[path])) for path in re.findall('"(models/.+?)"', script)) / 1e6)
    assert f"size: {megabytes}e6" in script
    assert button.format(megabytes) in (DEMO / "index.html").read_text("utf-8")


def luminance(colour):
    levels = np.array(re.findall(r"\d+", colour)[:3], float) / 255
    return np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4) @ [
        0.2126,
        0.7152,
        0.0722,
    ]


COLOURS_OF_TEXT = """() => [...document.querySelectorAll("body *")]
    .filter((e) => e.checkVisibility({visibilityProperty: true}))
    .filter((e) => [...e.childNodes].some((node) => node.data?.trim()))
    .map((e) => {
        let behind = e;
        while (getComputedStyle(behind).backgroundColor.startsWith("rgba")) behind = behind.parentElement;
        return [e.textContent, getComputedStyle(e).color, getComputedStyle(behind).backgroundColor];
    })"""


@one_driver
def test_looks_and_keys_after_a_failed_start(browser):
    with visiting(browser, viewport=PHONE) as visitor, visitor.serving("pyodide/pyodide.mjs", None):
        page = visitor.page
        page.goto(visitor.url)
        visitor.is_told("Python could not start")

        for number, name in enumerate(PARTS):
            page.keyboard.press("Tab")
            if number == 0:
                expect(page.get_by_role("button", name="Stop")).to_be_focused()
                page.keyboard.press("Tab")
            page.keyboard.press("Enter")
            expect(page.locator(f"[data-part={name}]")).to_be_visible()
            assert visitor.fits(), name
            for scheme in ("light", "dark"):
                page.emulate_media(color_scheme=scheme)
                for text, *colours in page.evaluate(COLOURS_OF_TEXT):
                    ink, paper = (luminance(colour) + 0.05 for colour in colours)
                    assert max(ink / paper, paper / ink) >= 4.5, (scheme, text)  # WCAG's level AA
                    if text.startswith("Python on your GPU"):
                        assert (ink > paper) == (scheme == "dark")

        visitor.open("photos")
        page.get_by_role("tab", name="photos.py").press("ArrowRight")
        expect(page.get_by_role("textbox", name="Python source")).to_contain_text("class BasicBlock")
        assert visitor.code("Python source") == (DEMO / "python/resnet.py").read_text("utf-8")
        assert visitor.errors == []


@one_driver
def test_a_missing_script_is_explained(browser):
    with visiting(browser) as visitor, visitor.serving("vendor/codemirror-view.js", None):
        visitor.page.goto(visitor.url)
        visitor.is_told("vendor/codemirror-view.js did not load")


@one_driver
@pytest.mark.slow
def test_a_missing_wheel_is_explained(browser):
    wheel = next(path for path in demo_site() if path.startswith("wheels/pywebgl"))
    with visiting(browser) as visitor, visitor.serving(wheel, None):
        visitor.page.goto(visitor.url)
        visitor.is_told(re.compile("Python could not start.*pywebgl-", re.DOTALL))


@one_driver
def test_a_browser_without_webgl2_is_explained(browser, playwright):
    flags = ["--disable-gpu", "--disable-software-rasterizer", "--disable-background-networking"]
    with (
        playwright.chromium.launch(executable_path=executable(playwright), args=flags) as bare,
        visiting(bare, reduced_motion="no-preference") as visitor,
    ):
        visitor.page.goto(visitor.url)
        visitor.is_told("no WebGL2")
        expect(visitor.page.get_by_role("progressbar")).to_be_hidden()
