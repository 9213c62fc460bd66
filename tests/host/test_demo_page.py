"""The demo page, driven as a visitor would."""

import io
import re
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

from pywebgl._host.chromium import driver_of, find_chromium
from pywebgl._host.server import Server
from pywebgl._host.site import demo_site

ROOT = Path(__file__).parents[2]
PATIENCE = 300_000  # milliseconds: a software driver on a busy machine
MARKUP = "<img src=x onerror=document.title='hacked'>"


@pytest.fixture(scope="module")
def site():
    return demo_site()


def expect_guess(page, name, label):
    expect(page.locator("#photo-name")).to_have_text(name, timeout=PATIENCE)
    page.wait_for_selector("#result[aria-busy=false]", timeout=PATIENCE)
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#labels li .name").first).to_contain_text(label)


def choose(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a photo").press("Enter")
    chooser.value.set_files({"name": name, "mimeType": "image/png", "buffer": content})


def drop(page, name, content):
    transfer = page.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [name, list(content)],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": transfer})


def jpeg(image, **options):
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", **options)
    return buffer.getvalue()


def test_a_visit(page, site, driver, asset):
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    with Server(site) as server:
        page.goto(server.url)
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.locator("#photo-name")).to_have_text("chelsea.png", timeout=PATIENCE)
        for name in ("Rocket", "Coffee"):  # the page answers while it loads, and the last choice wins
            page.get_by_role("button", name=name).press("Space")
        expect_guess(page, "coffee.png", "espresso")
        page.get_by_role("button", name="Cat").click()
        expect_guess(page, "chelsea.png", "cat")
    assert all(url.removeprefix("blob:").startswith(server.url) for url in requests)

    percents = [float(text.strip("<%")) for text in page.locator("#labels .percent").all_inner_texts()]
    assert len(percents) == 5 and percents == sorted(percents, reverse=True) and 50 < sum(percents) < 101
    assert driver_of(page.inner_text("#renderer")) == driver
    assert int(page.inner_text("#draws")) > 20
    assert re.fullmatch(r"[\d.]+ m?s", page.inner_text("#time"))
    assert page.text_content("#python") == (ROOT / "pywebgl/_host/demo/python/classify.py").read_text()
    page.get_by_label("Shader", exact=True).select_option(index=1)
    assert page.text_content("#glsl").startswith("#version 300 es")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    choose(page, f"{MARKUP}.txt", b"not a picture")
    expect(page.get_by_role("alert")).to_contain_text(f"“{MARKUP}.txt” is not an image", timeout=PATIENCE)

    # A camera's photo: large, and stored on its side with an EXIF tag that says so.
    coffee = Image.open(asset("coffee.png")).resize((4032, 2688)).rotate(90, expand=True)
    exif = Image.Exif()
    exif[0x0112] = 6
    choose(page, f"{MARKUP}.jpg", jpeg(coffee, exif=exif))
    expect_guess(page, f"{MARKUP}.jpg", "espresso")
    assert "hacked" not in page.title()

    drop(page, "dropped.jpg", jpeg(Image.open(asset("chelsea.png"))))
    expect_guess(page, "dropped.jpg", "cat")


def test_a_missing_download_is_explained(page, site):
    with Server({path: content for path, content in site.items() if "safetensors" not in path}) as server:
        page.goto(server.url)
        expect(page.get_by_role("alert")).to_contain_text("resnet18.safetensors: HTTP 404", timeout=PATIENCE)
    expect(page.get_by_role("progressbar")).to_be_hidden()


def test_a_browser_without_webgl2_is_explained(browser, playwright, site):
    flags = ["--disable-gpu", "--disable-software-rasterizer", "--disable-background-networking"]
    with (
        Server(site) as server,
        playwright.chromium.launch(executable_path=find_chromium(), args=flags) as bare,
    ):
        page = bare.new_page()
        page.goto(server.url)
        expect(page.get_by_role("alert")).to_contain_text("no WebGL2", timeout=PATIENCE)
        expect(page.get_by_role("progressbar")).to_be_hidden()
