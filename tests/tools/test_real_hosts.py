"""The recipes of docs/hosts.md, each in its real host: micropip installs the wheel, and WebGL convolves."""

import base64
import contextlib
import io
import json
import re
import textwrap
import time

import local_hosts
import numpy as np
import pytest
from markdown_pages import blocks
from PIL import Image

from pywebgl._tools.browser import chromium
from pywebgl._tools.browser.dead_end import dead_end
from pywebgl._tools.browser.firefox import FirefoxTab, find_firefox
from pywebgl._tools.sites.server import Server

PATIENCE = 400  # seconds: a software driver on a busy machine
PYODIDE_PAGE, PYSCRIPT_PAGE = blocks("docs/hosts.md", "html")
PRINTED = "[4. 6. 6. 4.]"  # a row of what the recipes print

INPUTS = """
import numpy as np
x = np.sin(np.arange(2 * 3 * 9 * 11, dtype=np.float32)).reshape(2, 3, 9, 11)
w = np.cos(np.arange(5 * 3 * 3 * 3, dtype=np.float32)).reshape(5, 3, 3, 3)
"""
CONVOLVE = f"""{INPUTS}
import importlib.metadata, js, json
before = pw.stats()["draws"]
y = F.conv2d(pw.asarray(x), pw.asarray(w), padding=1).tolist()
report = dict(pw.info(), y=y, draws=pw.stats()["draws"] - before, in_worker=not hasattr(js, "document"))
report["installer"] = importlib.metadata.distribution("pywebgl").read_text("INSTALLER")
print("REPORT", json.dumps(report), "END")
"""


def with_python(html, before="", after=CONVOLVE):
    """The recipe, with more Python around its line that prints."""

    def surround(line):
        return textwrap.indent(before, line[1]) + line[0] + textwrap.indent(after, line[1])

    return local_hosts.localised(re.sub(r"^( +)print\(.*\n", surround, html, flags=re.MULTILINE)).encode()


def checked_report(text):
    import torch

    report = json.loads(re.search("REPORT (.*) END", text)[1])
    exec(INPUTS, inputs := {})
    expected = torch.conv2d(torch.from_numpy(inputs["x"]), torch.from_numpy(inputs["w"]), padding=1)
    np.testing.assert_allclose(report["y"], expected, rtol=0, atol=1e-5)
    assert report["installer"] == "micropip"
    return report


def check_webgl(text, driver):
    report = checked_report(text)
    assert (report["backend"], chromium.driver_of(report["renderer"])) == ("webgl", driver)
    assert report["draws"] > 0
    return report


def console_until_report(read, pause):
    """Everything logged, once it holds the report."""
    text, deadline = "", time.monotonic() + PATIENCE
    while " END" not in text:
        assert time.monotonic() < deadline and not re.search("Traceback|Error bootstrapping", text), text
        pause()
        text += read()
    return text


@contextlib.contextmanager
def visit(browser, site, path=""):
    """A page and its console. Whatever it, or any of its workers, asks of another host fails the test."""
    with Server(site) as server, dead_end() as proxy:
        through = {"server": f"http://127.0.0.1:{proxy.port}", "bypass": "127.0.0.1"}
        with browser.new_context(proxy=through) as context:
            page, console = context.new_page(), []
            page.set_default_timeout(PATIENCE * 1000)
            page.on("console", lambda message: console.append(message.text))
            page.on("pageerror", lambda error: console.append(str(error)))
            page.goto(server.url + path)
            yield page, lambda: "".join(f"{console.pop(0)}\n" for _ in range(len(console)))
        assert proxy.refused == []


@pytest.mark.one_driver
def test_pyodide_page(browser, driver):
    site = local_hosts.pyodide_site() | {"index.html": with_python(PYODIDE_PAGE)}
    with visit(browser, site) as (page, console):
        text = console_until_report(console, lambda: page.wait_for_timeout(200))
    assert PRINTED in text
    check_webgl(text, driver)


@pytest.mark.slow
def test_pyodide_page_on_each_driver(browser, driver):
    test_pyodide_page(browser, driver)


@pytest.mark.slow
@pytest.mark.one_driver
@pytest.mark.parametrize("thread", ["main", "worker"])
def test_pyscript(browser, driver, thread):
    show = "from pyscript import display\ndisplay(pw.zeros((16, 24, 3), pw.uint8), pw.arange(3))\n"
    html = PYSCRIPT_PAGE.replace('type="py"', 'type="py" worker') if thread == "worker" else PYSCRIPT_PAGE
    site = local_hosts.pyscript_site() | {"index.html": with_python(html, show * (thread == "main"))}
    with visit(browser, site) as (page, console):
        text = console_until_report(console, lambda: page.wait_for_timeout(200))
        if thread == "main":
            assert picture(page.locator("img")).shape == (16, 24, 3)
            assert "Array([0, 1, 2]" in page.inner_text("body")
    assert PRINTED in text
    assert check_webgl(text, driver)["in_worker"] == (thread == "worker")


def picture(element):
    """The pixels of an <img>, which the browser must have decoded too."""
    size = element.evaluate("async (img) => (await img.decode(), [img.naturalHeight, img.naturalWidth])")
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(element.get_attribute("src").split(",")[1]))))
    assert list(pixels.shape[:2]) == size
    return pixels


def check_blurred(shown, corner):
    windows = np.lib.stride_tricks.sliding_window_view(corner, (3, 3), (1, 2))
    assert shown.shape == (126, 126, 3)
    np.testing.assert_allclose(shown[:4, :4], windows.mean((3, 4)).transpose(1, 2, 0) * 255, atol=0.501)


@pytest.fixture(scope="module")
def jupyterlite(tmp_path_factory):
    return local_hosts.jupyterlite_site(tmp_path_factory.mktemp("lite"), blocks("docs/hosts.md", "sh")[-2])


@pytest.mark.slow
@pytest.mark.one_driver
def test_jupyterlite_notebook(browser, driver, jupyterlite):
    with visit(browser, jupyterlite, "lab/index.html") as (page, _):
        page.locator(".jp-LauncherCard[data-category=Notebook]").click()
        page.get_by_text("Python (Pyodide) | Idle").wait_for()
        cells = page.locator(".jp-Notebook .jp-CodeCell")

        def run(code):
            cell = cells.nth(cells.count() - 1)
            cell.locator(".cm-content").fill(code)
            cell.locator(".cm-content").press("Shift+Enter")
            cell.locator(".jp-InputPrompt", has_text=re.compile(r"\d")).wait_for()
            output = cell.locator(".jp-OutputArea")
            output.locator(".jp-OutputArea-output").first.wait_for()
            assert "Traceback" not in output.inner_text(), output.inner_text()
            return output

        shown = picture(run(blocks("docs/hosts.md", "python")[0]).locator("img"))
        check_blurred(shown, json.loads(run("print(noise[:, 0, :6, :6].tolist())").inner_text()))

        matrix = run("pw.eye(32)")
        assert "Array([[1., 0., 0.," in matrix.inner_text() and matrix.locator("img").count() == 0
        assert check_webgl(run(CONVOLVE).inner_text(), driver)["in_worker"]


@pytest.mark.slow
@pytest.mark.one_driver
def test_marimo_export(browser, driver, tmp_path):
    report = CONVOLVE.replace('print("REPORT", json.dumps(report), "END")', "")
    report += (
        'report["corner"] = noise[:, 0, :6, :6].tolist()\njs.console.log(f"REPORT {json.dumps(report)} END")'
    )
    cells = ["pw.eye(32)", "import pywebgl.torch as torch\ntorch.arange(3)", report]
    notebook = blocks("docs/hosts.md", "python")[1] + "".join(
        f"\n@app.cell\ndef _():\n{textwrap.indent(cell, '    ')}\n    return\n" for cell in cells
    )
    site = local_hosts.marimo_site(tmp_path, notebook, blocks("docs/hosts.md", "sh")[-1])
    with visit(browser, site) as (page, console):
        text = console_until_report(console, lambda: page.wait_for_timeout(200))
        page.get_by_text("Array([[1., 0., 0.,").wait_for()
        page.get_by_text("tensor([0, 1, 2]").wait_for()
        report = check_webgl(text, driver)
        check_blurred(picture(page.locator("img[src^='data:image/png']")), report["corner"])


needs_firefox = pytest.mark.skipif(not find_firefox(), reason="needs Firefox and Xvfb")


def in_firefox(html, **options):
    site = local_hosts.pyodide_site() | {"index.html": html}
    with Server(site) as server, contextlib.closing(FirefoxTab(server.url, **options)) as tab:
        text = console_until_report(tab.take_console, lambda: time.sleep(0.2))
        assert tab.refused == [], "a background service of Firefox is still on"
    return re.sub(
        r'(?m)^console\.log: (".*")$', lambda line: json.loads(line[1]), text
    )  # Firefox quotes them


@needs_firefox
@pytest.mark.slow
def test_pyodide_page_in_firefox():
    text = in_firefox(with_python(PYODIDE_PAGE))
    assert PRINTED in text
    check_webgl(text, "mesa")


@pytest.mark.slow
@needs_firefox
def test_firefox_without_webgl_says_why_and_numpy_takes_over():
    fall_back = """
for attempt in (lambda: pw.ones(3).sum().item(), lambda: pw.asarray([1.0]), pw.info):
    try:
        attempt()
    except pw.WebGLUnavailableError as error:
        print("REFUSED", *str(error).split())
pw.set_backend("numpy")
"""
    text = in_firefox(with_python(PYODIDE_PAGE, fall_back), webgl=False)
    refusals = re.findall("REFUSED (.*)", text)
    assert len(refusals) == 3
    for refusal in refusals:
        assert re.search(r"no WebGL2 context \(.+\)", refusal), "the browser's own reason is passed on"
        assert 'pw.set_backend("numpy")' in refusal
    report = checked_report(text)
    assert PRINTED in text and (report["backend"], report["draws"]) == ("numpy", 0)
