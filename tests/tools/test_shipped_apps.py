"""Sites from `pywebgl build`, under a sub-path of a plain host, in a browser."""

import json
import zipfile

import local_hub
import numpy as np
import pytest
import tiny_models
from command_line import PATIENCE
from markdown_pages import blocks
from static_host import build, go_offline, only_index, static_host, until, until_kept, write_wheel

from pywebgl._tools.sites.folders import folder_files

pytestmark = pytest.mark.one_driver

SUB_PATH = "some one/project"
APP = """\
# /// script
# dependencies = ["greeter", "pywebgl"]
# ///
import json, pkgutil, sys, traceback
from js import document

compiled = []
sys.addaudithook(lambda event, what: event == "compile" and compiled.append(what[1]))
import greeter, helper, torch
import pywebgl as pw
import pywebgl.onnx._ops as operators

assert __name__ == "__main__" and torch.ones(2).sum().item() == 2
document.title = f"{greeter.WORD} {(pw.ones((2, 3)) @ pw.ones((3, 2))).sum().item()} {pw.info()['backend']}"
print("table:", open("table.csv").read(), helper.VALUE)
print("compiled:", [name for name in compiled if str(name).endswith(".py")])
print("listed:", "registry" in [module.name for module in pkgutil.iter_modules(operators.__path__)])
x = pw.ones(2)
for fault in ("json.loads('{')", "x @ pw.ones(3)", "x.numpy().mean(axis=4)", "greeter.fail()"):
    try:
        eval(fault)
    except Exception:
        traceback.print_exc(file=sys.stdout)
from pyodide_js import loadPackagesFromImports
await loadPackagesFromImports("import scipy")
import scipy
"""


@pytest.fixture(autouse=True)
def patient(page):
    page.set_default_timeout(1000 * PATIENCE)


def outside_requests(page, url):
    outside = []
    inside = (url.replace(" ", "%20"), "blob:", "data:")
    page.context.on("request", lambda one: one.url.startswith(inside) or outside.append(one.url))
    return outside


def ending(page):
    page.locator(".error, button").first.wait_for()
    return page.inner_text("body")


def failures(host):
    return [(path, status) for path, status in host.answers if status != 200 and path != "/favicon.ico"]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    for name, text in {"app.py": APP, "helper.py": "VALUE = 7", "table.csv": "é,1"}.items():
        (folder / name).write_text(text, "utf-8")
    source = "from words import WORD\ndef fail():\n    raise KeyError('in the wheel')"
    write_wheel(folder / "index", "greeter", requires=["words"], source=source)
    write_wheel(folder / "index", "words", source="WORD = 'hello'")
    done = build(folder, f"host/{SUB_PATH}", "--page", "app.py", **only_index(folder / "index"))
    assert {"  app.py", "  helper.py", "  table.csv"} == set(done.stdout.splitlines()[1:-1])
    return folder / "host"


def test_a_script_becomes_a_site_that_works_offline(app, page):
    with static_host(app) as host:
        outside = outside_requests(page, url := f"{host.url}{SUB_PATH}/")
        page.goto(url)
        assert "No module named 'scipy'" in ending(page)
        output = page.get_by_role("log").inner_text()
        assert page.title() == "hello 12.0 webgl"
        assert "table: é,1 7\ncompiled: ['/home/pyodide/helper.py']\nlisted: True\n" in output
        assert "included in the Pyodide distribution" not in output
        lines = output.splitlines()
        frames = [
            (line, after) for line, after in zip(lines, lines[1:], strict=False) if '.py", line' in line
        ]
        assert all(after.startswith("    ") for _, after in frames), output
        for place in ("json/decoder.py", "/pywebgl/", "/numpy/", "greeter/__init__.py", "app.py"):
            assert any(place in line for line, _ in frames), output

        until_kept(page)
        assert (outside, failures(host)) == ([], [])
        wheels = [path for path, _ in host.answers if path.endswith(".whl")]
        assert len(wheels) == len(set(wheels)) == 6
        go_offline(page, host)
        page.reload()
        assert "No module named 'scipy'" in ending(page)
        assert page.title() == "hello 12.0 webgl"


def test_the_lock_file_lists_what_the_site_holds(app):
    site = app / SUB_PATH
    packages = json.loads((site / "pyodide/pyodide-lock.json").read_text())["packages"]
    assert packages.keys() == {"numpy", "pywebgl", "protobuf", "torch", "greeter", "words"}
    assert {entry["file_name"] for entry in packages.values()} == set(
        folder_files(site / "wheels", "../wheels/")
    )
    with zipfile.ZipFile(site / "wheels/words-1-py3-none-any.whl") as wheel:
        recorded = [row.split(",")[0] for row in wheel.read("words-1.dist-info/RECORD").decode().splitlines()]
        assert recorded == wheel.namelist() and "words/__pycache__/__init__.cpython-314.pyc" in recorded


@pytest.mark.slow
def test_pyodides_own_loader_finds_the_packages(app, page):
    with static_host(app) as host:
        page.goto(f"{host.url}{SUB_PATH}/wheels.json")
        found = page.evaluate("""async () => {
            const pyodide = await (await import("./pyodide/pyodide.mjs")).loadPyodide();
            await pyodide.loadPackage("greeter");
            const code = "import greeter, pywebgl.onnx, google.protobuf\\n"
                + "f'{greeter.WORD} {pywebgl.ones(3).sum().item()}'";
            await pyodide.loadPackagesFromImports(code);
            return pyodide.runPython(code);
        }""")
    assert (found, failures(host)) == ("hello 3.0", [])


@pytest.mark.slow
def test_start_names_a_file_that_does_not_arrive(app, page):
    names = [name for name in folder_files(app / SUB_PATH) if name.startswith(("pyodide/", "wheels/"))]
    start = "(stallSeconds) => import('./pywebgl.mjs').then((m) => m.start({ stallSeconds }))"
    start += ".catch((e) => `${e.name} ${e.message}`)"
    cases = [(name, fault) for name in names for fault in (404, "cut")]
    with static_host(app) as host:
        for name, fault in [*cases, ("pyodide/pyodide.asm.wasm", "stall")]:
            host.faults = {name.rpartition("/")[2]: fault}
            page.goto(f"{host.url}{SUB_PATH}/wheels.json")
            assert page.evaluate(start, 5 if fault == "stall" else PATIENCE).startswith(
                f"DownloadError {name}: "
            )


@pytest.mark.slow
@pytest.mark.parametrize(("name", "timer"), [("pywebgl.mjs", "setTimeout"), ("table.csv", "setInterval")])
def test_a_scripts_page_names_a_file_that_stalls(app, page, name, timer):
    page.add_init_script(f"{{ const set = {timer}; {timer} = (f, ms, ...rest) => set(f, ms / 12, ...rest) }}")
    with static_host(app) as host:
        host.faults = {name: "stall"}
        page.goto(f"{host.url}{SUB_PATH}/", wait_until="commit")
        assert f"{name}: nothing came for 60 s" in ending(page)


@pytest.mark.slow
def test_a_script_with_thousands_of_files(tmp_path, page):
    (tmp_path / "rows").mkdir()
    for number in range(3000):
        (tmp_path / f"rows/#{number} é%.txt").write_text(str(number))
    (tmp_path / "app.py").write_text(
        "import glob\nprint('sum', sum(int(open(name).read()) for name in glob.glob('rows/*.txt')))\n1 / 0"
    )
    build(tmp_path, "site", "--page", "app.py")
    page.route("**/pywebgl-offline.js", lambda route: route.abort())
    with static_host(tmp_path / "site") as host:
        page.goto(host.url)
        assert f"sum {sum(range(3000))}" in ending(page)


@pytest.mark.slow
def test_the_manuals_pages_work_offline(tmp_path, page):
    (tmp_path / "mine").mkdir()
    for number, html in enumerate(pages := blocks("docs/command.md", "html")):
        (tmp_path / "mine/index.html").write_text(html)
        build(tmp_path, f"host/{number}", "--page", "mine")
    with static_host(tmp_path / "host") as host:
        for number in range(len(pages)):
            host.is_down = False
            for _ in range(2):
                page.goto(f"{host.url}{number}/")
                assert page.get_by_text(" on ").inner_text() == "4950 on webgl"
                until_kept(page)
                go_offline(page, host)
    assert failures(host) == []


@pytest.mark.slow
def test_a_bundled_model_needs_no_hub_and_is_stored_once(tmp_path, page, monkeypatch):
    monkeypatch.setattr(local_hub._Handler, "do_HEAD", local_hub._Handler.do_GET, raising=False)
    (tmp_path / "app.py").write_text(
        "from pywebgl.models import pipeline\n"
        "embed = await pipeline('feature-extraction', 'me/tiny')\n"
        "print(await embed('a cat'), 'done')"
    )
    try:
        build(tmp_path, "site", "--page", "app.py", "--model", "me/tiny", HF_ENDPOINT=local_hub.start("bert"))
    finally:
        local_hub.stop_all()
    expected = tiny_models.piped("bert", "a cat")
    page.context.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
    with static_host(tmp_path / "site") as host:
        outside = outside_requests(page, host.url)
        for _ in range(2):
            page.goto(host.url)
            until(page, "/done|Error/.test(document.body.innerText)")
            output = page.get_by_role("log").inner_text()
            np.testing.assert_allclose(json.loads(output.replace("done", "")), expected, atol=1e-4)
            until_kept(page)
            go_offline(page, host)
        assert not page.evaluate("caches.match('models/me/tiny/model.safetensors', { ignoreSearch: true })")
    assert outside == []


@pytest.mark.slow
def test_the_demo_names_a_photo_on_a_second_visit_offline(tmp_path, page):
    build(tmp_path, SUB_PATH)
    with static_host(tmp_path) as host:
        outside = outside_requests(page, url := f"{host.url}{SUB_PATH}/")
        for _ in range(2):
            page.goto("about:blank")
            page.goto(f"{url}#photos")
            page.get_by_role("button", name="Coffee").click()
            assert "espresso" in page.locator("[data-part=photos] .bars li").first.inner_text()
            until_kept(page)
            go_offline(page, host)
    assert (outside, failures(host)) == ([], [])
