"""The pytest plugin as another project meets it: installed from the wheel, far from this checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hatchling.builders.wheel import WheelBuilder

from pywebgl._tools.browser import chromium

PASSING = {
    "pyproject.toml": """
[tool.pytest.ini_options]
addopts = "-p pywebgl.pytest_plugin"
strict = true
""",
    "conftest.py": """
def pytest_addoption(parser):
    parser.addoption("--side", type=int, default=1)
""",
    "src/smoothing/__init__.py": """
from pathlib import Path
import pywebgl as pw
from weights import BOX

DATA = Path(__file__).parents[2] / "data"

def smooth(x):
    return pw.asarray(x) @ pw.asarray(BOX)
""",
    "data/row.txt": "1 2 6",
    "env/pyvenv.cfg": "",
    "env/lib/weights/__init__.py": """
import importlib.metadata, importlib.resources, json
VERSION = importlib.metadata.version("box-weights")
BOX = json.loads(importlib.resources.files("weights").joinpath("box.json").read_text())
""",
    "env/lib/weights/box.json": "[0.25, 0.5, 0.25]",
    "env/lib/box_weights-1.2.dist-info/METADATA": "Name: box-weights\nVersion: 1.2\n",
    "tests/test_smoothing.py": """
import importlib.metadata, os, sys
import numpy as np, pytest, pywebgl as pw
from smoothing import DATA, smooth

def reference(row):
    from PIL import Image  # compiled, so only the host has it
    return np.convolve(row, [0.25, 0.5, 0.25], "valid")[0]

@pytest.mark.backends
async def test_smooth(host, driver):
    row = np.loadtxt(DATA / "row.txt")
    assert await smooth(row).numpy_async() == host(reference, row)
    assert (pw.stats()["draws"] > 0) == (driver != "numpy")

@pytest.mark.browser
class TestThePage:
    def test_packages(self):
        import slugify, weights, wheeled
        assert slugify.slugify("Größe 1") == "grosse-1"  # it needs a second package, and that one's data
        assert (weights.VERSION, wheeled.SOURCE) == ("1.2", "wheel")
        assert importlib.metadata.version("wheeled") == "3"
        assert importlib.metadata.version("numpy") == np.__version__
        assert sys.platform == "emscripten" and not os.path.exists("env")

    def test_options(self, pytestconfig):
        assert pytestconfig.getoption("side") == 7

    def test_without_a_compiled_package(self):
        pytest.importorskip("PIL.Image")

def test_unmarked():
    assert sys.platform != "emscripten"
""",
}

FAILING = {
    "conftest.py": "pytest_plugins = ['pywebgl.pytest_plugin']",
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
import pytest, PIL

@pytest.mark.browser
def test_host_only_import():
    pass
""",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site-packages")
    (wheel,) = WheelBuilder(str(Path(__file__).parents[2])).build(
        directory=str(folder), versions=["standard"]
    )
    zipfile.ZipFile(wheel).extractall(folder)
    return folder


@pytest.fixture
def run(tmp_path, installed):
    def run_project(files, *arguments):
        """The exit status, the output, and each test's JUnit element."""
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        command = [
            sys.executable,
            "-m",
            "pytest",
            "--junitxml=out.xml",
            "-o",
            "junit_logging=all",
            *arguments,
        ]
        folders = [installed, tmp_path / "src", tmp_path / "env/lib"]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        report = tmp_path / "out.xml"
        cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
        return done.returncode, done.stdout + done.stderr, {case.get("name"): case for case in cases}

    return run_project


@pytest.mark.slow
def test_a_project_runs_with_its_own_modules_and_dependencies(run, tmp_path):
    with zipfile.ZipFile(tmp_path / "wheeled-3-py3-none-any.whl", "w") as wheel:
        wheel.writestr("wheeled.py", "SOURCE = 'wheel'")
        wheel.writestr("wheeled-3.dist-info/METADATA", "Name: wheeled\nVersion: 3\n")
    driver = chromium.present_drivers()[-1]
    wheel_option = "-opage_paths=wheeled-3-py3-none-any.whl"
    status, output, cases = run(PASSING, "--driver=numpy", f"--driver={driver}", "--side=7", wheel_option)
    assert status == 0 and "5 passed, 1 skipped" in output, output
    assert {"test_smooth[numpy]", f"test_smooth[{driver}]", "test_unmarked"} <= set(cases)


def text(cases, name, element):
    return cases[f"test_{name}[swiftshader]"].find(element).text


def test_each_outcome_reaches_the_host(run):
    status, output, cases = run(FAILING, "--driver=swiftshader", "-k", "not hangs and not crashes")
    assert status == 1
    assert "2 failed, 1 passed, 1 skipped, 2 deselected, 1 error" in output
    assert "At index 1 diff: 2 != 3" in text(cases, "fails", "failure")
    assert "test_a.py:7" in text(cases, "fails", "failure")
    assert "said in the page" in text(cases, "fails", "system-out")
    assert 'raise KeyError("after the await")' in text(cases, "fails_after_awaiting", "failure")
    assert "not today" in text(cases, "skips", "skipped")
    assert "No module named 'PIL'" in text(cases, "host_only_import", "error")
    assert "PIL has code compiled for the host" in output


@pytest.mark.slow
def test_a_page_that_hangs_or_crashes_is_replaced(run):
    status, output, cases = run(FAILING, "--driver=swiftshader", "-k", "hangs or crashes or reboot")
    assert status == 1 and "2 failed, 1 passed" in output
    assert "no answer in 1 s" in text(cases, "hangs", "failure")
    assert "the page crashed" in text(cases, "crashes", "failure")


MARKED = "import pytest\n@pytest.mark.browser\ndef test_it(): pass"
HIDE_PLAYWRIGHT = "import sys; sys.modules['playwright'] = None"
UNITTEST = "import pytest, unittest\n@pytest.mark.browser\nclass T(unittest.TestCase):\n def test_it(_): pass"


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"test_it.py": UNITTEST}, [], "test_it.py::T::test_it cannot run in a browser"),
        ({"test_it.py": MARKED}, ["-opage_paths=nowhere"], "nowhere does not exist"),
        ({"test_it.py": MARKED}, ["-opage_paths=.."], "is outside pytest's rootdir"),
        ({"src/sitecustomize.py": HIDE_PLAYWRIGHT}, ["-pno:playwright"], "install pywebgl's `host` extra"),
    ],
    ids=["unittest", "missing path", "outside path", "no extra"],
)
def test_mistakes_are_named(run, files, arguments, message):
    status, output, _ = run(files, "-p", "pywebgl.pytest_plugin", "--driver=swiftshader", *arguments)
    assert status != 0 and message in output and "Traceback" not in output, output


def test_a_project_that_does_not_name_it_is_left_alone(run):
    test = "import sys\ndef test_it(): assert 'pywebgl' not in sys.modules"
    own_option = "def pytest_addoption(parser): parser.addoption('--driver')"
    status, output, _ = run({"test_it.py": test, "conftest.py": own_option}, "--driver=postgres")
    assert status == 0, output


def test_gpu_driver_never_settles_for_software(run):
    status, output, _ = run(FAILING, "--driver=gpu", "-k", "reboot")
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
