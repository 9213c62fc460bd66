"""What awaiting a read adds to a blocking one: `python -m benchmarks.reads`."""

import argparse
import contextlib
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from pywebgl._tools.browser import chromium
from pywebgl._tools.browser.page import Page, Tab
from pywebgl._tools.sites.site import python_files
from pywebgl._tools.testing.browsers import STOCK_BROWSERS

PROGRAM = b"""
import { bootPython } from "./link.js";
export const run = async (wheels, code) => (await bootPython(wheels)).runPythonAsync(code);
"""


@contextlib.contextmanager
def _tabs(driver: str) -> Iterator[Callable[[str], Tab]]:
    if driver in STOCK_BROWSERS:
        yield STOCK_BROWSERS[driver]
        return
    with chromium.playwright_session() as playwright, chromium.launch(playwright, driver) as browser:
        yield partial(chromium.ChromiumTab, browser)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add, drivers = parser.add_argument, [*chromium.DRIVERS, *STOCK_BROWSERS]
    add("--driver", action="append", choices=drivers, help="repeatable (default: all present)")
    add("--thread", choices=("worker", "main"), default="worker", help="where Python runs (default: worker)")
    options = parser.parse_args()
    present = [name for name, tab in STOCK_BROWSERS.items() if tab.find()]
    site = python_files() | {"reads.js": PROGRAM}
    wheels = json.loads(site["wheels.json"])
    code = (Path(__file__).with_name("page") / "reads.py").read_text("utf-8") + "\nawait measure()"
    print("Milliseconds to read 16 floats\n\n| Driver | Result | Blocking | Awaited | Added |")
    print("|---" * 5 + "|")
    for driver in options.driver or chromium.present_drivers() + present:
        with _tabs(driver) as open_tab, Page(open_tab, site, "reads.js", thread=options.thread) as page:
            for result, (blocking, awaited) in json.loads(page.call("run", wheels, code)).items():
                print(f"| {driver} | {result} | {blocking:.2f} | {awaited:.2f} | {awaited - blocking:.2f} |")


if __name__ == "__main__":
    main()
