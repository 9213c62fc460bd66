"""The wheel that pages load, against the one that the build backend makes."""

import email
import io
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from pywebgl._tools.sites.folders import folder_files
from pywebgl._tools.sites.wheel import VERSION, page_wheel

ROOT = Path(__file__).parents[2]
INFO = f"pywebgl-{VERSION}.dist-info"


def members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist()}


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("dist"))
    return Path(next(WheelBuilder(str(ROOT)).build(directory=folder, versions=["standard"])))


def test_page_wheel_is_the_real_wheel_without_host_tools(real):
    name, content = page_wheel()
    assert name == real.name
    assert {k: v for k, v in members(content).items() if k.startswith("pywebgl/")} == {
        k: v
        for k, v in members(real.read_bytes()).items()
        if k.startswith("pywebgl/") and k.split("/")[1] not in ("_tools", "__main__.py", "pytest_plugin.py")
    }


def test_page_wheel_has_the_real_metadata_without_the_host_extra(real):
    ours, theirs = (
        email.message_from_bytes(members(content)[f"{INFO}/METADATA"])
        for content in (page_wheel()[1], real.read_bytes())
    )
    for field in {*ours.keys(), "Requires-Dist", "Requires-Python"} - {"Metadata-Version"}:
        expected = [value for value in theirs.get_all(field) if not value.endswith(("host", "== 'host'"))]
        assert ours.get_all(field) == expected


def test_both_wheels_have_the_licence_and_are_typed(real):
    for files in (members(page_wheel()[1]), members(real.read_bytes())):
        assert files[f"{INFO}/licenses/LICENSE"] == (ROOT / "LICENSE").read_bytes()
        assert "pywebgl/py.typed" in files


def test_real_wheel_has_every_file_of_the_host_tools(real):
    assert (
        folder_files(ROOT / "pywebgl/_tools", "pywebgl/_tools/").keys() <= members(real.read_bytes()).keys()
    )


def test_real_wheel_carries_the_demo_and_an_installation_finds_it(real, tmp_path):
    with zipfile.ZipFile(real) as wheel:
        wheel.extractall(tmp_path)
    script = "from pywebgl._tools.sites.site import DEMO; print(DEMO, end='')"
    found = Path(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True))
    assert found.is_relative_to(tmp_path)
    carried, source = ({k: v.read_bytes() for k, v in folder_files(f).items()} for f in (found, ROOT / "web"))
    assert carried == source and "index.html" in source


def test_an_installation_builds_the_same_page_wheel(real, tmp_path):
    with zipfile.ZipFile(real) as wheel:
        wheel.extractall(tmp_path)
    (tmp_path / "LICENSE").write_text("Another project's")
    script = (
        "import sys; from pywebgl._tools.sites import wheel; assert wheel.__file__.startswith(sys.argv[1]);"
        "sys.stdout.buffer.write(wheel.page_wheel()[1])"
    )
    command = [sys.executable, "-c", script, tmp_path]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout == page_wheel()[1]


def test_pip_installs_the_page_wheel(tmp_path):
    name, content = page_wheel()
    (tmp_path / name).write_bytes(content)
    install = f"-m pip install --no-index --no-deps --no-compile --target out {name}"
    subprocess.run([sys.executable, *install.split()], cwd=tmp_path, check=True)
    assert (tmp_path / "out/pywebgl/__init__.py").exists()
