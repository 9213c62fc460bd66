"""The playground never loses code. These need no Python; test_demo_visit.py has the tests that run code."""

import base64
import zlib

import pytest
from demo_visitor import MARKUP, PHONE, Visitor, visiting
from playwright.sync_api import expect

from pywebgl._tools.sites.site import DEMO

pytestmark = pytest.mark.one_driver
ODD_CODE = f"\ufeff# {MARKUP} \u202eשלום 👩‍🔬 日本\n\tprint('%41 + & # \\0 \0')\n\n"
FILL_STORAGE = """() => {
    for (let size = 1 << 22, n = 0; size; ) {
        try { localStorage.setItem(n++, "x".repeat(size)); } catch { size >>= 1; }
    }
}"""
ASKS_BEFORE_LEAVING = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
FORBID_STORAGE = """for (const name of ["localStorage", "sessionStorage"]) {
    Object.defineProperty(window, name, { get() { throw new DOMException("denied", "SecurityError"); } });
}"""


@pytest.fixture
def visitor(browser):
    with visiting(browser) as visitor, visitor.serving("worker.js", b""):  # which never starts Python
        yield visitor
        assert visitor.errors == []


def example(name):
    return (DEMO / f"python/snippets/{name}.py").read_text("utf-8")


def arrives(visitor, fragment="#playground"):
    visitor.page.goto(visitor.url + fragment)
    visitor.part = visitor.page.locator("[data-part=playground]")
    return visitor


def in_another_tab(visitor):
    other = Visitor.__new__(Visitor)
    other.__dict__.update(visitor.__dict__, page=visitor.page.context.new_page())
    return arrives(other)


def has(visitor, code):
    for _ in range(200):
        if visitor.code("Python code") == code:
            return
        visitor.page.wait_for_timeout(100)
    assert visitor.code("Python code") == code


def writes(visitor, code):
    visitor.part.get_by_role("textbox", name="Python code").press("ControlOrMeta+a")
    visitor.page.keyboard.insert_text(code)


def picks(visitor, name):
    option = visitor.part.locator("option").filter(has_text=name).first
    visitor.part.get_by_label("Program").select_option(option.get_attribute("value"))


def drafts(visitor):
    return sorted(text.split(" · ")[0] for text in visitor.part.locator(".drafts option").all_text_contents())


def link(data):
    return "#playground/code=" + base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")


def test_examples_reloads_and_other_tabs_keep_the_code(visitor):
    has(arrives(visitor), example("mandelbrot"))
    writes(visitor, "mine = 1")
    picks(visitor, "Arrays")
    has(visitor, example("arrays"))
    writes(visitor, "from_example = 1")
    assert drafts(visitor) == ["from_example = 1", "mine = 1"]

    other = in_another_tab(visitor)
    has(other, "from_example = 1")
    writes(visitor, "first_tab = 1")
    assert not other.page.evaluate(ASKS_BEFORE_LEAVING)  # it has only looked
    writes(other, "second_tab = 1")
    visitor.page.reload()
    has(visitor, "first_tab = 1")
    visitor.part.get_by_role("textbox", name="Python code").press("ControlOrMeta+z")
    has(visitor, "first_tab = 1")
    assert drafts(visitor) == drafts(other) == ["first_tab = 1", "mine = 1", "second_tab = 1"]

    picks(visitor, "mine")
    has(visitor, "mine = 1")
    with visitor.page.expect_download() as download:
        visitor.press("Save as a file")
    assert download.value.path().read_text() == "mine = 1"
    visitor.press("Delete")  # and the question is dismissed
    has(visitor, "mine = 1")
    visitor.page.once("dialog", lambda dialog: dialog.accept())
    visitor.press("Delete")
    assert drafts(visitor) == ["first_tab = 1", "second_tab = 1"]


@pytest.mark.slow
def test_later_visits_go_on_with_a_draft_and_no_tab_loses_its_own(visitor):
    def adds(tab, text):
        tab.part.get_by_role("textbox", name="Python code").press("ControlOrMeta+End")
        tab.page.keyboard.insert_text(text)

    def returns(tab, code):
        tab.page.close()
        has(later := in_another_tab(visitor), code)
        return later

    has(arrives(visitor), example("mandelbrot"))
    writes(visitor, "x = 1")
    tab = returns(visitor, "x = 1")
    adds(tab, "2")
    tab = returns(tab, "x = 12")
    adds(tab, "3")
    assert drafts(tab) == ["x = 123"]

    has(other := in_another_tab(visitor), "x = 123")
    adds(other, "4")
    expect(other.part.locator(".drafts option")).to_have_count(2)
    tab.page.close()
    tab = returns(other, "x = 1234")
    writes(tab, "pasted = 1")
    assert drafts(tab) == ["pasted = 1", "x = 123", "x = 1234"]


def test_the_single_draft_of_an_earlier_visit_opens_whole(visitor):
    code = ODD_CODE + "x = 1\n" * 20_000
    visitor.page.goto(visitor.url + "icon.svg")
    visitor.page.evaluate("code => localStorage.setItem('pywebgl-playground', code)", code)
    has(arrives(visitor), code)
    picks(visitor, "Arrays")
    has(visitor, example("arrays"))
    writes(visitor, "newer = 1")
    picks(visitor, "<img")
    has(visitor, code)


@pytest.mark.parametrize("storage", ["full", pytest.param("forbidden", marks=pytest.mark.slow)])
def test_without_storage_the_visit_keeps_the_code_and_says_so(visitor, storage):
    if storage == "forbidden":
        visitor.page.add_init_script(FORBID_STORAGE)
    has(arrives(visitor), example("mandelbrot"))
    if storage == "full":
        visitor.page.evaluate(FILL_STORAGE)
    visitor.part.get_by_role("textbox", name="Python code").click()
    writes(visitor, "mine = 1")
    expect(visitor.page.locator("#not-kept")).to_contain_text("storage is full or turned off")
    picks(visitor, "Arrays")
    has(visitor, example("arrays"))
    writes(visitor, "another = 1")
    picks(visitor, "mine")
    has(visitor, "mine = 1")
    assert drafts(visitor) == ["another = 1", "mine = 1"]
    with visitor.page.expect_event("dialog") as asked:
        visitor.page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()


def test_a_link_carries_any_code_and_neither_runs_nor_replaces(visitor):
    page = visitor.page
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    has(arrives(visitor, link(ODD_CODE.encode())), ODD_CODE)
    visitor.press("Copy a link")
    expect(visitor.part.locator(".shared")).to_contain_text("Copied")
    start, packed = page.evaluate("navigator.clipboard.readText()").split("code=")
    assert start == visitor.url + "#playground/"
    assert zlib.decompress(base64.urlsafe_b64decode(packed + "==")).decode() == ODD_CODE

    writes(visitor, "mine = 1")
    has(arrives(visitor, link(b"theirs = 1")), "theirs = 1")
    expect(visitor.part.get_by_text("This code came from a link")).to_be_visible()
    expect(visitor.part).to_have_attribute("aria-busy", "false")  # a run would be waiting for Python
    writes(visitor, "theirs = 2")
    assert drafts(visitor) == ["mine = 1", "theirs = 2"] and page.url.endswith("#playground")

    whole, refusal = link(example("kernel").encode()), visitor.part.locator(".refusal")
    flipped = whole[:60] + whole[60:70].swapcase() + whole[70:]
    for damaged in (whole[:-5], flipped, whole + "%", link(b"\xff"), "#playground/code="):
        picks(visitor, "mine")
        arrives(visitor, damaged)
        expect(refusal).to_contain_text("This link is damaged")
        has(visitor, "mine = 1")
    arrives(visitor, link(b"#" * 30_000_000))
    page.reload()
    expect(refusal).to_contain_text("more than 50 kB")
    has(visitor, "mine = 1")
    writes(visitor, "#" * 50_001)
    visitor.press("Copy a link")
    expect(refusal).to_contain_text("up to 50 kB")

    page.set_viewport_size(PHONE)
    page.evaluate("delete Navigator.prototype.clipboard")  # as on plain HTTP
    writes(visitor, "short = 1")
    visitor.press("Copy a link")
    expect(visitor.part.get_by_label("Link to this code")).to_be_focused()
    assert visitor.fits()


@pytest.mark.slow
def test_the_self_test_has_a_report_even_if_python_does_not_start(browser):
    with visiting(browser) as visitor, visitor.serving("pyodide/pyodide.mjs", None):
        visitor.page.goto(visitor.url + "#selftest")
        visitor.is_told("Python could not start")
        part = visitor.open("selftest")
        visitor.press("Run the test")
        expect(part).to_have_attribute("aria-busy", "false")
        report = part.get_by_label("Report").input_value()
    assert report.startswith("No test ran\nPython could not start") and "pyodide.mjs: HTTP 404" in report
    assert all(f"\n{fact}" in report for fact in ("Renderer: ANGLE", "Limits: MAX_TEXTURE_SIZE", "Browser: "))
