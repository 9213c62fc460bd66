"""The demo page where Python does not start: its looks, its keys, and what it says is wrong."""

import re

import numpy as np
import pytest
from demo_visitor import PARTS, PATIENCE, PHONE, visiting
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
def test_sentences_and_settings_are_kept_for_each_tab(browser):
    with visiting(browser) as visitor, visitor.serving("pyodide/pyodide.mjs", None):
        first, second = visitor.page, visitor.page.context.new_page()
        first.goto(visitor.url)
        first.get_by_label("Fountains").uncheck()
        visitor.open("sentences")
        example = first.input_value("#corpus")
        first.fill("#corpus", "Mine 🍕\n<b>two</b>")
        first.get_by_role("searchbox").fill("a question")
        second.goto(first.url)
        expect(second.locator("#corpus")).to_have_value("Mine 🍕\n<b>two</b>")
        second.locator("#corpus").press("Control+End")
        second.keyboard.type("\nthree")
        expect(first.get_by_label("Lists kept")).to_contain_text("3 lines")
        first.reload()
        expect(first.locator("#corpus")).to_have_value("Mine 🍕\n<b>two</b>")
        expect(first.get_by_role("searchbox")).to_have_value("a question")
        expect(first.get_by_label("Fountains")).not_to_be_checked()
        second.close()

        lists = first.get_by_label("Lists kept").locator("option")
        first.fill("#corpus", "Pasted over it all")
        expect(lists).to_have_text(
            ["The example", "1 line: Pasted over it all", "3 lines: Mine 🍕", "2 lines: Mine 🍕"]
        )
        first.get_by_label("Lists kept").select_option("3 lines: Mine 🍕")
        expect(first.locator("#corpus")).to_have_value("Mine 🍕\n<b>two</b>\nthree")
        first.once("dialog", lambda dialog: dialog.accept())
        visitor.press("Remove")
        expect(first.locator("#corpus")).to_have_value(example)
        expect(lists).to_have_text(["The example", "1 line: Pasted over it all", "2 lines: Mine 🍕"])
        expect(first.get_by_label("Lists kept")).to_be_focused()  # the button is disabled now

        first.evaluate(FILL_THE_STORAGE)
        first.fill("#corpus", "No room for this")
        expect(first.get_by_role("alert").filter(has_text="storage is full")).to_be_visible()
        assert visitor.errors == []


FILL_THE_STORAGE = """() => {
    for (let size = 1 << 22; size; size >>= 1) {
        try { for (;;) localStorage.setItem(localStorage.length, "x".repeat(size)); } catch {}
    }
}"""


@one_driver
@pytest.mark.slow
def test_a_software_renderer_is_noticed_though_its_name_is_hidden(browser):
    worker = b"""onmessage = ({ data: { id } }) =>
        postMessage({ id, value: { renderer: "Apple GPU", cuts_loops: true } })"""
    with visiting(browser) as visitor, visitor.serving("worker.js", worker):
        visitor.page.goto(visitor.url + "#selftest")
        expect(visitor.page.locator("#software")).to_be_visible(timeout=PATIENCE)


def test_a_browser_without_webgl2_is_explained(browser, playwright):
    flags = ["--disable-gpu", "--disable-software-rasterizer", "--disable-background-networking"]
    with (
        playwright.chromium.launch(executable_path=executable(playwright), args=flags) as bare,
        visiting(bare, reduced_motion="no-preference") as visitor,
    ):
        visitor.page.goto(visitor.url)
        visitor.is_told("no WebGL2")
        expect(visitor.page.get_by_role("progressbar")).to_be_hidden()
