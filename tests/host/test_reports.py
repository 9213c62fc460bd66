"""How the plugin reports what goes wrong in a page, seen by running it on a small project."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from pywebgl._host import chromium

PROJECT = {
    "pytest.ini": "[pytest]\n",
    "test_a.py": """
import asyncio, pytest
pytestmark = pytest.mark.browser

def test_fails():
    print("said in the page")
    assert [1, 2] == [1, 3]

async def test_fails_after_awaiting():
    await asyncio.sleep(0)
    raise KeyError("after the await")

def test_skips():
    pytest.skip("not today")

@pytest.mark.page_timeout(1)
def test_hangs():
    while True:
        pass

def test_crashes():
    import os
    os.abort()

def test_passes_after_a_reboot():
    import js
    assert js.OffscreenCanvas.new(1, 1).getContext("webgl2")
""",
    "test_b.py": """
import pytest, playwright

@pytest.mark.browser
def test_host_only_import():
    pass
""",
}


def run_project(folder, *arguments):
    """The exit status, the output, and each test's JUnit element."""
    for name, text in PROJECT.items():
        (folder / name).write_text(text)
    command = "-m pytest -p pywebgl._host.testing.plugin --junitxml=out.xml -o junit_logging=all"
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run(
        [sys.executable, *command.split(), *arguments], cwd=folder, env=env, capture_output=True, text=True
    )
    cases = ElementTree.parse(folder / "out.xml").iter("testcase")
    return done.returncode, done.stdout, {case.get("name"): case for case in cases}


def test_each_outcome_reaches_the_host(tmp_path):
    status, output, cases = run_project(tmp_path, "--driver=swiftshader")

    def text(name, element):
        return cases[f"test_{name}[swiftshader]"].find(element).text

    assert status == 1
    assert "4 failed, 1 passed, 1 skipped, 1 error" in output
    assert "At index 1 diff: 2 != 3" in text("fails", "failure")
    assert "test_a.py:7" in text("fails", "failure")
    assert "said in the page" in text("fails", "system-out")
    assert 'raise KeyError("after the await")' in text("fails_after_awaiting", "failure")
    assert "not today" in text("skips", "skipped")
    assert "no answer in 1 s" in text("hangs", "failure")
    assert "the page crashed" in text("crashes", "failure")
    assert "No module named 'playwright'" in text("host_only_import", "error")


def test_gpu_driver_never_settles_for_software(tmp_path):
    status, output, _ = run_project(tmp_path, "--driver=gpu", "-k", "reboot")
    if "gpu" in chromium.present_drivers():
        assert status == 0
    else:
        assert status == 1
        assert "driver 'gpu' is not available" in output


@pytest.mark.parametrize(
    ("renderer", "driver"),
    [
        ("ANGLE (Google, Vulkan 1.3.0 (SwiftShader Device (Subzero)), SwiftShader driver)", "swiftshader"),
        ("ANGLE (Mesa, llvmpipe (LLVM 15.0.6 256 bits), OpenGL ES 3.2)", "mesa"),
        ("ANGLE (Microsoft, Microsoft Basic Render Driver Direct3D11)", "software"),
        ("ANGLE (Intel, Mesa Intel(R) UHD Graphics 620, OpenGL ES 3.2)", "gpu"),
    ],
    ids=range(4),
)
def test_renderers_are_told_apart(renderer, driver):
    assert chromium.driver_of(renderer) == driver
