"""How soon built sites give their first answer: `python -m benchmarks.start_up FOLDER...`.

Each folder is the output of `pywebgl build`, with or without `--precompile`. The sites take turns, each time
in a new browser, and are served from this machine, so the figures leave out the network.
"""

import argparse
import statistics
from functools import partial
from pathlib import Path

from playwright.sync_api import Playwright

from pywebgl._tools.browser import chromium
from pywebgl._tools.browser.page import Page
from pywebgl._tools.sites.folders import folder_files


def boot(playwright: Playwright, driver: str, folder: Path) -> dict[str, float]:
    site = {**folder_files(folder), "start_up.js": Path(__file__).with_name("page") / "start_up.js"}
    with (
        chromium.launch(playwright, driver) as browser,
        Page(partial(chromium.ChromiumTab, browser), site, "start_up.js", thread="main") as page,
    ):
        return page.call("measure")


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
