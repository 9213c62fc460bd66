"""The samples that need a browser, served as the README says."""

import contextlib
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from markdown_pages import PAGES, ROOT, blocks
from sample_runner import needs_a_browser, program
from stand_ins import write_files

pytestmark = pytest.mark.one_driver

_PIXELS = "canvas => [...canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data]"


@contextlib.contextmanager
def served(file):
    command = [sys.executable, ROOT / "serve.py", file.name, "--port", "0"]
    with subprocess.Popen(command, cwd=file.parent, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def test_the_readmes_ten_lines(page, tmp_path):
    (text,) = blocks("README.md", "html")
    assert len(text.splitlines()) <= 10
    (tmp_path / "hello.html").write_text(text, "utf-8")
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    with served(tmp_path / "hello.html") as url:
        page.goto(url)
        for _ in range(1800):
            if errors or page.locator("canvas").evaluate("canvas => canvas.width == 400"):
                break
            page.wait_for_timeout(100)
    assert not errors
    pixels = np.reshape(page.locator("canvas").evaluate(_PIXELS), (400, 400, 4))
    x = np.linspace(-6, 6, 400)
    waves = np.sin(x * x[:, None])
    # The ends and the middle of viridis, as matplotlib has them.
    for level, colour in ((-1, (68, 1, 84)), (0, (33, 145, 140)), (1, (253, 231, 37))):
        chosen = pixels[np.abs(waves - level) < 0.005]
        assert len(chosen) > 100 and np.abs(chosen - (*colour, 255)).max() <= 5


def run_pages(names, page, folder, subtests):
    write_files(folder)
    shutil.copy(ROOT / "tests/support/samples.html", folder)
    with served(folder / "samples.html") as url:
        page.goto(url)
        for name in names:
            with subtests.test(name):
                sources = [sample.source for sample in program(name)]
                assert page.evaluate("([name, sources]) => runPage(name, sources)", [name, sources]) > 0


def test_samples_that_need_webgl(page, tmp_path, subtests):
    run_pages(filter(needs_a_browser, PAGES), page, tmp_path, subtests)


@pytest.mark.slow
def test_the_other_samples_on_webgl(page, tmp_path, subtests):
    host_only = ("docs/api.md", "docs/coming-from.md")  # one only imports, and the other needs PyTorch
    names = [name for name in PAGES if program(name) and not needs_a_browser(name) and name not in host_only]
    run_pages(names, page, tmp_path, subtests)
