"""How soon a built site gives its first matrix product: `python -m benchmarks.start_up [FOLDER]`.

It is compared with bare Pyodide, which only imports NumPy. That gets the same site's bytecode, and the
faster of two loaders. The ways take turns, each time in a new browser, and are served from this machine, so
the figures leave out the network.
"""

import argparse
import json
import statistics
from functools import partial
from pathlib import Path

from playwright.sync_api import Playwright

from pywebgl._tools.browser import chromium
from pywebgl._tools.browser.page import Page
from pywebgl._tools.sites.folders import folder_files
from pywebgl._tools.sites.site import Site, python_files, read

LOCK = "pyodide/pyodide-lock.json"
OURS = "pywebgl, by `start()`"
BARE = ("Bare Pyodide and NumPy, by `start()`", "Bare Pyodide and NumPy, by `loadPyodide`")


def ways(site: Site) -> dict[str, tuple[Site, str, bool]]:
    """Each way's site, its loader in start_up.js, and whether it goes on to pywebgl."""
    lock = json.loads(read(site[LOCK]))
    lock["tool"]["pywebgl"]["start"] = ["numpy"]
    return {
        OURS: (site, "start", True),
        "pywebgl, by `wheels.json`": (site, "list", True),
        BARE[0]: (site | {LOCK: json.dumps(lock).encode()}, "start", False),
        BARE[1]: (site, "plain", False),
        "Stock Pyodide and NumPy, without bytecode": (python_files(), "plain", False),
    }


def boot(playwright: Playwright, driver: str, site: Site, loader: str, multiply: bool) -> dict[str, float]:
    site = {**site, "start_up.js": Path(__file__).with_name("page") / "start_up.js"}
    with (
        chromium.launch(playwright, driver) as browser,
        Page(partial(chromium.ChromiumTab, browser), site, "start_up.js", thread="main") as page,
    ):
        return page.call("measure", loader, multiply)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="a built site (default: a new runtime)")
    parser.add_argument("--driver", choices=chromium.DRIVERS, help="(default: the fastest present)")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    driver = options.driver or chromium.present_drivers()[-1]
    chosen = ways({**folder_files(options.folder)} if options.folder else python_files(precompile=True))
    with chromium.playwright_session() as playwright:
        rounds = [
            {name: boot(playwright, driver, *way) for name, way in chosen.items()}
            for _ in range(options.rounds)
        ]
    medians = {
        name: {step: statistics.median(run[name][step] for run in rounds) for step in rounds[0][name]}
        for name in chosen
    }

    print(f"Seconds on {driver}, median of {options.rounds}\n")
    print("| |", *(f"{step} |" for step in medians[OURS]))
    print("|---" * (len(medians[OURS]) + 1) + "|")
    for name, steps in medians.items():
        print(f"| {name} |", *(f"{steps[step]:.2f} |" if step in steps else "|" for step in medians[OURS]))
    ratio = medians[OURS]["In all"] / min(medians[name]["In all"] for name in BARE)
    print(f"\nA first matmul takes {ratio:.2f} times as long as the faster bare start.")


if __name__ == "__main__":
    main()
