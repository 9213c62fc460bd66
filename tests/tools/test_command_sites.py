"""`pywebgl build`, and `pywebgl serve` with a page of the user's own."""

import contextlib
import json
import re
import sys
import zipfile
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import urlopen

import pytest
from command_line import PATIENCE, Running, pywebgl, refusal
from markdown_pages import blocks

from pywebgl._tools.errors import HostError
from pywebgl._tools.sites.folders import folder_files
from pywebgl._tools.sites.precompile import find_pyodide_build
from pywebgl._tools.sites.server import Server
from pywebgl._tools.sites.site import demo_site, python_files

SUB_PATH = "some one/project/"


def build(folder, *arguments):
    done = pywebgl(folder, "build", *arguments)
    assert done.returncode == 0, done.stderr


@contextlib.contextmanager
def visiting(page, site, address):
    """`page` at `site` under a sub-path. Every request must stay under it, and be answered."""
    requests, statuses = [], {}
    page.set_default_timeout(1000 * PATIENCE)
    page.context.on("request", lambda request: requests.append(request.url))
    page.context.on("response", lambda response: statuses.update({response.url: response.status}))
    with Server(folder_files(site, SUB_PATH)) as server:
        base = server.url + quote(SUB_PATH)
        page.goto(base + address)
        yield
        assert not page.evaluate("crossOriginIsolated")
    assert [url for url in requests if not url.startswith((base, "blob:", "data:"))] == []
    assert {url: status for url, status in statuses.items() if status != 200} == {}
    assert any(url.endswith("-cp314-none-any.whl") for url in requests)


@pytest.fixture(scope="session")
def precompiled(tmp_path_factory):
    """The demo, built into a folder that already has the manual's page."""
    try:
        find_pyodide_build()
    except HostError as error:
        pytest.skip(f"`run_tests.py --full` sets this up. {error}")
    site = tmp_path_factory.mktemp("site")
    (site / "own.html").write_text(blocks("docs/command.md", "html")[0])
    build(site, ".", "--precompile")
    return site


@pytest.mark.slow
def test_precompiled_site_has_bytecode_in_place_of_source(precompiled):
    listed = [name for path in precompiled.glob("*wheels.json") for name in json.loads(path.read_text())]
    assert sorted(listed) == list(folder_files(precompiled / "wheels", "wheels/"))
    for name in (*listed, "pyodide/python_stdlib.zip"):
        with zipfile.ZipFile(precompiled / name) as archive:
            suffixes = {member.rpartition(".")[2] for member in archive.namelist()}
        assert "pyc" in suffixes and "py" not in suffixes
    assert folder_files(precompiled).keys() >= {name for name in demo_site() if not name.endswith(".whl")}


@pytest.mark.slow
@pytest.mark.one_driver
def test_precompiled_runtime_boots_under_a_sub_path(precompiled, page):
    with visiting(page, precompiled, "own.html"):
        assert page.get_by_text(" on ").inner_text() == "4950 on webgl"


@pytest.mark.slow
@pytest.mark.one_driver
def test_precompiled_demo_names_a_photo_under_a_sub_path(precompiled, page):
    with visiting(page, precompiled, "#photos"):
        page.get_by_role("button", name="Coffee").click()
        assert "espresso" in page.locator("[data-part=photos] .bars li").first.inner_text()


def test_missing_compiler_is_explained(tmp_path):
    message = refusal(pywebgl(tmp_path, "build", "site", "--precompile", PYWEBGL_PYODIDE="no-such-command"))
    assert "pyodide-build" in message and "Python 3.14" in message
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [
        ("os.rename(sys.argv[-1], re.sub('(py2.)?py3-', 'cp312-', sys.argv[-1]))", "runs on Python 3.12"),
        ("sys.exit('No such command')", "No such command"),
    ],
    ids=["another-python", "fails"],
)
def test_wrong_compiler_is_explained(tmp_path, behaviour, message):
    compiler = tmp_path / "pyodide"
    compiler.write_text(f"#!{sys.executable}\nimport os, re, sys\n{behaviour}")
    compiler.chmod(0o755)
    done = pywebgl(tmp_path, "build", "site", "--runtime-only", "--precompile", PYWEBGL_PYODIDE=str(compiler))
    assert message in refusal(done)
    assert not (tmp_path / "site").exists()


def test_runtime_goes_beside_a_page_and_the_demo_does_not_replace_it(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    build(tmp_path, ".", "--runtime-only")
    assert folder_files(tmp_path).keys() == {"index.html", *python_files()}
    assert "index.html" in refusal(pywebgl(tmp_path, "build", "."))
    assert "is not a folder" in refusal(pywebgl(tmp_path, "build", "index.html"))
    assert "--runtime-only" in refusal(pywebgl(tmp_path, "build", ".", "--page", "index.html"))
    assert (tmp_path / "index.html").read_text() == "mine"


def test_own_page_is_copied_without_secrets_or_the_last_build(tmp_path):
    for name in ("a b.html", "data.bin", ".env"):
        (tmp_path / name).write_text(name)
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/config").touch()
    for name, target in {"notes.txt": ".env", "repo": ".git", "last": "out", "up": ".."}.items():
        (tmp_path / name).symlink_to(target)
    for _ in range(2):
        build(tmp_path, "out", "--page", "a b.html")
    assert folder_files(tmp_path / "out").keys() == {"a b.html", "data.bin", *python_files()}
    assert not (tmp_path / "out/.env").exists()
    (tmp_path / "wheels.json").write_text("mine")
    assert "wheels.json; rename" in refusal(pywebgl(tmp_path, "build", "out", "--page", "a b.html"))


def test_own_page_is_served_live_beside_the_runtime(tmp_path):
    app = tmp_path / "app"
    (app / "part").mkdir(parents=True)
    for name in ("a #b.html", "part/index.html", ".env", "../secret"):
        (app / name).write_text(name)
    (app / "link").symlink_to(tmp_path / "secret")
    with Running(tmp_path, "serve", "app/a #b.html", "--port", "0") as process:
        url, root = re.search(r"((http://127\.0\.0\.1:\d+/)\S+)", process.line()).groups()
        assert urlopen(url).read() == b"a #b.html"
        assert urlopen(f"{root}part/").read() == b"part/index.html"
        (app / "new.py").write_text("new")
        assert urlopen(f"{root}new.py").read() == b"new"
        assert urlopen(root + json.load(urlopen(f"{root}wheels.json"))[-1]).read(2) == b"PK"
        for name in (".env", "link", "%2e%2e/secret", f"%2f{tmp_path}/secret", "part", "%00", "x" * 999):
            with pytest.raises(HTTPError, match="404"):
                urlopen(root + name)
        process.press_ctrl_c()
        assert (process.rest(), process.wait(PATIENCE)) == ("", 0)


@pytest.mark.parametrize(
    ("page", "message"), [(".", "no file index.html"), ("a.py", "not an HTML file"), ("a.html", "hidden")]
)
def test_wrong_page_is_explained(tmp_path, page, message):
    (tmp_path / "a.py").touch()
    (tmp_path / ".env").touch()
    (tmp_path / "a.html").symlink_to(".env")
    assert message in refusal(pywebgl(tmp_path, "serve", page))
