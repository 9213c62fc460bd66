"""How soon built sites give their first answer: `python -m benchmarks.start_up FOLDER...`.

Each folder is the output of `pywebgl build`, with or without `--precompile`. The sites take turns, each time
in a new browser, and are served from this machine, so the figures leave out the network.
"""

import argparse
import statistics
from pathlib import Path

from playwright.sync_api import Playwright

from pywebgl._host.browser import chromium
from pywebgl._host.sites.folders import folder_files
from pywebgl._host.sites.server import Server

_BOOT = """async () => {
    const seconds = {};
    const timed = async (name, step) => {
        const started = performance.now();
        const result = await step();
        seconds[name] = (performance.now() - started) / 1000;
        return result;
    };
    const python = await timed("Pyodide", async () => (await import("/pyodide/pyodide.mjs")).loadPyodide());
    await timed("Unpack wheels", async () => python.loadPackage(await (await fetch("wheels.json")).json()));
    await timed("Import NumPy", () => python.runPython("import numpy as np"));
    await timed("Import pywebgl", () => python.runPython("import pywebgl as pw"));
    await timed("First matmul", () => python.runPython(`
        x = np.arange(64 * 64, dtype=np.float32).reshape(64, 64) % 7
        assert ((pw.asarray(x) @ pw.asarray(x)).numpy() == x @ x).all() and pw.stats()["draws"]`));
    const bytes = performance.getEntriesByType("resource").reduce((sum, one) => sum + one.encodedBodySize, 0);
    return { ...seconds, Total: Object.values(seconds).reduce((a, b) => a + b), "MB fetched": bytes / 1e6 };
}"""


def boot(playwright: Playwright, driver: str, folder: Path) -> dict[str, float]:
    site = {**folder_files(folder), "index.html": b"<!doctype html><link rel=icon href=data:,>"}
    with Server(site) as server, chromium.launch(playwright, driver) as browser:
        page = browser.new_page()
        page.goto(server.url)
        return page.evaluate(_BOOT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--driver", choices=chromium.DRIVERS, help="(default: the fastest present)")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    driver = options.driver or chromium.present_drivers()[-1]
    with chromium.playwright_session() as playwright:
        rounds = [[boot(playwright, driver, one) for one in options.folders] for _ in range(options.rounds)]

    print(f"Seconds on {driver}, median of {options.rounds}\n")
    print("| |", *(f"{folder.name} |" for folder in options.folders))
    print("|---" * (len(options.folders) + 1) + "|")
    for step in rounds[0][0]:
        medians = [statistics.median(run[step] for run in runs) for runs in zip(*rounds, strict=True)]
        print(f"| {step} |", *(f"{median:.2f} |" for median in medians))


if __name__ == "__main__":
    main()
