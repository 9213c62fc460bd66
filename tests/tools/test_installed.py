"""pywebgl installed as the manual says, in a fresh environment, with no checkout left to lean on."""

import re
import shutil
import subprocess
import sys
import venv
from urllib.request import urlopen

import pytest
from command_line import PATIENCE, ROOT, Running, pywebgl
from markdown_pages import blocks
from static_host import build, go_offline, only_index, static_host, until_kept

from pywebgl._tools.downloads.assets import asset
from pywebgl._tools.sites.site import demo_site, read

pytestmark = pytest.mark.slow


def git(folder, *arguments):
    return subprocess.run(
        ["git", *arguments], cwd=folder, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def clone_of_working_tree(folder):
    for name in git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git(folder, "init", "--quiet")
    git(folder, "add", ".")
    identity = "-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false"
    git(folder, *identity.split(), "commit", "--quiet", "--no-verify", "--message", "Copy")
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The options that make `pywebgl` and `Running` start the installed command."""
    folder = tmp_path_factory.mktemp("installed")
    clone = clone_of_working_tree(folder / "clone")
    venv.create(folder / "env", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python", "--quiet"]
    requirement = f"pywebgl[host] @ git+file://localhost{clone}"  # pip 23 needs a host name
    if request.param == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "."], cwd=clone, check=True)
        requirement = f"{next(clone.glob('*.whl'))}[host]"
    subprocess.run([*pip, "install", "--no-compile", requirement], cwd=folder, check=True)
    shutil.rmtree(clone)
    return {"command": [folder / "env/bin/pywebgl"], "PYTHONPATH": ""}


@pytest.mark.one_driver
def test_build_makes_a_working_site_of_a_script(installed, tmp_path, page):
    (tmp_path / "app.py").write_text(blocks("docs/command.md", "python")[0])
    # With nothing on PATH, there is no Node or browser to lean on.
    build(tmp_path, "site", "--page", "app.py", PATH="", **installed, **only_index(asset("einops").parent))
    page.set_default_timeout(1000 * PATIENCE)
    with static_host(tmp_path) as host:
        for _ in range(2):
            page.goto(f"{host.url}site/")
            page.get_by_role("log").filter(has_text=re.compile("webgl|Error")).wait_for()
            assert page.inner_text("body").strip() == "[8192.0, 8192.0, 8192.0] on webgl"
            until_kept(page)
            go_offline(page, host)


def test_run_classifies_a_photo(installed, tmp_path):
    (tmp_path / "classify.py").write_text(blocks("docs/command.md", "python")[1])
    assert pywebgl(tmp_path, "build", "site", **installed).returncode == 0
    done = pywebgl(tmp_path, "run", "classify.py", "site/samples/coffee.png", **installed)
    assert (done.returncode, done.stdout) == (0, blocks("docs/command.md", "text")[0]), done.stderr


def test_serve_gives_the_demo_that_the_checkout_gives(installed, tmp_path):
    with Running(tmp_path, "serve", "--port", "0", **installed) as process:
        url = re.search(r"http://127\.0\.0\.1:\d+/", process.line())[0]
        assert [
            name for name, content in demo_site().items() if urlopen(url + name).read() != read(content)
        ] == []
