"""Tuned choices outlast a visit, in a real browser."""

import json

import pytest

from pywebgl._tools.sites.server import Server
from pywebgl._tools.sites.site import python_files

pytestmark = pytest.mark.one_driver

BOOT = """export async function boot() {
  const pyodide = await (await import("./pyodide/pyodide.mjs")).loadPyodide();
  await pyodide.loadPackage(await (await fetch("wheels.json")).json());
  return (code) => pyodide.runPythonAsync(code);
}"""
WORKER = """const ready = import("./boot.js").then(({ boot }) => boot());
onmessage = async ({ data }) => postMessage(await (await ready)(data).catch(String));"""
START = {
    "main": """async () => { globalThis.python = await (await import("./boot.js")).boot(); }""",
    "worker": """() => {
      const worker = new Worker("worker.js", { type: "module" });
      globalThis.python = (code) => new Promise((resolve) => {
        worker.onmessage = ({ data }) => resolve(data);
        worker.postMessage(code);
      });
    }""",
}
# The device is described as a huge GPU, so that tuning has a default to improve on.
VISIT = """
import json, numpy as np, pywebgl as pw
from pywebgl._lazy import state

device = state.backend.device
device.traits = device.traits._replace(lanes=2**20)
a, b = np.random.default_rng(0).integers(-3, 4, (2, 192, 192)).astype(np.float32)

async def visit(tune, awaits):
    product, before = pw.compile(lambda a, b: a @ b, tune=tune), pw.stats()["draws"]
    if awaits:
        await product.warm_up(a, b)
    assert (product(a, b).numpy() == a @ b).all()
    return json.dumps([pw.stats()["draws"] - before, json.loads(pw.export_tuning())["methods"]])
"""
NO_TRIAL = 8  # draws: a warm-up and a call
ANOTHER_VISIT = """
from pywebgl._backends.webgl.device.shelf import Shelf
from pywebgl._backends.webgl.tuning import Tuning
state.backend.tuning, state.backend._planner = Tuning(Shelf()), None
"""


@pytest.fixture
def site(browser):
    files = {"index.html": b"", "boot.js": BOOT.encode(), "worker.js": WORKER.encode()}
    with Server({**python_files(), **files}) as server, browser.new_context() as context:
        page = context.new_page()
        page.goto(server.url)
        yield page


def visit(page, first="", tune=1, awaits=True):
    answer = page.evaluate("(code) => python(code)", f"{first}\nawait visit({tune}, {awaits})")
    assert answer.startswith("["), answer
    return json.loads(answer)


@pytest.mark.slow
@pytest.mark.parametrize("thread", START)
def test_a_later_visit_makes_no_trial(site, thread):
    site.evaluate(START[thread])
    assert visit(site, VISIT, tune=False)[1] == {}
    assert site.evaluate("async () => [await caches.keys(), localStorage.length]") == [[], 0]
    draws, found = visit(site)
    assert draws > NO_TRIAL and len(found) == 1

    site.reload()
    site.evaluate(START[thread])
    draws, recalled = visit(site, VISIT, awaits=thread == "worker")
    assert draws <= NO_TRIAL and recalled == found

    for field in ("renderer", "version"):
        other = {
            "renderer": "device.description['renderer'] += ' 2'",
            "version": "from pywebgl._backends.webgl import tuning; tuning.__version__ += '.1'",
        }[field]
        assert visit(site, f"{ANOTHER_VISIT}\n{other}", tune=False)[1] == {}
        assert len(visit(site, tune=1e-9)[1]) == 1
