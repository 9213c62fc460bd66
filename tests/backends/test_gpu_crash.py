"""A real end of the browser's GPU process, in the middle of a Python loop that never yields."""

import pytest

from pywebgl._tools.browser.chromium import launch
from pywebgl._tools.sites.server import Server
from pywebgl._tools.sites.site import python_files

LOOP = """
import time, js, numpy as np, pywebgl as pw

x = np.arange(4096, dtype=np.float32)
kept, wrong, outcome, deadline = pw.asarray(x), 0, "no error", time.monotonic() + 60
(kept + 1).numpy()
js.console.log("reading")
try:
    while time.monotonic() < deadline:
        x += 1
        kept += 1
        wrong += not np.array_equal(kept.numpy(), x)
except pw.ContextLostError as error:
    outcome = str(error)
f"{wrong} wrong; {outcome}; {(pw.asarray([1.0, 2.0]) * 3).tolist()}"
"""
START = """async (code) => {
    const pyodide = await (await import("./pyodide/pyodide.mjs")).loadPyodide();
    await pyodide.loadPackage(await (await fetch("wheels.json")).json());
    globalThis.outcome = new Promise((resolve) => setTimeout(resolve)).then(() => pyodide.runPython(code));
}"""


@pytest.mark.slow
def test_a_crash_of_the_gpu_process_raises_and_new_arrays_work(playwright, browser, driver):
    # A browser of its own, since the crash takes every page's context.
    with launch(playwright, driver) as own, Server({**python_files(), "index.html": b""}) as server:
        control, page = own.new_browser_cdp_session(), own.new_page()
        page.goto(server.url)
        with page.expect_console_message(lambda message: message.text == "reading", timeout=300_000):
            page.evaluate(START, LOOP)
        control.send("Browser.crashGpuProcess")
        outcome = page.evaluate("globalThis.outcome")
    assert outcome.startswith("0 wrong; the WebGL context was lost")
    assert outcome.endswith("[3.0, 6.0]")
